// RUN: xopt %s --scev-simplify --check-passes | FileCheck %s

// CHECK-LABEL: @hash
// CHECK-NOT: scf.for
func.func @hash(%n: i8, %start: i8, %k: i8) -> i8 {
  %c1 = arith.constant 1 : i8
  %c3 = arith.constant 3 : i8
  %last = scf.for %i = %k to %n step %c1 iter_args(%x = %start) -> i8 : i8 {
    %scaled = arith.muli %x, %c3 : i8
    %next = arith.addi %scaled, %i : i8
    scf.yield %next : i8
  }
  return %last : i8
}

// CHECK-LABEL: @masked
// CHECK-NOT: scf.for
func.func @masked(%n: i8, %start: i8, %k: i8) -> i8 {
  %c1 = arith.constant 1 : i8
  %c3 = arith.constant 3 : i8
  %last = scf.for %i = %k to %n step %c1 iter_args(%x = %start) -> i8 : i8 {
    %sum = arith.addi %x, %k : i8
    %next = arith.andi %sum, %c3 : i8
    scf.yield %next : i8
  }
  return %last : i8
}

// CHECK-LABEL: @ring
// CHECK-NOT: scf.for
func.func @ring(%n: i8, %start: i8, %k: i8) -> i8 {
  %c1 = arith.constant 1 : i8
  %c3 = arith.constant 3 : i8
  %last = scf.for %i = %k to %n step %c1 iter_args(%x = %start) -> i8 : i8 {
    %sum = arith.addi %x, %c1 : i8
    %next = arith.remui %sum, %c3 : i8
    scf.yield %next : i8
  }
  return %last : i8
}

// CHECK-LABEL: @flipped_bits
// CHECK-NOT: scf.for
func.func @flipped_bits(%n: i8, %start: i8, %k: i8) -> i8 {
  %c1 = arith.constant 1 : i8
  %c3 = arith.constant 3 : i8
  %last = scf.for %i = %k to %n step %c1 iter_args(%x = %start) -> i8 : i8 {
    %term = arith.xori %i, %c3 : i8
    %next = arith.addi %x, %term : i8
    scf.yield %next : i8
  }
  return %last : i8
}

// CHECK-LABEL: @ring_whose_step_may_wrap
// CHECK: scf.for
func.func @ring_whose_step_may_wrap(%n: i8, %start: i8, %k: i8) -> i8 {
  %c1 = arith.constant 1 : i8
  %c3 = arith.constant 3 : i8
  %last = scf.for %i = %k to %n step %c1 iter_args(%x = %start) -> i8 : i8 {
    %sum = arith.addi %x, %k : i8
    %next = arith.remui %sum, %c3 : i8
    scf.yield %next : i8
  }
  return %last : i8
}
