// RUN: xopt %s --check-passes --check-inputs=6 --scev-raise-affine --canonicalize --loop-invariant-code-motion --polyhedral-optimize --canonicalize --cse --loop-invariant-code-motion --vector-bits=512 | FileCheck %s

// The middle of three loads is cut from the other two.
// CHECK-LABEL: func.func @between
// CHECK: %[[LEFT:.*]] = vector.load
// CHECK-NOT: vector.shuffle
// CHECK: %[[RIGHT:.*]] = vector.load
// CHECK: vector.shuffle %[[LEFT]], %[[RIGHT]] [1, 2, 3, 4, 5, 6, 7, 13]
// CHECK-NOT: vector.load
// CHECK: vector.store
func.func @between(%A: memref<22xi64> {llvm.noalias}, %B: memref<19xi64> {llvm.noalias}) {
  affine.for %i = 0 to 19 {
    %left = affine.load %A[%i] : memref<22xi64>
    %middle = affine.load %A[%i + 1] : memref<22xi64>
    %right = affine.load %A[%i + 3] : memref<22xi64>
    %product = arith.muli %left, %right : i64
    %new = arith.subi %product, %middle : i64
    affine.store %new, %B[%i] : memref<19xi64>
  }
  return
}

// Here they leave a gap.
// CHECK-LABEL: func.func @apart
// CHECK-NOT: vector.shuffle
// CHECK: vector.store
func.func @apart(%A: memref<28xi64> {llvm.noalias}, %B: memref<19xi64> {llvm.noalias}) {
  affine.for %i = 0 to 19 {
    %left = affine.load %A[%i] : memref<28xi64>
    %middle = affine.load %A[%i + 1] : memref<28xi64>
    %right = affine.load %A[%i + 9] : memref<28xi64>
    %product = arith.muli %left, %right : i64
    %new = arith.subi %product, %middle : i64
    affine.store %new, %B[%i] : memref<19xi64>
  }
  return
}
