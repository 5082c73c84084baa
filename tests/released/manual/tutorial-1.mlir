// RUN: xopt %s --check-passes --canonicalize | FileCheck %s
// CHECK: return %arg0
func.func @free(%bill: !money.amount<"EUR">) -> !money.amount<"EUR"> {
  %water = money.constant 0 : !money.amount<"EUR">
  %sum = money.add %water, %bill : !money.amount<"EUR">
  return %sum : !money.amount<"EUR">
}
