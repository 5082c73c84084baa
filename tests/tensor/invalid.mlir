// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{are cast incompatible}}
  %0 = tensor.cast %t : tensor<4xf32> to tensor<5xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{incorrect number of dynamic sizes, has 0, expected 1}}
  %0 = tensor.empty() : tensor<?xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>, %i: index) {
  // expected-error @below {{incorrect number of indices}}
  %0 = tensor.extract %t[%i] : tensor<4x4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{slice along dimension 0 runs out-of-bounds}}
  %0 = tensor.extract_slice %t[2] [3] [1] : tensor<4xf32> to tensor<3xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{expected type to be 'tensor<3xf32>' or a rank-reduced version}}
  %0 = tensor.extract_slice %t[0] [3] [1] : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{expected InParallelOpInterface parent}}
  tensor.parallel_insert_slice %t into %t[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @below {{collapsed dim size (5) must equal reassociation group size (6)}}
  %0 = tensor.collapse_shape %t [[0, 1]] : tensor<2x3xf32> into tensor<5xf32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>, %s: tensor<1xi32>) {
  // expected-error @below {{should have the same number of elements}}
  %0 = tensor.reshape %t(%s) : (tensor<6xf32>, tensor<1xi32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @below {{static concatenation size mismatch along non-concatenated dimension 1}}
  %0 = tensor.concat dim(0) %a, %b : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x?xf32>
  return
}

// -----

func.func @f(%t: tensor<2xf32>, %x: f32) {
  // expected-error @below {{does not match the inferred type 'tensor<4xf32>'}}
  %0 = tensor.pad %t low[1] high[1] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<2xf32> to tensor<3xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{must have one body argument per input dimension}}
  %0 = tensor.generate { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<2x2xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %at: tensor<2x1xindex>) {
  // expected-error @below {{gather_dims value must be smaller than source rank}}
  %0 = tensor.gather %t[%at] gather_dims([1]) : (tensor<4xf32>, tensor<2x1xindex>) -> tensor<2xf32>
  return
}
