// RUN: xopt %s --affine-loop-coalescing --cse --check-passes | FileCheck %s

// CHECK-LABEL: func.func @constant(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c12 = arith.constant 12 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = scf.for %arg1 = %c0 to %c12 step %c1 iter_args(%arg2 = %arg0) -> (index) {
// CHECK-NEXT:   %1:2 = affine.delinearize_index %arg1 into (3, 4) : index, index
// CHECK-NEXT:   %2 = affine.apply #map(%1#1)
// CHECK-NEXT:   %3 = affine.apply #map1(%1#0)
// CHECK-NEXT:   %4 = arith.muli %arg2, %3 : index
// CHECK-NEXT:   %5 = arith.addi %4, %2 : index
// CHECK-NEXT:   scf.yield %5 : index
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : index
func.func @constant(%x: index) -> index {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %six = arith.constant 6 : index
  %r = scf.for %i = %one to %six step %two iter_args(%a = %x) -> index {
    %s = scf.for %j = %two to %six step %one iter_args(%b = %a) -> index {
      %c = arith.muli %b, %i : index
      %d = arith.addi %c, %j : index
      scf.yield %d : index
    }
    scf.yield %s : index
  }
  return %r : index
}

// CHECK-LABEL: func.func @triangular(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c6 = arith.constant 6 : index
// CHECK-NEXT: scf.for %arg1 = %c1 to %c6 step %c1 {
// CHECK-NEXT:   scf.for %arg2 = %c1 to %arg1 step %c1 {
// CHECK-NEXT:     memref.store %arg1, %arg0[%arg2] : memref<6xindex>
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @triangular(%a: memref<6xindex>) {
  %one = arith.constant 1 : index
  %six = arith.constant 6 : index
  scf.for %i = %one to %six step %one {
    scf.for %j = %one to %i step %one {
      memref.store %i, %a[%j] : memref<6xindex>
    }
  }
  return
}
