// RUN: xopt %s --canonicalize | FileCheck %s

// A plain load needs a unit stride. mlir-opt builds one anyway, and fails to verify.
// CHECK-LABEL: func.func @memory_with_gaps(
// CHECK-NEXT: %cst = arith.constant dense<true> : vector<4xi1>
// CHECK-NEXT: %0 = vector.maskedload %arg2[%arg0], %cst, %arg1 : memref<16xf32, strided<[2]>>, vector<4xi1>, vector<4xf32> into vector<4xf32>
// CHECK-NEXT: return %0 : vector<4xf32>
func.func @memory_with_gaps(%i: index, %vf: vector<4xf32>, %gaps: memref<16xf32, strided<[2]>>) -> vector<4xf32> {
  %a = arith.constant dense<true> : vector<4xi1>
  %0 = vector.maskedload %gaps[%i], %a, %vf : memref<16xf32, strided<[2]>>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return %0 : vector<4xf32>
}

// mlir-opt reads the poison as a number.
// CHECK-LABEL: func.func @insert_poison(
// CHECK-NEXT: %cst = arith.constant dense<1> : vector<4xi8>
// CHECK-NEXT: return %cst : vector<4xi8>
func.func @insert_poison() -> vector<4xi8> {
  %a = arith.constant dense<1> : vector<4xi8>
  %b = ub.poison : i8
  %0 = vector.insert %b, %a[0] : i8 into vector<4xi8>
  return %0 : vector<4xi8>
}
