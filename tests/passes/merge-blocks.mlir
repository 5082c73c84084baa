// RUN: xopt %s --canonicalize=region-simplify=aggressive --check-passes | FileCheck %s
// RUN: xopt %s --canonicalize | FileCheck %s --check-prefix=NORMAL

// CHECK-LABEL: @same_but_for_a_value
// CHECK-NEXT: %[[X:.*]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: vector.print %[[X]]
// CHECK-NEXT: return
// NORMAL-LABEL: @same_but_for_a_value
// NORMAL-COUNT-2: vector.print
// NORMAL-LABEL: @different_ops
func.func @same_but_for_a_value(%c: i1, %a: i32, %b: i32) {
  cf.cond_br %c, ^yes, ^no
^yes:
  vector.print %a : i32
  return
^no:
  vector.print %b : i32
  return
}

// CHECK-LABEL: @different_ops
// CHECK-NEXT: cf.cond_br
func.func @different_ops(%c: i1, %a: i32) -> i32 {
  cf.cond_br %c, ^yes, ^no
^yes:
  %x = arith.muli %a, %a overflow<nsw> : i32
  return %x : i32
^no:
  %y = arith.muli %a, %a : i32
  return %y : i32
}
