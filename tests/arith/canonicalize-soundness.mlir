// RUN: xopt %s --canonicalize | FileCheck %s

// mlir-opt 22 changes what each of these computes.

// CHECK-LABEL: func.func @lossy_index_round_trip(
// CHECK-NEXT: %0 = arith.index_cast %arg0 : index to i8
// CHECK-NEXT: %1 = arith.index_cast %0 : i8 to index
// CHECK-NEXT: return %1 : index
func.func @lossy_index_round_trip(%i: index) -> index {
  %0 = arith.index_cast %i : index to i8
  %1 = arith.index_cast %0 : i8 to index
  return %1 : index
}

// CHECK-LABEL: func.func @double_rounding(
// CHECK-NEXT: %0 = arith.sitofp %arg0 : i64 to f64
// CHECK-NEXT: %1 = arith.truncf %0 : f64 to f32
// CHECK-NEXT: return %1 : f32
func.func @double_rounding(%l: i64) -> f32 {
  %0 = arith.sitofp %l : i64 to f64
  %1 = arith.truncf %0 : f64 to f32
  return %1 : f32
}

// The sum of the constants is -56, and adding that can overflow where the two steps do not.
// CHECK-LABEL: func.func @merged_offset_wraps(
// CHECK-NEXT: %c-56_i8 = arith.constant -56 : i8
// CHECK-NEXT: %0 = arith.addi %arg0, %c-56_i8 : i8
// CHECK-NEXT: return %0 : i8
func.func @merged_offset_wraps(%x: i8) -> i8 {
  %c = arith.constant 100 : i8
  %0 = arith.addi %x, %c overflow<nsw> : i8
  %1 = arith.addi %0, %c overflow<nsw> : i8
  return %1 : i8
}

// CHECK-LABEL: func.func @merged_factor_wraps(
// CHECK-NEXT: %c-128_i8 = arith.constant -128 : i8
// CHECK-NEXT: %0 = arith.muli %arg0, %c-128_i8 : i8
// CHECK-NEXT: return %0 : i8
func.func @merged_factor_wraps(%x: i8) -> i8 {
  %a = arith.constant 64 : i8
  %b = arith.constant 2 : i8
  %0 = arith.muli %x, %a overflow<nsw> : i8
  %1 = arith.muli %0, %b overflow<nsw> : i8
  return %1 : i8
}

// CHECK-LABEL: func.func @flag_of_one_truncation(
// CHECK-NEXT: %0 = arith.trunci %arg0 : i64 to i8
// CHECK-NEXT: return %0 : i8
func.func @flag_of_one_truncation(%l: i64) -> i8 {
  %0 = arith.trunci %l : i64 to i32
  %1 = arith.trunci %0 overflow<nuw> : i32 to i8
  return %1 : i8
}

// CHECK-LABEL: func.func @infinity_to_finite_format(
// CHECK-NEXT: %cst = arith.constant 0x7F800000 : f32
// CHECK-NEXT: %0 = arith.truncf %cst : f32 to f4E2M1FN
// CHECK-NEXT: return %0 : f4E2M1FN
func.func @infinity_to_finite_format() -> f4E2M1FN {
  %inf = arith.constant 0x7F800000 : f32
  %0 = arith.truncf %inf : f32 to f4E2M1FN
  return %0 : f4E2M1FN
}
