// RUN: xopt %s --convert-vector-to-scf --check-passes | FileCheck %s
// RUN: xopt %s --convert-vector-to-scf="full-unroll lower-tensors lower-scalable" --check-passes | FileCheck %s --check-prefix=FULL

// FULL-LABEL: @rows
// FULL-NOT: scf.for
// FULL-COUNT-2: vector.transfer_read {{.*}} vector<4xi8>
// FULL-LABEL: @tensor
// FULL-COUNT-2: vector.transfer_write {{.*}} vector<4xi8>, tensor<2x8xi8>
// FULL-LABEL: @scalable
// FULL: vector.vscale
// FULL: scf.for

// CHECK-LABEL: func.func @rows(
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %alloca = memref.alloca() : memref<vector<2x4xi8>>
// CHECK-NEXT: %dim = memref.dim %arg0, %c0 : memref<?x8xi8>
// CHECK-NEXT: %0 = arith.subi %dim, %arg1 : index
// CHECK-NEXT: %1 = vector.broadcast %arg2 : i8 to vector<2x4xi8>
// CHECK-NEXT: %2 = vector.broadcast %arg2 : i8 to vector<4xi8>
// CHECK-NEXT: memref.store %1, %alloca[] : memref<vector<2x4xi8>>
// CHECK-NEXT: %3 = vector.type_cast %alloca : memref<vector<2x4xi8>> to memref<2xvector<4xi8>>
// CHECK-NEXT: scf.for %arg3 = %c0 to %c2 step %c1 {
// CHECK-NEXT: %5 = arith.addi %arg1, %arg3 : index
// CHECK-NEXT: %6 = arith.cmpi slt, %arg3, %0 : index
// CHECK-NEXT: %7 = scf.if %6 -> (vector<4xi8>) {
// CHECK-NEXT: %8 = vector.transfer_read %arg0[%5, %arg1], %arg2 : memref<?x8xi8>, vector<4xi8>
// CHECK-NEXT: scf.yield %8 : vector<4xi8>
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.yield %2 : vector<4xi8>
// CHECK-NEXT: }
// CHECK-NEXT: memref.store %7, %3[%arg3] : memref<2xvector<4xi8>>
// CHECK-NEXT: }
// CHECK-NEXT: %4 = memref.load %alloca[] : memref<vector<2x4xi8>>
// CHECK-NEXT: return %4 : vector<2x4xi8>
func.func @rows(%m: memref<?x8xi8>, %i: index, %x: i8) -> vector<2x4xi8> {
  %0 = vector.transfer_read %m[%i, %i], %x : memref<?x8xi8>, vector<2x4xi8>
  return %0 : vector<2x4xi8>
}

// CHECK-LABEL: func.func @column(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: scf.for %arg4 = %c0 to %c4 step %c1 {
// CHECK-NEXT: %0 = vector.extract %arg3[%arg4] : i1 from vector<4xi1>
// CHECK-NEXT: %1 = arith.addi %arg1, %arg4 : index
// CHECK-NEXT: scf.if %0 {
// CHECK-NEXT: %2 = vector.extract %arg2[%arg4] : i8 from vector<4xi8>
// CHECK-NEXT: memref.store %2, %arg0[%1, %arg1] : memref<8x8xi8>
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: vector.transfer_write %arg2, %arg0[%arg1, %arg1] : vector<4xi8>, memref<8x8xi8>
// CHECK-NEXT: return
func.func @column(%m: memref<8x8xi8>, %i: index, %v: vector<4xi8>, %on: vector<4xi1>) {
  vector.transfer_write %v, %m[%i, %i], %on {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>} : vector<4xi8>, memref<8x8xi8>
  vector.transfer_write %v, %m[%i, %i] : vector<4xi8>, memref<8x8xi8>
  return
}

// CHECK-LABEL: func.func @tensor(
// CHECK-NEXT: %0 = vector.transfer_write %arg2, %arg0[%arg1, %arg1] : vector<2x4xi8>, tensor<2x8xi8>
// CHECK-NEXT: return %0 : tensor<2x8xi8>
func.func @tensor(%t: tensor<2x8xi8>, %i: index, %v: vector<2x4xi8>) -> tensor<2x8xi8> {
  %0 = vector.transfer_write %v, %t[%i, %i] : vector<2x4xi8>, tensor<2x8xi8>
  return %0 : tensor<2x8xi8>
}

// CHECK-LABEL: func.func @scalable(
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%arg1], %arg2 : memref<8xi8, strided<[2]>>, vector<[4]xi8>
// CHECK-NEXT: return %0 : vector<[4]xi8>
func.func @scalable(%m: memref<8xi8, strided<[2]>>, %i: index, %x: i8) -> vector<[4]xi8> {
  %0 = vector.transfer_read %m[%i], %x : memref<8xi8, strided<[2]>>, vector<[4]xi8>
  return %0 : vector<[4]xi8>
}
