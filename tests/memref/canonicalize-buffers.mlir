// RUN: xopt %s --canonicalize | FileCheck %s

// CHECK: func.func private @use(memref<f32>)
func.func private @use(memref<f32>)

// CHECK-LABEL: func.func @constant_size(
// CHECK-NEXT: %alloc = memref.alloc(%arg0) {alignment = 8 : i64} : memref<4x?xf32>
// CHECK-NEXT: %cast = memref.cast %alloc : memref<4x?xf32> to memref<?x?xf32>
// CHECK-NEXT: return %cast : memref<?x?xf32>
func.func @constant_size(%n: index) -> memref<?x?xf32> {
  %c4 = arith.constant 4 : index
  %a = memref.alloc(%c4, %n) {alignment = 8 : i64} : memref<?x?xf32>
  return %a : memref<?x?xf32>
}

// CHECK-LABEL: func.func @negative_size_stays(
// CHECK-NEXT: %c-1 = arith.constant -1 : index
// CHECK-NEXT: %alloc = memref.alloc(%c-1) : memref<?xf32>
// CHECK-NEXT: return %alloc : memref<?xf32>
func.func @negative_size_stays() -> memref<?xf32> {
  %n = arith.constant -1 : index
  %a = memref.alloc(%n) : memref<?xf32>
  return %a : memref<?xf32>
}

// CHECK-LABEL: func.func @never_read(
// CHECK-NEXT: return
func.func @never_read(%x: f32) {
  %a = memref.alloc() : memref<f32>
  memref.store %x, %a[] : memref<f32>
  memref.dealloc %a : memref<f32>
  return
}

// CHECK-LABEL: func.func @escapes_by_a_store(
// CHECK-NEXT: %alloc = memref.alloc() : memref<f32>
// CHECK-NEXT: memref.store %alloc, %arg0[] : memref<memref<f32>>
// CHECK-NEXT: return
func.func @escapes_by_a_store(%slot: memref<memref<f32>>) {
  %a = memref.alloc() : memref<f32>
  memref.store %a, %slot[] : memref<memref<f32>>
  return
}

// CHECK-LABEL: func.func @unread_realloc_still_frees(
// CHECK-NEXT: memref.dealloc %arg0 : memref<2xf32>
// CHECK-NEXT: return
func.func @unread_realloc_still_frees(%a: memref<2xf32>) {
  %b = memref.realloc %a : memref<2xf32> to memref<4xf32>
  memref.dealloc %b : memref<4xf32>
  return
}

// CHECK-LABEL: func.func @accesses_skip_casts(
// CHECK-NEXT: %0 = memref.load %arg0[%arg2] : memref<4xf32>
// CHECK-NEXT: memref.store %0, %arg0[%arg2] : memref<4xf32>
// CHECK-NEXT: %1 = memref.atomic_rmw addf %0, %arg0[%arg2] : (f32, memref<4xf32>) -> f32
// CHECK-NEXT: memref.copy %arg0, %arg1 : memref<4xf32> to memref<4xf32>
// CHECK-NEXT: memref.dealloc %arg0 : memref<4xf32>
// CHECK-NEXT: return
func.func @accesses_skip_casts(%a: memref<4xf32>, %b: memref<4xf32>, %i: index) {
  %c = memref.cast %a : memref<4xf32> to memref<?xf32>
  %x = memref.load %c[%i] : memref<?xf32>
  memref.store %x, %c[%i] : memref<?xf32>
  %y = memref.atomic_rmw addf %x, %c[%i] : (f32, memref<?xf32>) -> f32
  memref.copy %c, %b : memref<?xf32> to memref<4xf32>
  memref.dealloc %c : memref<?xf32>
  return
}

// CHECK-LABEL: func.func @needed_casts(
// CHECK-NEXT: %cast = memref.cast %arg0 : memref<*xf32> to memref<?xf32>
// CHECK-NEXT: %0 = memref.load %cast[%arg3] : memref<?xf32>
// CHECK-NEXT: %cast_0 = memref.cast %arg1 : memref<4xf32> to memref<?xf32>
// CHECK-NEXT: memref.store %cast_0, %arg2[] : memref<memref<?xf32>>
// CHECK-NEXT: return %0 : f32
func.func @needed_casts(%a: memref<*xf32>, %b: memref<4xf32>, %slot: memref<memref<?xf32>>, %i: index) -> f32 {
  %c = memref.cast %a : memref<*xf32> to memref<?xf32>
  %x = memref.load %c[%i] : memref<?xf32>
  %d = memref.cast %b : memref<4xf32> to memref<?xf32>
  memref.store %d, %slot[] : memref<memref<?xf32>>
  return %x : f32
}

// CHECK-LABEL: func.func @idle_copies(
// CHECK-NEXT: memref.copy %arg0, %arg2 : memref<4xf32> to memref<?xf32>
// CHECK-NEXT: return
func.func @idle_copies(%a: memref<4xf32>, %b: memref<0xf32>, %c: memref<?xf32>) {
  memref.copy %a, %a : memref<4xf32> to memref<4xf32>
  memref.copy %b, %c : memref<0xf32> to memref<?xf32>
  memref.copy %a, %c : memref<4xf32> to memref<?xf32>
  return
}

