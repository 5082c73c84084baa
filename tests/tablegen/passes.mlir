// RUN: xopt --load-dialect=%S/shop.td -I %S %s --loop-invariant-code-motion --cse --canonicalize --symbol-dce | FileCheck %s

// CHECK-LABEL: @only_declared_effects_count
// CHECK-NEXT: shop.discount
// CHECK-NEXT: shop.ring
// CHECK-NEXT: "shop.haggle"
// CHECK-NEXT: "shop.wrap"
// CHECK-NEXT: return %0, %0
func.func @only_declared_effects_count(%price: !shop.price<i8>, %stock: tensor<2xi16>, %x: i8)
    -> (!shop.price<i8>, !shop.price<i8>) {
  %0 = shop.discount %price by <percent = 1> : <i8>
  %1 = shop.discount %price by <percent = 1> : <i8>
  %read = shop.count %stock step 1 : tensor<2xi16>
  shop.ring
  "shop.haggle"() : () -> ()
  %box = "shop.wrap"(%x, %x) : (i8, i8) -> !shop.box<>
  return %0, %1 : !shop.price<i8>, !shop.price<i8>
}

// CHECK-LABEL: @only_speculatable_ops_move
// CHECK: shop.discount
// CHECK-NEXT: scf.for
// CHECK-NEXT: shop.amount
func.func @only_speculatable_ops_move(%price: !shop.price<i8>, %n: index, %out: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %0 = shop.discount %price by <percent = 1> : <i8>
    %1 = shop.amount %0 : !shop.price<i8>
    memref.store %1, %out[%i] : memref<?xi8>
  }
  shop.visit @seen
  return
}

// CHECK: shop.aisle @seen
// CHECK-NOT: @unseen
shop.aisle @seen attributes {sym_visibility = "private"} {}
shop.aisle @unseen attributes {sym_visibility = "private"} {}
