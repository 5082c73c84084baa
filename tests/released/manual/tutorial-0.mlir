// RUN: xopt %s --canonicalize | FileCheck %s
// RUN: xopt %s --run=total --engine=interp | FileCheck %s --check-prefix=RESULT
// CHECK: money.constant 350
// RESULT: 350
func.func @total() -> !money.amount<"EUR"> {
  %tea = money.constant 150 : !money.amount<"EUR">
  %cake = money.constant 200 : !money.amount<"EUR">
  %both = money.add %tea, %cake : !money.amount<"EUR">
  return %both : !money.amount<"EUR">
}
