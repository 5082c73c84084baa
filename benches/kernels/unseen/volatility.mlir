// The standard deviation of each asset over a moving window of 60 days.
func.func @kernel_volatility(
    %assets: index,
    %days: index,
    %returns: memref<400x3060xf64> {llvm.noalias},
    %out: memref<400x3000xf64> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f64
  %window = arith.constant 60.0 : f64
  affine.for %a = 0 to %assets {
    affine.for %d = 0 to %days {
      %total = affine.for %k = 0 to 60 iter_args(%sum = %zero) -> (f64) {
        %0 = affine.load %returns[%a, %d + %k] : memref<400x3060xf64>
        %1 = arith.addf %sum, %0 : f64
        affine.yield %1 : f64
      }
      %mean = arith.divf %total, %window : f64
      %squares = affine.for %k = 0 to 60 iter_args(%sum = %zero) -> (f64) {
        %2 = affine.load %returns[%a, %d + %k] : memref<400x3060xf64>
        %deviation = arith.subf %2, %mean : f64
        %3 = arith.mulf %deviation, %deviation : f64
        %4 = arith.addf %sum, %3 : f64
        affine.yield %4 : f64
      }
      %5 = arith.divf %squares, %window : f64
      %6 = math.sqrt %5 : f64
      affine.store %6, %out[%a, %d] : memref<400x3000xf64>
    }
  }
  return
}
