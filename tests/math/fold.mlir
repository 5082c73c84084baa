// RUN: xopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @roundings(
// CHECK-NEXT: %cst = arith.constant -3.000000e+00 : f32
// CHECK-NEXT: %cst_0 = arith.constant -2.000000e+00 : f32
// CHECK-NEXT: %cst_1 = arith.constant 2.500000e+00 : f32
// CHECK-NEXT: return %cst, %cst_0, %cst_1 : f32, f32, f32
func.func @roundings() -> (f32, f32, f32) {
  %a = arith.constant -2.5 : f32
  %0 = math.round %a : f32
  %1 = math.roundeven %a : f32
  %2 = math.absf %a : f32
  return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: func.func @bit_counts(
// CHECK-NEXT: %cst = arith.constant dense<[8, 4]> : vector<2xi8>
// CHECK-NEXT: %cst_0 = arith.constant dense<[8, 2]> : vector<2xi8>
// CHECK-NEXT: %cst_1 = arith.constant dense<[0, 2]> : vector<2xi8>
// CHECK-NEXT: return %cst, %cst_0, %cst_1 : vector<2xi8>, vector<2xi8>, vector<2xi8>
func.func @bit_counts() -> (vector<2xi8>, vector<2xi8>, vector<2xi8>) {
  %a = arith.constant dense<[0, 12]> : vector<2xi8>
  %0 = math.ctlz %a : vector<2xi8>
  %1 = math.cttz %a : vector<2xi8>
  %2 = math.ctpop %a : vector<2xi8>
  return %0, %1, %2 : vector<2xi8>, vector<2xi8>, vector<2xi8>
}

// CHECK-LABEL: func.func @integer_powers(
// CHECK-NEXT: %cst = arith.constant dense<[-13, -1, 0, 1]> : vector<4xi8>
// CHECK-NEXT: return %cst : vector<4xi8>
func.func @integer_powers() -> vector<4xi8> {
  %a = arith.constant dense<[3, -1, 2, 0]> : vector<4xi8>
  %b = arith.constant dense<[5, -3, -1, 0]> : vector<4xi8>
  %0 = math.ipowi %a, %b : vector<4xi8>
  return %0 : vector<4xi8>
}

// CHECK-LABEL: func.func @negative_power_of_zero_stays(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: %0 = math.ipowi %c0_i8, %c-1_i8 : i8
// CHECK-NEXT: return %0 : i8
func.func @negative_power_of_zero_stays() -> i8 {
  %a = arith.constant 0 : i8
  %b = arith.constant -1 : i8
  %0 = math.ipowi %a, %b : i8
  return %0 : i8
}

// CHECK-LABEL: func.func @single_precision(
// CHECK-NEXT: %cst = arith.constant 0.841470957 : f32
// CHECK-NEXT: return %cst : f32
func.func @single_precision() -> f32 {
  %a = arith.constant 1.0 : f32
  %0 = math.sin %a : f32
  return %0 : f32
}

// CHECK-LABEL: func.func @exact_double(
// CHECK-NEXT: %cst = arith.constant 3.000000e+00 : f64
// CHECK-NEXT: return %cst : f64
func.func @exact_double() -> f64 {
  %a = arith.constant 8.0 : f64
  %0 = math.log2 %a : f64
  return %0 : f64
}

// CHECK-LABEL: func.func @half_precision_stays(
// CHECK-NEXT: %cst = arith.constant 1.000000e+00 : f16
// CHECK-NEXT: %0 = math.exp %cst : f16
// CHECK-NEXT: return %0 : f16
func.func @half_precision_stays() -> f16 {
  %a = arith.constant 1.0 : f16
  %0 = math.exp %a : f16
  return %0 : f16
}

// CHECK-LABEL: func.func @new_nan_stays(
// CHECK-NEXT: %cst = arith.constant -1.000000e+00 : f32
// CHECK-NEXT: %0 = math.sqrt %cst : f32
// CHECK-NEXT: return %0 : f32
func.func @new_nan_stays() -> f32 {
  %a = arith.constant -1.0 : f32
  %0 = math.sqrt %a : f32
  return %0 : f32
}

// CHECK-LABEL: func.func @classify(
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: return %false, %true : i1, i1
func.func @classify() -> (i1, i1) {
  %a = arith.constant 1.0e-40 : f32
  %0 = math.isnormal %a : f32
  %1 = math.isfinite %a : f32
  return %0, %1 : i1, i1
}
