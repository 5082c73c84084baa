// RUN: xopt %s --verify-roundtrip | FileCheck %s

// CHECK-LABEL: @loops
// CHECK-NEXT: %0 = scf.for unsigned %arg4 = %arg1 to %arg1 step %arg1 iter_args(%arg5 = %arg2) -> (f32) : i8 {
// CHECK: %1 = scf.while (%arg4 = %arg2) : (f32) -> i8 {
// CHECK-NEXT: scf.condition(%arg3) %arg1 : i8
// CHECK-NEXT: } do {
// CHECK-NEXT: ^bb0(%arg4: i8):
// CHECK: %2 = scf.parallel (%arg4) = (%arg0) to (%arg0) step (%arg0) init (%arg2) -> f32 {
// CHECK-NEXT: scf.reduce(%arg2 : f32) {
// CHECK: scf.reduce.return %arg5 : f32
// CHECK: scf.forall (%arg4, %arg5) in (4, %arg0) {
// CHECK-NEXT: }
// CHECK-NEXT: scf.forall (%arg4) = (1) to (%arg0) step (2) {
func.func @loops(%n: index, %b: i8, %x: f32, %c: i1) {
  %0 = scf.for unsigned %i = %b to %b step %b iter_args(%s = %x) -> f32 : i8 { scf.yield %s : f32 }
  %1 = scf.while (%s = %x) : (f32) -> i8 { scf.condition(%c) %b : i8 } do { ^bb0(%t: i8): scf.yield %x : f32 }
  %2 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
    scf.reduce(%x : f32) { ^bb0(%l: f32, %r: f32): scf.reduce.return %l : f32 }
  }
  scf.forall (%i, %j) in (4, %n) {}
  scf.forall (%i) = (1) to (%n) step (2) {}
  return
}

// CHECK-LABEL: @choices
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT: } else {
// CHECK-NEXT: } {my.tag}
// CHECK-NEXT: %0 = scf.index_switch %arg1 -> i1
// CHECK-NEXT: case -2 {
// CHECK: default {
// CHECK: scf.execute_region no_inline {
func.func @choices(%c: i1, %n: index) {
  scf.if %c {} else {} {my.tag}
  %0 = scf.index_switch %n -> i1 case -2 { scf.yield %c : i1 } default { scf.yield %c : i1 }
  scf.execute_region no_inline { scf.yield }
  return
}
