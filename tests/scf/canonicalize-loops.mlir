// RUN: xopt %s --allow-unregistered-dialect --canonicalize="test-convergence" | FileCheck %s

// The last loop spans more than the signed range of i8, and runs twice.
// CHECK-LABEL: @trip_counts
// CHECK-NOT: "t.never"
// CHECK: "t.once"(%c100_i8)
// CHECK-NEXT: scf.for
// CHECK-NEXT: "t.twice"
func.func @trip_counts() {
  %low = arith.constant -100 : i8
  %high = arith.constant 100 : i8
  scf.for %i = %high to %low step %high : i8 { "t.never"() : () -> () }
  scf.for unsigned %i = %high to %low step %high : i8 { "t.once"(%i) : (i8) -> () }
  scf.for %i = %low to %high step %high : i8 { "t.twice"() : () -> () }
  return
}

// CHECK-LABEL: @distance_counts_only_without_wrap
// CHECK: "t.once"(%arg0)
// CHECK: scf.for
// CHECK-NEXT: "t.maybe"
func.func @distance_counts_only_without_wrap(%x: i8) {
  %one = arith.constant 1 : i8
  %exact = arith.addi %x, %one overflow<nsw> : i8
  scf.for %i = %x to %exact step %one : i8 { "t.once"(%i) : (i8) -> () }
  %wraps = arith.addi %x, %one : i8
  scf.for %i = %x to %wraps step %one : i8 { "t.maybe"() : () -> () }
  return
}

// CHECK-LABEL: @carried_values
// CHECK-NEXT: %[[R:.*]] = scf.for {{.*}} iter_args(%[[A:[a-z0-9]*]] = %arg1) -> (i32)
// CHECK-NEXT: "t.next"(%[[A]], %[[A]], %arg1)
// CHECK: return %[[R]], %[[R]], %arg1
func.func @carried_values(%n: index, %x: i32, %n2: index) -> (i32, i32, i32) {
  %r:4 = scf.for %i = %n to %n2 step %n iter_args(%a = %x, %twin = %x, %fixed = %x, %unused = %x) -> (i32, i32, i32, i32) {
    %next:2 = "t.next"(%a, %twin, %fixed) : (i32, i32, i32) -> (i32, i32)
    scf.yield %next#0, %next#0, %fixed, %next#1 : i32, i32, i32, i32
  }
  return %r#0, %r#1, %r#2 : i32, i32, i32
}

// CHECK-LABEL: @last_value_needs_a_trip
// CHECK-NEXT: %[[R:.*]] = scf.for
// CHECK: return %arg3, %[[R]]
func.func @last_value_needs_a_trip(%m: index, %n: index, %x: i32, %y: i32) -> (i32, i32) {
  %one = arith.constant 1 : index
  %nine = arith.constant 9 : index
  %a = scf.for %i = %one to %nine step %one iter_args(%s = %x) -> i32 { scf.yield %y : i32 }
  %b = scf.for %i = %m to %n step %n iter_args(%s = %x) -> i32 { scf.yield %y : i32 }
  return %a, %b : i32, i32
}

// CHECK-LABEL: @parallel_dimensions
// CHECK-NOT: "t.never"
// CHECK: scf.parallel (%[[I:[a-z0-9]*]], %[[K:[a-z0-9]*]]) =
// CHECK-NEXT: "t.flat"(%[[I]], %c0, %[[K]])
// CHECK: scf.parallel
// CHECK-NEXT: scf.parallel
// CHECK-NEXT: "t.triangle"
// CHECK: %[[SUM:.*]] = arith.subi %arg1, %arg2
// CHECK: return %[[SUM]]
func.func @parallel_dimensions(%n: index, %x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.parallel (%i, %j) = (%zero, %one) to (%n, %zero) step (%one, %one) { "t.never"() : () -> () }
  scf.parallel (%i, %j) = (%zero, %zero) to (%n, %one) step (%one, %one) {
    scf.parallel (%k) = (%zero) to (%n) step (%one) { "t.flat"(%i, %j, %k) : (index, index, index) -> () }
  }
  scf.parallel (%i) = (%zero) to (%n) step (%one) {
    scf.parallel (%k) = (%zero) to (%i) step (%one) { "t.triangle"() : () -> () }
  }
  %r = scf.parallel (%i) = (%zero) to (%one) step (%one) init (%x) -> i32 {
    scf.reduce(%y : i32) {
    ^bb0(%a: i32, %b: i32):
      %d = arith.subi %a, %b : i32
      scf.reduce.return %d : i32
    }
  }
  return %r : i32
}

