// RUN: xopt %s --check-passes '--linalg-tile=tile-sizes=2,2 fuse-producers' --canonicalize --cse --mlir-print-local-scope | FileCheck %s
// RUN: xopt %s --linalg-tile=tile-sizes=2,2 --remarks 2>&1 | FileCheck %s --check-prefix=WHY

// CHECK-LABEL: func.func @with_its_producer(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c5 = arith.constant 5 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %0 = scf.for %arg4 = %c0 to %c5 step %c2 iter_args(%arg5 = %arg2) -> (tensor<5x2xi32>) {
// CHECK-NEXT:   %1 = affine.min affine_map<()[s0] -> (-s0 + 5, 2)>()[%arg4]
// CHECK-NEXT:   %extracted_slice = tensor.extract_slice %arg5[%arg4, 0] [%1, 2] [1, 1] : tensor<5x2xi32> to tensor<?x2xi32>
// CHECK-NEXT:   %2 = linalg.fill ins(%arg3 : i32) outs(%extracted_slice : tensor<?x2xi32>) -> tensor<?x2xi32>
// CHECK-NEXT:   %extracted_slice_0 = tensor.extract_slice %arg0[%arg4, 0] [%1, 3] [1, 1] : tensor<5x3xi32> to tensor<?x3xi32>
// CHECK-NEXT:   %3 = linalg.matmul ins(%extracted_slice_0, %arg1 : tensor<?x3xi32>, tensor<3x2xi32>) outs(%2 : tensor<?x2xi32>) -> tensor<?x2xi32>
// CHECK-NEXT:   %inserted_slice = tensor.insert_slice %3 into %arg5[%arg4, 0] [%1, 2] [1, 1] : tensor<?x2xi32> into tensor<5x2xi32>
// CHECK-NEXT:   scf.yield %inserted_slice : tensor<5x2xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : tensor<5x2xi32>
func.func @with_its_producer(%a: tensor<5x3xi32>, %b: tensor<3x2xi32>, %c: tensor<5x2xi32>, %x: i32) -> tensor<5x2xi32> {
  %init = linalg.fill ins(%x : i32) outs(%c : tensor<5x2xi32>) -> tensor<5x2xi32>
  %0 = linalg.matmul ins(%a, %b : tensor<5x3xi32>, tensor<3x2xi32>) outs(%init : tensor<5x2xi32>) -> tensor<5x2xi32>
  return %0 : tensor<5x2xi32>
}

// Tiles of both loops would add the elements in another order.
// WHY: remark: not tiled: tiling any reduction but the first would change its order
// CHECK-LABEL: func.func @two_reductions(
// CHECK-NEXT: %reduced = linalg.reduce { arith.addf } ins(%arg0 : tensor<4x4xf32>) outs(%arg1 : tensor<f32>) dimensions = [0, 1] 
// CHECK-NEXT: return %reduced : tensor<f32>
func.func @two_reductions(%a: tensor<4x4xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.addf } ins(%a : tensor<4x4xf32>) outs(%init : tensor<f32>) dimensions = [0, 1]
  return %0 : tensor<f32>
}

// WHY: remark: not tiled: an operand has no elements
// CHECK-LABEL: func.func @no_elements(
// CHECK-NEXT: %reduced = linalg.reduce { arith.addi } ins(%arg0 : tensor<4x0xi32>) outs(%arg1 : tensor<4xi32>) dimensions = [1] 
// CHECK-NEXT: return %reduced : tensor<4xi32>
func.func @no_elements(%a: tensor<4x0xi32>, %init: tensor<4xi32>) -> tensor<4xi32> {
  %0 = linalg.reduce { arith.addi } ins(%a : tensor<4x0xi32>) outs(%init : tensor<4xi32>) dimensions = [1]
  return %0 : tensor<4xi32>
}
