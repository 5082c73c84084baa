// RUN: xopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @neutral_operands(
// CHECK-NEXT: return %arg0 : i8
func.func @neutral_operands(%x: i8) -> i8 {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %ones = arith.constant -1 : i8
  %0 = arith.addi %c0, %x : i8
  %1 = arith.muli %0, %c1 : i8
  %2 = arith.andi %1, %ones : i8
  %3 = arith.shrsi %2, %c0 : i8
  %4 = arith.ceildivsi %3, %c1 : i8
  %5 = arith.minui %4, %ones : i8
  %6 = arith.xori %5, %c0 : i8
  %7 = arith.subi %6, %c0 : i8
  %8 = arith.ori %7, %7 : i8
  return %8 : i8
}

// CHECK-LABEL: func.func @neutral_only_on_the_right(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %c1_i8 = arith.constant 1 : i8
// CHECK-NEXT: %0 = arith.subi %c0_i8, %arg0 : i8
// CHECK-NEXT: %1 = arith.divui %c1_i8, %0 : i8
// CHECK-NEXT: return %1 : i8
func.func @neutral_only_on_the_right(%x: i8) -> i8 {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %0 = arith.subi %c0, %x : i8
  %1 = arith.divui %c1, %0 : i8
  return %1 : i8
}

// CHECK-LABEL: func.func @absorbing_operands(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %c127_i8 = arith.constant 127 : i8
// CHECK-NEXT: %0 = arith.maxui %arg0, %c127_i8 : i8
// CHECK-NEXT: return %c0_i8, %c0_i8, %c127_i8, %0 : i8, i8, i8, i8
func.func @absorbing_operands(%x: i8) -> (i8, i8, i8, i8) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %max = arith.constant 127 : i8
  %0 = arith.muli %x, %c0 : i8
  %1 = arith.remsi %x, %c1 : i8
  %2 = arith.maxsi %x, %max : i8
  %3 = arith.maxui %x, %max : i8
  return %0, %1, %2, %3 : i8, i8, i8, i8
}

// A tensor of unknown size has no constant.
// CHECK-LABEL: func.func @self_difference(
// CHECK-NEXT: %cst = arith.constant dense<0> : vector<4xi8>
// CHECK-NEXT: %0 = arith.subi %arg1, %arg1 : tensor<?xi8>
// CHECK-NEXT: return %cst, %0 : vector<4xi8>, tensor<?xi8>
func.func @self_difference(%v: vector<4xi8>, %t: tensor<?xi8>) -> (vector<4xi8>, tensor<?xi8>) {
  %0 = arith.subi %v, %v : vector<4xi8>
  %1 = arith.subi %t, %t : tensor<?xi8>
  return %0, %1 : vector<4xi8>, tensor<?xi8>
}

// CHECK-LABEL: func.func @undo(
// CHECK-NEXT: return %arg1, %arg0, %arg1 : i8, i8, i8
func.func @undo(%x: i8, %y: i8) -> (i8, i8, i8) {
  %0 = arith.addi %x, %y : i8
  %1 = arith.subi %0, %x : i8
  %2 = arith.subi %x, %y : i8
  %3 = arith.addi %y, %2 : i8
  %4 = arith.xori %x, %y : i8
  %5 = arith.xori %x, %4 : i8
  return %1, %3, %5 : i8, i8, i8
}

// CHECK-LABEL: func.func @no_undo(
// CHECK-NEXT: %0 = arith.subi %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.addi %0, %arg0 : i8
// CHECK-NEXT: return %1 : i8
func.func @no_undo(%x: i8, %y: i8) -> i8 {
  %0 = arith.subi %x, %y : i8
  %1 = arith.addi %0, %x : i8
  return %1 : i8
}

// CHECK-LABEL: func.func @minuend_cancels(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %0 = arith.subi %c0_i8, %arg1 : i8
// CHECK-NEXT: return %0 : i8
func.func @minuend_cancels(%x: i8, %y: i8) -> i8 {
  %0 = arith.subi %x, %y : i8
  %1 = arith.subi %0, %x : i8
  return %1 : i8
}

// CHECK-LABEL: func.func @merge_offsets(
// CHECK-NEXT: %c-2_i8 = arith.constant -2 : i8
// CHECK-NEXT: %c8_i8 = arith.constant 8 : i8
// CHECK-NEXT: %0 = arith.addi %arg0, %c8_i8 overflow<nsw> : i8
// CHECK-NEXT: %1 = arith.addi %arg1, %c-2_i8 : i8
// CHECK-NEXT: return %0, %1 : i8, i8
func.func @merge_offsets(%x: i8, %y: i8) -> (i8, i8) {
  %c3 = arith.constant 3 : i8
  %c5 = arith.constant 5 : i8
  %0 = arith.addi %x, %c3 overflow<nsw, nuw> : i8
  %1 = arith.addi %0, %c5 overflow<nsw> : i8
  %2 = arith.subi %c5, %y : i8
  %3 = arith.subi %c3, %2 : i8
  return %1, %3 : i8, i8
}

// CHECK-LABEL: func.func @merge_factors(
// CHECK-NEXT: %c9_i8 = arith.constant 9 : i8
// CHECK-NEXT: %0 = arith.muli %arg0, %c9_i8 : i8
// CHECK-NEXT: return %0 : i8
func.func @merge_factors(%x: i8) -> i8 {
  %c3 = arith.constant 3 : i8
  %0 = arith.muli %x, %c3 : i8
  %1 = arith.muli %0, %c3 : i8
  return %1 : i8
}

