// RUN: xopt %s --canonicalize --cse --check-passes | FileCheck %s

#all = affine_map<(k) -> (k)>
#none = affine_map<(k) -> ()>

// CHECK-LABEL: func.func @moved_masks(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = vector.create_mask %c1, %arg0 : vector<3x4xi1>
// CHECK-NEXT: %1 = vector.constant_mask [1, 2] : vector<2x2xi1>
// CHECK-NEXT: %2 = vector.create_mask %arg0 : vector<4xi1>
// CHECK-NEXT: return %0, %1, %2 : vector<3x4xi1>, vector<2x2xi1>, vector<4xi1>
func.func @moved_masks(%n: index) -> (vector<3x4xi1>, vector<2x2xi1>, vector<4xi1>) {
  %c1 = arith.constant 1 : index
  %a = vector.create_mask %n, %c1 : vector<4x3xi1>
  %0 = vector.transpose %a, [1, 0] : vector<4x3xi1> to vector<3x4xi1>
  %b = vector.constant_mask [3, 2] : vector<4x3xi1>
  %1 = vector.extract_strided_slice %b {offsets = [2, 0], sizes = [2, 2], strides = [1, 1]} : vector<4x3xi1> to vector<2x2xi1>
  %c = vector.create_mask %n, %c1 : vector<4x1xi1>
  %2 = vector.shape_cast %c : vector<4x1xi1> to vector<4xi1>
  return %0, %1, %2 : vector<3x4xi1>, vector<2x2xi1>, vector<4xi1>
}

// The first bound could wrap, and the second may switch all lanes off.
// CHECK-LABEL: func.func @unknown_bounds(
// CHECK-NEXT: %0 = vector.create_mask %arg0, %arg0 : vector<4x1xi1>
// CHECK-NEXT: %1 = vector.extract_strided_slice %0 {offsets = [2], sizes = [2], strides = [1]} : vector<4x1xi1> to vector<2x1xi1>
// CHECK-NEXT: %2 = vector.shape_cast %0 : vector<4x1xi1> to vector<4xi1>
// CHECK-NEXT: return %1, %2 : vector<2x1xi1>, vector<4xi1>
func.func @unknown_bounds(%n: index) -> (vector<2x1xi1>, vector<4xi1>) {
  %a = vector.create_mask %n, %n : vector<4x1xi1>
  %0 = vector.extract_strided_slice %a {offsets = [2], sizes = [2], strides = [1]} : vector<4x1xi1> to vector<2x1xi1>
  %1 = vector.shape_cast %a : vector<4x1xi1> to vector<4xi1>
  return %0, %1 : vector<2x1xi1>, vector<4xi1>
}

// CHECK-LABEL: func.func @scalable_masks(
// CHECK-NEXT: %cst = arith.constant dense<true> : vector<[4]xi1>
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %vscale = vector.vscale
// CHECK-NEXT: %c4_vscale = arith.muli %vscale, %c4 : index
// CHECK-NEXT: %0 = vector.create_mask %c4_vscale : vector<[8]xi1>
// CHECK-NEXT: return %cst, %0 : vector<[4]xi1>, vector<[8]xi1>
func.func @scalable_masks() -> (vector<[4]xi1>, vector<[8]xi1>) {
  %c4 = arith.constant 4 : index
  %scale = vector.vscale
  %n = arith.muli %scale, %c4 : index
  %0 = vector.create_mask %n : vector<[4]xi1>
  %1 = vector.create_mask %n : vector<[8]xi1>
  return %0, %1 : vector<[4]xi1>, vector<[8]xi1>
}

// CHECK-LABEL: func.func @needless(
// CHECK-NEXT: %0 = vector.reduction <add>, %arg0 : vector<4xi8> into i8
// CHECK-NEXT: %1 = arith.select %arg2, %arg0, %arg1 : vector<4xi1>, vector<4xi8>
// CHECK-NEXT: return %0, %arg0, %1 : i8, vector<4xi8>, vector<4xi8>
func.func @needless(%v: vector<4xi8>, %w: vector<4xi8>, %on: vector<4xi1>) -> (i8, vector<4xi8>, vector<4xi8>) {
  %all = arith.constant dense<true> : vector<4xi1>
  %0 = vector.mask %all { vector.reduction <add>, %v : vector<4xi8> into i8 } : vector<4xi1> -> i8
  %1 = vector.mask %on { vector.yield %v : vector<4xi8> } : vector<4xi1> -> vector<4xi8>
  %2 = vector.mask %on, %w { vector.yield %v : vector<4xi8> } : vector<4xi1> -> vector<4xi8>
  return %0, %1, %2 : i8, vector<4xi8>, vector<4xi8>
}

