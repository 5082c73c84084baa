// RUN: xopt %s --remove-dead-values --check-passes | FileCheck %s

// CHECK-LABEL: func.func private @inner(
// CHECK-NEXT: return %arg0 : i32
func.func private @inner(%used: i32, %idle: i32 {llvm.signext}) -> (i32, i32) {
  %a = arith.muli %idle, %idle : i32
  return %a, %used : i32, i32
}

// CHECK-LABEL: func.func private @middle(
// CHECK-NEXT: %0 = call @inner(%arg0) : (i32) -> i32
// CHECK-NEXT: return %0 : i32
func.func private @middle(%x: i32, %y: i32) -> i32 {
  %r:2 = call @inner(%x, %y) : (i32, i32) -> (i32, i32)
  return %r#1 : i32
}

// CHECK-LABEL: func.func private @taken(
// CHECK-NEXT: return
func.func private @taken(%idle: i32) {
  return
}

// CHECK-LABEL: func.func @public(
// CHECK-NEXT: %f = constant @taken : (i32) -> ()
// CHECK-NEXT: call_indirect %f(%arg0) : (i32) -> ()
// CHECK-NEXT: %0 = call @middle(%arg0) : (i32) -> i32
// CHECK-NEXT: return %0 : i32
func.func @public(%x: i32, %idle: i32) -> i32 {
  %f = constant @taken : (i32) -> ()
  call_indirect %f(%x) : (i32) -> ()
  %r = call @middle(%x, %idle) : (i32, i32) -> i32
  return %r : i32
}

// CHECK-LABEL: func.func @cycle(
// CHECK-NEXT: %c1_i8 = arith.constant 1 : i8
// CHECK-NEXT: %0 = scf.for %arg2 = %c1_i8 to %arg1 step %c1_i8 iter_args(%arg3 = %arg0) -> (i8)  : i8 {
// CHECK-NEXT:   %1 = arith.addi %arg3, %arg2 : i8
// CHECK-NEXT:   scf.yield %1 : i8
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : i8
func.func @cycle(%x: i8, %n: i8) -> i8 {
  %one = arith.constant 1 : i8
  %r:2 = scf.for %i = %one to %n step %one iter_args(%dead = %x, %live = %x) -> (i8, i8) : i8 {
    %a = arith.addi %dead, %live : i8
    %b = arith.addi %live, %i : i8
    scf.yield %a, %b : i8, i8
  }
  return %r#1 : i8
}
