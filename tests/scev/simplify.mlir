// RUN: xopt %s --scev-simplify --canonicalize | FileCheck %s
// RUN: xopt %s --scev-simplify --check-passes

// CHECK-LABEL: func.func @zero_trips_hide_poison
// CHECK-NOT: scf.for
// CHECK: arith.select
func.func @zero_trips_hide_poison(%n: i8, %x: i8, %y: i8) -> i8 {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %k = arith.muli %y, %y overflow<nsw> : i8
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %x) -> i8 : i8 {
    %t = arith.addi %s, %k : i8
    scf.yield %t : i8
  }
  return %r : i8
}

// CHECK-LABEL: func.func @tetrahedron
// CHECK-NOT: affine.for
func.func @tetrahedron(%small: i5, %k: index) -> index {
  %n = arith.index_cast %small : i5 to index
  %r = affine.for %i = 0 to %n iter_args(%s = %k) -> index {
    %t = affine.for %j = affine_map<(d0) -> (d0)>(%i) to %n iter_args(%u = %s) -> index {
      %v = affine.for %l = 0 to affine_map<(d0) -> (d0)>(%j) iter_args(%w = %u) -> index {
        %x = arith.addi %w, %l : index
        affine.yield %x : index
      }
      affine.yield %v : index
    }
    affine.yield %t : index
  }
  return %r : index
}

// CHECK-LABEL: func.func @kinds
// CHECK-NOT: scf.for
func.func @kinds(%n: i10, %a: i10, %b: i10) -> (i10, i10, i10, i10, i10, i10, i10, i10) {
  %c0 = arith.constant 0 : i10
  %c1 = arith.constant 1 : i10
  %c3 = arith.constant 3 : i10
  %c100 = arith.constant 100 : i10
  %r:8 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %a, %y = %b, %power = %a, %halved = %a,
      %most = %a, %thirds = %a, %hundreds = %a, %found = %a) -> (i10, i10, i10, i10, i10, i10, i10, i10) : i10 {
    %tripled = arith.muli %power, %c3 : i10
    %power2 = arith.addi %tripled, %b : i10
    %halved2 = arith.shrsi %halved, %c1 : i10
    %most2 = arith.maxsi %most, %i : i10
    %rest = arith.remsi %i, %c3 : i10
    %is_third = arith.cmpi eq, %rest, %c0 : i10
    %more = arith.addi %thirds, %i : i10
    %thirds2 = arith.select %is_third, %more, %thirds : i10
    %hundred = arith.divsi %i, %c100 : i10
    %hundreds2 = arith.addi %hundreds, %hundred : i10
    %is_it = arith.cmpi eq, %i, %b : i10
    %found2 = arith.select %is_it, %i, %found : i10
    scf.yield %y, %x, %power2, %halved2, %most2, %thirds2, %hundreds2, %found2 : i10, i10, i10, i10, i10, i10, i10, i10
  }
  return %r#0, %r#1, %r#2, %r#3, %r#4, %r#5, %r#6, %r#7 : i10, i10, i10, i10, i10, i10, i10, i10
}

// CHECK-LABEL: func.func @sums_of_powers
// CHECK-NOT: scf.for
func.func @sums_of_powers(%n: i4, %a: i16) -> (i16, i16) {
  %c0 = arith.constant 0 : i4
  %c1 = arith.constant 1 : i4
  %c5 = arith.constant 5 : i16
  %r:3 = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%x = %a, %s = %a, %t = %a) -> (i16, i16, i16) : i4 {
    %x2 = arith.muli %x, %c5 : i16
    %s2 = arith.addi %s, %x : i16
    %count = arith.extui %i : i4 to i16
    %shifted = arith.shli %a, %count : i16
    %t2 = arith.addi %t, %shifted : i16
    scf.yield %x2, %s2, %t2 : i16, i16, i16
  }
  return %r#1, %r#2 : i16, i16
}

// An odd `%n` is never met.
// CHECK-LABEL: func.func @may_not_end
// CHECK: scf.while
func.func @may_not_end(%n: i8) {
  %c0 = arith.constant 0 : i8
  %c2 = arith.constant 2 : i8
  %r = scf.while (%i = %c0) : (i8) -> i8 {
    %go = arith.cmpi ne, %i, %n : i8
    scf.condition(%go) %i : i8
  } do {
  ^bb0(%i: i8):
    %next = arith.addi %i, %c2 : i8
    scf.yield %next : i8
  }
  return
}

// CHECK-LABEL: func.func @division_stays_in_its_loop
// CHECK: scf.for
// CHECK-NEXT: arith.divui
func.func @division_stays_in_its_loop(%n: i8, %d: i8) -> i8 {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%last = %n) -> i8 : i8 {
    %q = arith.divui %i, %d : i8
    scf.yield %q : i8
  }
  return %r : i8
}

// CHECK-LABEL: func.func @counters_and_comparisons
// CHECK: scf.for %[[I:.*]] = %c0 to %arg0 step %c1 {
// CHECK-NEXT: %[[OPEN:.*]] = arith.cmpi slt, %[[I]], %arg1
// CHECK-NEXT: memref.store %true, %arg2[%[[I]]]
// CHECK-NEXT: memref.store %[[OPEN]], %arg3[%[[I]]]
func.func @counters_and_comparisons(%n: index, %m: index, %a: memref<?xi1>, %b: memref<?xi1>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%twin = %c0) -> index {
    %next = arith.addi %twin, %c1 : index
    %inside = arith.cmpi sle, %next, %n : index
    %open = arith.cmpi slt, %twin, %m : index
    memref.store %inside, %a[%twin] : memref<?xi1>
    memref.store %open, %b[%twin] : memref<?xi1>
    scf.yield %next : index
  }
  return %r : index
}

// CHECK-LABEL: func.func @two_ways_into_a_cycle
// CHECK: cf.cond_br
// CHECK: cf.cond_br
// CHECK: cf.cond_br
func.func @two_ways_into_a_cycle(%c: i1, %n: i8) -> i8 {
  %c1 = arith.constant 1 : i8
  cf.cond_br %c, ^left(%c1 : i8), ^right(%n : i8)
^left(%i: i8):
  %i2 = arith.addi %i, %c1 : i8
  %stop = arith.cmpi eq, %i2, %n : i8
  cf.cond_br %stop, ^done(%i2 : i8), ^right(%i2 : i8)
^right(%j: i8):
  %end = arith.cmpi eq, %j, %c1 : i8
  cf.cond_br %end, ^done(%j : i8), ^left(%j : i8)
^done(%r: i8):
  return %r : i8
}
