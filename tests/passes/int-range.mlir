// RUN: xopt %s --allow-unregistered-dialect --int-range-optimizations | FileCheck %s

// The induction variable is 0, 4 or 8; what is carried grows without a known bound.
// CHECK-LABEL: @loop
// CHECK: scf.for
// CHECK-NEXT: %[[A:.*]] = arith.cmpi ult
// CHECK-NEXT: %[[B:.*]] = arith.cmpi slt
// CHECK-NEXT: "t.use"(%true, %[[A]], %[[B]])
func.func @loop() {
  %c0 = arith.constant 0 : i32
  %c4 = arith.constant 4 : i32
  %c8 = arith.constant 8 : i32
  %c11 = arith.constant 11 : i32
  %r = scf.for %i = %c0 to %c11 step %c4 iter_args(%s = %c0) -> i32 : i32 {
    %always = arith.cmpi ule, %i, %c8 : i32
    %sometimes = arith.cmpi ult, %i, %c8 : i32
    %carried = arith.cmpi slt, %s, %c11 : i32
    "t.use"(%always, %sometimes, %carried) : (i1, i1, i1) -> ()
    %next = arith.addi %s, %c4 : i32
    scf.yield %next : i32
  }
  return
}

// CHECK-LABEL: @parallel_bounds
// CHECK: memref.store %true
// CHECK: %[[LOW:.*]] = arith.cmpi slt
// CHECK: memref.store %[[LOW]]
func.func @parallel_bounds(%out: memref<i1>) {
  %c7 = arith.constant 7 : index
  scf.forall (%i, %j) = (0, 0) to (8, 8) step (3, 1) {
    %always = arith.cmpi slt, %i, %c7 : index
    memref.store %always, %out[] : memref<i1>
    %mostly = arith.cmpi slt, %j, %c7 : index
    memref.store %mostly, %out[] : memref<i1>
  }
  return
}
