// An image and a 7 by 7 window, summed in two carried values.
func.func @convolve(
    %height: index,
    %width: index,
    %image: memref<1506x1506xf32> {llvm.noalias},
    %window: memref<7x7xf32> {llvm.noalias},
    %out: memref<1500x1500xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  affine.for %y = 0 to %height {
    affine.for %x = 0 to %width {
      %sum = affine.for %r = 0 to 7 iter_args(%partial = %zero) -> (f32) {
        %row = affine.for %s = 0 to 7 iter_args(%running = %partial) -> (f32) {
          %pixel = affine.load %image[%y + %r, %x + %s] : memref<1506x1506xf32>
          %weight = affine.load %window[%r, %s] : memref<7x7xf32>
          %term = arith.mulf %pixel, %weight : f32
          %next = arith.addf %running, %term : f32
          affine.yield %next : f32
        }
        affine.yield %row : f32
      }
      affine.store %sum, %out[%y, %x] : memref<1500x1500xf32>
    }
  }
  return
}
