// RUN: xopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @cast_and_back(
// CHECK-NEXT: return %arg0 : memref<4xf32>
func.func @cast_and_back(%a: memref<4xf32>) -> memref<4xf32> {
  %0 = memref.cast %a : memref<4xf32> to memref<*xf32>
  %1 = memref.cast %0 : memref<*xf32> to memref<4xf32>
  return %1 : memref<4xf32>
}

// CHECK-LABEL: func.func @incompatible_casts_stay(
// CHECK-NEXT: %cast = memref.cast %arg0 : memref<4xf32> to memref<?xf32>
// CHECK-NEXT: %cast_0 = memref.cast %cast : memref<?xf32> to memref<5xf32>
// CHECK-NEXT: return %cast_0 : memref<5xf32>
func.func @incompatible_casts_stay(%a: memref<4xf32>) -> memref<5xf32> {
  %0 = memref.cast %a : memref<4xf32> to memref<?xf32>
  %1 = memref.cast %0 : memref<?xf32> to memref<5xf32>
  return %1 : memref<5xf32>
}

// CHECK-LABEL: func.func @space_casts(
// CHECK-NEXT: %memspacecast = memref.memory_space_cast %arg0 : memref<f32> to memref<f32, 2>
// CHECK-NEXT: return %memspacecast : memref<f32, 2>
func.func @space_casts(%a: memref<f32>) -> memref<f32, 2> {
  %0 = memref.memory_space_cast %a : memref<f32> to memref<f32, 1>
  %1 = memref.memory_space_cast %0 : memref<f32, 1> to memref<f32, 2>
  return %1 : memref<f32, 2>
}

// CHECK-LABEL: func.func @alignments(
// CHECK-NEXT: %assume_align = memref.assume_alignment %arg0, 16 : memref<f32>
// CHECK-NEXT: %assume_align_0 = memref.assume_alignment %assume_align, 64 : memref<f32>
// CHECK-NEXT: return %assume_align_0 : memref<f32>
func.func @alignments(%a: memref<f32>) -> memref<f32> {
  %0 = memref.assume_alignment %a, 16 : memref<f32>
  %1 = memref.assume_alignment %0, 16 : memref<f32>
  %2 = memref.assume_alignment %1, 64 : memref<f32>
  return %2 : memref<f32>
}

// CHECK-LABEL: func.func @subview_of_cast_with_constants(
// CHECK-NEXT: %subview = memref.subview %arg0[2, 0] [1, %arg1] [1, 1] : memref<8x8xf32> to memref<?xf32, strided<[1], offset: 16>>
// CHECK-NEXT: %cast = memref.cast %subview : memref<?xf32, strided<[1], offset: 16>> to memref<?xf32, strided<[1], offset: ?>>
// CHECK-NEXT: return %cast : memref<?xf32, strided<[1], offset: ?>>
func.func @subview_of_cast_with_constants(%a: memref<8x8xf32>, %n: index) -> memref<?xf32, strided<[1], offset: ?>> {
  %c2 = arith.constant 2 : index
  %0 = memref.cast %a : memref<8x8xf32> to memref<?x?xf32>
  %1 = memref.subview %0[%c2, 0] [1, %n] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[1], offset: ?>>
  return %1 : memref<?xf32, strided<[1], offset: ?>>
}

// CHECK-LABEL: func.func @constant_out_of_bounds_stays(
// CHECK-NEXT: %c7 = arith.constant 7 : index
// CHECK-NEXT: %subview = memref.subview %arg0[%c7] [2] [1] : memref<8xf32> to memref<2xf32, strided<[1], offset: ?>>
// CHECK-NEXT: return %subview : memref<2xf32, strided<[1], offset: ?>>
func.func @constant_out_of_bounds_stays(%a: memref<8xf32>) -> memref<2xf32, strided<[1], offset: ?>> {
  %c7 = arith.constant 7 : index
  %0 = memref.subview %a[%c7] [2] [1] : memref<8xf32> to memref<2xf32, strided<[1], offset: ?>>
  return %0 : memref<2xf32, strided<[1], offset: ?>>
}

