// RUN: xopt %s --allow-unregistered-dialect --canonicalize="test-convergence" | FileCheck %s

// CHECK-LABEL: @constant_choices
// CHECK-NEXT: cf.assert %arg0
// CHECK-NEXT: "t.two"
// CHECK-NOT: "t.
func.func @constant_choices(%c: i1) {
  %true = arith.constant true
  %two = arith.constant 2 : i8
  cf.assert %true, "gone"
  cf.assert %c, "stays"
  cf.cond_br %true, ^yes, ^no
^yes:
  cf.switch %two : i8, [default: ^no, 2: ^two]
^two:
  "t.two"() : () -> ()
^no:
  "t.no"() : () -> ()
}

// CHECK-LABEL: @detour_becomes_select
// CHECK-NEXT: %[[R:.*]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: return %[[R]]
func.func @detour_becomes_select(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^via(%x : i32), ^done(%y : i32)
^via(%v: i32):
  cf.br ^done(%v : i32)
^done(%r: i32):
  return %r : i32
}

// CHECK-LABEL: @endless_detour_stays
// CHECK: ^bb1:
// CHECK-NEXT: cf.br ^bb1
func.func @endless_detour_stays() {
  cf.br ^a
^a:
  cf.br ^b
^b:
  cf.br ^a
}

// CHECK-LABEL: @condition_is_known_on_one_side
// CHECK: "t.only_if"(%true)
// CHECK-NEXT: cf.br
// CHECK: "t.either_way"(%arg0)
// CHECK-NOT: "t.never"
func.func @condition_is_known_on_one_side(%c: i1) {
  cf.cond_br %c, ^yes, ^join
^yes:
  "t.only_if"(%c) : (i1) -> ()
  cf.cond_br %c, ^join, ^never
^join:
  "t.either_way"(%c) : (i1) -> ()
^never:
  "t.never"() : () -> ()
}

// CHECK-LABEL: @unreachable_side
// CHECK-NEXT: cf.cond_br %arg1
// CHECK: "t.first"
func.func @unreachable_side(%c: i1, %d: i1) {
  cf.cond_br %c, ^dead, ^next
^next:
  cf.cond_br %d, ^loud, ^done
^loud:
  "t.first"() : () -> ()
  ub.unreachable
^dead:
  ub.unreachable
^done:
  return
}

// CHECK-LABEL: @switches
// CHECK-NEXT: cf.switch %arg0
// CHECK-NEXT: default: ^bb1,
// CHECK-NEXT: 1: ^[[ONE:bb[0-9]]]
// CHECK-NEXT: ]
// CHECK: cf.switch %arg0
// CHECK-NEXT: default:
// CHECK-NEXT: 3:
// CHECK-NEXT: ]
// CHECK: ^[[ONE]]:
// CHECK-NEXT: "t.one"
// CHECK-NEXT: "t.one_again"
func.func @switches(%x: i8) {
  cf.switch %x : i8, [default: ^other, 1: ^one, 2: ^other]
^other:
  cf.switch %x : i8, [default: ^done, 1: ^three, 3: ^three]
^one:
  "t.one"() : () -> ()
  cf.switch %x : i8, [default: ^done, 1: ^again]
^again:
  "t.one_again"() : () -> ()
^three:
  "t.three"() : () -> ()
^done:
  return
}

// CHECK-LABEL: @dead_cycle_of_arguments
// CHECK: ^bb1(%{{[0-9]+}}: i8):
// CHECK-NOT: arith.muli
func.func @dead_cycle_of_arguments(%dead: i32, %live: i8) {
  cf.br ^loop(%dead, %live : i32, i8)
^loop(%a: i32, %b: i8):
  %a2 = arith.muli %a, %a : i32
  %b2 = "t.use"(%b) : (i8) -> i8
  cf.br ^loop(%a2, %b2 : i32, i8)
}
