// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @integer_sine(%x: i8) {
  // expected-error @+1 {{must be floating-point-like}}
  %0 = math.sin %x : i8
  return
}

// -----

func.func @float_count(%f: f32) {
  // expected-error @+1 {{must be signless-integer-like}}
  %0 = math.ctpop %f : f32
  return
}

// -----

func.func @power_shape(%x: i8, %vf: vector<4xf32>) {
  // expected-error @+1 {{requires the same shape for all operands and results}}
  %0 = math.fpowi %vf, %x : vector<4xf32>, i8
  return
}

// -----

func.func @class_shape(%vf: vector<4xf32>) {
  // expected-error @+1 {{result type has i1 element type and same shape as operands}}
  %0 = "math.isnan"(%vf) : (vector<4xf32>) -> vector<2xi1>
  return
}
