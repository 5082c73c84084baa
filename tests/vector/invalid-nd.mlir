// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @transpose_rank(%m: vector<2x4xf32>) {
  // expected-error @+1 {{result rank mismatch}}
  %0 = vector.transpose %m, [0] : vector<2x4xf32> to vector<8xf32>
  return
}
// -----
func.func @transpose_length(%m: vector<2x4xf32>) {
  // expected-error @+1 {{length mismatch: 1}}
  %0 = vector.transpose %m, [0] : vector<2x4xf32> to vector<2x4xf32>
  return
}
// -----
func.func @transpose_range(%m: vector<2x4xf32>) {
  // expected-error @+1 {{index out of range: 2}}
  %0 = vector.transpose %m, [0, 2] : vector<2x4xf32> to vector<2x4xf32>
  return
}
// -----
func.func @transpose_twice(%m: vector<2x4xf32>) {
  // expected-error @+1 {{duplicate position index: 0}}
  %0 = vector.transpose %m, [0, 0] : vector<2x4xf32> to vector<2x2xf32>
  return
}
// -----
func.func @transpose_size(%m: vector<2x4xf32>) {
  // expected-error @+1 {{size mismatch at: 1}}
  %0 = vector.transpose %m, [1, 0] : vector<2x4xf32> to vector<2x4xf32>
  return
}
// -----
func.func @cast_element(%v: vector<4xf32>) {
  // expected-error @+1 {{different source and result element types}}
  %0 = vector.shape_cast %v : vector<4xf32> to vector<4xi32>
  return
}
// -----
func.func @cast_count(%v: vector<4xf32>) {
  // expected-error @+1 {{at source (4) and result (8)}}
  %0 = vector.shape_cast %v : vector<4xf32> to vector<2x4xf32>
  return
}
// -----
func.func @cast_scalable(%s: vector<[4]xf32>) {
  // expected-error @+1 {{number of scalable dims}}
  %0 = vector.shape_cast %s : vector<[4]xf32> to vector<4xf32>
  return
}
// -----
func.func @bits_rank(%m: vector<2x4xf32>) {
  // expected-error @+1 {{have same rank}}
  %0 = vector.bitcast %m : vector<2x4xf32> to vector<8xi32>
  return
}
// -----
func.func @bits_rows(%m: vector<2x4xf32>) {
  // expected-error @+1 {{size mismatch at: 0}}
  %0 = vector.bitcast %m : vector<2x4xf32> to vector<4x2xi64>
  return
}
// -----
func.func @bits_width(%v: vector<4xf32>) {
  // expected-error @+1 {{minor 1-D vectors must be equal}}
  %0 = vector.bitcast %v : vector<4xf32> to vector<4xi8>
  return
}
// -----
func.func @view_source(%gaps: memref<4xf32, strided<[2]>>) {
  // expected-error @+1 {{operand to be a memref with identity layout}}
  %0 = vector.type_cast %gaps : memref<4xf32, strided<[2]>> to memref<vector<4xf32>>
  return
}
// -----
func.func @view_result(%b: memref<8x8xf32>) {
  // expected-error @+1 {{result to be a memref with identity layout}}
  %0 = vector.type_cast %b : memref<8x8xf32> to memref<8xvector<8xf32>, strided<[2]>>
  return
}
// -----
func.func @view_space(%b: memref<8x8xf32>) {
  // expected-error @+1 {{same memory space}}
  %0 = vector.type_cast %b : memref<8x8xf32> to memref<vector<8x8xf32>, 1>
  return
}
// -----
func.func @view_scalar(%b: memref<8x8xf32>) {
  // expected-error @+1 {{same underlying scalar type}}
  %0 = vector.type_cast %b : memref<8x8xf32> to memref<vector<8x8xi32>>
  return
}
// -----
func.func @view_shape(%b: memref<8x8xf32>) {
  // expected-error @+1 {{shapes to be equal}}
  %0 = vector.type_cast %b : memref<8x8xf32> to memref<vector<64xf32>>
  return
}
// -----
func.func @interleave(%v: vector<4xf32>) {
  // expected-error @+1 {{double the width}}
  %0 = vector.interleave %v, %v : vector<4xf32> -> vector<4xf32>
  return
}
// -----
func.func @deinterleave_odd(%odd: vector<3xf32>) {
  // expected-error @+1 {{even number of elements}}
  %0:2 = vector.deinterleave %odd : vector<3xf32> -> vector<1xf32>
  return
}
// -----
func.func @deinterleave_half(%s: vector<[4]xf32>) {
  // expected-error @+1 {{half the width}}
  %0:2 = vector.deinterleave %s : vector<[4]xf32> -> vector<2xf32>
  return
}
// -----
func.func @elements(%u: vector<2xf32>) {
  // expected-error @+1 {{inferred type(s)}}
  %0 = "vector.to_elements"(%u) : (vector<2xf32>) -> f32
  return
}
// -----
func.func @part_element(%w: vector<4xi32>, %s: vector<[4]xf32>) {
  // expected-error @+1 {{same element type}}
  %0 = vector.scalable.insert %w, %s[0] : vector<4xi32> into vector<[4]xf32>
  return
}
// -----
func.func @part_position(%s: vector<[4]xf32>) {
  // expected-error @+1 {{multiple of the result length}}
  %0 = vector.scalable.extract %s[1] : vector<2xf32> from vector<[4]xf32>
  return
}
// -----
func.func @slice_lists(%m: vector<2x4xf32>) {
  // expected-error @+1 {{attributes of same size}}
  %0 = vector.extract_strided_slice %m {offsets = [0, 0], sizes = [1], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
  return
}
// -----
func.func @slice_rank(%m: vector<2x4xf32>) {
  // expected-error @+1 {{rank no greater than vector rank}}
  %0 = vector.extract_strided_slice %m {offsets = [0, 0, 0], sizes = [1, 1, 1], strides = [1, 1, 1]} : vector<2x4xf32> to vector<1x4xf32>
  return
}
// -----
func.func @slice_stride(%m: vector<2x4xf32>) {
  // expected-error @+1 {{strides to be confined to [1, 2)}}
  %0 = vector.extract_strided_slice %m {offsets = [0], sizes = [1], strides = [2]} : vector<2x4xf32> to vector<1x4xf32>
  return
}
// -----
func.func @slice_offset(%m: vector<2x4xf32>) {
  // expected-error @+1 {{offsets dimension 0 to be confined to [0, 2)}}
  %0 = vector.extract_strided_slice %m {offsets = [2], sizes = [1], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
  return
}
// -----
func.func @slice_size(%m: vector<2x4xf32>) {
  // expected-error @+1 {{sizes dimension 0 to be confined to [1, 3)}}
  %0 = vector.extract_strided_slice %m {offsets = [0], sizes = [0], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
  return
}
// -----
func.func @slice_end(%m: vector<2x4xf32>) {
  // expected-error @+1 {{sum(offsets, sizes) dimension 0}}
  %0 = vector.extract_strided_slice %m {offsets = [1], sizes = [2], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
  return
}
// -----
func.func @slice_scalable(%s: vector<[4]xf32>) {
  // expected-error @+1 {{(2 vs 4)}}
  %0 = vector.extract_strided_slice %s {offsets = [0], sizes = [2], strides = [1]} : vector<[4]xf32> to vector<[2]xf32>
  return
}
// -----
func.func @slice_type(%m: vector<2x4xf32>) {
  // expected-error @+1 {{result type to be 'vector<2x4xf32>'}}
  %0 = vector.extract_strided_slice %m {offsets = [0], sizes = [2], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
  return
}
// -----
func.func @insert_offsets(%v: vector<4xf32>, %m: vector<2x4xf32>) {
  // expected-error @+1 {{offsets of same size}}
  %0 = vector.insert_strided_slice %v, %m {offsets = [0], strides = [1]} : vector<4xf32> into vector<2x4xf32>
  return
}
// -----
func.func @insert_strides(%v: vector<4xf32>, %m: vector<2x4xf32>) {
  // expected-error @+1 {{strides of same size}}
  %0 = vector.insert_strided_slice %v, %m {offsets = [0, 0], strides = [1, 1]} : vector<4xf32> into vector<2x4xf32>
  return
}
// -----
func.func @insert_rank(%m: vector<2x4xf32>, %v: vector<4xf32>) {
  // expected-error @+1 {{source rank to be no greater}}
  %0 = vector.insert_strided_slice %m, %v {offsets = [0], strides = [1, 1]} : vector<2x4xf32> into vector<4xf32>
  return
}
// -----
func.func @insert_scalable(%v: vector<4xf32>, %s: vector<[4]xf32>) {
  // expected-error @+1 {{mismatching scalable flags}}
  %0 = vector.insert_strided_slice %v, %s {offsets = [0], strides = [1]} : vector<4xf32> into vector<[4]xf32>
  return
}
// -----
func.func @contract_iterator(%m: vector<2x4xf32>, %v: vector<4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{unexpected iterator_type}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "window"]} %m, %v, %u : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  return
}
// -----
func.func @contract_elements(%v: vector<4xf32>, %w: vector<4xi32>, %x: f32) {
  // expected-error @+1 {{lhs and rhs have same element type}}
  %0 = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]} %v, %w, %x : vector<4xf32>, vector<4xi32> into f32
  return
}
// -----
func.func @contract_signed(%si: vector<4xsi32>, %n: i32) {
  // expected-error @+1 {{only supports signless}}
  %0 = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]} %si, %si, %n : vector<4xsi32>, vector<4xsi32> into i32
  return
}
// -----
func.func @contract_maps(%m: vector<2x4xf32>, %v: vector<4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{an indexing map for each}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>], iterator_types = ["parallel", "reduction"]} %m, %v, %u : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  return
}
// -----
func.func @contract_symbols(%m: vector<2x4xf32>, %v: vector<4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{map 1 to have no symbols}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k)[s] -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %m, %v, %u : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  return
}
// -----
func.func @contract_inputs(%m: vector<2x4xf32>, %v: vector<4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{map 0 to have 1 number of inputs}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["reduction"]} %m, %v, %u : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  return
}
// -----
func.func @contract_outputs(%m: vector<2x4xf32>, %v: vector<4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{map 1 to have 1 number of outputs}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %m, %v, %u : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  return
}
// -----
func.func @contract_permutation(%m: vector<2x4xf32>, %v: vector<4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{map 0 to be a projected permutation}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (k, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %m, %v, %u : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  return
}
// -----
func.func @contract_nothing(%m: vector<2x4xf32>, %v: vector<4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{at least one contracting dimension pair}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "parallel"]} %m, %v, %u : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  return
}
// -----
func.func @contract_sizes(%m: vector<2x4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{invalid contracting dimension map}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %m, %u, %u : vector<2x4xf32>, vector<2xf32> into vector<2xf32>
  return
}
// -----
func.func @contract_scalar(%m: vector<2x4xf32>, %v: vector<4xf32>, %x: f32) {
  // expected-error @+1 {{invalid accumulator/result vector shape}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> ()>], iterator_types = ["parallel", "reduction"]} %m, %v, %x : vector<2x4xf32>, vector<4xf32> into f32
  return
}
// -----
func.func @contract_unused(%m: vector<2x4xf32>, %v: vector<4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{either a LHS or a RHS dimension}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k, j) -> (i, k)>, affine_map<(i, k, j) -> (k)>, affine_map<(i, k, j) -> (i)>], iterator_types = ["parallel", "reduction", "parallel"]} %m, %v, %u : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  return
}
// -----
func.func @contract_result(%m: vector<2x4xf32>, %v: vector<4xf32>) {
  // expected-error @+1 {{expected: 'vector<2xf32>'}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %m, %v, %v : vector<2x4xf32>, vector<4xf32> into vector<4xf32>
  return
}
// -----
func.func @contract_kind(%m: vector<2x4xf32>, %v: vector<4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{unsupported contraction type}}
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"], kind = #vector.kind<xor>} %m, %v, %u : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  return
}
// -----
func.func @outer_count(%v: vector<4xf32>) {
  // expected-error @+1 {{at least 2 operands}}
  %0 = vector.outerproduct %v : vector<4xf32>, f32
  return
}
// -----
func.func @outer_scalar(%x: f32, %v: vector<4xf32>) {
  // expected-error @+1 {{vector type for operand #1}}
  %0 = vector.outerproduct %x, %v : f32, vector<4xf32>
  return
}
// -----
func.func @outer_row(%v: vector<4xf32>, %m: vector<2x4xf32>) {
  // expected-error @+1 {{1-d vector for operand #2}}
  %0 = vector.outerproduct %v, %m : vector<4xf32>, vector<2x4xf32>
  return
}
// -----
func.func @outer_rank(%u: vector<2xf32>, %v: vector<4xf32>) {
  // expected-error @+1 {{expected 2-d vector result}}
  %0 = "vector.outerproduct"(%u, %v) : (vector<2xf32>, vector<4xf32>) -> vector<8xf32>
  return
}
// -----
func.func @outer_size(%v: vector<4xf32>) {
  // expected-error @+1 {{#1 operand dim to match}}
  %0 = "vector.outerproduct"(%v, %v) : (vector<4xf32>, vector<4xf32>) -> vector<2x4xf32>
  return
}
// -----
func.func @outer_scalable(%s: vector<[4]xf32>, %v: vector<4xf32>) {
  // expected-error @+1 {{both or only #2 operand dim}}
  %0 = vector.outerproduct %s, %v : vector<[4]xf32>, vector<4xf32>
  return
}
// -----
func.func @outer_acc(%v: vector<4xf32>, %x: f32, %u: vector<2xf32>) {
  // expected-error @+1 {{operand #3 of same type}}
  %0 = "vector.outerproduct"(%v, %x, %u) : (vector<4xf32>, f32, vector<2xf32>) -> vector<4xf32>
  return
}
// -----
func.func @outer_kind(%v: vector<4xf32>, %x: f32) {
  // expected-error @+1 {{unsupported outerproduct type}}
  %0 = vector.outerproduct %v, %x {kind = #vector.kind<or>} : vector<4xf32>, f32
  return
}
// -----
func.func @reduction(%m: vector<2x4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{is incompatible with source type}}
  %0 = vector.multi_reduction <add>, %m, %u [0] : vector<2x4xf32> to vector<2xf32>
  return
}
// -----
func.func @scan_dim(%m: vector<2x4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{has to be less than 2}}
  %0:2 = vector.scan <add>, %m, %u {inclusive = true, reduction_dim = 2} : vector<2x4xf32>, vector<2xf32>
  return
}
// -----
func.func @scan_rank(%m: vector<2x4xf32>, %z: vector<f32>) {
  // expected-error @+1 {{rank 0 has to be equal to 1}}
  %0:2 = vector.scan <add>, %m, %z {inclusive = true, reduction_dim = 0} : vector<2x4xf32>, vector<f32>
  return
}
// -----
func.func @scan_shape(%m: vector<2x4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{incompatible input/initial value shapes}}
  %0:2 = vector.scan <add>, %m, %u {inclusive = true, reduction_dim = 0} : vector<2x4xf32>, vector<2xf32>
  return
}
// -----
func.func @scan_kind(%m: vector<2x4xf32>, %u: vector<2xf32>) {
  // expected-error @+1 {{for kind 'and'}}
  %0:2 = vector.scan <and>, %m, %u {inclusive = true, reduction_dim = 1} : vector<2x4xf32>, vector<2xf32>
  return
}
// -----
func.func @expand(%b: memref<8x8xf32>, %i: index, %on: vector<4xi1>, %u: vector<2xf32>) {
  // expected-error @+1 {{result dim to match mask dim}}
  %0 = vector.expandload %b[%i, %i], %on, %u : memref<8x8xf32>, vector<4xi1>, vector<2xf32> into vector<2xf32>
  return
}
// -----
func.func @compress(%b: memref<8x8xf32>, %i: index, %on: vector<4xi1>, %v: vector<4xf32>) {
  // expected-error @+1 {{requires 2 indices}}
  vector.compressstore %b[%i], %on, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
  return
}
// -----
func.func @read_types(%b: memref<8x8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{requires two types}}
  %0 = vector.transfer_read %b[%i, %i], %x : memref<8x8xf32>
  return
}
// -----
func.func @read_vector(%b: memref<8x8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{requires vector type}}
  %0 = vector.transfer_read %b[%i, %i], %x : memref<8x8xf32>, f32
  return
}
// -----
func.func @read_unranked(%any: tensor<*xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{requires memref or ranked tensor type}}
  %0 = vector.transfer_read %any[%i], %x : tensor<*xf32>, vector<4xf32>
  return
}
// -----
func.func @read_default_map(%t: tensor<8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{expected a custom permutation_map}}
  %0 = vector.transfer_read %t[%i], %x : tensor<8xf32>, vector<2x4xf32>
  return
}
// -----
func.func @read_indices(%b: memref<8x8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{requires 2 indices}}
  %0 = vector.transfer_read %b[%i], %x : memref<8x8xf32>, vector<4xf32>
  return
}
// -----
func.func @read_masked(%b: memref<8x8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{masked attribute has been removed}}
  %0 = vector.transfer_read %b[%i, %i], %x {masked} : memref<8x8xf32>, vector<4xf32>
  return
}
// -----
func.func @read_width(%b: memref<8x8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{integral multiple of the bitwidth}}
  %0 = vector.transfer_read %b[%i, %i], %x : memref<8x8xf32>, vector<3xi8>
  return
}
// -----
func.func @read_element_rank(%rows: memref<2xvector<4xf32>>, %i: index, %v: vector<4xf32>) {
  // expected-error @+1 {{vector element and vector result ranks to match}}
  %0 = vector.transfer_read %rows[%i], %v {permutation_map = affine_map<(i) -> ()>} : memref<2xvector<4xf32>>, vector<i128>
  return
}
// -----
func.func @read_results(%b: memref<8x8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{result dims of the same rank}}
  %0 = vector.transfer_read %b[%i, %i], %x {permutation_map = affine_map<(i, j) -> (i, j)>} : memref<8x8xf32>, vector<4xf32>
  return
}
// -----
func.func @read_symbols(%b: memref<8x8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{without symbols}}
  %0 = vector.transfer_read %b[%i, %i], %x {permutation_map = affine_map<(i, j)[s] -> (j)>} : memref<8x8xf32>, vector<4xf32>
  return
}
// -----
func.func @read_inputs(%b: memref<8x8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{input dims of the same rank}}
  %0 = vector.transfer_read %b[%i, %i], %x {permutation_map = affine_map<(i) -> (i)>} : memref<8x8xf32>, vector<4xf32>
  return
}
// -----
func.func @read_sum(%b: memref<8x8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{projected permutation_map}}
  %0 = vector.transfer_read %b[%i, %i], %x {permutation_map = affine_map<(i, j) -> (i + j)>} : memref<8x8xf32>, vector<4xf32>
  return
}
// -----
func.func @read_twice(%b: memref<8x8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{used more than once}}
  %0 = vector.transfer_read %b[%i, %i], %x {permutation_map = affine_map<(i, j) -> (i, i)>} : memref<8x8xf32>, vector<2x4xf32>
  return
}
// -----
func.func @read_flags(%b: memref<8x8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{vs inBounds of size: 2}}
  %0 = vector.transfer_read %b[%i, %i], %x {in_bounds = [true, true]} : memref<8x8xf32>, vector<4xf32>
  return
}
// -----
func.func @read_mask_of_rows(%rows: memref<2xvector<4xf32>>, %i: index, %v: vector<4xf32>, %on: vector<4xi1>) {
  // expected-error @+1 {{masks with vector element type}}
  %0 = vector.transfer_read %rows[%i], %v, %on : memref<2xvector<4xf32>>, vector<4x4xf32>
  return
}
// -----
func.func @read_mask(%t: tensor<8xf32>, %i: index, %x: f32, %on: vector<4xi1>) {
  // expected-error @+1 {{inferred mask type}}
  %0 = "vector.transfer_read"(%t, %i, %x, %on) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 1, 1>, permutation_map = affine_map<(i) -> (i)>}> : (tensor<8xf32>, index, f32, vector<4xi1>) -> vector<2xf32>
  return
}
// -----
func.func @read_padding(%t: tensor<8xf32>, %i: index, %n: i32) {
  // expected-error @+1 {{padding and source of the same elemental type}}
  %0 = "vector.transfer_read"(%t, %i, %n) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = affine_map<(i) -> (i)>}> : (tensor<8xf32>, index, i32) -> vector<2xf32>
  return
}
// -----
func.func @write_broadcast(%v: vector<4xf32>, %b: memref<8x8xf32>, %i: index) {
  // expected-error @+1 {{should not have broadcast dimensions}}
  vector.transfer_write %v, %b[%i, %i] {permutation_map = affine_map<(i, j) -> (0)>} : vector<4xf32>, memref<8x8xf32>
  return
}
// -----
func.func @write_result(%v: vector<4xf32>, %t: tensor<8xf32>, %i: index) {
  // expected-error @+1 {{a result of the type of its base}}
  "vector.transfer_write"(%v, %t, %i) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = affine_map<(i) -> (i)>}> : (vector<4xf32>, tensor<8xf32>, index) -> ()
  return
}
// -----
func.func @mask_two_ops(%on: vector<4xi1>, %v: vector<4xf32>) {
  // expected-error @+1 {{only one operation to mask}}
  %0 = vector.mask %on { vector.reduction <add>, %v : vector<4xf32> into f32 vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return
}
// -----
func.func @mask_count(%on: vector<4xi1>, %v: vector<4xf32>) {
  // expected-error @+1 {{number of results to match}}
  vector.mask %on { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1>
  return
}
// -----
func.func @mask_result(%on: vector<4xi1>, %v: vector<4xf32>) {
  // expected-error @+1 {{result type to match}}
  %0 = vector.mask %on { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> i32
  return
}
// -----
func.func @mask_other_op(%on: vector<4xi1>, %v: vector<4xf32>) {
  // expected-error @+1 {{expects a MaskableOpInterface}}
  %0 = vector.mask %on { arith.negf %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return
}
// -----
func.func @mask_yield(%on: vector<4xi1>, %v: vector<4xf32>, %x: f32) {
  // expected-error @+1 {{values returned by the terminator}}
  %0 = vector.mask %on { vector.reduction <add>, %v : vector<4xf32> into f32 vector.yield %x : f32 } : vector<4xi1> -> f32
  return
}
// -----
func.func @mask_shape(%on: vector<4xi1>, %s: vector<[4]xf32>) {
  // expected-error @+1 {{expects a 'vector<[4]xi1>' mask}}
  %0 = vector.mask %on { vector.reduction <add>, %s : vector<[4]xf32> into f32 } : vector<4xi1> -> f32
  return
}
// -----
func.func @mask_passthru(%on: vector<4xi1>, %x: f32, %v: vector<4xf32>) {
  // expected-error @+1 {{doesn't expect a passthru}}
  %0 = vector.mask %on, %x { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return
}
// -----
func.func @mask_no_result(%on: vector<4xi1>, %x: f32) {
  // expected-error @+1 {{a result if passthru operand is provided}}
  vector.mask %on, %x { } : vector<4xi1>
  return
}
