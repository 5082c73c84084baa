// RUN: xopt %s --canonicalize --mlir-print-local-scope | FileCheck %s

// CHECK: memref.global "private" constant @table : memref<2x2xi32>
memref.global "private" constant @table : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>

// CHECK: memref.global "private" @variable : memref<i32> = dense<1>
memref.global "private" @variable : memref<i32> = dense<1>

// CHECK-LABEL: func.func @composed_into_accesses(
// CHECK-NEXT: affine.for %arg2 = 0 to %arg1 {
// CHECK-NEXT:   %0 = affine.load %arg0[%arg2 + symbol(%arg1) + 3] : memref<16xf32>
// CHECK-NEXT:   affine.store %0, %arg0[3] : memref<16xf32>
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @composed_into_accesses(%a: memref<16xf32>, %n: index) {
  %c3 = arith.constant 3 : index
  %b = memref.cast %a : memref<16xf32> to memref<?xf32>
  affine.for %i = 0 to %n {
    %j = affine.apply affine_map<(d0, d1) -> (d0 * 2 + d1)>(%i, %c3)
    %x = affine.load %b[%j - %i + %n] : memref<?xf32>
    affine.store %x, %b[%j - %i * 2] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: func.func @constants_round_mathematically(
// CHECK-NEXT: %c-4 = arith.constant -4 : index
// CHECK-NEXT: %c-3 = arith.constant -3 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: return %c-4, %c-3, %c1 : index, index, index
func.func @constants_round_mathematically() -> (index, index, index) {
  %x = arith.constant -7 : index
  %0 = affine.apply affine_map<(d0) -> (d0 floordiv 2)>(%x)
  %1 = affine.apply affine_map<(d0) -> (d0 ceildiv 2)>(%x)
  %2 = affine.apply affine_map<(d0) -> (d0 mod 4)>(%x)
  return %0, %1, %2 : index, index, index
}

// CHECK-LABEL: func.func @division_by_zero(
// CHECK-NEXT: %0 = ub.poison : index
// CHECK-NEXT: return %0 : index
func.func @division_by_zero() -> index {
  %c0 = arith.constant 0 : index
  %0 = affine.apply affine_map<()[s0] -> (1 floordiv s0)>()[%c0]
  return %0 : index
}

// CHECK-LABEL: func.func @division_by_a_symbol(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 + 2)>()[%arg0]
// CHECK-NEXT: %1 = affine.apply affine_map<()[s0] -> ((s0 + s0 floordiv 8) ceildiv s0)>()[%arg1]
// CHECK-NEXT: return %0, %c0, %1 : index, index, index
func.func @division_by_a_symbol(%m: index, %n: index) -> (index, index, index) {
  %0 = affine.apply affine_map<()[s0, s1] -> ((s0 * s1 + s1 * 2) floordiv s1)>()[%m, %n]
  %1 = affine.apply affine_map<()[s0, s1] -> ((s0 - s0 mod s1) mod s1)>()[%m, %n]
  %2 = affine.apply affine_map<()[s0] -> ((s0 floordiv 8 + s0) ceildiv s0)>()[%n]
  return %0, %1, %2 : index, index, index
}

// CHECK-LABEL: func.func @loop_bounds_settle_divisions(
// CHECK-NEXT: affine.for %arg3 = 0 to %arg2 step 8 {
// CHECK-NEXT:   affine.for %arg4 = 0 to 8 {
// CHECK-NEXT:     affine.store %arg1, %arg0[%arg3 floordiv 8, 0, %arg4] : memref<?x?x?xf32>
// CHECK-NEXT:   }
// CHECK-NEXT:   affine.for %arg4 = 0 to 9 {
// CHECK-NEXT:     affine.store %arg1, %arg0[(%arg3 + %arg4) floordiv 8, %arg3 mod 16, %arg4 mod 8] : memref<?x?x?xf32>
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @loop_bounds_settle_divisions(%a: memref<?x?x?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to %n step 8 {
    affine.for %j = 0 to 8 {
      affine.store %x, %a[(%i + %j) floordiv 8, %i mod 4, %j mod 8] : memref<?x?x?xf32>
    }
    affine.for %j = 0 to 9 {
      affine.store %x, %a[(%i + %j) floordiv 8, %i mod 16, %j mod 8] : memref<?x?x?xf32>
    }
  }
  return
}

// CHECK-LABEL: func.func @symbol_becomes_a_counter(
// CHECK-NEXT: affine.for %arg1 = 0 to %arg0 {
// CHECK-NEXT:   %0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%arg1)
// CHECK-NEXT:   %1 = arith.muli %arg1, %arg1 : index
// CHECK-NEXT:   vector.print %0 : index
// CHECK-NEXT:   vector.print %1 : index
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @symbol_becomes_a_counter(%n: index) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to %n {
    %k = arith.addi %i, %c0 : index
    %0 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%k]
    %1 = affine.apply affine_map<(d0)[s0] -> (d0 * s0)>(%i)[%k]
    vector.print %0 : index
    vector.print %1 : index
  }
  return
}

// CHECK-LABEL: func.func @nested_extremes(
// CHECK-NEXT: %0 = affine.min affine_map<()[s0] -> (8, s0)>()[%arg0]
// CHECK-NEXT: %1 = affine.min affine_map<()[s0, s1] -> (8, s1, s0)>()[%arg1, %arg0]
// CHECK-NEXT: %2 = affine.max affine_map<()[s0, s1] -> (s1, s0)>()[%0, %arg1]
// CHECK-NEXT: return %1, %2 : index, index
func.func @nested_extremes(%m: index, %n: index) -> (index, index) {
  %0 = affine.min affine_map<()[s0] -> (s0, 8, s0)>()[%m]
  %1 = affine.min affine_map<()[s0, s1] -> (s0, s1, 16)>()[%0, %n]
  %2 = affine.max affine_map<()[s0, s1] -> (s0, s1)>()[%0, %n]
  return %1, %2 : index, index
}

// CHECK-LABEL: func.func @extreme_of_one(
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 + 2)>()[%arg0]
// CHECK-NEXT: return %0 : index
func.func @extreme_of_one(%n: index) -> index {
  %0 = affine.max affine_map<()[s0] -> (s0 + 1, s0 + 2)>()[%n]
  return %0 : index
}

// CHECK-LABEL: func.func @loads_of_globals(
// CHECK-NEXT: %c3_i32 = arith.constant 3 : i32
// CHECK-NEXT: %0 = memref.get_global @table : memref<2x2xi32>
// CHECK-NEXT: %1 = memref.get_global @variable : memref<i32>
// CHECK-NEXT: %2 = affine.load %0[0, 2] : memref<2x2xi32>
// CHECK-NEXT: %3 = affine.load %1[] : memref<i32>
// CHECK-NEXT: return %c3_i32, %2, %3 : i32, i32, i32
func.func @loads_of_globals() -> (i32, i32, i32) {
  %a = memref.get_global @table : memref<2x2xi32>
  %b = memref.get_global @variable : memref<i32>
  %0 = affine.load %a[1, 0] : memref<2x2xi32>
  %1 = affine.load %a[0, 2] : memref<2x2xi32>
  %2 = affine.load %b[] : memref<i32>
  return %0, %1, %2 : i32, i32, i32
}
