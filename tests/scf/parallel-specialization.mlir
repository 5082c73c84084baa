// RUN: xopt %s --scf-parallel-loop-specialization --check-passes | FileCheck %s

// CHECK-LABEL: func.func @capped(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = affine.min #map()[%arg2]
// CHECK-NEXT: %c8 = arith.constant 8 : index
// CHECK-NEXT: %1 = arith.cmpi eq, %0, %c8 : index
// CHECK-NEXT: scf.if %1 {
// CHECK-NEXT:   scf.parallel (%arg3) = (%c0) to (%c8) step (%c1) {
// CHECK-NEXT:     %2 = arith.index_cast %arg3 : index to i32
// CHECK-NEXT:     memref.store %2, %arg0[%arg3] : memref<9xi32>
// CHECK-NEXT:     scf.reduce 
// CHECK-NEXT:   }
// CHECK-NEXT: } else {
// CHECK-NEXT:   scf.parallel (%arg3) = (%c0) to (%0) step (%c1) {
// CHECK-NEXT:     %2 = arith.index_cast %arg3 : index to i32
// CHECK-NEXT:     memref.store %2, %arg0[%arg3] : memref<9xi32>
// CHECK-NEXT:     scf.reduce 
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @capped(%a: memref<9xi32>, %b: memref<9xi32>, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = affine.min affine_map<()[n] -> (8, n)>()[%n]
  scf.parallel (%i) = (%zero) to (%end) step (%one) {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a[%i] : memref<9xi32>
  }
  return
}

// CHECK-LABEL: func.func @fixed(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c8 = arith.constant 8 : index
// CHECK-NEXT: scf.parallel (%arg3) = (%c0) to (%c8) step (%c1) {
// CHECK-NEXT:   %0 = arith.index_cast %arg3 : index to i32
// CHECK-NEXT:   memref.store %0, %arg0[%arg3] : memref<9xi32>
// CHECK-NEXT:   scf.reduce 
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @fixed(%a: memref<9xi32>, %b: memref<9xi32>, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 8 : index
  scf.parallel (%i) = (%zero) to (%end) step (%one) {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a[%i] : memref<9xi32>
  }
  return
}
