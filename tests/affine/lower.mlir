// RUN: xopt %s --lower-affine | FileCheck %s

// CHECK-LABEL: func.func @loop(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = arith.maxsi %arg1, %c0 : index
// CHECK-NEXT: %c8 = arith.constant 8 : index
// CHECK-NEXT: %1 = arith.minsi %arg1, %c8 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %2 = scf.for %arg3 = %0 to %1 step %c2 iter_args(%arg4 = %arg2) -> (f32) {
// CHECK-NEXT:   %c1 = arith.constant 1 : index
// CHECK-NEXT:   %3 = arith.addi %arg3, %c1 : index
// CHECK-NEXT:   %4 = memref.load %arg0[%3] : memref<?xf32>
// CHECK-NEXT:   memref.store %arg4, %arg0[%arg3] : memref<?xf32>
// CHECK-NEXT:   scf.yield %4 : f32
// CHECK-NEXT: }
// CHECK-NEXT: return %2 : f32
func.func @loop(%a: memref<?xf32>, %n: index, %x: f32) -> f32 {
  %s = affine.for %i = max affine_map<()[s0] -> (s0, 0)>()[%n] to min affine_map<()[s0] -> (s0, 8)>()[%n] step 2 iter_args(%t = %x) -> f32 {
    %y = affine.load %a[%i + 1] : memref<?xf32>
    affine.store %t, %a[%i] : memref<?xf32>
    affine.yield %y : f32
  }
  return %s : f32
}

// CHECK-LABEL: func.func @condition(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = arith.cmpi sge, %arg0, %c0 : index
// CHECK-NEXT: %1 = arith.cmpi eq, %arg1, %c0 : index
// CHECK-NEXT: %2 = arith.andi %0, %1 : i1
// CHECK-NEXT: %3 = scf.if %2 -> (index) {
// CHECK-NEXT:   scf.yield %arg0 : index
// CHECK-NEXT: } else {
// CHECK-NEXT:   scf.yield %arg1 : index
// CHECK-NEXT: }
// CHECK-NEXT: return %3 : index
func.func @condition(%i: index, %n: index) -> index {
  %0 = affine.if affine_set<(d0)[s0] : (d0 >= 0, s0 == 0)>(%i)[%n] -> index {
    affine.yield %i : index
  } else {
    affine.yield %n : index
  }
  return %0 : index
}

// CHECK-LABEL: func.func @reduction(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c1_i32 = arith.constant 1 : i32
// CHECK-NEXT: %0 = scf.parallel (%arg2) = (%c0) to (%arg0) step (%c1) init (%c1_i32) -> i32 {
// CHECK-NEXT:   scf.reduce(%arg1 : i32) {
// CHECK-NEXT:   ^bb0(%arg3: i32, %arg4: i32):
// CHECK-NEXT:     %1 = arith.muli %arg3, %arg4 : i32
// CHECK-NEXT:     scf.reduce.return %1 : i32
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : i32
func.func @reduction(%n: index, %x: i32) -> i32 {
  %0 = affine.parallel (%i) = (0) to (%n) reduce ("muli") -> i32 {
    affine.yield %x : i32
  }
  return %0 : i32
}

// CHECK-LABEL: func.func @no_dimensions(
// CHECK-NEXT: vector.print %arg0 : i32
// CHECK-NEXT: return
func.func @no_dimensions(%x: i32) {
  affine.parallel () = () to () {
    vector.print %x : i32
  }
  return
}

// CHECK-LABEL: func.func @remainder(
// CHECK-NEXT: %c7 = arith.constant 7 : index
// CHECK-NEXT: %0 = arith.remsi %arg0, %c7 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %1 = arith.cmpi slt, %0, %c0 : index
// CHECK-NEXT: %2 = arith.addi %0, %c7 : index
// CHECK-NEXT: %3 = arith.select %1, %2, %0 : index
// CHECK-NEXT: return %3 : index
func.func @remainder(%i: index) -> index {
  %0 = affine.apply affine_map<(d0) -> (d0 mod 7)>(%i)
  return %0 : index
}

