// RUN: xopt %s --affine-data-copy-generate=skip-non-unit-stride-loops --check-passes --mlir-print-local-scope | FileCheck %s

// The tile of %y is the same for each %j, so its copies leave that loop.
// CHECK-LABEL: @tiles
// CHECK-NEXT: affine.for %[[I:.*]] = 0 to 8 step 4 {
// CHECK-NEXT:   %[[Y:.*]] = memref.alloc() : memref<4xi32, 1>
// CHECK-NEXT:   affine.for %[[K:.*]] = affine_map<(d0) -> (d0)>(%[[I]]) to affine_map<(d0) -> (d0 + 4)>(%[[I]]) {
// CHECK-NEXT:     affine.load %arg1[%[[K]]]
// CHECK-NEXT:     affine.store %{{.*}}, %[[Y]][%[[K]] - %[[I]]]
// CHECK:        affine.for %{{.*}} = 0 to 6 step 2 {
// CHECK-NEXT:     %[[A:.*]] = memref.alloc() : memref<4x2xi32, 1>
// CHECK:          memref.dealloc %[[A]]
// CHECK-NEXT:   }
// CHECK:          affine.store %{{.*}}, %arg1[
// CHECK:        memref.dealloc %[[Y]]
func.func @tiles(%A: memref<8x6xi32>, %y: memref<8xi32> {llvm.noalias}) {
  affine.for %i = 0 to 8 step 4 {
    affine.for %j = 0 to 6 step 2 {
      affine.for %p = 0 to 4 {
        affine.for %q = 0 to 2 {
          %a = affine.load %A[%i + %p, %j + %q] : memref<8x6xi32>
          %b = affine.load %y[%i + %p] : memref<8xi32>
          %c = arith.addi %a, %b : i32
          affine.store %c, %y[%i + %p] : memref<8xi32>
        }
      }
    }
  }
  return
}

// The last tile is partial, and what is all overwritten is not read.
// CHECK-LABEL: @ragged
// CHECK: memref.alloc() : memref<4xi32, 1>
// CHECK-NOT: affine.load %arg0
// CHECK: memref.dim %arg0
// CHECK-NEXT: affine.for {{.*}} to min
func.func @ragged(%A: memref<?xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %A, %c0 : memref<?xi32>
  affine.for %i = 0 to %n step 4 {
    affine.for %p = affine_map<(i) -> (i)>(%i) to min affine_map<(i)[n] -> (i + 4, n)>(%i)[%n] {
      affine.store %x, %A[%p] : memref<?xi32>
    }
  }
  return
}

// The elements between those that are stored keep their values.
// CHECK-LABEL: @gaps_in_a_local
// CHECK: memref.alloc() : memref<7xi32, 1>
// CHECK-NEXT: affine.for %{{.*}} = 0 to 7 {
// CHECK-NEXT: affine.load %alloca
func.func @gaps_in_a_local(%A: memref<8xi32>, %x: i32) {
  %T = memref.alloca() : memref<8xi32>
  memref.copy %A, %T : memref<8xi32> to memref<8xi32>
  affine.for %i = 0 to 4 {
    affine.store %x, %T[%i * 2] : memref<8xi32>
  }
  memref.copy %T, %A : memref<8xi32> to memref<8xi32>
  return
}

// CHECK-LABEL: @gaps_in_an_argument
// CHECK-NOT: memref.alloc
func.func @gaps_in_an_argument(%A: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 4 {
    affine.store %x, %A[%i * 2] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: @may_overlap
// CHECK-NOT: memref.alloc
func.func @may_overlap(%A: memref<8xi32>, %B: memref<8xi32>) {
  affine.for %i = 0 to 7 {
    %a = affine.load %A[%i] : memref<8xi32>
    affine.store %a, %B[%i + 1] : memref<8xi32>
  }
  return
}

func.func private @look(memref<8xi32>)

// CHECK-LABEL: @seen_by_a_call
// CHECK-NOT: memref.alloc
func.func @seen_by_a_call(%A: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %A[%i] : memref<8xi32>
    func.call @look(%A) : (memref<8xi32>) -> ()
  }
  return
}

// CHECK-LABEL: @freed_and_not_used
// CHECK-NOT: memref<8xi32, 1>
func.func @freed_and_not_used(%n: index) {
  %T = memref.alloc() : memref<8xi32>
  memref.dealloc %T : memref<8xi32>
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 8 {
      %a = affine.load %T[%j] : memref<8xi32>
    }
  }
  return
}

// CHECK-LABEL: @no_constant_size
// CHECK-NOT: memref.alloc
func.func @no_constant_size(%A: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %a = affine.load %A[%i] : memref<?xi32>
  }
  return
}

// The offset may be poison where the loop does not run, so the copy takes all of the memref.
// CHECK-LABEL: func.func @unsure_offset(
// CHECK: memref.alloc() : memref<8xi32
func.func @unsure_offset(%A: memref<8xi32>, %n: index, %a: i32, %x: i32) -> i32 {
  %sum = arith.addi %a, %x overflow<nsw> : i32
  %k = arith.index_cast %sum : i32 to index
  %last = affine.for %i = 0 to min affine_map<()[n] -> (n, 4)>()[%n] iter_args(%old = %x) -> i32 {
    %new = affine.load %A[%i + symbol(%k)] : memref<8xi32>
    affine.yield %new : i32
  }
  return %last : i32
}