// Equal masks merge, but the op in one is not the same as its twin outside.
// CHECK-LABEL: func.func @twins(
// CHECK-NEXT: %0 = vector.reduction <add>, %arg0 : vector<4xi8> into i8
// CHECK-NEXT: %1 = vector.mask %arg1 { vector.reduction <add>, %arg0 : vector<4xi8> into i8 } : vector<4xi1> -> i8
// CHECK-NEXT: return %0, %1, %1 : i8, i8, i8
func.func @twins(%v: vector<4xi8>, %on: vector<4xi1>) -> (i8, i8, i8) {
  %0 = vector.reduction <add>, %v : vector<4xi8> into i8
  %1 = vector.mask %on { vector.reduction <add>, %v : vector<4xi8> into i8 } : vector<4xi1> -> i8
  %2 = vector.mask %on { vector.reduction <add>, %v : vector<4xi8> into i8 } : vector<4xi1> -> i8
  return %0, %1, %2 : i8, i8, i8
}

// CHECK-LABEL: func.func @gather_stays_alone(
// CHECK-NEXT: %0 = vector.step : vector<4xindex>
// CHECK-NEXT: %1 = vector.mask %arg3 { vector.gather %arg0[%arg1] [%0], %arg3, %arg2 : memref<8xi8>, vector<4xindex>, vector<4xi1>, vector<4xi8> into vector<4xi8> } : vector<4xi1> -> vector<4xi8>
// CHECK-NEXT: return %1 : vector<4xi8>
func.func @gather_stays_alone(%m: memref<8xi8>, %i: index, %v: vector<4xi8>, %on: vector<4xi1>) -> vector<4xi8> {
  %steps = vector.step : vector<4xindex>
  %0 = vector.mask %on { vector.gather %m[%i] [%steps], %on, %v : memref<8xi8>, vector<4xindex>, vector<4xi1>, vector<4xi8> into vector<4xi8> } : vector<4xi1> -> vector<4xi8>
  return %0 : vector<4xi8>
}

// Where a lane is masked off, mlir-opt gives the term.
// CHECK-LABEL: func.func @one_term(
// CHECK-NEXT: %c1_i8 = arith.constant 1 : i8
// CHECK-NEXT: %0 = vector.shape_cast %arg0 : vector<2x1xi8> to vector<2xi8>
// CHECK-NEXT: %1 = arith.addi %arg1, %0 : vector<2xi8>
// CHECK-NEXT: %2 = vector.shape_cast %arg2 : vector<2x1xi1> to vector<2xi1>
// CHECK-NEXT: %3 = arith.muli %arg1, %0 : vector<2xi8>
// CHECK-NEXT: %4 = arith.select %2, %3, %arg1 : vector<2xi1>, vector<2xi8>
// CHECK-NEXT: %5 = vector.extract %arg4[0] : i1 from vector<1xi1>
// CHECK-NEXT: %6 = vector.extract %arg3[0] : i8 from vector<1xi8>
// CHECK-NEXT: %7 = arith.select %5, %6, %c1_i8 : i8
// CHECK-NEXT: return %1, %4, %7, %arg1 : vector<2xi8>, vector<2xi8>, i8, vector<2xi8>
func.func @one_term(%v: vector<2x1xi8>, %acc: vector<2xi8>, %on: vector<2x1xi1>, %x: vector<1xi8>, %bit: vector<1xi1>) -> (vector<2xi8>, vector<2xi8>, i8, vector<2xi8>) {
  %0 = vector.multi_reduction <add>, %v, %acc [1] : vector<2x1xi8> to vector<2xi8>
  %1 = vector.mask %on { vector.multi_reduction <mul>, %v, %acc [1] : vector<2x1xi8> to vector<2xi8> } : vector<2x1xi1> -> vector<2xi8>
  %2 = vector.mask %bit { vector.reduction <mul>, %x : vector<1xi8> into i8 } : vector<1xi1> -> i8
  %3 = vector.multi_reduction <add>, %acc, %0 [] : vector<2xi8> to vector<2xi8>
  return %0, %1, %2, %3 : vector<2xi8>, vector<2xi8>, i8, vector<2xi8>
}

