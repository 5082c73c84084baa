// RUN: xopt %s --check-passes --polyhedral-optimize --vector-bits=128 --canonicalize | FileCheck %s

// A tile of four vectors that holds the pivot, or is partial, runs a vector at a time. Only that of the pivot is scalar.
// CHECK-LABEL: @pivot
// CHECK-COUNT-4: vector.store
// CHECK: scf.for
// CHECK: vector.store
// CHECK-NOT: vector.store
// CHECK: scf.for
// CHECK: memref.store
func.func @pivot(%A: memref<43xi32>) {
  affine.for %k = 0 to 43 {
    affine.for %j = 0 to 43 {
      %pivot = affine.load %A[%k] : memref<43xi32>
      %old = affine.load %A[%j] : memref<43xi32>
      %new = arith.addi %old, %pivot : i32
      affine.store %new, %A[%j] : memref<43xi32>
    }
  }
  return
}

// Here every element waits for the one before.
// CHECK-LABEL: @running
// CHECK-NOT: vector.
func.func @running(%A: memref<43xi32>) {
  affine.for %j = 1 to 43 {
    %left = affine.load %A[%j - 1] : memref<43xi32>
    %old = affine.load %A[%j] : memref<43xi32>
    %new = arith.addi %old, %left : i32
    affine.store %new, %A[%j] : memref<43xi32>
  }
  return
}
