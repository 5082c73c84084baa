// RUN: xopt %s --fold-tensor-subset-ops --loop-invariant-subset-hoisting --check-passes | FileCheck %s

// CHECK-LABEL: func.func @read_of_slice(
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[2, %arg1] [4, 1] [1, 1] : tensor<8x8xi8> to tensor<4xi8>
// CHECK-NEXT: %0 = affine.apply #map()[%arg1]
// CHECK-NEXT: %1 = vector.mask %arg3 { vector.transfer_read %arg0[%0, %arg1], %arg2 {in_bounds = [true], permutation_map = #map1} : tensor<8x8xi8>, vector<2xi8> } : vector<2xi1> -> vector<2xi8>
// CHECK-NEXT: %2 = vector.transfer_read %extracted_slice[%arg1], %arg2 : tensor<4xi8>, vector<2xi8>
// CHECK-NEXT: %extracted_slice_0 = tensor.extract_slice %arg0[0, %arg1] [4, 1] [2, 1] : tensor<8x8xi8> to tensor<4xi8>
// CHECK-NEXT: %3 = vector.transfer_read %extracted_slice_0[%arg1], %arg2 {in_bounds = [true]} : tensor<4xi8>, vector<2xi8>
// CHECK-NEXT: return %1, %2, %3 : vector<2xi8>, vector<2xi8>, vector<2xi8>
func.func @read_of_slice(%t: tensor<8x8xi8>, %i: index, %x: i8, %on: vector<2xi1>) -> (vector<2xi8>, vector<2xi8>, vector<2xi8>) {
  %column = tensor.extract_slice %t[2, %i] [4, 1] [1, 1] : tensor<8x8xi8> to tensor<4xi8>
  %0 = vector.mask %on { vector.transfer_read %column[%i], %x {in_bounds = [true]} : tensor<4xi8>, vector<2xi8> } : vector<2xi1> -> vector<2xi8>
  %past_end = vector.transfer_read %column[%i], %x : tensor<4xi8>, vector<2xi8>
  %gaps = tensor.extract_slice %t[0, %i] [4, 1] [2, 1] : tensor<8x8xi8> to tensor<4xi8>
  %1 = vector.transfer_read %gaps[%i], %x {in_bounds = [true]} : tensor<4xi8>, vector<2xi8>
  return %0, %past_end, %1 : vector<2xi8>, vector<2xi8>, vector<2xi8>
}

// Only the first write replaces all that is inserted.
// CHECK-LABEL: func.func @insertion_of_write(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %0 = vector.transfer_write %arg3, %arg0[%arg2, %c2] {in_bounds = [true]} : vector<4xi8>, tensor<8x8xi8>
// CHECK-NEXT: %1 = vector.transfer_write %arg4, %arg1[%c0] {in_bounds = [true]} : vector<2xi8>, tensor<4xi8>
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %1 into %arg0[%arg2, 2] [1, 4] [1, 1] : tensor<4xi8> into tensor<8x8xi8>
// CHECK-NEXT: %2 = vector.transfer_write %arg3, %arg1[%c0], %arg5 {in_bounds = [true]} : vector<4xi8>, tensor<4xi8>
// CHECK-NEXT: %inserted_slice_0 = tensor.insert_slice %2 into %arg0[%arg2, 2] [1, 4] [1, 1] : tensor<4xi8> into tensor<8x8xi8>
// CHECK-NEXT: return %0, %inserted_slice, %inserted_slice_0 : tensor<8x8xi8>, tensor<8x8xi8>, tensor<8x8xi8>
func.func @insertion_of_write(%t: tensor<8x8xi8>, %row: tensor<4xi8>, %i: index, %v: vector<4xi8>, %half: vector<2xi8>, %on: vector<4xi1>) -> (tensor<8x8xi8>, tensor<8x8xi8>, tensor<8x8xi8>) {
  %c0 = arith.constant 0 : index
  %a = vector.transfer_write %v, %row[%c0] {in_bounds = [true]} : vector<4xi8>, tensor<4xi8>
  %0 = tensor.insert_slice %a into %t[%i, 2] [1, 4] [1, 1] : tensor<4xi8> into tensor<8x8xi8>
  %b = vector.transfer_write %half, %row[%c0] {in_bounds = [true]} : vector<2xi8>, tensor<4xi8>
  %1 = tensor.insert_slice %b into %t[%i, 2] [1, 4] [1, 1] : tensor<4xi8> into tensor<8x8xi8>
  %c = vector.transfer_write %v, %row[%c0], %on {in_bounds = [true]} : vector<4xi8>, tensor<4xi8>
  %2 = tensor.insert_slice %c into %t[%i, 2] [1, 4] [1, 1] : tensor<4xi8> into tensor<8x8xi8>
  return %0, %1, %2 : tensor<8x8xi8>, tensor<8x8xi8>, tensor<8x8xi8>
}

