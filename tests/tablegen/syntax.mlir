// RUN: xopt --load-dialect=%S/shop.td -I %S %s --verify-roundtrip | FileCheck %s
// RUN: xopt --load-dialect=%S/shop.td -I%S %s --emit-bytecode | xopt --load-dialect=%S/shop.td -I %S | FileCheck %s
// RUN: xopt --load-dialect=%S/shop.td -I %S %s --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC

// CHECK-LABEL: @declared(%arg0: !shop.price<i64>, %arg1: !shop.maker<(i64, f32) i8>
// CHECK-NEXT: %0 = shop.discount %arg0 by <percent = -5> : <i64>
// CHECK-NEXT: shop.discount %0 by <percent = 10, days = sat|sun> round "half-even" : <i64>
// CHECK-NEXT: %2 = shop.amount %1 : !shop.price<i64>
// CHECK-NEXT: shop.make %arg1(%2, %arg2) : !shop.maker<(i64, f32) i8>
// GENERIC: "shop.discount"({{.*}}) <{offer = #shop.offer<percent = -5>, rounding = 1 : i32}>
// GENERIC: "shop.amount"({{.*}}) : (!shop.price<i64>) -> i64
// GENERIC: "shop.make"({{.*}}) : (!shop.maker<(i64, f32) i8>, i64, f32) -> i16
func.func @declared(%price: !shop.price<i64, 2>, %maker: !shop.maker<(i64, f32) i8>, %x: f32) {
  %0 = shop.discount %price by <days = sat, percent = -5> round down : <i64>
  %1 = shop.discount %0 by #shop.offer<percent = 10, days = sun | sat> round "half-even" : !shop.price<i64>
  %2 = shop.amount %1 : !shop.price<i64>
  %3 = shop.make %maker(%2, %x) : !shop.maker<(i64, f32) i8>
  return
}

// CHECK: shop.aisle @fruit {
// CHECK-NEXT: }
// GENERIC: "shop.close"()
shop.aisle @fruit {}

// CHECK-LABEL: @left_to_cpp(%arg0: i8, %arg1: !shop.undeclared<1 x 2>)
// CHECK-NEXT: "shop.wrap"(%arg0, %arg1) : (i8, !shop.undeclared<1 x 2>) -> !shop.box<3 by 4>
// CHECK-NEXT: shop.drop %0 : !shop.box<3 by 4>
// CHECK-NEXT: "shop.haggle"()
func.func @left_to_cpp(%item: i8, %paper: !shop.undeclared<1 x 2>) {
  %0 = "shop.wrap"(%item, %paper) : (i8, !shop.undeclared<1 x 2>) -> !shop.box<3 by 4>
  shop.drop %0 : !shop.box<3 by 4>
  "shop.haggle"() : () -> ()
  return
}
