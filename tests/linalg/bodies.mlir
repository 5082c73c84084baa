// RUN: xopt %s | FileCheck %s

// The custom form has no place for a body, so an op with one of its own keeps the generic form.
// CHECK: linalg.add ins(
// CHECK-NEXT: "linalg.add"(
// CHECK: arith.subi
func.func @f(%m: memref<4xi32>) {
  "linalg.add"(%m, %m, %m) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%a: i32, %b: i32, %old: i32):
    %0 = arith.addi %a, %b : i32
    linalg.yield %0 : i32
  }) : (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> ()
  "linalg.add"(%m, %m, %m) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%a: i32, %b: i32, %old: i32):
    %0 = arith.subi %a, %b : i32
    linalg.yield %0 : i32
  }) : (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> ()
  return
}
