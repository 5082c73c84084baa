// RUN: xopt %s --check-passes --canonicalize | FileCheck %s

!z = complex<f32>

// CHECK-LABEL: func.func @parts(
// CHECK-NEXT: %cst = arith.constant 2.000000e+00 : f32
// CHECK-NEXT: %0 = complex.re %arg0 : complex<f32>
// CHECK-NEXT: %1 = complex.im %arg0 : complex<f32>
// CHECK-NEXT: %2 = complex.create %1, %0 : complex<f32>
// CHECK-NEXT: %3 = arith.negf %arg1 : f32
// CHECK-NEXT: return %arg0, %2, %cst, %3 : complex<f32>, complex<f32>, f32, f32
func.func @parts(%z: !z, %x: f32) -> (!z, !z, f32, f32) {
  %re = complex.re %z : !z
  %im = complex.im %z : !z
  %same = complex.create %re, %im : !z
  %swapped = complex.create %im, %re : !z
  %c = complex.constant [1.0 : f32, 2.0 : f32] : !z
  %two = complex.im %c : !z
  %made = complex.create %x, %re : !z
  %negated = complex.neg %made : !z
  %minus = complex.re %negated : !z
  return %same, %swapped, %two, %minus : !z, !z, f32, f32
}

// CHECK-LABEL: func.func @twice(
// CHECK-NEXT: %0 = complex.conj %arg0 : complex<f32>
// CHECK-NEXT: %1 = complex.neg %0 : complex<f32>
// CHECK-NEXT: return %arg0, %1, %arg0 : complex<f32>, complex<f32>, complex<f32>
func.func @twice(%z: !z) -> (!z, !z, !z) {
  %0 = complex.conj %z : !z
  %same = complex.conj %0 : !z
  %other = complex.neg %0 : !z
  %bits = complex.bitcast %z : !z to i64
  %back = complex.bitcast %bits : i64 to !z
  return %same, %other, %back : !z, !z, !z
}

// Adding zero turns -0 into 0, and `(a - b) + b` rounds.
// CHECK-LABEL: func.func @sums(
// CHECK-NEXT: %cst = complex.constant [0.000000e+00 : f32, 0.000000e+00 : f32] : complex<f32>
// CHECK-NEXT: %0 = complex.add %arg0, %cst : complex<f32>
// CHECK-NEXT: %1 = complex.sub %arg0, %arg1 : complex<f32>
// CHECK-NEXT: %2 = complex.add %1, %arg1 : complex<f32>
// CHECK-NEXT: return %arg0, %0, %2, %arg0 : complex<f32>, complex<f32>, complex<f32>, complex<f32>
func.func @sums(%a: !z, %b: !z) -> (!z, !z, !z, !z) {
  %zero = complex.constant [0.0 : f32, 0.0 : f32] : !z
  %same = complex.sub %a, %zero : !z
  %kept = complex.add %a, %zero : !z
  %less = complex.sub %a, %b : !z
  %rounded = complex.add %less, %b : !z
  %fast = complex.sub %a, %b fastmath<fast> : !z
  %undone = complex.add %fast, %b fastmath<fast> : !z
  return %same, %kept, %rounded, %undone : !z, !z, !z, !z
}