// CHECK-LABEL: @forall_dimensions
// CHECK-NOT: "t.never"
// CHECK: scf.forall (%[[J:[a-z0-9]*]]) in (4) {
// CHECK-NEXT: "t.body"(%c0, %[[J]], %arg0)
// CHECK: scf.forall (%{{.*}}) in (1) {
// CHECK-NEXT: "t.mapped"(%c0)
// CHECK: return %arg0
func.func @forall_dimensions(%t: tensor<4xf32>) -> tensor<4xf32> {
  %four = arith.constant 4 : index
  scf.forall (%i) in (0) { "t.never"() : () -> () }
  %r = scf.forall (%i, %j) in (1, %four) shared_outs(%o = %t) -> tensor<4xf32> {
    "t.body"(%i, %j, %o) : (index, index, tensor<4xf32>) -> ()
  }
  scf.forall (%i) in (1) { "t.mapped"(%i) : (index) -> () } {mapping = [#t.thread<x>]}
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @while_values
// CHECK: %[[R:.*]] = scf.while (%[[A:[a-z0-9]*]] = %arg0) : (i32) -> i32
// CHECK-NEXT: %[[GO:.*]] = arith.cmpi slt, %[[A]], %arg1
// CHECK: ^bb0(%[[B:.*]]: i32):
// CHECK-NEXT: arith.cmpi ult
// CHECK-NEXT: "t.next"(%[[B]], %[[B]], %arg1, %true, %false,
// CHECK: return %[[R]], %arg1
func.func @while_values(%x: i32, %n: i32) -> (i32, i32) {
  %r:4 = scf.while (%a = %x, %limit = %n) : (i32, i32) -> (i32, i32, i32, i1) {
    %go = arith.cmpi slt, %a, %limit : i32
    scf.condition(%go) %a, %a, %limit, %go : i32, i32, i32, i1
  } do {
  ^bb0(%b: i32, %twin: i32, %l: i32, %held: i1):
    %over = arith.cmpi sge, %b, %l : i32
    %other = arith.cmpi ult, %b, %l : i32
    %next = "t.next"(%b, %twin, %l, %held, %over, %other) : (i32, i32, i32, i1, i1, i1) -> i32
    scf.yield %next, %l : i32, i32
  }
  return %r#1, %r#2 : i32, i32
}

// CHECK-LABEL: @while_false_or_endless
// CHECK-NEXT: "t.once"
// CHECK-NEXT: scf.while
func.func @while_false_or_endless(%c: i1) {
  %false = arith.constant false
  scf.while : () -> () { "t.once"() : () -> () scf.condition(%false) } do { scf.yield }
  scf.while : () -> () { scf.condition(%c) } do { scf.yield }
  return
}

// CHECK-LABEL: @guard_moves_into_the_body
// CHECK: scf.condition
// CHECK: %[[V:.*]] = "t.then"
// CHECK-NEXT: "t.body"(%[[V]], %[[V]])
// CHECK: return %arg0
func.func @guard_moves_into_the_body(%x: i32) -> i32 {
  %r:2 = scf.while : () -> (i32, i32) {
    %go = "t.go"() : () -> i1
    %v = scf.if %go -> i32 {
      %t = "t.then"() : () -> i32
      scf.yield %t : i32
    } else {
      scf.yield %x : i32
    }
    scf.condition(%go) %v, %v : i32, i32
  } do {
  ^bb0(%p: i32, %q: i32):
    "t.body"(%p, %q) : (i32, i32) -> ()
    scf.yield
  }
  return %r#1 : i32
}

// CHECK-LABEL: @guard_with_an_else_stays
// CHECK: scf.if
// CHECK: scf.condition
func.func @guard_with_an_else_stays() {
  scf.while : () -> () {
    %go = "t.go"() : () -> i1
    scf.if %go { "t.then"() : () -> () } else { "t.else"() : () -> () }
    scf.condition(%go)
  } do {
    scf.yield
  }
  return
}
