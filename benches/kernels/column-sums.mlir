// Running sums up each column, from the last row.
func.func @column_sums(
    %rows: index,
    %columns: index,
    %input: memref<3000x3000xf32> {llvm.noalias},
    %out: memref<3000x3000xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  affine.for %j = 0 to %columns {
    %total = affine.for %i = 0 to %rows iter_args(%partial = %zero) -> (f32) {
      %x = affine.load %input[symbol(%rows) - %i - 1, %j] : memref<3000x3000xf32>
      %next = arith.addf %partial, %x : f32
      affine.store %next, %out[symbol(%rows) - %i - 1, %j] : memref<3000x3000xf32>
      affine.yield %next : f32
    }
  }
  return
}
