// A convolution layer, channels first.
func.func @layer(
    %filters: index,
    %channels: index,
    %side: index,
    %input: memref<64x58x58xf32> {llvm.noalias},
    %weights: memref<96x64x3x3xf32> {llvm.noalias},
    %out: memref<96x56x56xf32> {llvm.noalias}) {
  affine.for %f = 0 to %filters {
    affine.for %y = 0 to %side {
      affine.for %x = 0 to %side {
        affine.for %c = 0 to %channels {
          affine.for %r = 0 to 3 {
            affine.for %s = 0 to 3 {
              %pixel = affine.load %input[%c, %y + %r, %x + %s] : memref<64x58x58xf32>
              %weight = affine.load %weights[%f, %c, %r, %s] : memref<96x64x3x3xf32>
              %term = arith.mulf %pixel, %weight : f32
              %old = affine.load %out[%f, %y, %x] : memref<96x56x56xf32>
              %new = arith.addf %old, %term : f32
              affine.store %new, %out[%f, %y, %x] : memref<96x56x56xf32>
            }
          }
        }
      }
    }
  }
  return
}
