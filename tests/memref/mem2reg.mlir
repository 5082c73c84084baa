// RUN: xopt %s --mem2reg | FileCheck %s

// CHECK-LABEL: func.func @one_element(
// CHECK-NEXT: return %arg0 : i32
func.func @one_element(%x: i32, %i: index) -> i32 {
  %a = memref.alloca() : memref<1xi32>
  memref.store %x, %a[%i] : memref<1xi32>
  %y = memref.load %a[%i] : memref<1xi32>
  return %y : i32
}

// CHECK-LABEL: func.func @never_stored(
// CHECK-NEXT: %0 = ub.poison : i32
// CHECK-NEXT: return %0 : i32
func.func @never_stored() -> i32 {
  %a = memref.alloca() : memref<i32>
  %y = memref.load %a[] : memref<i32>
  return %y : i32
}

// CHECK-LABEL: func.func @two_elements(
// CHECK-NEXT: %alloca = memref.alloca() : memref<2xi32>
// CHECK-NEXT: %0 = memref.load %alloca[%arg0] : memref<2xi32>
// CHECK-NEXT: return %0 : i32
func.func @two_elements(%i: index) -> i32 {
  %a = memref.alloca() : memref<2xi32>
  %y = memref.load %a[%i] : memref<2xi32>
  return %y : i32
}

// CHECK-LABEL: func.func @address_escapes(
// CHECK-NEXT: %alloca = memref.alloca() : memref<i32>
// CHECK-NEXT: memref.store %alloca, %arg0[] : memref<memref<i32>>
// CHECK-NEXT: %0 = memref.load %alloca[] : memref<i32>
// CHECK-NEXT: return %0 : i32
func.func @address_escapes(%slot: memref<memref<i32>>) -> i32 {
  %a = memref.alloca() : memref<i32>
  memref.store %a, %slot[] : memref<memref<i32>>
  %y = memref.load %a[] : memref<i32>
  return %y : i32
}
