// RUN: xopt %s --allow-unregistered-dialect --simplify-with-facts --canonicalize --check-passes | FileCheck %s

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

// CHECK-LABEL: func.func @affine_loop
// CHECK: affine.for
// CHECK-NOT: "inside"
// CHECK-NOT: "tile"
// CHECK: cf.assert {{.*}}"not the last"
func.func @affine_loop(%n: index) {
  affine.for %t = 0 to %n step 8 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to min affine_map<(t)[n] -> (t + 8, n)>(%t)[%n] {
      %inside = index.cmp slt(%i, %n)
      cf.assert %inside, "inside"
      %started = arith.cmpi sle, %t, %i : index
      cf.assert %started, "tile"
      %next = affine.apply affine_map<(i) -> (i + 1)>(%i)
      %early = index.cmp slt(%next, %n)
      cf.assert %early, "not the last"
    }
  }
  return
}

// CHECK-LABEL: func.func @affine_loops_of_one_and_two
// CHECK: scf.if
// CHECK-NEXT: memref.store %c0_i32
// CHECK-NEXT: affine.for
func.func @affine_loops_of_one_and_two(%n: index, %m: memref<i32>) {
  %c4 = arith.constant 4 : index
  %c0 = arith.constant 0 : index
  %low = arith.cmpi sgt, %n, %c0 : index
  %high = arith.cmpi sle, %n, %c4 : index
  %short = arith.andi %low, %high : i1
  scf.if %short {
    affine.for %i = 0 to affine_map<()[n] -> (n ceildiv 4)>()[%n] {
      %x = arith.index_cast %i : index to i32
      memref.store %x, %m[] : memref<i32>
    }
    affine.for %i = 0 to affine_map<()[n] -> (n ceildiv 3)>()[%n] {
      %x = arith.index_cast %i : index to i32
      memref.store %x, %m[] : memref<i32>
    }
  }
  return
}

// CHECK-LABEL: func.func @parallel_loop
// CHECK: scf.parallel
// CHECK-NOT: "row"
// CHECK: cf.assert {{.*}}"square"
func.func @parallel_loop(%n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %m) step (%c1, %c1) {
    %row = arith.cmpi slt, %i, %n : index
    cf.assert %row, "row"
    %square = arith.cmpi slt, %j, %n : index
    cf.assert %square, "square"
  }
  return
}

// With 32 bits in an index, the sum may wrap.
// CHECK-LABEL: func.func @narrow_index
// CHECK: cf.assert
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
  func.func @narrow_index(%x: i32) {
    %c1 = arith.constant 1 : index
    %i = arith.index_cast %x : i32 to index
    %next = arith.addi %i, %c1 : index
    %grows = arith.cmpi sgt, %next, %i : index
    cf.assert %grows, "wraps"
    return
  }
}
