// RUN: xopt %s --canonicalize --eliminate-empty-tensors --empty-tensor-to-alloc-tensor | FileCheck %s

!m = memref<4xi32>
!t = tensor<4xi32>

// CHECK-LABEL: func.func @there_and_back(%arg0: tensor<4xi32>, %arg1: memref<?xi32>) -> (tensor<4xi32>, index)
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %dim = memref.dim %arg1, %c0 : memref<?xi32>
// CHECK-NEXT: return %arg0, %dim : tensor<4xi32>, index
func.func @there_and_back(%t: !t, %m: memref<?xi32>) -> (!t, index) {
  %c0 = arith.constant 0 : index
  %buffer = bufferization.to_buffer %t : !t to !m
  %same = bufferization.to_tensor %buffer : !m to !t
  %tensor = bufferization.to_tensor %m : memref<?xi32> to tensor<?xi32>
  %size = tensor.dim %tensor, %c0 : tensor<?xi32>
  return %same, %size : !t, index
}

// CHECK-LABEL: func.func @written_between(%arg0: tensor<4xi32>, %arg1: i32, %arg2: index) -> tensor<4xi32>
// CHECK-NEXT: %0 = bufferization.to_buffer %arg0 : tensor<4xi32> to memref<4xi32>
// CHECK-NEXT: memref.store %arg1, %0[%arg2] : memref<4xi32>
// CHECK-NEXT: %1 = bufferization.to_tensor %0 : memref<4xi32> to tensor<4xi32>
// CHECK-NEXT: return %1 : tensor<4xi32>
func.func @written_between(%t: !t, %x: i32, %i: index) -> !t {
  %buffer = bufferization.to_buffer %t : !t to !m
  memref.store %x, %buffer[%i] : !m
  %other = bufferization.to_tensor %buffer : !m to !t
  return %other : !t
}

// CHECK-LABEL: func.func @clones(%arg0: memref<4xi32>, %arg1: memref<4xi32>) -> (memref<4xi32>, memref<4xi32>)
// CHECK-NEXT: %0 = bufferization.clone %arg1 : memref<4xi32> to memref<4xi32>
// CHECK-NEXT: return %arg0, %0 : memref<4xi32>, memref<4xi32>
func.func @clones(%last: !m, %kept: !m) -> (!m, !m) {
  %0 = bufferization.clone %last : !m to !m
  memref.dealloc %last : !m
  %1 = bufferization.clone %kept : !m to !m
  return %0, %1 : !m, !m
}

// CHECK-LABEL: func.func @unowned(%arg0: memref<4xi32>, %arg1: memref<4xi32>, %arg2: i1)
// CHECK-NEXT: bufferization.dealloc (%arg1 : memref<4xi32>) if (%arg2)
// CHECK-NEXT: return
func.func @unowned(%a: !m, %b: !m, %c: i1) {
  %false = arith.constant false
  bufferization.dealloc (%a, %b : !m, !m) if (%false, %c)
  return
}

// CHECK-LABEL: func.func @computed_in_its_place(%arg0: tensor<8xi32>, %arg1: i32) -> tensor<8xi32>
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[2] [4] [1] : tensor<8xi32> to tensor<4xi32>
// CHECK-NEXT: %0 = linalg.fill ins(%arg1 : i32) outs(%extracted_slice : tensor<4xi32>) -> tensor<4xi32>
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %0 into %arg0[2] [4] [1] : tensor<4xi32> into tensor<8xi32>
// CHECK-NEXT: return %inserted_slice : tensor<8xi32>
func.func @computed_in_its_place(%t: tensor<8xi32>, %x: i32) -> tensor<8xi32> {
  %e = tensor.empty() : !t
  %part = linalg.fill ins(%x : i32) outs(%e : !t) -> !t
  %all = tensor.insert_slice %part into %t[2] [4] [1] : !t into tensor<8xi32>
  return %all : tensor<8xi32>
}

// CHECK-LABEL: func.func @has_no_place(%arg0: i32) -> tensor<4xi32>
// CHECK-NEXT: %0 = bufferization.alloc_tensor() : tensor<4xi32>
// CHECK-NEXT: %1 = linalg.fill ins(%arg0 : i32) outs(%0 : tensor<4xi32>) -> tensor<4xi32>
// CHECK-NEXT: return %1 : tensor<4xi32>
func.func @has_no_place(%x: i32) -> !t {
  %e = tensor.empty() : !t
  %all = linalg.fill ins(%x : i32) outs(%e : !t) -> !t
  return %all : !t
}
