// A 5 by 5 filter that leaves out what lies beyond the border.
func.func @kernel_padded_filter(
    %image: memref<1500x2000xf32> {llvm.noalias},
    %weights: memref<5x5xf32> {llvm.noalias},
    %out: memref<1500x2000xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  affine.for %y = 0 to 1500 {
    affine.for %x = 0 to 2000 {
      affine.store %zero, %out[%y, %x] : memref<1500x2000xf32>
      affine.for %r = 0 to 5 {
        affine.for %s = 0 to 5 {
          affine.if affine_set<(y, x, r, s) : (y + r - 2 >= 0, 1501 - y - r >= 0, x + s - 2 >= 0, 2001 - x - s >= 0)>(%y, %x, %r, %s) {
            %pixel = affine.load %image[%y + %r - 2, %x + %s - 2] : memref<1500x2000xf32>
            %weight = affine.load %weights[%r, %s] : memref<5x5xf32>
            %0 = arith.mulf %pixel, %weight : f32
            %sum = affine.load %out[%y, %x] : memref<1500x2000xf32>
            %1 = arith.addf %sum, %0 : f32
            affine.store %1, %out[%y, %x] : memref<1500x2000xf32>
          }
        }
      }
    }
  }
  return
}
