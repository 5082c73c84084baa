// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @f(%n: index) {
  // expected-error @below {{incorrect number of dynamic sizes, has 1, expected 0}}
  %0 = memref.alloc(%n) : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{symbol operand count does not equal memref symbol count: expected 1, got 0}}
  %0 = memref.alloc() : memref<4xf32, strided<[?]>>
  return
}

// -----

func.func @f() {
  // expected-error @below {{attribute 'alignment' failed to satisfy constraint: 64-bit signless integer attribute whose value is positive and whose value is a power of two > 0}}
  %0 = "memref.alloc"() <{alignment = 3, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<f32>
  return
}

// -----

// expected-error @below {{requires an ancestor op with AutomaticAllocationScope trait}}
%0 = memref.alloca() : memref<f32>

// -----

func.func @f(%o: memref<4xf32, strided<[2]>>) {
  // expected-error @below {{unsupported layout for source memref type 'memref<4xf32, strided<[2]>>'}}
  %0 = memref.realloc %o : memref<4xf32, strided<[2]>> to memref<8xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{different memory spaces specified for source memref type 'memref<4xf32>' and result memref type 'memref<8xf32, 1>'}}
  %0 = memref.realloc %a : memref<4xf32> to memref<8xf32, 1>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{different element types specified for source memref type 'memref<4xf32>' and result memref type 'memref<8xi32>'}}
  %0 = memref.realloc %a : memref<4xf32> to memref<8xi32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{missing dimension operand for result type 'memref<?xf32>'}}
  %0 = memref.realloc %a : memref<4xf32> to memref<?xf32>
  return
}

// -----

func.func @f(%n: index, %a: memref<4xf32>) {
  // expected-error @below {{unnecessary dimension operand for result type 'memref<8xf32>'}}
  %0 = memref.realloc %a(%n) : memref<4xf32> to memref<8xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{incorrect number of indices for load, expected 1 but got 0}}
  %0 = memref.load %a[] : memref<4xf32>
  return
}

// -----

func.func @f(%x: f32, %a: memref<4xf32>) {
  // expected-error @below {{store index operand count not equal to memref rank}}
  memref.store %x, %a[] : memref<4xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{too few indices}}
  memref.prefetch %a[], read, locality<0>, data : memref<4xf32>
  return
}

// -----

func.func @f(%i: index, %a: memref<4xf32>) {
  // expected-error @below {{rw specifier has to be 'read' or 'write'}}
  memref.prefetch %a[%i], modify, locality<0>, data : memref<4xf32>
  return
}

// -----

func.func @f(%i: index, %a: memref<4xf32>) {
  // expected-error @below {{attribute 'localityHint' failed to satisfy constraint: 32-bit signless integer attribute whose minimum value is 0 whose maximum value is 3}}
  memref.prefetch %a[%i], read, locality<4>, data : memref<4xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<8xi8>) {
  // expected-error @below {{requires the same element type for all operands}}
  memref.copy %a, %b : memref<4xf32> to memref<8xi8>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %m: memref<2x4xf32>) {
  // expected-error @below {{requires the same shape for all operands}}
  memref.copy %a, %m : memref<4xf32> to memref<2x4xf32>
  return
}

// -----

func.func @f(%x: f32, %a: memref<4xf32>) {
  // expected-error @below {{expects the number of subscripts to be equal to memref rank}}
  %0 = memref.atomic_rmw addf %x, %a[] : (f32, memref<4xf32>) -> f32
  return
}

// -----

func.func @f(%i: index, %x: f32, %a: memref<4xf32>) {
  // expected-error @below {{with kind 'addi' expects an integer type}}
  %0 = memref.atomic_rmw addi %x, %a[%i] : (f32, memref<4xf32>) -> f32
  return
}

// -----

func.func @f(%k: i32, %t: memref<i32>) {
  // expected-error @below {{with kind 'mulf' expects a floating-point type}}
  %0 = memref.atomic_rmw mulf %k, %t[] : (i32, memref<i32>) -> i32
  return
}

// -----

func.func @f(%k: i32, %t: memref<i32>) {
  // expected-error @below {{expected single number of entry block arguments}}
  %0 = memref.generic_atomic_rmw %t[] : memref<i32> {
    memref.atomic_yield %k : i32
  }
  return
}

// -----

func.func @f(%k: i32, %t: memref<i32>) {
  // expected-error @below {{expected block argument of the same type result type}}
  %0 = memref.generic_atomic_rmw %t[] : memref<i32> {
  ^bb0(%old: f32):
    memref.atomic_yield %k : i32
  }
  return
}

