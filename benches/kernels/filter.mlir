// A long filter, which reads its signal backwards.
func.func @filter(
    %n: index,
    %taps: index,
    %signal: memref<400512xf32> {llvm.noalias},
    %weights: memref<512xf32> {llvm.noalias},
    %out: memref<400000xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to %n {
    %sum = affine.for %k = 0 to %taps iter_args(%partial = %zero) -> (f32) {
      %x = affine.load %signal[%i - %k + symbol(%taps) - 1] : memref<400512xf32>
      %w = affine.load %weights[%k] : memref<512xf32>
      %term = arith.mulf %x, %w : f32
      %next = arith.addf %partial, %term : f32
      affine.yield %next : f32
    }
    affine.store %sum, %out[%i] : memref<400000xf32>
  }
  return
}
