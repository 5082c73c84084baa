// The table of edit distances between two sequences.
func.func @edit_distance(
    %n: index,
    %a: memref<4000xi8> {llvm.noalias},
    %b: memref<4000xi8> {llvm.noalias},
    %table: memref<4000x4000xi32> {llvm.noalias}) {
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : i32
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      %x = affine.load %a[%i] : memref<4000xi8>
      %y = affine.load %b[%j] : memref<4000xi8>
      %same = arith.cmpi eq, %x, %y : i8
      %cost = arith.select %same, %zero, %one : i32
      %diagonal = affine.load %table[%i - 1, %j - 1] : memref<4000x4000xi32>
      %up = affine.load %table[%i - 1, %j] : memref<4000x4000xi32>
      %left = affine.load %table[%i, %j - 1] : memref<4000x4000xi32>
      %nearer = arith.minsi %up, %left : i32
      %gap = arith.addi %nearer, %one : i32
      %swap = arith.addi %diagonal, %cost : i32
      %best = arith.minsi %gap, %swap : i32
      affine.store %best, %table[%i, %j] : memref<4000x4000xi32>
    }
  }
  return
}
