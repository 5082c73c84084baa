// RUN: xopt %s --lower-affine --scev-raise-affine --canonicalize | FileCheck %s
// RUN: xopt %s --lower-affine --convert-scf-to-cf --scev-raise-affine --canonicalize | FileCheck %s
// RUN: xopt %s --lower-affine --scev-raise-affine --check-passes

// CHECK-LABEL: func.func @triangle
// CHECK: affine.for %[[I:.*]] = 0 to %0
// CHECK-NEXT: affine.for %[[J:.*]] = #{{.*}}(%[[I]]) to %0
// CHECK-NEXT: affine.if
// CHECK-NEXT: else
// CHECK-NEXT: affine.store %arg0, %arg1[%[[I]], %[[J]]]
func.func @triangle(%n: i32, %a: memref<?x?xi32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %i = %c0 to %n step %c1 : i32 {
    %from = arith.addi %i, %c1 : i32
    scf.for %j = %from to %n step %c1 : i32 {
      %row = arith.index_cast %i : i32 to index
      %column = arith.index_castui %j : i32 to index
      %is_far = arith.cmpi ne, %from, %j : i32
      scf.if %is_far {
        memref.store %n, %a[%row, %column] : memref<?x?xi32>
      }
    }
  }
  return
}

// CHECK-LABEL: func.func @flattened
// CHECK: %[[ROWS:.*]] = memref.reinterpret_cast
// CHECK: affine.store %arg2, %[[ROWS]][%arg4, %arg5]
func.func @flattened(%m: index, %n: index, %x: i8, %a: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %m step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %row = arith.muli %i, %n : index
      %at = arith.addi %row, %j : index
      memref.store %x, %a[%at] : memref<?xi8>
    }
  }
  return
}

// CHECK-LABEL: func.func @flattened_narrow
// CHECK: affine.store %arg0, %reinterpret_cast[%arg2, %arg3]
func.func @flattened_narrow(%n: i32, %a: memref<?xi32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %i = %c1 to %n step %c1 : i32 {
    scf.for %j = %c0 to %i step %c1 : i32 {
      %row = arith.muli %i, %n overflow<nsw> : i32
      %sum = arith.addi %row, %j overflow<nsw> : i32
      %at = arith.index_cast %sum : i32 to index
      memref.store %n, %a[%at] : memref<?xi32>
    }
  }
  return
}

// CHECK-LABEL: func.func @past_the_row
// CHECK-COUNT-2: affine.for
// CHECK: memref.store
func.func @past_the_row(%m: index, %n: index, %x: i8, %a: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %m step %c1 {
    scf.for %j = %c0 to %m step %c1 {
      %row = arith.muli %i, %n : index
      %at = arith.addi %row, %j : index
      memref.store %x, %a[%at] : memref<?xi8>
    }
  }
  return
}

// CHECK-LABEL: func.func @wrapping
// CHECK: memref.load
// CHECK-NEXT: affine.store %{{.*}}, %arg2[%arg3 + symbol(%{{.*}})]
func.func @wrapping(%n: i8, %k: i8, %a: memref<?xi8>) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  scf.for %i = %c0 to %n step %c1 : i8 {
    %may_wrap = arith.addi %i, %k : i8
    %exact = arith.addi %i, %k overflow<nsw> : i8
    %p = arith.index_cast %may_wrap : i8 to index
    %q = arith.index_cast %exact : i8 to index
    %x = memref.load %a[%p] : memref<?xi8>
    memref.store %x, %a[%q] : memref<?xi8>
  }
  return
}

// CHECK-LABEL: func.func @counts_down
// CHECK: affine.for %arg2 = -1 to %0 {
// CHECK-NEXT: affine.store %arg0, %arg1[-%arg2 + symbol(%0) - 1]
func.func @counts_down(%n: i32, %a: memref<?xi32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %r = scf.while (%i = %n) : (i32) -> i32 {
    %go = arith.cmpi sge, %i, %c0 : i32
    scf.condition(%go) %i : i32
  } do {
  ^bb0(%i: i32):
    %at = arith.index_cast %i : i32 to index
    memref.store %n, %a[%at] : memref<?xi32>
    %next = arith.subi %i, %c1 : i32
    scf.yield %next : i32
  }
  return
}

// CHECK-LABEL: func.func @tests_last
// CHECK: affine.if
// CHECK-NEXT: affine.for %arg2 = 0 to %0 {
// CHECK-NEXT: affine.store %arg0, %arg1[%arg2]
func.func @tests_last(%n: i32, %a: memref<?xi32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %runs = arith.cmpi sgt, %n, %c0 : i32
  scf.if %runs {
    %r = scf.while (%i = %c0) : (i32) -> i32 {
      %at = arith.index_cast %i : i32 to index
      memref.store %n, %a[%at] : memref<?xi32>
      %next = arith.addi %i, %c1 : i32
      %go = arith.cmpi ne, %next, %n : i32
      scf.condition(%go) %next : i32
    } do {
    ^bb0(%i: i32):
      scf.yield %i : i32
    }
  }
  return
}

// CHECK-LABEL: func.func @unsigned_bound
// CHECK-NOT: affine.for
func.func @unsigned_bound(%n: index, %x: i8, %a: memref<i8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for unsigned %i = %c0 to %n step %c1 {
    memref.store %x, %a[] : memref<i8>
  }
  return
}

// CHECK-LABEL: func.func @bound_from_data
// CHECK: affine.for
// CHECK-NOT: affine.for
// CHECK: memref.store
func.func @bound_from_data(%a: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %n = memref.load %a[%i] : memref<4xindex>
    scf.for %j = %c0 to %n step %c1 {
      memref.store %j, %a[%j] : memref<4xindex>
    }
  }
  return
}

// CHECK-LABEL: func.func @tiles
// CHECK: affine.for %{{.*}} = 0 to %{{.*}} step 32
// CHECK-NEXT: affine.for %{{.*}} to min
// CHECK-NEXT: affine.store
func.func @tiles(%count: i32, %x: i8, %a: memref<?xi8>) {
  %n = arith.index_cast %count : i32 to index
  affine.for %i = 0 to %n step 32 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to min affine_map<(d0)[s0] -> (d0 + 32, s0)>(%i)[%n] {
      affine.store %x, %a[%j floordiv 2 + (%j - 5) mod 3 + (%j - 1) ceildiv 4] : memref<?xi8>
    }
  }
  return
}

// The product wraps after 2^57 iterations, and a closed form would get there.
// CHECK-LABEL: func.func @condition_that_may_wrap
// CHECK-NOT: affine.if
// CHECK: arith.cmpi slt
func.func @condition_that_may_wrap(%n: index, %a: memref<i8>, %x: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %n step %c1 {
    %product = arith.muli %i, %c64 : index
    %wrapped = arith.cmpi slt, %product, %c0 : index
    scf.if %wrapped {
      memref.store %x, %a[] : memref<i8>
    }
  }
  return
}

// A subscript leaves its buffer before it wraps, but only if it is used in every iteration.
// CHECK-LABEL: func.func @subscript_that_may_wrap
// CHECK: affine.load %{{.*}}[%{{.*}} * 64]
// CHECK: memref.store
func.func @subscript_that_may_wrap(%n: index, %a: memref<?xi1>, %b: memref<?xi1>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %n step %c1 {
    %product = arith.muli %i, %c64 : index
    %flag = memref.load %a[%product] : memref<?xi1>
    scf.if %flag {
      memref.store %flag, %b[%product] : memref<?xi1>
    }
  }
  return
}
