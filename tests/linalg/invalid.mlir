// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @f(%a: memref<2x3xf32>, %b: memref<4x5xf32>, %c: memref<2x5xf32>) {
  // expected-error @below {{has shape's dimension #0 to be 3, but found 4}}
  linalg.matmul ins(%a, %b : memref<2x3xf32>, memref<4x5xf32>) outs(%c : memref<2x5xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<3xf32>, %c: memref<3xf32>) {
  // expected-error @below {{has shape's dimension #0 to be greater than or equal to 5, but found 4}}
  linalg.conv_1d ins(%a, %b : memref<4xf32>, memref<3xf32>) outs(%c : memref<3xf32>)
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: memref<4xf32>) {
  // expected-error @below {{expected to have pure tensor or buffer semantics}}
  linalg.copy ins(%a : tensor<4xf32>) outs(%b : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<2x2xf32>) {
  // expected-error @below {{permutation is not valid}}
  linalg.transpose ins(%a : memref<2x2xf32>) outs(%a : memref<2x2xf32>) permutation = [1, 1]
  return
}

// -----

func.func @f(%a: memref<2xf32>, %b: memref<2x2xf32>) {
  // expected-error @below {{input rank plus added dimensions does not match init rank}}
  linalg.broadcast ins(%a : memref<2xf32>) outs(%b : memref<2x2xf32>) dimensions = [0, 1]
  return
}

// -----

func.func @f(%a: memref<2xf32>) {
  // expected-error @below {{incorrect dimension specified}}
  linalg.softmax dimension(1) ins(%a : memref<2xf32>) outs(%a : memref<2xf32>)
  return
}

// -----

func.func @f(%a: tensor<5xf32>, %b: tensor<3x2xf32>) {
  // expected-error @below {{invalid tile factor or output size provided}}
  %0 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [2] into %b : tensor<5xf32> -> tensor<3x2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected parent op with LinalgOp interface}}
  %0 = linalg.index 0 : index
  return
}
