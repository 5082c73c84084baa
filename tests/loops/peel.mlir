// RUN: xopt %s --affine-loop-peel="first=1 last=1" --check-passes --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @both_ends
// CHECK: affine.store %arg1, %arg0[%c0]
// CHECK-NEXT: affine.for {{.*}} = 2 to 6 step 2 {
// CHECK: affine.store %arg1, %arg0[%c6]
func.func @both_ends(%A: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 7 step 2 {
    affine.store %x, %A[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @may_be_empty
// CHECK-NEXT: affine.for {{.*}} = 0 to min affine_map<()[s0] -> (1, s0)>()[%arg2] {
func.func @may_be_empty(%A: memref<8xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to %n {
    affine.store %x, %A[%i] : memref<8xf32>
  }
  return
}
