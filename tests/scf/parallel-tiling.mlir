// RUN: xopt %s --scf-parallel-loop-tiling=parallel-loop-tile-sizes=4 --check-passes | FileCheck %s

// CHECK-LABEL: func.func @ragged(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c9 = arith.constant 9 : index
// CHECK-NEXT: %c0_0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %0 = arith.muli %c1, %c4 : index
// CHECK-NEXT: scf.parallel (%arg3) = (%c0) to (%c9) step (%0) {
// CHECK-NEXT:   %1 = affine.min #map(%0, %c9, %arg3)
// CHECK-NEXT:   scf.parallel (%arg4) = (%c0_0) to (%1) step (%c1) {
// CHECK-NEXT:     %2 = arith.addi %arg4, %arg3 : index
// CHECK-NEXT:     %3 = arith.index_cast %2 : index to i32
// CHECK-NEXT:     memref.store %3, %arg0[%2] : memref<9xi32>
// CHECK-NEXT:     scf.reduce 
// CHECK-NEXT:   }
// CHECK-NEXT:   scf.reduce 
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @ragged(%a: memref<9xi32>, %b: memref<9xi32>, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 9 : index
  scf.parallel (%i) = (%zero) to (%end) step (%one) {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a[%i] : memref<9xi32>
  }
  return
}

// CHECK-LABEL: func.func @unknown_step(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c9 = arith.constant 9 : index
// CHECK-NEXT: scf.parallel (%arg3) = (%c0) to (%c9) step (%arg2) {
// CHECK-NEXT:   %0 = arith.index_cast %arg3 : index to i32
// CHECK-NEXT:   memref.store %0, %arg0[%arg3] : memref<9xi32>
// CHECK-NEXT:   scf.reduce 
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @unknown_step(%a: memref<9xi32>, %b: memref<9xi32>, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 9 : index
  scf.parallel (%i) = (%zero) to (%end) step (%n) {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a[%i] : memref<9xi32>
  }
  return
}
