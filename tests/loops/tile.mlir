// RUN: xopt %s --affine-loop-tile=tile-size=4 --check-passes --mlir-print-local-scope --remarks --verify-diagnostics | FileCheck %s
// RUN: xopt %s --affine-loop-tile="tile-size=4 separate" --check-passes | FileCheck %s --check-prefix=FULL

// The end of the last tile could overflow, so the original stays for when %n is huge.
// CHECK-LABEL: @partial
// CHECK-NEXT: affine.if {{.*}}[%arg2] {
// CHECK-NEXT: affine.for %[[II:.*]] = 0 to 8 step 4 {
// CHECK-NEXT: affine.for %[[JJ:.*]] = 0 to %arg2 step 4 {
// CHECK-NEXT: affine.for {{.*}} to affine_map<(d0) -> (d0 + 4)>(%[[II]]) {
// CHECK-NEXT: affine.for {{.*}} to min affine_map<(d0)[s0] -> (d0 + 4, s0)>(%[[JJ]])[%arg2] {
// CHECK: } else {
// CHECK-NEXT: affine.for {{.*}} = 0 to 8 {
// FULL-LABEL: @partial
// FULL: step 4
// FULL: affine.if
// FULL-NOT: min
// FULL: } else {
// FULL: to min
func.func @partial(%A: memref<8x8xf32>, %x: f32, %n: index) {
  // expected-remark @+1 {{tiled}}
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to %n {
      affine.store %x, %A[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

// CHECK-LABEL: @narrow_bound
// CHECK-NOT: affine.if
// CHECK: step 4
// CHECK-NOT: affine.if
func.func @narrow_bound(%count: i8) {
  %n = arith.index_cast %count : i8 to index
  // expected-remark @+1 {{tiled}}
  affine.for %i = 0 to %n {
    vector.print %i : index
  }
  return
}

// CHECK-LABEL: @triangle
// CHECK-NEXT: affine.for %[[II:.*]] = 0 to 7 step 4 {
// CHECK-NEXT: affine.for {{.*}} = 0 to affine_map<(d0) -> (d0 + 4)>(%[[II]]) step 4 {
func.func @triangle(%A: memref<8x8xf32>, %x: f32) {
  // expected-remark @+1 {{tiled}}
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      affine.store %x, %A[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

// CHECK-LABEL: @carried
// CHECK-NEXT: affine.for {{.*}} step 4 iter_args(%[[SUM:.*]] = %arg0)
// CHECK-NEXT: affine.for {{.*}} iter_args({{.*}} = %[[SUM]])
func.func @carried(%x: index) -> index {
  // expected-remark @+1 {{tiled}}
  %r = affine.for %i = 0 to 10 iter_args(%s = %x) -> index {
    %t = arith.subi %i, %s : index
    affine.yield %t : index
  }
  return %r : index
}

// CHECK-LABEL: @may_overlap
// CHECK-NOT: step
func.func @may_overlap(%A: memref<8x8xf32>, %B: memref<8x8xf32>) {
  // expected-remark-re @+1 {{not tiled: the load from %A {{.*}} may reach the store to %B}}
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x = affine.load %A[%i, %j] : memref<8x8xf32>
      affine.store %x, %B[%j, %i] : memref<8x8xf32>
    }
  }
  return
}