// -----

func.func @f(%x: f32, %t: memref<i32>) {
  %0 = memref.generic_atomic_rmw %t[] : memref<i32> {
  ^bb0(%old: i32):
    // expected-error @below {{types mismatch between yield op: 'f32' and its parent: 'i32'}}
    memref.atomic_yield %x : f32
  }
  return
}

// -----

func.func @f(%t: memref<i32>) {
  %0 = memref.generic_atomic_rmw %t[] : memref<i32> {
  ^bb0(%old: i32):
    // expected-error @below {{body of 'memref.generic_atomic_rmw' should contain only operations with no side effects}}
    %1 = memref.load %t[] : memref<i32>
    memref.atomic_yield %1 : i32
  }
  return
}

// -----

func.func @f(%n: index, %t: memref<i32>) {
  // expected-error @below {{expected at least 4 operands}}
  "memref.dma_start"(%t, %t, %n) : (memref<i32>, memref<i32>, index) -> ()
  return
}

// -----

func.func @f(%n: index, %t: memref<i32>) {
  // expected-error @below {{expected source to be of memref type}}
  "memref.dma_start"(%n, %t, %n, %t) : (index, memref<i32>, index, memref<i32>) -> ()
  return
}

// -----

func.func @f(%n: index, %k: i32, %a: memref<4xf32>, %t: memref<i32>) {
  // expected-error @below {{expected source indices to be of index type}}
  "memref.dma_start"(%a, %k, %t, %n, %t) : (memref<4xf32>, i32, memref<i32>, index, memref<i32>) -> ()
  return
}

// -----

func.func @f(%k: i32, %t: memref<i32>) {
  // expected-error @below {{expected num elements to be of index type}}
  "memref.dma_start"(%t, %t, %k, %t) : (memref<i32>, memref<i32>, i32, memref<i32>) -> ()
  return
}

// -----

func.func @f(%n: index, %t: memref<i32>) {
  // expected-error @below {{incorrect number of operands}}
  "memref.dma_start"(%t, %t, %n, %t, %n) : (memref<i32>, memref<i32>, index, memref<i32>, index) -> ()
  return
}

// -----

func.func @f(%i: index, %n: index, %t: memref<i32>) {
  // expected-error @below {{expected tagIndices to have the same number of elements as the tagMemRef rank, expected 0, but got 1}}
  memref.dma_wait %t[%i], %n : memref<i32>
  return
}

// -----

func.func @f(%o: memref<4xf32, strided<[2]>>) {
  // expected-error @below {{operand type 'memref<4xf32, strided<[2]>>' and result type 'memref<4xf32>' are cast incompatible}}
  %0 = memref.cast %o : memref<4xf32, strided<[2]>> to memref<4xf32>
  return
}

// -----

func.func @f(%u: memref<*xf32>) {
  // expected-error @below {{operand type 'memref<*xf32>' and result type 'memref<*xf32>' are cast incompatible}}
  %0 = memref.cast %u : memref<*xf32> to memref<*xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{operand type 'memref<4xf32>' and result type 'memref<5xf32>' are cast incompatible}}
  %0 = memref.cast %a : memref<4xf32> to memref<5xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{operand type 'memref<4xf32>' and result type 'memref<?xf32, 1>' are cast incompatible}}
  %0 = memref.memory_space_cast %a : memref<4xf32> to memref<?xf32, 1>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{alignment must be power of 2}}
  %0 = memref.assume_alignment %a, 12 : memref<4xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{operand types and result types must match}}
  %0 = "memref.distinct_objects"(%a) : (memref<4xf32>) -> memref<?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected at least one operand}}
  "memref.distinct_objects"() : () -> ()
  return
}

// -----

func.func @f(%i: index, %t: memref<i32>) {
  // expected-error @below {{operand #0 must be unranked.memref of any type values or non-0-ranked.memref of any type values, but got 'memref<i32>'}}
  %0 = memref.dim %t, %i : memref<i32>
  return
}

// -----

