// RUN: xopt %s --scf-parallel-loop-fusion --check-passes | FileCheck %s

// CHECK-LABEL: func.func @same_element(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c8 = arith.constant 8 : index
// CHECK-NEXT: scf.parallel (%arg3) = (%c0) to (%c8) step (%c1) {
// CHECK-NEXT:   %0 = arith.index_cast %arg3 : index to i32
// CHECK-NEXT:   memref.store %0, %arg0[%arg3] : memref<9xi32>
// CHECK-NEXT:   %1 = affine.apply #map(%arg3)
// CHECK-NEXT:   %2 = memref.load %arg0[%1] : memref<9xi32>
// CHECK-NEXT:   memref.store %2, %arg1[%arg3] : memref<9xi32>
// CHECK-NEXT:   scf.reduce 
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @same_element(%a: memref<9xi32> {llvm.noalias}, %b: memref<9xi32>, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 8 : index
  scf.parallel (%i) = (%zero) to (%end) step (%one) {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a[%i] : memref<9xi32>
  }
  scf.parallel (%i) = (%zero) to (%end) step (%one) {
    %k = affine.apply affine_map<(i) -> (i)>(%i)
    %x = memref.load %a[%k] : memref<9xi32>
    memref.store %x, %b[%i] : memref<9xi32>
  }
  return
}

// CHECK-LABEL: func.func @next_element(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c8 = arith.constant 8 : index
// CHECK-NEXT: scf.parallel (%arg3) = (%c0) to (%c8) step (%c1) {
// CHECK-NEXT:   %0 = arith.index_cast %arg3 : index to i32
// CHECK-NEXT:   memref.store %0, %arg0[%arg3] : memref<9xi32>
// CHECK-NEXT:   scf.reduce 
// CHECK-NEXT: }
// CHECK-NEXT: scf.parallel (%arg3) = (%c0) to (%c8) step (%c1) {
// CHECK-NEXT:   %0 = affine.apply #map1(%arg3)
// CHECK-NEXT:   %1 = memref.load %arg0[%0] : memref<9xi32>
// CHECK-NEXT:   memref.store %1, %arg1[%arg3] : memref<9xi32>
// CHECK-NEXT:   scf.reduce 
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @next_element(%a: memref<9xi32> {llvm.noalias}, %b: memref<9xi32>, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 8 : index
  scf.parallel (%i) = (%zero) to (%end) step (%one) {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a[%i] : memref<9xi32>
  }
  scf.parallel (%i) = (%zero) to (%end) step (%one) {
    %k = affine.apply affine_map<(i) -> (i + 1)>(%i)
    %x = memref.load %a[%k] : memref<9xi32>
    memref.store %x, %b[%i] : memref<9xi32>
  }
  return
}

// CHECK-LABEL: func.func @may_overlap(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c8 = arith.constant 8 : index
// CHECK-NEXT: scf.parallel (%arg3) = (%c0) to (%c8) step (%c1) {
// CHECK-NEXT:   %0 = arith.index_cast %arg3 : index to i32
// CHECK-NEXT:   memref.store %0, %arg0[%arg3] : memref<9xi32>
// CHECK-NEXT:   scf.reduce 
// CHECK-NEXT: }
// CHECK-NEXT: scf.parallel (%arg3) = (%c0) to (%c8) step (%c1) {
// CHECK-NEXT:   %0 = affine.apply #map(%arg3)
// CHECK-NEXT:   %1 = memref.load %arg0[%0] : memref<9xi32>
// CHECK-NEXT:   memref.store %1, %arg1[%arg3] : memref<9xi32>
// CHECK-NEXT:   scf.reduce 
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @may_overlap(%a: memref<9xi32>, %b: memref<9xi32>, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 8 : index
  scf.parallel (%i) = (%zero) to (%end) step (%one) {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a[%i] : memref<9xi32>
  }
  scf.parallel (%i) = (%zero) to (%end) step (%one) {
    %k = affine.apply affine_map<(i) -> (i)>(%i)
    %x = memref.load %a[%k] : memref<9xi32>
    memref.store %x, %b[%i] : memref<9xi32>
  }
  return
}

// The reduction would run after the store.
// CHECK-LABEL: func.func @read_in_reduction(
// CHECK: scf.parallel
// CHECK: scf.parallel
func.func @read_in_reduction(%A: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %sum = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init(%x) -> i32 {
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      %term = memref.load %A[%i] : memref<4xi32>
      %next = arith.addi %a, %term : i32
      scf.reduce.return %next : i32
    }
  }
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    memref.store %x, %A[%i] : memref<4xi32>
  }
  return %sum : i32
}
