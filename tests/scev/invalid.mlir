// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{has no operand 's2'}}
  %r = scev.apply <add(s0, s2)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{has an unknown function 'pow'}}
  %r = scev.apply <pow(s0, s0)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'add' to have operands of one width}}
  %r = scev.apply <add(s0, s1)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'udiv' to have two operands of one width}}
  %r = scev.apply <udiv(s0)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'zext' to have a type}}
  %r = scev.apply <zext(s1)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'add' to have no type}}
  %r = scev.apply <add<i32>(s0)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'zext' to have a signless integer or index type}}
  %r = scev.apply <zext<f32>(s1)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'sext' to have one narrower operand}}
  %r = scev.apply <sext<i32>(s0)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'trunc' to have one wider operand}}
  %r = scev.apply <trunc<i32>(s1)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'select' to have a condition, then two operands of one width}}
  %r = scev.apply <select(s1, s0, s0)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'series' to have two operands}}
  %r = scev.apply <series(s0)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'floordiv' to have a positive constant divisor}}
  %r = scev.apply <floordiv(s0, s0)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'choose' to have an operand and a constant of at most 32}}
  %r = scev.apply <choose<i32>(s0, 33 : i32)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{expects 'rec' to have an iteration number, then a few operands of one width}}
  %r = scev.apply <rec(s0)>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{has a constant that is no signless integer or index}}
  %r = scev.apply <1 : ui32>(%x, %y) : (i32, i8) -> i32
  return
}

// -----

func.func @f(%x: i32, %y: i8) {
  // expected-error @+1 {{has an expression of 8 bits, but a result of type 'i32'}}
  %r = scev.apply <s1>(%x, %y) : (i32, i8) -> i32
  return
}
