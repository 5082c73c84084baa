// A bank of recursive filters of the second order, one for each channel.
func.func @kernel_biquads(
    %channels: index,
    %length: index,
    %taps: memref<64x4xf32> {llvm.noalias},
    %signal: memref<64x200000xf32> {llvm.noalias},
    %out: memref<64x200000xf32> {llvm.noalias}) {
  affine.for %c = 0 to %channels {
    affine.for %t = 2 to %length {
      %0 = affine.load %taps[%c, 0] : memref<64x4xf32>
      %1 = affine.load %signal[%c, %t] : memref<64x200000xf32>
      %2 = arith.mulf %0, %1 : f32
      %3 = affine.load %taps[%c, 1] : memref<64x4xf32>
      %4 = affine.load %signal[%c, %t - 1] : memref<64x200000xf32>
      %5 = arith.mulf %3, %4 : f32
      %6 = affine.load %taps[%c, 2] : memref<64x4xf32>
      %7 = affine.load %out[%c, %t - 2] : memref<64x200000xf32>
      %8 = arith.mulf %6, %7 : f32
      %9 = affine.load %taps[%c, 3] : memref<64x4xf32>
      %10 = affine.load %out[%c, %t - 1] : memref<64x200000xf32>
      %11 = arith.mulf %9, %10 : f32
      %12 = arith.addf %2, %5 : f32
      %13 = arith.addf %12, %8 : f32
      %14 = arith.addf %13, %11 : f32
      affine.store %14, %out[%c, %t] : memref<64x200000xf32>
    }
  }
  return
}
