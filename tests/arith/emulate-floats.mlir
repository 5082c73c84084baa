// RUN: xopt %s --arith-emulate-unsupported-floats=source-types=bf16 --check-passes | FileCheck %s

// CHECK-LABEL: func.func @listed(
// CHECK-NEXT: %0 = arith.extf %arg0 : bf16 to f32
// CHECK-NEXT: %1 = arith.extf %arg1 : bf16 to f32
// CHECK-NEXT: %2 = arith.mulf %0, %1 : f32
// CHECK-NEXT: %3 = arith.truncf %2 : f32 to bf16
// CHECK-NEXT: return %3 : bf16
func.func @listed(%a: bf16, %b: bf16) -> bf16 {
  %r = arith.mulf %a, %b : bf16
  return %r : bf16
}

// CHECK-LABEL: func.func @unlisted(
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg1 : f16
// CHECK-NEXT: return %0 : f16
func.func @unlisted(%a: f16, %b: f16) -> f16 {
  %r = arith.mulf %a, %b : f16
  return %r : f16
}
