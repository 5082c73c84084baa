// RUN: xopt %s --check-passes '--one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map buffer-alignment=0' | FileCheck %s
// RUN: xopt %s --one-shot-bufferize=bufferize-function-boundaries --remarks 2>&1 | FileCheck %s --check-prefix=WHY

!t = tensor<4xi32>

// CHECK-LABEL: func.func @in_place(%arg0: memref<4xi32>, %arg1: i32, %arg2: index) -> memref<4xi32>
// CHECK-NEXT: %0 = memref.load %arg0[%arg2] : memref<4xi32>
// CHECK-NEXT: %1 = arith.addi %0, %arg1 : i32
// CHECK-NEXT: memref.store %1, %arg0[%arg2] : memref<4xi32>
// CHECK-NEXT: return %arg0 : memref<4xi32>
func.func @in_place(%t: !t, %x: i32, %i: index) -> !t {
  %old = tensor.extract %t[%i] : !t
  %sum = arith.addi %old, %x : i32
  %new = tensor.insert %sum into %t[%i] : !t
  return %new : !t
}

// WHY-NOT: remark
// WHY: remark: operand #1 is copied: the 'tensor.extract' in line {{[0-9]+}} still needs its elements
// CHECK-LABEL: func.func @read_later(%arg0: memref<4xi32>, %arg1: i32, %arg2: index) -> (memref<4xi32>, i32)
// CHECK-NEXT: %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT: memref.copy %arg0, %alloc : memref<4xi32> to memref<4xi32>
// CHECK-NEXT: memref.store %arg1, %alloc[%arg2] : memref<4xi32>
// CHECK-NEXT: %0 = memref.load %arg0[%arg2] : memref<4xi32>
// CHECK-NEXT: return %alloc, %0 : memref<4xi32>, i32
func.func @read_later(%t: !t, %x: i32, %i: index) -> (!t, i32) {
  %new = tensor.insert %x into %t[%i] : !t
  %old = tensor.extract %t[%i] : !t
  return %new, %old : !t, i32
}

// CHECK-LABEL: func.func @constant_is_copied(%arg0: i32, %arg1: index) -> memref<4xi32>
// CHECK-NEXT: %0 = memref.get_global @__constant_4xi32 : memref<4xi32>
// CHECK-NEXT: %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT: memref.copy %0, %alloc : memref<4xi32> to memref<4xi32>
// CHECK-NEXT: memref.store %arg0, %alloc[%arg1] : memref<4xi32>
// CHECK-NEXT: return %alloc : memref<4xi32>
func.func @constant_is_copied(%x: i32, %i: index) -> !t {
  %t = arith.constant dense<[1, 2, 3, 4]> : !t
  %new = tensor.insert %x into %t[%i] : !t
  return %new : !t
}

// What is all overwritten needs a new buffer, and no copy.
// CHECK-LABEL: func.func @overwritten(%arg0: memref<4xi32>, %arg1: i32) -> (memref<4xi32>, memref<4xi32>)
// CHECK-NEXT: %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT: linalg.fill ins(%arg1 : i32) outs(%alloc : memref<4xi32>)
// CHECK-NEXT: return %arg0, %alloc : memref<4xi32>, memref<4xi32>
func.func @overwritten(%t: !t, %x: i32) -> (!t, !t) {
  %new = linalg.fill ins(%x : i32) outs(%t : !t) -> !t
  return %t, %new : !t, !t
}

// CHECK-LABEL: func.func @part_in_place(%arg0: memref<4xi32>, %arg1: i32) -> memref<4xi32>
// CHECK-NEXT: %subview = memref.subview %arg0[1] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 1>>
// CHECK-NEXT: linalg.fill ins(%arg1 : i32) outs(%subview : memref<2xi32, strided<[1], offset: 1>>)
// CHECK-NEXT: return %arg0 : memref<4xi32>
func.func @part_in_place(%t: !t, %x: i32) -> !t {
  %part = tensor.extract_slice %t[1] [2] [1] : !t to tensor<2xi32>
  %new = linalg.fill ins(%x : i32) outs(%part : tensor<2xi32>) -> tensor<2xi32>
  %all = tensor.insert_slice %new into %t[1] [2] [1] : tensor<2xi32> into !t
  return %all : !t
}

// CHECK-LABEL: func.func @parts_overlap(%arg0: memref<4xi32>) -> memref<4xi32>
// CHECK-NEXT: %subview = memref.subview %arg0[0] [3] [1] : memref<4xi32> to memref<3xi32, strided<[1]>>
// CHECK-NEXT: %alloc = memref.alloc() : memref<3xi32>
// CHECK-NEXT: memref.copy %subview, %alloc : memref<3xi32, strided<[1]>> to memref<3xi32>
// CHECK-NEXT: %subview_0 = memref.subview %arg0[1] [3] [1] : memref<4xi32> to memref<3xi32, strided<[1], offset: 1>>
// CHECK-NEXT: memref.copy %alloc, %subview_0 : memref<3xi32> to memref<3xi32, strided<[1], offset: 1>>
// CHECK-NEXT: return %arg0 : memref<4xi32>
func.func @parts_overlap(%t: !t) -> !t {
  %part = tensor.extract_slice %t[0] [3] [1] : !t to tensor<3xi32>
  %all = tensor.insert_slice %part into %t[1] [3] [1] : tensor<3xi32> into !t
  return %all : !t
}

