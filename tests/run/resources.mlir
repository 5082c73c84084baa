// RUN: xopt %s --run=second --engine=interp | FileCheck %s
// RUN: xopt %s --run=second | FileCheck %s
// RUN: xopt %s --run=constant --engine=interp | FileCheck %s --check-prefix=CONSTANT
// RUN: not xopt %s --run=short --engine=interp 2>&1 | FileCheck %s --check-prefix=SHORT

memref.global "private" constant @weights : memref<2xf32> = dense_resource<pair>
memref.global "private" constant @three : memref<3xf32> = dense_resource<pair>

// CHECK: -2.5
func.func @second() -> f32 {
  %c1 = arith.constant 1 : index
  %weights = memref.get_global @weights : memref<2xf32>
  %x = memref.load %weights[%c1] : memref<2xf32>
  return %x : f32
}

// CONSTANT: [2.0, -5.0]
func.func @constant() -> tensor<2xf32> {
  %pair = arith.constant dense_resource<pair> : tensor<2xf32>
  %sum = arith.addf %pair, %pair : tensor<2xf32>
  return %sum : tensor<2xf32>
}

// SHORT: the global is not dense numbers
func.func @short() -> memref<3xf32> {
  %three = memref.get_global @three : memref<3xf32>
  return %three : memref<3xf32>
}

{-# dialect_resources: { builtin: { pair: "0x040000000000803F000020C0" } } #-}
