// RUN: not xopt %s --split-input-file --allow-unregistered-dialect --emit=llvm 2>&1 | FileCheck %s

// CHECK: 'func.func' op cannot be written as LLVM IR: LLVM has no type 'f8E5M2'
func.func private @small_float(f8E5M2)

// -----

// CHECK: uses the type 'vector<[4]xf32>', which cannot be compiled: it is scalable
func.func private @scalable(vector<[4]xf32>)

// -----

// CHECK: 'other.op' op has no route to
func.func @foreign() {
  "other.op"() : () -> ()
  return
}

// -----

// CHECK: needs the system's 'free', whose name is taken
func.func @free(%m: memref<4xf32>) {
  memref.dealloc %m : memref<4xf32>
  return
}

// -----

// CHECK: it has a rounding mode
func.func @rounding(%x: f64) -> f32 {
  %y = arith.truncf %x upward : f64 to f32
  return %y : f32
}

// -----

// CHECK: 'memref.dma_wait' op is not converted
func.func @dma(%tag: memref<1xi32>, %i: index) {
  memref.dma_wait %tag[%i], %i : memref<1xi32>
  return
}
