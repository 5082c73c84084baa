// RUN: xopt %s --arith-expand | FileCheck %s

// The maximum of +0 and -0 is +0, though they compare equal.
// CHECK-LABEL: func.func @signed_zeros(
// CHECK-NEXT: %0 = arith.cmpf ugt, %arg0, %arg1 : f32
// CHECK-NEXT: %1 = arith.select %0, %arg0, %arg1 : f32
// CHECK-NEXT: %2 = arith.cmpf oeq, %arg0, %arg1 : f32
// CHECK-NEXT: %3 = arith.bitcast %arg0 : f32 to i32
// CHECK-NEXT: %4 = arith.bitcast %arg1 : f32 to i32
// CHECK-NEXT: %5 = arith.andi %3, %4 : i32
// CHECK-NEXT: %6 = arith.bitcast %5 : i32 to f32
// CHECK-NEXT: %7 = arith.select %2, %6, %1 : f32
// CHECK-NEXT: %8 = arith.cmpf uno, %arg1, %arg1 : f32
// CHECK-NEXT: %9 = arith.select %8, %arg1, %7 : f32
// CHECK-NEXT: return %9 : f32
func.func @signed_zeros(%f: f32, %g: f32) -> f32 {
  %0 = arith.maximumf %f, %g : f32
  return %0 : f32
}

// CHECK-LABEL: func.func @no_constant_of_unknown_size(
// CHECK-NEXT: %0 = arith.floordivsi %arg0, %arg0 : tensor<?xi8>
// CHECK-NEXT: return %0 : tensor<?xi8>
func.func @no_constant_of_unknown_size(%t: tensor<?xi8>) -> tensor<?xi8> {
  %0 = arith.floordivsi %t, %t : tensor<?xi8>
  return %0 : tensor<?xi8>
}
