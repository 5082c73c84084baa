// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @signed_constant() {
  // expected-error @+1 {{integer return type must be signless}}
  %0 = arith.constant 1 : si8
  return
}

// -----

func.func @string_constant() {
  // expected-error @+1 {{value must be an integer, float, or elements attribute}}
  %0 = arith.constant "a" : i8
  return
}

// -----

func.func @float_sum(%f: f32) {
  // expected-error @+1 {{must be signless-integer-like}}
  %0 = arith.addi %f, %f : f32
  return
}

// -----

func.func @integer_sum(%x: i8) {
  // expected-error @+1 {{must be floating-point-like}}
  %0 = arith.addf %x, %x : i8
  return
}

// -----

func.func @mixed_types(%x: i8, %w: i32) {
  // expected-error @+1 {{requires the same type for all operands and results}}
  %0 = "arith.addi"(%x, %w) : (i8, i32) -> i8
  return
}

// -----

func.func @narrowing_extension(%w: i32) {
  // expected-error @+1 {{operand type 'i32' and result type 'i8' are cast incompatible}}
  %0 = arith.extsi %w : i32 to i8
  return
}

// -----

func.func @widening_truncation(%f: f32) {
  // expected-error @+1 {{operand type 'f32' and result type 'f64' are cast incompatible}}
  %0 = arith.truncf %f : f32 to f64
  return
}

// -----

func.func @extend_index(%i: index) {
  // expected-error @+1 {{must be signless-fixed-width-integer-like}}
  %0 = arith.extui %i : index to i128
  return
}

// -----

func.func @no_index(%x: i8) {
  // expected-error @+1 {{are cast incompatible}}
  %0 = arith.index_cast %x : i8 to i32
  return
}

// -----

func.func @bitcast_width(%f: f32) {
  // expected-error @+1 {{are cast incompatible}}
  %0 = arith.bitcast %f : f32 to i8
  return
}

// -----

func.func @cast_shape(%v: vector<4xi8>) {
  // expected-error @+1 {{requires the same shape for all operands and results}}
  %0 = arith.extsi %v : vector<4xi8> to vector<2xi32>
  return
}

// -----

func.func @cast_tensor_size(%t: tensor<?xi8>) {
  // expected-error @+1 {{input and output have the same tensor dimensions}}
  %0 = arith.extsi %t : tensor<?xi8> to tensor<4xi32>
  return
}

// -----

func.func @scaling_narrows(%f: f32, %s: f8E8M0FNU) {
  // expected-error @+1 {{are cast incompatible}}
  %0 = arith.scaling_extf %f, %s : f32, f8E8M0FNU to f16
  return
}

// -----

func.func @compare_result(%v: vector<4xi8>) {
  // expected-error @+1 {{result type has i1 element type and same shape as operands}}
  %0 = "arith.cmpi"(%v, %v) <{predicate = 0 : i64}> : (vector<4xi8>, vector<4xi8>) -> vector<2xi1>
  return
}

// -----

func.func @carry_type(%x: i8, %y: i8) {
  // expected-error @+1 {{must be bool-like}}
  %0:2 = arith.addui_extended %x, %y : i8, i8
  return
}

// -----

func.func @select_arms(%x: i8, %p: i1, %w: i32) {
  // expected-error @+1 {{all of {true_value, false_value, result} have same type}}
  %0 = "arith.select"(%p, %x, %w) : (i1, i8, i32) -> i8
  return
}

// -----

func.func @select_shape(%t: tensor<?xi8>, %c: tensor<4xi1>) {
  // expected-error @+1 {{condition is signless i1 or has matching shape}}
  %0 = arith.select %c, %t, %t : tensor<4xi1>, tensor<?xi8>
  return
}
