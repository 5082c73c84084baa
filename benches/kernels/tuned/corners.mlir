// Harris's measure of corners: gradients, their products summed over a window, and a determinant.
func.func @kernel_corners(
    %image: memref<2052x2564xf32> {llvm.noalias},
    %out: memref<2048x2560xf32> {llvm.noalias}) {
  %weight = arith.constant 0.04 : f32
  %gx = memref.alloc() : memref<2050x2562xf32>
  %gy = memref.alloc() : memref<2050x2562xf32>
  affine.for %y = 0 to 2050 {
    affine.for %x = 0 to 2562 {
      %right = affine.load %image[%y + 1, %x + 2] : memref<2052x2564xf32>
      %left = affine.load %image[%y + 1, %x] : memref<2052x2564xf32>
      %0 = arith.subf %right, %left : f32
      affine.store %0, %gx[%y, %x] : memref<2050x2562xf32>
      %below = affine.load %image[%y + 2, %x + 1] : memref<2052x2564xf32>
      %above = affine.load %image[%y, %x + 1] : memref<2052x2564xf32>
      %1 = arith.subf %below, %above : f32
      affine.store %1, %gy[%y, %x] : memref<2050x2562xf32>
    }
  }
  %zero = arith.constant 0.0 : f32
  affine.for %y = 0 to 2048 {
    affine.for %x = 0 to 2560 {
      %sums:3 = affine.for %r = 0 to 3 iter_args(%xx = %zero, %xy = %zero, %yy = %zero) -> (f32, f32, f32) {
        %row:3 = affine.for %s = 0 to 3 iter_args(%sxx = %xx, %sxy = %xy, %syy = %yy) -> (f32, f32, f32) {
          %dx = affine.load %gx[%y + %r, %x + %s] : memref<2050x2562xf32>
          %dy = affine.load %gy[%y + %r, %x + %s] : memref<2050x2562xf32>
          %2 = arith.mulf %dx, %dx : f32
          %3 = arith.addf %sxx, %2 : f32
          %4 = arith.mulf %dx, %dy : f32
          %5 = arith.addf %sxy, %4 : f32
          %6 = arith.mulf %dy, %dy : f32
          %7 = arith.addf %syy, %6 : f32
          affine.yield %3, %5, %7 : f32, f32, f32
        }
        affine.yield %row#0, %row#1, %row#2 : f32, f32, f32
      }
      %8 = arith.mulf %sums#0, %sums#2 : f32
      %9 = arith.mulf %sums#1, %sums#1 : f32
      %determinant = arith.subf %8, %9 : f32
      %trace = arith.addf %sums#0, %sums#2 : f32
      %10 = arith.mulf %trace, %trace : f32
      %11 = arith.mulf %weight, %10 : f32
      %12 = arith.subf %determinant, %11 : f32
      affine.store %12, %out[%y, %x] : memref<2048x2560xf32>
    }
  }
  memref.dealloc %gx : memref<2050x2562xf32>
  memref.dealloc %gy : memref<2050x2562xf32>
  return
}
