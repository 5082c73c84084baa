// RUN: xopt %s --control-flow-sink --check-passes | FileCheck %s

// CHECK-LABEL: func.func @chain(
// CHECK-NEXT: %0 = scf.if %arg0 -> (i32) {
// CHECK-NEXT:   %1 = arith.addi %arg1, %arg1 : i32
// CHECK-NEXT:   %2 = arith.muli %1, %1 : i32
// CHECK-NEXT:   scf.yield %2 : i32
// CHECK-NEXT: } else {
// CHECK-NEXT:   scf.yield %arg1 : i32
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : i32
func.func @chain(%c: i1, %x: i32) -> i32 {
  %a = arith.addi %x, %x : i32
  %b = arith.muli %a, %a : i32
  %r = scf.if %c -> i32 {
    scf.yield %b : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}

// CHECK-LABEL: func.func @load_and_shared(
// CHECK-NEXT: %0 = memref.load %arg1[] : memref<i32>
// CHECK-NEXT: %1 = arith.addi %arg2, %arg2 : i32
// CHECK-NEXT: %2 = scf.if %arg0 -> (i32) {
// CHECK-NEXT:   memref.store %1, %arg1[] : memref<i32>
// CHECK-NEXT:   scf.yield %0 : i32
// CHECK-NEXT: } else {
// CHECK-NEXT:   scf.yield %1 : i32
// CHECK-NEXT: }
// CHECK-NEXT: return %2 : i32
func.func @load_and_shared(%c: i1, %m: memref<i32>, %x: i32) -> i32 {
  %old = memref.load %m[] : memref<i32>
  %both = arith.addi %x, %x : i32
  %r = scf.if %c -> i32 {
    memref.store %both, %m[] : memref<i32>
    scf.yield %old : i32
  } else {
    scf.yield %both : i32
  }
  return %r : i32
}

// CHECK-LABEL: func.func @loop(
// CHECK-NEXT: %0 = arith.addi %arg1, %arg1 : i32
// CHECK-NEXT: affine.for %arg2 = 0 to 4 {
// CHECK-NEXT:   affine.store %0, %arg0[%arg2] : memref<4xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @loop(%m: memref<4xi32>, %x: i32) {
  %a = arith.addi %x, %x : i32
  affine.for %i = 0 to 4 {
    affine.store %a, %m[%i] : memref<4xi32>
  }
  return
}
