// RUN: xopt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @bounds(
// CHECK-NEXT: affine.for %arg1 = 0 to 4 {
// CHECK-NEXT:   affine.for %arg2 = affine_map<(d0) -> (d0)>(%arg1) to min affine_map<(d0)[s0] -> (d0 + 1, s0)>(%arg1)[%arg0] {
// CHECK-NEXT:     vector.print %arg2 : index
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: affine.parallel (%arg1) = (0) to (8) {
// CHECK-NEXT:   vector.print %arg1 : index
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @bounds(%n: index) {
  %c4 = arith.constant 4 : index
  affine.for %i = 0 to %c4 {
    affine.for %j = max affine_map<(d0) -> (d0, -1)>(%i) to min affine_map<(d0)[s0] -> (d0 + 1, 8, s0)>(%i)[%n] {
      vector.print %j : index
    }
  }
  affine.parallel (%i) = (0) to (symbol(%c4) * 2) {
    vector.print %i : index
  }
  return
}

// CHECK-LABEL: func.func @never_runs(
// CHECK-NEXT: return %arg0 : i32
func.func @never_runs(%x: i32, %y: i32) -> i32 {
  %0 = affine.for %i = 5 to -5 iter_args(%t = %x) -> i32 {
    vector.print %t : i32
    affine.yield %y : i32
  }
  return %0 : i32
}

// CHECK-LABEL: func.func @only_yields(
// CHECK-NEXT: return %arg1, %arg0 : i32, i32
func.func @only_yields(%x: i32, %y: i32, %n: index) -> (i32, i32) {
  %0 = affine.for %i = 0 to 3 iter_args(%t = %x) -> i32 {
    affine.yield %y : i32
  }
  %1 = affine.for %i = 0 to %n iter_args(%t = %x) -> i32 {
    affine.yield %t : i32
  }
  return %0, %1 : i32, i32
}

// CHECK-LABEL: func.func @may_not_run(
// CHECK-NEXT: %0 = affine.for %arg3 = 0 to %arg2 iter_args(%arg4 = %arg0) -> (i32) {
// CHECK-NEXT:   affine.yield %arg1 : i32
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : i32
func.func @may_not_run(%x: i32, %y: i32, %n: index) -> i32 {
  %0 = affine.for %i = 0 to %n iter_args(%t = %x) -> i32 {
    affine.yield %y : i32
  }
  return %0 : i32
}

// CHECK-LABEL: func.func @swaps_twice(
// CHECK-NEXT: %0:2 = affine.for %arg2 = 0 to 2 iter_args(%arg3 = %arg0, %arg4 = %arg1) -> (i32, i32) {
// CHECK-NEXT:   affine.yield %arg4, %arg3 : i32, i32
// CHECK-NEXT: }
// CHECK-NEXT: return %0#0 : i32
func.func @swaps_twice(%x: i32, %y: i32) -> i32 {
  %0:2 = affine.for %i = 0 to 2 iter_args(%a = %x, %b = %y) -> (i32, i32) {
    affine.yield %b, %a : i32, i32
  }
  return %0#0 : i32
}

// CHECK-LABEL: func.func @constant_condition(
// CHECK-NEXT: return %arg1 : i32
func.func @constant_condition(%x: i32, %y: i32) -> i32 {
  %c3 = arith.constant 3 : index
  %0 = affine.if affine_set<(d0) : (d0 - 4 >= 0)>(%c3) -> i32 {
    affine.yield %x : i32
  } else {
    affine.yield %y : i32
  }
  return %0 : i32
}

// CHECK-LABEL: func.func @bounds_decide_only_the_first(
// CHECK-NEXT: affine.for %arg1 = 0 to %arg0 {
// CHECK-NEXT:   vector.print %arg1 : index
// CHECK-NEXT:   affine.if affine_set<(d0) : (d0 == 0)>(%arg1) {
// CHECK-NEXT:     vector.print %arg0 : index
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @bounds_decide_only_the_first(%n: index) {
  affine.for %i = 0 to %n {
    affine.if affine_set<(d0) : (d0 >= 0)>(%i) {
      vector.print %i : index
    }
    affine.if affine_set<(d0) : (d0 == 0)>(%i) {
      vector.print %n : index
    } else {
    }
  }
  return
}
