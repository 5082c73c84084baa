// The scores of the likeliest paths through a hidden Markov model.
func.func @kernel_viterbi(
    %steps: index,
    %states: index,
    %transition: memref<300x300xf32> {llvm.noalias},
    %emission: memref<800x300xf32> {llvm.noalias},
    %score: memref<800x300xf32> {llvm.noalias}) {
  %lowest = arith.constant -1.0e30 : f32
  affine.for %t = 1 to %steps {
    affine.for %to = 0 to %states {
      %best = affine.for %from = 0 to %states iter_args(%sofar = %lowest) -> (f32) {
        %0 = affine.load %score[%t - 1, %from] : memref<800x300xf32>
        %1 = affine.load %transition[%from, %to] : memref<300x300xf32>
        %path = arith.addf %0, %1 : f32
        %2 = arith.cmpf ogt, %path, %sofar : f32
        %3 = arith.select %2, %path, %sofar : f32
        affine.yield %3 : f32
      }
      %4 = affine.load %emission[%t, %to] : memref<800x300xf32>
      %5 = arith.addf %best, %4 : f32
      affine.store %5, %score[%t, %to] : memref<800x300xf32>
    }
  }
  return
}
