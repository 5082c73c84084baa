// RUN: xopt %s --loop-invariant-code-motion --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @divisor_may_be_zero(
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 floordiv 4)>()[%arg0]
// CHECK-NEXT: affine.for %arg2 = 0 to %arg1 {
// CHECK-NEXT:   %1 = affine.apply affine_map<()[s0, s1] -> (s0 floordiv s1)>()[%arg0, %arg1]
// CHECK-NEXT:   %2:2 = affine.delinearize_index %arg0 into (%arg1) : index, index
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @divisor_may_be_zero(%m: index, %n: index) {
  affine.for %i = 0 to %n {
    %0 = affine.apply affine_map<()[s0] -> (s0 floordiv 4)>()[%m]
    %1 = affine.apply affine_map<()[s0, s1] -> (s0 floordiv s1)>()[%m, %n]
    %2:2 = affine.delinearize_index %m into (%n) : index, index
  }
  return
}
