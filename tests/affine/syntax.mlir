// RUN: xopt %s | xopt --mlir-print-op-generic | xopt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @loops(
// CHECK-NEXT: affine.for %arg2 = -1 to %arg0 step 2 {
// CHECK-NEXT:   %1 = affine.for %arg3 = max affine_map<(d0) -> (d0, 0)>(%arg2) to min affine_map<(d0)[s0] -> (d0 + 4, s0)>(%arg2)[%arg0] iter_args(%arg4 = %arg1) -> (f32) {
// CHECK-NEXT:     affine.yield %arg4 : f32
// CHECK-NEXT:   } {note}
// CHECK-NEXT: }
// CHECK-NEXT: %0 = affine.parallel (%arg2, %arg3) = (max(%arg0, 0), 0) to (8, min(symbol(%arg0), 4)) step (1, 2) reduce ("addf") -> (f32) {
// CHECK-NEXT:   affine.yield %arg1 : f32
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @loops(%n: index, %x: f32) {
  affine.for %i = -1 to %n step 2 {
    %s = affine.for %j = max affine_map<(d0) -> (d0, 0)>(%i) to min affine_map<(d0)[s0] -> (d0 + 4, s0)>(%i)[%n] iter_args(%t = %x) -> f32 {
      affine.yield %t : f32
    } {note}
  }
  %p = affine.parallel (%i, %j) = (max(%n, 0), 0) to (8, min(symbol(%n), 4)) step (1, 2) reduce ("addf") -> f32 {
    affine.yield %x : f32
  }
  return
}

// CHECK-LABEL: func.func @conditions(
// CHECK-NEXT: affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>(%arg0)[%arg0] {
// CHECK-NEXT: }
// CHECK-NEXT: %0 = affine.if affine_set<(d0) : (d0 == 0)>(%arg0) -> f32 {
// CHECK-NEXT:   affine.yield %arg1 : f32
// CHECK-NEXT: } else {
// CHECK-NEXT:   affine.yield %arg1 : f32
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @conditions(%i: index, %x: f32) {
  affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>(%i)[%i] {
  }
  %y = affine.if affine_set<(d0) : (d0 == 0)>(%i) -> f32 {
    affine.yield %x : f32
  } else {
    affine.yield %x : f32
  }
  return
}

// CHECK-LABEL: func.func @indices(
// CHECK-NEXT: %0 = affine.apply affine_map<(d0)[s0] -> (d0 ceildiv s0)>(%arg0)[%arg1]
// CHECK-NEXT: %1 = affine.min affine_map<(d0) -> (d0, 8)>(%arg0)
// CHECK-NEXT: %2 = affine.max affine_map<()[s0] -> (s0, 0)>()[%arg1]
// CHECK-NEXT: %3:3 = affine.delinearize_index %arg0 into (%arg1, 4) : index, index, index
// CHECK-NEXT: %4 = affine.linearize_index disjoint [%arg0, %arg0] by (2, %arg1) : index
// CHECK-NEXT: %5 = affine.linearize_index [%arg0, %arg0] by (4) : index
// CHECK-NEXT: return
func.func @indices(%i: index, %n: index) {
  %0 = affine.apply affine_map<(d0)[s0] -> (d0 ceildiv s0)>(%i)[%n]
  %1 = affine.min affine_map<(d0) -> (d0, 8)>(%i)
  %2 = affine.max affine_map<()[s0] -> (s0, 0)>()[%n]
  %3:3 = affine.delinearize_index %i into (%n, 4) : index, index, index
  %4 = affine.linearize_index disjoint [%i, %i] by (2, %n) : index
  %5 = affine.linearize_index [%i, %i] by (4) : index
  return
}

// CHECK-LABEL: func.func @accesses(
// CHECK-NEXT: %0 = affine.load %arg0[%arg2 * 2 + 1, -%arg2 + symbol(%arg3)] : memref<?x?xf32>
// CHECK-NEXT: affine.store %0, %arg0[0, %arg2 floordiv 4] : memref<?x?xf32>
// CHECK-NEXT: %1 = affine.vector_load %arg0[%arg2, 0] : memref<?x?xf32>, vector<4xf32>
// CHECK-NEXT: affine.vector_store %1, %arg0[%arg2, 4] : memref<?x?xf32>, vector<4xf32>
// CHECK-NEXT: affine.prefetch %arg0[%arg2 + 1, 0], read, locality<3>, data : memref<?x?xf32>
// CHECK-NEXT: affine.dma_start %arg0[%arg2, 0], %arg0[0, %arg2], %arg1[0], %arg3, %arg2, %arg2 : memref<?x?xf32>, memref<?x?xf32>, memref<1xi32>
// CHECK-NEXT: affine.dma_wait %arg1[0], %arg3 : memref<1xi32>
// CHECK-NEXT: return
func.func @accesses(%a: memref<?x?xf32>, %tag: memref<1xi32>, %i: index, %n: index) {
  %x = affine.load %a[%i * 2 + 1, symbol(%n) - %i] : memref<?x?xf32>
  affine.store %x, %a[0, %i floordiv 4] : memref<?x?xf32>
  %v = affine.vector_load %a[%i, 0] : memref<?x?xf32>, vector<4xf32>
  affine.vector_store %v, %a[%i, 4] : memref<?x?xf32>, vector<4xf32>
  affine.prefetch %a[%i + 1, 0], read, locality<3>, data : memref<?x?xf32>
  affine.dma_start %a[%i, 0], %a[0, %i], %tag[0], %n, %i, %i : memref<?x?xf32>, memref<?x?xf32>, memref<1xi32>
  affine.dma_wait %tag[0], %n : memref<1xi32>
  return
}
