// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @f(%i: index) {
  // expected-error @below {{dimension or symbol index mismatch}}
  %0 = affine.apply affine_map<(d0) -> (d0)>()[%i]
  return
}

// -----

func.func @f() {
  // expected-error @below {{operand count and affine map dimension and symbol count must match}}
  %0 = "affine.apply"() <{map = affine_map<(d0) -> (d0)>}> : () -> index
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{mapping must produce one value}}
  %0 = affine.apply affine_map<(d0) -> (d0, d0)>(%i)
  return
}

// -----

func.func @f() {
  affine.for %j = 0 to 4 {
    // expected-error @below {{dimensional operand cannot be used as a symbol}}
    %0 = affine.apply affine_map<()[s0] -> (s0)>()[%j]
  }
  return
}

// -----

func.func @f() {
  // expected-error @below {{operand count and affine map dimension and symbol count must match}}
  %0 = affine.min affine_map<(d0) -> (d0)>()
  return
}

// -----

func.func @f() {
  // expected-error @below {{affine map expect at least one result}}
  %0 = affine.max affine_map<() -> ()>()
  return
}

// -----

func.func @f() {
  // expected-error @below {{lower loop bound affine map with multiple results requires 'max' prefix}}
  affine.for %j = affine_map<() -> (0, 1)>() to 4 {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{upper loop bound affine map with multiple results requires 'min' prefix}}
  affine.for %j = 0 to affine_map<() -> (0, 1)>() {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{dim operand count and affine map dim count must match}}
  affine.for %j = 0 to affine_map<(d0) -> (d0)>() {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{symbol operand count and affine map symbol count must match}}
  affine.for %j = 0 to affine_map<()[s0] -> (s0)>() {}
  return
}

// -----

func.func @f(%i: index, %n: index) {
  // expected-error @below {{expected only one loop bound operand}}
  affine.for %j = 0 to %i, %n {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected valid affine map representation for loop bounds}}
  affine.for %j = 0 to "four" {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected step to be representable as a positive signed integer}}
  affine.for %j = 0 to 4 step -1 {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected step to be representable as a positive signed integer}}
  affine.for %j = 0 to 4 step 0 {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected upper bound map to have at least one result}}
  affine.for %j = 0 to affine_map<() -> ()>() {}
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{mismatch between the number of loop-carried values and results}}
  affine.for %j = 0 to 4 iter_args(%y = %x) {}
  return
}

// -----

func.func @f() {
  affine.for %j = 0 to 4 {
    // expected-error @below {{operand cannot be used as a symbol}}
    affine.for %l = 0 to %j {}
  }
  return
}

// -----

func.func @f(%i: index, %n: index) {
  affine.for %j = 0 to 4 {
    %0 = arith.divsi %i, %n : index
    // expected-error @below {{operand cannot be used as a symbol}}
    affine.for %l = 0 to %0 {}
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  affine.for %j = 0 to 4 {
    %0 = arith.addi %j, %j : index
    // expected-error @below {{operand cannot be used as a dimension id}}
    %1 = affine.load %a[%0] : memref<4xf32>
  }
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected body to have a single index argument for the induction variable}}
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, upperBoundMap = affine_map<() -> (4)>, step = 1 : index, operandSegmentSizes = array<i32: 0, 0, 0>}> ({
  ^bb0(%j: i32):
    affine.yield
  }) : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected step to be representable as a positive signed integer}}
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, upperBoundMap = affine_map<() -> (4)>, step = -2 : index, operandSegmentSizes = array<i32: 0, 0, 0>}> ({
  ^bb0(%j: index):
    affine.yield
  }) : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected an operand for each input of the upper bound map}}
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, upperBoundMap = affine_map<(d0) -> (d0)>, step = 1 : index, operandSegmentSizes = array<i32: 0, 0, 0>}> ({
  ^bb0(%j: index):
    affine.yield
  }) : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{different number of inits and region iter_args: 0 != 1}}
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, upperBoundMap = affine_map<() -> (4)>, step = 1 : index, operandSegmentSizes = array<i32: 0, 0, 0>}> ({
  ^bb0(%j: index, %y: f32):
    affine.yield
  }) : () -> ()
  return
}

// -----

func.func @f(%x: f32) {
  %0 = affine.for %j = 0 to 4 iter_args(%y = %x) -> f32 {
    // expected-error @below {{parent of yield must have same number of results as the yield operands}}
    affine.yield
  }
  return
}

// -----

func.func @f(%x: f32) {
  %0 = affine.for %j = 0 to 4 iter_args(%y = %x) -> f32 {
    // expected-error @below {{types mismatch between yield op and its parent}}
    affine.yield %j : index
  }
  return
}

// -----

func.func @stray() {
  // expected-error @below {{only terminates affine.if/for/parallel regions}}
  affine.yield
}

// -----

func.func @f() {
  // expected-error @below {{dim operand count and integer set dim count must match}}
  affine.if affine_set<(d0) : (d0 == 0)>() {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{symbol operand count and integer set symbol count must match}}
  affine.if affine_set<()[s0] : (s0 == 0)>() {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{operand count and condition integer set dimension and symbol count must match}}
  "affine.if"() <{condition = affine_set<(d0) : (d0 == 0)>}> ({
    affine.yield
  }, {}) : () -> ()
  return
}