// CHECK-LABEL: func.func @elementwise(%arg0: memref<2x2xi32>, %arg1: memref<2x2xi32>) -> (memref<2x2xi32>, memref<2x2xi32>)
// CHECK-NEXT: linalg.add ins(%arg0, %arg0 : memref<2x2xi32>, memref<2x2xi32>) outs(%arg0 : memref<2x2xi32>)
// CHECK-NEXT: %alloc = memref.alloc() : memref<2x2xi32>
// CHECK-NEXT: linalg.transpose ins(%arg1 : memref<2x2xi32>) outs(%alloc : memref<2x2xi32>) permutation = [1, 0] 
// CHECK-NEXT: return %arg0, %alloc : memref<2x2xi32>, memref<2x2xi32>
func.func @elementwise(%t: tensor<2x2xi32>, %u: tensor<2x2xi32>) -> (tensor<2x2xi32>, tensor<2x2xi32>) {
  %same = linalg.add ins(%t, %t : tensor<2x2xi32>, tensor<2x2xi32>) outs(%t : tensor<2x2xi32>) -> tensor<2x2xi32>
  %moved = linalg.transpose ins(%u : tensor<2x2xi32>) outs(%u : tensor<2x2xi32>) permutation = [1, 0]
  return %same, %moved : tensor<2x2xi32>, tensor<2x2xi32>
}

// CHECK-LABEL: func.func @carried(%arg0: memref<4xi32>, %arg1: i32, %arg2: index) -> memref<4xi32>
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = scf.for %arg3 = %c0 to %arg2 step %c1 iter_args(%arg4 = %arg0) -> (memref<4xi32>) {
// CHECK-NEXT:   memref.store %arg1, %arg4[%arg3] : memref<4xi32>
// CHECK-NEXT:   scf.yield %arg4 : memref<4xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : memref<4xi32>
func.func @carried(%t: !t, %x: i32, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t) -> !t {
    %b = tensor.insert %x into %a[%i] : !t
    scf.yield %b : !t
  }
  return %r : !t
}

// The next iteration reads what this one would overwrite.
// CHECK-LABEL: func.func @written_in_a_loop(%arg0: memref<4xi32>, %arg1: i32, %arg2: index)
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: scf.for %arg3 = %c0 to %arg2 step %c1 {
// CHECK-NEXT:   %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT:   memref.copy %arg0, %alloc : memref<4xi32> to memref<4xi32>
// CHECK-NEXT:   memref.store %arg1, %alloc[%arg3] : memref<4xi32>
// CHECK-NEXT:   %0 = memref.load %alloc[%c0] : memref<4xi32>
// CHECK-NEXT:   vector.print %0 : i32
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @written_in_a_loop(%t: !t, %x: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %b = tensor.insert %x into %t[%i] : !t
    %first = tensor.extract %b[%c0] : !t
    vector.print %first : i32
  }
  return
}

// CHECK-LABEL: func.func @callee_writes(%arg0: memref<4xi32>, %arg1: i32, %arg2: index) -> (memref<4xi32>, memref<4xi32>)
// CHECK-NEXT: %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT: memref.copy %arg0, %alloc : memref<4xi32> to memref<4xi32>
// CHECK-NEXT: %0 = call @in_place(%alloc, %arg1, %arg2) : (memref<4xi32>, i32, index) -> memref<4xi32>
// CHECK-NEXT: return %arg0, %0 : memref<4xi32>, memref<4xi32>
func.func @callee_writes(%t: !t, %x: i32, %i: index) -> (!t, !t) {
  %new = call @in_place(%t, %x, %i) : (!t, i32, index) -> !t
  return %t, %new : !t, !t
}

// CHECK-LABEL: func.func @explicit(%arg0: memref<4xi32>, %arg1: memref<4xi32>, %arg2: i32, %arg3: index)
// CHECK-NEXT: %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT: memref.copy %arg0, %alloc : memref<4xi32> to memref<4xi32>
// CHECK-NEXT: memref.store %arg2, %alloc[%arg3] : memref<4xi32>
// CHECK-NEXT: memref.copy %alloc, %arg1 : memref<4xi32> to memref<4xi32>
// CHECK-NEXT: memref.dealloc %alloc : memref<4xi32>
// CHECK-NEXT: return
func.func @explicit(%m: memref<4xi32>, %out: memref<4xi32>, %x: i32, %i: index) {
  %t = bufferization.to_tensor %m restrict writable : memref<4xi32> to !t
  %own = bufferization.alloc_tensor() copy(%t) : !t
  %new = tensor.insert %x into %own[%i] : !t
  bufferization.materialize_in_destination %new in writable %out : (!t, memref<4xi32>) -> ()
  bufferization.dealloc_tensor %own : !t
  return
}
