// RUN: xopt %s --convert-math-to-libm | FileCheck %s
// RUN: not xopt %s --lower-to=llvm 2>&1 | FileCheck %s --check-prefix=ROUTE

// ROUTE: error: 'math.cbrt' op has no route to llvm

// CHECK-DAG: func.func private @erff(f32) -> f32 attributes {llvm.readnone}
// CHECK-DAG: func.func private @atan2(f64, f64) -> f64 attributes {llvm.readnone}
// CHECK-LABEL: func.func @calls
// CHECK: arith.extf %arg0 : f16 to f32
// CHECK: call @erff
// CHECK: arith.truncf
// CHECK-COUNT-2: call @atan2
// CHECK: vector.from_elements
func.func @calls(%x: f16, %v: vector<2xf64>) -> (f16, vector<2xf64>) {
  %0 = math.erf %x : f16
  %1 = math.atan2 %v, %v : vector<2xf64>
  return %0, %1 : f16, vector<2xf64>
}

// The module's own `cbrt` is not the library's.
// CHECK-LABEL: func.func @cbrt
// CHECK-NEXT: math.cbrt
// CHECK-NEXT: math.erf %arg1 : f128
func.func @cbrt(%x: f64, %wide: f128) -> f64 {
  %0 = math.cbrt %x : f64
  %1 = math.erf %wide : f128
  return %0 : f64
}
