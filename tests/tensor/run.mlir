// RUN: xopt %s | xopt --mlir-print-op-generic | xopt --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --run=main | FileCheck %s
// RUN: xopt %s -O3 --run=main | FileCheck %s

func.func @main() -> (tensor<2x2xi32>, tensor<?xi32>, tensor<3x4xi32>, tensor<2x2xi32>, tensor<3x2xi32>, tensor<?x?xi32>, tensor<4xi32>, tensor<2xi32>, tensor<2x3xi32>, index) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %nine = arith.constant 9 : i32
  %t = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>

  // CHECK: {{\[}}[1, 2], [5, 6]]
  %rows = tensor.extract_slice %t[0, 0] [2, 2] [2, 1] : tensor<3x2xi32> to tensor<2x2xi32>

  // CHECK-NEXT: [0, 1, 9, 9]
  %count = tensor.generate %c2 {
  ^bb0(%i: index):
    %x = arith.index_cast %i : index to i32
    tensor.yield %x : i32
  } : tensor<?xi32>
  %nines = tensor.splat %nine : tensor<2xi32>
  %joined = tensor.concat dim(0) %count, %nines : (tensor<?xi32>, tensor<2xi32>) -> tensor<?xi32>

  // CHECK-NEXT: {{\[}}[0, 1, 2, 3], [0, 1, 2, 3], [0, 5, 6, 3]]
  %padded = tensor.pad %rows low[1, 1] high[0, 1] {
  ^bb0(%i: index, %j: index):
    %x = arith.index_cast %j : index to i32
    tensor.yield %x : i32
  } : tensor<2x2xi32> to tensor<3x4xi32>

  // CHECK-NEXT: {{\[}}[5, 6], [3, 4]]
  // CHECK-NEXT: {{\[}}[1, 2], [5, 6], [1, 2]]
  %at = arith.constant dense<[[2], [1]]> : tensor<2x1xindex>
  %picked = tensor.gather %t[%at] gather_dims([0]) : (tensor<3x2xi32>, tensor<2x1xindex>) -> tensor<2x2xi32>
  %spread = tensor.scatter %rows into %t[%at] scatter_dims([0]) unique : (tensor<2x2xi32>, tensor<3x2xi32>, tensor<2x1xindex>) -> tensor<3x2xi32>

  // CHECK-NEXT: {{\[}}[1, 2, 3], [4, 5, 6]]
  %shape = tensor.from_elements %c2, %c3 : tensor<2xindex>
  %wide = tensor.reshape %t(%shape) : (tensor<3x2xi32>, tensor<2xindex>) -> tensor<?x?xi32>

  // Each iteration reads what the tensor was before the loop.
  // CHECK-NEXT: [6, 5, 2, 1]
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %reversed = scf.forall (%i) in (4) shared_outs(%out = %flat) -> tensor<4xi32> {
    %j = arith.subi %c3, %i : index
    %one = tensor.extract_slice %flat[%j] [1] [1] : tensor<4xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }

  // CHECK-NEXT: [1073741824, -1073741824]
  %floats = arith.constant dense<[4.0, 4.0]> : tensor<2xf32>
  %signs = arith.constant dense<[1.0, -1.0]> : tensor<2xf32>
  %roots = math.sqrt %floats : tensor<2xf32>
  %signed = arith.mulf %roots, %signs : tensor<2xf32>
  %bits = tensor.bitcast %signed : tensor<2xf32> to tensor<2xi32>

  // CHECK-NEXT: {{\[}}[0, 7, 0], [0, 0, 8]]
  %sparse = arith.constant sparse<[[0, 1], [1, 2]], [7, 8]> : tensor<2x3xi32>

  // CHECK-NEXT: 2
  %unranked = tensor.cast %t : tensor<3x2xi32> to tensor<*xi32>
  %rank = tensor.rank %unranked : tensor<*xi32>
  return %rows, %joined, %padded, %picked, %spread, %wide, %reversed, %bits, %sparse, %rank
      : tensor<2x2xi32>, tensor<?xi32>, tensor<3x4xi32>, tensor<2x2xi32>, tensor<3x2xi32>, tensor<?x?xi32>, tensor<4xi32>, tensor<2xi32>, tensor<2x3xi32>, index
}
