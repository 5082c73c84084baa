// RUN: xopt %s --canonicalize --check-passes | FileCheck %s

// CHECK-LABEL: func.func @constants(
// CHECK-NEXT: %cst = arith.constant dense<{{\[\[}}1, 4], [2, 5], [3, 6]]> : vector<3x2xi8>
// CHECK-NEXT: %cst_0 = arith.constant dense<7> : vector<[8]xi8>
// CHECK-NEXT: %0 = ub.poison : vector<6xi8>
// CHECK-NEXT: %cst_1 = arith.constant dense<[513, 1027, 1541]> : vector<3xi16>
// CHECK-NEXT: return %cst, %cst_0, %0, %cst_1 : vector<3x2xi8>, vector<[8]xi8>, vector<6xi8>, vector<3xi16>
func.func @constants() -> (vector<3x2xi8>, vector<[8]xi8>, vector<6xi8>, vector<3xi16>) {
  %a = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi8>
  %splat = arith.constant dense<7> : vector<2x[4]xi8>
  %none = ub.poison : vector<2x3xi8>
  %0 = vector.transpose %a, [1, 0] : vector<2x3xi8> to vector<3x2xi8>
  %1 = vector.shape_cast %splat : vector<2x[4]xi8> to vector<[8]xi8>
  %2 = vector.shape_cast %none : vector<2x3xi8> to vector<6xi8>
  %flat = vector.shape_cast %a : vector<2x3xi8> to vector<6xi8>
  %3 = vector.bitcast %flat : vector<6xi8> to vector<3xi16>
  return %0, %1, %2, %3 : vector<3x2xi8>, vector<[8]xi8>, vector<6xi8>, vector<3xi16>
}

// Neither has a constant that lists its lanes.
// CHECK-LABEL: func.func @scalable_constants(
// CHECK-NEXT: %cst = arith.constant dense<1> : vector<[2]xi16>
// CHECK-NEXT: %cst_0 = arith.constant dense<2> : vector<[2]xi16>
// CHECK-NEXT: %0 = vector.interleave %cst, %cst_0 : vector<[2]xi16> -> vector<[4]xi16>
// CHECK-NEXT: %1 = vector.bitcast %cst : vector<[2]xi16> to vector<[4]xi8>
// CHECK-NEXT: return %0, %1 : vector<[4]xi16>, vector<[4]xi8>
func.func @scalable_constants() -> (vector<[4]xi16>, vector<[4]xi8>) {
  %a = arith.constant dense<1> : vector<[2]xi16>
  %b = arith.constant dense<2> : vector<[2]xi16>
  %0 = vector.interleave %a, %b : vector<[2]xi16> -> vector<[4]xi16>
  %1 = vector.bitcast %a : vector<[2]xi16> to vector<[4]xi8>
  return %0, %1 : vector<[4]xi16>, vector<[4]xi8>
}

// CHECK-LABEL: func.func @splats(
// CHECK-NEXT: %0 = vector.broadcast %arg0 : i8 to vector<2xi8>
// CHECK-NEXT: %1 = vector.broadcast %arg1 : i8 to vector<2xi8>
// CHECK-NEXT: %2 = vector.broadcast %arg0 : i8 to vector<4xi8>
// CHECK-NEXT: %3 = vector.interleave %0, %1 : vector<2xi8> -> vector<4xi8>
// CHECK-NEXT: return %2, %3 : vector<4xi8>, vector<4xi8>
func.func @splats(%x: i8, %y: i8) -> (vector<4xi8>, vector<4xi8>) {
  %a = vector.broadcast %x : i8 to vector<2xi8>
  %b = vector.broadcast %y : i8 to vector<2xi8>
  %0 = vector.interleave %a, %a : vector<2xi8> -> vector<4xi8>
  %1 = vector.interleave %a, %b : vector<2xi8> -> vector<4xi8>
  return %0, %1 : vector<4xi8>, vector<4xi8>
}

