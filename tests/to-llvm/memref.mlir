// RUN: xopt %s --convert-to-llvm | FileCheck %s
// RUN: xopt %s --finalize-memref-to-llvm="use-aligned-alloc use-generic-functions" | FileCheck %s --check-prefix=OWN

// CHECK: llvm.mlir.global private constant @table(dense<[1, 2]> : tensor<2xi16>) {addr_space = 0 : i32, alignment = 16 : i64} : !llvm.array<2 x i16>
memref.global "private" constant @table : memref<2xi16> = dense<[1, 2]> {alignment = 16}
// CHECK: llvm.mlir.global external @scratch() {addr_space = 3 : i32} : f32 {
// CHECK-NEXT: llvm.mlir.undef
memref.global @scratch : memref<f32, 3> = uninitialized

// CHECK-LABEL: llvm.func @heap
// CHECK: %[[BLOCK:.*]] = llvm.call @malloc
// CHECK: llvm.mlir.constant(63 : index)
// CHECK: llvm.call @free(%[[BLOCK]])
// OWN: llvm.call @_mlir_memref_to_llvm_aligned_alloc
// OWN: llvm.call @_mlir_memref_to_llvm_free
func.func @heap(%n: index) {
  %m = memref.alloc(%n) {alignment = 64} : memref<?xf32>
  memref.dealloc %m : memref<?xf32>
  return
}

// CHECK-LABEL: llvm.func @element
// CHECK: %[[START:.*]] = llvm.getelementptr %arg1[%arg2]
// CHECK: %[[ROW:.*]] = llvm.mul %arg7, %arg5
// CHECK: %[[AT:.*]] = llvm.add %[[ROW]], %arg8
// CHECK: llvm.getelementptr %[[START]][%[[AT]]]
// CHECK: llvm.load %{{.*}} {nontemporal}
func.func @element(%m: memref<?x?xf32, strided<[?, 1], offset: ?>>, %i: index, %j: index) -> f32 {
  %x = memref.load %m[%i, %j] {nontemporal = true} : memref<?x?xf32, strided<[?, 1], offset: ?>>
  return %x : f32
}

// CHECK-LABEL: llvm.func @copies
// CHECK: llvm.intr.memcpy
// CHECK: llvm.intr.stacksave
// CHECK: llvm.call @memrefCopy
// CHECK: llvm.intr.stackrestore
func.func @copies(%a: memref<?xf32>, %b: memref<?xf32>, %gaps: memref<?xf32, strided<[2]>>) {
  memref.copy %a, %b : memref<?xf32> to memref<?xf32>
  memref.copy %a, %gaps : memref<?xf32> to memref<?xf32, strided<[2]>>
  return
}

// CHECK-LABEL: llvm.func @atomics
// CHECK: llvm.atomicrmw fadd %arg1, %arg3 acq_rel
// CHECK: llvm.fmul
// CHECK: llvm.cmpxchg
func.func @atomics(%m: memref<f32>, %x: f32) {
  %0 = memref.atomic_rmw addf %x, %m[] : (f32, memref<f32>) -> f32
  %1 = memref.atomic_rmw mulf %x, %m[] : (f32, memref<f32>) -> f32
  return
}

// CHECK-LABEL: llvm.func @left_alone
// CHECK-NEXT: memref.alloc() : memref<4xf32, strided<[2]>>
// CHECK-NEXT: memref.alloca() : memref<4xf32, "fast">
func.func @left_alone() {
  %0 = memref.alloc() : memref<4xf32, strided<[2]>>
  %1 = memref.alloca() : memref<4xf32, "fast">
  return
}