func.func @f(%t: memref<i32>) {
  // expected-error @below {{inferred type(s) 'memref<i32>', 'index' are incompatible with return type(s) of operation 'memref<f32>', 'index'}}
  %0:2 = memref.extract_strided_metadata %t : memref<i32> -> memref<f32>, index
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{expected 1 offset values, got 2}}
  %0 = memref.subview %a[0, 0] [1, 1] [1, 1] : memref<4xf32> to memref<1xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{expected mixed sizes rank to match mixed strides rank (2 vs 1) so the rank of the result type is well-formed.}}
  %0 = memref.subview %a[0] [1, 1] [1] : memref<4xf32> to memref<1xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{expected offsets to be non-negative, but got -1}}
  %0 = memref.subview %a[-1] [1] [1] : memref<4xf32> to memref<1xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{different memory spaces specified for base memref type 'memref<4xf32>' and subview memref type 'memref<2xf32, 1>'}}
  %0 = memref.subview %a[0] [2] [1] : memref<4xf32> to memref<2xf32, 1>
  return
}

// -----

func.func @f(%w: memref<4xf32, affine_map<(d0) -> (d0 floordiv 2)>>) {
  // expected-error @below {{base type 'memref<4xf32, affine_map<(d0) -> (d0 floordiv 2)>>' is not strided}}
  %0 = memref.subview %w[0] [2] [1] : memref<4xf32, affine_map<(d0) -> (d0 floordiv 2)>> to memref<2xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{expected result rank to be smaller or equal to the source rank, but got 'memref<1x2xf32>'}}
  %0 = memref.subview %a[0] [2] [1] : memref<4xf32> to memref<1x2xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{expected result type to be 'memref<2xf32, strided<[1]>>' or a rank-reduced version. (mismatch of result sizes), but got 'memref<3xf32>'}}
  %0 = memref.subview %a[0] [2] [1] : memref<4xf32> to memref<3xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{expected result element type to be 'f32', but got 'memref<2xi32>'}}
  %0 = memref.subview %a[0] [2] [1] : memref<4xf32> to memref<2xi32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{expected result type to be 'memref<2xf32, strided<[1], offset: 1>>' or a rank-reduced version. (mismatch of result layout), but got 'memref<2xf32>'}}
  %0 = memref.subview %a[1] [2] [1] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{offset 0 is out-of-bounds: 4 >= 4}}
  %0 = memref.subview %a[4] [1] [1] : memref<4xf32> to memref<1xf32, strided<[1], offset: 4>>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{slice along dimension 0 runs out-of-bounds: 4 >= 4}}
  %0 = memref.subview %a[0] [3] [2] : memref<4xf32> to memref<3xf32, strided<[2]>>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{different element types specified for source type 'memref<4xf32>' and result memref type 'memref<2xi32>'}}
  %0 = memref.reinterpret_cast %a to offset: [0], sizes: [2], strides: [1] : memref<4xf32> to memref<2xi32>
  return
}

// -----

func.func @f(%n: index, %a: memref<4xf32>) {
  // expected-error @below {{expected result type with size = dynamic instead of 2 in dim = 0}}
  %0 = memref.reinterpret_cast %a to offset: [0], sizes: [%n], strides: [1] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{expected result type with offset = 1 instead of 0}}
  %0 = memref.reinterpret_cast %a to offset: [1], sizes: [2], strides: [1] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{expected result type with stride = 2 instead of 1 in dim = 0}}
  %0 = memref.reinterpret_cast %a to offset: [0], sizes: [2], strides: [2] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%i: index, %b: memref<8xi8>) {
  // expected-error @below {{unsupported map for result memref type 'memref<1xf32, strided<[2]>>'}}
  %0 = memref.view %b[%i][] : memref<8xi8> to memref<1xf32, strided<[2]>>
  return
}

// -----

func.func @f(%i: index, %b: memref<8xi8>) {
  // expected-error @below {{different memory spaces specified for base memref type 'memref<8xi8>' and view memref type 'memref<f32, 1>'}}
  %0 = memref.view %b[%i][] : memref<8xi8> to memref<f32, 1>
  return
}

// -----

func.func @f(%i: index, %b: memref<8xi8>) {
  // expected-error @below {{incorrect number of dynamic sizes, has 0, expected 1}}
  %0 = memref.view %b[%i][] : memref<8xi8> to memref<?xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %s: memref<2xindex>) {
  // expected-error @below {{element types of source and destination memref types should be the same}}
  %0 = memref.reshape %a(%s) : (memref<4xf32>, memref<2xindex>) -> memref<?x?xi32>
  return
}

// -----

