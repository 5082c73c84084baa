// RUN: xopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @rounding_divisions(
// CHECK-NEXT: %c-3_i8 = arith.constant -3 : i8
// CHECK-NEXT: %c-4_i8 = arith.constant -4 : i8
// CHECK-NEXT: %c125_i8 = arith.constant 125 : i8
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: return %c-3_i8, %c-4_i8, %c125_i8, %c-1_i8 : i8, i8, i8, i8
func.func @rounding_divisions() -> (i8, i8, i8, i8) {
  %a = arith.constant -7 : i8
  %b = arith.constant 2 : i8
  %0 = arith.divsi %a, %b : i8
  %1 = arith.floordivsi %a, %b : i8
  %2 = arith.ceildivui %a, %b : i8
  %3 = arith.remsi %a, %b : i8
  return %0, %1, %2, %3 : i8, i8, i8, i8
}

// CHECK-LABEL: func.func @undefined_divisions_stay(
// CHECK-NEXT: %c-128_i8 = arith.constant -128 : i8
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %0 = arith.divsi %c-128_i8, %c-1_i8 : i8
// CHECK-NEXT: %1 = arith.remui %c-128_i8, %c0_i8 : i8
// CHECK-NEXT: return %0, %1 : i8, i8
func.func @undefined_divisions_stay() -> (i8, i8) {
  %a = arith.constant -128 : i8
  %b = arith.constant -1 : i8
  %c = arith.constant 0 : i8
  %0 = arith.divsi %a, %b : i8
  %1 = arith.remui %a, %c : i8
  return %0, %1 : i8, i8
}

// CHECK-LABEL: func.func @oversized_shift_stays(
// CHECK-NEXT: %c8_i8 = arith.constant 8 : i8
// CHECK-NEXT: %0 = arith.shli %c8_i8, %c8_i8 : i8
// CHECK-NEXT: return %0 : i8
func.func @oversized_shift_stays() -> i8 {
  %a = arith.constant 8 : i8
  %0 = arith.shli %a, %a : i8
  return %0 : i8
}

// CHECK-LABEL: func.func @broken_promise_wraps(
// CHECK-NEXT: %c-2_i8 = arith.constant -2 : i8
// CHECK-NEXT: return %c-2_i8 : i8
func.func @broken_promise_wraps() -> i8 {
  %a = arith.constant 127 : i8
  %0 = arith.addi %a, %a overflow<nsw> : i8
  return %0 : i8
}

// CHECK-LABEL: func.func @lanes(
// CHECK-NEXT: %cst = arith.constant dense<[3, 6]> : tensor<2xi8>
// CHECK-NEXT: return %cst : tensor<2xi8>
func.func @lanes() -> tensor<2xi8> {
  %a = arith.constant dense<[1, 2]> : tensor<2xi8>
  %b = arith.constant dense<3> : tensor<2xi8>
  %0 = arith.muli %a, %b : tensor<2xi8>
  return %0 : tensor<2xi8>
}

// CHECK-LABEL: func.func @both_halves(
// CHECK-NEXT: %c16_i8 = arith.constant 16 : i8
// CHECK-NEXT: %c39_i8 = arith.constant 39 : i8
// CHECK-NEXT: return %c16_i8, %c39_i8 : i8, i8
func.func @both_halves() -> (i8, i8) {
  %a = arith.constant -100 : i8
  %0:2 = arith.mulsi_extended %a, %a : i8
  return %0#0, %0#1 : i8, i8
}

// CHECK-LABEL: func.func @out_of_range_conversion_stays(
// CHECK-NEXT: %c300_i32 = arith.constant 300 : i32
// CHECK-NEXT: %cst = arith.constant 3.005000e+02 : f32
// CHECK-NEXT: %0 = arith.fptosi %cst : f32 to i8
// CHECK-NEXT: return %0, %c300_i32 : i8, i32
func.func @out_of_range_conversion_stays() -> (i8, i32) {
  %a = arith.constant 300.5 : f32
  %0 = arith.fptosi %a : f32 to i8
  %1 = arith.fptosi %a : f32 to i32
  return %0, %1 : i8, i32
}

// CHECK-LABEL: func.func @inexact_narrowing_stays(
// CHECK-NEXT: %cst = arith.constant 5.000000e-01 : f32
// CHECK-NEXT: %cst_0 = arith.constant 1.000000e-01 : f64
// CHECK-NEXT: %0 = arith.truncf %cst_0 : f64 to f32
// CHECK-NEXT: return %0, %cst : f32, f32
func.func @inexact_narrowing_stays() -> (f32, f32) {
  %a = arith.constant 0.1 : f64
  %b = arith.constant 0.5 : f64
  %0 = arith.truncf %a : f64 to f32
  %1 = arith.truncf %b : f64 to f32
  return %0, %1 : f32, f32
}

// CHECK-LABEL: func.func @ordered_zeros(
// CHECK-NEXT: %cst = arith.constant -0.000000e+00 : f32
// CHECK-NEXT: return %cst : f32
func.func @ordered_zeros() -> f32 {
  %a = arith.constant 0.0 : f32
  %b = arith.constant -0.0 : f32
  %0 = arith.minimumf %a, %b : f32
  return %0 : f32
}

// CHECK-LABEL: func.func @poison_spreads(
// CHECK-NEXT: %0 = ub.poison : i8
// CHECK-NEXT: return %0 : i8
func.func @poison_spreads(%x: i8) -> i8 {
  %a = ub.poison : i8
  %0 = arith.addi %x, %a : i8
  return %0 : i8
}
