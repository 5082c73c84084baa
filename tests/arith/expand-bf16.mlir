// RUN: xopt %s --arith-expand="include-bf16" | FileCheck %s

// CHECK-LABEL: func.func @widen(
// CHECK-NEXT: %0 = arith.bitcast %arg0 : bf16 to i16
// CHECK-NEXT: %1 = arith.extui %0 : i16 to i32
// CHECK-NEXT: %c16_i32 = arith.constant 16 : i32
// CHECK-NEXT: %2 = arith.shli %1, %c16_i32 : i32
// CHECK-NEXT: %3 = arith.bitcast %2 : i32 to f32
// CHECK-NEXT: return %3 : f32
func.func @widen(%bf: bf16) -> f32 {
  %0 = arith.extf %bf : bf16 to f32
  return %0 : f32
}

// CHECK-LABEL: func.func @narrow(
// CHECK-NEXT: %0 = arith.cmpf une, %arg0, %arg0 : f32
// CHECK-NEXT: %c32767_i32 = arith.constant 32767 : i32
// CHECK-NEXT: %c32704_i16 = arith.constant 32704 : i16
// CHECK-NEXT: %c16_i32 = arith.constant 16 : i32
// CHECK-NEXT: %c1_i32 = arith.constant 1 : i32
// CHECK-NEXT: %1 = arith.bitcast %arg0 : f32 to i32
// CHECK-NEXT: %2 = arith.shrui %1, %c16_i32 : i32
// CHECK-NEXT: %3 = arith.andi %2, %c1_i32 : i32
// CHECK-NEXT: %4 = arith.addi %3, %c32767_i32 : i32
// CHECK-NEXT: %5 = arith.addi %1, %4 : i32
// CHECK-NEXT: %6 = arith.shrui %5, %c16_i32 : i32
// CHECK-NEXT: %7 = arith.trunci %6 : i32 to i16
// CHECK-NEXT: %8 = arith.select %0, %c32704_i16, %7 : i16
// CHECK-NEXT: %9 = arith.bitcast %8 : i16 to bf16
// CHECK-NEXT: return %9 : bf16
func.func @narrow(%f: f32) -> bf16 {
  %0 = arith.truncf %f : f32 to bf16
  return %0 : bf16
}

// CHECK-LABEL: func.func @only_from_f32(
// CHECK-NEXT: %0 = arith.truncf %arg0 : f64 to bf16
// CHECK-NEXT: return %0 : bf16
func.func @only_from_f32(%d: f64) -> bf16 {
  %0 = arith.truncf %d : f64 to bf16
  return %0 : bf16
}
