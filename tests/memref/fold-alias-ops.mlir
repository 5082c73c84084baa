// RUN: xopt %s --fold-memref-alias-ops --check-passes | FileCheck %s

// CHECK-LABEL: func.func @subview(
// CHECK-NEXT: %0 = affine.apply #map()[%arg2]
// CHECK-NEXT: %1 = memref.load %arg0[%arg1, %0] : memref<8x8xi8>
// CHECK-NEXT: affine.for %arg3 = 0 to 3 {
// CHECK-NEXT: affine.store %1, %arg0[symbol(%arg1), %arg3 * 2 + 3] : memref<8x8xi8>
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @subview(%m: memref<8x8xi8>, %i: index, %j: index) {
  %view = memref.subview %m[%i, 1] [1, 4] [1, 2] : memref<8x8xi8> to memref<4xi8, strided<[2], offset: ?>>
  %0 = memref.load %view[%j] : memref<4xi8, strided<[2], offset: ?>>
  affine.for %k = 0 to 3 {
    affine.store %0, %view[%k + 1] : memref<4xi8, strided<[2], offset: ?>>
  }
  return
}

// CHECK-LABEL: func.func @regrouped(
// CHECK-NEXT: %0 = affine.linearize_index disjoint [%arg2, %arg3] by (%arg1, 2) : index
// CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<?x4xi8> -> memref<i8>, index, index, index, index, index
// CHECK-NEXT: %1:2 = affine.delinearize_index %0 into (%sizes#0, 4) : index, index
// CHECK-NEXT: %2 = memref.load %arg0[%1#0, %1#1] : memref<?x4xi8>
// CHECK-NEXT: return %2 : i8
func.func @regrouped(%m: memref<?x4xi8>, %n: index, %i: index, %j: index) -> i8 {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<?x4xi8> into memref<?xi8>
  %pairs = memref.expand_shape %flat [[0, 1]] output_shape [%n, 2] : memref<?xi8> into memref<?x2xi8>
  %0 = memref.load %pairs[%i, %j] : memref<?x2xi8>
  return %0 : i8
}

// CHECK-LABEL: func.func @subview_of_subview(
// CHECK-NEXT: %subview = memref.subview %arg0[%arg1, 2] [4, 4] [1, 1] : memref<8x8xi8> to memref<4x4xi8, strided<[8, 1], offset: ?>>
// CHECK-NEXT: %0 = affine.apply #map1()[%arg1]
// CHECK-NEXT: %subview_0 = memref.subview %arg0[%0, 3] [1, 2] [1, 1] : memref<8x8xi8> to memref<2xi8, strided<[1], offset: ?>>
// CHECK-NEXT: %subview_1 = memref.subview %subview[1, 0] [1, 2] [1, 2] : memref<4x4xi8, strided<[8, 1], offset: ?>> to memref<2xi8, strided<[2], offset: ?>>
// CHECK-NEXT: return %subview_0, %subview_1 : memref<2xi8, strided<[1], offset: ?>>, memref<2xi8, strided<[2], offset: ?>>
func.func @subview_of_subview(%m: memref<8x8xi8>, %i: index) -> (memref<2xi8, strided<[1], offset: ?>>, memref<2xi8, strided<[2], offset: ?>>) {
  %outer = memref.subview %m[%i, 2] [4, 4] [1, 1] : memref<8x8xi8> to memref<4x4xi8, strided<[8, 1], offset: ?>>
  %0 = memref.subview %outer[1, 1] [1, 2] [1, 1] : memref<4x4xi8, strided<[8, 1], offset: ?>> to memref<2xi8, strided<[1], offset: ?>>
  %1 = memref.subview %outer[1, 0] [1, 2] [1, 2] : memref<4x4xi8, strided<[8, 1], offset: ?>> to memref<2xi8, strided<[2], offset: ?>>
  return %0, %1 : memref<2xi8, strided<[1], offset: ?>>, memref<2xi8, strided<[2], offset: ?>>
}

