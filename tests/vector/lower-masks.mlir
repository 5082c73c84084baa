// RUN: xopt %s --lower-vector-mask --lower-vector-multi-reduction=lowering-strategy=inner-reduction --check-passes | FileCheck %s

// CHECK-LABEL: func.func @transfer(
// CHECK-NEXT: %0 = arith.andi %arg3, %arg4 : vector<4xi1>
// CHECK-NEXT: %1 = vector.transfer_read %arg0[%arg1], %arg2, %0 {permutation_map = #map} : memref<8xi8>, vector<2x4xi8>
// CHECK-NEXT: %2 = vector.broadcast %arg3 : vector<4xi1> to vector<2x4xi1>
// CHECK-NEXT: %3 = arith.select %2, %1, %arg5 : vector<2x4xi1>, vector<2x4xi8>
// CHECK-NEXT: return %3 : vector<2x4xi8>
func.func @transfer(%m: memref<8xi8>, %i: index, %x: i8, %on: vector<4xi1>, %own: vector<4xi1>, %others: vector<2x4xi8>) -> vector<2x4xi8> {
  %0 = vector.mask %on, %others { vector.transfer_read %m[%i], %x, %own {permutation_map = affine_map<(i) -> (0, i)>} : memref<8xi8>, vector<2x4xi8> } : vector<4xi1> -> vector<2x4xi8>
  return %0 : vector<2x4xi8>
}

// CHECK-LABEL: func.func @gather(
// CHECK-NEXT: %0 = arith.andi %arg3, %arg4 : vector<4xi1>
// CHECK-NEXT: %1 = vector.gather %arg0[%arg1] [%arg2], %0, %arg2 : memref<8xi8>, vector<4xi8>, vector<4xi1>, vector<4xi8> into vector<4xi8>
// CHECK-NEXT: return %1 : vector<4xi8>
func.func @gather(%m: memref<8xi8>, %i: index, %steps: vector<4xi8>, %on: vector<4xi1>, %own: vector<4xi1>) -> vector<4xi8> {
  %0 = vector.mask %on { vector.gather %m[%i] [%steps], %own, %steps : memref<8xi8>, vector<4xi8>, vector<4xi1>, vector<4xi8> into vector<4xi8> } : vector<4xi1> -> vector<4xi8>
  return %0 : vector<4xi8>
}

// A reduction takes no mask as an operand, so it keeps the one around it.
// CHECK-LABEL: func.func @reduction(
// CHECK-NEXT: %cst = arith.constant dense<0.000000e+00> : vector<2xf32>
// CHECK-NEXT: %0 = vector.transpose %arg2, [1, 0] : vector<3x2xi1> to vector<2x3xi1>
// CHECK-NEXT: %1 = vector.transpose %arg0, [1, 0] : vector<3x2xf32> to vector<2x3xf32>
// CHECK-NEXT: %2 = vector.extract %1[0] : vector<3xf32> from vector<2x3xf32>
// CHECK-NEXT: %3 = vector.extract %arg1[0] : f32 from vector<2xf32>
// CHECK-NEXT: %4 = vector.extract %0[0] : vector<3xi1> from vector<2x3xi1>
// CHECK-NEXT: %5 = vector.mask %4 { vector.reduction <add>, %2, %3 : vector<3xf32> into f32 } : vector<3xi1> -> f32
// CHECK-NEXT: %6 = vector.insert %5, %cst [0] : f32 into vector<2xf32>
// CHECK-NEXT: %7 = vector.extract %1[1] : vector<3xf32> from vector<2x3xf32>
// CHECK-NEXT: %8 = vector.extract %arg1[1] : f32 from vector<2xf32>
// CHECK-NEXT: %9 = vector.extract %0[1] : vector<3xi1> from vector<2x3xi1>
// CHECK-NEXT: %10 = vector.mask %9 { vector.reduction <add>, %7, %8 : vector<3xf32> into f32 } : vector<3xi1> -> f32
// CHECK-NEXT: %11 = vector.insert %10, %6 [1] : f32 into vector<2xf32>
// CHECK-NEXT: return %11 : vector<2xf32>
func.func @reduction(%v: vector<3x2xf32>, %acc: vector<2xf32>, %on: vector<3x2xi1>) -> vector<2xf32> {
  %0 = vector.mask %on { vector.multi_reduction <add>, %v, %acc [0] : vector<3x2xf32> to vector<2xf32> } : vector<3x2xi1> -> vector<2xf32>
  return %0 : vector<2xf32>
}

// CHECK-LABEL: func.func @scalable_rows(
// CHECK-NEXT: %0 = vector.multi_reduction <add>, %arg0, %arg1 [0] : vector<3x[2]xf32> to vector<[2]xf32>
// CHECK-NEXT: return %0 : vector<[2]xf32>
func.func @scalable_rows(%v: vector<3x[2]xf32>, %acc: vector<[2]xf32>) -> vector<[2]xf32> {
  %0 = vector.multi_reduction <add>, %v, %acc [0] : vector<3x[2]xf32> to vector<[2]xf32>
  return %0 : vector<[2]xf32>
}
