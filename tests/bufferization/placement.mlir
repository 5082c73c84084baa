// RUN: xopt %s --check-passes --buffer-hoisting --buffer-loop-hoisting --promote-buffers-to-stack=max-alloc-size-in-bytes=8 --drop-equivalent-buffer-results --buffer-results-to-out-params --convert-bufferization-to-memref | FileCheck %s

!m = memref<4xi32>

// CHECK-LABEL: func.func @out_of_a_branch(%arg0: memref<4xi32>, %arg1: i1) -> memref<4xi32>
// CHECK-NEXT: %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT: %0 = scf.if %arg1 -> (memref<4xi32>) {
// CHECK-NEXT:   scf.yield %alloc : memref<4xi32>
// CHECK-NEXT: } else {
// CHECK-NEXT:   scf.yield %arg0 : memref<4xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : memref<4xi32>
func.func @out_of_a_branch(%m: !m, %c: i1) -> !m {
  %r = scf.if %c -> !m {
    %new = memref.alloc() : !m
    scf.yield %new : !m
  } else {
    scf.yield %m : !m
  }
  return %r : !m
}

// The carried buffer is still needed when the next one is made.
// CHECK-LABEL: func.func @out_of_a_loop(%arg0: memref<4xi32>, %arg1: index) -> memref<4xi32>
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT: %0 = scf.for %arg2 = %c0 to %arg1 step %c1 iter_args(%arg3 = %arg0) -> (memref<4xi32>) {
// CHECK-NEXT:   %alloc_0 = memref.alloc() : memref<4xi32>
// CHECK-NEXT:   memref.copy %arg3, %alloc : memref<4xi32> to memref<4xi32>
// CHECK-NEXT:   memref.copy %alloc, %alloc_0 : memref<4xi32> to memref<4xi32>
// CHECK-NEXT:   scf.yield %alloc_0 : memref<4xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : memref<4xi32>
func.func @out_of_a_loop(%m: !m, %n: index) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%last = %m) -> !m {
    %temporary = memref.alloc() : !m
    %next = memref.alloc() : !m
    memref.copy %last, %temporary : !m to !m
    memref.copy %temporary, %next : !m to !m
    scf.yield %next : !m
  }
  return %r : !m
}

// CHECK-LABEL: func.func @onto_the_stack(%arg0: memref<2xi32>) -> memref<2xi32>
// CHECK-NEXT: %alloca = memref.alloca() : memref<2xi32>
// CHECK-NEXT: memref.copy %arg0, %alloca : memref<2xi32> to memref<2xi32>
// CHECK-NEXT: %alloc = memref.alloc() : memref<2xi32>
// CHECK-NEXT: memref.copy %alloca, %alloc : memref<2xi32> to memref<2xi32>
// CHECK-NEXT: return %alloc : memref<2xi32>
func.func @onto_the_stack(%m: memref<2xi32>) -> memref<2xi32> {
  %small = memref.alloc() : memref<2xi32>
  memref.copy %m, %small : memref<2xi32> to memref<2xi32>
  %returned = bufferization.clone %small : memref<2xi32> to memref<2xi32>
  return %returned : memref<2xi32>
}

// CHECK-LABEL: func.func private @results(%arg0: memref<4xi32>, %arg1: memref<4xi32>)
// CHECK-NEXT: %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT: memref.copy %arg0, %alloc : memref<4xi32> to memref<4xi32>
// CHECK-NEXT: memref.copy %alloc, %arg1 : memref<4xi32> to memref<4xi32>
// CHECK-NEXT: return
func.func private @results(%m: !m) -> (!m, !m) {
  %new = memref.alloc() : !m
  memref.copy %m, %new : !m to !m
  return %m, %new : !m, !m
}

// CHECK-LABEL: func.func @caller(%arg0: memref<4xi32>) -> (memref<4xi32>, memref<4xi32>)
// CHECK-NEXT: %alloc = memref.alloc() : memref<4xi32>
// CHECK-NEXT: call @results(%arg0, %alloc) : (memref<4xi32>, memref<4xi32>) -> ()
// CHECK-NEXT: return %arg0, %alloc : memref<4xi32>, memref<4xi32>
func.func @caller(%m: !m) -> (!m, !m) {
  %r:2 = call @results(%m) : (!m) -> (!m, !m)
  return %r#0, %r#1 : !m, !m
}
