// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @broadcast_element(%f: f32) {
  // expected-error @+1 {{source operand and result have same element type}}
  %0 = vector.broadcast %f : f32 to vector<4xi8>
  return
}

// -----

func.func @broadcast_rank(%mat: vector<2x4xi8>) {
  // expected-error @+1 {{source rank higher than destination rank}}
  %0 = vector.broadcast %mat : vector<2x4xi8> to vector<4xi8>
  return
}

// -----

func.func @broadcast_size(%v: vector<4xi8>) {
  // expected-error @+1 {{dimension mismatch (4 vs. [4])}}
  %0 = vector.broadcast %v : vector<4xi8> to vector<[4]xi8>
  return
}

// -----

func.func @broadcast_tensor(%t: tensor<?xi8>) {
  // expected-error @+1 {{source type is not a vector}}
  %0 = vector.broadcast %t : tensor<?xi8> to vector<4xi8>
  return
}

// -----

func.func @extract_depth(%v: vector<4xi8>) {
  // expected-error @+1 {{expected position attribute of rank no greater than vector rank}}
  %0 = vector.extract %v[0, 0] : i8 from vector<4xi8>
  return
}

// -----

func.func @extract_bounds(%v: vector<4xi8>) {
  // expected-error @+1 {{expected position attribute #1 to be a non-negative integer smaller than the corresponding vector dimension or poison (-1)}}
  %0 = vector.extract %v[4] : i8 from vector<4xi8>
  return
}

// -----

func.func @extract_rank_zero(%v: vector<4xi8>) {
  // expected-error @+1 {{expected a scalar instead of a 0-d vector as the result type}}
  %0 = vector.extract %v[0] : vector<i8> from vector<4xi8>
  return
}

// -----

func.func @extract_type(%mat: vector<2x4xi8>) {
  // expected-error @+1 {{are incompatible with return type(s) of operation}}
  %0 = vector.extract %mat[0] : i8 from vector<2x4xi8>
  return
}

// -----

func.func @extract_missing_operand(%i: index, %v: vector<4xi8>) {
  // expected-error @+1 {{mismatch between dynamic and static positions}}
  %0 = "vector.extract"(%v, %i) <{static_position = array<i64: 0>}> : (vector<4xi8>, index) -> i8
  return
}

// -----

func.func @insert_depth(%x: i8, %v: vector<4xi8>) {
  // expected-error @+1 {{expected position attribute of rank no greater than dest vector rank}}
  %0 = vector.insert %x, %v[0, 0] : i8 into vector<4xi8>
  return
}

// -----

func.func @insert_row_rank(%v: vector<4xi8>, %mat: vector<2x4xi8>) {
  // expected-error @+1 {{expected position attribute rank + source rank to match dest vector rank}}
  %0 = vector.insert %v, %mat[0, 0] : vector<4xi8> into vector<2x4xi8>
  return
}

// -----

func.func @insert_scalar_rank(%x: i8, %mat: vector<2x4xi8>) {
  // expected-error @+1 {{expected position attribute rank to match the dest vector rank}}
  %0 = vector.insert %x, %mat[0] : i8 into vector<2x4xi8>
  return
}

// -----

func.func @insert_rank_zero(%v: vector<4xi8>, %zd: vector<i8>) {
  // expected-error @+1 {{expected a scalar instead of a 0-d vector as the source operand}}
  %0 = vector.insert %zd, %v[0] : vector<i8> into vector<4xi8>
  return
}

// -----

func.func @insert_bounds(%x: i8, %v: vector<4xi8>) {
  // expected-error @+1 {{smaller than the corresponding dest vector dimension}}
  %0 = vector.insert %x, %v[-2] : i8 into vector<4xi8>
  return
}

// -----

func.func @too_few_elements(%x: i8) {
  // expected-error @+1 {{matches 'elements' element count and types}}
  %0 = vector.from_elements %x : vector<4xi8>
  return
}

// -----

func.func @element_types(%x: i8, %f: f32) {
  // expected-error @+1 {{matches 'elements' element count and types}}
  %0 = "vector.from_elements"(%x, %f) : (i8, f32) -> vector<2xi8>
  return
}

// -----

func.func @shuffle_rank(%v: vector<4xi8>, %mat: vector<2x4xi8>) {
  // expected-error @+1 {{rank mismatch}}
  %0 = vector.shuffle %v, %mat[0] : vector<4xi8>, vector<2x4xi8>
  return
}

