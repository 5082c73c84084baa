// RUN: xopt %s --sroa --check-passes | FileCheck %s

// CHECK-LABEL: @constant_subscripts
// CHECK-COUNT-2: memref.alloca() : memref<i32>
// CHECK-NOT: memref<2x2xi32>
func.func @constant_subscripts(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloca() : memref<2x2xi32>
  memref.store %x, %m[%c0, %c1] : memref<2x2xi32>
  memref.store %y, %m[%c1, %c0] : memref<2x2xi32>
  %z = memref.load %m[%c0, %c1] : memref<2x2xi32>
  return %z : i32
}

// CHECK-LABEL: @stay
// CHECK: memref.alloca() : memref<2xi32>
// CHECK: memref.alloca() : memref<2xi32, strided<[3]>>
func.func @stay(%x: i32, %i: index) {
  %c1 = arith.constant 1 : index
  %indexed = memref.alloca() : memref<2xi32>
  %strided = memref.alloca() : memref<2xi32, strided<[3]>>
  memref.store %x, %indexed[%i] : memref<2xi32>
  memref.store %x, %strided[%c1] : memref<2xi32, strided<[3]>>
  return
}
