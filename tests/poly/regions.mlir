// RUN: xopt %s --check-passes --check-inputs=12 -O3 --vector-bits=128 | FileCheck %s
// RUN: xopt %s --check-passes --check-inputs=12 -O3 --vector-bits=128 --parallel | FileCheck %s --check-prefix=THREADS

// CHECK-LABEL: func.func @may_overlap
// CHECK: memref.extract_aligned_pointer_as_index
// CHECK: scf.if
// CHECK: vector.store
// CHECK: } else {
// CHECK-NEXT: affine.for
// THREADS-NOT: scf.parallel
func.func @may_overlap(%A: memref<9xi32>, %B: memref<9xi32>) {
  affine.for %i = 0 to 9 {
    %x = affine.load %A[%i] : memref<9xi32>
    affine.store %x, %B[%i] : memref<9xi32>
  }
  return
}

// CHECK-LABEL: func.func @cannot_overlap
// CHECK-NOT: scf.if
// CHECK: vector.store
// CHECK-NOT: affine.for
func.func @cannot_overlap(%A: memref<9xi32> {llvm.noalias}, %B: memref<9xi32>) {
  affine.for %i = 0 to 9 {
    %x = affine.load %A[%i] : memref<9xi32>
    affine.store %x, %B[%i] : memref<9xi32>
  }
  return
}

// Bounds that are near overflow go to the original loop.
// CHECK-LABEL: func.func @any_bounds
// CHECK: arith.cmpi ult, %{{.*}}, %c1099511627776
// CHECK: } else {
// CHECK-NEXT: scf.for
func.func @any_bounds(%A: memref<9xi32>, %from: index, %to: index, %x: i32) {
  affine.for %i = %from to %to {
    affine.store %x, %A[%i] : memref<9xi32>
  }
  return
}

// The second nest is interchanged and joins the first, row by row.
// CHECK-LABEL: func.func @fused
// CHECK: vector.store %{{.*}}, %arg0[%[[ROW:[a-z0-9]*]],
// CHECK: vector.store %{{.*}}, %arg1[%[[ROW]],
// THREADS-LABEL: func.func @fused
// THREADS: scf.parallel
func.func @fused(%A: memref<8x8xi32> {llvm.noalias}, %B: memref<8x8xi32> {llvm.noalias}, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.store %x, %A[%i, %j] : memref<8x8xi32>
    }
  }
  affine.for %j = 0 to 8 {
    affine.for %i = 0 to 8 {
      %a = affine.load %A[%i, %j] : memref<8x8xi32>
      affine.store %a, %B[%i, %j] : memref<8x8xi32>
    }
  }
  return
}

// CHECK-LABEL: func.func @plain_loop
// CHECK: vector.store
func.func @plain_loop(%A: memref<9xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  scf.for %i = %c0 to %c9 step %c1 {
    memref.store %x, %A[%i] : memref<9xi32>
  }
  return
}

// A condition on data runs lane by lane, between vector ops.
// CHECK-LABEL: func.func @condition_on_data
// CHECK: vector.load
// CHECK-COUNT-4: scf.if
// CHECK: vector.from_elements
// CHECK: vector.store
func.func @condition_on_data(%A: memref<8xi32>, %x: i32) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 8 {
    %a = affine.load %A[%i] : memref<8xi32>
    %b = arith.muli %a, %a : i32
    %c = arith.xori %b, %x : i32
    %d = arith.muli %c, %b : i32
    %e = arith.addi %d, %a : i32
    %f = arith.muli %e, %c : i32
    %g = arith.xori %f, %b : i32
    %h = arith.muli %g, %e : i32
    %divides = arith.cmpi sgt, %h, %zero : i32
    %part = scf.if %divides -> i32 {
      %quotient = arith.divui %x, %h : i32
      scf.yield %quotient : i32
    } else {
      scf.yield %zero : i32
    }
    %sum = arith.addi %part, %f : i32
    %last = arith.muli %sum, %d : i32
    affine.store %last, %A[%i] : memref<8xi32>
  }
  return
}

// A loop on data and a region of several blocks are each copied whole, into the interchanged loops.
// CHECK-LABEL: func.func @loops_on_data
// CHECK: scf.for %[[ROW:.*]] = %c0 to %c4
// CHECK-NEXT: scf.for %[[COLUMN:.*]] = %c0 to %c5
// CHECK: memref.load %arg0[%[[ROW]], %[[COLUMN]]]
// CHECK: scf.while
// CHECK: scf.execute_region
// CHECK: cf.cond_br
func.func @loops_on_data(%A: memref<4x5xi8>) {
  %one = arith.constant 1 : i8
  %nine = arith.constant 9 : i8
  affine.for %j = 0 to 5 {
    affine.for %i = 0 to 4 {
      %a = affine.load %A[%i, %j] : memref<4x5xi8>
      %digit = scf.while (%x = %a) : (i8) -> i8 {
        %is_large = arith.cmpi ugt, %x, %nine : i8
        scf.condition(%is_large) %x : i8
      } do {
      ^bb0(%x: i8):
        %third = arith.divui %x, %nine : i8
        scf.yield %third : i8
      }
      %odd = scf.execute_region -> i8 {
        cf.br ^test(%digit : i8)
      ^test(%x: i8):
        %low = arith.trunci %x : i8 to i1
        %half = arith.shrui %x, %one : i8
        %next = arith.addi %half, %one : i8
        %is_small = arith.cmpi ule, %half, %one : i8
        %stops = arith.ori %low, %is_small : i1
        cf.cond_br %stops, ^done, ^again
      ^again:
        %is_nine = arith.cmpi eq, %next, %nine : i8
        cf.cond_br %is_nine, ^done, ^test(%next : i8)
      ^done:
        scf.yield %x : i8
      }
      affine.store %odd, %A[%i, %j] : memref<4x5xi8>
    }
  }
  return
}

// Its trip count could overflow, so its bounds are tested first.
// CHECK-LABEL: func.func @steps_from_a_symbol
// CHECK: scf.if
// CHECK: vector<
// CHECK: return
func.func @steps_from_a_symbol(%A: memref<48xi32>, %B: memref<48xi32>, %first: index, %end: index) {
  %two = arith.constant 2 : index
  scf.for %i = %first to %end step %two {
    %a = memref.load %A[%i] : memref<48xi32>
    %square = arith.muli %a, %a : i32
    %mixed = arith.xori %square, %a : i32
    %sum = arith.addi %mixed, %square : i32
    memref.store %sum, %B[%i] : memref<48xi32>
  }
  return
}