// -----

func.func @shuffle_rows(%mat: vector<2x4xi8>, %a: vector<2x3xi8>) {
  // expected-error @+1 {{dimension mismatch}}
  %0 = vector.shuffle %a, %mat[0] : vector<2x3xi8>, vector<2x4xi8>
  return
}

// -----

func.func @shuffle_nothing(%v: vector<4xi8>) {
  // expected-error @+1 {{invalid mask length}}
  %0 = "vector.shuffle"(%v, %v) <{mask = array<i64>}> : (vector<4xi8>, vector<4xi8>) -> vector<4xi8>
  return
}

// -----

func.func @shuffle_length(%v: vector<4xi8>) {
  // expected-error @+1 {{inferred type(s) 'vector<1xi8>' are incompatible}}
  %0 = "vector.shuffle"(%v, %v) <{mask = array<i64: 0>}> : (vector<4xi8>, vector<4xi8>) -> vector<4xi8>
  return
}

// -----

func.func @shuffle_bounds(%v: vector<4xi8>, %u: vector<4xi8>) {
  // expected-error @+1 {{mask index #2 out of range}}
  %0 = vector.shuffle %v, %u[0, 8] : vector<4xi8>, vector<4xi8>
  return
}

// -----

func.func @reduction_rank(%mat: vector<2x4xi8>) {
  // expected-error @+1 {{unsupported reduction rank: 2}}
  %0 = vector.reduction <add>, %mat : vector<2x4xi8> into i8
  return
}

// -----

func.func @reduction_kind(%vf: vector<4xf32>) {
  // expected-error @+1 {{unsupported reduction type ''f32'' for kind 'xor'}}
  %0 = vector.reduction <xor>, %vf : vector<4xf32> into f32
  return
}

// -----

func.func @integer_fma(%v: vector<4xi8>) {
  // expected-error @+1 {{must be vector of floating-point values}}
  %0 = vector.fma %v, %v, %v : vector<4xi8>
  return
}

// -----

func.func @step_rank() {
  // expected-error @+1 {{must be vector of index values of ranks 1}}
  %0 = vector.step : vector<2x2xindex>
  return
}

// -----

func.func @mask_rank() {
  // expected-error @+1 {{must specify array attr of size equal vector result rank}}
  %0 = vector.constant_mask [1, 1] : vector<4xi1>
  return
}

// -----

func.func @mask_bounds() {
  // expected-error @+1 {{array attr of size out of bounds of vector result dimension size}}
  %0 = vector.constant_mask [5] : vector<4xi1>
  return
}

// -----

func.func @mask_scalable() {
  // expected-error @+1 {{only supports 'none set' or 'all set' scalable dimensions}}
  %0 = vector.constant_mask [2] : vector<[4]xi1>
  return
}

// -----

func.func @mask_partly_zero() {
  // expected-error @+1 {{expected all mask dim sizes to be zeros}}
  %0 = vector.constant_mask [0, 1] : vector<2x2xi1>
  return
}

// -----

func.func @mask_rank_zero_length() {
  // expected-error @+1 {{array attr must have length 1 for 0-D vectors}}
  %0 = vector.constant_mask [] : vector<i1>
  return
}

// -----

func.func @mask_rank_zero_bound() {
  // expected-error @+1 {{mask dim size must be either 0 or 1 for 0-D vectors}}
  %0 = vector.constant_mask [2] : vector<i1>
  return
}

// -----

func.func @mask_operands(%i: index, %j: index) {
  // expected-error @+1 {{must specify an operand for each result vector dimension}}
  %0 = vector.create_mask %i, %j : vector<4xi1>
  return
}

// -----

func.func @mask_rank_zero_operands() {
  // expected-error @+1 {{must specify exactly one operand for 0-D create_mask}}
  %0 = vector.create_mask : vector<i1>
  return
}

// -----

func.func @print_both(%x: i8) {
  // expected-error @+1 {{are not set when printing strings}}
  vector.print %x : i8 str "a"
  return
}

// -----

func.func @print_twice() {
  // expected-error @+1 {{`str` clause can appear at most once}}
  vector.print str "a" str "b"
  return
}

// -----

func.func @load_gaps(%i: index, %gaps: memref<16xf32, strided<[2]>>) {
  // expected-error @+1 {{most minor memref dim must have unit stride}}
  %0 = vector.load %gaps[%i] : memref<16xf32, strided<[2]>>, vector<4xf32>
  return
}

