// RUN: xopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @broadcast_constant(
// CHECK-NEXT: %cst = arith.constant dense<3> : vector<4xi8>
// CHECK-NEXT: return %cst : vector<4xi8>
func.func @broadcast_constant() -> vector<4xi8> {
  %a = arith.constant 3 : i8
  %0 = vector.broadcast %a : i8 to vector<4xi8>
  return %0 : vector<4xi8>
}

// CHECK-LABEL: func.func @broadcast_twice(
// CHECK-NEXT: %0 = vector.broadcast %arg0 : i8 to vector<2x4xi8>
// CHECK-NEXT: return %0 : vector<2x4xi8>
func.func @broadcast_twice(%x: i8) -> vector<2x4xi8> {
  %0 = vector.broadcast %x : i8 to vector<4xi8>
  %1 = vector.broadcast %0 : vector<4xi8> to vector<2x4xi8>
  return %1 : vector<2x4xi8>
}

// CHECK-LABEL: func.func @extract_constant(
// CHECK-NEXT: %cst = arith.constant dense<[1, 2, 3, 4]> : vector<4xi8>
// CHECK-NEXT: %c3_i8 = arith.constant 3 : i8
// CHECK-NEXT: %0 = vector.extract %cst[%arg0] : i8 from vector<4xi8>
// CHECK-NEXT: return %c3_i8, %0 : i8, i8
func.func @extract_constant(%i: index) -> (i8, i8) {
  %a = arith.constant dense<[1, 2, 3, 4]> : vector<4xi8>
  %c2 = arith.constant 2 : index
  %0 = vector.extract %a[%c2] : i8 from vector<4xi8>
  %1 = vector.extract %a[%i] : i8 from vector<4xi8>
  return %0, %1 : i8, i8
}

// CHECK-LABEL: func.func @out_of_bounds_stays_dynamic(
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %0 = vector.extract %arg0[%c4] : i8 from vector<4xi8>
// CHECK-NEXT: return %0 : i8
func.func @out_of_bounds_stays_dynamic(%v: vector<4xi8>) -> i8 {
  %c4 = arith.constant 4 : index
  %0 = vector.extract %v[%c4] : i8 from vector<4xi8>
  return %0 : i8
}

// CHECK-LABEL: func.func @poison_position(
// CHECK-NEXT: %0 = ub.poison : i8
// CHECK-NEXT: %1 = ub.poison : vector<4xi8>
// CHECK-NEXT: return %0, %1 : i8, vector<4xi8>
func.func @poison_position(%x: i8, %v: vector<4xi8>) -> (i8, vector<4xi8>) {
  %0 = vector.extract %v[-1] : i8 from vector<4xi8>
  %1 = vector.insert %x, %v[-1] : i8 into vector<4xi8>
  return %0, %1 : i8, vector<4xi8>
}

// CHECK-LABEL: func.func @extract_twice(
// CHECK-NEXT: %0 = vector.extract %arg0[1, 2] : i8 from vector<2x4xi8>
// CHECK-NEXT: return %0 : i8
func.func @extract_twice(%mat: vector<2x4xi8>) -> i8 {
  %0 = vector.extract %mat[1] : vector<4xi8> from vector<2x4xi8>
  %1 = vector.extract %0[2] : i8 from vector<4xi8>
  return %1 : i8
}

// CHECK-LABEL: func.func @extract_of_inserts(
// CHECK-NEXT: %0 = vector.extract %arg1[3] : i8 from vector<4xi8>
// CHECK-NEXT: %1 = vector.extract %arg2[1, 2] : i8 from vector<2x4xi8>
// CHECK-NEXT: return %arg0, %0, %1 : i8, i8, i8
func.func @extract_of_inserts(%x: i8, %v: vector<4xi8>, %mat: vector<2x4xi8>) -> (i8, i8, i8) {
  %0 = vector.insert %v, %mat[0] : vector<4xi8> into vector<2x4xi8>
  %1 = vector.insert %x, %0[1, 1] : i8 into vector<2x4xi8>
  %2 = vector.extract %1[1, 1] : i8 from vector<2x4xi8>
  %3 = vector.extract %1[0, 3] : i8 from vector<2x4xi8>
  %4 = vector.extract %1[1, 2] : i8 from vector<2x4xi8>
  return %2, %3, %4 : i8, i8, i8
}

// CHECK-LABEL: func.func @insert_may_overlap(
// CHECK-NEXT: %0 = vector.insert %arg0, %arg2 [%arg1] : i8 into vector<4xi8>
// CHECK-NEXT: %1 = vector.extract %0[1] : i8 from vector<4xi8>
// CHECK-NEXT: return %1 : i8
func.func @insert_may_overlap(%x: i8, %i: index, %v: vector<4xi8>) -> i8 {
  %0 = vector.insert %x, %v[%i] : i8 into vector<4xi8>
  %1 = vector.extract %0[1] : i8 from vector<4xi8>
  return %1 : i8
}

