// A matrix product that sums in a carried value.
func.func @product(
    %m: index,
    %n: index,
    %depth: index,
    %A: memref<600x700xf32> {llvm.noalias},
    %B: memref<700x800xf32> {llvm.noalias},
    %C: memref<600x800xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %sum = affine.for %k = 0 to %depth iter_args(%partial = %zero) -> (f32) {
        %a = affine.load %A[%i, %k] : memref<600x700xf32>
        %b = affine.load %B[%k, %j] : memref<700x800xf32>
        %term = arith.mulf %a, %b : f32
        %next = arith.addf %partial, %term : f32
        affine.yield %next : f32
      }
      affine.store %sum, %C[%i, %j] : memref<600x800xf32>
    }
  }
  return
}
