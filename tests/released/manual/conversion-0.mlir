// RUN: not xopt %s --split-input-file --lower-to=arith,func 2>&1 | FileCheck %s
// CHECK: error: 'plane.mirror' op is not converted
// CHECK: lower_mirror declined: 'complex<i8>' is not of floats
// CHECK: func.func @floats(%arg0: f32, %arg1: f32) -> (f32, f32)
func.func @floats(%z: complex<f32>) -> complex<f32> {
  %mirrored = plane.mirror %z : complex<f32>
  return %mirrored : complex<f32>
}
// -----
func.func @integers(%z: complex<i8>) -> complex<i8> {
  %mirrored = plane.mirror %z : complex<i8>
  return %mirrored : complex<i8>
}
