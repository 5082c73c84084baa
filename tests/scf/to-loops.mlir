// RUN: xopt %s --scf-forall-to-parallel --scf-parallel-for-to-nested-fors --scf-for-to-while --check-passes | FileCheck %s
// RUN: xopt %s --scf-forall-to-for --check-passes | FileCheck %s --check-prefix=FOR
// FOR-LABEL: @plain
// FOR: scf.for
// FOR-LABEL: @combines
// FOR: scf.forall

// CHECK-LABEL: func.func @plain(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = scf.while (%arg1 = %c0) : (index) -> index {
// CHECK-NEXT:   %1 = arith.cmpi slt, %arg1, %c4 : index
// CHECK-NEXT:   scf.condition(%1) %arg1 : index
// CHECK-NEXT: } do {
// CHECK-NEXT: ^bb0(%arg1: index):
// CHECK-NEXT:   %1 = arith.addi %arg1, %c1 : index
// CHECK-NEXT:   memref.store %arg1, %arg0[%arg1] : memref<4xindex>
// CHECK-NEXT:   scf.yield %1 : index
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @plain(%a: memref<4xindex>) {
  scf.forall (%i) in (4) {
    memref.store %i, %a[%i] : memref<4xindex>
  }
  return
}

// CHECK-LABEL: func.func @combines(
// CHECK-NEXT: %0 = scf.forall (%arg2) in (4) shared_outs(%arg3 = %arg0) -> (tensor<4xi8>) {
// CHECK-NEXT:   scf.forall.in_parallel {
// CHECK-NEXT:     tensor.parallel_insert_slice %arg1 into %arg3[%arg2] [1] [1] : tensor<1xi8> into tensor<4xi8>
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return %0 : tensor<4xi8>
func.func @combines(%t: tensor<4xi8>, %x: tensor<1xi8>) -> tensor<4xi8> {
  %r = scf.forall (%i) in (4) shared_outs(%out = %t) -> tensor<4xi8> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %x into %out[%i] [1] [1] : tensor<1xi8> into tensor<4xi8>
    }
  }
  return %r : tensor<4xi8>
}

// CHECK-LABEL: func.func @does_not_wrap(
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %c100_i8 = arith.constant 100 : i8
// CHECK-NEXT: %0:2 = scf.while (%arg1 = %c0_i8, %arg2 = %c0_i8) : (i8, i8) -> (i8, i8) {
// CHECK-NEXT:   %1 = arith.cmpi slt, %arg1, %arg0 : i8
// CHECK-NEXT:   scf.condition(%1) %arg1, %arg2 : i8, i8
// CHECK-NEXT: } do {
// CHECK-NEXT: ^bb0(%arg1: i8, %arg2: i8):
// CHECK-NEXT:   %1 = arith.addi %arg1, %c100_i8 : i8
// CHECK-NEXT:   %2 = arith.subi %arg0, %arg1 : i8
// CHECK-NEXT:   %3 = arith.cmpi ult, %c100_i8, %2 : i8
// CHECK-NEXT:   %4 = arith.select %3, %1, %arg0 : i8
// CHECK-NEXT:   scf.yield %4, %arg1 : i8, i8
// CHECK-NEXT: }
// CHECK-NEXT: return %0#1 : i8
func.func @does_not_wrap(%n: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %step = arith.constant 100 : i8
  %r = scf.for %i = %zero to %n step %step iter_args(%a = %zero) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %r : i8
}
