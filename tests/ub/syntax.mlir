// RUN: xopt %s | FileCheck %s
// RUN: xopt %s --mlir-print-op-generic | xopt | FileCheck %s

// CHECK-LABEL: func.func @poison(
// CHECK-NEXT: %0 = ub.poison : i8
// CHECK-NEXT: %1 = ub.poison : vector<4xf32>
// CHECK-NEXT: %2 = ub.poison {note} : index
// CHECK-NEXT: return
func.func @poison() {
  %0 = ub.poison : i8
  %1 = ub.poison <#ub.poison> : vector<4xf32>
  %2 = ub.poison {note} : index
  return
}

// CHECK-LABEL: func.func @unreachable(
// CHECK-NEXT: ub.unreachable
func.func @unreachable() -> i8 {
  ub.unreachable
}
