// RUN: xopt %s --canonicalize | FileCheck %s

// mlir-opt folds the first two with the math library of the machine that it runs on.

// CHECK-LABEL: func.func @inexact_double(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00 : f64
// CHECK-NEXT: %0 = math.sin %cst : f64
// CHECK-NEXT: return %0 : f64
func.func @inexact_double() -> f64 {
  %a = arith.constant 1.0 : f64
  %0 = math.sin %a : f64
  return %0 : f64
}

// CHECK-LABEL: func.func @algorithms_disagree(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00 : f32
// CHECK-NEXT: %0 = math.expm1 %cst : f32
// CHECK-NEXT: return %0 : f32
func.func @algorithms_disagree() -> f32 {
  %a = arith.constant 1.0 : f32
  %0 = math.expm1 %a : f32
  return %0 : f32
}

// C defines this as 0. mlir-opt gives NaN.
// CHECK-LABEL: func.func @angle_of_origin(
// CHECK-NEXT: %cst = arith.constant 0.000000e+00 : f32
// CHECK-NEXT: return %cst : f32
func.func @angle_of_origin() -> f32 {
  %a = arith.constant 0.0 : f32
  %0 = math.atan2 %a, %a : f32
  return %0 : f32
}
