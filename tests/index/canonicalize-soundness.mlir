// RUN: xopt %s --canonicalize | FileCheck %s

// mlir-opt makes this `i < j`, but no difference is below an unsigned 0.
// CHECK-LABEL: func.func @difference_wraps(
// CHECK-NEXT: %idx0 = index.constant 0
// CHECK-NEXT: %0 = index.sub %arg0, %arg1
// CHECK-NEXT: %1 = index.cmp ult(%0, %idx0)
// CHECK-NEXT: return %1 : i1
func.func @difference_wraps(%i: index, %j: index) -> i1 {
  %a = index.constant 0
  %0 = index.sub %i, %j
  %1 = index.cmp ult(%0, %a)
  return %1 : i1
}
