// RUN: xopt %s --int-range-optimizations --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @sizes(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %c5 = arith.constant 5 : index
// CHECK-NEXT: %dim = memref.dim %arg0, %arg2 : memref<3x5xf32>
// CHECK-NEXT: %0 = arith.cmpi slt, %dim, %c5 : index
// CHECK-NEXT: return %true, %0, %true : i1, i1, i1
func.func @sizes(%a: memref<3x5xf32>, %b: memref<?xf32>, %i: index) -> (i1, i1, i1) {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %m = memref.dim %a, %i : memref<3x5xf32>
  %n = memref.dim %b, %c0 : memref<?xf32>
  %0 = arith.cmpi sle, %m, %c5 : index
  %1 = arith.cmpi slt, %m, %c5 : index
  %2 = arith.cmpi sge, %n, %c0 : index
  return %0, %1, %2 : i1, i1, i1
}

// CHECK-LABEL: func.func @maps(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %c8 = arith.constant 8 : index
// CHECK-NEXT: %0 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%arg0]
// CHECK-NEXT: %1 = arith.cmpi slt, %0, %c8 : index
// CHECK-NEXT: return %true, %1 : i1, i1
func.func @maps(%n: index) -> (i1, i1) {
  %c8 = arith.constant 8 : index
  %r = affine.apply affine_map<()[s0] -> (s0 mod 8)>()[%n]
  %s = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%n]
  %0 = arith.cmpi slt, %r, %c8 : index
  %1 = arith.cmpi slt, %s, %c8 : index
  return %0, %1 : i1, i1
}

// CHECK-LABEL: func.func @counter(
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: affine.for %arg1 = 0 to min affine_map<()[s0] -> (s0, 8)>()[%arg0] {
// CHECK-NEXT:   vector.print %true : i1
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @counter(%n: index) {
  %c8 = arith.constant 8 : index
  affine.for %i = 0 to min affine_map<()[s0] -> (s0, 8)>()[%n] {
    %0 = arith.cmpi ult, %i, %c8 : index
    vector.print %0 : i1
  }
  return
}
