// RUN: xopt %s --check-passes --check-inputs=12 --scev-raise-affine --canonicalize --loop-invariant-code-motion --polyhedral-optimize --canonicalize --cse --loop-invariant-code-motion --vector-bits=128 | FileCheck %s
// RUN: xopt %s --scev-raise-affine --canonicalize --loop-invariant-code-motion --polyhedral-optimize --canonicalize --cse --loop-invariant-code-motion --lower-affine --convert-scf-to-cf --mem2reg | FileCheck %s --check-prefix=BLOCKS

// CHECK-LABEL: func.func @strides
// CHECK: scf.for
// CHECK: %[[STILL:.*]] = memref.load %arg0[%c3, %c3]
// CHECK: vector.load %arg0[%c0,
// CHECK: %[[BACK:.*]] = vector.load %arg0[%c1,
// CHECK-NEXT: vector.shuffle %[[BACK]], %[[BACK]] [3, 2, 1, 0]
// CHECK-COUNT-2: vector.load %arg0[%c2,
// CHECK-NEXT: vector.shuffle %{{.*}} [0, 2, 5, 7]
// CHECK-COUNT-4: memref.load %arg0[%{{.*}}, %c4]
// CHECK-NEXT: vector.from_elements
// CHECK: vector.broadcast %[[STILL]]
// CHECK: vector.shuffle %{{.*}} [3, 2, 1, 0]
// CHECK: vector.store
// The remainder is scalar.
// CHECK: memref.store
func.func @strides(%A: memref<9x18xi32> {llvm.noalias}, %B: memref<9xi32> {llvm.noalias}) {
  affine.for %i = 0 to 9 {
    %still = affine.load %A[3, 3] : memref<9x18xi32>
    %forward = affine.load %A[0, %i] : memref<9x18xi32>
    %backward = affine.load %A[1, 8 - %i] : memref<9x18xi32>
    %alternate = affine.load %A[2, %i * 2] : memref<9x18xi32>
    %column = affine.load %A[%i, 4] : memref<9x18xi32>
    %other = affine.load %A[5, %i] : memref<9x18xi32>
    %both = arith.addi %forward, %other : i32
    %a = arith.subi %still, %both : i32
    %b = arith.muli %a, %backward : i32
    %c = arith.subi %b, %alternate : i32
    %d = arith.muli %c, %column : i32
    affine.store %d, %B[8 - %i] : memref<9xi32>
  }
  return
}

// CHECK-LABEL: func.func @vector_ops
// CHECK-NOT: prefetch
// CHECK: arith.sitofp %{{.*}} : vector<4xi32> to vector<4xf32>
// CHECK: arith.negf %{{.*}} : vector<4xf32>
// CHECK: arith.cmpf olt, %{{.*}} : vector<4xf32>
// CHECK: arith.select %{{.*}} : vector<4xi1>, vector<4xf32>
// CHECK-COUNT-4: memref.store
// CHECK-NOT: prefetch
func.func @vector_ops(%A: memref<8xf32> {llvm.noalias}, %B: memref<8x2xf32> {llvm.noalias}) {
  affine.for %i = 0 to 8 {
    affine.prefetch %A[%i], read, locality<3>, data : memref<8xf32>
    %whole = arith.index_cast %i : index to i32
    %x = arith.sitofp %whole : i32 to f32
    %negated = arith.negf %x : f32
    %a = affine.load %A[%i] : memref<8xf32>
    %is_less = arith.cmpf olt, %a, %negated : f32
    %least = arith.select %is_less, %a, %negated : f32
    affine.store %least, %B[%i, 0] : memref<8x2xf32>
  }
  return
}

// A carried integer with a closed form is computed from the induction variable, so the loop can be vectorized.
// CHECK-LABEL: func.func @synthesized
// CHECK-NOT: iter_args
// CHECK: vector.store
func.func @synthesized(%A: memref<8xi32>, %step: i32) {
  %last = affine.for %i = 0 to 8 iter_args(%x = %step) -> i32 {
    affine.store %x, %A[%i] : memref<8xi32>
    %next = arith.addi %x, %step : i32
    affine.yield %next : i32
  }
  return
}

// Each column gets its own carried value, so that columns can run side by side.
// CHECK-LABEL: func.func @expanded
// CHECK: %[[STATE:.*]] = memref.alloc() : memref<8xi32>
// CHECK: vector.load %[[STATE]]
// CHECK: memref.dealloc %[[STATE]]
func.func @expanded(%A: memref<8x8xi32>, %x: i32) {
  affine.for %j = 0 to 8 {
    %last = affine.for %i = 0 to 8 iter_args(%state = %x) -> i32 {
      %a = affine.load %A[%i, %j] : memref<8x8xi32>
      affine.store %state, %A[%i, %j] : memref<8x8xi32>
      affine.yield %a : i32
    }
  }
  return
}

