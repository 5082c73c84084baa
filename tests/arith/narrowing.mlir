// RUN: xopt %s --arith-unsigned-when-equivalent --arith-int-range-narrowing=int-bitwidths-supported=8,16 --check-passes | FileCheck %s

// CHECK-LABEL: func.func @average(
// CHECK-NEXT: %c2_i32 = arith.constant 2 : i32
// CHECK-NEXT: %0 = arith.extui %arg0 : i8 to i32
// CHECK-NEXT: %1 = arith.extui %arg1 : i8 to i32
// CHECK-NEXT: %2 = arith.trunci %0 : i32 to i16
// CHECK-NEXT: %3 = arith.trunci %1 : i32 to i16
// CHECK-NEXT: %4 = arith.addi %2, %3 : i16
// CHECK-NEXT: %5 = arith.extui %4 : i16 to i32
// CHECK-NEXT: %6 = arith.trunci %c2_i32 : i32 to i16
// CHECK-NEXT: %7 = arith.divui %4, %6 : i16
// CHECK-NEXT: %8 = arith.extui %7 : i16 to i32
// CHECK-NEXT: return %8 : i32
func.func @average(%x: i8, %y: i8) -> i32 {
  %two = arith.constant 2 : i32
  %a = arith.extui %x : i8 to i32
  %b = arith.extui %y : i8 to i32
  %sum = arith.addi %a, %b : i32
  %r = arith.divsi %sum, %two : i32
  return %r : i32
}

// CHECK-LABEL: func.func @least_by_minus_one(
// CHECK-NEXT: %0 = arith.extsi %arg0 : i16 to i32
// CHECK-NEXT: %1 = arith.extsi %arg1 : i16 to i32
// CHECK-NEXT: %2 = arith.remsi %0, %1 : i32
// CHECK-NEXT: return %2 : i32
func.func @least_by_minus_one(%x: i16, %y: i16) -> i32 {
  %a = arith.extsi %x : i16 to i32
  %b = arith.extsi %y : i16 to i32
  %r = arith.remsi %a, %b : i32
  return %r : i32
}
