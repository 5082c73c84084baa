// The price of an American option, rolled back through a binomial tree in place.
func.func @kernel_option_tree(
    %steps: index,
    %value: memref<12001xf64> {llvm.noalias},
    %exercise: memref<12001xf64> {llvm.noalias}) {
  %rise = arith.constant 0.51 : f64
  %fall = arith.constant 0.488 : f64
  affine.for %t = 0 to %steps {
    affine.for %i = 0 to affine_map<(t)[n] -> (n - t)>(%t)[%steps] {
      %high = affine.load %value[%i + 1] : memref<12001xf64>
      %0 = arith.mulf %rise, %high : f64
      %low = affine.load %value[%i] : memref<12001xf64>
      %1 = arith.mulf %fall, %low : f64
      %held = arith.addf %0, %1 : f64
      %now = affine.load %exercise[%i] : memref<12001xf64>
      %2 = arith.cmpf ogt, %held, %now : f64
      %3 = arith.select %2, %held, %now : f64
      affine.store %3, %value[%i] : memref<12001xf64>
    }
  }
  return
}
