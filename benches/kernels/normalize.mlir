// Each row, divided by its sum.
func.func @normalize(
    %rows: index,
    %columns: index,
    %data: memref<4000x2000xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to %rows {
    %sum = affine.for %j = 0 to %columns iter_args(%partial = %zero) -> (f32) {
      %x = affine.load %data[%i, %j] : memref<4000x2000xf32>
      %next = arith.addf %partial, %x : f32
      affine.yield %next : f32
    }
    affine.for %j = 0 to %columns {
      %x = affine.load %data[%i, %j] : memref<4000x2000xf32>
      %share = arith.divf %x, %sum : f32
      affine.store %share, %data[%i, %j] : memref<4000x2000xf32>
    }
  }
  return
}
