// RUN: xopt %s --convert-scf-to-cf --check-passes | FileCheck %s

// The last step ends on the upper bound, so it cannot wrap.
// CHECK-LABEL: func.func @whole(
// CHECK-NOT: arith.select
// CHECK: return
func.func @whole(%from: i8, %n: i8) -> i8 {
  %mask = arith.constant -8 : i8
  %step = arith.constant 8 : i8
  %span = arith.andi %n, %mask : i8
  %to = arith.addi %from, %span : i8
  %last = scf.for %i = %from to %to step %step iter_args(%old = %n) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %last : i8
}

// CHECK-LABEL: func.func @half(
// CHECK: arith.select
func.func @half(%from: i8, %n: i8) -> i8 {
  %mask = arith.constant -4 : i8
  %step = arith.constant 8 : i8
  %span = arith.andi %n, %mask : i8
  %to = arith.addi %from, %span : i8
  %last = scf.for %i = %from to %to step %step iter_args(%old = %n) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %last : i8
}

// A product that wraps is no multiple of six.
// CHECK-LABEL: func.func @no_power_of_two(
// CHECK: arith.select
func.func @no_power_of_two(%from: i8, %n: i8) -> i8 {
  %step = arith.constant 6 : i8
  %span = arith.muli %n, %step : i8
  %to = arith.addi %from, %span : i8
  %last = scf.for %i = %from to %to step %step iter_args(%old = %n) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %last : i8
}
