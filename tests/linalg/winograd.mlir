// RUN: xopt %s | xopt --mlir-print-op-generic | xopt | FileCheck %s

// CHECK-LABEL: func.func @transforms(
// CHECK-NEXT: %0 = linalg.winograd_filter_transform fmr(F_2_3) ins(%arg0 : tensor<2x3x3x5xf32>) outs(%arg1 : tensor<4x4x5x2xf32>) -> tensor<4x4x5x2xf32>
// CHECK-NEXT: %1 = linalg.winograd_input_transform fmr(F_2_3) ins(%arg2 : tensor<1x4x4x5xf32>) outs(%arg3 : tensor<4x4x1x1x1x5xf32>) -> tensor<4x4x1x1x1x5xf32>
// CHECK-NEXT: %2 = linalg.winograd_output_transform fmr(F_2_3) ins(%1 : tensor<4x4x1x1x1x5xf32>) outs(%arg4 : tensor<1x2x2x5xf32>) -> tensor<1x2x2x5xf32>
// CHECK-NEXT: return
func.func @transforms(%filter: tensor<2x3x3x5xf32>, %taps: tensor<4x4x5x2xf32>, %image: tensor<1x4x4x5xf32>,
    %tiles: tensor<4x4x1x1x1x5xf32>, %output: tensor<1x2x2x5xf32>) {
  %0 = linalg.winograd_filter_transform fmr(F_2_3) ins(%filter : tensor<2x3x3x5xf32>) outs(%taps : tensor<4x4x5x2xf32>) -> tensor<4x4x5x2xf32>
  %1 = linalg.winograd_input_transform fmr(F_2_3) ins(%image : tensor<1x4x4x5xf32>) outs(%tiles : tensor<4x4x1x1x1x5xf32>) -> tensor<4x4x1x1x1x5xf32>
  %2 = linalg.winograd_output_transform fmr(F_2_3) ins(%1 : tensor<4x4x1x1x1x5xf32>) outs(%output : tensor<1x2x2x5xf32>) -> tensor<1x2x2x5xf32>
  return
}
