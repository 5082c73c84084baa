// RUN: xopt %s --arith-emulate-unsupported-floats=source-types=bf16,f8E8M0FNU --check-passes | FileCheck %s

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

// 16 - 1 rounds to 16, but a cast of 15 gives 8.
// CHECK-LABEL: func.func @only_an_exponent(
// CHECK-NEXT: arith.subf %arg0, %arg1 : f8E8M0FNU
func.func @only_an_exponent(%a: f8E8M0FNU, %b: f8E8M0FNU) -> f8E8M0FNU {
  %r = arith.subf %a, %b : f8E8M0FNU
  return %r : f8E8M0FNU
}
