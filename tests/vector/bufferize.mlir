// RUN: xopt %s --one-shot-bufferize=bufferize-function-boundaries | FileCheck %s
// RUN: xopt %s --run=main --engine=interp | FileCheck %s --check-prefix=OUT
// RUN: xopt %s --run=main | FileCheck %s --check-prefix=OUT

// OUT: [8, 2, 9, 4]
// OUT-NEXT: [4, 6, 2, 5]
// OUT-NEXT: [8, 9, 9, 8]

// CHECK-LABEL: func.func @in_place(
// CHECK-NEXT: vector.transfer_write %arg2, %arg0[%arg1], %arg3 : vector<2xi8>, memref<4xi8, strided<[?], offset: ?>>
// CHECK-NEXT: vector.scatter %arg0[%arg1] [%arg2], %arg3, %arg2 : memref<4xi8, strided<[?], offset: ?>>, vector<2xi8>, vector<2xi1>, vector<2xi8>
// CHECK-NEXT: return %arg0 : memref<4xi8, strided<[?], offset: ?>>
func.func @in_place(%t: tensor<4xi8>, %i: index, %v: vector<2xi8>, %on: vector<2xi1>) -> tensor<4xi8> {
  %a = vector.mask %on { vector.transfer_write %v, %t[%i] : vector<2xi8>, tensor<4xi8> } : vector<2xi1> -> tensor<4xi8>
  %0 = vector.scatter %a[%i] [%v], %on, %v : tensor<4xi8>, vector<2xi8>, vector<2xi1>, vector<2xi8> -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// The first write keeps some elements, and the second needs none.
// CHECK-LABEL: func.func @still_needed(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %alloc = memref.alloc() {alignment = 64 : i64} : memref<4xi8>
// CHECK-NEXT: memref.copy %arg0, %alloc : memref<4xi8, strided<[?], offset: ?>> to memref<4xi8>
// CHECK-NEXT: vector.transfer_write %arg1, %alloc[%c0], %arg2 : vector<4xi8>, memref<4xi8>
// CHECK-NEXT: %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<4xi8>
// CHECK-NEXT: vector.transfer_write %arg1, %alloc_0[%c0] {in_bounds = [true]} : vector<4xi8>, memref<4xi8>
// CHECK-NEXT: %0 = vector.gather %arg0[%c0] [%arg3], %arg2, %arg1 : memref<4xi8, strided<[?], offset: ?>>, vector<4xi8>, vector<4xi1>, vector<4xi8> into vector<4xi8>
// CHECK-NEXT: return %alloc, %alloc_0, %0 : memref<4xi8>, memref<4xi8>, vector<4xi8>
func.func @still_needed(%t: tensor<4xi8>, %v: vector<4xi8>, %on: vector<4xi1>, %steps: vector<4xi8>) -> (tensor<4xi8>, tensor<4xi8>, vector<4xi8>) {
  %c0 = arith.constant 0 : index
  %0 = vector.mask %on { vector.transfer_write %v, %t[%c0] : vector<4xi8>, tensor<4xi8> } : vector<4xi1> -> tensor<4xi8>
  %1 = vector.transfer_write %v, %t[%c0] {in_bounds = [true]} : vector<4xi8>, tensor<4xi8>
  %2 = vector.gather %t[%c0] [%steps], %on, %v : tensor<4xi8>, vector<4xi8>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  return %0, %1, %2 : tensor<4xi8>, tensor<4xi8>, vector<4xi8>
}

func.func @main() -> (tensor<4xi8>, vector<4xi8>, tensor<4xi8>) {
  %c0 = arith.constant 0 : index
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi8>
  %v = arith.constant dense<[8, 6, 9, 5]> : vector<4xi8>
  %on = arith.constant dense<[true, false, true, false]> : vector<4xi1>
  %steps = arith.constant dense<[3, 0, 1, 0]> : vector<4xi8>
  %0:3 = call @still_needed(%t, %v, %on, %steps) : (tensor<4xi8>, vector<4xi8>, vector<4xi1>, vector<4xi8>) -> (tensor<4xi8>, tensor<4xi8>, vector<4xi8>)
  %1 = vector.scatter %0#1[%c0] [%steps], %on, %v : tensor<4xi8>, vector<4xi8>, vector<4xi1>, vector<4xi8> -> tensor<4xi8>
  return %0#0, %0#2, %1 : tensor<4xi8>, vector<4xi8>, tensor<4xi8>
}
