// RUN: xopt %s --check-passes --outline-nests | FileCheck %s

// CHECK: func.func private @three.nest0(%arg0: memref<8xi32> {llvm.noalias}, %arg1: memref<8xi32> {llvm.noalias})
// CHECK: func.func private @three.nest1(%arg0: memref<8xi32>, %arg1: memref<8xi32>)
// CHECK-LABEL: func.func @three(
// CHECK: call @three.nest0(%arg0, %alloca)
// CHECK: call @three.nest0(%alloca, %arg1)
// CHECK: call @three.nest1(%arg1, %arg0)
func.func @three(%A: memref<8xi32>, %B: memref<8xi32>) {
  %T = memref.alloca() : memref<8xi32>
  affine.for %i = 0 to 8 {
    %x = affine.load %A[7 - %i] : memref<8xi32>
    affine.store %x, %T[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %T[7 - %i] : memref<8xi32>
    affine.store %x, %B[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %B[7 - %i] : memref<8xi32>
    affine.store %x, %A[%i] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: func.func @one(
// CHECK-NOT: call
func.func @one(%A: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %A[%i] : memref<8xi32>
  }
  return
}
