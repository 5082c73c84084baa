// The power iteration on a dense graph.
func.func @kernel_page_rank(
    %rounds: index,
    %n: index,
    %links: memref<1500x1500xf64> {llvm.noalias},
    %rank: memref<1500xf64> {llvm.noalias},
    %next: memref<1500xf64> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f64
  %damping = arith.constant 0.85 : f64
  %jump = arith.constant 0.0001 : f64
  affine.for %round = 0 to %rounds {
    affine.for %to = 0 to %n {
      %sum = affine.for %from = 0 to %n iter_args(%sofar = %zero) -> (f64) {
        %0 = affine.load %links[%to, %from] : memref<1500x1500xf64>
        %1 = affine.load %rank[%from] : memref<1500xf64>
        %2 = arith.mulf %0, %1 : f64
        %3 = arith.addf %sofar, %2 : f64
        affine.yield %3 : f64
      }
      %4 = arith.mulf %damping, %sum : f64
      %5 = arith.addf %jump, %4 : f64
      affine.store %5, %next[%to] : memref<1500xf64>
    }
    affine.for %i = 0 to %n {
      %6 = affine.load %next[%i] : memref<1500xf64>
      affine.store %6, %rank[%i] : memref<1500xf64>
    }
  }
  return
}
