// RUN: xopt %s --affine-data-copy-generate="generate-dma fast-mem-space=2 tag-mem-space=3 fast-mem-capacity=1" | FileCheck %s

// The whole does not fit, and the 16 rows of one tile do.
// CHECK-LABEL: @strided
// CHECK: affine.for %[[J:.*]] = 0 to 64 step 8 {
// CHECK-NEXT: %[[FAST:.*]] = memref.alloc() : memref<16x1x8xf32, 2>
// CHECK-NEXT: %[[IN:.*]] = memref.alloc() : memref<1xi32, 3>
// CHECK-NEXT: affine.dma_start %arg0[%c0, %c0, %[[J]]], %[[FAST]][%c0, %c0, %c0], %[[IN]][%c0], %c128, %c64, %c8 :
// CHECK-NEXT: affine.dma_wait %[[IN]][%c0], %c128
// CHECK-NEXT: %[[OUT:.*]] = memref.alloc() : memref<1xi32, 3>
// CHECK: affine.dma_start %[[FAST]][%c0, %c0, %c0], %arg0[%c0, %c0, %[[J]]], %[[OUT]][%c0], %c128, %c64, %c8 :
// CHECK-NEXT: affine.dma_wait %[[OUT]][%c0], %c128
// CHECK-NEXT: memref.dealloc %[[OUT]]
// CHECK-NEXT: memref.dealloc %[[IN]]
// CHECK-NEXT: memref.dealloc %[[FAST]]
func.func @strided(%A: memref<16x1x64xf32>) {
  affine.for %j = 0 to 64 step 8 {
    affine.for %i = 0 to 16 {
      affine.for %p = 0 to 8 {
        %a = affine.load %A[%i, 0, %j + %p] : memref<16x1x64xf32>
        %b = arith.negf %a : f32
        affine.store %b, %A[%i, 0, %j + %p] : memref<16x1x64xf32>
      }
    }
  }
  return
}

// CHECK-LABEL: @two_strides
// CHECK-NOT: affine.dma_start
// CHECK: affine.store %{{.*}} : memref<2x2x2xf32, 2>
func.func @two_strides(%A: memref<4x4x4xf32>) {
  affine.for %i = 0 to 8 {
    %a = affine.load %A[%i floordiv 4, (%i floordiv 2) mod 2, %i mod 2] : memref<4x4x4xf32>
  }
  return
}
