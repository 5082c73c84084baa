// RUN: xopt %s | FileCheck %s
// RUN: xopt %s --mlir-print-op-generic | xopt | FileCheck %s

// CHECK: #map = affine_map<(d0, d1) -> (d0, d1)>

// CHECK-LABEL: func.func @moves(
// CHECK-NEXT: %0 = vector.transpose %arg3, [1, 0] : vector<2x[4]xi8> to vector<[4]x2xi8>
// CHECK-NEXT: %1 = vector.shape_cast %arg3 : vector<2x[4]xi8> to vector<[8]xi8>
// CHECK-NEXT: %2 = vector.bitcast %arg0 : vector<2x4xi8> to vector<2x1xf32>
// CHECK-NEXT: %3 = vector.interleave %arg2, %arg2 : vector<i8> -> vector<2xi8>
// CHECK-NEXT: %res1, %res2 = vector.deinterleave %arg3 : vector<2x[4]xi8> -> vector<2x[2]xi8>
// CHECK-NEXT: %4:4 = vector.to_elements %arg1 : vector<4xi8>
// CHECK-NEXT: %5 = vector.extract_strided_slice %arg0 {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xi8> to vector<1x4xi8>
// CHECK-NEXT: %6 = vector.insert_strided_slice %arg1, %arg0 {offsets = [1, 0], strides = [1]} : vector<4xi8> into vector<2x4xi8>
// CHECK-NEXT: return
func.func @moves(%m: vector<2x4xi8>, %v: vector<4xi8>, %z: vector<i8>, %s: vector<2x[4]xi8>) {
  %0 = vector.transpose %s, [1, 0] : vector<2x[4]xi8> to vector<[4]x2xi8>
  %1 = vector.shape_cast %s : vector<2x[4]xi8> to vector<[8]xi8>
  %2 = vector.bitcast %m : vector<2x4xi8> to vector<2x1xf32>
  %3 = vector.interleave %z, %z : vector<i8> -> vector<2xi8>
  %even, %odd = vector.deinterleave %s : vector<2x[4]xi8> -> vector<2x[2]xi8>
  %4:4 = vector.to_elements %v : vector<4xi8>
  %5 = vector.extract_strided_slice %m {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xi8> to vector<1x4xi8>
  %6 = vector.insert_strided_slice %v, %m {offsets = [1, 0], strides = [1]} : vector<4xi8> into vector<2x4xi8>
  return
}

// CHECK-LABEL: func.func @scalable(
// CHECK-NEXT: %vscale = vector.vscale
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %c4_vscale = arith.muli %vscale, %c4 : index
// CHECK-NEXT: %0 = vector.scalable.insert %arg0, %arg1[4] : vector<4xi8> into vector<[8]xi8>
// CHECK-NEXT: %1 = vector.scalable.extract %arg1[0] : vector<[2]xi8> from vector<[8]xi8>
// CHECK-NEXT: return
func.func @scalable(%v: vector<4xi8>, %s: vector<[8]xi8>) {
  %scale = vector.vscale
  %four = arith.constant 4 : index
  %lanes = arith.muli %scale, %four : index
  %0 = vector.scalable.insert %v, %s[4] : vector<4xi8> into vector<[8]xi8>
  %1 = vector.scalable.extract %s[0] : vector<[2]xi8> from vector<[8]xi8>
  return
}

// CHECK-LABEL: func.func @sums(
// CHECK-NEXT: %0 = vector.contract {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %arg0, %arg1, %arg2 {note} : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
// CHECK-NEXT: %1 = vector.outerproduct %arg2, %arg1 : vector<2xf32>, vector<4xf32>
// CHECK-NEXT: %2 = vector.outerproduct %arg2, %arg1, %arg0 {kind = #vector.kind<add>, note} : vector<2xf32>, vector<4xf32>
// CHECK-NEXT: %3 = vector.outerproduct %arg2, %arg3, %arg2 {kind = #vector.kind<maxnumf>} : vector<2xf32>, f32
// CHECK-NEXT: %4 = vector.multi_reduction <mul>, %arg0, %arg3 [0, 1] : vector<2x4xf32> to f32
// CHECK-NEXT: %dest, %accumulated_value = vector.scan <add>, %arg0, %arg2 {inclusive = true, reduction_dim = 1 : i64} : vector<2x4xf32>, vector<2xf32>
// CHECK-NEXT: return
func.func @sums(%m: vector<2x4xf32>, %v: vector<4xf32>, %u: vector<2xf32>, %x: f32) {
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"], note} %m, %v, %u : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  %1 = vector.outerproduct %u, %v : vector<2xf32>, vector<4xf32>
  %2 = vector.outerproduct %u, %v, %m {note} : vector<2xf32>, vector<4xf32>
  %3 = vector.outerproduct %u, %x, %u {kind = #vector.kind<maxnumf>} : vector<2xf32>, f32
  %4 = vector.multi_reduction <mul>, %m, %x [0, 1] : vector<2x4xf32> to f32
  %5:2 = vector.scan <add>, %m, %u {inclusive = true, reduction_dim = 1 : i64} : vector<2x4xf32>, vector<2xf32>
  return
}

// CHECK-LABEL: func.func @memory(
// CHECK-NEXT: %0 = vector.transfer_read %arg0[%arg3, %arg3], %arg4 : memref<?x?xf32>, vector<4xf32>
// CHECK-NEXT: %1 = vector.transfer_read %arg0[%arg3, %arg3], %arg4, %arg5 {in_bounds = [true, false], permutation_map = #map3} : memref<?x?xf32>, vector<2x4xf32>
// CHECK-NEXT: %2 = vector.transfer_read %arg2[%arg3], %arg6 : memref<2xvector<4xf32>>, vector<3x4xf32>
// CHECK-NEXT: vector.transfer_write %1, %arg0[%arg3, %arg3] {note} : vector<2x4xf32>, memref<?x?xf32>
// CHECK-NEXT: %3 = vector.transfer_write %arg6, %arg1[%arg3], %arg5 : vector<4xf32>, tensor<8xf32>
// CHECK-NEXT: %4 = vector.expandload %arg0[%arg3, %arg3], %arg5, %arg6 : memref<?x?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
// CHECK-NEXT: vector.compressstore %arg0[%arg3, %arg3], %arg5, %arg6 {alignment = 8 : i64} : memref<?x?xf32>, vector<4xi1>, vector<4xf32>
// CHECK-NEXT: %5 = vector.type_cast %arg2 : memref<2xvector<4xf32>> to memref<vector<2x4xf32>>
// CHECK-NEXT: return
func.func @memory(%m: memref<?x?xf32>, %t: tensor<8xf32>, %rows: memref<2xvector<4xf32>>, %i: index, %x: f32, %on: vector<4xi1>, %v: vector<4xf32>) {
  %0 = vector.transfer_read %m[%i, %i], %x {in_bounds = [false], permutation_map = affine_map<(i, j) -> (j)>} : memref<?x?xf32>, vector<4xf32>
  %1 = vector.transfer_read %m[%i, %i], %x, %on {in_bounds = [true, false], permutation_map = affine_map<(i, j) -> (0, i)>} : memref<?x?xf32>, vector<2x4xf32>
  %2 = vector.transfer_read %rows[%i], %v : memref<2xvector<4xf32>>, vector<3x4xf32>
  vector.transfer_write %1, %m[%i, %i] {note} : vector<2x4xf32>, memref<?x?xf32>
  %3 = vector.transfer_write %v, %t[%i], %on : vector<4xf32>, tensor<8xf32>
  %4 = vector.expandload %m[%i, %i], %on, %v : memref<?x?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.compressstore %m[%i, %i], %on, %v {alignment = 8 : i64} : memref<?x?xf32>, vector<4xi1>, vector<4xf32>
  %5 = vector.type_cast %rows : memref<2xvector<4xf32>> to memref<vector<2x4xf32>>
  return
}

// CHECK-LABEL: func.func @masks(
// CHECK-NEXT: %0 = vector.mask %arg3, %arg4 { vector.transfer_read %arg0[%arg1], %arg2 : memref<?xf32>, vector<4xf32> } {note} : vector<4xi1> -> vector<4xf32>
// CHECK-NEXT: vector.mask %arg3 { vector.transfer_write %arg4, %arg0[%arg1] : vector<4xf32>, memref<?xf32> } : vector<4xi1>
// CHECK-NEXT: %1 = vector.mask %arg3 { vector.reduction <add>, %arg4 : vector<4xf32> into f32 } : vector<4xi1> -> f32
// CHECK-NEXT: %2 = vector.mask %arg3 { vector.yield %arg4 : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
// CHECK-NEXT: vector.mask %arg3 { vector.yield } : vector<4xi1>
// CHECK-NEXT: return
func.func @masks(%m: memref<?xf32>, %i: index, %x: f32, %on: vector<4xi1>, %v: vector<4xf32>) {
  %0 = vector.mask %on, %v { vector.transfer_read %m[%i], %x : memref<?xf32>, vector<4xf32> } {note} : vector<4xi1> -> vector<4xf32>
  vector.mask %on { vector.transfer_write %v, %m[%i] : vector<4xf32>, memref<?xf32> } : vector<4xi1>
  %1 = vector.mask %on { %sum = vector.reduction <add>, %v : vector<4xf32> into f32 vector.yield %sum : f32 } : vector<4xi1> -> f32
  %2 = vector.mask %on { vector.yield %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.mask %on { } : vector<4xi1>
  return
}
