// RUN: xopt %s --allow-unregistered-dialect --canonicalize="test-convergence" | FileCheck %s

// CHECK-LABEL: @constant_choices
// CHECK-NEXT: "t.else"
// CHECK-NEXT: "t.default"
// CHECK-NEXT: scf.index_switch %arg0
func.func @constant_choices(%n: index) {
  %false = arith.constant false
  %three = arith.constant 3 : index
  scf.if %false { "t.then"() : () -> () } else { "t.else"() : () -> () }
  scf.index_switch %three case 2 { "t.two"() : () -> () } default { "t.default"() : () -> () }
  scf.index_switch %n case 2 { "t.two"() : () -> () } default {}
  return
}

// CHECK-LABEL: @results
// CHECK-NEXT: %[[S:.*]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: %[[R:.*]] = scf.if %arg0 -> (i32)
// CHECK: return %arg1, %[[S]], %[[R]], %[[R]]
func.func @results(%c: i1, %x: i32, %y: i32) -> (i32, i32, i32, i32) {
  %r:5 = scf.if %c -> (i32, i32, i32, i32, i32) {
    %t:2 = "t.inner"() : () -> (i32, i32)
    scf.yield %x, %x, %t#0, %t#0, %t#1 : i32, i32, i32, i32, i32
  } else {
    scf.yield %x, %y, %y, %y, %y : i32, i32, i32, i32, i32
  }
  return %r#0, %r#1, %r#2, %r#3 : i32, i32, i32, i32
}

// CHECK-LABEL: @negation_and_known_condition
// CHECK: scf.if %arg0 {
// CHECK-NEXT: "t.else"(%true)
// CHECK-NEXT: } else {
// CHECK-NEXT: "t.then"(%false)
// CHECK: "t.after"(%arg0)
func.func @negation_and_known_condition(%c: i1) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  scf.if %not { "t.then"(%c) : (i1) -> () } else { "t.else"(%c) : (i1) -> () }
  "t.after"(%c) : (i1) -> ()
  return
}

// CHECK-LABEL: @neighbours
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT: %[[A:.*]] = "t.a"
// CHECK-NEXT: "t.b"(%[[A]])
// CHECK-NEXT: }
// CHECK-NEXT: scf.if %arg1 {
// CHECK-NEXT: scf.if %arg0 {
func.func @neighbours(%c: i1, %d: i1, %x: i32) {
  %r = scf.if %c -> i32 {
    %a = "t.a"() : () -> i32
    scf.yield %a : i32
  } else {
    scf.yield %x : i32
  }
  scf.if %c { "t.b"(%r) : (i32) -> () } else {}
  scf.if %d { scf.if %c { "t.c"() : () -> () } }
  return
}

// CHECK-LABEL: @execute_regions
// CHECK-NEXT: "t.plain"
// CHECK-NEXT: scf.execute_region no_inline
// CHECK: scf.if
// CHECK-NEXT: scf.execute_region
// CHECK: cf.cond_br %arg1
// CHECK-NOT: scf.execute_region
// CHECK: cf.cond_br %arg0
func.func @execute_regions(%c: i1, %d: i1) {
  scf.execute_region { "t.plain"() : () -> () scf.yield }
  scf.execute_region no_inline { "t.kept"() : () -> () scf.yield }
  scf.if %c {
    scf.execute_region { cf.cond_br %d, ^a, ^b ^a: "t.a"() : () -> () scf.yield ^b: scf.yield }
  }
  scf.execute_region { cf.cond_br %c, ^a, ^b ^a: "t.a"() : () -> () scf.yield ^b: scf.yield }
  return
}
