// RUN: xopt %s --arith-expand | FileCheck %s

// CHECK-LABEL: func.func @ceiling(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %c1_i8 = arith.constant 1 : i8
// CHECK-NEXT: %0 = arith.divsi %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.muli %0, %arg1 : i8
// CHECK-NEXT: %2 = arith.cmpi ne, %arg0, %1 : i8
// CHECK-NEXT: %3 = arith.cmpi slt, %arg0, %c0_i8 : i8
// CHECK-NEXT: %4 = arith.cmpi slt, %arg1, %c0_i8 : i8
// CHECK-NEXT: %5 = arith.cmpi eq, %3, %4 : i1
// CHECK-NEXT: %6 = arith.andi %2, %5 : i1
// CHECK-NEXT: %7 = arith.addi %0, %c1_i8 : i8
// CHECK-NEXT: %8 = arith.select %6, %7, %0 : i8
// CHECK-NEXT: return %8 : i8
func.func @ceiling(%x: i8, %y: i8) -> i8 {
  %0 = arith.ceildivsi %x, %y : i8
  return %0 : i8
}

// CHECK-LABEL: func.func @unsigned_ceiling(
// CHECK-NEXT: %cst = arith.constant dense<0> : vector<4xi8>
// CHECK-NEXT: %0 = arith.cmpi eq, %arg0, %cst : vector<4xi8>
// CHECK-NEXT: %cst_0 = arith.constant dense<1> : vector<4xi8>
// CHECK-NEXT: %1 = arith.subi %arg0, %cst_0 : vector<4xi8>
// CHECK-NEXT: %2 = arith.divui %1, %arg1 : vector<4xi8>
// CHECK-NEXT: %3 = arith.addi %2, %cst_0 : vector<4xi8>
// CHECK-NEXT: %4 = arith.select %0, %cst, %3 : vector<4xi1>, vector<4xi8>
// CHECK-NEXT: return %4 : vector<4xi8>
func.func @unsigned_ceiling(%v: vector<4xi8>, %u: vector<4xi8>) -> vector<4xi8> {
  %0 = arith.ceildivui %v, %u : vector<4xi8>
  return %0 : vector<4xi8>
}

// CHECK-LABEL: func.func @extremes(
// CHECK-NEXT: %0 = arith.cmpi sgt, %arg0, %arg1 : i8
// CHECK-NEXT: %1 = arith.select %0, %arg0, %arg1 : i8
// CHECK-NEXT: %2 = arith.cmpi ult, %1, %arg1 : i8
// CHECK-NEXT: %3 = arith.select %2, %1, %arg1 : i8
// CHECK-NEXT: return %3 : i8
func.func @extremes(%x: i8, %y: i8) -> i8 {
  %0 = arith.maxsi %x, %y : i8
  %1 = arith.minui %0, %y : i8
  return %1 : i8
}

// CHECK-LABEL: func.func @ignoring_nan(
// CHECK-NEXT: %0 = arith.cmpf ugt, %arg0, %arg1 : f32
// CHECK-NEXT: %1 = arith.select %0, %arg0, %arg1 : f32
// CHECK-NEXT: %2 = arith.cmpf uno, %arg0, %arg0 : f32
// CHECK-NEXT: %3 = arith.select %2, %arg1, %1 : f32
// CHECK-NEXT: return %3 : f32
func.func @ignoring_nan(%f: f32, %g: f32) -> f32 {
  %0 = arith.maxnumf %f, %g : f32
  return %0 : f32
}

// CHECK-LABEL: func.func @without_signed_zeros(
// CHECK-NEXT: %0 = arith.cmpf ult, %arg0, %arg1 : f32
// CHECK-NEXT: %1 = arith.select %0, %arg0, %arg1 : f32
// CHECK-NEXT: %2 = arith.cmpf uno, %arg1, %arg1 : f32
// CHECK-NEXT: %3 = arith.select %2, %arg1, %1 : f32
// CHECK-NEXT: return %3 : f32
func.func @without_signed_zeros(%f: f32, %g: f32) -> f32 {
  %0 = arith.minimumf %f, %g fastmath<nsz> : f32
  return %0 : f32
}

// CHECK-LABEL: func.func @scaling(
// CHECK-NEXT: %0 = arith.extf %arg1 : f8E8M0FNU to f32
// CHECK-NEXT: %1 = arith.extf %arg2 : f4E2M1FN to f32
// CHECK-NEXT: %2 = arith.mulf %1, %0 : f32
// CHECK-NEXT: %3 = arith.truncf %arg0 : f16 to f8E8M0FNU
// CHECK-NEXT: %4 = arith.extf %3 : f8E8M0FNU to f32
// CHECK-NEXT: %5 = arith.divf %2, %4 : f32
// CHECK-NEXT: %6 = arith.truncf %5 : f32 to f4E2M1FN
// CHECK-NEXT: return %6 : f4E2M1FN
func.func @scaling(%h: f16, %s: f8E8M0FNU, %e: f4E2M1FN) -> f4E2M1FN {
  %0 = arith.scaling_extf %e, %s : f4E2M1FN, f8E8M0FNU to f32
  %1 = arith.scaling_truncf %0, %h : f32, f16 to f4E2M1FN
  return %1 : f4E2M1FN
}

// CHECK-LABEL: func.func @small_floats_need_an_option(
// CHECK-NEXT: %0 = arith.extf %arg0 : bf16 to f32
// CHECK-NEXT: return %0 : f32
func.func @small_floats_need_an_option(%bf: bf16) -> f32 {
  %0 = arith.extf %bf : bf16 to f32
  return %0 : f32
}
