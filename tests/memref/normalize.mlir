// RUN: xopt %s --normalize-memrefs --check-passes | FileCheck %s

!tiled = memref<10xi32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
!spread = memref<10xi32, affine_map<(i) -> (i * 2)>>

// CHECK-LABEL: func.func private @last(
// CHECK-NEXT: %0 = affine.load %arg0[2, 1] : memref<3x4xi32>
// CHECK-NEXT: return %0 : i32
func.func private @last(%a: !tiled) -> i32 {
  %x = affine.load %a[9] : !tiled
  return %x : i32
}

// CHECK-LABEL: func.func @across_calls(
// CHECK-NEXT: %alloca = memref.alloca() : memref<3x4xi32>
// CHECK-NEXT: affine.for %arg1 = 0 to 10 {
// CHECK-NEXT:   affine.store %arg0, %alloca[%arg1 floordiv 4, %arg1 mod 4] : memref<3x4xi32>
// CHECK-NEXT: }
// CHECK-NEXT: %0 = call @last(%alloca) : (memref<3x4xi32>) -> i32
// CHECK-NEXT: return %0 : i32
func.func @across_calls(%x: i32) -> i32 {
  %a = memref.alloca() : !tiled
  affine.for %i = 0 to 10 {
    affine.store %x, %a[%i] : !tiled
  }
  %y = call @last(%a) : (!tiled) -> i32
  return %y : i32
}

// CHECK-LABEL: func.func @asks_its_size(
// CHECK-NEXT: %alloca = memref.alloca() : memref<10xi32, #map>
// CHECK-NEXT: %dim = memref.dim %alloca, %arg0 : memref<10xi32, #map>
// CHECK-NEXT: return %dim : index
func.func @asks_its_size(%i: index) -> index {
  %a = memref.alloca() : !spread
  %n = memref.dim %a, %i : !spread
  return %n : index
}
