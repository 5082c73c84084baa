// RUN: xopt %s --canonicalize --check-passes | FileCheck %s

// CHECK-LABEL: func.func @bounds(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%c1, %c1], %arg1 {in_bounds = [false, true]} : memref<4x8xi8>, vector<4x4xi8>
// CHECK-NEXT: %1 = vector.transfer_read %arg0[%c1, %c1], %arg1 : memref<4x8xi8>, vector<[2]xi8>
// CHECK-NEXT: return %0, %1 : vector<4x4xi8>, vector<[2]xi8>
func.func @bounds(%m: memref<4x8xi8>, %x: i8) -> (vector<4x4xi8>, vector<[2]xi8>) {
  %c1 = arith.constant 1 : index
  %all = arith.constant dense<true> : vector<4x4xi1>
  %any = memref.cast %m : memref<4x8xi8> to memref<?x?xi8>
  %0 = vector.transfer_read %any[%c1, %c1], %x, %all : memref<?x?xi8>, vector<4x4xi8>
  %1 = vector.transfer_read %m[%c1, %c1], %x : memref<4x8xi8>, vector<[2]xi8>
  return %0, %1 : vector<4x4xi8>, vector<[2]xi8>
}

// CHECK-LABEL: func.func @forwarded(
// CHECK-NEXT: %0 = vector.broadcast %arg2 : vector<2x4xi8> to vector<3x2x4xi8>
// CHECK-NEXT: %1 = vector.transpose %0, [2, 0, 1] : vector<3x2x4xi8> to vector<4x3x2xi8>
// CHECK-NEXT: return %arg1, %1 : vector<2x4xi8>, vector<4x3x2xi8>
func.func @forwarded(%t: tensor<4x8xi8>, %v: vector<2x4xi8>, %w: vector<2x4xi8>, %x: i8) -> (vector<2x4xi8>, vector<4x3x2xi8>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %a = vector.transfer_write %v, %t[%c0, %c0] : vector<2x4xi8>, tensor<4x8xi8>
  %b = vector.transfer_write %w, %a[%c0, %c4] : vector<2x4xi8>, tensor<4x8xi8>
  %0 = vector.transfer_read %b[%c0, %c0], %x : tensor<4x8xi8>, vector<2x4xi8>
  %1 = vector.transfer_read %b[%c0, %c4], %x {permutation_map = affine_map<(i, j) -> (j, 0, i)>} : tensor<4x8xi8>, vector<4x3x2xi8>
  return %0, %1 : vector<2x4xi8>, vector<4x3x2xi8>
}

// CHECK-LABEL: func.func @not_forwarded(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = vector.transfer_write %arg1, %arg0[%arg2] : vector<4xi8>, tensor<8xi8>
// CHECK-NEXT: %1 = vector.transfer_read %0[%arg2], %arg3 : tensor<8xi8>, vector<4xi8>
// CHECK-NEXT: %2 = vector.transfer_write %arg1, %arg0[%c0] {in_bounds = [true]} : vector<4xi8>, tensor<8xi8>
// CHECK-NEXT: %3 = vector.mask %arg4 { vector.transfer_read %2[%c0], %arg3 {in_bounds = [true]} : tensor<8xi8>, vector<4xi8> } : vector<4xi1> -> vector<4xi8>
// CHECK-NEXT: %4 = vector.transfer_write %arg1, %2[%arg2] : vector<4xi8>, tensor<8xi8>
// CHECK-NEXT: %5 = vector.transfer_read %4[%c0], %arg3 {in_bounds = [true]} : tensor<8xi8>, vector<4xi8>
// CHECK-NEXT: return %1, %3, %5 : vector<4xi8>, vector<4xi8>, vector<4xi8>
func.func @not_forwarded(%t: tensor<8xi8>, %v: vector<4xi8>, %i: index, %x: i8, %on: vector<4xi1>) -> (vector<4xi8>, vector<4xi8>, vector<4xi8>) {
  %c0 = arith.constant 0 : index
  %a = vector.transfer_write %v, %t[%i] : vector<4xi8>, tensor<8xi8>
  %past_end = vector.transfer_read %a[%i], %x : tensor<8xi8>, vector<4xi8>
  %b = vector.transfer_write %v, %t[%c0] {in_bounds = [true]} : vector<4xi8>, tensor<8xi8>
  %masked = vector.mask %on { vector.transfer_read %b[%c0], %x {in_bounds = [true]} : tensor<8xi8>, vector<4xi8> } : vector<4xi1> -> vector<4xi8>
  %c = vector.transfer_write %v, %b[%i] : vector<4xi8>, tensor<8xi8>
  %overlapped = vector.transfer_read %c[%c0], %x {in_bounds = [true]} : tensor<8xi8>, vector<4xi8>
  return %past_end, %masked, %overlapped : vector<4xi8>, vector<4xi8>, vector<4xi8>
}

