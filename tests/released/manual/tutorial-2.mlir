// RUN: xopt %s --run=weekly --arg=350 | FileCheck %s
// RUN: xopt %s --emit=llvm | FileCheck %s --check-prefix=LLVM
// CHECK: 2450
// LLVM: define i64 @weekly(i64
func.func @weekly(%daily: !money.amount<"EUR">) -> !money.amount<"EUR"> {
  %none = money.constant 0 : !money.amount<"EUR">
  %all = affine.for %day = 0 to 7 iter_args(%spent = %none) -> !money.amount<"EUR"> {
    %more = money.add %spent, %daily : !money.amount<"EUR">
    affine.yield %more : !money.amount<"EUR">
  }
  return %all : !money.amount<"EUR">
}
