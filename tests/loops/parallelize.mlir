// RUN: xopt %s --affine-parallelize=parallel-reductions --check-passes | FileCheck %s
// RUN: xopt %s --affine-parallelize=max-nested=0 | FileCheck %s --check-prefix=NONE
// NONE-NOT: affine.parallel

// CHECK-LABEL: @columns
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.parallel
func.func @columns(%A: memref<8x8xf32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 8 {
      %x = affine.load %A[%i - 1, %j] : memref<8x8xf32>
      affine.store %x, %A[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

// CHECK-LABEL: @reductions
// CHECK-NEXT: %[[PARTS:.*]] = affine.parallel {{.*}} reduce ("addi")
// CHECK: arith.addi %arg2, %[[PARTS]]
// CHECK-NEXT: affine.for
func.func @reductions(%A: memref<8xi32>, %B: memref<8xf32>, %x: i32, %y: f32) -> (i32, f32) {
  %exact = affine.for %i = 0 to 8 iter_args(%s = %x) -> i32 {
    %a = affine.load %A[%i] : memref<8xi32>
    %t = arith.addi %s, %a : i32
    affine.yield %t : i32
  }
  %rounded = affine.for %i = 0 to 8 iter_args(%s = %y) -> f32 {
    %b = affine.load %B[%i] : memref<8xf32>
    %t = arith.addf %s, %b : f32
    affine.yield %t : f32
  }
  return %exact, %rounded : i32, f32
}