// -----

func.func @load_rank(%i: index, %m: memref<16xf32>) {
  // expected-error @+1 {{destination memref has lower rank than the result vector}}
  %0 = vector.load %m[%i] : memref<16xf32>, vector<2x2xf32>
  return
}

// -----

func.func @load_element(%i: index, %m: memref<16xf32>) {
  // expected-error @+1 {{base and result element types should match}}
  %0 = vector.load %m[%i] : memref<16xf32>, vector<4xi8>
  return
}

// -----

func.func @load_vectors(%i: index, %a: memref<2xvector<4xf32>>) {
  // expected-error @+1 {{base memref and result vector types should match}}
  %0 = vector.load %a[%i] : memref<2xvector<4xf32>>, vector<2xf32>
  return
}

// -----

func.func @load_indices(%m: memref<16xf32>) {
  // expected-error @+1 {{requires 1 indices}}
  %0 = vector.load %m[] : memref<16xf32>, vector<4xf32>
  return
}

// -----

func.func @load_alignment(%i: index, %m: memref<16xf32>) {
  // expected-error @+1 {{power of two}}
  %0 = vector.load %m[%i] {alignment = 3} : memref<16xf32>, vector<4xf32>
  return
}

// -----

func.func @store_rank(%i: index, %mat: vector<2x4xi8>, %m: memref<16xf32>) {
  // expected-error @+1 {{source memref has lower rank than the vector to store}}
  vector.store %mat, %m[%i] : memref<16xf32>, vector<2x4xi8>
  return
}

// -----

func.func @store_element(%i: index, %v: vector<4xi8>, %m: memref<16xf32>) {
  // expected-error @+1 {{base and valueToStore element type should match}}
  vector.store %v, %m[%i] : memref<16xf32>, vector<4xi8>
  return
}

// -----

func.func @masked_element(%i: index, %v: vector<4xi8>, %k: vector<4xi1>, %m: memref<16xf32>) {
  // expected-error @+1 {{base and result element type should match}}
  %0 = vector.maskedload %m[%i], %k, %v : memref<16xf32>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  return
}

// -----

func.func @masked_shape(%i: index, %k: vector<4xi1>, %m: memref<16xf32>, %one: vector<1xf32>) {
  // expected-error @+1 {{expected result shape to match mask shape}}
  %0 = vector.maskedload %m[%i], %k, %one : memref<16xf32>, vector<4xi1>, vector<1xf32> into vector<1xf32>
  return
}

// -----

func.func @masked_pass_thru(%i: index, %v: vector<4xi8>, %k: vector<4xi1>, %m: memref<16xf32>) {
  // expected-error @+1 {{expected pass_thru of same type as result type}}
  %0 = vector.maskedload %m[%i], %k, %v : memref<16xf32>, vector<4xi1>, vector<4xi8> into vector<4xf32>
  return
}

// -----

func.func @masked_store_shape(%i: index, %k: vector<4xi1>, %m: memref<16xf32>, %one: vector<1xf32>) {
  // expected-error @+1 {{expected valueToStore shape to match mask shape}}
  vector.maskedstore %m[%i], %k, %one : memref<16xf32>, vector<4xi1>, vector<1xf32>
  return
}

// -----

func.func @gather_unranked(%k: vector<4xi1>, %vf: vector<4xf32>, %vi: vector<4xi32>, %a: tensor<*xf32>) {
  // expected-error @+1 {{requires base to be a memref or ranked tensor type}}
  %0 = vector.gather %a[][%vi], %k, %vf : tensor<*xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @gather_indices(%i: index, %k: vector<4xi1>, %vf: vector<4xf32>, %mat: vector<2x4xi8>, %m: memref<16xf32>) {
  // expected-error @+1 {{expected result dim to match indices dim}}
  %0 = vector.gather %m[%i][%mat], %k, %vf : memref<16xf32>, vector<2x4xi8>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @scatter_mask(%i: index, %vf: vector<4xf32>, %vi: vector<4xi32>, %m: memref<16xf32>, %a: vector<2xi1>) {
  // expected-error @+1 {{expected valueToStore dim to match mask dim}}
  vector.scatter %m[%i][%vi], %a, %vf : memref<16xf32>, vector<4xi32>, vector<2xi1>, vector<4xf32>
  return
}
