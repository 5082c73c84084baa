// One step of shortest paths: a product of minima and sums.
func.func @shortest(
    %n: index,
    %A: memref<600x600xi32> {llvm.noalias},
    %B: memref<600x600xi32> {llvm.noalias},
    %C: memref<600x600xi32> {llvm.noalias}) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.for %k = 0 to %n {
        %a = affine.load %A[%i, %k] : memref<600x600xi32>
        %b = affine.load %B[%k, %j] : memref<600x600xi32>
        %way = arith.addi %a, %b : i32
        %old = affine.load %C[%i, %j] : memref<600x600xi32>
        %new = arith.minsi %old, %way : i32
        affine.store %new, %C[%i, %j] : memref<600x600xi32>
      }
    }
  }
  return
}