// A sum is made in the element that it ends up in.
// CHECK-LABEL: func.func @lodged
// CHECK-NOT: memref.alloc
// CHECK: vector.store
func.func @lodged(%A: memref<8x8xi32> {llvm.noalias}, %sums: memref<8xi32> {llvm.noalias}, %x: i32) {
  affine.for %j = 0 to 8 {
    %sum = affine.for %i = 0 to 8 iter_args(%partial = %x) -> i32 {
      %a = affine.load %A[%i, %j] : memref<8x8xi32>
      %next = arith.subi %a, %partial : i32
      affine.yield %next : i32
    }
    affine.store %sum, %sums[%j] : memref<8xi32>
  }
  return
}

// Here that element is read meanwhile.
// CHECK-LABEL: func.func @not_lodged
// CHECK: memref.alloc
func.func @not_lodged(%A: memref<70x8xi32>, %x: i32) {
  affine.for %j = 0 to 8 {
    %sum = affine.for %i = 0 to 70 iter_args(%partial = %x) -> i32 {
      %a = affine.load %A[%i, %j] : memref<70x8xi32>
      %next = arith.subi %a, %partial : i32
      affine.yield %next : i32
    }
    affine.store %sum, %A[3, %j] : memref<70x8xi32>
  }
  return
}

// The old value is read after the next has been made, and the last is used after the loop: it is
// reloaded, and merged with the fallback's.
// CHECK-LABEL: func.func @two_slots
// CHECK: %[[SLOT:.*]] = memref.alloca() : memref<i32>
// CHECK: %[[MERGED:.*]] = scf.if
// CHECK: memref.store %arg2, %[[SLOT]][]
// CHECK: %[[OLD:.*]] = memref.load %[[SLOT]][]
// CHECK-NEXT: memref.store %[[OLD]], %[[SECOND:[a-z_0-9]*]][
// CHECK: memref.store %{{.*}}, %[[SLOT]][]
// CHECK: memref.load %[[SECOND]][
// CHECK: vector.store
// CHECK: %[[LAST:.*]] = memref.load %[[SLOT]][]
// CHECK: scf.yield %[[LAST]]
// CHECK: return %[[MERGED]]
// BLOCKS-LABEL: func.func @two_slots
// BLOCKS-NOT: memref.alloca
// BLOCKS: return
func.func @two_slots(%A: memref<8xi32>, %B: memref<8x8xi32>, %x: i32) -> i32 {
  %last = affine.for %i = 0 to 8 iter_args(%old = %x) -> i32 {
    %a = affine.load %A[%i] : memref<8xi32>
    %next = arith.muli %old, %a : i32
    affine.for %j = 0 to 8 {
      affine.store %old, %B[%i, %j] : memref<8x8xi32>
    }
    affine.yield %next : i32
  }
  return %last : i32
}

// A carried value that is only used after an inner loop does not hold that loop's iterations together.
// CHECK-LABEL: func.func @used_late
// CHECK: arith.muli %{{.*}} : vector<4xi32>
func.func @used_late(%A: memref<8x8xi32>, %x: i32) -> i32 {
  %last = affine.for %j = 0 to 8 iter_args(%best = %x) -> i32 {
    %product = affine.for %i = 0 to 8 iter_args(%so_far = %x) -> i32 {
      %a = affine.load %A[%i, %j] : memref<8x8xi32>
      %next = arith.muli %so_far, %a : i32
      affine.yield %next : i32
    }
    %better = arith.maxsi %best, %product : i32
    affine.yield %better : i32
  }
  return %last : i32
}

// A value that is invariant is made once.
// CHECK-LABEL: func.func @invariant
// CHECK: %[[SQUARE:.*]] = arith.muli %arg1, %arg1 : i32
// CHECK: vector.broadcast %[[SQUARE]]
// CHECK: scf.for
// CHECK-NOT: arith.muli %arg1
// CHECK: return
func.func @invariant(%A: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    %square = arith.muli %x, %x : i32
    affine.store %square, %A[%i] : memref<8xi32>
  }
  return
}

// A cell that is read after its loop keeps its order.
// CHECK-LABEL: func.func @shared_cell
// CHECK-NOT: vector
// CHECK: return
func.func @shared_cell(%A: memref<8xi32>, %x: i32) -> i32 {
  %cell = memref.alloca() : memref<1xi32>
  affine.store %x, %cell[0] : memref<1xi32>
  affine.for %i = 0 to 8 {
    %a = affine.load %A[%i] : memref<8xi32>
    affine.store %a, %cell[0] : memref<1xi32>
    %b = affine.load %cell[0] : memref<1xi32>
    %square = arith.muli %b, %b : i32
    affine.store %square, %A[%i] : memref<8xi32>
  }
  %last = affine.load %cell[0] : memref<1xi32>
  return %last : i32
}