// CHECK-LABEL: func.func @extract_of_broadcast(
// CHECK-NEXT: %0 = vector.extract %arg2[0, 2] : i8 from vector<1x4xi8>
// CHECK-NEXT: %1 = vector.broadcast %arg0 : i8 to vector<4xi8>
// CHECK-NEXT: return %0, %1 : i8, vector<4xi8>
func.func @extract_of_broadcast(%x: i8, %i: index, %row: vector<1x4xi8>) -> (i8, vector<4xi8>) {
  %0 = vector.broadcast %row : vector<1x4xi8> to vector<2x4xi8>
  %1 = vector.extract %0[1, 2] : i8 from vector<2x4xi8>
  %2 = vector.broadcast %x : i8 to vector<2x4xi8>
  %3 = vector.extract %2[%i] : vector<4xi8> from vector<2x4xi8>
  return %1, %3 : i8, vector<4xi8>
}

// CHECK-LABEL: func.func @extract_of_shuffle(
// CHECK-NEXT: %0 = vector.extract %arg1[2] : i8 from vector<4xi8>
// CHECK-NEXT: return %0 : i8
func.func @extract_of_shuffle(%v: vector<4xi8>, %u: vector<4xi8>) -> i8 {
  %0 = vector.shuffle %v, %u[0, 6] : vector<4xi8>, vector<4xi8>
  %1 = vector.extract %0[1] : i8 from vector<2xi8>
  return %1 : i8
}

// CHECK-LABEL: func.func @extract_of_elements(
// CHECK-NEXT: %0 = vector.from_elements %arg2, %arg0 : vector<2xi8>
// CHECK-NEXT: return %arg1, %0 : i8, vector<2xi8>
func.func @extract_of_elements(%x: i8, %y: i8, %z: i8) -> (i8, vector<2xi8>) {
  %0 = vector.from_elements %x, %y, %z, %x : vector<2x2xi8>
  %1 = vector.extract %0[0, 1] : i8 from vector<2x2xi8>
  %2 = vector.extract %0[1] : vector<2xi8> from vector<2x2xi8>
  return %1, %2 : i8, vector<2xi8>
}

// CHECK-LABEL: func.func @insert_constant(
// CHECK-NEXT: %cst = arith.constant dense<[0, 0, 5, 0]> : vector<4xi8>
// CHECK-NEXT: return %cst : vector<4xi8>
func.func @insert_constant() -> vector<4xi8> {
  %a = arith.constant dense<0> : vector<4xi8>
  %b = arith.constant 5 : i8
  %0 = vector.insert %b, %a[2] : i8 into vector<4xi8>
  return %0 : vector<4xi8>
}

// CHECK-LABEL: func.func @insert_overwritten(
// CHECK-NEXT: %0 = vector.insert %arg1, %arg3 [1] : i8 into vector<4xi8>
// CHECK-NEXT: %1 = vector.insert %arg2, %0 [2] : i8 into vector<4xi8>
// CHECK-NEXT: return %1 : vector<4xi8>
func.func @insert_overwritten(%x: i8, %y: i8, %z: i8, %v: vector<4xi8>) -> vector<4xi8> {
  %0 = vector.insert %x, %v[1] : i8 into vector<4xi8>
  %1 = vector.insert %y, %0[1] : i8 into vector<4xi8>
  %2 = vector.insert %z, %1[2] : i8 into vector<4xi8>
  return %2 : vector<4xi8>
}

// CHECK-LABEL: func.func @insert_into_own_splat(
// CHECK-NEXT: %0 = vector.broadcast %arg0 : i8 to vector<4xi8>
// CHECK-NEXT: %1 = vector.insert %arg1, %0 [1] : i8 into vector<4xi8>
// CHECK-NEXT: return %0, %1 : vector<4xi8>, vector<4xi8>
func.func @insert_into_own_splat(%x: i8, %y: i8) -> (vector<4xi8>, vector<4xi8>) {
  %0 = vector.broadcast %x : i8 to vector<4xi8>
  %1 = vector.insert %x, %0[1] : i8 into vector<4xi8>
  %2 = vector.insert %y, %0[1] : i8 into vector<4xi8>
  return %1, %2 : vector<4xi8>, vector<4xi8>
}

