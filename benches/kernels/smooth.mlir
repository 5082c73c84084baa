// A recursive filter along each row.
func.func @smooth(
    %rows: index,
    %columns: index,
    %decay: f64,
    %input: memref<2000x3000xf64> {llvm.noalias},
    %out: memref<2000x3000xf64> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to %rows {
    %last = affine.for %j = 0 to %columns iter_args(%state = %zero) -> (f64) {
      %x = affine.load %input[%i, %j] : memref<2000x3000xf64>
      %kept = arith.mulf %state, %decay : f64
      %next = arith.addf %kept, %x : f64
      affine.store %next, %out[%i, %j] : memref<2000x3000xf64>
      affine.yield %next : f64
    }
  }
  return
}