// CHECK-LABEL: func.func @vectors(
// CHECK-NEXT: %0 = affine.apply #map2()[%arg1]
// CHECK-NEXT: %1 = affine.apply #map3()[%arg1]
// CHECK-NEXT: %2 = vector.load %arg0[%0, %1] : memref<8x8xi8>, vector<2xi8>
// CHECK-NEXT: %3 = affine.apply #map2()[%arg1]
// CHECK-NEXT: %4 = affine.apply #map3()[%arg1]
// CHECK-NEXT: vector.compressstore %arg0[%3, %4], %arg3, %2 : memref<8x8xi8>, vector<2xi1>, vector<2xi8>
// CHECK-NEXT: %5 = vector.mask %arg3 { vector.transfer_read %arg0[%arg1, %arg1], %arg2 {in_bounds = [true], permutation_map = #map4} : memref<8x8xi8>, vector<2xi8> } : vector<2xi1> -> vector<2xi8>
// CHECK-NEXT: return %5 : vector<2xi8>
func.func @vectors(%m: memref<8x8xi8>, %i: index, %x: i8, %on: vector<2xi1>) -> vector<2xi8> {
  %view = memref.subview %m[%i, 2] [4, 4] [1, 1] : memref<8x8xi8> to memref<4x4xi8, strided<[8, 1], offset: ?>>
  %0 = vector.load %view[%i, %i] : memref<4x4xi8, strided<[8, 1], offset: ?>>, vector<2xi8>
  vector.compressstore %view[%i, %i], %on, %0 : memref<4x4xi8, strided<[8, 1], offset: ?>>, vector<2xi1>, vector<2xi8>
  %column = memref.subview %m[0, %i] [4, 1] [1, 1] : memref<8x8xi8> to memref<4xi8, strided<[8], offset: ?>>
  %1 = vector.mask %on { vector.transfer_read %column[%i], %x {in_bounds = [true]} : memref<4xi8, strided<[8], offset: ?>>, vector<2xi8> } : vector<2xi1> -> vector<2xi8>
  return %1 : vector<2xi8>
}

// In the source, the lanes would be other elements, or not be past the end.
// CHECK-LABEL: func.func @vectors_that_stay(
// CHECK-NEXT: %subview = memref.subview %arg0[%arg1, 2] [4, 4] [1, 1] : memref<8x8xi8> to memref<4x4xi8, strided<[8, 1], offset: ?>>
// CHECK-NEXT: %0 = vector.transfer_read %subview[%arg1, %arg1], %arg2 : memref<4x4xi8, strided<[8, 1], offset: ?>>, vector<2xi8>
// CHECK-NEXT: %subview_0 = memref.subview %arg0[%arg1, 0] [4, 4] [1, 2] : memref<8x8xi8> to memref<4x4xi8, strided<[8, 2], offset: ?>>
// CHECK-NEXT: vector.maskedstore %subview_0[%arg1, %arg1], %arg3, %arg4 : memref<4x4xi8, strided<[8, 2], offset: ?>>, vector<2xi1>, vector<2xi8>
// CHECK-NEXT: %collapse_shape = memref.collapse_shape %arg0 {{\[\[}}0, 1]] : memref<8x8xi8> into memref<64xi8>
// CHECK-NEXT: vector.store %0, %collapse_shape[%arg1] : memref<64xi8>, vector<2xi8>
// CHECK-NEXT: return
func.func @vectors_that_stay(%m: memref<8x8xi8>, %i: index, %x: i8, %on: vector<2xi1>, %v: vector<2xi8>) {
  %view = memref.subview %m[%i, 2] [4, 4] [1, 1] : memref<8x8xi8> to memref<4x4xi8, strided<[8, 1], offset: ?>>
  %0 = vector.transfer_read %view[%i, %i], %x : memref<4x4xi8, strided<[8, 1], offset: ?>>, vector<2xi8>
  %gaps = memref.subview %m[%i, 0] [4, 4] [1, 2] : memref<8x8xi8> to memref<4x4xi8, strided<[8, 2], offset: ?>>
  vector.maskedstore %gaps[%i, %i], %on, %v : memref<4x4xi8, strided<[8, 2], offset: ?>>, vector<2xi1>, vector<2xi8>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<8x8xi8> into memref<64xi8>
  vector.store %0, %flat[%i] : memref<64xi8>, vector<2xi8>
  return
}
