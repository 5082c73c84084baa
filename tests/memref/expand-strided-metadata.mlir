// RUN: xopt %s --expand-strided-metadata --check-passes | FileCheck %s

// CHECK-LABEL: func.func @subview(
// CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<?x8xi8> -> memref<i8>, index, index, index, index, index
// CHECK-NEXT: %0 = affine.apply #map()[%arg2]
// CHECK-NEXT: %1 = affine.apply #map1()[%arg1]
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %base_buffer to offset: [%1], sizes: [2], strides: [%0] : memref<i8> to memref<2xi8, strided<[?], offset: ?>>
// CHECK-NEXT: return %reinterpret_cast : memref<2xi8, strided<[?], offset: ?>>
func.func @subview(%m: memref<?x8xi8>, %i: index, %step: index) -> memref<2xi8, strided<[?], offset: ?>> {
  %0 = memref.subview %m[%i, 1] [2, 1] [%step, 1] : memref<?x8xi8> to memref<2xi8, strided<[?], offset: ?>>
  return %0 : memref<2xi8, strided<[?], offset: ?>>
}

// CHECK-LABEL: func.func @expansion(
// CHECK-NEXT: %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %arg0 : memref<?xi8, strided<[?], offset: ?>> -> memref<i8>, index, index, index
// CHECK-NEXT: %0 = affine.apply #map2()[%arg2, %strides]
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %base_buffer to offset: [%offset], sizes: [%arg1, %arg2], strides: [%0, %strides] : memref<i8> to memref<?x?xi8, strided<[?, ?], offset: ?>>
// CHECK-NEXT: return %reinterpret_cast : memref<?x?xi8, strided<[?, ?], offset: ?>>
func.func @expansion(%m: memref<?xi8, strided<[?], offset: ?>>, %a: index, %b: index) -> memref<?x?xi8, strided<[?, ?], offset: ?>> {
  %0 = memref.expand_shape %m [[0, 1]] output_shape [%a, %b] : memref<?xi8, strided<[?], offset: ?>> into memref<?x?xi8, strided<[?, ?], offset: ?>>
  return %0 : memref<?x?xi8, strided<[?, ?], offset: ?>>
}

// The last stride counts only if its size is not one. mlir-opt always takes it.
// CHECK-LABEL: func.func @collapse(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<?x?xi8, strided<[?, ?], offset: ?>> -> memref<i8>, index, index, index, index, index
// CHECK-NEXT: %0 = affine.apply #map2()[%sizes#0, %sizes#1]
// CHECK-NEXT: %1 = arith.cmpi eq, %sizes#0, %c1 : index
// CHECK-NEXT: %2 = arith.select %1, %strides#1, %strides#0 : index
// CHECK-NEXT: %3 = arith.cmpi eq, %sizes#1, %c1 : index
// CHECK-NEXT: %4 = arith.select %3, %2, %strides#1 : index
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %base_buffer to offset: [%offset], sizes: [%0], strides: [%4] : memref<i8> to memref<?xi8, strided<[?], offset: ?>>
// CHECK-NEXT: return %reinterpret_cast : memref<?xi8, strided<[?], offset: ?>>
func.func @collapse(%m: memref<?x?xi8, strided<[?, ?], offset: ?>>) -> memref<?xi8, strided<[?], offset: ?>> {
  %0 = memref.collapse_shape %m [[0, 1]] : memref<?x?xi8, strided<[?, ?], offset: ?>> into memref<?xi8, strided<[?], offset: ?>>
  return %0 : memref<?xi8, strided<[?], offset: ?>>
}

// CHECK-LABEL: func.func @allocation(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: return %c0, %c2, %arg0 : index, index, index
func.func @allocation(%n: index) -> (index, index, index) {
  %m = memref.alloca(%n) : memref<2x?xi8>
  %any = memref.cast %m : memref<2x?xi8> to memref<?x?xi8, strided<[?, ?], offset: ?>>
  %parts:6 = memref.extract_strided_metadata %any : memref<?x?xi8, strided<[?, ?], offset: ?>> -> memref<i8>, index, index, index, index, index
  return %parts#1, %parts#2, %parts#4 : index, index, index
}

// CHECK-LABEL: func.func @allocation_with_layout(
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %alloca = memref.alloca()[%arg0] : memref<2xi8, strided<[?]>>
// CHECK-NEXT: %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %alloca : memref<2xi8, strided<[?]>> -> memref<i8>, index, index, index
// CHECK-NEXT: return %c2, %strides : index, index
func.func @allocation_with_layout(%n: index) -> (index, index) {
  %m = memref.alloca()[%n] : memref<2xi8, strided<[?]>>
  %parts:4 = memref.extract_strided_metadata %m : memref<2xi8, strided<[?]>> -> memref<i8>, index, index, index
  return %parts#2, %parts#3 : index, index
}

// CHECK-LABEL: func.func @pointers(
// CHECK-NEXT: %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<8xi8> -> index
// CHECK-NEXT: %view = memref.view %arg0[%arg1][] : memref<8xi8> to memref<i32>
// CHECK-NEXT: %intptr_0 = memref.extract_aligned_pointer_as_index %view : memref<i32> -> index
// CHECK-NEXT: return %intptr, %intptr_0 : index, index
func.func @pointers(%m: memref<8xi8>, %i: index) -> (index, index) {
  %part = memref.subview %m[2] [2] [1] : memref<8xi8> to memref<2xi8, strided<[1], offset: 2>>
  %0 = memref.extract_aligned_pointer_as_index %part : memref<2xi8, strided<[1], offset: 2>> -> index
  %shifted = memref.view %m[%i][] : memref<8xi8> to memref<i32>
  %1 = memref.extract_aligned_pointer_as_index %shifted : memref<i32> -> index
  return %0, %1 : index, index
}
