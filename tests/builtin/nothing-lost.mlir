// RUN: xopt %s --split-input-file --verify-diagnostics --verify-roundtrip | FileCheck %s

// CHECK-LABEL: @wide_floats
// CHECK-NEXT: 0x3FFF0000000000000000000000000001 : f128
// CHECK-NEXT: 1.500000e+00 : f80
func.func @wide_floats() -> (f128, f80) {
  %next_after_one = arith.constant 0x3FFF0000000000000000000000000001 : f128
  %short = arith.constant 1.5 : f80
  return %next_after_one, %short : f128, f80
}

// Stored files have such floats in decimal.
// CHECK-LABEL: @long_decimal
// CHECK-NEXT: 0x3FFF0000000000000000000000000001 : f128
func.func @long_decimal() -> f128 {
  %next_after_one = arith.constant 1.00000000000000000000000000000000019 : f128
  return %next_after_one : f128
}

// CHECK-LABEL: @newline_before_a_result
// CHECK-NEXT: vector.print punctuation <newline>
func.func @newline_before_a_result() -> i1 {
  vector.print punctuation <newline>
  %yes = arith.constant true
  return %yes : i1
}

// CHECK-LABEL: @negative_case
// CHECK: -2: ^bb1
func.func @negative_case(%x: i64) {
  cf.switch %x : i64, [default: ^end, -2: ^end]
^end:
  return
}

// -----

func.func @unknown_property(%x: i32) {
  // expected-error@+1 {{colour}}
  %y = "arith.addi"(%x, %x) <{colour = 1}> : (i32, i32) -> i32
  return
}

// -----

func.func @case_out_of_range(%x: i8) {
  // expected-error@+1 {{}}
  cf.switch %x : i8, [default: ^end, 300: ^end]
^end:
  return
}
