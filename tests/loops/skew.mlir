// RUN: xopt %s --affine-loop-skew --check-passes --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @backward
// CHECK-NEXT: affine.for %[[I:.*]] = 1 to 8 {
// CHECK-NEXT: affine.for {{.*}} = affine_map<(d0) -> (d0 * 2)>(%[[I]]) to affine_map<(d0) -> (d0 * 2 + 6)>(%[[I]]) {
func.func @backward(%A: memref<8x8xf32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 6 {
      %x = affine.load %A[%i - 1, %j + 2] : memref<8x8xf32>
      affine.store %x, %A[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

// CHECK-LABEL: @forward
// CHECK: = 0 to 6 {
func.func @forward(%A: memref<8x8xf32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 6 {
      %x = affine.load %A[%i - 1, %j] : memref<8x8xf32>
      affine.store %x, %A[%i, %j + 2] : memref<8x8xf32>
    }
  }
  return
}
