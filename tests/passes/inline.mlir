// RUN: xopt %s --allow-unregistered-dialect --inline | FileCheck %s
// RUN: xopt %s --allow-unregistered-dialect --inline="default-pipeline='' inlining-threshold=0" | FileCheck %s --check-prefix=NONE

// NONE: call @twice
// CHECK-NOT: @twice
func.func private @twice(%x: i32) -> i32 {
  %r = arith.muli %x, %x : i32
  return %r : i32
}

// CHECK-NOT: @either
func.func private @either(%c: i1, %x: i32) -> i32 {
  cf.cond_br %c, ^a, ^b
^a:
  %r = call @twice(%x) : (i32) -> i32
  return %r : i32
^b:
  return %x : i32
}

// CHECK-LABEL: func.func @through_a_constant
// CHECK-NEXT: cf.cond_br %arg0
// CHECK: arith.muli %arg1, %arg1
// CHECK-NOT: call
func.func @through_a_constant(%c: i1, %x: i32) -> i32 {
  %f = constant @either : (i1, i32) -> i32
  %r = call_indirect %f(%c, %x) : (i1, i32) -> i32
  return %r : i32
}

// CHECK-LABEL: func.func private @forever
func.func private @forever() { call @forever() : () -> () return }
func.func private @shy() attributes {no_inline} { return }
func.func private @foreign() { "t.op"() : () -> () return }
func.func private @branching(%c: i1) { cf.cond_br %c, ^a, ^b ^a: return ^b: cf.assert %c, "" return }

// CHECK-LABEL: @calls_that_stay
// CHECK-NEXT: call @forever
// CHECK-NEXT: call @shy
// CHECK-NEXT: call @foreign
// CHECK: func.call @branching
func.func @calls_that_stay(%c: i1, %d: i1) {
  call @forever() : () -> ()
  call @shy() : () -> ()
  call @foreign() : () -> ()
  scf.if %c { func.call @branching(%d) : (i1) -> () }
  return
}

func.func private @use(memref<9xi8>)
func.func private @scratch() {
  %m = memref.alloca() : memref<9xi8>
  call @use(%m) : (memref<9xi8>) -> ()
  return
}

// CHECK-LABEL: @stack_buffers
// CHECK-NEXT: memref.alloca
// CHECK: scf.for
// CHECK-NEXT: func.call @scratch
func.func @stack_buffers(%m: index, %n: index) {
  call @scratch() : () -> ()
  scf.for %i = %m to %n step %n { func.call @scratch() : () -> () }
  return
}

func.func private @fill(%m: memref<?xindex>, %n: index) {
  affine.for %i = 0 to %n { affine.store %i, %m[%i] : memref<?xindex> }
  return
}

// CHECK-LABEL: @affine_symbols
// CHECK-NEXT: affine.for
// CHECK: scf.for
// CHECK-NEXT: func.call @fill
func.func @affine_symbols(%m: memref<?xindex>, %a: index, %n: index) {
  call @fill(%m, %n) : (memref<?xindex>, index) -> ()
  scf.for %i = %a to %n step %n { func.call @fill(%m, %i) : (memref<?xindex>, index) -> () }
  return
}

// Buffers that are inlined last until the caller returns.
// CHECK-LABEL: func.func @large_stack_buffers
// CHECK: call @fills_a_large_buffer
func.func private @fills_a_large_buffer(%x: i64) -> i64 {
  %buffer = memref.alloca() : memref<10000xi64>
  %at = arith.index_cast %x : i64 to index
  memref.store %x, %buffer[%at] : memref<10000xi64>
  %y = affine.load %buffer[0] : memref<10000xi64>
  return %y : i64
}
func.func @large_stack_buffers(%x: i64) -> i64 {
  %y = call @fills_a_large_buffer(%x) : (i64) -> i64
  return %y : i64
}
