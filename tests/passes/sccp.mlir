// RUN: xopt %s --allow-unregistered-dialect --sccp | FileCheck %s

// CHECK-LABEL: @constant_around_a_loop
// CHECK: return %c1_i32, %{{[0-9]+}}
func.func @constant_around_a_loop(%c: i1) -> (i32, i32) {
  %one = arith.constant 1 : i32
  cf.br ^loop(%one, %one : i32, i32)
^loop(%same: i32, %grows: i32):
  %square = arith.muli %same, %same : i32
  %sum = arith.addi %grows, %one : i32
  cf.cond_br %c, ^loop(%square, %sum : i32, i32), ^done
^done:
  return %same, %grows : i32, i32
}

// CHECK-LABEL: @regions
// CHECK: %[[R:.*]]:2 = scf.for
// CHECK: return %c2_i32, %[[R]]#1
func.func @regions(%m: index, %n: index, %x: i32) -> (i32, i32) {
  %true = arith.constant true
  %two = arith.constant 2 : i32
  %a = scf.if %true -> i32 { scf.yield %two : i32 } else { scf.yield %x : i32 }
  %r:2 = scf.for %i = %m to %n step %n iter_args(%p = %a, %q = %two) -> (i32, i32) { scf.yield %p, %x : i32, i32 }
  return %r#0, %r#1 : i32, i32
}

// CHECK-LABEL: @only_called
// CHECK: return %c3_i32
func.func private @only_called(%x: i32) -> i32 { return %x : i32 }

// CHECK-LABEL: @address_taken
// CHECK-NEXT: return %arg0
func.func private @address_taken(%x: i32) -> i32 { return %x : i32 }

// CHECK-LABEL: @public
// CHECK-NEXT: return %arg0
func.func @public(%x: i32) -> i32 { return %x : i32 }

// CHECK-LABEL: @caller
// CHECK: "t.use"(%c3_i32, %{{[0-9]+}}, %{{[0-9]+}})
func.func @caller() {
  %three = arith.constant 3 : i32
  %a = call @only_called(%three) : (i32) -> i32
  %b = call @address_taken(%three) : (i32) -> i32
  %c = call @public(%three) : (i32) -> i32
  "t.use"(%a, %b, %c) {callback = @address_taken} : (i32, i32, i32) -> ()
}
