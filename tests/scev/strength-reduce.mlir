// RUN: xopt %s --scev-strength-reduce | FileCheck %s
// RUN: xopt %s --scev-strength-reduce --check-passes
// RUN: xopt %s --convert-scf-to-cf --scev-strength-reduce --check-passes

// CHECK-LABEL: func.func @rows
// CHECK: scf.for {{.*}} iter_args(%[[ROW:.*]] = %c0
// CHECK-NEXT: memref.store %arg2, %arg3[%[[ROW]]]
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[ROW]], %arg1
// CHECK-NEXT: scf.yield %[[NEXT]]
func.func @rows(%m: index, %n: index, %x: i8, %a: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %m step %c1 {
    %row = arith.muli %i, %n : index
    memref.store %x, %a[%row] : memref<?xi8>
  }
  return
}

// CHECK-LABEL: func.func @squares
// CHECK-NOT: arith.muli
func.func @squares(%a: memref<9xindex>) {
  affine.for %i = 0 to 9 {
    %square = arith.muli %i, %i : index
    affine.store %square, %a[%i] : memref<9xindex>
  }
  return
}

// CHECK-LABEL: func.func @by_data
// CHECK: arith.muli
func.func @by_data(%a: memref<9xindex>) {
  affine.for %i = 0 to 9 {
    %x = affine.load %a[%i] : memref<9xindex>
    %y = arith.muli %i, %x : index
    affine.store %y, %a[%i] : memref<9xindex>
  }
  return
}
