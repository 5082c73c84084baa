// A size that does not fit is an error at its op, in both engines.

// RUN: not xopt %s --run=expand --arg=1 --engine=interp 2>&1 | FileCheck %s --check-prefix=EXPAND
// RUN: not xopt %s --run=expand --arg=1 2>&1 | FileCheck %s --check-prefix=EXPAND
func.func @expand(%n: index) -> tensor<?x2xi32> {
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %d = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  // EXPAND: sizes.mlir:[[@LINE+1]]:8: error:
  %e = tensor.expand_shape %d [[0, 1]] output_shape [%n, 2] : tensor<?xi32> into tensor<?x2xi32>
  return %e : tensor<?x2xi32>
}

// RUN: not xopt %s --run=reshape --arg=1 --engine=interp 2>&1 | FileCheck %s --check-prefix=RESHAPE
// RUN: not xopt %s --run=reshape --arg=1 2>&1 | FileCheck %s --check-prefix=RESHAPE
func.func @reshape(%n: index) -> tensor<?xi32> {
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %s = tensor.from_elements %n : tensor<1xindex>
  // RESHAPE: sizes.mlir:[[@LINE+1]]:8: error:
  %e = tensor.reshape %t(%s) : (tensor<4xi32>, tensor<1xindex>) -> tensor<?xi32>
  return %e : tensor<?xi32>
}

// RUN: not xopt %s --run=insert --arg=1 --engine=interp 2>&1 | FileCheck %s --check-prefix=INSERT
// RUN: not xopt %s --run=insert --arg=1 2>&1 | FileCheck %s --check-prefix=INSERT
func.func @insert(%n: index) -> tensor<4xi32> {
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %d = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  // INSERT: sizes.mlir:[[@LINE+1]]:8: error:
  %e = tensor.insert_slice %d into %t[0][%n][1] : tensor<?xi32> into tensor<4xi32>
  return %e : tensor<4xi32>
}

// RUN: not xopt %s --run=cast --arg=1 --engine=interp 2>&1 | FileCheck %s --check-prefix=CAST
// RUN: not xopt %s --run=cast --arg=1 2>&1 | FileCheck %s --check-prefix=CAST
func.func @cast(%n: index) -> tensor<4xi32> {
  %x = arith.constant 1 : i32
  %t = tensor.splat %x[%n] : tensor<?xi32>
  // CAST: sizes.mlir:[[@LINE+1]]:8: error:
  %d = tensor.cast %t : tensor<?xi32> to tensor<4xi32>
  return %d : tensor<4xi32>
}

// RUN: not xopt %s --run=concat --arg=1 --engine=interp 2>&1 | FileCheck %s --check-prefix=CONCAT
// RUN: not xopt %s --run=concat --arg=1 2>&1 | FileCheck %s --check-prefix=CONCAT
func.func @concat(%n: index) -> tensor<?x?xi32> {
  %x = arith.constant 1 : i32
  %t = tensor.splat %x[%n] : tensor<2x?xi32>
  %u = tensor.splat %x : tensor<2x4xi32>
  // CONCAT: sizes.mlir:[[@LINE+1]]:8: error:
  %d = tensor.concat dim(0) %u, %t : (tensor<2x4xi32>, tensor<2x?xi32>) -> tensor<?x?xi32>
  return %d : tensor<?x?xi32>
}

// RUN: not xopt %s --run=pack --arg=1 --engine=interp 2>&1 | FileCheck %s --check-prefix=PACK
// RUN: not xopt %s --run=pack --arg=1 2>&1 | FileCheck %s --check-prefix=PACK
func.func @pack(%n: index) -> tensor<?x2xi32> {
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %o = tensor.empty(%n) : tensor<?x2xi32>
  // PACK: sizes.mlir:[[@LINE+1]]:8: error:
  %p = linalg.pack %t inner_dims_pos = [0] inner_tiles = [2] into %o : tensor<4xi32> -> tensor<?x2xi32>
  return %p : tensor<?x2xi32>
}

// RUN: not xopt %s --run=pad --arg=1 --engine=interp 2>&1 | FileCheck %s --check-prefix=PAD
// RUN: not xopt %s --run=pad --arg=1 2>&1 | FileCheck %s --check-prefix=PAD
func.func @pad(%n: index) -> tensor<9xi32> {
  %x = arith.constant 1 : i32
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  // PAD: sizes.mlir:[[@LINE+1]]:8: error:
  %p = tensor.pad %t low[%n] high[0] { ^bb0(%i: index): tensor.yield %x : i32 } : tensor<4xi32> to tensor<9xi32>
  return %p : tensor<9xi32>
}

// RUN: not xopt %s --run=too_far --arg=3 --engine=interp 2>&1 | FileCheck %s --check-prefix=FAR
// RUN: not xopt %s --run=too_far --arg=3 2>&1 | FileCheck %s --check-prefix=FAR
func.func @too_far(%i: index) -> tensor<2xi32> {
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  // FAR: sizes.mlir:[[@LINE+1]]:11: error:
  %part = tensor.extract_slice %t[%i] [2] [1] : tensor<4xi32> to tensor<2xi32>
  return %part : tensor<2xi32>
}

// RUN: not xopt %s --run=unlike --arg=3 --engine=interp 2>&1 | FileCheck %s --check-prefix=UNLIKE
// RUN: not xopt %s --run=unlike --arg=3 2>&1 | FileCheck %s --check-prefix=UNLIKE
func.func @unlike(%n: index) -> tensor<?xi32> {
  %c2 = arith.constant 2 : index
  %x = arith.constant 1 : i32
  %a = tensor.splat %x[%c2] : tensor<?xi32>
  %b = tensor.splat %x[%n] : tensor<?xi32>
  // UNLIKE: sizes.mlir:[[@LINE+1]]:10: error:
  %sum = arith.addi %a, %b : tensor<?xi32>
  return %sum : tensor<?xi32>
}
