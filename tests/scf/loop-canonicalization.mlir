// RUN: xopt %s --scf-for-loop-canonicalization --check-passes | FileCheck %s

// CHECK-LABEL: func.func @whole(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %c16 = arith.constant 16 : index
// CHECK-NEXT: %0 = scf.for %arg1 = %c0 to %c16 step %c4 iter_args(%arg2 = %arg0) -> (index) {
// CHECK-NEXT:   %1 = arith.muli %arg2, %c4 : index
// CHECK-NEXT:   scf.yield %1 : index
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

// CHECK-LABEL: func.func @ragged(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %c17 = arith.constant 17 : index
// CHECK-NEXT: %0 = scf.for %arg1 = %c0 to %c17 step %c4 iter_args(%arg2 = %arg0) -> (index) {
// CHECK-NEXT:   %1 = affine.min #map(%arg1)[%c17]
// CHECK-NEXT:   %2 = arith.muli %arg2, %1 : index
// CHECK-NEXT:   scf.yield %2 : index
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : index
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
