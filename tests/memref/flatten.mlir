// RUN: xopt %s --flatten-memref --check-passes | FileCheck %s

// CHECK-LABEL: func.func @padded(
// CHECK-NEXT: %subview = memref.subview %arg0[1, 2] [3, 6] [1, 1] : memref<4x8xi32> to memref<3x6xi32, strided<[8, 1], offset: 10>>
// CHECK-NEXT: %0 = affine.apply #map()[%arg1, %arg2]
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %subview to offset: [10], sizes: [22], strides: [1] : memref<3x6xi32, strided<[8, 1], offset: 10>> to memref<22xi32, strided<[1], offset: 10>>
// CHECK-NEXT: %1 = memref.load %reinterpret_cast[%0] : memref<22xi32, strided<[1], offset: 10>>
// CHECK-NEXT: return %1 : i32
func.func @padded(%a: memref<4x8xi32>, %i: index, %j: index) -> i32 {
  %v = memref.subview %a[1, 2] [3, 6] [1, 1] : memref<4x8xi32> to memref<3x6xi32, strided<[8, 1], offset: 10>>
  %x = memref.load %v[%i, %j] : memref<3x6xi32, strided<[8, 1], offset: 10>>
  return %x : i32
}

// CHECK-LABEL: func.func @rows(
// CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<?x?xi32> -> memref<i32>, index, index, index, index, index
// CHECK-NEXT: %0 = affine.apply #map1()[%arg1, %strides#0]
// CHECK-NEXT: %1 = affine.apply #map2()[%sizes#0, %sizes#1]
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [%1], strides: [1] : memref<?x?xi32> to memref<?xi32, strided<[1]>>
// CHECK-NEXT: %2 = vector.load %reinterpret_cast[%0] : memref<?xi32, strided<[1]>>, vector<2xi32>
// CHECK-NEXT: return %2 : vector<2xi32>
func.func @rows(%a: memref<?x?xi32>, %i: index) -> vector<2xi32> {
  %x = vector.load %a[%i, %i] : memref<?x?xi32>, vector<2xi32>
  return %x : vector<2xi32>
}

// CHECK-LABEL: func.func @may_run_backwards(
// CHECK-NEXT: %0 = memref.load %arg0[%arg1, %arg1] : memref<2x2xi32, strided<[?, 1], offset: ?>>
// CHECK-NEXT: return %0 : i32
func.func @may_run_backwards(%a: memref<2x2xi32, strided<[?, 1], offset: ?>>, %i: index) -> i32 {
  %x = memref.load %a[%i, %i] : memref<2x2xi32, strided<[?, 1], offset: ?>>
  return %x : i32
}

// CHECK-LABEL: func.func @pads_each_row(
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%arg1, %arg1], %arg2 : memref<4x4xi32>, vector<4xi32>
// CHECK-NEXT: return %0 : vector<4xi32>
func.func @pads_each_row(%a: memref<4x4xi32>, %i: index, %p: i32) -> vector<4xi32> {
  %x = vector.transfer_read %a[%i, %i], %p : memref<4x4xi32>, vector<4xi32>
  return %x : vector<4xi32>
}