// CHECK-LABEL: func.func @whole_subview(
// CHECK-NEXT: return %arg0 : memref<8xf32>
func.func @whole_subview(%a: memref<8xf32>) -> memref<8xf32> {
  %0 = memref.subview %a[0] [8] [1] : memref<8xf32> to memref<8xf32>
  return %0 : memref<8xf32>
}

// CHECK-LABEL: func.func @same_type_but_shifted(
// CHECK-NEXT: %subview = memref.subview %arg0[%arg1] [8] [1] : memref<8xf32, strided<[1], offset: ?>> to memref<8xf32, strided<[1], offset: ?>>
// CHECK-NEXT: return %subview : memref<8xf32, strided<[1], offset: ?>>
func.func @same_type_but_shifted(%a: memref<8xf32, strided<[1], offset: ?>>, %i: index) -> memref<8xf32, strided<[1], offset: ?>> {
  %0 = memref.subview %a[%i] [8] [1] : memref<8xf32, strided<[1], offset: ?>> to memref<8xf32, strided<[1], offset: ?>>
  return %0 : memref<8xf32, strided<[1], offset: ?>>
}

// CHECK-LABEL: func.func @reinterpret_skips_views(
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [2], strides: [1] : memref<8xf32> to memref<2xf32, strided<[1]>>
// CHECK-NEXT: %cast = memref.cast %reinterpret_cast : memref<2xf32, strided<[1]>> to memref<?xf32>
// CHECK-NEXT: return %cast : memref<?xf32>
func.func @reinterpret_skips_views(%a: memref<8xf32>) -> memref<?xf32> {
  %c2 = arith.constant 2 : index
  %0 = memref.subview %a[0] [4] [1] : memref<8xf32> to memref<4xf32>
  %1 = memref.reinterpret_cast %0 to offset: [0], sizes: [%c2], strides: [1] : memref<4xf32> to memref<?xf32>
  return %1 : memref<?xf32>
}

// CHECK-LABEL: func.func @reassembled(
// CHECK-NEXT: return %arg0 : memref<?xf32>
func.func @reassembled(%a: memref<?xf32>) -> memref<?xf32> {
  %m:4 = memref.extract_strided_metadata %a : memref<?xf32> -> memref<f32>, index, index, index
  %0 = memref.reinterpret_cast %m#0 to offset: [0], sizes: [%m#2], strides: [1] : memref<f32> to memref<?xf32>
  return %0 : memref<?xf32>
}

// CHECK-LABEL: func.func @same_type_but_other_stride(
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [4], strides: [%arg1] : memref<4xf32, strided<[?]>> to memref<4xf32, strided<[?]>>
// CHECK-NEXT: return %reinterpret_cast : memref<4xf32, strided<[?]>>
func.func @same_type_but_other_stride(%a: memref<4xf32, strided<[?]>>, %step: index) -> memref<4xf32, strided<[?]>> {
  %0 = memref.reinterpret_cast %a to offset: [0], sizes: [4], strides: [%step] : memref<4xf32, strided<[?]>> to memref<4xf32, strided<[?]>>
  return %0 : memref<4xf32, strided<[?]>>
}

// CHECK-LABEL: func.func @views_of_bytes(
// CHECK-NEXT: %view = memref.view %arg0[%arg1][] : memref<16xi8> to memref<2xf32>
// CHECK-NEXT: %cast = memref.cast %view : memref<2xf32> to memref<?xf32>
// CHECK-NEXT: %view_0 = memref.view %arg0[%arg1][] : memref<16xi8> to memref<16xi8>
// CHECK-NEXT: return %cast, %arg0, %view_0 : memref<?xf32>, memref<16xi8>, memref<16xi8>
func.func @views_of_bytes(%a: memref<16xi8>, %i: index) -> (memref<?xf32>, memref<16xi8>, memref<16xi8>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %0 = memref.view %a[%i][%c2] : memref<16xi8> to memref<?xf32>
  %1 = memref.view %a[%c0][] : memref<16xi8> to memref<16xi8>
  %2 = memref.view %a[%i][] : memref<16xi8> to memref<16xi8>
  return %0, %1, %2 : memref<?xf32>, memref<16xi8>, memref<16xi8>
}

