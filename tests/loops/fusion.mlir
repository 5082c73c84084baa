// RUN: xopt %s --affine-loop-fusion --check-passes | FileCheck %s
// RUN: xopt %s --affine-loop-fusion="maximal mode=producer fast-mem-space=1 local-buf-threshold=4" --check-passes | FileCheck %s --check-prefix=MAX

// CHECK-LABEL: @producer
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: arith.negf
// CHECK-NEXT: affine.for
// CHECK-NOT: affine.for
func.func @producer(%A: memref<8xf32>, %x: f32, %n: index) {
  %T = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to %n {
    affine.store %x, %T[%i] : memref<8xf32>
  }
  %y = arith.negf %x : f32
  affine.for %i = 0 to %n {
    %t = affine.load %T[%i] : memref<8xf32>
    %u = arith.mulf %t, %y : f32
    affine.store %u, %A[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @siblings
// CHECK-NEXT: %[[BOTH:.*]]:2 = affine.for
// CHECK: return %[[BOTH]]#0, %[[BOTH]]#1
// MAX-LABEL: @siblings
// MAX-COUNT-2: affine.for
func.func @siblings(%A: memref<8xf32>, %x: f32) -> (f32, f32) {
  %sum = affine.for %i = 0 to 8 iter_args(%s = %x) -> f32 {
    %a = affine.load %A[%i] : memref<8xf32>
    %t = arith.addf %s, %a : f32
    affine.yield %t : f32
  }
  %product = affine.for %i = 0 to 8 iter_args(%s = %x) -> f32 {
    %a = affine.load %A[%i] : memref<8xf32>
    %t = arith.mulf %s, %a : f32
    affine.yield %t : f32
  }
  return %sum, %product : f32, f32
}

// CHECK-LABEL: @reads_ahead
// CHECK-COUNT-2: affine.for
// MAX-LABEL: @reads_ahead
// MAX-NEXT: affine.for %[[I:.*]] = 0 to 8 {
// MAX-NEXT: affine.if
// MAX: affine.if
// MAX: affine.store {{.*}}, %arg1[%[[I]] - 1]
func.func @reads_ahead(%A: memref<8xf32>, %B: memref<8xf32> {llvm.noalias}, %x: f32) {
  affine.for %i = 0 to 7 {
    affine.store %x, %A[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 7 {
    %a = affine.load %A[%i + 1] : memref<8xf32>
    affine.store %a, %B[%i] : memref<8xf32>
  }
  return
}

func.func private @look(memref<8xf32>)

// CHECK-LABEL: @call_between
// CHECK: affine.for
// CHECK: call
// CHECK-NEXT: affine.for
func.func @call_between(%A: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %A[%i] : memref<8xf32>
  }
  call @look(%A) : (memref<8xf32>) -> ()
  affine.for %i = 0 to 8 {
    %a = affine.load %A[%i] : memref<8xf32>
    %b = arith.negf %a : f32
    affine.store %b, %A[%i] : memref<8xf32>
  }
  return
}
