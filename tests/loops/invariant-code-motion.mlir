// RUN: xopt %s --affine-loop-invariant-code-motion --check-passes | FileCheck %s

// The loop writes only the elements below the one that it reads.
// CHECK-LABEL: @surely_runs
// CHECK-NEXT: affine.load %arg0[7]
// CHECK-NEXT: arith.negf
// CHECK-NEXT: affine.for
func.func @surely_runs(%A: memref<8xf32>) {
  affine.for %i = 0 to 7 {
    %x = affine.load %A[7] : memref<8xf32>
    %y = arith.negf %x : f32
    affine.store %y, %A[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @may_be_empty
// CHECK: arith.addi
// CHECK: affine.if
// CHECK-NEXT: affine.if
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: affine.store
// CHECK-NEXT: affine.for
func.func @may_be_empty(%A: memref<8xi32>, %x: i32, %from: index, %to: index) {
  affine.for %i = %from to %to {
    %y = arith.addi %x, %x : i32
    %z = arith.divsi %x, %y : i32
    affine.store %z, %A[0] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: @stays
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.load
// CHECK: affine.for
// CHECK-NEXT: cf.assert
// CHECK-NEXT: arith.divui
func.func @stays(%A: memref<8xi32>, %B: memref<8xi32>, %ok: i1, %d: i32) {
  affine.for %i = 0 to 8 {
    %x = affine.load %A[7] : memref<8xi32>
    affine.store %x, %B[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    cf.assert %ok, "the divisor is 0"
    %q = arith.divui %d, %d : i32
  }
  return
}
