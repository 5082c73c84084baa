// RUN: xopt %s --affine-loop-interchange --check-passes --mlir-print-local-scope --remarks --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @triangle
// CHECK-NEXT: affine.for %[[J:.*]] = 0 to 8 {
// CHECK-NEXT: affine.for %[[I:.*]] = affine_map<(d0) -> (d0)>(%[[J]]) to 8 {
// CHECK-NEXT: affine.store %arg1, %arg0[%[[J]], %[[I]]]
func.func @triangle(%A: memref<8x8xf32>, %x: f32) {
  // expected-remark @+1 {{interchanged}}
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      affine.store %x, %A[%j, %i] : memref<8x8xf32>
    }
  }
  return
}

// With no rows, the columns are not counted through.
// CHECK-LABEL: @may_be_empty
// CHECK: affine.if
// CHECK-NEXT: affine.for {{.*}} to %arg3 {
// CHECK-NEXT: affine.for {{.*}} to %arg2 {
func.func @may_be_empty(%A: memref<8x8xf32>, %x: f32, %n: index, %m: index) {
  // expected-remark @+1 {{interchanged}}
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %m {
      affine.store %x, %A[%j, %i] : memref<8x8xf32>
    }
  }
  return
}

func.func @backward(%A: memref<8x8xf32>) {
  // expected-remark @+1 {{with distance (1, -1)}}
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 7 {
      %x = affine.load %A[%j + 1, %i - 1] : memref<8x8xf32>
      affine.store %x, %A[%j, %i] : memref<8x8xf32>
    }
  }
  return
}
