// RUN: xopt %s --affine-loop-coalescing --check-passes | FileCheck %s

// CHECK-LABEL: @box
// CHECK-NEXT: affine.for %[[K:.*]] = 0 to 12 {
// CHECK-NEXT: affine.store %arg1, %arg0[%[[K]] floordiv 4 + 1, %[[K]] * 2 - (%[[K]] floordiv 4) * 8]
func.func @box(%A: memref<8x8xf32>, %x: f32) {
  affine.for %i = 1 to 4 {
    affine.for %j = 0 to 8 step 2 {
      affine.store %x, %A[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

// Two negative sizes make no iterations, although their product is positive.
// CHECK-LABEL: @symbolic
// CHECK-COUNT-2: affine.max
// CHECK-NEXT: affine.for {{.*}} iter_args
// CHECK-NOT: affine.for
func.func @symbolic(%n: index, %m: index) -> index {
  %r = affine.for %i = 0 to %n iter_args(%a = %n) -> index {
    %s = affine.for %j = 0 to %m iter_args(%b = %a) -> index {
      %t = arith.subi %j, %b : index
      affine.yield %t : index
    }
    affine.yield %s : index
  }
  return %r : index
}

// CHECK-LABEL: @triangle
// CHECK-COUNT-2: affine.for
func.func @triangle(%A: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      affine.store %x, %A[%i, %j] : memref<8x8xf32>
    }
  }
  return
}