// -----

func.func @f(%i: index, %x: f32) {
  // expected-error @below {{along control flow edge from parent to parent: region branch point has 0 operands, but region successor needs 1 inputs}}
  %0 = affine.if affine_set<(d0) : (d0 == 0)>(%i) -> f32 {
    affine.yield %x : f32
  }
  return
}

// -----

func.func @f() {
  // expected-error @below {{the number of region arguments (2) and the number of map groups for lower (1) and upper bound (1), and the number of steps (2) must all match}}
  affine.parallel (%j, %l) = (0) to (4) {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @below {{steps must be constant integers}}
  affine.parallel (%j) = (0) to (4) step (%n) {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected steps to be positive}}
  affine.parallel (%j) = (0) to (4) step (0) {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected upper bound map to have at least one result}}
  affine.parallel (%j) = (0) to (min()) {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{invalid reduction value: "sum"}}
  affine.parallel (%j) = (0) to (4) reduce ("sum") {}
  return
}

// -----

func.func @f() {
  // expected-error @below {{a reduction must be specified for each output}}
  affine.parallel (%j) = (0) to (4) reduce ("addf") {}
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{result type cannot match reduction attribute}}
  %0 = affine.parallel (%j) = (0) to (4) reduce ("addi") -> f32 {
    affine.yield %x : f32
  }
  return
}

// -----

func.func @f() {
  affine.for %j = 0 to 4 {
    // expected-error @below {{operand cannot be used as a symbol}}
    affine.parallel (%l) = (0) to (symbol(%j)) {}
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{affine map num results must equal memref rank}}
  %0 = affine.load %a[0, 0] : memref<4xf32>
  return
}

// -----

func.func @f(%u: memref<*xf32>) {
  // expected-error @below {{invalid kind of type specified: expected builtin.memref, but found 'memref<*xf32>'}}
  %0 = affine.load %u[0] : memref<*xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{expects as many subscripts as affine map inputs}}
  %0 = "affine.load"(%a) <{map = affine_map<(d0) -> (d0)>}> : (memref<4xf32>) -> f32
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{result type must match element type of memref}}
  %0 = "affine.load"(%a) <{map = affine_map<() -> (0)>}> : (memref<4xf32>) -> i32
  return
}

// -----

func.func @f(%k: i32, %a: memref<4xf32>) {
  // expected-error @below {{value to store must have the same type as memref element type}}
  "affine.store"(%k, %a) <{map = affine_map<() -> (0)>}> : (i32, memref<4xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{requires memref and vector types of the same elemental type}}
  %0 = affine.vector_load %a[0] : memref<4xf32>, vector<4xi32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{affine.prefetch affine map num results must equal memref rank}}
  affine.prefetch %a[0, 0], read, locality<0>, data : memref<4xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{cache type has to be 'data' or 'instr'}}
  affine.prefetch %a[0], read, locality<0>, code : memref<4xf32>
  return
}

// -----

func.func @f(%n: index, %t: memref<i32>) {
  // expected-error @below {{expected two stride related operands}}
  affine.dma_start %t[], %t[], %t[], %n, %n : memref<i32>, memref<i32>, memref<i32>
  return
}

// -----

func.func @f(%n: index, %t: memref<i32>) {
  // expected-error @below {{expected three types}}
  affine.dma_start %t[], %t[], %t[], %n : memref<i32>, memref<i32>
  return
}

// -----

func.func @f(%n: index, %x: f32, %t: memref<i32>) {
  // expected-error @below {{expected DMA destination to be of memref type}}
  affine.dma_start %t[], %x[], %t[], %n : memref<i32>, f32, memref<i32>
  return
}

// -----

func.func @f(%n: index, %a: memref<4xf32>) {
  affine.for %j = 0 to 4 {
    %0 = arith.addi %j, %j : index
    // expected-error @below {{index must be a valid dimension or symbol identifier}}
    affine.dma_wait %a[%0], %n : memref<4xf32>
  }
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{should return an index for each basis element and up to one extra index}}
  %0:3 = affine.delinearize_index %i into (4) : index, index, index
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{no basis element may be statically non-positive}}
  %0:2 = affine.delinearize_index %i into (0) : index, index
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{should be passed a basis element for each index except possibly the first}}
  %0 = affine.linearize_index [%i, %i, %i] by (4) : index
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{mismatch between dynamic and static basis (kDynamic marker but no corresponding dynamic basis entry) -- this can only happen due to an incorrect fold/rewrite}}
  %0 = "affine.linearize_index"(%i) <{static_basis = array<i64: -9223372036854775808>, operandSegmentSizes = array<i32: 1, 0>}> : (index) -> index
  return
}

// -----

func.func @f(%n: index, %a: memref<4x4xf32>) {
  // expected-error @below {{expected as many subscripts as the memref has dimensions}}
  affine.dma_wait %a[0], %n : memref<4x4xf32>
  return
}
