// RUN: xopt %s --affine-loop-unroll=unroll-factor=2 --check-passes --mlir-print-local-scope | FileCheck %s
// RUN: xopt %s --affine-loop-unroll=unroll-factor=-1 --check-passes | FileCheck %s --check-prefix=FULL

// CHECK-LABEL: @odd_count
// CHECK: affine.for %[[I:.*]] = 0 to 4 step 2 {
// CHECK-NEXT: affine.store %arg1, %arg0[%[[I]]]
// CHECK-NEXT: affine.store %arg1, %arg0[%[[I]] + 1]
// CHECK-NEXT: }
// CHECK-NEXT: arith.constant 4
// CHECK-NEXT: affine.store %arg1, %arg0[%c4]
// FULL-LABEL: @odd_count
// FULL-COUNT-5: affine.store
// FULL-NEXT: return
func.func @odd_count(%A: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 5 {
    affine.store %x, %A[%i] : memref<8xf32>
  }
  return
}

// The least index is a bound like any other, so it is raised before anything is subtracted from it.
// CHECK-LABEL: @may_be_empty
// CHECK: %[[END:.*]] = affine.max affine_map<()[s0] -> (5, s0)>()[%arg0]
// CHECK: %[[MAIN:.*]]:2 = affine.for {{.*}} = 5 to {{.*}}[%[[END]]] step 2
// CHECK: affine.for {{.*}} to %[[END]] iter_args({{.*}} = %[[MAIN]]#0, {{.*}} = %[[MAIN]]#1)
// FULL-LABEL: @may_be_empty
// FULL-NEXT: affine.for {{.*}} = 5 to %arg0 iter_args
func.func @may_be_empty(%n: index, %x: index) -> index {
  %r:2 = affine.for %i = 5 to %n iter_args(%a = %x, %b = %n) -> (index, index) {
    %sum = arith.addi %a, %i : index
    affine.yield %b, %sum : index, index
  }
  return %r#0 : index
}

// CHECK-LABEL: @starts_at_the_greater
// CHECK: affine.for {{.*}} = max {{.*}} to 8 step 2 {
// CHECK-NEXT: affine.if
// CHECK-COUNT-2: affine.store
// CHECK-NEXT: } else {
// CHECK-NEXT: affine.for
func.func @starts_at_the_greater(%A: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = max affine_map<(i) -> (i, 3)>(%i) to 8 {
      affine.store %x, %A[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

// CHECK-LABEL: @counts_to_the_greatest_index
// CHECK-NEXT: affine.for {{.*}} = 9223372036854775800 to 9223372036854775807 {
func.func @counts_to_the_greatest_index() {
  affine.for %i = 9223372036854775800 to 9223372036854775807 {
    vector.print %i : index
  }
  return
}
