// RUN: xopt %s --check-passes --convert-linalg-to-loops | FileCheck %s
// RUN: xopt %s --check-passes --convert-linalg-to-affine-loops | FileCheck %s --check-prefix=AFFINE
// RUN: xopt %s --check-passes --convert-linalg-to-parallel-loops | FileCheck %s --check-prefix=PARALLEL

// AFFINE: affine.for %[[I:.*]] = 0 to %dim {
// AFFINE-NEXT: affine.for %[[K:.*]] = 0 to 3 {
// AFFINE-NEXT: affine.load %arg0[%[[I]], %[[K]]]
// PARALLEL: scf.parallel ({{%[a-z0-9]*}}) = (%c0) to (%dim)
// PARALLEL-NEXT: scf.for
// CHECK-LABEL: func.func @product(
// CHECK-NEXT: %c3 = arith.constant 3 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %dim = memref.dim %arg0, %c0 : memref<?x3xi32>
// CHECK-NEXT: scf.for %arg3 = %c0 to %dim step %c1 {
// CHECK-NEXT:   scf.for %arg4 = %c0 to %c3 step %c1 {
// CHECK-NEXT:     %0 = memref.load %arg0[%arg3, %arg4] : memref<?x3xi32>
// CHECK-NEXT:     %1 = memref.load %arg1[%arg4] : memref<3xi32>
// CHECK-NEXT:     %2 = memref.load %arg2[%arg3] : memref<?xi32>
// CHECK-NEXT:     %3 = arith.muli %0, %1 : i32
// CHECK-NEXT:     %4 = arith.addi %2, %3 : i32
// CHECK-NEXT:     memref.store %4, %arg2[%arg3] : memref<?xi32>
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @product(%a: memref<?x3xi32> {llvm.noalias}, %x: memref<3xi32> {llvm.noalias}, %y: memref<?xi32> {llvm.noalias}) {
  linalg.matvec ins(%a, %x : memref<?x3xi32>, memref<3xi32>) outs(%y : memref<?xi32>)
  return
}

// CHECK-LABEL: func.func @tensors_stay(
// CHECK-NEXT: %0 = linalg.fill ins(%arg1 : i32) outs(%arg0 : tensor<3xi32>) -> tensor<3xi32>
// CHECK-NEXT: return %0 : tensor<3xi32>
func.func @tensors_stay(%a: tensor<3xi32>, %x: i32) -> tensor<3xi32> {
  %0 = linalg.fill ins(%x : i32) outs(%a : tensor<3xi32>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}
