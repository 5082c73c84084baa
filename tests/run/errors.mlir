// RUN: not xopt %s --run=outer --engine=interp --arg=0 2>&1 | FileCheck %s --check-prefix=DIVIDE
// DIVIDE: errors.mlir:5:8: error: 'arith.divsi' op has undefined behavior: division by zero
// DIVIDE: errors.mlir:9:8: note: called from @outer
func.func @inner(%x: i32) -> i32 {
  %q = arith.divsi %x, %x : i32
  return %q : i32
}
func.func @outer(%x: i32) -> i32 {
  %q = func.call @inner(%x) : (i32) -> i32
  return %q : i32
}

// RUN: not xopt %s --run=read --engine=interp --arg=4 2>&1 | FileCheck %s --check-prefix=BOUNDS
// BOUNDS: [4] is out of bounds for the sizes [4]
// RUN: not xopt %s --run=read --engine=interp --arg=3 2>&1 | FileCheck %s --check-prefix=FREED
// FREED: the buffer is used after it was freed
// RUN: not xopt %s --run=read --engine=interp --arg=3 --max-memory=10 2>&1 | FileCheck %s --check-prefix=MEMORY
// MEMORY: passes the limit of 10 bytes of memory; --max-memory raises it
func.func @read(%i: index) -> f32 {
  %m = memref.alloc() : memref<4xf32>
  memref.dealloc %m : memref<4xf32>
  %x = memref.load %m[%i] : memref<4xf32>
  return %x : f32
}

// RUN: not xopt %s --run=decide --engine=interp --arg=127 2>&1 | FileCheck %s --check-prefix=POISON
// POISON: 'cf.cond_br' op has undefined behavior: it branches on poison
// RUN: not xopt %s --run=decide --engine=interp --arg=0 2>&1 | FileCheck %s --check-prefix=ASSERT
// ASSERT: 'cf.assert' op failed: zero is not allowed
// RUN: not xopt %s --run=decide --engine=interp --arg=1 --max-steps=100 2>&1 | FileCheck %s --check-prefix=STEPS
// STEPS: passes the limit of 100 steps; --max-steps raises it
func.func @decide(%x: i8) {
  %twice = arith.addi %x, %x overflow<nsw> : i8
  %differs = arith.cmpi ne, %twice, %x : i8
  cf.cond_br %differs, ^spin, ^fail
^spin:
  cf.br ^spin
^fail:
  cf.assert %differs, "zero is not allowed"
  return
}

// RUN: not xopt %s --run=recurse --engine=interp 2>&1 | FileCheck %s --check-prefix=DEPTH
// DEPTH: passes the limit of 10000 nested calls
// DEPTH: and 9983 more calls
// RUN: not xopt %s --run=recurse --engine=interp --max-call-depth=1000000000 2>&1 | FileCheck %s --check-prefix=NATIVE
// NATIVE: nests deeper than the interpreter's own stack allows
func.func @recurse() {
  func.call @recurse() : () -> ()
  return
}

// RUN: not xopt %s --run=wait --engine=interp 2>&1 | FileCheck %s --check-prefix=DMA
// DMA: 'memref.dma_wait' op cannot be interpreted
func.func @wait() {
  %c0 = arith.constant 0 : index
  %tag = memref.alloca() : memref<1xi32>
  memref.dma_wait %tag[%c0], %c0 : memref<1xi32>
  return
}
