// RUN: xopt %s | xopt --mlir-print-op-generic | xopt | FileCheck %s

// CHECK: memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 64 : i64}
memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 64 : i64}

// CHECK: memref.global @scratch : memref<f32> = uninitialized
memref.global @scratch : memref<f32> = uninitialized

// CHECK: memref.global @elsewhere : memref<2xf32>
memref.global @elsewhere : memref<2xf32>

// CHECK-LABEL: func.func @buffers(
// CHECK-NEXT: %alloc = memref.alloc(%arg0)[%arg0] {alignment = 8 : i64} : memref<?xf32, strided<[1], offset: ?>>
// CHECK-NEXT: %alloc_0 = memref.alloc() : memref<4xf32>
// CHECK-NEXT: %0 = memref.realloc %alloc_0(%arg0) : memref<4xf32> to memref<?xf32>
// CHECK-NEXT: memref.dealloc %0 : memref<?xf32>
// CHECK-NEXT: %1 = memref.alloca_scope  -> (f32) {
// CHECK-NEXT:   %alloca = memref.alloca() : memref<f32>
// CHECK-NEXT:   memref.alloca_scope.return %arg1 : f32
// CHECK-NEXT: }
// CHECK-NEXT: %2 = memref.get_global @table : memref<2xi32>
// CHECK-NEXT: return
func.func @buffers(%n: index, %x: f32) {
  %a = memref.alloc(%n)[%n] {alignment = 8 : i64} : memref<?xf32, strided<[1], offset: ?>>
  %b = memref.alloc() : memref<4xf32>
  %c = memref.realloc %b(%n) : memref<4xf32> to memref<?xf32>
  memref.dealloc %c : memref<?xf32>
  %d = memref.alloca_scope -> (f32) {
    %e = memref.alloca() : memref<f32>
    memref.alloca_scope.return %x : f32
  }
  %g = memref.get_global @table : memref<2xi32>
  return
}

// CHECK-LABEL: func.func @accesses(
// CHECK-NEXT: %0 = memref.load %arg0[%arg2] {nontemporal = true} : memref<?xf32>
// CHECK-NEXT: memref.store %0, %arg0[%arg2] : memref<?xf32>
// CHECK-NEXT: memref.copy %arg0, %arg0 : memref<?xf32> to memref<?xf32>
// CHECK-NEXT: memref.prefetch %arg0[%arg2], write, locality<1>, instr : memref<?xf32>
// CHECK-NEXT: %1 = memref.atomic_rmw maximumf %0, %arg0[%arg2] : (f32, memref<?xf32>) -> f32
// CHECK-NEXT: %2 = memref.generic_atomic_rmw %arg0[%arg2] : memref<?xf32> {
// CHECK-NEXT: ^bb0(%arg3: f32):
// CHECK-NEXT:   memref.atomic_yield %arg3 : f32
// CHECK-NEXT: }
// CHECK-NEXT: memref.dma_start %arg0[%arg2], %arg0[%arg2], %arg2, %arg1[], %arg2, %arg2 : memref<?xf32>, memref<?xf32>, memref<i32>
// CHECK-NEXT: memref.dma_wait %arg1[], %arg2 : memref<i32>
// CHECK-NEXT: return
func.func @accesses(%a: memref<?xf32>, %tag: memref<i32>, %i: index) {
  %x = memref.load %a[%i] {nontemporal = true} : memref<?xf32>
  memref.store %x, %a[%i] : memref<?xf32>
  memref.copy %a, %a : memref<?xf32> to memref<?xf32>
  memref.prefetch %a[%i], write, locality<1>, instr : memref<?xf32>
  %y = memref.atomic_rmw maximumf %x, %a[%i] : (f32, memref<?xf32>) -> f32
  %z = memref.generic_atomic_rmw %a[%i] : memref<?xf32> {
  ^bb0(%old: f32):
    memref.atomic_yield %old : f32
  }
  memref.dma_start %a[%i], %a[%i], %i, %tag[], %i, %i : memref<?xf32>, memref<?xf32>, memref<i32>
  memref.dma_wait %tag[], %i : memref<i32>
  return
}

