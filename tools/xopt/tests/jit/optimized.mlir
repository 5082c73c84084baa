// What -O3 makes is checked once, ahead of its loops. A fault is still found, and where it was written.

// RUN: xopt %s -O3 --run=scale --arg=64 --arg=false | FileCheck %s --check-prefix=FINE
// FINE: 3
// RUN: not xopt %s -O3 --run=scale --arg=65 --arg=false 2>&1 | FileCheck %s --check-prefix=BOUNDS
// RUN: not xopt %s --polyhedral-optimize --run=scale --arg=65 --arg=false 2>&1 | FileCheck %s --check-prefix=BOUNDS
// BOUNDS: optimized.mlir:20:7: error: this op has undefined behavior: the subscript 64 is out of bounds for the size 64
// RUN: not xopt %s -O3 --run=scale --arg=64 --arg=true 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not xopt %s --polyhedral-optimize --run=scale --arg=64 --arg=true 2>&1 | FileCheck %s --check-prefix=FREED
// FREED: optimized.mlir:{{18:3|20:7}}: error: this op has undefined behavior: the buffer is used after it was freed
func.func @scale(%n: index, %frees: i1) -> i32 {
  %three = arith.constant 3 : i32
  %buffer = memref.alloc() : memref<8x64xi32>
  scf.if %frees {
    memref.dealloc %buffer : memref<8x64xi32>
  }
  // One row too long would still lie in the buffer.
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to %n {
      affine.store %three, %buffer[%i, %j] : memref<8x64xi32>
    }
  }
  %last = affine.load %buffer[6, 63] : memref<8x64xi32>
  return %last : i32
}