// CHECK-LABEL: func.func @scalable_term(
// CHECK-NEXT: %0 = vector.multi_reduction <add>, %arg0, %arg1 [1] : vector<2x[1]xi8> to vector<2xi8>
// CHECK-NEXT: return %0 : vector<2xi8>
func.func @scalable_term(%v: vector<2x[1]xi8>, %acc: vector<2xi8>) -> vector<2xi8> {
  %0 = vector.multi_reduction <add>, %v, %acc [1] : vector<2x[1]xi8> to vector<2xi8>
  return %0 : vector<2xi8>
}

// CHECK-LABEL: func.func @sums(
// CHECK-NEXT: %cst = arith.constant 0.000000e+00 : f32
// CHECK-NEXT: %0 = vector.contract {indexing_maps = [#map, #map, #map1], iterator_types = ["reduction"], kind = #vector.kind<add>} %arg0, %arg0, %arg1 : vector<4xi8>, vector<4xi8> into i8
// CHECK-NEXT: %1 = vector.contract {indexing_maps = [#map, #map, #map1], iterator_types = ["reduction"], kind = #vector.kind<add>} %arg2, %arg2, %cst : vector<4xf32>, vector<4xf32> into f32
// CHECK-NEXT: %2 = arith.addf %1, %arg3 : f32
// CHECK-NEXT: return %0, %2 : i8, f32
func.func @sums(%v: vector<4xi8>, %x: i8, %w: vector<4xf32>, %y: f32) -> (i8, f32) {
  %c0 = arith.constant 0 : i8
  %zero = arith.constant 0.0 : f32
  %a = vector.contract {indexing_maps = [#all, #all, #none], iterator_types = ["reduction"]} %v, %v, %c0 : vector<4xi8>, vector<4xi8> into i8
  %0 = arith.addi %x, %a : i8
  %b = vector.contract {indexing_maps = [#all, #all, #none], iterator_types = ["reduction"]} %w, %w, %zero : vector<4xf32>, vector<4xf32> into f32
  %1 = arith.addf %b, %y : f32
  return %0, %1 : i8, f32
}

// CHECK-LABEL: func.func @packed(
// CHECK-NEXT: %cst = arith.constant dense<true> : vector<4xi1>
// CHECK-NEXT: %0 = vector.load %arg0[%arg2] : memref<8xi8>, vector<4xi8>
// CHECK-NEXT: %1 = vector.expandload %arg1[%arg2], %cst, %arg3 : memref<8xi8, strided<[2]>>, vector<4xi1>, vector<4xi8> into vector<4xi8>
// CHECK-NEXT: vector.store %arg3, %arg0[%arg2] : memref<8xi8>, vector<4xi8>
// CHECK-NEXT: vector.compressstore %arg1[%arg2], %cst, %arg3 : memref<8xi8, strided<[2]>>, vector<4xi1>, vector<4xi8>
// CHECK-NEXT: return %0, %arg3, %1 : vector<4xi8>, vector<4xi8>, vector<4xi8>
func.func @packed(%m: memref<8xi8>, %gaps: memref<8xi8, strided<[2]>>, %i: index, %v: vector<4xi8>) -> (vector<4xi8>, vector<4xi8>, vector<4xi8>) {
  %all = arith.constant dense<true> : vector<4xi1>
  %none = arith.constant dense<false> : vector<4xi1>
  %0 = vector.expandload %m[%i], %all, %v : memref<8xi8>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  %1 = vector.expandload %m[%i], %none, %v : memref<8xi8>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  %2 = vector.expandload %gaps[%i], %all, %v : memref<8xi8, strided<[2]>>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  vector.compressstore %m[%i], %all, %v : memref<8xi8>, vector<4xi1>, vector<4xi8>
  vector.compressstore %m[%i], %none, %v : memref<8xi8>, vector<4xi1>, vector<4xi8>
  vector.compressstore %gaps[%i], %all, %v : memref<8xi8, strided<[2]>>, vector<4xi1>, vector<4xi8>
  return %0, %1, %2 : vector<4xi8>, vector<4xi8>, vector<4xi8>
}