// CHECK-LABEL: func.func @insert_of_everything(
// CHECK-NEXT: %0 = vector.broadcast %arg0 : vector<4xi8> to vector<1x4xi8>
// CHECK-NEXT: return %0 : vector<1x4xi8>
func.func @insert_of_everything(%v: vector<4xi8>, %row: vector<1x4xi8>) -> vector<1x4xi8> {
  %0 = vector.insert %v, %row[0] : vector<4xi8> into vector<1x4xi8>
  return %0 : vector<1x4xi8>
}

// CHECK-LABEL: func.func @insert_of_each_element(
// CHECK-NEXT: %0 = vector.from_elements %arg1, %arg0 : vector<2xi8>
// CHECK-NEXT: return %0 : vector<2xi8>
func.func @insert_of_each_element(%x: i8, %y: i8) -> vector<2xi8> {
  %a = ub.poison : vector<2xi8>
  %0 = vector.insert %x, %a[1] : i8 into vector<2xi8>
  %1 = vector.insert %y, %0[0] : i8 into vector<2xi8>
  return %1 : vector<2xi8>
}

// CHECK-LABEL: func.func @listed_elements(
// CHECK-NEXT: %cst = arith.constant dense<[1, 2]> : vector<2xi8>
// CHECK-NEXT: %0 = vector.broadcast %arg0 : i8 to vector<2xi8>
// CHECK-NEXT: return %cst, %0 : vector<2xi8>, vector<2xi8>
func.func @listed_elements(%x: i8) -> (vector<2xi8>, vector<2xi8>) {
  %a = arith.constant 1 : i8
  %b = arith.constant 2 : i8
  %0 = vector.from_elements %a, %b : vector<2xi8>
  %1 = vector.from_elements %x, %x : vector<2xi8>
  return %0, %1 : vector<2xi8>, vector<2xi8>
}

// CHECK-LABEL: func.func @reassembled(
// CHECK-NEXT: return %arg0 : vector<1xf32>
func.func @reassembled(%one: vector<1xf32>) -> vector<1xf32> {
  %0 = vector.extract %one[0] : f32 from vector<1xf32>
  %1 = vector.from_elements %0 : vector<1xf32>
  return %1 : vector<1xf32>
}

// CHECK-LABEL: func.func @identity_shuffle(
// CHECK-NEXT: %0 = vector.shuffle %arg0, %arg1 [1, 2, 3, 4] : vector<4xi8>, vector<4xi8>
// CHECK-NEXT: return %arg1, %0 : vector<4xi8>, vector<4xi8>
func.func @identity_shuffle(%v: vector<4xi8>, %u: vector<4xi8>) -> (vector<4xi8>, vector<4xi8>) {
  %0 = vector.shuffle %v, %u[4, 5, 6, 7] : vector<4xi8>, vector<4xi8>
  %1 = vector.shuffle %v, %u[1, 2, 3, 4] : vector<4xi8>, vector<4xi8>
  return %0, %1 : vector<4xi8>, vector<4xi8>
}

// CHECK-LABEL: func.func @constant_shuffle(
// CHECK-NEXT: %cst = arith.constant dense<[4, 2]> : vector<2xi8>
// CHECK-NEXT: return %cst : vector<2xi8>
func.func @constant_shuffle() -> vector<2xi8> {
  %a = arith.constant dense<[1, 2, 3, 4]> : vector<4xi8>
  %0 = vector.shuffle %a, %a[7, 1] : vector<4xi8>, vector<4xi8>
  return %0 : vector<2xi8>
}

// CHECK-LABEL: func.func @shuffle_of_one_value(
// CHECK-NEXT: %0 = vector.broadcast %arg0 : i8 to vector<2xi8>
// CHECK-NEXT: return %0 : vector<2xi8>
func.func @shuffle_of_one_value(%x: i8) -> vector<2xi8> {
  %0 = vector.broadcast %x : i8 to vector<4xi8>
  %1 = vector.shuffle %0, %0[7, 1] : vector<4xi8>, vector<4xi8>
  return %1 : vector<2xi8>
}

// CHECK-LABEL: func.func @reduction_of_one(
// CHECK-NEXT: %0 = vector.extract %arg2[0] : f32 from vector<1xf32>
// CHECK-NEXT: %1 = arith.mulf %0, %arg0 fastmath<nnan> : f32
// CHECK-NEXT: %2 = vector.reduction <mul>, %arg1 : vector<4xf32> into f32
// CHECK-NEXT: return %1, %2 : f32, f32
func.func @reduction_of_one(%f: f32, %vf: vector<4xf32>, %one: vector<1xf32>) -> (f32, f32) {
  %0 = vector.reduction <mul>, %one, %f fastmath<nnan> : vector<1xf32> into f32
  %1 = vector.reduction <mul>, %vf : vector<4xf32> into f32
  return %0, %1 : f32, f32
}
