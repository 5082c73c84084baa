// RUN: xopt %s --arith-emulate-wide-int --split-input-file --verify-diagnostics --check-passes | FileCheck %s

// CHECK: func.func private @elsewhere(i64)
// CHECK: call @elsewhere(%{{.*}}) : (i64) -> ()
func.func private @elsewhere(i64)
func.func @calls_out(%x: i32) {
  %wide = arith.extsi %x : i32 to i64
  call @elsewhere(%wide) : (i64) -> ()
  return
}

// -----

// CHECK-LABEL: func.func @chosen(
// CHECK-NOT: unrealized_conversion_cast
// CHECK: arith.select %{{.*}} : (vector<2xi32>) -> vector<2xi32>
// CHECK-NOT: unrealized_conversion_cast
func.func @chosen(%c: i1, %x: i32) -> i32 {
  %f = func.constant @same : (i64) -> i64
  %g = func.constant @twice : (i64) -> i64
  %h = arith.select %c, %f, %g : (i64) -> i64
  %wide = arith.extsi %x : i32 to i64
  %r = func.call_indirect %h(%wide) : (i64) -> i64
  %low = arith.trunci %r : i64 to i32
  return %low : i32
}
func.func private @same(%x: i64) -> i64 {
  return %x : i64
}
func.func private @twice(%x: i64) -> i64 {
  %r = arith.addi %x, %x : i64
  return %r : i64
}

// -----

func.func private @elsewhere(i64)
func.func @address() -> ((i64) -> ()) {
  // expected-error @+1 {{names a function that is defined elsewhere}}
  %f = func.constant @elsewhere : (i64) -> ()
  return %f : (i64) -> ()
}
