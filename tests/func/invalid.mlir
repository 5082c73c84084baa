// RUN: xopt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{symbol declaration cannot have public visibility}}
func.func @declared()

// -----
// expected-error@+1 {{expected non-empty function body}}
func.func @empty() {}

// -----
// expected-error@+1 {{arguments may only have dialect attributes}}
func.func private @plain(i32 {tag})

// -----
// expected-error@+1 {{entry block must have 1 arguments to match function signature}}
func.func @no_argument(i32) {
  return
}

// -----
func.func @count() -> i32 {
  // expected-error@+1 {{has 0 operands, but enclosing function (@count) returns 1}}
  return
}

// -----
func.func @type(%x: f32) -> i32 {
  // expected-error@+1 {{type of return operand 0 ('f32') doesn't match function result type ('i32')}}
  return %x : f32
}

// -----
// expected-error@+1 {{expects parent op 'func.func'}}
func.return

// -----
func.func @caller() {
  // expected-error@+1 {{'nobody' does not reference a valid function}}
  call @nobody() : () -> ()
  return
}

// -----
func.func @self(%x: i32, %y: f32) {
  // expected-error@+1 {{expected operand type 'i32', but provided 'f32' for operand number 0}}
  call @self(%y, %y) : (f32, f32) -> ()
  return
}

// -----
func.func @self() {
  // expected-error@+1 {{incorrect number of results for callee}}
  %0 = call @self() : () -> i32
  return
}

// -----
func.func @self() {
  // expected-error@+1 {{reference to function with mismatched type}}
  %f = constant @self : (i32) -> ()
  return
}

// -----
// expected-note@+1 {{see existing symbol definition here}}
func.func private @twice()
// expected-error@+1 {{redefinition of symbol named 'twice'}}
func.func private @twice()