// CHECK-LABEL: func.func @listed_elements(
// CHECK-NEXT: %0 = vector.from_elements %arg0, %arg1, %arg0, %arg1 : vector<2x2xi8>
// CHECK-NEXT: %1:2 = vector.to_elements %arg2 : vector<2xi8>
// CHECK-NEXT: %2 = vector.from_elements %1#1, %1#0 : vector<2xi8>
// CHECK-NEXT: return %0, %arg1, %arg2, %2 : vector<2x2xi8>, i8, vector<2xi8>, vector<2xi8>
func.func @listed_elements(%x: i8, %y: i8, %v: vector<2xi8>) -> (vector<2x2xi8>, i8, vector<2xi8>, vector<2xi8>) {
  %a = vector.from_elements %x, %x, %y, %y : vector<2x2xi8>
  %0 = vector.transpose %a, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
  %e:4 = vector.to_elements %a : vector<2x2xi8>
  %f:2 = vector.to_elements %v : vector<2xi8>
  %1 = vector.from_elements %f#0, %f#1 : vector<2xi8>
  %2 = vector.from_elements %f#1, %f#0 : vector<2xi8>
  return %0, %e#2, %1, %2 : vector<2x2xi8>, i8, vector<2xi8>, vector<2xi8>
}

// CHECK-LABEL: func.func @elements_of_broadcast(
// CHECK-NEXT: %0:2 = vector.to_elements %arg0 : vector<2x1xi8>
// CHECK-NEXT: return %0#0, %0#1 : i8, i8
func.func @elements_of_broadcast(%v: vector<2x1xi8>) -> (i8, i8) {
  %a = vector.broadcast %v : vector<2x1xi8> to vector<2x2xi8>
  %e:4 = vector.to_elements %a : vector<2x2xi8>
  return %e#1, %e#2 : i8, i8
}

// CHECK-LABEL: func.func @elements_of_row(
// CHECK-NEXT: %0 = vector.extract %arg0[0, 1] : i8 from vector<2x2xi8>
// CHECK-NEXT: %1 = vector.extract %arg0[1, 0] : i8 from vector<2x2xi8>
// CHECK-NEXT: %2 = vector.extract %arg0[1] : vector<2xi8> from vector<2x2xi8>
// CHECK-NEXT: %3 = vector.shape_cast %2 : vector<2xi8> to vector<1x2xi8>
// CHECK-NEXT: %4 = vector.from_elements %0, %1 : vector<2xi8>
// CHECK-NEXT: return %3, %4 : vector<1x2xi8>, vector<2xi8>
func.func @elements_of_row(%v: vector<2x2xi8>) -> (vector<1x2xi8>, vector<2xi8>) {
  %a = vector.extract %v[0, 1] : i8 from vector<2x2xi8>
  %b = vector.extract %v[1, 0] : i8 from vector<2x2xi8>
  %c = vector.extract %v[1, 1] : i8 from vector<2x2xi8>
  %0 = vector.from_elements %b, %c : vector<1x2xi8>
  %1 = vector.from_elements %a, %b : vector<2xi8>
  return %0, %1 : vector<1x2xi8>, vector<2xi8>
}

// CHECK-LABEL: func.func @extract_of_moved(
// CHECK-NEXT: %0 = vector.extract %arg0[1, 2] : vector<3xi8> from vector<2x3x3xi8>
// CHECK-NEXT: %1 = vector.transpose %arg0, [0, 2, 1] : vector<2x3x3xi8> to vector<2x3x3xi8>
// CHECK-NEXT: %2 = vector.extract %1[1] : vector<3x3xi8> from vector<2x3x3xi8>
// CHECK-NEXT: return %0, %2 : vector<3xi8>, vector<3x3xi8>
func.func @extract_of_moved(%v: vector<2x3x3xi8>) -> (vector<3xi8>, vector<3x3xi8>) {
  %a = vector.transpose %v, [1, 0, 2] : vector<2x3x3xi8> to vector<3x2x3xi8>
  %0 = vector.extract %a[2, 1] : vector<3xi8> from vector<3x2x3xi8>
  %b = vector.transpose %v, [0, 2, 1] : vector<2x3x3xi8> to vector<2x3x3xi8>
  %1 = vector.extract %b[1] : vector<3x3xi8> from vector<2x3x3xi8>
  return %0, %1 : vector<3xi8>, vector<3x3xi8>
}

