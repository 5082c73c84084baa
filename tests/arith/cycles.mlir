// RUN: xopt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

// In a graph region a chain may have no head, and looking through it would never end.

// CHECK-LABEL: module @sums
// CHECK-COUNT-3: arith.addi
module @sums {
  %one = arith.constant 1 : i8
  %outside = arith.addi %a, %one : i8
  %a = arith.addi %b, %one : i8
  %b = arith.addi %a, %one : i8
  "test.use"(%outside) : (i8) -> ()
}

// CHECK-LABEL: module @casts
// CHECK: "test.use"
module @casts {
  %outside = arith.trunci %narrow : i32 to i8
  %narrow = arith.trunci %wide : i64 to i32
  %wide = arith.extsi %narrow : i32 to i64
  "test.use"(%outside) : (i8) -> ()
}
