// A window that moves two pixels at a time.
func.func @downsample(
    %side: index,
    %image: memref<3003x3003xf32> {llvm.noalias},
    %window: memref<3x3xf32> {llvm.noalias},
    %out: memref<1500x1500xf32> {llvm.noalias}) {
  affine.for %y = 0 to %side {
    affine.for %x = 0 to %side {
      affine.for %r = 0 to 3 {
        affine.for %s = 0 to 3 {
          %pixel = affine.load %image[%y * 2 + %r, %x * 2 + %s] : memref<3003x3003xf32>
          %weight = affine.load %window[%r, %s] : memref<3x3xf32>
          %term = arith.mulf %pixel, %weight : f32
          %old = affine.load %out[%y, %x] : memref<1500x1500xf32>
          %new = arith.addf %old, %term : f32
          affine.store %new, %out[%y, %x] : memref<1500x1500xf32>
        }
      }
    }
  }
  return
}
