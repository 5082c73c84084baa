// The squared distance of each point from each centre.
func.func @distances(
    %points: index,
    %centres: index,
    %P: memref<3000x128xf64> {llvm.noalias},
    %C: memref<400x128xf64> {llvm.noalias},
    %D: memref<3000x400xf64> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to %points {
    affine.for %j = 0 to %centres {
      %sum = affine.for %k = 0 to 128 iter_args(%partial = %zero) -> (f64) {
        %p = affine.load %P[%i, %k] : memref<3000x128xf64>
        %c = affine.load %C[%j, %k] : memref<400x128xf64>
        %gap = arith.subf %p, %c : f64
        %square = arith.mulf %gap, %gap : f64
        %next = arith.addf %partial, %square : f64
        affine.yield %next : f64
      }
      affine.store %sum, %D[%i, %j] : memref<3000x400xf64>
    }
  }
  return
}
