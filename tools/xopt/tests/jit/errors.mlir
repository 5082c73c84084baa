// RUN: not xopt %s --run=outer --arg=0 2>&1 | FileCheck %s --check-prefix=DIVIDE
// DIVIDE: errors.mlir:6:8: error: 'arith.divsi' op has undefined behavior: division by zero
// DIVIDE: errors.mlir:10:8: note: called from @outer
func.func private @inner(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %y = arith.divsi %one, %x : i32
  return %y : i32
}
func.func @outer(%x: i32) -> i32 {
  %y = call @inner(%x) : (i32) -> i32
  return %y : i32
}

// RUN: not xopt %s --run=write --arg=4 --arg=4 2>&1 | FileCheck %s --check-prefix=BOUNDS
// BOUNDS: error: this op has undefined behavior: the subscript 4 is out of bounds for the size 4
// BOUNDS-NEXT: memref.store
// RUN: not xopt %s --run=write --arg=4 --arg=3 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: it frees a buffer that is not on the heap, or no longer
// RUN: not xopt %s --run=write --arg=0x2000000000000001 --arg=3 2>&1 | FileCheck %s --check-prefix=MEMORY
// MEMORY: passes the limit of {{.*}} --max-memory raises it
func.func @write(%size: index, %at: index) {
  %buffer = memref.alloc(%size) : memref<?xindex>
  memref.store %at, %buffer[%at] : memref<?xindex>
  memref.dealloc %buffer : memref<?xindex>
  memref.dealloc %buffer : memref<?xindex>
  return
}

// RUN: not xopt %s --run=threads 2>&1 | FileCheck %s --check-prefix=FIRST
// FIRST: the subscript 10 is out of bounds
func.func @threads() {
  %buffer = memref.alloc() : memref<10xindex>
  scf.forall (%i) in (1000) {
    memref.store %i, %buffer[%i] : memref<10xindex>
  }
  return
}

// RUN: not xopt %s --run=assert --arg=false 2>&1 | FileCheck %s --check-prefix=ASSERT
// ASSERT: 'cf.assert' op failed: it must hold
// RUN: not xopt %s --run=never_starts 2>&1 | FileCheck %s --check-prefix=DECLARED
// DECLARED-NOT: started
// DECLARED: 'elsewhere' is only declared, and is neither in the C library nor in one of --shared-libs
func.func private @elsewhere()
func.func @assert(%holds: i1) {
  cf.assert %holds, "it must hold"
  return
}
func.func @never_starts() {
  vector.print str "started"
  call @elsewhere() : () -> ()
  return
}

// RUN: not xopt %s --run=recurse 2>&1 | FileCheck %s --check-prefix=STACK
// STACK: is called with no stack left
// STACK: more calls
// RUN: not xopt %s --run=recurse --engine=jit --max-steps=9 2>&1 | FileCheck %s --check-prefix=STEPS
// STEPS: need --engine=interp
func.func @recurse() {
  call @recurse() : () -> ()
  return
}

// RUN: not xopt %s --run=wide --arg=1 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: 'i129' is wider than 128 bits
// WIDE: try --engine=interp
func.func @wide(%x: i129) -> i129 {
  return %x : i129
}

// RUN: not xopt %s --run=huge --arg=1 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: uses the type 'vector<8192xi32>', which cannot be compiled
// HUGE: try --engine=interp
func.func @huge(%x: vector<8192xi32>) -> vector<8192xi32> {
  return %x : vector<8192xi32>
}
