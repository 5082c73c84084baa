// RUN: xopt %s --check-passes --convert-elementwise-to-linalg --linalg-fuse-elementwise-ops | FileCheck %s

!t = tensor<2x3xi32>
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

// CHECK-LABEL: func.func @chain(
// CHECK-NEXT: %c2_i32 = arith.constant 2 : i32
// CHECK-NEXT: %0 = tensor.empty() : tensor<2x3xi32>
// CHECK-NEXT: %1 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %arg1 : tensor<2x3xi32>, tensor<2x3xi32>) outs(%0 : tensor<2x3xi32>) {
// CHECK-NEXT: ^bb0(%in: i32, %in_0: i32, %out: i32):
// CHECK-NEXT:   %2 = arith.addi %in, %in_0 : i32
// CHECK-NEXT:   %3 = arith.muli %2, %c2_i32 : i32
// CHECK-NEXT:   %4 = arith.subi %3, %in : i32
// CHECK-NEXT:   linalg.yield %4 : i32
// CHECK-NEXT: } -> tensor<2x3xi32>
// CHECK-NEXT: return %1 : tensor<2x3xi32>
func.func @chain(%a: !t, %b: !t) -> !t {
  %twos = arith.constant dense<2> : !t
  %0 = arith.addi %a, %b : !t
  %1 = arith.muli %0, %twos : !t
  %2 = arith.subi %1, %a : !t
  return %2 : !t
}

// CHECK-LABEL: func.func @used_twice(
// CHECK-NEXT: %0 = tensor.empty() : tensor<2x3xi32>
// CHECK-NEXT: %1 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %arg1 : tensor<2x3xi32>, tensor<2x3xi32>) outs(%0 : tensor<2x3xi32>) {
// CHECK-NEXT: ^bb0(%in: i32, %in_0: i32, %out: i32):
// CHECK-NEXT:   %4 = arith.addi %in, %in_0 : i32
// CHECK-NEXT:   linalg.yield %4 : i32
// CHECK-NEXT: } -> tensor<2x3xi32>
// CHECK-NEXT: %2 = tensor.empty() : tensor<2x3xi32>
// CHECK-NEXT: %3 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%1, %arg0 : tensor<2x3xi32>, tensor<2x3xi32>) outs(%2 : tensor<2x3xi32>) {
// CHECK-NEXT: ^bb0(%in: i32, %in_0: i32, %out: i32):
// CHECK-NEXT:   %4 = arith.muli %in, %in_0 : i32
// CHECK-NEXT:   linalg.yield %4 : i32
// CHECK-NEXT: } -> tensor<2x3xi32>
// CHECK-NEXT: return %1, %3 : tensor<2x3xi32>, tensor<2x3xi32>
func.func @used_twice(%a: !t, %b: !t) -> (!t, !t) {
  %0 = arith.addi %a, %b : !t
  %1 = arith.muli %0, %a : !t
  return %0, %1 : !t, !t
}

// The product goes into the sum, and the sum into nothing.
// CHECK-LABEL: func.func @reduction(
// CHECK-NEXT: %0 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<2x3xi32>) outs(%arg1 : tensor<2xi32>) {
// CHECK-NEXT: ^bb0(%in: i32, %out: i32):
// CHECK-NEXT:   %3 = arith.muli %in, %in : i32
// CHECK-NEXT:   %4 = arith.addi %out, %3 : i32
// CHECK-NEXT:   linalg.yield %4 : i32
// CHECK-NEXT: } -> tensor<2xi32>
// CHECK-NEXT: %1 = tensor.empty() : tensor<2xi32>
// CHECK-NEXT: %2 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel"]} ins(%0, %arg1 : tensor<2xi32>, tensor<2xi32>) outs(%1 : tensor<2xi32>) {
// CHECK-NEXT: ^bb0(%in: i32, %in_0: i32, %out: i32):
// CHECK-NEXT:   %3 = arith.xori %in, %in_0 : i32
// CHECK-NEXT:   linalg.yield %3 : i32
// CHECK-NEXT: } -> tensor<2xi32>
// CHECK-NEXT: return %2 : tensor<2xi32>
func.func @reduction(%a: !t, %init: tensor<2xi32>) -> tensor<2xi32> {
  %squares = arith.muli %a, %a : !t
  %sums = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%squares : !t) outs(%init : tensor<2xi32>) {
  ^bb0(%x: i32, %sum: i32):
    %next = arith.addi %sum, %x : i32
    linalg.yield %next : i32
  } -> tensor<2xi32>
  %0 = arith.xori %sums, %init : tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: func.func @across_a_reshape(
// CHECK-NEXT: %expanded = tensor.expand_shape %arg1 {{\[}}[0, 1]] output_shape [2, 3] : tensor<6xi32> into tensor<2x3xi32>
// CHECK-NEXT: %0 = tensor.empty() : tensor<2x3xi32>
// CHECK-NEXT: %1 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %expanded : tensor<2x3xi32>, tensor<2x3xi32>) outs(%0 : tensor<2x3xi32>) {
// CHECK-NEXT: ^bb0(%in: i32, %in_0: i32, %out: i32):
// CHECK-NEXT:   %2 = arith.muli %in, %in : i32
// CHECK-NEXT:   %3 = arith.addi %2, %in_0 : i32
// CHECK-NEXT:   linalg.yield %3 : i32
// CHECK-NEXT: } -> tensor<2x3xi32>
// CHECK-NEXT: %collapsed = tensor.collapse_shape %1 {{\[}}[0, 1]] : tensor<2x3xi32> into tensor<6xi32>
// CHECK-NEXT: return %collapsed : tensor<6xi32>
func.func @across_a_reshape(%a: !t, %b: tensor<6xi32>) -> tensor<6xi32> {
  %0 = arith.muli %a, %a : !t
  %flat = tensor.collapse_shape %0 [[0, 1]] : !t into tensor<6xi32>
  %1 = arith.addi %flat, %b : tensor<6xi32>
  return %1 : tensor<6xi32>
}
