// RUN: xopt %s --affine-loop-distribute --check-passes --remarks --verify-diagnostics | FileCheck %s

// The second statement feeds the first, so its loop comes first.
// CHECK-LABEL: @feeds_back
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.store %arg2, %arg1
// CHECK-NEXT: }
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.load %arg1
func.func @feeds_back(%A: memref<8xf32>, %B: memref<8xf32> {llvm.noalias}, %x: f32) {
  // expected-remark @+1 {{distributed}}
  affine.for %i = 1 to 8 {
    %b = affine.load %B[%i - 1] : memref<8xf32>
    affine.store %b, %A[%i] : memref<8xf32>
    affine.store %x, %B[%i] : memref<8xf32>
  }
  return
}

func.func @cycle(%A: memref<8xf32>, %B: memref<8xf32> {llvm.noalias}) {
  // expected-remark @+1 {{which closes a cycle}}
  affine.for %i = 1 to 8 {
    %b = affine.load %B[%i - 1] : memref<8xf32>
    affine.store %b, %A[%i] : memref<8xf32>
    %a = affine.load %A[%i] : memref<8xf32>
    affine.store %a, %B[%i] : memref<8xf32>
  }
  return
}
