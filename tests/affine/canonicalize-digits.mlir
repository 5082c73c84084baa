// RUN: xopt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @constants(
// CHECK-NEXT: %c-2 = arith.constant -2 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c33 = arith.constant 33 : index
// CHECK-NEXT: return %c-2, %c1, %c33 : index, index, index
func.func @constants() -> (index, index, index) {
  %x = arith.constant -7 : index
  %c4 = arith.constant 4 : index
  %0:2 = affine.delinearize_index %x into (%c4) : index, index
  %1 = affine.linearize_index [%c4, %x] by (10) : index
  return %0#0, %0#1, %1 : index, index, index
}

// CHECK-LABEL: func.func @radix_one(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0:2 = affine.delinearize_index %arg0 into (4) : index, index
// CHECK-NEXT: %1 = affine.linearize_index [%arg0, %arg1] by (1) : index
// CHECK-NEXT: return %c0, %0#1, %arg0, %1 : index, index, index, index
func.func @radix_one(%i: index, %j: index) -> (index, index, index, index) {
  %0:3 = affine.delinearize_index %i into (1, 4) : index, index, index
  %1 = affine.linearize_index disjoint [%i, %j] by (1) : index
  %2 = affine.linearize_index [%i, %j] by (1) : index
  return %0#1, %0#2, %1, %2 : index, index, index, index
}

// CHECK-LABEL: func.func @zero_digits(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = affine.linearize_index [%arg0, %c0] by (4) : index
// CHECK-NEXT: return %arg0, %0 : index, index
func.func @zero_digits(%i: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %0 = affine.linearize_index [%c0, %i] by (4) : index
  %1 = affine.linearize_index [%i, %c0] by (4) : index
  return %0, %1 : index, index
}

// CHECK-LABEL: func.func @joined_then_split(
// CHECK-NEXT: %0:2 = affine.delinearize_index %arg1 into (2, 4) : index, index
// CHECK-NEXT: return %arg0, %0#0, %0#1 : index, index, index
func.func @joined_then_split(%i: index, %j: index) -> (index, index, index) {
  %0 = affine.linearize_index disjoint [%i, %j] by (8) : index
  %1:3 = affine.delinearize_index %0 into (2, 4) : index, index, index
  return %1#0, %1#1, %1#2 : index, index, index
}

// CHECK-LABEL: func.func @digits_may_overlap(
// CHECK-NEXT: %0 = affine.linearize_index [%arg0, %arg1] by (8) : index
// CHECK-NEXT: %1:2 = affine.delinearize_index %0 into (8) : index, index
// CHECK-NEXT: return %1#0 : index
func.func @digits_may_overlap(%i: index, %j: index) -> index {
  %0 = affine.linearize_index [%i, %j] by (8) : index
  %1:2 = affine.delinearize_index %0 into (8) : index, index
  return %1#0 : index
}

// CHECK-LABEL: func.func @split_then_joined(
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 * 4)>()[%arg2]
// CHECK-NEXT: %1:2 = affine.delinearize_index %arg0 into (%0) : index, index
// CHECK-NEXT: %2 = affine.linearize_index [%arg1, %1#1] by (%0) : index
// CHECK-NEXT: return %2 : index
func.func @split_then_joined(%i: index, %j: index, %n: index) -> index {
  %0:3 = affine.delinearize_index %i into (%n, 4) : index, index, index
  %1 = affine.linearize_index [%j, %0#1, %0#2] by (%n, 4) : index
  return %1 : index
}

// CHECK-LABEL: func.func @joined_by_a_map(
// CHECK-NEXT: %0:2 = affine.delinearize_index %arg0 into (4) : index, index
// CHECK-NEXT: %1 = affine.apply affine_map<()[s0, s1] -> (s0 * 5 + s1)>()[%0#0, %0#1]
// CHECK-NEXT: return %arg0, %1 : index, index
func.func @joined_by_a_map(%i: index) -> (index, index) {
  %0:2 = affine.delinearize_index %i into (4) : index, index
  %1 = affine.apply affine_map<()[s0, s1] -> (s0 * 4 + s1)>()[%0#0, %0#1]
  %2 = affine.apply affine_map<()[s0, s1] -> (s0 * 5 + s1)>()[%0#0, %0#1]
  return %1, %2 : index, index
}
