// y += a * x
func.func @multiply(%a: memref<64x64xf32> {llvm.noalias}, %x: memref<64xf32> {llvm.noalias}, %y: memref<64xf32> {llvm.noalias}) {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      %factor = affine.load %a[%i, %j] : memref<64x64xf32>
      %element = affine.load %x[%j] : memref<64xf32>
      %old = affine.load %y[%i] : memref<64xf32>
      %product = arith.mulf %factor, %element : f32
      %new = arith.addf %old, %product : f32
      affine.store %new, %y[%i] : memref<64xf32>
    }
  }
  return
}
