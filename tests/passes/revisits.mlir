// RUN: xopt %s --canonicalize='test-convergence' --check-passes | FileCheck %s

// The two constants are found equal only after %undone has had its visit.
// CHECK-LABEL: func.func @after_constants_merge(
// CHECK-NEXT: return %arg0
func.func @after_constants_merge(%x: i32, %c: i1) -> i32 {
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %sum = arith.addi %two, %three : i32
  %five = arith.constant 5 : i32
  %either = arith.select %c, %sum, %five : i32
  %flipped = arith.xori %x, %either : i32
  %undone = arith.xori %flipped, %five : i32
  return %undone : i32
}

// Without a cycle, a dead chain of arguments ends in one that has no use.
// CHECK-LABEL: func.func @dead_chain(
// CHECK-NOT: arith.muli
// CHECK-NOT: ^bb{{.*}}: i32
// CHECK: return
func.func @dead_chain(%x: i32, %c: i1, %cell: memref<i32>) {
  %square = arith.muli %x, %x : i32
  cf.cond_br %c, ^join(%square : i32), ^side
^side:
  memref.store %x, %cell[] : memref<i32>
  cf.br ^join(%x : i32)
^join(%unused: i32):
  memref.store %x, %cell[] : memref<i32>
  return
}