// CHECK-LABEL: func.func @extract_of_shape_cast(
// CHECK-NEXT: %0 = vector.extract %arg0[%arg2] : vector<4xi8> from vector<2x4xi8>
// CHECK-NEXT: %1 = vector.shape_cast %arg0 : vector<2x4xi8> to vector<8xi8>
// CHECK-NEXT: %2 = vector.shape_cast %arg0 : vector<2x4xi8> to vector<4x2xi8>
// CHECK-NEXT: %3 = vector.extract %2[%arg1] : vector<2xi8> from vector<4x2xi8>
// CHECK-NEXT: return %0, %1, %3 : vector<4xi8>, vector<8xi8>, vector<2xi8>
func.func @extract_of_shape_cast(%v: vector<2x4xi8>, %i: index, %j: index) -> (vector<4xi8>, vector<8xi8>, vector<2xi8>) {
  %a = vector.shape_cast %v : vector<2x4xi8> to vector<1x2x4xi8>
  %0 = vector.extract %a[%i, %j] : vector<4xi8> from vector<1x2x4xi8>
  %b = vector.shape_cast %v : vector<2x4xi8> to vector<1x8xi8>
  %1 = vector.extract %b[0] : vector<8xi8> from vector<1x8xi8>
  %c = vector.shape_cast %v : vector<2x4xi8> to vector<4x2xi8>
  %2 = vector.extract %c[%i] : vector<2xi8> from vector<4x2xi8>
  return %0, %1, %2 : vector<4xi8>, vector<8xi8>, vector<2xi8>
}

// CHECK-LABEL: func.func @slice_of_insert(
// CHECK-NEXT: %0 = vector.insert_strided_slice %arg0, %arg1 {offsets = [2], strides = [1]} : vector<3xi8> into vector<8xi8>
// CHECK-NEXT: %1 = vector.extract_strided_slice %arg0 {offsets = [1], sizes = [2], strides = [1]} : vector<3xi8> to vector<2xi8>
// CHECK-NEXT: %2 = vector.extract_strided_slice %arg1 {offsets = [5], sizes = [3], strides = [1]} : vector<8xi8> to vector<3xi8>
// CHECK-NEXT: %3 = vector.extract_strided_slice %0 {offsets = [1], sizes = [6], strides = [1]} : vector<8xi8> to vector<6xi8>
// CHECK-NEXT: return %1, %2, %3 : vector<2xi8>, vector<3xi8>, vector<6xi8>
func.func @slice_of_insert(%part: vector<3xi8>, %v: vector<8xi8>) -> (vector<2xi8>, vector<3xi8>, vector<6xi8>) {
  %a = vector.insert_strided_slice %part, %v {offsets = [2], strides = [1]} : vector<3xi8> into vector<8xi8>
  %0 = vector.extract_strided_slice %a {offsets = [3], sizes = [2], strides = [1]} : vector<8xi8> to vector<2xi8>
  %1 = vector.extract_strided_slice %a {offsets = [5], sizes = [3], strides = [1]} : vector<8xi8> to vector<3xi8>
  %2 = vector.extract_strided_slice %a {offsets = [1], sizes = [6], strides = [1]} : vector<8xi8> to vector<6xi8>
  return %0, %1, %2 : vector<2xi8>, vector<3xi8>, vector<6xi8>
}

// CHECK-LABEL: func.func @slice_put_back(
// CHECK-NEXT: %0 = vector.extract %arg0[1] : vector<4xi8> from vector<2x4xi8>
// CHECK-NEXT: %1 = vector.shape_cast %0 : vector<4xi8> to vector<1x4xi8>
// CHECK-NEXT: %2 = vector.extract_strided_slice %arg0 {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]} : vector<2x4xi8> to vector<2x2xi8>
// CHECK-NEXT: %3 = vector.insert_strided_slice %2, %arg0 {offsets = [0, 2], strides = [1, 1]} : vector<2x2xi8> into vector<2x4xi8>
// CHECK-NEXT: return %1, %arg0, %3 : vector<1x4xi8>, vector<2x4xi8>, vector<2x4xi8>
func.func @slice_put_back(%v: vector<2x4xi8>) -> (vector<1x4xi8>, vector<2x4xi8>, vector<2x4xi8>) {
  %row = vector.extract_strided_slice %v {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xi8> to vector<1x4xi8>
  %a = vector.extract_strided_slice %v {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]} : vector<2x4xi8> to vector<2x2xi8>
  %0 = vector.insert_strided_slice %a, %v {offsets = [0, 1], strides = [1, 1]} : vector<2x2xi8> into vector<2x4xi8>
  %1 = vector.insert_strided_slice %a, %v {offsets = [0, 2], strides = [1, 1]} : vector<2x2xi8> into vector<2x4xi8>
  return %row, %0, %1 : vector<1x4xi8>, vector<2x4xi8>, vector<2x4xi8>
}

