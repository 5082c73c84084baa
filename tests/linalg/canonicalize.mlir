// RUN: xopt %s --canonicalize | FileCheck %s

!t = tensor<2x3xi32>
!turned = tensor<3x2xi32>

// CHECK-LABEL: func.func @fills(
// CHECK-NEXT: %0 = tensor.empty() : tensor<2x3xi32>
// CHECK-NEXT: %1 = linalg.fill ins(%arg0 : i32) outs(%0 : tensor<2x3xi32>) -> tensor<2x3xi32>
// CHECK-NEXT: %collapsed = tensor.collapse_shape %0 {{\[}}[0, 1]] : tensor<2x3xi32> into tensor<6xi32>
// CHECK-NEXT: %2 = linalg.fill ins(%arg0 : i32) outs(%collapsed : tensor<6xi32>) -> tensor<6xi32>
// CHECK-NEXT: %3 = linalg.fill ins(%arg0 : i32) outs(%arg3 : tensor<3x2xi32>) -> tensor<3x2xi32>
// CHECK-NEXT: %4 = tensor.empty() : tensor<2x4xi32>
// CHECK-NEXT: %5 = linalg.fill ins(%arg0 : i32) outs(%4 : tensor<2x4xi32>) -> tensor<2x4xi32>
// CHECK-NEXT: %padded = tensor.pad %1 low[0, 1] high[0, 0] {
// CHECK-NEXT: ^bb0(%arg4: index, %arg5: index):
// CHECK-NEXT:   tensor.yield %arg1 : i32
// CHECK-NEXT: } : tensor<2x3xi32> to tensor<2x4xi32>
// CHECK-NEXT: return %arg0, %2, %3, %5, %padded : i32, tensor<6xi32>, tensor<3x2xi32>, tensor<2x4xi32>, tensor<2x4xi32>
func.func @fills(%x: i32, %y: i32, %i: index, %out: !turned) -> (i32, tensor<6xi32>, !turned, tensor<2x4xi32>, tensor<2x4xi32>) {
  %e = tensor.empty() : !t
  %fill = linalg.fill ins(%x : i32) outs(%e : !t) -> !t
  %element = tensor.extract %fill[%i, %i] : !t
  %flat = tensor.collapse_shape %fill [[0, 1]] : !t into tensor<6xi32>
  %turned = linalg.transpose ins(%fill : !t) outs(%out : !turned) permutation = [1, 0]
  %alike = tensor.pad %fill low[0, 1] high[0, 0] { ^bb0(%p: index, %q: index): tensor.yield %x : i32 } : !t to tensor<2x4xi32>
  %unlike = tensor.pad %fill low[0, 1] high[0, 0] { ^bb0(%p: index, %q: index): tensor.yield %y : i32 } : !t to tensor<2x4xi32>
  return %element, %flat, %turned, %alike, %unlike : i32, tensor<6xi32>, !turned, tensor<2x4xi32>, tensor<2x4xi32>
}

// CHECK-LABEL: func.func @padding_into_fill(
// CHECK-NEXT: %padded = tensor.pad %arg0 low[1] high[1] {
// CHECK-NEXT: ^bb0(%arg4: index):
// CHECK-NEXT:   tensor.yield %arg2 : i32
// CHECK-NEXT: } : tensor<2xi32> to tensor<4xi32>
// CHECK-NEXT: %0 = linalg.fill ins(%arg2 : i32) outs(%arg1 : tensor<8xi32>) -> tensor<8xi32>
// CHECK-NEXT: %1 = linalg.fill ins(%arg3 : i32) outs(%arg1 : tensor<8xi32>) -> tensor<8xi32>
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %arg0 into %0[3] [2] [1] : tensor<2xi32> into tensor<8xi32>
// CHECK-NEXT: %inserted_slice_0 = tensor.insert_slice %padded into %1[2] [4] [1] : tensor<4xi32> into tensor<8xi32>
// CHECK-NEXT: return %inserted_slice, %inserted_slice_0 : tensor<8xi32>, tensor<8xi32>
func.func @padding_into_fill(%p: tensor<2xi32>, %t: tensor<8xi32>, %x: i32, %y: i32) -> (tensor<8xi32>, tensor<8xi32>) {
  %padded = tensor.pad %p low[1] high[1] { ^bb0(%i: index): tensor.yield %x : i32 } : tensor<2xi32> to tensor<4xi32>
  %xs = linalg.fill ins(%x : i32) outs(%t : tensor<8xi32>) -> tensor<8xi32>
  %ys = linalg.fill ins(%y : i32) outs(%t : tensor<8xi32>) -> tensor<8xi32>
  %0 = tensor.insert_slice %padded into %xs[2] [4] [1] : tensor<4xi32> into tensor<8xi32>
  %1 = tensor.insert_slice %padded into %ys[2] [4] [1] : tensor<4xi32> into tensor<8xi32>
  return %0, %1 : tensor<8xi32>, tensor<8xi32>
}

// CHECK-LABEL: func.func @transposes(
// CHECK-NEXT: %transposed = linalg.transpose ins(%arg0 : tensor<2x3xi32>) outs(%arg1 : tensor<3x2xi32>) permutation = [1, 0] 
// CHECK-NEXT: return %transposed, %arg0 : tensor<3x2xi32>, tensor<2x3xi32>
func.func @transposes(%a: !t, %b: !turned) -> (!turned, !t) {
  %once = linalg.transpose ins(%a : !t) outs(%b : !turned) permutation = [1, 0]
  %twice = linalg.transpose ins(%once : !turned) outs(%a : !t) permutation = [1, 0]
  return %once, %twice : !turned, !t
}

