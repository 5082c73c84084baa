// RUN: xopt %s --affine-scalrep --check-passes | FileCheck %s

// CHECK-LABEL: @temporary
// CHECK-NOT: memref.alloc
// CHECK: %[[X:.*]] = affine.load %arg0
// CHECK-NOT: affine.{{load|store}}
// CHECK: %[[Y:.*]] = arith.addf %[[X]], %[[X]]
// CHECK-NEXT: affine.store %[[Y]], %arg0
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @temporary(%A: memref<8xf32>) {
  %T = memref.alloc() : memref<9xf32>
  affine.for %i = 0 to 8 {
    %x = affine.load %A[%i] : memref<8xf32>
    affine.store %x, %T[%i + 1] : memref<9xf32>
    %again = affine.load %A[%i] : memref<8xf32>
    affine.store %again, %A[%i] : memref<8xf32>
    %next = affine.apply affine_map<(i) -> (i + 1)>(%i)
    %t = affine.load %T[%next] : memref<9xf32>
    %y = arith.addf %t, %again : f32
    affine.store %y, %A[%i] : memref<8xf32>
  }
  memref.dealloc %T : memref<9xf32>
  return
}

// CHECK-LABEL: @past_a_loop
// CHECK: %[[LOW:.*]] = affine.load %arg0[3]
// CHECK-NEXT: return %arg1, %[[LOW]]
func.func @past_a_loop(%A: memref<8xf32>, %x: f32, %y: f32) -> (f32, f32) {
  affine.store %x, %A[4] : memref<8xf32>
  affine.store %x, %A[3] : memref<8xf32>
  affine.for %i = 0 to 4 {
    affine.store %y, %A[%i] : memref<8xf32>
  }
  %high = affine.load %A[4] : memref<8xf32>
  %low = affine.load %A[3] : memref<8xf32>
  return %high, %low : f32, f32
}

// CHECK-LABEL: @an_earlier_turn_writes
// CHECK: affine.for
// CHECK-NEXT: affine.load
func.func @an_earlier_turn_writes(%A: memref<f32>, %x: f32) {
  affine.store %x, %A[] : memref<f32>
  affine.for %i = 0 to 4 {
    %y = affine.load %A[] : memref<f32>
    %z = arith.addf %y, %x : f32
    affine.store %z, %A[] : memref<f32>
  }
  return
}

// An induction variable may not take the place of a symbol.
// CHECK-LABEL: @stored_iv
// CHECK: affine.load
func.func @stored_iv(%A: memref<index>) {
  affine.for %i = 0 to 4 {
    affine.store %i, %A[] : memref<index>
    %j = affine.load %A[] : memref<index>
    %k = affine.apply affine_map<()[s] -> (s + 1)>()[%j]
    vector.print %k : index
  }
  return
}
