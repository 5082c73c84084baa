// RUN: xopt %s --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: @nest
// CHECK-NEXT: arith.constant 3
// CHECK-NEXT: arith.divui %arg1, %c3
// CHECK-NEXT: scf.if
// CHECK: scf.for
// CHECK-NEXT: arith.muli
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.remui
// CHECK-NEXT: memref.load
// CHECK-NEXT: scf.if
func.func @nest(%m: memref<?xindex>, %n: index, %c: i1) {
  scf.for %i = %n to %n step %n {
    scf.for %j = %n to %n step %n {
      %three = arith.constant 3 : index
      %safe = arith.divui %n, %three : index
      %outer = arith.muli %i, %safe : index
      %may_trap = arith.remui %three, %n : index
      %read = memref.load %m[%n] : memref<?xindex>
      %fixed = scf.if %c -> index { scf.yield %n : index } else { scf.yield %safe : index }
      %varies = scf.if %c -> index { scf.yield %j : index } else { scf.yield %safe : index }
    }
  }
  return
}