// CHECK-LABEL: func.func @add_of_negation(
// CHECK-NEXT: %0 = arith.subi %arg0, %arg1 : i8
// CHECK-NEXT: return %0 : i8
func.func @add_of_negation(%x: i8, %y: i8) -> i8 {
  %ones = arith.constant -1 : i8
  %0 = arith.muli %y, %ones : i8
  %1 = arith.addi %x, %0 : i8
  return %1 : i8
}

// Only the flag of the division's own sign helps.
// CHECK-LABEL: func.func @divide_product(
// CHECK-NEXT: %0 = arith.muli %arg0, %arg1 overflow<nuw> : i8
// CHECK-NEXT: %1 = arith.divsi %0, %arg1 : i8
// CHECK-NEXT: return %arg0, %1 : i8, i8
func.func @divide_product(%x: i8, %y: i8) -> (i8, i8) {
  %0 = arith.muli %x, %y overflow<nuw> : i8
  %1 = arith.divui %0, %y : i8
  %2 = arith.divsi %0, %y : i8
  return %1, %2 : i8, i8
}

// CHECK-LABEL: func.func @complements(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: %0 = arith.xori %arg0, %c-1_i8 : i8
// CHECK-NEXT: %1 = arith.andi %arg1, %0 : i8
// CHECK-NEXT: return %c0_i8, %c-1_i8, %1 : i8, i8, i8
func.func @complements(%x: i8, %y: i8) -> (i8, i8, i8) {
  %ones = arith.constant -1 : i8
  %0 = arith.xori %x, %ones : i8
  %1 = arith.andi %x, %0 : i8
  %2 = arith.ori %0, %x : i8
  %3 = arith.andi %y, %0 : i8
  return %1, %2, %3 : i8, i8, i8
}

// CHECK-LABEL: func.func @repeated_mask(
// CHECK-NEXT: %0 = arith.andi %arg0, %arg1 : i8
// CHECK-NEXT: return %0 : i8
func.func @repeated_mask(%x: i8, %y: i8) -> i8 {
  %0 = arith.andi %x, %y : i8
  %1 = arith.andi %x, %0 : i8
  return %1 : i8
}

// CHECK-LABEL: func.func @narrow_bitwise(
// CHECK-NEXT: %0 = arith.ori %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.extui %0 : i8 to i32
// CHECK-NEXT: return %1 : i32
func.func @narrow_bitwise(%x: i8, %y: i8) -> i32 {
  %0 = arith.extui %x : i8 to i32
  %1 = arith.extui %y : i8 to i32
  %2 = arith.ori %0, %1 : i32
  return %2 : i32
}

// CHECK-LABEL: func.func @mixed_extensions_stay(
// CHECK-NEXT: %0 = arith.extui %arg0 : i8 to i32
// CHECK-NEXT: %1 = arith.extsi %arg1 : i8 to i32
// CHECK-NEXT: %2 = arith.ori %0, %1 : i32
// CHECK-NEXT: %3 = arith.cmpi eq, %0, %1 : i32
// CHECK-NEXT: return %2, %3 : i32, i1
func.func @mixed_extensions_stay(%x: i8, %y: i8) -> (i32, i1) {
  %0 = arith.extui %x : i8 to i32
  %1 = arith.extsi %y : i8 to i32
  %2 = arith.ori %0, %1 : i32
  %3 = arith.cmpi eq, %0, %1 : i32
  return %2, %3 : i32, i1
}

// CHECK-LABEL: func.func @unused_second_result(
// CHECK-NEXT: %0 = arith.addi %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.muli %arg0, %arg1 : i8
// CHECK-NEXT: %low, %high = arith.mului_extended %arg0, %arg1 : i8
// CHECK-NEXT: return %0, %1, %high : i8, i8, i8
func.func @unused_second_result(%x: i8, %y: i8) -> (i8, i8, i8) {
  %0:2 = arith.addui_extended %x, %y : i8, i1
  %1:2 = arith.mulsi_extended %x, %y : i8
  %2:2 = arith.mului_extended %x, %y : i8
  return %0#0, %1#0, %2#1 : i8, i8, i8
}

// CHECK-LABEL: func.func @extended_identities(
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %0 = arith.cmpi slt, %arg0, %c0_i8 : i8
// CHECK-NEXT: %1 = arith.extsi %0 : i1 to i8
// CHECK-NEXT: return %false, %c0_i8, %1 : i1, i8, i8
func.func @extended_identities(%x: i8) -> (i1, i8, i8) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %0:2 = arith.addui_extended %x, %c0 : i8, i1
  %1:2 = arith.mului_extended %x, %c1 : i8
  %2:2 = arith.mulsi_extended %x, %c1 : i8
  return %0#1, %1#1, %2#1 : i1, i8, i8
}

// CHECK-LABEL: func.func @one_bit_is_minus_one(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %low, %high = arith.mulsi_extended %arg0, %true : i1
// CHECK-NEXT: return %high : i1
func.func @one_bit_is_minus_one(%p: i1) -> i1 {
  %true = arith.constant true
  %0:2 = arith.mulsi_extended %p, %true : i1
  return %0#1 : i1
}

// CHECK-LABEL: func.func @constants_break_a_promise(
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: return %c-1_i8 : i8
func.func @constants_break_a_promise() -> i8 {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %0 = arith.subi %c0, %c1 overflow<nuw> : i8
  return %0 : i8
}
