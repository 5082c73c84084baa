// RUN: xopt %s --check-passes --fold-tensor-subset-ops --loop-invariant-subset-hoisting --resolve-shaped-type-result-dims --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @slice_of_slice(
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 * 2 + 1)>()[%arg1]
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[2, %0] [1, 2] [1, 6] : tensor<4x16xi32> to tensor<2xi32>
// CHECK-NEXT: return %extracted_slice : tensor<2xi32>
func.func @slice_of_slice(%t: tensor<4x16xi32>, %i: index) -> tensor<2xi32> {
  %row = tensor.extract_slice %t[2, 1] [1, 8] [1, 2] : tensor<4x16xi32> to tensor<8xi32>
  %part = tensor.extract_slice %row[%i] [2] [3] : tensor<8xi32> to tensor<2xi32>
  return %part : tensor<2xi32>
}

// Only the first tensor between is replaced whole.
// CHECK-LABEL: func.func @insertion_of_insertion(
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %arg2 into %arg0[1, 2] [1, 4] [1, 1] : tensor<4xi32> into tensor<8x8xi32>
// CHECK-NEXT: %inserted_slice_0 = tensor.insert_slice %arg3 into %arg1[0, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<1x4xi32>
// CHECK-NEXT: %inserted_slice_1 = tensor.insert_slice %inserted_slice_0 into %inserted_slice[3, 2] [1, 4] [1, 1] : tensor<1x4xi32> into tensor<8x8xi32>
// CHECK-NEXT: return %inserted_slice_1 : tensor<8x8xi32>
func.func @insertion_of_insertion(%t: tensor<8x8xi32>, %via: tensor<1x4xi32>, %p: tensor<4xi32>, %q: tensor<2xi32>) -> tensor<8x8xi32> {
  %all = tensor.insert_slice %p into %via[0, 0] [1, 4] [1, 1] : tensor<4xi32> into tensor<1x4xi32>
  %0 = tensor.insert_slice %all into %t[1, 2] [1, 4] [1, 1] : tensor<1x4xi32> into tensor<8x8xi32>
  %half = tensor.insert_slice %q into %via[0, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<1x4xi32>
  %1 = tensor.insert_slice %half into %0[3, 2] [1, 4] [1, 1] : tensor<1x4xi32> into tensor<8x8xi32>
  return %1 : tensor<8x8xi32>
}

// CHECK-LABEL: func.func @carries_the_part(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[2] [2] [1] : tensor<8xi32> to tensor<2xi32>
// CHECK-NEXT: %0:2 = scf.for %arg2 = %c0 to %arg1 step %c1 iter_args(%arg3 = %arg0, %arg4 = %extracted_slice) -> (tensor<8xi32>, tensor<2xi32>) {
// CHECK-NEXT:   %1 = arith.addi %arg4, %arg4 : tensor<2xi32>
// CHECK-NEXT:   scf.yield %arg3, %1 : tensor<8xi32>, tensor<2xi32>
// CHECK-NEXT: }
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %0#1 into %0#0[2] [2] [1] : tensor<2xi32> into tensor<8xi32>
// CHECK-NEXT: return %inserted_slice : tensor<8xi32>
func.func @carries_the_part(%t: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t) -> tensor<8xi32> {
    %part = tensor.extract_slice %a[2] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %twice = arith.addi %part, %part : tensor<2xi32>
    %b = tensor.insert_slice %twice into %a[2] [2] [1] : tensor<2xi32> into tensor<8xi32>
    scf.yield %b : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}

// CHECK-LABEL: func.func @another_part_overlaps(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = scf.for %arg2 = %c0 to %arg1 step %c1 iter_args(%arg3 = %arg0) -> (tensor<8xi32>) {
// CHECK-NEXT:   %extracted_slice = tensor.extract_slice %arg3[2] [2] [1] : tensor<8xi32> to tensor<2xi32>
// CHECK-NEXT:   %extracted_slice_0 = tensor.extract_slice %arg3[3] [2] [1] : tensor<8xi32> to tensor<2xi32>
// CHECK-NEXT:   %1 = arith.addi %extracted_slice, %extracted_slice_0 : tensor<2xi32>
// CHECK-NEXT:   %inserted_slice = tensor.insert_slice %1 into %arg3[2] [2] [1] : tensor<2xi32> into tensor<8xi32>
// CHECK-NEXT:   scf.yield %inserted_slice : tensor<8xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : tensor<8xi32>
func.func @another_part_overlaps(%t: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t) -> tensor<8xi32> {
    %part = tensor.extract_slice %a[2] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %next = tensor.extract_slice %a[3] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %sum = arith.addi %part, %next : tensor<2xi32>
    %b = tensor.insert_slice %sum into %a[2] [2] [1] : tensor<2xi32> into tensor<8xi32>
    scf.yield %b : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}

// If the loop does not run, the subscript may be anything.
// CHECK-LABEL: func.func @part_may_not_exist(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = scf.for %arg3 = %c0 to %arg1 step %c1 iter_args(%arg4 = %arg0) -> (tensor<8xi32>) {
// CHECK-NEXT:   %extracted = tensor.extract %arg4[%arg2] : tensor<8xi32>
// CHECK-NEXT:   %1 = arith.addi %extracted, %extracted : i32
// CHECK-NEXT:   %inserted = tensor.insert %1 into %arg4[%arg2] : tensor<8xi32>
// CHECK-NEXT:   scf.yield %inserted : tensor<8xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : tensor<8xi32>
func.func @part_may_not_exist(%t: tensor<8xi32>, %n: index, %at: index) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t) -> tensor<8xi32> {
    %x = tensor.extract %a[%at] : tensor<8xi32>
    %y = arith.addi %x, %x : i32
    %b = tensor.insert %y into %a[%at] : tensor<8xi32>
    scf.yield %b : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}

// CHECK-LABEL: func.func @sizes_from_operands(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %collapsed = tensor.collapse_shape %arg0 {{\[}}[0, 1]] : tensor<?x3xi32> into tensor<?xi32>
// CHECK-NEXT: %dim = tensor.dim %arg0, %c0 : tensor<?x3xi32>
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 * 3)>()[%dim]
// CHECK-NEXT: %1 = affine.apply affine_map<()[s0] -> (s0 + 5)>()[%0]
// CHECK-NEXT: %dim_0 = tensor.dim %collapsed, %arg2 : tensor<?xi32>
// CHECK-NEXT: return %1, %dim_0 : index, index
func.func @sizes_from_operands(%t: tensor<?x3xi32>, %x: i32, %any: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<?x3xi32> into tensor<?xi32>
  %padded = tensor.pad %flat low[1] high[4] { ^bb0(%i: index): tensor.yield %x : i32 } : tensor<?xi32> to tensor<?xi32>
  %known = tensor.dim %padded, %c0 : tensor<?xi32>
  %open = tensor.dim %flat, %any : tensor<?xi32>
  return %known, %open : index, index
}
