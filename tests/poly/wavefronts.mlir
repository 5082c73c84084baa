// RUN: xopt %s --check-passes --check-inputs=3 --polyhedral-optimize --vector-bits=128 --canonicalize | FileCheck %s

// Each lane takes the result of the one before it.
// CHECK-LABEL: @left_and_above
// CHECK: vector.shuffle {{.*}} [3, 4, 5, 6] : vector<4xi32>
func.func @left_and_above(%h: memref<10x24xi32>) {
  affine.for %i = 1 to 10 {
    affine.for %j = 1 to 23 {
      %left = affine.load %h[%i, %j - 1] : memref<10x24xi32>
      %above = affine.load %h[%i - 1, %j] : memref<10x24xi32>
      %own = affine.load %h[%i, %j] : memref<10x24xi32>
      %step = arith.subi %left, %above : i32
      %new = arith.xori %step, %own : i32
      affine.store %new, %h[%i, %j] : memref<10x24xi32>
    }
  }
  return
}

// A row needs all of the one above, so no skew will do.
// CHECK-LABEL: @mirrored_row
// CHECK-NOT: [3, 4, 5, 6]
func.func @mirrored_row(%h: memref<10x24xi32>) {
  affine.for %i = 1 to 10 {
    affine.for %j = 1 to 23 {
      %left = affine.load %h[%i, %j - 1] : memref<10x24xi32>
      %above = affine.load %h[%i - 1, 23 - %j] : memref<10x24xi32>
      %own = affine.load %h[%i, %j] : memref<10x24xi32>
      %step = arith.subi %left, %above : i32
      %new = arith.xori %step, %own : i32
      affine.store %new, %h[%i, %j] : memref<10x24xi32>
    }
  }
  return
}

// All lanes load before any stores.
// CHECK-LABEL: @reads_ahead
// CHECK: vector.store
func.func @reads_ahead(%v: memref<40xi32>) {
  affine.for %i = 1 to 39 {
    %next = affine.load %v[%i + 1] : memref<40xi32>
    %twice = arith.muli %next, %next : i32
    affine.store %twice, %v[%i] : memref<40xi32>
  }
  return
}

// CHECK-LABEL: @reads_behind
// CHECK-NOT: vector
func.func @reads_behind(%v: memref<40xi32>) {
  affine.for %i = 1 to 39 {
    %next = affine.load %v[%i - 1] : memref<40xi32>
    %twice = arith.muli %next, %next : i32
    affine.store %twice, %v[%i] : memref<40xi32>
  }
  return
}

// The loop is reversed, and not its vectors.
// CHECK-LABEL: @runs_backward
// CHECK-NOT: vector.shuffle
// CHECK: vector.store
func.func @runs_backward(%a: memref<40xi32> {llvm.noalias}, %b: memref<40xi32> {llvm.noalias}) {
  affine.for %i = 0 to 39 {
    %x = affine.load %a[38 - %i] : memref<40xi32>
    %square = arith.muli %x, %x : i32
    affine.store %square, %b[38 - %i] : memref<40xi32>
  }
  return
}

// CHECK-LABEL: @must_run_backward
// CHECK-NOT: vector
func.func @must_run_backward(%a: memref<40xi32> {llvm.noalias}, %b: memref<40xi32> {llvm.noalias}) {
  affine.for %i = 0 to 39 {
    %x = affine.load %b[37 - %i + 2] : memref<40xi32>
    %square = arith.muli %x, %x : i32
    affine.store %square, %b[38 - %i] : memref<40xi32>
  }
  return
}

// Both statements add to one maximum, so the second may go first, along the rows of %w.
// CHECK-LABEL: @one_maximum
// CHECK: arith.maxsi {{.*}} : vector<4xi32>
func.func @one_maximum(%x: memref<40xi32> {llvm.noalias}, %w: memref<40x40xi32> {llvm.noalias}) {
  affine.for %j = 1 to 40 {
    %old = affine.load %x[%j] : memref<40xi32>
    %left = affine.load %x[%j - 1] : memref<40xi32>
    %new = arith.maxsi %old, %left : i32
    affine.store %new, %x[%j] : memref<40xi32>
    affine.for %k = 0 to affine_map<(j) -> (j)>(%j) {
      %best = affine.load %x[%j] : memref<40xi32>
      %from = affine.load %x[%k] : memref<40xi32>
      %cost = affine.load %w[%k, %j] : memref<40x40xi32>
      %path = arith.addi %from, %cost : i32
      %keeps = arith.cmpi sge, %best, %path : i32
      %better = arith.select %keeps, %best, %path : i32
      affine.store %better, %x[%j] : memref<40xi32>
    }
  }
  return
}

// CHECK-LABEL: @two_operators
// CHECK-NOT: vector.store
func.func @two_operators(%x: memref<40xi32> {llvm.noalias}, %w: memref<40x40xi32> {llvm.noalias}) {
  affine.for %j = 1 to 40 {
    %old = affine.load %x[%j] : memref<40xi32>
    %left = affine.load %x[%j - 1] : memref<40xi32>
    %new = arith.addi %old, %left : i32
    affine.store %new, %x[%j] : memref<40xi32>
    affine.for %k = 0 to affine_map<(j) -> (j)>(%j) {
      %best = affine.load %x[%j] : memref<40xi32>
      %from = affine.load %x[%k] : memref<40xi32>
      %cost = affine.load %w[%k, %j] : memref<40x40xi32>
      %path = arith.addi %from, %cost : i32
      %keeps = arith.cmpi sge, %best, %path : i32
      %better = arith.select %keeps, %best, %path : i32
      affine.store %better, %x[%j] : memref<40xi32>
    }
  }
  return
}