// CHECK-LABEL: func.func @hoisted(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%c1], %arg2 {in_bounds = [true]} : tensor<8xi8>, vector<4xi8>
// CHECK-NEXT: %1:2 = scf.for %arg3 = %c0 to %arg1 step %c1 iter_args(%arg4 = %arg0, %arg5 = %0) -> (tensor<8xi8>, vector<4xi8>) {
// CHECK-NEXT: %3 = arith.addi %arg5, %arg5 : vector<4xi8>
// CHECK-NEXT: scf.yield %arg4, %3 : tensor<8xi8>, vector<4xi8>
// CHECK-NEXT: }
// CHECK-NEXT: %2 = vector.transfer_write %1#1, %1#0[%c1] {in_bounds = [true]} : vector<4xi8>, tensor<8xi8>
// CHECK-NEXT: return %2 : tensor<8xi8>
func.func @hoisted(%t: tensor<8xi8>, %n: index, %x: i8) -> tensor<8xi8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %k = %c0 to %n step %c1 iter_args(%u = %t) -> tensor<8xi8> {
    %v = vector.transfer_read %u[%c1], %x {in_bounds = [true]} : tensor<8xi8>, vector<4xi8>
    %twice = arith.addi %v, %v : vector<4xi8>
    %w = vector.transfer_write %twice, %u[%c1] {in_bounds = [true]} : vector<4xi8>, tensor<8xi8>
    scf.yield %w : tensor<8xi8>
  }
  return %0 : tensor<8xi8>
}

// Each iteration would read the padding again in the lanes past the end.
// CHECK-LABEL: func.func @not_hoisted(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c6 = arith.constant 6 : index
// CHECK-NEXT: %0 = scf.for %arg2 = %c1 to %c6 step %c1 iter_args(%arg3 = %arg0) -> (tensor<8xi8>) {
// CHECK-NEXT: %1 = vector.transfer_read %arg3[%c6], %arg1 : tensor<8xi8>, vector<4xi8>
// CHECK-NEXT: %2 = vector.shuffle %1, %1 [3, 2, 1, 0] : vector<4xi8>, vector<4xi8>
// CHECK-NEXT: %3 = vector.transfer_write %2, %arg3[%c6] : vector<4xi8>, tensor<8xi8>
// CHECK-NEXT: scf.yield %3 : tensor<8xi8>
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : tensor<8xi8>
func.func @not_hoisted(%t: tensor<8xi8>, %x: i8) -> tensor<8xi8> {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %0 = scf.for %k = %c1 to %c6 step %c1 iter_args(%u = %t) -> tensor<8xi8> {
    %v = vector.transfer_read %u[%c6], %x : tensor<8xi8>, vector<4xi8>
    %turned = vector.shuffle %v, %v [3, 2, 1, 0] : vector<4xi8>, vector<4xi8>
    %w = vector.transfer_write %turned, %u[%c6] : vector<4xi8>, tensor<8xi8>
    scf.yield %w : tensor<8xi8>
  }
  return %0 : tensor<8xi8>
}
