// RUN: xopt %s --check-passes --linalg-fold-unit-extent-dims --linalg-inline-scalar-operands --linalg-specialize-generic-ops --convert-tensor-to-linalg | FileCheck %s

#ik = affine_map<(b, i, j, k) -> (b, i, k)>
#kj = affine_map<(b, i, j, k) -> (k, j)>
#ij = affine_map<(b, i, j, k) -> (b, i, j)>
#all = affine_map<(i) -> (i)>

// CHECK-LABEL: func.func @product_in_a_batch_of_one(
// CHECK-NEXT: %collapsed = tensor.collapse_shape %arg0 {{\[}}[0, 1], [2]] : tensor<1x2x3xi32> into tensor<2x3xi32>
// CHECK-NEXT: %collapsed_0 = tensor.collapse_shape %arg2 {{\[}}[0, 1], [2]] : tensor<1x2x4xi32> into tensor<2x4xi32>
// CHECK-NEXT: %0 = linalg.matmul ins(%collapsed, %arg1 : tensor<2x3xi32>, tensor<3x4xi32>) outs(%collapsed_0 : tensor<2x4xi32>) -> tensor<2x4xi32>
// CHECK-NEXT: %expanded = tensor.expand_shape %0 {{\[}}[0, 1], [2]] output_shape [1, 2, 4] : tensor<2x4xi32> into tensor<1x2x4xi32>
// CHECK-NEXT: return %expanded : tensor<1x2x4xi32>
func.func @product_in_a_batch_of_one(%a: tensor<1x2x3xi32>, %b: tensor<3x4xi32>, %c: tensor<1x2x4xi32>) -> tensor<1x2x4xi32> {
  %0 = linalg.generic {indexing_maps = [#ik, #kj, #ij], iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<1x2x3xi32>, tensor<3x4xi32>) outs(%c : tensor<1x2x4xi32>) {
  ^bb0(%x: i32, %y: i32, %sum: i32):
    %product = arith.muli %x, %y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> tensor<1x2x4xi32>
  return %0 : tensor<1x2x4xi32>
}

// It takes the first from the second, so it is not `linalg.sub` of these inputs in this order.
// CHECK-LABEL: func.func @swapped(
// CHECK-NEXT: %0 = linalg.sub ins(%arg1, %arg0 : tensor<?xi32>, tensor<?xi32>) outs(%arg0 : tensor<?xi32>) -> tensor<?xi32>
// CHECK-NEXT: return %0 : tensor<?xi32>
func.func @swapped(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel"]}
      ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%a : tensor<?xi32>) {
  ^bb0(%x: i32, %y: i32, %old: i32):
    %next = arith.subi %y, %x : i32
    linalg.yield %next : i32
  } -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: func.func @one_element(
// CHECK-NEXT: %0 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%arg0 : tensor<4xi32>) outs(%arg0 : tensor<4xi32>) {
// CHECK-NEXT: ^bb0(%in: i32, %out: i32):
// CHECK-NEXT:   %extracted = tensor.extract %arg1[] : tensor<i32>
// CHECK-NEXT:   %1 = arith.shli %in, %extracted : i32
// CHECK-NEXT:   linalg.yield %1 : i32
// CHECK-NEXT: } -> tensor<4xi32>
// CHECK-NEXT: return %0 : tensor<4xi32>
func.func @one_element(%a: tensor<4xi32>, %scale: tensor<i32>) -> tensor<4xi32> {
  %0 = linalg.generic {indexing_maps = [#all, affine_map<(i) -> ()>, #all], iterator_types = ["parallel"]}
      ins(%a, %scale : tensor<4xi32>, tensor<i32>) outs(%a : tensor<4xi32>) {
  ^bb0(%x: i32, %y: i32, %old: i32):
    %next = arith.shli %x, %y : i32
    linalg.yield %next : i32
  } -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func.func @padding(
// CHECK-NEXT: %0 = tensor.empty() : tensor<5xi32>
// CHECK-NEXT: %1 = linalg.fill ins(%arg1 : i32) outs(%0 : tensor<5xi32>) -> tensor<5xi32>
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %arg0 into %1[1] [2] [1] : tensor<2xi32> into tensor<5xi32>
// CHECK-NEXT: return %inserted_slice : tensor<5xi32>
func.func @padding(%t: tensor<2xi32>, %x: i32) -> tensor<5xi32> {
  %0 = tensor.pad %t low[1] high[2] { ^bb0(%i: index): tensor.yield %x : i32 } : tensor<2xi32> to tensor<5xi32>
  return %0 : tensor<5xi32>
}
