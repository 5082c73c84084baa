// RUN: xopt %s --int-range-optimizations | FileCheck %s

// CHECK-LABEL: func.func @lane_numbers(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: return %true : i1
func.func @lane_numbers(%i: index) -> i1 {
  %c4 = arith.constant 4 : index
  %0 = vector.step : vector<4xindex>
  %1 = vector.extract %0[%i] : index from vector<4xindex>
  %2 = arith.cmpi ult, %1, %c4 : index
  return %2 : i1
}

// CHECK-LABEL: func.func @inserted_lane(
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %0 = vector.step : vector<4xindex>
// CHECK-NEXT: %1 = vector.insert %c4, %0 [%arg1] : index into vector<4xindex>
// CHECK-NEXT: %2 = vector.extract %1[%arg0] : index from vector<4xindex>
// CHECK-NEXT: %3 = arith.cmpi ult, %2, %c4 : index
// CHECK-NEXT: return %3 : i1
func.func @inserted_lane(%i: index, %j: index) -> i1 {
  %c4 = arith.constant 4 : index
  %0 = vector.step : vector<4xindex>
  %1 = vector.insert %c4, %0[%j] : index into vector<4xindex>
  %2 = vector.extract %1[%i] : index from vector<4xindex>
  %3 = arith.cmpi ult, %2, %c4 : index
  return %3 : i1
}
