// RUN: xopt %s --affine-loop-normalize=promote-single-iter --check-passes --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @loops
// CHECK-NEXT: affine.for %[[I:.*]] = 0 to 3 {
// CHECK-NEXT: affine.apply affine_map<(d0) -> (d0 * 3 + 1)>(%[[I]])
// CHECK: affine.parallel (%[[J:.*]]) = (0) to (3) {
// CHECK-NEXT: affine.apply affine_map<(d0) -> (d0 * 2 + 2)>(%[[J]])
// CHECK: arith.constant 5
// CHECK-NEXT: affine.store %arg1, %arg0[%c5]
func.func @loops(%A: memref<8xf32>, %x: f32) {
  affine.for %i = 1 to 8 step 3 {
    affine.store %x, %A[%i] : memref<8xf32>
  }
  affine.parallel (%i) = (2) to (8) step (2) {
    affine.store %x, %A[%i] : memref<8xf32>
  }
  affine.for %i = 5 to 6 {
    affine.store %x, %A[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @starts_at_the_greater
// CHECK: = max
func.func @starts_at_the_greater(%A: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = max affine_map<(i) -> (i, 3)>(%i) to 8 {
      affine.store %x, %A[%j] : memref<8xf32>
    }
  }
  return
}
