// RUN: xopt %s --canonicalize | FileCheck %s --check-prefixes=CHECK,FOLD
// RUN: xopt %s --reconcile-unrealized-casts | FileCheck %s --check-prefixes=CHECK,CHAIN

// CHECK-LABEL: @there_and_back
// CHECK-NEXT: return %arg0
func.func @there_and_back(%x: i64) -> i64 {
  %a = builtin.unrealized_conversion_cast %x : i64 to index
  %b = builtin.unrealized_conversion_cast %a : index to i64
  return %b : i64
}

// CHECK-LABEL: @round_trip_of_three
// FOLD-COUNT-3: unrealized_conversion_cast
// CHAIN-NEXT: return %arg0
func.func @round_trip_of_three(%x: i64) -> i64 {
  %a:2 = builtin.unrealized_conversion_cast %x : i64 to i32, i32
  %b = builtin.unrealized_conversion_cast %a#0, %a#1 : i32, i32 to index
  %c = builtin.unrealized_conversion_cast %b : index to i64
  return %c : i64
}

// CHECK-LABEL: @halves_swapped
// CHECK-COUNT-2: unrealized_conversion_cast
func.func @halves_swapped(%x: i64) -> i64 {
  %a:2 = builtin.unrealized_conversion_cast %x : i64 to i32, i32
  %b = builtin.unrealized_conversion_cast %a#1, %a#0 : i32, i32 to i64
  return %b : i64
}