// CHECK-LABEL: func.func @broadcasts(
// CHECK-NEXT: %broadcasted = linalg.broadcast ins(%arg0 : tensor<i32>) outs(%arg2 : tensor<2x3xi32>) dimensions = [0, 1] 
// CHECK-NEXT: %broadcasted_0 = linalg.broadcast ins(%arg1 : tensor<3xi32>) outs(%arg3 : tensor<3x2xi32>) dimensions = [1] 
// CHECK-NEXT: return %broadcasted, %broadcasted_0 : tensor<2x3xi32>, tensor<3x2xi32>
func.func @broadcasts(%x: tensor<i32>, %row: tensor<3xi32>, %a: !t, %b: !turned) -> (!t, !turned) {
  %0 = linalg.broadcast ins(%x : tensor<i32>) outs(%row : tensor<3xi32>) dimensions = [0]
  %1 = linalg.broadcast ins(%0 : tensor<3xi32>) outs(%a : !t) dimensions = [0]
  %2 = linalg.broadcast ins(%row : tensor<3xi32>) outs(%a : !t) dimensions = [0]
  %3 = linalg.transpose ins(%2 : !t) outs(%b : !turned) permutation = [1, 0]
  return %1, %3 : !t, !turned
}

// CHECK-LABEL: func.func @copies(
// CHECK-NEXT: %0 = linalg.copy ins(%arg2 : tensor<2x3xi8>) outs(%arg1 : tensor<2x3xi32>) -> tensor<2x3xi32>
// CHECK-NEXT: linalg.fill ins(%arg5 : i32) outs(%arg4 : memref<2xi32>)
// CHECK-NEXT: return %arg0, %0 : tensor<2x3xi32>, tensor<2x3xi32>
func.func @copies(%a: !t, %b: !t, %narrow: tensor<2x3xi8>, %none: memref<0xi32>, %some: memref<2xi32>, %x: i32) -> (!t, !t) {
  %same = linalg.copy ins(%a : !t) outs(%a : !t) -> !t
  %widened = linalg.copy ins(%narrow : tensor<2x3xi8>) outs(%b : !t) -> !t
  linalg.fill ins(%x : i32) outs(%none : memref<0xi32>)
  linalg.fill ins(%x : i32) outs(%some : memref<2xi32>)
  return %same, %widened : !t, !t
}

// CHECK-LABEL: func.func @sizes_spread(
// CHECK-NEXT: %cast = tensor.cast %arg0 : tensor<2x?xi32> to tensor<2x3xi32>
// CHECK-NEXT: %cast_0 = tensor.cast %arg1 : tensor<?x3xi32> to tensor<2x3xi32>
// CHECK-NEXT: %cast_1 = tensor.cast %arg2 : tensor<?x?xi32> to tensor<2x3xi32>
// CHECK-NEXT: %0 = linalg.add ins(%cast, %cast_0 : tensor<2x3xi32>, tensor<2x3xi32>) outs(%cast_1 : tensor<2x3xi32>) -> tensor<2x3xi32>
// CHECK-NEXT: %cast_2 = tensor.cast %0 : tensor<2x3xi32> to tensor<?x?xi32>
// CHECK-NEXT: return %cast_2 : tensor<?x?xi32>
func.func @sizes_spread(%a: tensor<2x?xi32>, %b: tensor<?x3xi32>, %out: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %0 = linalg.add ins(%a, %b : tensor<2x?xi32>, tensor<?x3xi32>) outs(%out : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// CHECK-LABEL: func.func @packs(
// CHECK-NEXT: %pack = linalg.pack %arg0 inner_dims_pos = [0] inner_tiles = [2] into %arg1 : tensor<4xi32> -> tensor<2x2xi32>
// CHECK-NEXT: %unpack = linalg.unpack %arg1 inner_dims_pos = [0] inner_tiles = [2] into %arg2 : tensor<2x2xi32> -> tensor<3xi32>
// CHECK-NEXT: %pack_0 = linalg.pack %unpack padding_value(%arg3 : i32) inner_dims_pos = [0] inner_tiles = [2] into %arg1 : tensor<3xi32> -> tensor<2x2xi32>
// CHECK-NEXT: return %arg0, %pack, %arg1, %pack_0 : tensor<4xi32>, tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi32>
func.func @packs(%t: tensor<4xi32>, %tiles: tensor<2x2xi32>, %odd: tensor<3xi32>, %x: i32) -> (tensor<4xi32>, tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi32>) {
  %packed = linalg.pack %t padding_value(%x : i32) inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<4xi32> -> tensor<2x2xi32>
  %back = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [2] into %t : tensor<2x2xi32> -> tensor<4xi32>
  %whole = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [2] into %t : tensor<2x2xi32> -> tensor<4xi32>
  %same = linalg.pack %whole inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<4xi32> -> tensor<2x2xi32>
  // The last element is lost, and then padded anew.
  %cut = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [2] into %odd : tensor<2x2xi32> -> tensor<3xi32>
  %padded = linalg.pack %cut padding_value(%x : i32) inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<3xi32> -> tensor<2x2xi32>
  return %back, %packed, %same, %padded : tensor<4xi32>, tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi32>
}
