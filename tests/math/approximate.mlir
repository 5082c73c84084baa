// RUN: xopt %s --approximate-math | FileCheck %s

// CHECK-LABEL: @granted
// CHECK-NOT: math.exp
// CHECK-NOT: math.fpowi
// CHECK-NOT: reassoc
func.func @granted(%x: vector<4xf32>, %y: f64) -> (vector<4xf32>, f64) {
  %three = arith.constant 3 : i32
  %power = math.exp %x fastmath<fast> : vector<4xf32>
  %cube = math.fpowi %y, %three fastmath<afn> : f64, i32
  return %power, %cube : vector<4xf32>, f64
}

// CHECK-LABEL: @withheld
// CHECK-NEXT: math.exp
// CHECK-NEXT: math.erf
// CHECK-NEXT: math.log
func.func @withheld(%x: f32, %y: f64, %z: f16) -> (f32, f64, f16) {
  %exact = math.exp %x fastmath<contract> : f32
  %double = math.erf %y fastmath<afn> : f64
  %half = math.log %z fastmath<afn> : f16
  return %exact, %double, %half : f32, f64, f16
}
