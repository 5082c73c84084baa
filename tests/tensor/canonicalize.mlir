// RUN: xopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @casts(
// CHECK-NEXT: %cast = tensor.cast %arg1 : tensor<?xf32> to tensor<4xf32>
// CHECK-NEXT: %cast_0 = tensor.cast %cast : tensor<4xf32> to tensor<?xf32>
// CHECK-NEXT: return %arg0, %cast_0, %arg2 : tensor<4xf32>, tensor<?xf32>, tensor<4xi32>
func.func @casts(%t: tensor<4xf32>, %d: tensor<?xf32>, %i: tensor<4xi32>) -> (tensor<4xf32>, tensor<?xf32>, tensor<4xi32>) {
  %0 = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %back = tensor.cast %0 : tensor<?xf32> to tensor<4xf32>
  // This pair asserts a size.
  %1 = tensor.cast %d : tensor<?xf32> to tensor<4xf32>
  %kept = tensor.cast %1 : tensor<4xf32> to tensor<?xf32>
  %2 = tensor.bitcast %i : tensor<4xi32> to tensor<4xf32>
  %bits = tensor.bitcast %2 : tensor<4xf32> to tensor<4xi32>
  return %back, %kept, %bits : tensor<4xf32>, tensor<?xf32>, tensor<4xi32>
}