func.func @f(%s: memref<2xindex>, %o: memref<4xf32, strided<[2]>>) {
  // expected-error @below {{source memref type should have identity affine map}}
  %0 = memref.reshape %o(%s) : (memref<4xf32, strided<[2]>>, memref<2xindex>) -> memref<?x?xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %ds: memref<?xindex>) {
  // expected-error @below {{cannot use shape operand with dynamic length to reshape to statically-ranked memref type}}
  %0 = memref.reshape %a(%ds) : (memref<4xf32>, memref<?xindex>) -> memref<?xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %s: memref<2xindex>) {
  // expected-error @below {{length of shape operand differs from the result's memref rank}}
  %0 = memref.reshape %a(%s) : (memref<4xf32>, memref<2xindex>) -> memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{expected a permutation map}}
  %0 = memref.transpose %m (i, j) -> (i, i) : memref<2x4xf32> to memref<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{expected a permutation map of same rank as the input}}
  %0 = memref.transpose %m (i) -> (i) : memref<2x4xf32> to memref<2x4xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{result type 'memref<4x2xf32>' is not equivalent to the canonical transposed input type 'memref<4x2xf32, strided<[1, 4]>>'}}
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<2x4xf32> to memref<4x2xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{has source rank 1 and result rank 2. This is not a collapse (1 < 2).}}
  %0 = memref.collapse_shape %a [[0], [0]] : memref<4xf32> into memref<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{invalid number of reassociation groups: found 2, expected 1}}
  %0 = memref.collapse_shape %m [[0], [1]] : memref<2x4xf32> into memref<8xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{reassociation indices must be contiguous}}
  %0 = memref.collapse_shape %m [[1, 0]] : memref<2x4xf32> into memref<8xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{reassociation index 2 is out of bounds}}
  %0 = memref.collapse_shape %m [[0, 1, 2]] : memref<2x4xf32> into memref<8xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{collapsed dim (0) must be dynamic if and only if reassociation group is dynamic}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x4xf32> into memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{collapsed dim size (9) must equal reassociation group size (8)}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x4xf32> into memref<9xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{rank 0 memrefs can only be extended/collapsed with/from ones}}
  %0 = memref.collapse_shape %m [] : memref<2x4xf32> into memref<f32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{expanded rank (2) inconsistent with number of reassociation indices (1)}}
  %0 = memref.collapse_shape %m [[0]] : memref<2x4xf32> into memref<2xf32>
  return
}

// -----

func.func @f(%g: memref<2x4xf32, strided<[8, 1]>>) {
  // expected-error @below {{invalid source layout map or collapsing non-contiguous dims}}
  %0 = memref.collapse_shape %g [[0, 1]] : memref<2x4xf32, strided<[8, 1]>> into memref<8xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{expected collapsed type to be 'memref<8xf32>' but found 'memref<8xf32, 1>'}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x4xf32> into memref<8xf32, 1>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @below {{has source rank 2 and result rank 1. This is not an expansion (2 > 1).}}
  %0 = memref.expand_shape %m [[0], [1]] output_shape [8] : memref<2x4xf32> into memref<8xf32>
  return
}

// -----

func.func @f(%o: memref<4xf32, strided<[2]>>) {
  // expected-error @below {{expected expanded type to be 'memref<2x2xf32, strided<[4, 2]>>' but found 'memref<2x2xf32>'}}
  %0 = memref.expand_shape %o [[0, 1]] output_shape [2, 2] : memref<4xf32, strided<[2]>> into memref<2x2xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{expected number of static shape bounds to be equal to the output rank (2) but found 1 inputs instead}}
  %0 = memref.expand_shape %a [[0, 1]] output_shape [4] : memref<4xf32> into memref<2x2xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{invalid output shape provided at pos 0}}
  %0 = memref.expand_shape %a [[0, 1]] output_shape [4, 1] : memref<4xf32> into memref<2x2xf32>
  return
}

// -----

// expected-error @below {{type should be static shaped memref, but got 'memref<?xf32>'}}
memref.global @g : memref<?xf32>

// -----

// expected-error @below {{initial value should be a unit or elements attribute}}
memref.global @g : memref<f32> = "text"

// -----

// expected-error @below {{initial value element expected to be of type 'f32', but was of type 'i32'}}
"memref.global"() <{sym_name = "g", type = memref<f32>, initial_value = dense<1> : tensor<i32>}> : () -> ()

// -----

// expected-error @below {{initial value shape expected to be 2 but was 3}}
"memref.global"() <{sym_name = "g", type = memref<2xi32>, initial_value = dense<1> : tensor<3xi32>}> : () -> ()

// -----

// expected-error @below {{'missing' does not reference a valid global memref}}
%0 = memref.get_global @missing : memref<f32>

// -----

memref.global @g : memref<f32>
// expected-error @below {{result type 'memref<i32>' does not match type 'memref<f32>' of the global memref @g}}
%0 = memref.get_global @g : memref<i32>
