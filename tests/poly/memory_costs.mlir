// RUN: xopt %s -O3 --vector-bits=256 --l1-bytes=32768 --l2-bytes=524288 --remarks -o /dev/null 2>&1 | FileCheck %s

// Packing `scale * A` would save a product, but B would then be broadcast from columns with a page for each element.
// CHECK: with loop 3 in the lanes
// CHECK-NOT: transposed results
// CHECK-SAME: about
func.func @long_columns(%scale: f64, %A: memref<900x1000xf64> {llvm.noalias}, %B: memref<1000x1040xf64> {llvm.noalias},
                        %C: memref<900x1040xf64> {llvm.noalias}) {
  affine.for %i = 0 to 900 {
    affine.for %k = 0 to 1000 {
      affine.for %j = 0 to 1040 {
        %a = affine.load %A[%i, %k] : memref<900x1000xf64>
        %b = affine.load %B[%k, %j] : memref<1000x1040xf64>
        %c = affine.load %C[%i, %j] : memref<900x1040xf64>
        %scaled = arith.mulf %scale, %a : f64
        %product = arith.mulf %scaled, %b : f64
        %sum = arith.addf %c, %product : f64
        affine.store %sum, %C[%i, %j] : memref<900x1040xf64>
      }
    }
  }
  return
}

// CHECK: with loop 1 in the lanes, with packed operands, with transposed results
func.func @near_columns(%scale: f64, %A: memref<900x1000xf64> {llvm.noalias}, %B: memref<1000x200xf64> {llvm.noalias},
                        %C: memref<900x200xf64> {llvm.noalias}) {
  affine.for %i = 0 to 900 {
    affine.for %k = 0 to 1000 {
      affine.for %j = 0 to 200 {
        %a = affine.load %A[%i, %k] : memref<900x1000xf64>
        %b = affine.load %B[%k, %j] : memref<1000x200xf64>
        %c = affine.load %C[%i, %j] : memref<900x200xf64>
        %scaled = arith.mulf %scale, %a : f64
        %product = arith.mulf %scaled, %b : f64
        %sum = arith.addf %c, %product : f64
        affine.store %sum, %C[%i, %j] : memref<900x200xf64>
      }
    }
  }
  return
}
