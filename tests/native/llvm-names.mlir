// RUN: xopt %s --emit=llvm | FileCheck %s

// Its own op calls `expf`, so the name is free.
// CHECK: define float @exp(
func.func @exp(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}

// LLVM must not turn a loop elsewhere into a call of this.
// CHECK: define void @memset({{.*}} "no-builtins" {
func.func @memset() {
  return
}
