// RUN: xopt %s --check-passes --check-inputs=8 --lower-tensors=fuse | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

// CHECK: memref.global "private" constant @{{.*}} : memref<1x2x32xi32>

// The fill, the product and the square are one nest.
// CHECK-LABEL: @chain(
// CHECK: iter_args
// CHECK: affine.yield
// CHECK-NOT: affine.for
// CHECK: return
func.func @chain(%a: tensor<3x4xi32>, %b: tensor<4x5xi32>, %start: i32) -> tensor<3x5xi32> {
  %empty = tensor.empty() : tensor<3x5xi32>
  %filled = linalg.fill ins(%start : i32) outs(%empty : tensor<3x5xi32>) -> tensor<3x5xi32>
  %product = linalg.matmul ins(%a, %b : tensor<3x4xi32>, tensor<4x5xi32>) outs(%filled : tensor<3x5xi32>) -> tensor<3x5xi32>
  %squares = arith.muli %product, %product : tensor<3x5xi32>
  return %squares : tensor<3x5xi32>
}

// The product is needed in memory, and the squares that it reads are not made again for each column.
// CHECK-LABEL: @apart(
// CHECK: arith.muli
// CHECK: iter_args
// CHECK: affine.for
// CHECK: arith.addi
func.func @apart(%a: tensor<3x4xi32>, %b: tensor<4x5xi32>, %start: i32) -> (tensor<3x5xi32>, tensor<3x5xi32>) {
  %squares = arith.muli %a, %a : tensor<3x4xi32>
  %empty = tensor.empty() : tensor<3x5xi32>
  %filled = linalg.fill ins(%start : i32) outs(%empty : tensor<3x5xi32>) -> tensor<3x5xi32>
  %product = linalg.matmul ins(%squares, %b : tensor<3x4xi32>, tensor<4x5xi32>) outs(%filled : tensor<3x5xi32>) -> tensor<3x5xi32>
  %twice = arith.addi %product, %product : tensor<3x5xi32>
  return %product, %twice : tensor<3x5xi32>, tensor<3x5xi32>
}

// CHECK-LABEL: @constant_weights(
func.func @constant_weights(%a: tensor<3x2xi32>, %init: tensor<3x32xi32>) -> tensor<3x32xi32> {
  %stored = arith.constant dense<[[0, 3], [7, 10], [3, 6], [10, 2], [6, 9], [2, 5], [9, 1], [5, 8], [1, 4], [8, 0], [4, 7], [0, 3], [7, 10], [3, 6], [10, 2], [6, 9], [2, 5], [9, 1], [5, 8], [1, 4], [8, 0], [4, 7], [0, 3], [7, 10], [3, 6], [10, 2], [6, 9], [2, 5], [9, 1], [5, 8], [1, 4], [8, 0]]> : tensor<32x2xi32>
  %product = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%a, %stored : tensor<3x2xi32>, tensor<32x2xi32>) outs(%init : tensor<3x32xi32>) -> tensor<3x32xi32>
  return %product : tensor<3x32xi32>
}

// Of the two results that nothing uses, one goes. The other is needed for the third.
// CHECK-LABEL: @unused_results(
// CHECK-NOT: arith.xori
// CHECK: arith.maxsi
// CHECK-NOT: arith.xori
func.func @unused_results(%a: tensor<3x4xi32>, %init: tensor<3xi32>) -> tensor<3xi32> {
  %all:3 = linalg.generic {indexing_maps = [#all, #row, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<3x4xi32>) outs(%init, %init, %init : tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) {
  ^bb0(%x: i32, %parity: i32, %most: i32, %sum: i32):
    %0 = arith.xori %parity, %x : i32
    %1 = arith.maxsi %most, %x : i32
    %2 = arith.addi %sum, %1 : i32
    linalg.yield %0, %1, %2 : i32, i32, i32
  } -> (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>)
  return %all#2 : tensor<3xi32>
}
