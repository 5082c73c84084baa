// RUN: xopt %s --scf-for-loop-specialization --check-passes | FileCheck %s

// CHECK-LABEL: func.func @capped(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %0 = affine.min #map()[%arg0]
// CHECK-NEXT: %c8 = arith.constant 8 : index
// CHECK-NEXT: %1 = arith.cmpi eq, %0, %c8 : index
// CHECK-NEXT: %2 = scf.if %1 -> (index) {
// CHECK-NEXT:   %3 = scf.for %arg1 = %c0 to %c8 step %c4 iter_args(%arg2 = %arg0) -> (index) {
// CHECK-NEXT:     %4 = affine.min #map1(%arg1)[%c8]
// CHECK-NEXT:     %5 = arith.muli %arg2, %4 : index
// CHECK-NEXT:     scf.yield %5 : index
// CHECK-NEXT:   }
// CHECK-NEXT:   scf.yield %3 : index
// CHECK-NEXT: } else {
// CHECK-NEXT:   %3 = scf.for %arg1 = %c0 to %0 step %c4 iter_args(%arg2 = %arg0) -> (index) {
// CHECK-NEXT:     %4 = affine.min #map1(%arg1)[%0]
// CHECK-NEXT:     %5 = arith.muli %arg2, %4 : index
// CHECK-NEXT:     scf.yield %5 : index
// CHECK-NEXT:   }
// CHECK-NEXT:   scf.yield %3 : index
// CHECK-NEXT: }
// CHECK-NEXT: return %2 : index
func.func @capped(%n: index) -> index {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %end = affine.min affine_map<()[n] -> (8, n)>()[%n]
  %r = scf.for %i = %zero to %end step %four iter_args(%a = %n) -> index {
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%end]
    %b = arith.muli %a, %size : index
    scf.yield %b : index
  }
  return %r : index
}

// CHECK-LABEL: func.func @fixed(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %c8 = arith.constant 8 : index
// CHECK-NEXT: %0 = scf.for %arg1 = %c0 to %c8 step %c4 iter_args(%arg2 = %arg0) -> (index) {
// CHECK-NEXT:   %1 = affine.min #map1(%arg1)[%c8]
// CHECK-NEXT:   %2 = arith.muli %arg2, %1 : index
// CHECK-NEXT:   scf.yield %2 : index
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : index
func.func @fixed(%n: index) -> index {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %end = arith.constant 8 : index
  %r = scf.for %i = %zero to %end step %four iter_args(%a = %n) -> index {
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%end]
    %b = arith.muli %a, %size : index
    scf.yield %b : index
  }
  return %r : index
}
