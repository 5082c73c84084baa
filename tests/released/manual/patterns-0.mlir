// RUN: xopt %s --check-passes --shift-products | FileCheck %s
// CHECK: arith.shli %arg0
// CHECK: arith.muli %arg0
func.func @f(%x: i32) -> (i32, i32) {
  %eight = arith.constant 8 : i32
  %six = arith.constant 6 : i32
  %shifted = arith.muli %x, %eight : i32
  %kept = arith.muli %x, %six : i32
  return %shifted, %kept : i32, i32
}