// CHECK-LABEL: func.func @written_back(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%c0], %arg3 {in_bounds = [true]} : tensor<8xi8>, vector<8xi8>
// CHECK-NEXT: %1 = vector.transfer_write %0, %arg1[%c0], %arg4 {in_bounds = [true]} : vector<8xi8>, tensor<8xi8>
// CHECK-NEXT: %2 = vector.transfer_read %arg0[%c0], %arg3, %arg4 {in_bounds = [true]} : tensor<8xi8>, vector<8xi8>
// CHECK-NEXT: %3 = vector.transfer_write %2, %arg0[%c0] {in_bounds = [true]} : vector<8xi8>, tensor<8xi8>
// CHECK-NEXT: return %arg0, %arg0, %1, %3 : tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>
func.func @written_back(%t: tensor<8xi8>, %u: tensor<8xi8>, %i: index, %x: i8, %on: vector<8xi1>) -> (tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>) {
  %c0 = arith.constant 0 : index
  %a = vector.transfer_read %t[%i], %x : tensor<8xi8>, vector<4xi8>
  %0 = vector.transfer_write %a, %t[%i] : vector<4xi8>, tensor<8xi8>
  %b = vector.transfer_read %t[%c0], %x : tensor<8xi8>, vector<8xi8>
  %1 = vector.transfer_write %b, %u[%c0] : vector<8xi8>, tensor<8xi8>
  %2 = vector.transfer_write %b, %u[%c0], %on : vector<8xi8>, tensor<8xi8>
  %c = vector.transfer_read %t[%c0], %x, %on : tensor<8xi8>, vector<8xi8>
  %3 = vector.transfer_write %c, %t[%c0] : vector<8xi8>, tensor<8xi8>
  return %0, %1, %2, %3 : tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>
}

// CHECK-LABEL: func.func @overwritten(
// CHECK-NEXT: %0 = vector.transfer_write %arg1, %arg0[%arg4] : vector<4xi8>, tensor<8xi8>
// CHECK-NEXT: %1 = vector.transfer_write %arg2, %0[%arg3] : vector<4xi8>, tensor<8xi8>
// CHECK-NEXT: %2 = vector.transfer_write %arg1, %1[%arg3], %arg5 : vector<4xi8>, tensor<8xi8>
// CHECK-NEXT: return %2 : tensor<8xi8>
func.func @overwritten(%t: tensor<8xi8>, %v: vector<4xi8>, %w: vector<4xi8>, %i: index, %j: index, %on: vector<4xi1>) -> tensor<8xi8> {
  %a = vector.transfer_write %v, %t[%i] : vector<4xi8>, tensor<8xi8>
  %b = vector.transfer_write %v, %a[%j] : vector<4xi8>, tensor<8xi8>
  %0 = vector.transfer_write %w, %b[%i] : vector<4xi8>, tensor<8xi8>
  %1 = vector.transfer_write %v, %0[%i], %on : vector<4xi8>, tensor<8xi8>
  return %1 : tensor<8xi8>
}
