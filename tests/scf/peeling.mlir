// RUN: xopt %s --scf-for-loop-peeling --check-passes | FileCheck %s

// CHECK-LABEL: func.func @ragged(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %c17 = arith.constant 17 : index
// CHECK-NEXT: %c16 = arith.constant 16 : index
// CHECK-NEXT: %0 = scf.for %arg1 = %c0 to %c16 step %c4 iter_args(%arg2 = %arg0) -> (index) {
// CHECK-NEXT:   %2 = arith.muli %arg2, %c4 : index
// CHECK-NEXT:   scf.yield %2 : index
// CHECK-NEXT: }
// CHECK-NEXT: %1 = scf.for %arg1 = %c16 to %c17 step %c4 iter_args(%arg2 = %0) -> (index) {
// CHECK-NEXT:   %2 = affine.apply #map(%arg1)
// CHECK-NEXT:   %3 = arith.muli %arg2, %2 : index
// CHECK-NEXT:   scf.yield %3 : index
// CHECK-NEXT: }
// CHECK-NEXT: return %1 : index
func.func @ragged(%n: index) -> index {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %end = arith.constant 17 : index
  %r = scf.for %i = %zero to %end step %four iter_args(%a = %n) -> index {
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%end]
    %b = arith.muli %a, %size : index
    scf.yield %b : index
  }
  return %r : index
}

// CHECK-LABEL: func.func @may_be_negative(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %0 = arith.remsi %arg0, %c4 : index
// CHECK-NEXT: %1 = arith.maxsi %0, %c0 : index
// CHECK-NEXT: %2 = arith.remui %1, %c4 : index
// CHECK-NEXT: %3 = arith.subi %1, %2 : index
// CHECK-NEXT: %4 = scf.for %arg1 = %c0 to %3 step %c4 iter_args(%arg2 = %arg0) -> (index) {
// CHECK-NEXT:   %6 = arith.muli %arg2, %c4 : index
// CHECK-NEXT:   scf.yield %6 : index
// CHECK-NEXT: }
// CHECK-NEXT: %5 = scf.for %arg1 = %3 to %0 step %c4 iter_args(%arg2 = %4) -> (index) {
// CHECK-NEXT:   %6 = affine.apply #map1(%arg1)[%0]
// CHECK-NEXT:   %7 = arith.muli %arg2, %6 : index
// CHECK-NEXT:   scf.yield %7 : index
// CHECK-NEXT: }
// CHECK-NEXT: return %5 : index
func.func @may_be_negative(%n: index) -> index {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %end = arith.remsi %n, %four : index
  %r = scf.for %i = %zero to %end step %four iter_args(%a = %n) -> index {
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%end]
    %b = arith.muli %a, %size : index
    scf.yield %b : index
  }
  return %r : index
}

// CHECK-LABEL: func.func @whole(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %c16 = arith.constant 16 : index
// CHECK-NEXT: %0 = scf.for %arg1 = %c0 to %c16 step %c4 iter_args(%arg2 = %arg0) -> (index) {
// CHECK-NEXT:   %1 = affine.min #map2(%arg1)[%c16]
// CHECK-NEXT:   %2 = arith.muli %arg2, %1 : index
// CHECK-NEXT:   scf.yield %2 : index
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : index
func.func @whole(%n: index) -> index {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %end = arith.constant 16 : index
  %r = scf.for %i = %zero to %end step %four iter_args(%a = %n) -> index {
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%end]
    %b = arith.muli %a, %size : index
    scf.yield %b : index
  }
  return %r : index
}

// An empty loop is defined even if its step is 0.
// CHECK-LABEL: func.func @any_step(
// CHECK: %[[STEP:.*]] = arith.maxui %arg2, %c1_i8
// CHECK: arith.remui %{{.*}}, %[[STEP]]
func.func @any_step(%from: i8, %to: i8, %step: i8) {
  scf.for %i = %from to %to step %step : i8 {
    vector.print %i : i8
  }
  return
}
