// RUN: xopt %s --affine-loop-unroll-jam=unroll-jam-factor=2 --check-passes --remarks --verify-diagnostics | FileCheck %s

// Each row keeps its own sum, and the rows are added up in their order.
// CHECK-LABEL: @sums
// CHECK: affine.for {{.*}} = 0 to 4 step 2 iter_args(%[[TOTAL:.*]] = %arg1)
// CHECK-NEXT: %[[ROWS:.*]]:2 = affine.for {{.*}} = 0 to 8 iter_args
// CHECK: %[[FIRST:.*]] = arith.addf %[[TOTAL]], %[[ROWS]]#0
// CHECK-NEXT: arith.addf %[[FIRST]], %[[ROWS]]#1
func.func @sums(%A: memref<4x8xf32>, %zero: f32) -> f32 {
  // expected-remark @+1 {{jammed}}
  %all = affine.for %i = 0 to 4 iter_args(%total = %zero) -> f32 {
    %row = affine.for %j = 0 to 8 iter_args(%sum = %zero) -> f32 {
      %x = affine.load %A[%i, %j] : memref<4x8xf32>
      %next = arith.addf %sum, %x : f32
      affine.yield %next : f32
    }
    %more = arith.addf %total, %row : f32
    affine.yield %more : f32
  }
  return %all : f32
}

// CHECK-LABEL: @backward
// CHECK: = 2 to 8 {
// CHECK: = 2 to 8 step 2 {
func.func @backward(%A: memref<8x8xf32>) {
  // expected-remark-re @+1 {{not jammed: the store to %A {{.*}} with distance (1, -1)}}
  affine.for %i = 2 to 8 {
    affine.for %j = 0 to 7 {
      %x = affine.load %A[%i - 1, %j + 1] : memref<8x8xf32>
      affine.store %x, %A[%i, %j] : memref<8x8xf32>
    }
  }
  // The iterations of one group never meet.
  // expected-remark @+1 {{jammed}}
  affine.for %i = 2 to 8 {
    affine.for %j = 0 to 7 {
      %x = affine.load %A[%i - 2, %j + 1] : memref<8x8xf32>
      affine.store %x, %A[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

func.func @output_keeps_its_order() {
  // expected-remark @+1 {{may reach the 'vector.print'}}
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      vector.print %j : index
    }
  }
  return
}
