// RUN: xopt %s --verify-roundtrip --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @branches
// CHECK-NEXT: cf.assert %arg0, "why"
// CHECK-NEXT: cf.cond_br %arg0 weights([1, 9]), ^bb1(%arg1 : i8), ^bb2
// CHECK-NEXT: ^bb1(%0: i8): // 2 preds: ^bb0, ^bb1
// CHECK-NEXT: cf.switch %0 : i8, [
// CHECK-NEXT: default: ^bb2,
// CHECK-NEXT: 255: ^bb1(%0 : i8)
// CHECK-NEXT: ]
func.func @branches(%c: i1, %x: i8) {
  cf.assert %c, "why"
  cf.cond_br %c weights([1, 9]), ^again(%x : i8), ^done
^again(%y: i8):
  cf.switch %y : i8, [default: ^done, -1: ^again(%y : i8)]
^done:
  return
}

// -----
func.func @count() {
  // expected-error@+1 {{branch has 0 operands for successor #0, but target block has 1}}
  cf.br ^next
^next(%x: i32):
  return
}

// -----
func.func @type(%c: i1) {
  // expected-error@+1 {{type mismatch for bb argument #0 of successor #1}}
  cf.cond_br %c, ^done, ^next(%c : i1)
^next(%x: i32):
  return
^done:
  return
}

// -----
func.func @weights(%c: i1) {
  // expected-error@+1 {{branch weights cannot all be zero}}
  cf.cond_br %c weights([0, 0]), ^done, ^done
^done:
  return
}

// -----
func.func @cases(%x: i8) {
  // expected-error@+1 {{number of case values (0) should match number of case destinations (1)}}
  "cf.switch"(%x)[^done, ^done] <{case_operand_segments = array<i32: 0>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i8) -> ()
^done:
  return
}