// CHECK-LABEL: func.func @views(
// CHECK-NEXT: %cast = memref.cast %arg0 : memref<2x4xf32> to memref<*xf32>
// CHECK-NEXT: %memspacecast = memref.memory_space_cast %arg0 : memref<2x4xf32> to memref<2x4xf32, 1>
// CHECK-NEXT: %assume_align = memref.assume_alignment %arg0, 16 : memref<2x4xf32>
// CHECK-NEXT: %0:2 = memref.distinct_objects %arg0, %arg1 : memref<2x4xf32>, memref<?xi8>
// CHECK-NEXT: %subview = memref.subview %arg0[%arg3, 0] [1, 2] [1, 2] : memref<2x4xf32> to memref<2xf32, strided<[2], offset: ?>>
// CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %cast to offset: [0], sizes: [%arg3], strides: [1] : memref<*xf32> to memref<?xf32>
// CHECK-NEXT: %view = memref.view %arg1[%arg3][%arg3] : memref<?xi8> to memref<?xf32>
// CHECK-NEXT: %reshape = memref.reshape %arg0(%arg2) : (memref<2x4xf32>, memref<1xi32>) -> memref<?xf32>
// CHECK-NEXT: %transpose = memref.transpose %arg0 (d0, d1) -> (d1, d0) : memref<2x4xf32> to memref<4x2xf32, strided<[1, 4]>>
// CHECK-NEXT: %collapse_shape = memref.collapse_shape %arg0 {{\[}}[0, 1]] : memref<2x4xf32> into memref<8xf32>
// CHECK-NEXT: %expand_shape = memref.expand_shape %reshape {{\[}}[0, 1]] output_shape [%arg3, 2] : memref<?xf32> into memref<?x2xf32>
// CHECK-NEXT: return
func.func @views(%a: memref<2x4xf32>, %bytes: memref<?xi8>, %shape: memref<1xi32>, %i: index) {
  %0 = memref.cast %a : memref<2x4xf32> to memref<*xf32>
  %1 = memref.memory_space_cast %a : memref<2x4xf32> to memref<2x4xf32, 1>
  %2 = memref.assume_alignment %a, 16 : memref<2x4xf32>
  %3:2 = memref.distinct_objects %a, %bytes : memref<2x4xf32>, memref<?xi8>
  %4 = memref.subview %a[%i, 0] [1, 2] [1, 2] : memref<2x4xf32> to memref<2xf32, strided<[2], offset: ?>>
  %5 = memref.reinterpret_cast %0 to offset: [0], sizes: [%i], strides: [1] : memref<*xf32> to memref<?xf32>
  %6 = memref.view %bytes[%i][%i] : memref<?xi8> to memref<?xf32>
  %7 = memref.reshape %a(%shape) : (memref<2x4xf32>, memref<1xi32>) -> memref<?xf32>
  %8 = memref.transpose %a (i, j) -> (j, i) : memref<2x4xf32> to memref<4x2xf32, strided<[1, 4]>>
  %9 = memref.collapse_shape %a [[0, 1]] : memref<2x4xf32> into memref<8xf32>
  %10 = memref.expand_shape %7 [[0, 1]] output_shape [%i, 2] : memref<?xf32> into memref<?x2xf32>
  return
}

// CHECK-LABEL: func.func @metadata(
// CHECK-NEXT: %dim = memref.dim %arg0, %arg1 : memref<2x?xf32>
// CHECK-NEXT: %0 = memref.rank %arg0 : memref<2x?xf32>
// CHECK-NEXT: %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<2x?xf32> -> index
// CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<2x?xf32> -> memref<f32>, index, index, index, index, index
// CHECK-NEXT: return
func.func @metadata(%a: memref<2x?xf32>, %i: index) {
  %0 = memref.dim %a, %i : memref<2x?xf32>
  %1 = memref.rank %a : memref<2x?xf32>
  %2 = memref.extract_aligned_pointer_as_index %a : memref<2x?xf32> -> index
  %3:6 = memref.extract_strided_metadata %a : memref<2x?xf32> -> memref<f32>, index, index, index, index, index
  return
}
