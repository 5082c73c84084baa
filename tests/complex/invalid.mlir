// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @below {{requires 'value' to be a complex constant, represented as array of two values}}
  %0 = complex.constant [1.0] : complex<f64>
  return
}

// -----

func.func @f(%z: complex<f32>) {
  // expected-error @below {{casting bitwidths do not match}}
  %0 = complex.bitcast %z : complex<f32> to i32
  return
}
