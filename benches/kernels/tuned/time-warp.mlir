// Dynamic time warping of two signals.
func.func @kernel_time_warp(
    %n: index,
    %m: index,
    %a: memref<2500xf32> {llvm.noalias},
    %b: memref<3000xf32> {llvm.noalias},
    %cost: memref<2500x3000xf32> {llvm.noalias}) {
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %m {
      %x = affine.load %a[%i] : memref<2500xf32>
      %y = affine.load %b[%j] : memref<3000xf32>
      %0 = arith.subf %x, %y : f32
      %distance = math.absf %0 : f32
      %up = affine.load %cost[%i - 1, %j] : memref<2500x3000xf32>
      %diagonal = affine.load %cost[%i - 1, %j - 1] : memref<2500x3000xf32>
      %left = affine.load %cost[%i, %j - 1] : memref<2500x3000xf32>
      %1 = arith.cmpf olt, %up, %diagonal : f32
      %2 = arith.select %1, %up, %diagonal : f32
      %3 = arith.cmpf olt, %2, %left : f32
      %least = arith.select %3, %2, %left : f32
      %4 = arith.addf %distance, %least : f32
      affine.store %4, %cost[%i, %j] : memref<2500x3000xf32>
    }
  }
  return
}
