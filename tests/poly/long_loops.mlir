// RUN: xopt %s --check-passes --polyhedral-optimize --vector-bits=256 | FileCheck %s
// RUN: xopt %s --check-passes --polyhedral-optimize --vector-bits=512 | FileCheck %s

// A long loop is aligned, and unrolled if it is light.
// CHECK-LABEL: @long
// CHECK: memref.extract_aligned_pointer_as_index
// CHECK: step %c16
// CHECK-NOT: scf.for
// CHECK: vector.store
// CHECK-NOT: scf.for
// CHECK: vector.store
func.func @long(%A: memref<403xi64>) {
  affine.for %i = 1 to 402 {
    %x = affine.load %A[%i + 1] : memref<403xi64>
    %y = arith.addi %x, %x : i64
    affine.store %y, %A[%i] : memref<403xi64>
  }
  return
}

// CHECK-LABEL: @short
// CHECK-NOT: memref.extract_aligned_pointer_as_index
// CHECK-NOT: step %c16
// CHECK: vector.store
func.func @short(%A: memref<43xi64>) {
  affine.for %i = 1 to 42 {
    %x = affine.load %A[%i + 1] : memref<43xi64>
    %y = arith.addi %x, %x : i64
    affine.store %y, %A[%i] : memref<43xi64>
  }
  return
}
