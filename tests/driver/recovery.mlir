// RUN: not xopt %s 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: xopt %s --verify-diagnostics

func.func @first(%x: i32) -> i32 {
  // CHECK: recovery.mlir:7:{{[0-9]+}}: error: expected ','
  // expected-error@+1 {{expected ','}}
  %0 = arith.addi %x %x : i32
  %1 = arith.muli %0, %0 : i32
  // CHECK: recovery.mlir:10:8: error: custom op 'arith.subbi' is unknown
  %2 = arith.subbi %1, %0 : i32
  return %2 : i32
}

// CHECK: recovery.mlir:15:{{[0-9]+}}: error:
func.func @second(%x: i32, %y) -> i32 {
  return %y : i32
}

func.func @third(%n: index) {
  scf.for %i = %n to %n step %n {
    // CHECK: recovery.mlir:22:{{[0-9]+}}: error: use of undeclared SSA value
    vector.print %j : index
  }
  return
}
