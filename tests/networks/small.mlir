// A small network: a padded convolution, a bias and a ReLU; a layer with transposed weights; a softmax.
// RUN: xopt %s -O3 --vector-bits=256 --check-passes --check-inputs=2 --max-steps=20000000 | FileCheck %s
// RUN: xopt %s -O3 --vector-bits=256 --fast-math | FileCheck %s --check-prefix=FAST

// CHECK: func.func private @forward.nest0(
// CHECK: vector<8xf32>
// CHECK-LABEL: func.func @forward(
// CHECK: memref.alloc() {alignment = 64 : i64} : memref<{{[0-9]+}}xi8>
// CHECK: memref.view
// CHECK: memref.dealloc
// CHECK-NOT: memref.dealloc
// FAST-NOT: math.exp

#image = affine_map<(n, f, y, x) -> (n, f, y, x)>
#channel = affine_map<(n, f, y, x) -> (f)>
#all = affine_map<(n, c) -> (n, c)>
#row = affine_map<(n, c) -> (n)>
func.func @forward(%images: tensor<2x3x4x4xf32>, %filters: tensor<8x3x3x3xf32> loc("filters"),
    %bias: tensor<8xf32> loc("bias"), %layer: tensor<10x128xf32> {onnx.name = "layer"}) -> tensor<2x10xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %images low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %y: index, %x: index):
    tensor.yield %zero : f32
  } : tensor<2x3x4x4xf32> to tensor<2x3x6x6xf32>
  %maps = tensor.empty() : tensor<2x8x4x4xf32>
  %blank = linalg.fill ins(%zero : f32) outs(%maps : tensor<2x8x4x4xf32>) -> tensor<2x8x4x4xf32>
  %filtered = linalg.conv_2d_nchw_fchw ins(%padded, %filters : tensor<2x3x6x6xf32>, tensor<8x3x3x3xf32>)
      outs(%blank : tensor<2x8x4x4xf32>) -> tensor<2x8x4x4xf32>
  %active = linalg.generic {indexing_maps = [#image, #channel, #image], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%filtered, %bias : tensor<2x8x4x4xf32>, tensor<8xf32>) outs(%maps : tensor<2x8x4x4xf32>) {
  ^bb0(%x: f32, %b: f32, %unused: f32):
    %sum = arith.addf %x, %b : f32
    %positive = arith.maximumf %sum, %zero : f32
    linalg.yield %positive : f32
  } -> tensor<2x8x4x4xf32>
  %features = tensor.collapse_shape %active [[0], [1, 2, 3]] : tensor<2x8x4x4xf32> into tensor<2x128xf32>
  %turned = tensor.empty() : tensor<128x10xf32>
  %weights = linalg.transpose ins(%layer : tensor<10x128xf32>) outs(%turned : tensor<128x10xf32>) permutation = [1, 0]
  %classes = tensor.empty() : tensor<2x10xf32>
  %none = linalg.fill ins(%zero : f32) outs(%classes : tensor<2x10xf32>) -> tensor<2x10xf32>
  %scores = linalg.matmul ins(%features, %weights : tensor<2x128xf32>, tensor<128x10xf32>) outs(%none : tensor<2x10xf32>) -> tensor<2x10xf32>
  %powers = math.exp %scores : tensor<2x10xf32>
  %rows = tensor.empty() : tensor<2xf32>
  %start = linalg.fill ins(%zero : f32) outs(%rows : tensor<2xf32>) -> tensor<2xf32>
  %totals = linalg.reduce { arith.addf } ins(%powers : tensor<2x10xf32>) outs(%start : tensor<2xf32>) dimensions = [1]
  %shares = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%powers, %totals : tensor<2x10xf32>, tensor<2xf32>) outs(%classes : tensor<2x10xf32>) {
  ^bb0(%power: f32, %total: f32, %unused: f32):
    %share = arith.divf %power, %total : f32
    linalg.yield %share : f32
  } -> tensor<2x10xf32>
  return %shares : tensor<2x10xf32>
}
