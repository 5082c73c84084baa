// RUN: not xopt %s --split-input-file --allow-unregistered-dialect --emit=llvm 2>&1 | FileCheck %s

// CHECK: LLVM cannot compute with 'f8E5M2'
func.func @small_float(%x: f8E5M2) -> f8E5M2 {
  %y = arith.addf %x, %x : f8E5M2
  return %y : f8E5M2
}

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

// -----

// CHECK: this op {{.*}} needs the system's 'exp', whose name is taken
func.func @exp(%x: f64) -> f64 {
  %y = math.exp %x : f64
  return %y : f64
}

// -----

// CHECK: this op {{.*}} needs the system's 'fmodf', whose name is taken
memref.global "private" @fmodf : memref<f32> = dense<1.0>
func.func @remainder(%x: vector<2xf32>) -> vector<2xf32> {
  %y = arith.remf %x, %x : vector<2xf32>
  return %y : vector<2xf32>
}

// -----

// CHECK: an unranked memref cannot be stored
func.func private @stored(memref<1xmemref<*xf32>>)

// -----

// CHECK: an unranked memref cannot leave it
func.func @scoped(%m: memref<4xf32>) {
  %outlives = memref.alloca_scope -> memref<*xf32> {
    %any = memref.cast %m : memref<4xf32> to memref<*xf32>
    memref.alloca_scope.return %any : memref<*xf32>
  }
  return
}
