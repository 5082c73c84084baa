// RUN: xopt %s --simplify-with-facts --canonicalize --check-passes | FileCheck %s

func.func private @use(i32)

// CHECK-LABEL: func.func @nested_condition
// CHECK: scf.if
// CHECK-NEXT: call @use(%arg0)
// CHECK-NEXT: }
func.func @nested_condition(%x: i32, %y: i32) {
  %less = arith.cmpi slt, %x, %y : i32
  scf.if %less {
    %other = arith.cmpi sle, %y, %x : i32
    scf.if %other {
      func.call @use(%y) : (i32) -> ()
    }
    %least = arith.minsi %x, %y : i32
    func.call @use(%least) : (i32) -> ()
  }
  return
}

// CHECK-LABEL: func.func @check_in_loop
// CHECK-NOT: cf.assert
// CHECK: return
func.func @check_in_loop(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  scf.for %i = %c0 to %n step %c4 : i32 {
    %next = arith.addi %i, %c1 : i32
    %inside = arith.cmpi ule, %next, %n : i32
    cf.assert %inside, "inside"
    %rest = arith.remsi %i, %c4 : i32
    %aligned = arith.cmpi eq, %rest, %c0 : i32
    cf.assert %aligned, "aligned"
    func.call @use(%i) : (i32) -> ()
  }
  return
}

// CHECK-LABEL: func.func @empty_loop
// CHECK: cf.assert
// CHECK-NEXT: return
func.func @empty_loop(%a: i32, %b: i32) {
  %c1 = arith.constant 1 : i32
  %ordered = arith.cmpi sle, %b, %a : i32
  cf.assert %ordered, "ordered"
  scf.for %i = %a to %b step %c1 : i32 {
    func.call @use(%i) : (i32) -> ()
  }
  return
}

// CHECK-LABEL: func.func @may_wrap
// CHECK: cf.assert {{.*}}"wraps"
// CHECK-NEXT: return
func.func @may_wrap(%x: i32) {
  %c1 = arith.constant 1 : i32
  %next = arith.addi %x, %c1 : i32
  %grows = arith.cmpi sgt, %next, %x : i32
  cf.assert %grows, "wraps"
  %exact = arith.addi %x, %c1 overflow<nsw> : i32
  %sure = arith.cmpi sgt, %exact, %x : i32
  cf.assert %sure, "promised"
  return
}
