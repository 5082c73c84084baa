// RUN: xopt %s --check-passes --buffer-deallocation-pipeline --optimize-allocation-liveness | FileCheck %s
// RUN: xopt %s --ownership-based-buffer-deallocation | xopt --mlir-print-op-generic | xopt | FileCheck %s --check-prefix=OWNED

!m = memref<4xi32>

// OWNED: bufferization.dealloc (%alloc{{.*}} : memref<4xi32>{{.*}}) if (%true
// CHECK-LABEL: func.func @freed_after_its_last_use(%arg0: i32, %arg1: index) -> (i32, memref<4xi32>)
// CHECK-NEXT: %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT: memref.store %arg0, %alloc[%arg1] : memref<4xi32>
// CHECK-NEXT: %0 = memref.load %alloc[%arg1] : memref<4xi32>
// CHECK-NEXT: memref.dealloc %alloc : memref<4xi32>
// CHECK-NEXT: %alloc_0 = memref.alloc() : memref<4xi32>
// CHECK-NEXT: memref.store %0, %alloc_0[%arg1] : memref<4xi32>
// CHECK-NEXT: return %0, %alloc_0 : i32, memref<4xi32>
func.func @freed_after_its_last_use(%x: i32, %i: index) -> (i32, !m) {
  %temporary = memref.alloc() : !m
  memref.store %x, %temporary[%i] : !m
  %y = memref.load %temporary[%i] : !m
  %result = memref.alloc() : !m
  memref.store %y, %result[%i] : !m
  return %y, %result : i32, !m
}

// The caller frees each result.
// CHECK-LABEL: func.func @argument_is_cloned(%arg0: memref<4xi32>) -> memref<4xi32>
// CHECK-NEXT: %0 = bufferization.clone %arg0 : memref<4xi32> to memref<4xi32>
// CHECK-NEXT: return %0 : memref<4xi32>
func.func @argument_is_cloned(%m: !m) -> !m {
  return %m : !m
}

// CHECK-LABEL: func.func @one_branch_allocates(%arg0: memref<4xi32>, %arg1: i1, %arg2: i32, %arg3: index)
// CHECK-NEXT: %0 = scf.if %arg1 -> (memref<4xi32>) {
// CHECK-NEXT:   %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT:   scf.yield %alloc : memref<4xi32>
// CHECK-NEXT: } else {
// CHECK-NEXT:   scf.yield %arg0 : memref<4xi32>
// CHECK-NEXT: }
// CHECK-NEXT: memref.store %arg2, %0[%arg3] : memref<4xi32>
// CHECK-NEXT: scf.if %arg1 {
// CHECK-NEXT:   memref.dealloc %0 : memref<4xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @one_branch_allocates(%m: !m, %c: i1, %x: i32, %i: index) {
  %r = scf.if %c -> !m {
    %new = memref.alloc() : !m
    scf.yield %new : !m
  } else {
    scf.yield %m : !m
  }
  memref.store %x, %r[%i] : !m
  return
}

// CHECK-LABEL: func.func @freed_by_the_program(%arg0: memref<memref<4xi32>>)
// CHECK-NEXT: %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT: memref.store %alloc, %arg0[] : memref<memref<4xi32>>
// CHECK-NEXT: return
func.func @freed_by_the_program(%slot: memref<!m>) {
  %freed = memref.alloc() : !m
  memref.copy %freed, %freed : !m to !m
  memref.dealloc %freed : !m
  %stored = memref.alloc() : !m
  memref.store %stored, %slot[] : memref<!m>
  return
}