// CHECK-LABEL: func.func @scope_with_nothing_to_free(
// CHECK-NEXT: %0 = memref.load %arg0[] : memref<f32>
// CHECK-NEXT: call @use(%arg0) : (memref<f32>) -> ()
// CHECK-NEXT: return %0 : f32
func.func @scope_with_nothing_to_free(%a: memref<f32>) -> f32 {
  %x = memref.alloca_scope -> (f32) {
    %y = memref.load %a[] : memref<f32>
    memref.alloca_scope.return %y : f32
  }
  func.call @use(%a) : (memref<f32>) -> ()
  return %x : f32
}

// CHECK-LABEL: func.func @scope_that_ends_with_the_function(
// CHECK-NEXT: %alloca = memref.alloca() : memref<f32>
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT:   func.call @use(%alloca) : (memref<f32>) -> ()
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @scope_that_ends_with_the_function(%c: i1) {
  scf.if %c {
    memref.alloca_scope {
      %a = memref.alloca() : memref<f32>
      func.call @use(%a) : (memref<f32>) -> ()
    }
  }
  return
}

// CHECK-LABEL: func.func @scope_in_a_loop_stays(
// CHECK-NEXT: affine.for %arg1 = 0 to %arg0 {
// CHECK-NEXT:   memref.alloca_scope  {
// CHECK-NEXT:     %alloca = memref.alloca() : memref<f32>
// CHECK-NEXT:     func.call @use(%alloca) : (memref<f32>) -> ()
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @scope_in_a_loop_stays(%n: index) {
  affine.for %i = 0 to %n {
    memref.alloca_scope {
      %a = memref.alloca() : memref<f32>
      func.call @use(%a) : (memref<f32>) -> ()
    }
  }
  return
}

// CHECK-LABEL: func.func @known_sizes(
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %dim = memref.dim %arg0, %c1 : memref<4x?xf32>
// CHECK-NEXT: return %c4, %dim, %arg1, %arg1, %c2 : index, index, index, index, index
func.func @known_sizes(%a: memref<4x?xf32>, %n: index) -> (index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = memref.dim %a, %c0 : memref<4x?xf32>
  %1 = memref.dim %a, %c1 : memref<4x?xf32>
  %b = memref.alloc(%n) : memref<4x?xf32>
  %2 = memref.dim %b, %c1 : memref<4x?xf32>
  %row = memref.subview %a[0, 0] [1, %n] [1, 1] : memref<4x?xf32> to memref<?xf32, strided<[1]>>
  %3 = memref.dim %row, %c0 : memref<?xf32, strided<[1]>>
  %4 = memref.rank %a : memref<4x?xf32>
  return %0, %1, %2, %3, %4 : index, index, index, index, index
}

// CHECK-LABEL: func.func @shape_is_read_before_it_changes(
// CHECK-NEXT: %0 = memref.load %arg1[%arg2] : memref<?xi32>
// CHECK-NEXT: %1 = arith.index_cast %0 : i32 to index
// CHECK-NEXT: memref.store %arg3, %arg1[%arg2] : memref<?xi32>
// CHECK-NEXT: return %1 : index
func.func @shape_is_read_before_it_changes(%a: memref<*xf32>, %shape: memref<?xi32>, %i: index, %x: i32) -> index {
  %b = memref.reshape %a(%shape) : (memref<*xf32>, memref<?xi32>) -> memref<*xf32>
  memref.store %x, %shape[%i] : memref<?xi32>
  %n = memref.dim %b, %i : memref<*xf32>
  return %n : index
}

// CHECK-LABEL: func.func @guarded_size_is_not_read_early(
// CHECK-NEXT: %reshape = memref.reshape %arg0(%arg1) : (memref<*xf32>, memref<?xindex>) -> memref<*xf32>
// CHECK-NEXT: scf.if %arg3 {
// CHECK-NEXT:   %dim = memref.dim %reshape, %arg2 : memref<*xf32>
// CHECK-NEXT:   vector.print %dim : index
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @guarded_size_is_not_read_early(%a: memref<*xf32>, %shape: memref<?xindex>, %i: index, %c: i1) {
  %b = memref.reshape %a(%shape) : (memref<*xf32>, memref<?xindex>) -> memref<*xf32>
  scf.if %c {
    %n = memref.dim %b, %i : memref<*xf32>
    vector.print %n : index
  }
  return
}

// CHECK-LABEL: func.func @known_metadata(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<4x?xf32> -> memref<f32>, index, index, index, index, index
// CHECK-NEXT: return %c0, %c4, %sizes#1 : index, index, index
func.func @known_metadata(%a: memref<4x?xf32>) -> (index, index, index) {
  %b = memref.cast %a : memref<4x?xf32> to memref<?x?xf32>
  %m:6 = memref.extract_strided_metadata %b : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
  return %m#1, %m#2, %m#3 : index, index, index
}
