// RUN: xopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @extend_twice(
// CHECK-NEXT: %0 = arith.extui %arg0 : i8 to i64
// CHECK-NEXT: return %0 : i64
func.func @extend_twice(%x: i8) -> i64 {
  %0 = arith.extui %x : i8 to i16
  %1 = arith.extui %0 : i16 to i32
  %2 = arith.extsi %1 : i32 to i64
  return %2 : i64
}

// CHECK-LABEL: func.func @sign_then_zeros_stays(
// CHECK-NEXT: %0 = arith.extsi %arg0 : i8 to i16
// CHECK-NEXT: %1 = arith.extui %0 : i16 to i32
// CHECK-NEXT: return %1 : i32
func.func @sign_then_zeros_stays(%x: i8) -> i32 {
  %0 = arith.extsi %x : i8 to i16
  %1 = arith.extui %0 : i16 to i32
  return %1 : i32
}

// CHECK-LABEL: func.func @truncate_extension(
// CHECK-NEXT: %0 = arith.trunci %arg0 : i8 to i4
// CHECK-NEXT: %1 = arith.extsi %arg0 : i8 to i16
// CHECK-NEXT: return %0, %arg0, %1 : i4, i8, i16
func.func @truncate_extension(%x: i8) -> (i4, i8, i16) {
  %0 = arith.extsi %x : i8 to i32
  %1 = arith.trunci %0 : i32 to i4
  %2 = arith.trunci %0 : i32 to i8
  %3 = arith.trunci %0 : i32 to i16
  return %1, %2, %3 : i4, i8, i16
}

// CHECK-LABEL: func.func @extend_truncation_stays(
// CHECK-NEXT: %0 = arith.trunci %arg0 : i32 to i8
// CHECK-NEXT: %1 = arith.extsi %0 : i8 to i32
// CHECK-NEXT: return %1 : i32
func.func @extend_truncation_stays(%w: i32) -> i32 {
  %0 = arith.trunci %w : i32 to i8
  %1 = arith.extsi %0 : i8 to i32
  return %1 : i32
}

// CHECK-LABEL: func.func @high_part(
// CHECK-NEXT: %c24_i32 = arith.constant 24 : i32
// CHECK-NEXT: %0 = arith.shrsi %arg0, %c24_i32 : i32
// CHECK-NEXT: %1 = arith.shrui %arg0, %c24_i32 : i32
// CHECK-NEXT: %2 = arith.trunci %1 : i32 to i8
// CHECK-NEXT: %3 = arith.trunci %0 : i32 to i16
// CHECK-NEXT: return %2, %3 : i8, i16
func.func @high_part(%w: i32) -> (i8, i16) {
  %c24 = arith.constant 24 : i32
  %0 = arith.shrsi %w, %c24 : i32
  %1 = arith.trunci %0 : i32 to i8
  %2 = arith.trunci %0 : i32 to i16
  return %1, %2 : i8, i16
}

// CHECK-LABEL: func.func @index_round_trip(
// CHECK-NEXT: return %arg0 : i32
func.func @index_round_trip(%w: i32) -> i32 {
  %0 = arith.index_cast %w : i32 to index
  %1 = arith.index_cast %0 : index to i32
  return %1 : i32
}

// CHECK-LABEL: func.func @index_of_extension(
// CHECK-NEXT: %0 = arith.extsi %arg0 : i8 to i32
// CHECK-NEXT: %1 = arith.index_cast %arg0 : i8 to index
// CHECK-NEXT: %2 = arith.index_castui %0 : i32 to index
// CHECK-NEXT: return %1, %2 : index, index
func.func @index_of_extension(%x: i8) -> (index, index) {
  %0 = arith.extsi %x : i8 to i32
  %1 = arith.index_cast %0 : i32 to index
  %2 = arith.index_castui %0 : i32 to index
  return %1, %2 : index, index
}

// CHECK-LABEL: func.func @bitcast_round_trip(
// CHECK-NEXT: return %arg0 : f32
func.func @bitcast_round_trip(%f: f32) -> f32 {
  %0 = arith.bitcast %f : f32 to i32
  %1 = arith.bitcast %0 : i32 to f32
  return %1 : f32
}

// CHECK-LABEL: func.func @round_extension(
// CHECK-NEXT: %0 = arith.truncf %arg0 : f32 to f16
// CHECK-NEXT: return %arg0, %0 : f32, f16
func.func @round_extension(%f: f32) -> (f32, f16) {
  %0 = arith.extf %f : f32 to f64
  %1 = arith.truncf %0 : f64 to f32
  %2 = arith.truncf %0 : f64 to f16
  return %1, %2 : f32, f16
}

// CHECK-LABEL: func.func @extend_rounded_needs_contract(
// CHECK-NEXT: %0 = arith.truncf %arg0 fastmath<contract> : f64 to f32
// CHECK-NEXT: %1 = arith.extf %0 : f32 to f64
// CHECK-NEXT: return %arg0, %1 : f64, f64
func.func @extend_rounded_needs_contract(%d: f64) -> (f64, f64) {
  %0 = arith.truncf %d fastmath<contract> : f64 to f32
  %1 = arith.extf %0 fastmath<contract> : f32 to f64
  %2 = arith.extf %0 : f32 to f64
  return %1, %2 : f64, f64
}

// CHECK-LABEL: func.func @round_exact_integer(
// CHECK-NEXT: %0 = arith.sitofp %arg0 : i32 to f32
// CHECK-NEXT: return %0 : f32
func.func @round_exact_integer(%w: i32) -> f32 {
  %0 = arith.sitofp %w : i32 to f64
  %1 = arith.truncf %0 : f64 to f32
  return %1 : f32
}
