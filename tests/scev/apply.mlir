// RUN: xopt %s | FileCheck %s
// RUN: xopt %s --canonicalize | FileCheck %s --check-prefix=FOLD
// RUN: xopt %s --scev-expand | FileCheck %s --check-prefix=ARITH
// RUN: xopt %s --run=cubes --arg=100 --engine=interp | FileCheck %s --check-prefix=VALUE
// RUN: xopt %s --scev-expand --run=cubes --arg=100 --engine=interp | FileCheck %s --check-prefix=VALUE

// ARITH-NOT: scev.apply
// CHECK-LABEL: func.func @cubes
// CHECK-NEXT: scev.apply <rec(s0, 0 : i32, 1 : i32, 6 : i32, 6 : i32)>(%arg0) : (index) -> i32
// VALUE: 1000000
func.func @cubes(%n: index) -> i32 {
  %r = scev.apply <rec(s0, 0 : i32, 1 : i32, 6 : i32, 6 : i32)>(%n) : (index) -> i32
  return %r : i32
}

// CHECK-LABEL: func.func @constant
// CHECK: scev.apply <select(slt(s0, 9 : i8), zext<i16>(smax(s0, 3 : i8)), choose<i16>(s0, 2 : i32))>
// FOLD-LABEL: func.func @constant
// FOLD-NEXT: arith.constant 45 : i16
func.func @constant() -> i16 {
  %x = arith.constant 10 : i8
  %r = scev.apply <select(slt(s0, 9 : i8), zext<i16>(smax(s0, 3 : i8)), choose<i16>(s0, 2 : i32))>(%x) : (i8) -> i16
  return %r : i16
}

// FOLD-LABEL: func.func @operands
// FOLD-NEXT: %[[R:.*]] = scev.apply <mul(6 : i32, s0)>(%arg0) : (i32) -> i32
// FOLD-NEXT: return %[[R]], %arg1
func.func @operands(%x: i32, %y: i32) -> (i32, i32) {
  %five = arith.constant 5 : i32
  %r = scev.apply <add(s0, mul(s1, s2))>(%x, %five, %x, %y) : (i32, i32, i32, i32) -> i32
  %s = scev.apply <add(s0, s1, mul(-1 : i32, s0))>(%x, %y) : (i32, i32) -> i32
  return %r, %s : i32, i32
}

// FOLD-LABEL: func.func @division_by_zero_stays
// FOLD: scev.apply <udiv(7 : i32, 0 : i32)>
func.func @division_by_zero_stays() -> i32 {
  %r = scev.apply <udiv(7 : i32, 0 : i32)>() : () -> i32
  return %r : i32
}

// ARITH-LABEL: func.func @size
// ARITH: index.sizeof
// FOLD-LABEL: func.func @size
// FOLD-NEXT: scev.apply <udiv(sizeof, 8 : index)>
func.func @size() -> index {
  %r = scev.apply <udiv(sizeof, 8 : index)>() : () -> index
  return %r : index
}
