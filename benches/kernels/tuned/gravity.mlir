// The pull of all bodies on each.
func.func @kernel_gravity(
    %n: index,
    %position: memref<4000x3xf32> {llvm.noalias},
    %mass: memref<4000xf32> {llvm.noalias},
    %pull: memref<4000x3xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %softening = arith.constant 0.01 : f32
  affine.for %i = 0 to %n {
    %sum:3 = affine.for %j = 0 to %n iter_args(%ax = %zero, %ay = %zero, %az = %zero) -> (f32, f32, f32) {
      %0 = affine.load %position[%j, 0] : memref<4000x3xf32>
      %1 = affine.load %position[%i, 0] : memref<4000x3xf32>
      %dx = arith.subf %0, %1 : f32
      %2 = affine.load %position[%j, 1] : memref<4000x3xf32>
      %3 = affine.load %position[%i, 1] : memref<4000x3xf32>
      %dy = arith.subf %2, %3 : f32
      %4 = affine.load %position[%j, 2] : memref<4000x3xf32>
      %5 = affine.load %position[%i, 2] : memref<4000x3xf32>
      %dz = arith.subf %4, %5 : f32
      %6 = arith.mulf %dx, %dx : f32
      %7 = arith.mulf %dy, %dy : f32
      %8 = arith.mulf %dz, %dz : f32
      %9 = arith.addf %6, %7 : f32
      %10 = arith.addf %9, %8 : f32
      %square = arith.addf %10, %softening : f32
      %11 = affine.load %mass[%j] : memref<4000xf32>
      %12 = math.sqrt %square : f32
      %13 = arith.mulf %square, %12 : f32
      %scale = arith.divf %11, %13 : f32
      %14 = arith.mulf %scale, %dx : f32
      %15 = arith.addf %ax, %14 : f32
      %16 = arith.mulf %scale, %dy : f32
      %17 = arith.addf %ay, %16 : f32
      %18 = arith.mulf %scale, %dz : f32
      %19 = arith.addf %az, %18 : f32
      affine.yield %15, %17, %19 : f32, f32, f32
    }
    affine.store %sum#0, %pull[%i, 0] : memref<4000x3xf32>
    affine.store %sum#1, %pull[%i, 1] : memref<4000x3xf32>
    affine.store %sum#2, %pull[%i, 2] : memref<4000x3xf32>
  }
  return
}
