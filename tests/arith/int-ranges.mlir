// RUN: xopt %s --int-range-optimizations | FileCheck %s

// CHECK-LABEL: func.func @bounded_by_extension(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: return %true : i1
func.func @bounded_by_extension(%x: i8) -> i1 {
  %c = arith.constant 256 : i32
  %0 = arith.extui %x : i8 to i32
  %1 = arith.cmpi slt, %0, %c : i32
  return %1 : i1
}

// CHECK-LABEL: func.func @sum_may_wrap(
// CHECK-NEXT: %c1_i8 = arith.constant 1 : i8
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %0 = arith.maxsi %arg0, %c0_i8 : i8
// CHECK-NEXT: %1 = arith.addi %0, %c1_i8 : i8
// CHECK-NEXT: %2 = arith.cmpi sgt, %1, %c0_i8 : i8
// CHECK-NEXT: return %2 : i1
func.func @sum_may_wrap(%x: i8) -> i1 {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %0 = arith.maxsi %x, %c0 : i8
  %1 = arith.addi %0, %c1 : i8
  %2 = arith.cmpi sgt, %1, %c0 : i8
  return %2 : i1
}

// CHECK-LABEL: func.func @sum_cannot_wrap(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: return %true : i1
func.func @sum_cannot_wrap(%x: i8) -> i1 {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %0 = arith.maxsi %x, %c0 : i8
  %1 = arith.addi %0, %c1 overflow<nsw> : i8
  %2 = arith.cmpi sgt, %1, %c0 : i8
  return %2 : i1
}

// CHECK-LABEL: func.func @small_dividend(
// CHECK-NEXT: %c7_i8 = arith.constant 7 : i8
// CHECK-NEXT: %0 = arith.andi %arg0, %c7_i8 : i8
// CHECK-NEXT: %1 = arith.remui %0, %c7_i8 : i8
// CHECK-NEXT: return %0, %1 : i8, i8
func.func @small_dividend(%x: i8) -> (i8, i8) {
  %c7 = arith.constant 7 : i8
  %c8 = arith.constant 8 : i8
  %0 = arith.andi %x, %c7 : i8
  %1 = arith.remui %0, %c8 : i8
  %2 = arith.remui %0, %c7 : i8
  return %1, %2 : i8, i8
}
