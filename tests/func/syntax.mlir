// RUN: xopt %s --verify-roundtrip | FileCheck %s
// RUN: xopt %s --mlir-print-op-generic | xopt | FileCheck %s

// CHECK: func.func private @declared(i32 {my.a}, f32) -> (i1 {my.b = 1 : i64})
func.func private @declared(i32 {my.a}, f32) -> (i1 {my.b = 1})

// CHECK: func.func nested @"odd name"() -> (() -> ()) attributes {no_inline}
func.func nested @"odd name"() -> (() -> ()) attributes {no_inline}

// CHECK-LABEL: func.func @calls(%arg0: i32, %arg1: f32) -> (i1, i1) {
// CHECK-NEXT: %0 = call @declared(%arg0, %arg1) : (i32, f32) -> i1
// CHECK-NEXT: %f = constant @declared : (i32, f32) -> i1
// CHECK-NEXT: %1 = call_indirect %f(%arg0, %arg1) : (i32, f32) -> i1
// CHECK-NEXT: return %0, %1 : i1, i1
func.func @calls(%x: i32, %y: f32) -> (i1, i1) {
  %a = func.call @declared(%x, %y) : (i32, f32) -> i1
  %g = func.constant @declared : (i32, f32) -> i1
  %b = func.call_indirect %g(%x, %y) : (i32, f32) -> i1
  func.return %a, %b : i1, i1
}
