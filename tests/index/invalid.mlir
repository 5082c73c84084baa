// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @no_index(%x: i8) {
  // expected-error @+1 {{operand type 'i8' and result type 'i32' are cast incompatible}}
  %0 = index.casts %x : i8 to i32
  return
}

// -----

func.func @two_indices(%i: index) {
  // expected-error @+1 {{are cast incompatible}}
  %0 = index.castu %i : index to index
  return
}

// -----

func.func @float_cast(%f: f32) {
  // expected-error @+1 {{must be integer or index}}
  %0 = index.casts %f : f32 to index
  return
}

// -----

func.func @integer_operand(%x: i8, %i: index) {
  // expected-error @+1 {{operand #1 must be index}}
  %0 = "index.add"(%i, %x) : (index, i8) -> index
  return
}