// CHECK-LABEL: func.func @two_transposes(
// CHECK-NEXT: %transpose = memref.transpose %arg0 (d0, d1, d2) -> (d1, d2, d0) : memref<2x3x4xf32> to memref<3x4x2xf32, strided<[4, 1, 12]>>
// CHECK-NEXT: return %transpose : memref<3x4x2xf32, strided<[4, 1, 12]>>
func.func @two_transposes(%a: memref<2x3x4xf32>) -> memref<3x4x2xf32, strided<[4, 1, 12]>> {
  %0 = memref.transpose %a (i, j, k) -> (j, i, k) : memref<2x3x4xf32> to memref<3x2x4xf32, strided<[4, 12, 1]>>
  %1 = memref.transpose %0 (i, j, k) -> (i, k, j) : memref<3x2x4xf32, strided<[4, 12, 1]>> to memref<3x4x2xf32, strided<[4, 1, 12]>>
  return %1 : memref<3x4x2xf32, strided<[4, 1, 12]>>
}

// CHECK-LABEL: func.func @two_collapses(
// CHECK-NEXT: %collapse_shape = memref.collapse_shape %arg0 {{\[}}[0, 1, 2]] : memref<2x3x4xf32> into memref<24xf32>
// CHECK-NEXT: return %collapse_shape : memref<24xf32>
func.func @two_collapses(%a: memref<2x3x4xf32>) -> memref<24xf32> {
  %0 = memref.collapse_shape %a [[0], [1, 2]] : memref<2x3x4xf32> into memref<2x12xf32>
  %1 = memref.collapse_shape %0 [[0, 1]] : memref<2x12xf32> into memref<24xf32>
  return %1 : memref<24xf32>
}

// CHECK-LABEL: func.func @two_expansions(
// CHECK-NEXT: %expand_shape = memref.expand_shape %arg0 {{\[}}[0, 1, 2]] output_shape [2, 3, 4] : memref<24xf32> into memref<2x3x4xf32>
// CHECK-NEXT: return %expand_shape : memref<2x3x4xf32>
func.func @two_expansions(%a: memref<24xf32>) -> memref<2x3x4xf32> {
  %0 = memref.expand_shape %a [[0, 1]] output_shape [6, 4] : memref<24xf32> into memref<6x4xf32>
  %1 = memref.expand_shape %0 [[0, 1], [2]] output_shape [2, 3, 4] : memref<6x4xf32> into memref<2x3x4xf32>
  return %1 : memref<2x3x4xf32>
}

// CHECK-LABEL: func.func @expand_then_collapse(
// CHECK-NEXT: %c3 = arith.constant 3 : index
// CHECK-NEXT: %0 = arith.muli %arg1, %c3 : index
// CHECK-NEXT: %expand_shape = memref.expand_shape %arg0 {{\[}}[0, 1]] output_shape [%0, 4] : memref<?xf32> into memref<?x4xf32>
// CHECK-NEXT: return %arg0, %expand_shape : memref<?xf32>, memref<?x4xf32>
func.func @expand_then_collapse(%a: memref<?xf32>, %n: index) -> (memref<?xf32>, memref<?x4xf32>) {
  %0 = memref.expand_shape %a [[0, 1, 2]] output_shape [%n, 3, 4] : memref<?xf32> into memref<?x3x4xf32>
  %1 = memref.collapse_shape %0 [[0, 1, 2]] : memref<?x3x4xf32> into memref<?xf32>
  %2 = memref.collapse_shape %0 [[0, 1], [2]] : memref<?x3x4xf32> into memref<?x4xf32>
  return %1, %2 : memref<?xf32>, memref<?x4xf32>
}

