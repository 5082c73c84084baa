// RUN: xopt %s --scev-print 2>&1 | FileCheck %s

// CHECK-LABEL: Classifying expressions for: @nest
// CHECK: %arg1 --> {0,+,1}<nuw><nsw><%loop0> U: [0,10) S: [0,10) Exits: 9
// CHECK: %arg2 --> {0,+,0,+,1}<%loop0> U: full-set S: full-set Exits: 36
// CHECK: %1 --> {0,+,%arg0}<%loop0> U: full-set S: full-set Exits: (9 * %arg0)
// CHECK: %0 --> 45
// CHECK: Loop %loop0: trip count is 10
// CHECK: Loop %loop1: trip count is {0,+,1}<nuw><nsw><%loop0>
// CHECK: Loop %loop1: constant max trip count is 9
func.func @nest(%n: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c10 = arith.constant 10 : i32
  %r = scf.for %i = %c0 to %c10 step %c1 iter_args(%s = %c0) -> i32 : i32 {
    %row = arith.muli %i, %n : i32
    scf.for %j = %c0 to %i step %c1 : i32 {
      %at = arith.addi %row, %j : i32
    }
    %t = arith.addi %s, %i : i32
    scf.yield %t : i32
  }
  return %r : i32
}

// CHECK-LABEL: Classifying expressions for: @flags_do_not_leak
// CHECK: %1 --> {(sext i8 %arg0 to i32),+,1}<nsw><%loop0>
// CHECK: %2 --> (sext i8 {%arg0,+,1}<nw><%loop0> to i32)
// CHECK: Loop %loop0: trip count is (0 smax %arg1)
func.func @flags_do_not_leak(%x: i8, %n: i8) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (i8, i8) : i8 {
    %wide_a = arith.extsi %a : i8 to i32
    %wide_b = arith.extsi %b : i8 to i32
    %a2 = arith.addi %a, %c1 overflow<nsw> : i8
    %b2 = arith.addi %b, %c1 : i8
    scf.yield %a2, %b2 : i8, i8
  }
  return
}

// CHECK-LABEL: Classifying expressions for: @two_exits
// CHECK: %0 --> sizeof(index)
// CHECK: Loop %loop0: Unpredictable backedge-taken count.
// CHECK: Loop %loop0: count for exit 0 is %arg0
// CHECK: Loop %loop0: Unpredictable count for exit 1.
// CHECK: Loop %loop0: constant max backedge-taken count is 255
// CHECK: Loop %loop0: symbolic max backedge-taken count is %arg0
func.func @two_exits(%n: i8, %flags: memref<i1>) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %size = index.sizeof
  cf.br ^head(%c0 : i8)
^head(%i: i8):
  %more = arith.cmpi ult, %i, %n : i8
  cf.cond_br %more, ^body, ^done
^body:
  %next = arith.addi %i, %c1 : i8
  %stop = memref.load %flags[] : memref<i1>
  cf.cond_br %stop, ^done, ^head(%next : i8)
^done:
  return
}
