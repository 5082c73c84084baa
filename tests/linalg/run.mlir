// RUN: xopt %s | xopt --mlir-print-op-generic | xopt --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --run=main | FileCheck %s
// RUN: xopt %s -O3 --run=main | FileCheck %s
// RUN: xopt %s --linalg-tile=tile-sizes=1,2,2 --run=main --engine=interp | FileCheck %s

!grid = tensor<2x3xi32>
#ij = affine_map<(i, j, k) -> (i, j)>
#ik = affine_map<(i, j, k) -> (i, k)>
#jk = affine_map<(i, j, k) -> (j, k)>

func.func @main() -> (tensor<2x2xi32>, tensor<2x2xi32>, tensor<2xi32>, !grid, !grid, tensor<2x2x2xi32>, !grid, tensor<1x2xf32>, tensor<2xi32>) {
  %zero = arith.constant 0 : i32
  %a = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : !grid
  %any = tensor.empty() : !grid
  %square = tensor.empty() : tensor<2x2xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%square : tensor<2x2xi32>) -> tensor<2x2xi32>

  // CHECK: {{\[}}[14, 32], [32, 77]]
  %tall = tensor.empty() : tensor<3x2xi32>
  %b = linalg.transpose ins(%a : !grid) outs(%tall : tensor<3x2xi32>) permutation = [1, 0]
  %product = linalg.matmul ins(%a, %b : !grid, tensor<3x2xi32>) outs(%zeros : tensor<2x2xi32>) -> tensor<2x2xi32>

  // It adds to its init, which the caller still has.
  // CHECK-NEXT: {{\[}}[28, 64], [64, 154]]
  %twice = linalg.contract indexing_maps = [#ik, #jk, #ij] ins(%a, %a : !grid, !grid) outs(%product : tensor<2x2xi32>) -> tensor<2x2xi32>

  // CHECK-NEXT: [6, 120]
  %ones = arith.constant dense<1> : tensor<2xi32>
  %rows = linalg.reduce { arith.muli } ins(%a : !grid) outs(%ones : tensor<2xi32>) dimensions = [1]

  // CHECK-NEXT: {{\[}}[5, 4, 3], [116, 115, 114]]
  %spread = linalg.broadcast ins(%rows : tensor<2xi32>) outs(%any : !grid) dimensions = [1]
  %less = linalg.map { arith.subi } ins(%spread, %a : !grid, !grid) outs(%any : !grid)

  // CHECK-NEXT: {{\[}}[1, 2, 3], [4, 5, 6]]
  %least = linalg.elementwise kind=#linalg.elementwise_kind<min_signed> ins(%a, %less : !grid, !grid) outs(%any : !grid) -> !grid

  // CHECK-NEXT: {{\[\[}}[1, 2], [3, 0]], {{\[}}[4, 5], [6, 0]]]
  // CHECK-NEXT: {{\[}}[1, 2, 3], [4, 5, 6]]
  %tiles = tensor.empty() : tensor<2x2x2xi32>
  %packed = linalg.pack %a padding_value(%zero : i32) inner_dims_pos = [1] inner_tiles = [2] into %tiles : !grid -> tensor<2x2x2xi32>
  %unpacked = linalg.unpack %packed inner_dims_pos = [1] inner_tiles = [2] into %any : tensor<2x2x2xi32> -> !grid

  // Without the maximum taken off first, this would be NaN.
  // CHECK-NEXT: {{\[}}[0.5, 0.5]]
  %large = arith.constant dense<1000.0> : tensor<1x2xf32>
  %shares = linalg.softmax dimension(1) ins(%large : tensor<1x2xf32>) outs(%large : tensor<1x2xf32>) -> tensor<1x2xf32>

  // CHECK-NEXT: [127, 253]
  %signal = arith.constant dense<[1, 1, 2]> : tensor<3xi32>
  %weights = arith.constant dense<[0, 126]> : tensor<2xi32>
  %filtered = linalg.conv_1d ins(%signal, %weights : tensor<3xi32>, tensor<2xi32>) outs(%ones : tensor<2xi32>) -> tensor<2xi32>
  return %product, %twice, %rows, %less, %least, %packed, %unpacked, %shares, %filtered
      : tensor<2x2xi32>, tensor<2x2xi32>, tensor<2xi32>, !grid, !grid, tensor<2x2x2xi32>, !grid, tensor<1x2xf32>, tensor<2xi32>
}
