// RUN: xopt %s --canonicalize | FileCheck %s

// A float may be NaN.
// CHECK-LABEL: func.func @compare_with_itself(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %0 = arith.cmpf oeq, %arg1, %arg1 : f32
// CHECK-NEXT: return %true, %0 : i1, i1
func.func @compare_with_itself(%x: i8, %f: f32) -> (i1, i1) {
  %0 = arith.cmpi sle, %x, %x : i8
  %1 = arith.cmpf oeq, %f, %f : f32
  return %0, %1 : i1, i1
}

// CHECK-LABEL: func.func @constant_moves_right(
// CHECK-NEXT: %c3_i8 = arith.constant 3 : i8
// CHECK-NEXT: %0 = arith.cmpi ugt, %arg0, %c3_i8 : i8
// CHECK-NEXT: return %0 : i1
func.func @constant_moves_right(%x: i8) -> i1 {
  %c3 = arith.constant 3 : i8
  %0 = arith.cmpi ult, %c3, %x : i8
  return %0 : i1
}

// CHECK-LABEL: func.func @bit_is_set(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %0 = arith.extsi %arg0 : i1 to i8
// CHECK-NEXT: %1 = arith.cmpi eq, %0, %c0_i8 : i8
// CHECK-NEXT: return %arg0, %arg0, %1 : i1, i1, i1
func.func @bit_is_set(%p: i1) -> (i1, i1, i1) {
  %c0 = arith.constant 0 : i8
  %true = arith.constant true
  %0 = arith.extsi %p : i1 to i8
  %1 = arith.cmpi ne, %0, %c0 : i8
  %2 = arith.cmpi eq, %p, %true : i1
  %3 = arith.cmpi eq, %0, %c0 : i8
  return %1, %2, %3 : i1, i1, i1
}

// CHECK-LABEL: func.func @narrow_equality(
// CHECK-NEXT: %0 = arith.extui %arg0 : i8 to i32
// CHECK-NEXT: %1 = arith.extui %arg1 : i8 to i32
// CHECK-NEXT: %2 = arith.cmpi ne, %arg0, %arg1 : i8
// CHECK-NEXT: %3 = arith.cmpi slt, %0, %1 : i32
// CHECK-NEXT: return %2, %3 : i1, i1
func.func @narrow_equality(%x: i8, %y: i8) -> (i1, i1) {
  %0 = arith.extui %x : i8 to i32
  %1 = arith.extui %y : i8 to i32
  %2 = arith.cmpi ne, %0, %1 : i32
  %3 = arith.cmpi slt, %0, %1 : i32
  return %2, %3 : i1, i1
}

// CHECK-LABEL: func.func @not_of_compare(
// CHECK-NEXT: %0 = arith.cmpi sge, %arg0, %arg1 : i8
// CHECK-NEXT: return %0 : i1
func.func @not_of_compare(%x: i8, %y: i8) -> i1 {
  %true = arith.constant true
  %0 = arith.cmpi slt, %x, %y : i8
  %1 = arith.xori %0, %true : i1
  return %1 : i1
}

// CHECK-LABEL: func.func @compare_with_nan(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: return %true : i1
func.func @compare_with_nan(%f: f32) -> i1 {
  %nan = arith.constant 0x7FC00000 : f32
  %0 = arith.cmpf ult, %f, %nan : f32
  return %0 : i1
}

// CHECK-LABEL: func.func @compare_as_integers(
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: %c2_i8 = arith.constant 2 : i8
// CHECK-NEXT: %0 = arith.cmpi sle, %arg0, %c2_i8 : i8
// CHECK-NEXT: return %0, %false : i1, i1
func.func @compare_as_integers(%x: i8) -> (i1, i1) {
  %c = arith.constant 2.5 : f32
  %far = arith.constant 300.0 : f32
  %0 = arith.sitofp %x : i8 to f32
  %1 = arith.cmpf olt, %0, %c : f32
  %2 = arith.cmpf oge, %0, %far : f32
  return %1, %2 : i1, i1
}

// CHECK-LABEL: func.func @rounded_integers_stay_floats(
// CHECK-NEXT: %cst = arith.constant 0x4B800000 : f32
// CHECK-NEXT: %0 = arith.sitofp %arg0 : i32 to f32
// CHECK-NEXT: %1 = arith.cmpf oeq, %0, %cst : f32
// CHECK-NEXT: return %1 : i1
func.func @rounded_integers_stay_floats(%w: i32) -> i1 {
  %c = arith.constant 16777216.0 : f32
  %0 = arith.sitofp %w : i32 to f32
  %1 = arith.cmpf oeq, %0, %c : f32
  return %1 : i1
}

// CHECK-LABEL: func.func @known_choice(
// CHECK-NEXT: return %arg1, %arg0, %arg2 : i8, i8, i8
func.func @known_choice(%x: i8, %y: i8, %z: i8, %p: i1) -> (i8, i8, i8) {
  %false = arith.constant false
  %a = ub.poison : i8
  %0 = arith.select %false, %x, %y : i8
  %1 = arith.select %p, %x, %x : i8
  %2 = arith.select %p, %a, %z : i8
  return %0, %1, %2 : i8, i8, i8
}

// CHECK-LABEL: func.func @select_on_equality(
// CHECK-NEXT: %0 = arith.cmpi eq, %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.select %0, %arg0, %arg2 : i8
// CHECK-NEXT: return %arg1, %1 : i8, i8
func.func @select_on_equality(%x: i8, %y: i8, %z: i8) -> (i8, i8) {
  %0 = arith.cmpi eq, %x, %y : i8
  %1 = arith.select %0, %x, %y : i8
  %2 = arith.select %0, %x, %z : i8
  return %1, %2 : i8, i8
}

// CHECK-LABEL: func.func @nested_select(
// CHECK-NEXT: %0 = arith.select %arg3, %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.select %arg3, %arg0, %arg2 : i8
// CHECK-NEXT: %2 = arith.select %arg4, %0, %arg2 : i8
// CHECK-NEXT: return %1, %2 : i8, i8
func.func @nested_select(%x: i8, %y: i8, %z: i8, %p: i1, %q: i1) -> (i8, i8) {
  %0 = arith.select %p, %x, %y : i8
  %1 = arith.select %p, %0, %z : i8
  %2 = arith.select %q, %0, %z : i8
  return %1, %2 : i8, i8
}

// CHECK-LABEL: func.func @select_of_not(
// CHECK-NEXT: %0 = arith.select %arg2, %arg1, %arg0 : i8
// CHECK-NEXT: return %0 : i8
func.func @select_of_not(%x: i8, %y: i8, %p: i1) -> i8 {
  %true = arith.constant true
  %0 = arith.xori %p, %true : i1
  %1 = arith.select %0, %x, %y : i8
  return %1 : i8
}

// CHECK-LABEL: func.func @select_of_bits(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %0 = arith.extui %arg0 : i1 to i8
// CHECK-NEXT: %1 = arith.xori %arg0, %true : i1
// CHECK-NEXT: %2 = arith.extui %1 : i1 to i8
// CHECK-NEXT: return %0, %2 : i8, i8
func.func @select_of_bits(%p: i1) -> (i8, i8) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %0 = arith.select %p, %c1, %c0 : i8
  %1 = arith.select %p, %c0, %c1 : i8
  return %0, %1 : i8, i8
}

// CHECK-LABEL: func.func @index_is_not_extended(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = arith.select %arg0, %c1, %c0 : index
// CHECK-NEXT: return %0 : index
func.func @index_is_not_extended(%p: i1) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = arith.select %p, %c1, %c0 : index
  return %0 : index
}