// CHECK-LABEL: func.func @interleaving(
// CHECK-NEXT: %0 = vector.interleave %arg0, %arg1 : vector<2xi8> -> vector<4xi8>
// CHECK-NEXT: %1 = vector.shuffle %arg0, %arg1 [2, 0, 3, 1] : vector<2xi8>, vector<2xi8>
// CHECK-NEXT: %res1, %res2 = vector.deinterleave %arg2 : vector<4xi8> -> vector<2xi8>
// CHECK-NEXT: %2 = vector.interleave %res2, %res1 : vector<2xi8> -> vector<4xi8>
// CHECK-NEXT: return %0, %1, %arg1, %arg2, %2 : vector<4xi8>, vector<4xi8>, vector<2xi8>, vector<4xi8>, vector<4xi8>
func.func @interleaving(%a: vector<2xi8>, %b: vector<2xi8>, %v: vector<4xi8>) -> (vector<4xi8>, vector<4xi8>, vector<2xi8>, vector<4xi8>, vector<4xi8>) {
  %0 = vector.shuffle %a, %b [0, 2, 1, 3] : vector<2xi8>, vector<2xi8>
  %1 = vector.shuffle %a, %b [2, 0, 3, 1] : vector<2xi8>, vector<2xi8>
  %2:2 = vector.deinterleave %0 : vector<4xi8> -> vector<2xi8>
  %half:2 = vector.deinterleave %v : vector<4xi8> -> vector<2xi8>
  %3 = vector.interleave %half#0, %half#1 : vector<2xi8> -> vector<4xi8>
  %4 = vector.interleave %half#1, %half#0 : vector<2xi8> -> vector<4xi8>
  return %0, %1, %2#1, %3, %4 : vector<4xi8>, vector<4xi8>, vector<2xi8>, vector<4xi8>, vector<4xi8>
}

// CHECK-LABEL: func.func @chains(
// CHECK-NEXT: %0 = vector.transpose %arg0, [2, 1, 0] : vector<2x3x4xi8> to vector<4x3x2xi8>
// CHECK-NEXT: %1 = vector.bitcast %arg0 : vector<2x3x4xi8> to vector<2x3x2xi16>
// CHECK-NEXT: return %0, %arg0, %1 : vector<4x3x2xi8>, vector<2x3x4xi8>, vector<2x3x2xi16>
func.func @chains(%v: vector<2x3x4xi8>) -> (vector<4x3x2xi8>, vector<2x3x4xi8>, vector<2x3x2xi16>) {
  %a = vector.transpose %v, [1, 2, 0] : vector<2x3x4xi8> to vector<3x4x2xi8>
  %0 = vector.transpose %a, [1, 0, 2] : vector<3x4x2xi8> to vector<4x3x2xi8>
  %b = vector.shape_cast %v : vector<2x3x4xi8> to vector<24xi8>
  %1 = vector.shape_cast %b : vector<24xi8> to vector<2x3x4xi8>
  %c = vector.bitcast %v : vector<2x3x4xi8> to vector<2x3x1xi32>
  %2 = vector.bitcast %c : vector<2x3x1xi32> to vector<2x3x2xi16>
  return %0, %1, %2 : vector<4x3x2xi8>, vector<2x3x4xi8>, vector<2x3x2xi16>
}

// CHECK-LABEL: func.func @transposes_that_reshape(
// CHECK-NEXT: %0 = vector.shape_cast %arg0 : vector<4xi8> to vector<1x4xi8>
// CHECK-NEXT: %1 = vector.shape_cast %arg0 : vector<4xi8> to vector<2x2xi8>
// CHECK-NEXT: %2 = vector.transpose %1, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
// CHECK-NEXT: %3 = vector.transpose %arg1, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
// CHECK-NEXT: %4 = vector.shape_cast %3 : vector<2x2xi8> to vector<4xi8>
// CHECK-NEXT: return %0, %2, %4 : vector<1x4xi8>, vector<2x2xi8>, vector<4xi8>
func.func @transposes_that_reshape(%v: vector<4xi8>, %m: vector<2x2xi8>) -> (vector<1x4xi8>, vector<2x2xi8>, vector<4xi8>) {
  %a = vector.shape_cast %v : vector<4xi8> to vector<4x1xi8>
  %0 = vector.transpose %a, [1, 0] : vector<4x1xi8> to vector<1x4xi8>
  %b = vector.shape_cast %v : vector<4xi8> to vector<2x2xi8>
  %1 = vector.transpose %b, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
  %c = vector.transpose %m, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
  %2 = vector.shape_cast %c : vector<2x2xi8> to vector<4xi8>
  return %0, %1, %2 : vector<1x4xi8>, vector<2x2xi8>, vector<4xi8>
}