// CHECK-LABEL: func.func @rounding_down(
// CHECK-NEXT: %c7 = arith.constant 7 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c-1 = arith.constant -1 : index
// CHECK-NEXT: %0 = arith.cmpi slt, %arg0, %c0 : index
// CHECK-NEXT: %1 = arith.subi %c-1, %arg0 : index
// CHECK-NEXT: %2 = arith.select %0, %1, %arg0 : index
// CHECK-NEXT: %3 = arith.divsi %2, %c7 : index
// CHECK-NEXT: %4 = arith.subi %c-1, %3 : index
// CHECK-NEXT: %5 = arith.select %0, %4, %3 : index
// CHECK-NEXT: return %5 : index
func.func @rounding_down(%i: index) -> index {
  %0 = affine.apply affine_map<(d0) -> (d0 floordiv 7)>(%i)
  return %0 : index
}

// CHECK-LABEL: func.func @rounding_up_negates_nothing(
// CHECK-NEXT: %c7 = arith.constant 7 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = arith.cmpi sle, %arg0, %c0 : index
// CHECK-NEXT: %1 = arith.subi %arg0, %c1 : index
// CHECK-NEXT: %2 = arith.select %0, %arg0, %1 : index
// CHECK-NEXT: %3 = arith.divsi %2, %c7 : index
// CHECK-NEXT: %4 = arith.addi %3, %c1 : index
// CHECK-NEXT: %5 = arith.select %0, %3, %4 : index
// CHECK-NEXT: return %5 : index
func.func @rounding_up_negates_nothing(%i: index) -> index {
  %0 = affine.apply affine_map<(d0) -> (d0 ceildiv 7)>(%i)
  return %0 : index
}

// CHECK-LABEL: func.func @divisor_of_either_sign(
// CHECK-NEXT: %0 = arith.floordivsi %arg0, %arg1 : index
// CHECK-NEXT: %1 = arith.ceildivsi %arg0, %arg1 : index
// CHECK-NEXT: %2 = arith.minsi %0, %1 : index
// CHECK-NEXT: return %2 : index
func.func @divisor_of_either_sign(%i: index, %n: index) -> index {
  %0 = affine.min affine_map<(d0)[s0] -> (d0 floordiv s0, d0 ceildiv s0)>(%i)[%n]
  return %0 : index
}

// CHECK-LABEL: func.func @digits(
// CHECK-NEXT: %0 = arith.muli %arg0, %arg2 : index
// CHECK-NEXT: %1 = arith.addi %0, %arg1 : index
// CHECK-NEXT: return %1 : index
func.func @digits(%i: index, %j: index, %n: index) -> index {
  %0 = affine.linearize_index [%i, %j] by (4, %n) : index
  return %0 : index
}

// CHECK-LABEL: func.func @transfers(
// CHECK-NEXT: %0 = vector.load %arg0[%arg2] : memref<?xf32>, vector<4xf32>
// CHECK-NEXT: vector.store %0, %arg0[%arg3] : memref<?xf32>, vector<4xf32>
// CHECK-NEXT: memref.prefetch %arg0[%arg2], write, locality<2>, data : memref<?xf32>
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: memref.dma_start %arg0[%arg2], %arg0[%c0], %arg3, %arg1[], %arg2, %arg2 : memref<?xf32>, memref<?xf32>, memref<i32>
// CHECK-NEXT: memref.dma_wait %arg1[], %arg3 : memref<i32>
// CHECK-NEXT: return
func.func @transfers(%a: memref<?xf32>, %tag: memref<i32>, %i: index, %n: index) {
  %v = affine.vector_load %a[%i] : memref<?xf32>, vector<4xf32>
  affine.vector_store %v, %a[%n] : memref<?xf32>, vector<4xf32>
  affine.prefetch %a[%i], write, locality<2>, data : memref<?xf32>
  affine.dma_start %a[%i], %a[0], %tag[], %n, %i, %i : memref<?xf32>, memref<?xf32>, memref<i32>
  affine.dma_wait %tag[], %n : memref<i32>
  return
}
