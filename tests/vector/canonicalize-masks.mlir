// RUN: xopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @constant_bounds(
// CHECK-NEXT: %cst = arith.constant dense<true> : vector<4xi1>
// CHECK-NEXT: %c9 = arith.constant 9 : index
// CHECK-NEXT: %0 = vector.constant_mask [2] : vector<4xi1>
// CHECK-NEXT: %1 = vector.create_mask %c9 : vector<[4]xi1>
// CHECK-NEXT: return %0, %cst, %1 : vector<4xi1>, vector<4xi1>, vector<[4]xi1>
func.func @constant_bounds() -> (vector<4xi1>, vector<4xi1>, vector<[4]xi1>) {
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %0 = vector.create_mask %c2 : vector<4xi1>
  %1 = vector.create_mask %c9 : vector<4xi1>
  %2 = vector.create_mask %c9 : vector<[4]xi1>
  return %0, %1, %2 : vector<4xi1>, vector<4xi1>, vector<[4]xi1>
}

// CHECK-LABEL: func.func @rows_of_masks(
// CHECK-NEXT: %cst = arith.constant dense<false> : vector<4xi1>
// CHECK-NEXT: %0 = vector.create_mask %arg0 : vector<4xi1>
// CHECK-NEXT: %1 = vector.constant_mask [3] : vector<4xi1>
// CHECK-NEXT: return %0, %cst, %1 : vector<4xi1>, vector<4xi1>, vector<4xi1>
func.func @rows_of_masks(%i: index, %j: index) -> (vector<4xi1>, vector<4xi1>, vector<4xi1>) {
  %c1 = arith.constant 1 : index
  %0 = vector.create_mask %c1, %i : vector<2x4xi1>
  %1 = vector.extract %0[0] : vector<4xi1> from vector<2x4xi1>
  %2 = vector.extract %0[1] : vector<4xi1> from vector<2x4xi1>
  %3 = vector.constant_mask [2, 3] : vector<2x4xi1>
  %4 = vector.extract %3[%j] : vector<4xi1> from vector<2x4xi1>
  return %1, %2, %4 : vector<4xi1>, vector<4xi1>, vector<4xi1>
}

// CHECK-LABEL: func.func @compare_lane_numbers(
// CHECK-NEXT: %cst = arith.constant dense<true> : vector<4xi1>
// CHECK-NEXT: %cst_0 = arith.constant dense<3> : vector<4xindex>
// CHECK-NEXT: %0 = vector.step : vector<4xindex>
// CHECK-NEXT: %1 = arith.cmpi ult, %0, %cst_0 : vector<4xindex>
// CHECK-NEXT: return %cst, %1 : vector<4xi1>, vector<4xi1>
func.func @compare_lane_numbers() -> (vector<4xi1>, vector<4xi1>) {
  %0 = vector.step : vector<4xindex>
  %a = arith.constant dense<4> : vector<4xindex>
  %b = arith.constant dense<3> : vector<4xindex>
  %1 = arith.cmpi ult, %0, %a : vector<4xindex>
  %2 = arith.cmpi ult, %0, %b : vector<4xindex>
  return %1, %2 : vector<4xi1>, vector<4xi1>
}

// CHECK-LABEL: func.func @all_lanes(
// CHECK-NEXT: %0 = vector.load %arg3[%arg0] : memref<16xf32>, vector<4xf32>
// CHECK-NEXT: vector.store %0, %arg3[%arg1] : memref<16xf32>, vector<4xf32>
// CHECK-NEXT: return
func.func @all_lanes(%i: index, %j: index, %vf: vector<4xf32>, %m: memref<16xf32>) {
  %a = vector.constant_mask [4] : vector<4xi1>
  %0 = vector.maskedload %m[%i], %a, %vf : memref<16xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%j], %a, %0 : memref<16xf32>, vector<4xi1>, vector<4xf32>
  return
}

// CHECK-LABEL: func.func @no_lanes(
// CHECK-NEXT: return %arg2 : vector<4xf32>
func.func @no_lanes(%i: index, %j: index, %vf: vector<4xf32>, %vi: vector<4xi32>, %m: memref<16xf32>) -> vector<4xf32> {
  %a = vector.constant_mask [0] : vector<4xi1>
  %0 = vector.maskedload %m[%i], %a, %vf : memref<16xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %1 = vector.gather %m[%i][%vi], %a, %0 : memref<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%j], %a, %0 : memref<16xf32>, vector<4xi1>, vector<4xf32>
  vector.scatter %m[%i][%vi], %a, %0 : memref<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  return %1 : vector<4xf32>
}

// CHECK-LABEL: func.func @consecutive_indices(
// CHECK-NEXT: %0 = vector.maskedload %arg5[%arg0], %arg2, %arg3 : memref<16xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
// CHECK-NEXT: vector.maskedstore %arg5[%arg1], %arg2, %0 : memref<16xf32>, vector<4xi1>, vector<4xf32>
// CHECK-NEXT: vector.scatter %arg5[%arg1] [%arg4], %arg2, %0 : memref<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
// CHECK-NEXT: return
func.func @consecutive_indices(%i: index, %j: index, %k: vector<4xi1>, %vf: vector<4xf32>, %vi: vector<4xi32>, %m: memref<16xf32>) {
  %a = arith.constant dense<[0, 1, 2, 3]> : vector<4xi32>
  %0 = vector.gather %m[%i][%a], %k, %vf : memref<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%j][%a], %k, %0 : memref<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  vector.scatter %m[%j][%vi], %k, %0 : memref<16xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  return
}

// CHECK-LABEL: func.func @through_cast(
// CHECK-NEXT: %0 = vector.load %arg1[%arg0] : memref<16xf32>, vector<4xf32>
// CHECK-NEXT: return %0 : vector<4xf32>
func.func @through_cast(%i: index, %m: memref<16xf32>) -> vector<4xf32> {
  %0 = memref.cast %m : memref<16xf32> to memref<?xf32>
  %1 = vector.load %0[%i] : memref<?xf32>, vector<4xf32>
  return %1 : vector<4xf32>
}
