// RUN: xopt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics

// expected-error@+1 {{integer constant out of range for attribute}}
"t.op"() {a = 256 : i8} : () -> ()

// -----
// expected-error@+1 {{inferred shape of elements literal ([3]) does not match type ([2])}}
"t.op"() {a = dense<[1, 2, 3]> : tensor<2xi8>} : () -> ()

// -----
// expected-error@+1 {{sparse index #0 is not contained within the value shape}}
"t.op"() {a = sparse<[[2]], [1]> : tensor<2xi8>} : () -> ()

// -----
// expected-error@+1 {{duplicate key 'a' in dictionary attribute}}
"t.op"() {a, a} : () -> ()

// -----
// expected-error@+1 {{non-affine expression: at least one of the multiply operands}}
#square = affine_map<(i) -> (i * i)>

// -----
// expected-error@+1 {{memref layout mismatch between rank and affine map: 2 != 1}}
!wrong = memref<2x2xf32, affine_map<(i) -> (i + 1)>>

// -----
func.func @alias_comes_later() {
  // expected-error@+1 {{undefined symbol alias id 'late'}}
  "t.op"() {a = #late} : () -> ()
}
#late = 1

// -----
// expected-error@+1 {{custom op 'tosa.add' is unknown; if a crate defines the dialect}}
tosa.add

// -----
// expected-error@+1 {{did you mean 'arith.addi'?}}
%0 = arith.adid %0, %0 : i32

// -----
func.func @undeclared() {
  // expected-error@+1 {{use of undeclared SSA value name}}
  "t.op"(%ghost) : (i32) -> ()
}

// -----
// expected-note@+1 {{prior use here}}
func.func @two_types(%x: i32) {
  // expected-error@+1 {{use of value '%x' expects different type than prior uses: 'f32' vs 'i32'}}
  "t.op"(%x) : (f32) -> ()
}

// -----
// expected-note@+1 {{required by region isolation constraints}}
%outside = "t.op"() : () -> i32
func.func @isolated() -> i32 {
  // expected-error@+1 {{'func.return' op using value defined outside the region}}
  return %outside : i32
}

// -----
func.func @dominance(%c: i1) -> i32 {
  cf.cond_br %c, ^define, ^use
^define:
  // expected-note@+1 {{operand defined here (op in the same region)}}
  %x = arith.constant 1 : i32
  cf.br ^use
^use:
  // expected-error@+1 {{operand #0 does not dominate this use}}
  return %x : i32
}

// -----
func.func @no_terminator() {
  // expected-error@+1 {{block with no terminator}}
  %x = arith.constant 1 : i32
}

// -----
func.func @early_terminator() {
  // expected-error@+1 {{must be the last operation in the parent block}}
  return
  return
}

// -----
// expected-error@+1 {{entry block of region may not have predecessors}}
func.func @back_to_entry() {
^entry:
  cf.br ^entry
}

// -----
// expected-error@+1 {{can only contain attributes with dialect-prefixed names, found: 'tag'}}
module attributes {tag} {}

// -----
// expected-error@+1 {{expected hex string blob for key 'k' to encode alignment in first 4 bytes}}
{-# dialect_resources: { builtin: { k: "0x00" } } #-}

// -----
func.func @operand_defined_in_its_user() {
  // expected-error@+1 {{operand #0 does not dominate this use}}
  scf.if %c {
    // expected-note@+1 {{operand defined here (op in a child region)}}
    %c = arith.constant true
  }
  return
}