// CHECK-LABEL: func.func @collapse_then_expand(
// CHECK-NEXT: %collapse_shape = memref.collapse_shape %arg0 {{\[}}[0, 1, 2]] : memref<2x3x4xf32> into memref<24xf32>
// CHECK-NEXT: %collapse_shape_0 = memref.collapse_shape %arg0 {{\[}}[0, 1], [2]] : memref<2x3x4xf32> into memref<6x4xf32>
// CHECK-NEXT: %expand_shape = memref.expand_shape %collapse_shape {{\[}}[0, 1]] output_shape [3, 8] : memref<24xf32> into memref<3x8xf32>
// CHECK-NEXT: return %collapse_shape_0, %expand_shape : memref<6x4xf32>, memref<3x8xf32>
func.func @collapse_then_expand(%a: memref<2x3x4xf32>) -> (memref<6x4xf32>, memref<3x8xf32>) {
  %0 = memref.collapse_shape %a [[0, 1, 2]] : memref<2x3x4xf32> into memref<24xf32>
  %1 = memref.expand_shape %0 [[0, 1]] output_shape [6, 4] : memref<24xf32> into memref<6x4xf32>
  %2 = memref.expand_shape %0 [[0, 1]] output_shape [3, 8] : memref<24xf32> into memref<3x8xf32>
  return %1, %2 : memref<6x4xf32>, memref<3x8xf32>
}

// CHECK-LABEL: func.func @same_type_but_other_sizes(
// CHECK-NEXT: %collapse_shape = memref.collapse_shape %arg0 {{\[}}[0, 1]] : memref<?x?xf32> into memref<?xf32>
// CHECK-NEXT: %expand_shape = memref.expand_shape %collapse_shape {{\[}}[0, 1]] output_shape [%arg1, %arg2] : memref<?xf32> into memref<?x?xf32>
// CHECK-NEXT: return %expand_shape : memref<?x?xf32>
func.func @same_type_but_other_sizes(%a: memref<?x?xf32>, %m: index, %n: index) -> memref<?x?xf32> {
  %0 = memref.collapse_shape %a [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  %1 = memref.expand_shape %0 [[0, 1]] output_shape [%m, %n] : memref<?xf32> into memref<?x?xf32>
  return %1 : memref<?x?xf32>
}

// CHECK-LABEL: func.func @regroupings_of_a_cast(
// CHECK-NEXT: %collapse_shape = memref.collapse_shape %arg0 {{\[}}[0, 1]] : memref<2x8xf32> into memref<16xf32>
// CHECK-NEXT: %cast = memref.cast %collapse_shape : memref<16xf32> to memref<?xf32>
// CHECK-NEXT: %expand_shape = memref.expand_shape %arg0 {{\[}}[0], [1, 2]] output_shape [2, 2, 4] : memref<2x8xf32> into memref<2x2x4xf32>
// CHECK-NEXT: %cast_0 = memref.cast %expand_shape : memref<2x2x4xf32> to memref<?x2x4xf32>
// CHECK-NEXT: return %cast, %cast_0 : memref<?xf32>, memref<?x2x4xf32>
func.func @regroupings_of_a_cast(%a: memref<2x8xf32>) -> (memref<?xf32>, memref<?x2x4xf32>) {
  %c2 = arith.constant 2 : index
  %0 = memref.cast %a : memref<2x8xf32> to memref<?x8xf32>
  %1 = memref.collapse_shape %0 [[0, 1]] : memref<?x8xf32> into memref<?xf32>
  %2 = memref.expand_shape %0 [[0], [1, 2]] output_shape [%c2, 2, 4] : memref<?x8xf32> into memref<?x2x4xf32>
  return %1, %2 : memref<?xf32>, memref<?x2x4xf32>
}
