// RUN: xopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @neutral_operands(
// CHECK-NEXT: return %arg0 : f32
func.func @neutral_operands(%f: f32) -> f32 {
  %nz = arith.constant -0.0 : f32
  %c1 = arith.constant 1.0 : f32
  %inf = arith.constant 0x7F800000 : f32
  %nan = arith.constant 0x7FC00000 : f32
  %0 = arith.addf %f, %nz : f32
  %1 = arith.divf %0, %c1 : f32
  %2 = arith.minimumf %1, %inf : f32
  %3 = arith.maxnumf %2, %nan : f32
  %4 = arith.maximumf %3, %3 : f32
  return %4 : f32
}

// CHECK-LABEL: func.func @infinity_does_not_hide_nan(
// CHECK-NEXT: %cst = arith.constant 0x7F800000 : f32
// CHECK-NEXT: %0 = arith.minnumf %arg0, %cst : f32
// CHECK-NEXT: return %0 : f32
func.func @infinity_does_not_hide_nan(%f: f32) -> f32 {
  %inf = arith.constant 0x7F800000 : f32
  %0 = arith.minnumf %f, %inf : f32
  return %0 : f32
}

// CHECK-LABEL: func.func @plus_zero_changes_negative_zero(
// CHECK-NEXT: %cst = arith.constant 0.000000e+00 : f32
// CHECK-NEXT: %0 = arith.addf %arg0, %cst : f32
// CHECK-NEXT: return %0, %arg0 : f32, f32
func.func @plus_zero_changes_negative_zero(%f: f32) -> (f32, f32) {
  %c0 = arith.constant 0.0 : f32
  %0 = arith.addf %f, %c0 : f32
  %1 = arith.subf %f, %c0 : f32
  return %0, %1 : f32, f32
}

// CHECK-LABEL: func.func @times_zero_needs_nnan_and_nsz(
// CHECK-NEXT: %cst = arith.constant 0.000000e+00 : f32
// CHECK-NEXT: %0 = arith.mulf %arg0, %cst fastmath<nsz> : f32
// CHECK-NEXT: return %0, %cst : f32, f32
func.func @times_zero_needs_nnan_and_nsz(%f: f32) -> (f32, f32) {
  %c0 = arith.constant 0.0 : f32
  %0 = arith.mulf %f, %c0 fastmath<nsz> : f32
  %1 = arith.mulf %f, %c0 fastmath<nnan,nsz> : f32
  return %0, %1 : f32, f32
}

// CHECK-LABEL: func.func @signs_cancel(
// CHECK-NEXT: %0 = arith.negf %arg0 : f32
// CHECK-NEXT: %1 = arith.divf %arg0, %arg1 : f32
// CHECK-NEXT: %2 = arith.mulf %0, %arg1 : f32
// CHECK-NEXT: return %arg0, %1, %2 : f32, f32, f32
func.func @signs_cancel(%f: f32, %g: f32) -> (f32, f32, f32) {
  %0 = arith.negf %f : f32
  %1 = arith.negf %g : f32
  %2 = arith.negf %0 : f32
  %3 = arith.divf %0, %1 : f32
  %4 = arith.mulf %0, %g : f32
  return %2, %3, %4 : f32, f32, f32
}
