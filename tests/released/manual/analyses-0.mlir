// RUN: xopt %s --check-passes --unsign-divisions | FileCheck %s
// CHECK: arith.divui
// CHECK: arith.divsi
func.func @f(%byte: i8, %any: i32) -> (i32, i32) {
  %natural = arith.extui %byte : i8 to i32
  %three = arith.constant 3 : i32
  %a = arith.divsi %natural, %three : i32
  %b = arith.divsi %any, %three : i32
  return %a, %b : i32, i32
}
