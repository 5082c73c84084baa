// RUN: xopt %s --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: func.func @only_safe_divisors_leave_a_loop(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c3_i8 = arith.constant 3 : i8
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: %0 = arith.remsi %arg0, %c3_i8 : i8
// CHECK-NEXT: %1 = arith.divui %arg0, %c-1_i8 : i8
// CHECK-NEXT: scf.for %arg4 = %arg2 to %arg3 step %c1 {
// CHECK-NEXT: %2 = arith.floordivsi %arg0, %c-1_i8 : i8
// CHECK-NEXT: %3 = arith.remui %arg0, %arg1 : i8
// CHECK-NEXT: %4 = math.ipowi %arg0, %arg1 : i8
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @only_safe_divisors_leave_a_loop(%x: i8, %y: i8, %i: index, %j: index) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : i8
  %ones = arith.constant -1 : i8
  scf.for %n = %i to %j step %c1 {
    %0 = arith.remsi %x, %c3 : i8
    %1 = arith.divui %x, %ones : i8
    %2 = arith.floordivsi %x, %ones : i8
    %3 = arith.remui %x, %y : i8
    %4 = math.ipowi %x, %y : i8
  }
  return
}
