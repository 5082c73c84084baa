// RUN: xopt %s --scev-raise-affine --scev-simplify --check-passes | FileCheck %s

// An affine.apply may take any value as a symbol, but for the induction variable of an affine loop.

// CHECK-LABEL: @raised
// CHECK: affine.for %[[I:.*]] = 0 to
// CHECK-NEXT: arith.muli %[[I]], %[[I]]
func.func @raised(%m: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %square = affine.apply affine_map<()[s0] -> (s0 * s0)>()[%i]
    memref.store %square, %m[%i] : memref<?xindex>
  }
  return
}

// CHECK-LABEL: @merged
// CHECK: affine.for %[[I:.*]] = 0 to 3
// CHECK-NEXT: arith.muli %[[I]], %[[I]]
func.func @merged(%m: memref<3xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 3 iter_args(%same = %c0) -> index {
    %square = affine.apply affine_map<()[s0] -> (s0 * s0)>()[%same]
    affine.store %square, %m[%i] : memref<3xindex>
    %next = arith.addi %same, %c1 : index
    affine.yield %next : index
  }
  return
}
