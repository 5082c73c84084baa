// RUN: xopt %s --check-passes --canonicalize | FileCheck %s
// RUN: xopt %s --check-passes --lower-to=arith,func | FileCheck %s --check-prefix=LOWER
// RUN: xopt %s --run=twice --arg=21 | FileCheck %s --check-prefix=RESULT

// LOWER-LABEL: func.func @twice
// LOWER-NEXT: arith.addi %arg0, %arg0
// RESULT: 42
func.func @twice(%x: i32) -> i32 {
  %y = NAME.double %x : i32
  return %y : i32
}

// CHECK-LABEL: func.func @constants_fold
// CHECK-NEXT: arith.constant 6 : i32
func.func @constants_fold() -> i32 {
  %three = arith.constant 3 : i32
  %six = NAME.double %three : i32
  return %six : i32
}

// CHECK-LABEL: func.func @only_equal_terms_double
// CHECK-NEXT: NAME.double %arg0
// CHECK-NEXT: arith.addi %arg0, %arg1
func.func @only_equal_terms_double(%x: i32, %y: i32) -> (i32, i32) {
  %same = arith.addi %x, %x : i32
  %other = arith.addi %x, %y : i32
  return %same, %other : i32, i32
}