// CHECK-LABEL: func.func @broadcasts(
// CHECK-NEXT: %0 = vector.broadcast %arg0 : vector<2x1xi8> to vector<2x3x2x3xi8>
// CHECK-NEXT: %1 = vector.broadcast %arg1 : vector<3xi8> to vector<4x2x3xi8>
// CHECK-NEXT: %2 = vector.extract %arg0[1] : vector<1xi8> from vector<2x1xi8>
// CHECK-NEXT: %3 = vector.broadcast %2 : vector<1xi8> to vector<2x1x2xi8>
// CHECK-NEXT: %4 = vector.broadcast %arg1 : vector<3xi8> to vector<2x3xi8>
// CHECK-NEXT: return %0, %1, %3, %4 : vector<2x3x2x3xi8>, vector<4x2x3xi8>, vector<2x1x2xi8>, vector<2x3xi8>
func.func @broadcasts(%v: vector<2x1xi8>, %row: vector<3xi8>) -> (vector<2x3x2x3xi8>, vector<4x2x3xi8>, vector<2x1x2xi8>, vector<2x3xi8>) {
  %a = vector.broadcast %v : vector<2x1xi8> to vector<6x2x3xi8>
  %0 = vector.shape_cast %a : vector<6x2x3xi8> to vector<2x3x2x3xi8>
  %b = vector.broadcast %row : vector<3xi8> to vector<2x4x3xi8>
  %1 = vector.transpose %b, [1, 0, 2] : vector<2x4x3xi8> to vector<4x2x3xi8>
  %2 = vector.extract_strided_slice %a {offsets = [1, 1, 1], sizes = [2, 1, 2], strides = [1, 1, 1]} : vector<6x2x3xi8> to vector<2x1x2xi8>
  %c = vector.shape_cast %row : vector<3xi8> to vector<1x3xi8>
  %3 = vector.broadcast %c : vector<1x3xi8> to vector<2x3xi8>
  return %0, %1, %2, %3 : vector<2x3x2x3xi8>, vector<4x2x3xi8>, vector<2x1x2xi8>, vector<2x3xi8>
}

// Each result has a shape that the source could be broadcast to, but other lanes.
// CHECK-LABEL: func.func @not_broadcasts(
// CHECK-NEXT: %0 = vector.broadcast %arg0 : vector<2x1xi8> to vector<2x2x3xi8>
// CHECK-NEXT: %1 = vector.shape_cast %0 : vector<2x2x3xi8> to vector<3x2x2xi8>
// CHECK-NEXT: %2 = vector.broadcast %arg1 : vector<3xi8> to vector<3x3xi8>
// CHECK-NEXT: %3 = vector.transpose %2, [1, 0] : vector<3x3xi8> to vector<3x3xi8>
// CHECK-NEXT: %4 = vector.shape_cast %arg1 : vector<3xi8> to vector<3x1xi8>
// CHECK-NEXT: %5 = vector.broadcast %4 : vector<3x1xi8> to vector<3x3xi8>
// CHECK-NEXT: return %1, %3, %5 : vector<3x2x2xi8>, vector<3x3xi8>, vector<3x3xi8>
func.func @not_broadcasts(%v: vector<2x1xi8>, %row: vector<3xi8>) -> (vector<3x2x2xi8>, vector<3x3xi8>, vector<3x3xi8>) {
  %a = vector.broadcast %v : vector<2x1xi8> to vector<2x2x3xi8>
  %0 = vector.shape_cast %a : vector<2x2x3xi8> to vector<3x2x2xi8>
  %b = vector.broadcast %row : vector<3xi8> to vector<3x3xi8>
  %1 = vector.transpose %b, [1, 0] : vector<3x3xi8> to vector<3x3xi8>
  %c = vector.shape_cast %row : vector<3xi8> to vector<3x1xi8>
  %2 = vector.broadcast %c : vector<3x1xi8> to vector<3x3xi8>
  return %0, %1, %2 : vector<3x2x2xi8>, vector<3x3xi8>, vector<3x3xi8>
}
