// RUN: xopt %s --arith-emulate-wide-int=widest-int-supported=8 --check-passes | FileCheck %s

// CHECK-LABEL: func.func private @twice(
// CHECK-NEXT: %0 = vector.extract %arg0[0] : i8 from vector<2xi8>
// CHECK-NEXT: %1 = vector.extract %arg0[1] : i8 from vector<2xi8>
// CHECK-NEXT: %2 = vector.extract %arg0[0] : i8 from vector<2xi8>
// CHECK-NEXT: %3 = vector.extract %arg0[1] : i8 from vector<2xi8>
// CHECK-NEXT: %sum, %overflow = arith.addui_extended %0, %2 : i8, i1
// CHECK-NEXT: %4 = arith.extui %overflow : i1 to i8
// CHECK-NEXT: %5 = arith.addi %4, %1 : i8
// CHECK-NEXT: %6 = arith.addi %5, %3 : i8
// CHECK-NEXT: %cst = arith.constant dense<0> : vector<2xi8>
// CHECK-NEXT: %7 = vector.insert %sum, %cst [0] : i8 into vector<2xi8>
// CHECK-NEXT: %8 = vector.insert %6, %7 [1] : i8 into vector<2xi8>
// CHECK-NEXT: return %8 : vector<2xi8>
func.func private @twice(%a: i16) -> i16 {
  %r = arith.addi %a, %a : i16
  return %r : i16
}

// CHECK-LABEL: func.func @through_calls_and_branches(
// CHECK-NEXT: %cst = arith.constant dense<0> : vector<2xi8>
// CHECK-NEXT: %0 = vector.insert %arg0, %cst [0] : i8 into vector<2xi8>
// CHECK-NEXT: %1 = scf.if %arg1 -> (vector<2xi8>) {
// CHECK-NEXT:   %3 = func.call @twice(%0) : (vector<2xi8>) -> vector<2xi8>
// CHECK-NEXT:   scf.yield %3 : vector<2xi8>
// CHECK-NEXT: } else {
// CHECK-NEXT:   scf.yield %0 : vector<2xi8>
// CHECK-NEXT: }
// CHECK-NEXT: %2 = vector.extract %1[0] : i8 from vector<2xi8>
// CHECK-NEXT: return %2 : i8
func.func @through_calls_and_branches(%x: i8, %c: i1) -> i8 {
  %a = arith.extui %x : i8 to i16
  %b = scf.if %c -> i16 {
    %d = func.call @twice(%a) : (i16) -> i16
    scf.yield %d : i16
  } else {
    scf.yield %a : i16
  }
  %r = arith.trunci %b : i16 to i8
  return %r : i8
}

// CHECK-LABEL: func.func @no_rule(
// CHECK-NEXT: %cst = arith.constant dense<0> : vector<2xi8>
// CHECK-NEXT: %0 = vector.insert %arg0, %cst [0] : i8 into vector<2xi8>
// CHECK-NEXT: %1 = vector.extract %0[0] : i8 from vector<2xi8>
// CHECK-NEXT: %2 = vector.extract %0[1] : i8 from vector<2xi8>
// CHECK-NEXT: %3 = arith.extui %2 : i8 to i16
// CHECK-NEXT: %c8_i16 = arith.constant 8 : i16
// CHECK-NEXT: %4 = arith.shli %3, %c8_i16 : i16
// CHECK-NEXT: %5 = arith.extui %1 : i8 to i16
// CHECK-NEXT: %6 = arith.ori %4, %5 : i16
// CHECK-NEXT: %7 = memref.load %arg1[] : memref<i16>
// CHECK-NEXT: %8 = arith.divui %7, %6 : i16
// CHECK-NEXT: memref.store %8, %arg1[] : memref<i16>
// CHECK-NEXT: return
func.func @no_rule(%x: i8, %m: memref<i16>) {
  %a = arith.extui %x : i8 to i16
  %b = memref.load %m[] : memref<i16>
  %q = arith.divui %b, %a : i16
  memref.store %q, %m[] : memref<i16>
  return
}

// CHECK-LABEL: func.func @other_width(
// CHECK-NEXT: %0 = arith.muli %arg0, %arg0 : i32
// CHECK-NEXT: return %0 : i32
func.func @other_width(%a: i32) -> i32 {
  %r = arith.muli %a, %a : i32
  return %r : i32
}