// CHECK-LABEL: func.func @cast_into_consumer(
// CHECK-NEXT: %inserted = tensor.insert %arg1 into %arg0[%arg2] : tensor<4xf32>
// CHECK-NEXT: %cast = tensor.cast %inserted : tensor<4xf32> to tensor<?xf32>
// CHECK-NEXT: return %cast : tensor<?xf32>
func.func @cast_into_consumer(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<?xf32> {
  %0 = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %1 = tensor.insert %x into %0[%i] : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: func.func @sizes(
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %dim = tensor.dim %arg0, %c1 : tensor<4x?xf32>
// CHECK-NEXT: %dim_0 = tensor.dim %arg0, %arg2 : tensor<4x?xf32>
// CHECK-NEXT: %rank = tensor.rank %arg1 : tensor<*xf32>
// CHECK-NEXT: return %c4, %dim, %arg2, %dim_0, %c2, %rank : index, index, index, index, index, index
func.func @sizes(%t: tensor<4x?xf32>, %u: tensor<*xf32>, %n: index, %x: f32) -> (index, index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %fixed = tensor.dim %t, %c0 : tensor<4x?xf32>
  %written = tensor.insert %x into %t[%c0, %c0] : tensor<4x?xf32>
  %of_init = tensor.dim %written, %c1 : tensor<4x?xf32>
  %e = tensor.splat %x[%n] : tensor<?xf32>
  %given = tensor.dim %e, %c0 : tensor<?xf32>
  %any = tensor.dim %t, %n : tensor<4x?xf32>
  %two = tensor.rank %t : tensor<4x?xf32>
  %open = tensor.rank %u : tensor<*xf32>
  return %fixed, %of_init, %given, %any, %two, %open : index, index, index, index, index, index
}

// CHECK-LABEL: func.func @constant_sizes(
// CHECK-NEXT: %c-2 = arith.constant -2 : index
// CHECK-NEXT: %0 = tensor.empty() : tensor<2xf32>
// CHECK-NEXT: %cast = tensor.cast %0 : tensor<2xf32> to tensor<?xf32>
// CHECK-NEXT: %1 = tensor.empty(%c-2) : tensor<?xf32>
// CHECK-NEXT: %2 = tensor.empty() : tensor<3xf32>
// CHECK-NEXT: return %cast, %1, %2 : tensor<?xf32>, tensor<?xf32>, tensor<3xf32>
func.func @constant_sizes(%n: index) -> (tensor<?xf32>, tensor<?xf32>, tensor<3xf32>) {
  %c2 = arith.constant 2 : index
  %negative = arith.constant -2 : index
  %0 = tensor.empty(%c2) : tensor<?xf32>
  %1 = tensor.empty(%negative) : tensor<?xf32>
  %2 = tensor.empty(%n) : tensor<?xf32>
  %3 = tensor.cast %2 : tensor<?xf32> to tensor<3xf32>
  return %0, %1, %3 : tensor<?xf32>, tensor<?xf32>, tensor<3xf32>
}

// CHECK-LABEL: func.func @elements(
// CHECK-NEXT: %cst = arith.constant dense<5> : tensor<2xi32>
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %cst_0 = arith.constant dense<[3, 4]> : tensor<2xi32>
// CHECK-NEXT: %c4_i32 = arith.constant 4 : i32
// CHECK-NEXT: %extracted = tensor.extract %cst_0[%arg2] : tensor<2xi32>
// CHECK-NEXT: %inserted = tensor.insert %arg1 into %arg0[%arg2] : tensor<2xi32>
// CHECK-NEXT: %extracted_1 = tensor.extract %inserted[%c1] : tensor<2xi32>
// CHECK-NEXT: %0 = arith.index_cast %arg2 : index to i32
// CHECK-NEXT: return %c4_i32, %extracted, %arg1, %arg1, %extracted_1, %0, %cst : i32, i32, i32, i32, i32, i32, tensor<2xi32>
func.func @elements(%t: tensor<2xi32>, %x: i32, %i: index) -> (i32, i32, i32, i32, i32, i32, tensor<2xi32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %five = arith.constant 5 : i32
  %table = arith.constant dense<[3, 4]> : tensor<2xi32>
  %four = tensor.extract %table[%c1] : tensor<2xi32>
  %unknown = tensor.extract %table[%i] : tensor<2xi32>
  %list = tensor.from_elements %five, %x : tensor<2xi32>
  %second = tensor.extract %list[%c1] : tensor<2xi32>
  %written = tensor.insert %x into %t[%i] : tensor<2xi32>
  %same = tensor.extract %written[%i] : tensor<2xi32>
  %other = tensor.extract %written[%c1] : tensor<2xi32>
  %made = tensor.generate {
  ^bb0(%j: index):
    %v = arith.index_cast %j : index to i32
    tensor.yield %v : i32
  } : tensor<2xi32>
  %body = tensor.extract %made[%i] : tensor<2xi32>
  %fives = tensor.splat %five : tensor<2xi32>
  %still = tensor.insert %five into %fives[%i] : tensor<2xi32>
  return %four, %unknown, %second, %same, %other, %body, %still : i32, i32, i32, i32, i32, i32, tensor<2xi32>
}

// CHECK-LABEL: func.func @slices(
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %arg1 into %arg0[%arg2] [4] [1] : tensor<4xi32> into tensor<8xi32>
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %inserted_slice[0] [4] [2] : tensor<8xi32> to tensor<4xi32>
// CHECK-NEXT: %inserted_slice_0 = tensor.insert_slice %extracted_slice into %arg0[%arg2] [4] [1] : tensor<4xi32> into tensor<8xi32>
// CHECK-NEXT: return %arg0, %arg1, %extracted_slice, %inserted_slice_0, %inserted_slice : tensor<8xi32>, tensor<4xi32>, tensor<4xi32>, tensor<8xi32>, tensor<8xi32>
func.func @slices(%t: tensor<8xi32>, %p: tensor<4xi32>, %i: index) -> (tensor<8xi32>, tensor<4xi32>, tensor<4xi32>, tensor<8xi32>, tensor<8xi32>) {
  %all = tensor.extract_slice %t[0] [8] [1] : tensor<8xi32> to tensor<8xi32>
  %put = tensor.insert_slice %p into %t[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
  %same = tensor.extract_slice %put[%i] [4] [1] : tensor<8xi32> to tensor<4xi32>
  %other = tensor.extract_slice %put[0] [4] [2] : tensor<8xi32> to tensor<4xi32>
  %again = tensor.insert_slice %other into %put[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
  %back = tensor.insert_slice %other into %put[0] [4] [2] : tensor<4xi32> into tensor<8xi32>
  return %all, %same, %other, %again, %back : tensor<8xi32>, tensor<4xi32>, tensor<4xi32>, tensor<8xi32>, tensor<8xi32>
}

// CHECK-LABEL: func.func @constant_slices(
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[3] [3] [1] : tensor<8xi32> to tensor<3xi32>
// CHECK-NEXT: %cast = tensor.cast %extracted_slice : tensor<3xi32> to tensor<?xi32>
// CHECK-NEXT: %cast_0 = tensor.cast %arg1 : tensor<?xi32> to tensor<3xi32>
// CHECK-NEXT: %inserted_slice = tensor.insert_slice %cast_0 into %arg0[3] [3] [1] : tensor<3xi32> into tensor<8xi32>
// CHECK-NEXT: return %cast, %inserted_slice : tensor<?xi32>, tensor<8xi32>
func.func @constant_slices(%t: tensor<8xi32>, %p: tensor<?xi32>) -> (tensor<?xi32>, tensor<8xi32>) {
  %c3 = arith.constant 3 : index
  %0 = tensor.extract_slice %t[%c3] [%c3] [1] : tensor<8xi32> to tensor<?xi32>
  %1 = tensor.insert_slice %p into %t[%c3] [%c3] [1] : tensor<?xi32> into tensor<8xi32>
  return %0, %1 : tensor<?xi32>, tensor<8xi32>
}

// With its constants in it, this slice would not verify.
// CHECK-LABEL: func.func @slice_out_of_bounds(
// CHECK-NEXT: %c7 = arith.constant 7 : index
// CHECK-NEXT: %extracted_slice = tensor.extract_slice %arg0[%c7] [%c7] [1] : tensor<8xi32> to tensor<?xi32>
// CHECK-NEXT: return %extracted_slice : tensor<?xi32>
func.func @slice_out_of_bounds(%t: tensor<8xi32>) -> tensor<?xi32> {
  %c7 = arith.constant 7 : index
  %0 = tensor.extract_slice %t[%c7] [%c7] [1] : tensor<8xi32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: func.func @regroupings(
// CHECK-NEXT: %collapsed = tensor.collapse_shape %arg0 {{\[}}[0, 1]] : tensor<2x6xi32> into tensor<12xi32>
// CHECK-NEXT: %expanded = tensor.expand_shape %arg0 {{\[}}[0], [1, 2]] output_shape [2, 2, 3] : tensor<2x6xi32> into tensor<2x2x3xi32>
// CHECK-NEXT: %expanded_0 = tensor.expand_shape %collapsed {{\[}}[0, 1]] output_shape [3, 4] : tensor<12xi32> into tensor<3x4xi32>
// CHECK-NEXT: %collapsed_1 = tensor.collapse_shape %arg1 {{\[}}[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
// CHECK-NEXT: %expanded_2 = tensor.expand_shape %collapsed_1 {{\[}}[0, 1]] output_shape [%arg2, %arg3] : tensor<?xi32> into tensor<?x?xi32>
// CHECK-NEXT: return %arg0, %expanded, %expanded_0, %expanded_2 : tensor<2x6xi32>, tensor<2x2x3xi32>, tensor<3x4xi32>, tensor<?x?xi32>
func.func @regroupings(%t: tensor<2x6xi32>, %d: tensor<?x?xi32>, %m: index, %n: index) -> (tensor<2x6xi32>, tensor<2x2x3xi32>, tensor<3x4xi32>, tensor<?x?xi32>) {
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<2x6xi32> into tensor<12xi32>
  %same = tensor.expand_shape %flat [[0, 1]] output_shape [2, 6] : tensor<12xi32> into tensor<2x6xi32>
  %finer = tensor.expand_shape %flat [[0, 1, 2]] output_shape [2, 2, 3] : tensor<12xi32> into tensor<2x2x3xi32>
  %across = tensor.expand_shape %flat [[0, 1]] output_shape [3, 4] : tensor<12xi32> into tensor<3x4xi32>
  %any = tensor.collapse_shape %d [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  %other = tensor.expand_shape %any [[0, 1]] output_shape [%m, %n] : tensor<?xi32> into tensor<?x?xi32>
  return %same, %finer, %across, %other : tensor<2x6xi32>, tensor<2x2x3xi32>, tensor<3x4xi32>, tensor<?x?xi32>
}

// CHECK-LABEL: func.func @reshapes(
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %reshape = tensor.reshape %arg1(%arg2) : (tensor<?x?xi32>, tensor<2xindex>) -> tensor<?x?xi32>
// CHECK-NEXT: %extracted = tensor.extract %arg2[%c1] : tensor<2xindex>
// CHECK-NEXT: return %arg0, %reshape, %extracted : tensor<2x3xi32>, tensor<?x?xi32>, index
func.func @reshapes(%t: tensor<2x3xi32>, %d: tensor<?x?xi32>, %shape: tensor<2xindex>) -> (tensor<2x3xi32>, tensor<?x?xi32>, index) {
  %c1 = arith.constant 1 : index
  %same = tensor.reshape %t(%shape) : (tensor<2x3xi32>, tensor<2xindex>) -> tensor<2x3xi32>
  %other = tensor.reshape %d(%shape) : (tensor<?x?xi32>, tensor<2xindex>) -> tensor<?x?xi32>
  %size = tensor.dim %other, %c1 : tensor<?x?xi32>
  return %same, %other, %size : tensor<2x3xi32>, tensor<?x?xi32>, index
}

// CHECK-LABEL: func.func @paddings(
// CHECK-NEXT: %padded = tensor.pad %arg0 nofold low[0] high[0] {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT:   tensor.yield %arg1 : i32
// CHECK-NEXT: } : tensor<2xi32> to tensor<2xi32>
// CHECK-NEXT: %padded_0 = tensor.pad %arg0 low[1] high[0] {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT:   tensor.yield %arg1 : i32
// CHECK-NEXT: } : tensor<2xi32> to tensor<3xi32>
// CHECK-NEXT: %padded_1 = tensor.pad %arg0 low[1] high[1] {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT:   tensor.yield %arg1 : i32
// CHECK-NEXT: } : tensor<2xi32> to tensor<4xi32>
// CHECK-NEXT: %cast = tensor.cast %padded_1 : tensor<4xi32> to tensor<?xi32>
// CHECK-NEXT: %padded_2 = tensor.pad %padded_0 low[0] high[1] {
// CHECK-NEXT: ^bb0(%arg3: index):
// CHECK-NEXT:   tensor.yield %arg2 : i32
// CHECK-NEXT: } : tensor<3xi32> to tensor<4xi32>
// CHECK-NEXT: return %arg0, %padded, %cast, %padded_2 : tensor<2xi32>, tensor<2xi32>, tensor<?xi32>, tensor<4xi32>
func.func @paddings(%t: tensor<2xi32>, %x: i32, %y: i32) -> (tensor<2xi32>, tensor<2xi32>, tensor<?xi32>, tensor<4xi32>) {
  %c1 = arith.constant 1 : index
  %none = tensor.pad %t low[0] high[0] { ^bb0(%i: index): tensor.yield %x : i32 } : tensor<2xi32> to tensor<2xi32>
  %kept = tensor.pad %t nofold low[0] high[0] { ^bb0(%i: index): tensor.yield %x : i32 } : tensor<2xi32> to tensor<2xi32>
  %once = tensor.pad %t low[1] high[0] { ^bb0(%i: index): tensor.yield %x : i32 } : tensor<2xi32> to tensor<3xi32>
  %twice = tensor.pad %once low[0] high[%c1] { ^bb0(%i: index): tensor.yield %x : i32 } : tensor<3xi32> to tensor<?xi32>
  %unlike = tensor.pad %once low[0] high[1] { ^bb0(%i: index): tensor.yield %y : i32 } : tensor<3xi32> to tensor<4xi32>
  return %none, %kept, %twice, %unlike : tensor<2xi32>, tensor<2xi32>, tensor<?xi32>, tensor<4xi32>
}

// CHECK-LABEL: func.func @concatenations(
// CHECK-NEXT: %cast = tensor.cast %arg1 : tensor<1x?xi32> to tensor<1x3xi32>
// CHECK-NEXT: %concat = tensor.concat dim(0) %arg0, %cast : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<3x3xi32>
// CHECK-NEXT: %cast_0 = tensor.cast %concat : tensor<3x3xi32> to tensor<?x?xi32>
// CHECK-NEXT: return %arg0, %cast_0 : tensor<2x3xi32>, tensor<?x?xi32>
func.func @concatenations(%a: tensor<2x3xi32>, %b: tensor<1x?xi32>) -> (tensor<2x3xi32>, tensor<?x?xi32>) {
  %one = tensor.concat dim(0) %a : (tensor<2x3xi32>) -> tensor<2x3xi32>
  %two = tensor.concat dim(0) %a, %b : (tensor<2x3xi32>, tensor<1x?xi32>) -> tensor<?x?xi32>
  return %one, %two : tensor<2x3xi32>, tensor<?x?xi32>
}

// CHECK-LABEL: func.func @loop_keeps_sizes(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = scf.for %arg3 = %c0 to %arg2 step %c1 iter_args(%arg4 = %arg0) -> (tensor<4xi32>) {
// CHECK-NEXT:   %inserted = tensor.insert %arg1 into %arg4[%arg3] : tensor<4xi32>
// CHECK-NEXT:   scf.yield %inserted : tensor<4xi32>
// CHECK-NEXT: }
// CHECK-NEXT: %cast = tensor.cast %0 : tensor<4xi32> to tensor<?xi32>
// CHECK-NEXT: return %cast : tensor<?xi32>
func.func @loop_keeps_sizes(%t: tensor<4xi32>, %x: i32, %n: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %open = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %open) -> tensor<?xi32> {
    %b = tensor.insert %x into %a[%i] : tensor<?xi32>
    scf.yield %b : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

// CHECK-LABEL: func.func @loop_changes_sizes(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %cast = tensor.cast %arg0 : tensor<4xi32> to tensor<?xi32>
// CHECK-NEXT: %0 = scf.for %arg3 = %c0 to %arg2 step %c1 iter_args(%arg4 = %cast) -> (tensor<?xi32>) {
// CHECK-NEXT:   %splat = tensor.splat %arg1[%arg3] : tensor<?xi32>
// CHECK-NEXT:   scf.yield %splat : tensor<?xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : tensor<?xi32>
func.func @loop_changes_sizes(%t: tensor<4xi32>, %x: i32, %n: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %open = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %open) -> tensor<?xi32> {
    %b = tensor.splat %x[%i] : tensor<?xi32>
    scf.yield %b : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}
