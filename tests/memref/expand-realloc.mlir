// RUN: xopt %s --expand-realloc --check-passes | FileCheck %s
// RUN: xopt %s --expand-realloc=emit-deallocs=false | FileCheck %s --check-prefix=KEEP
// KEEP: memref.copy
// KEEP-NEXT: scf.yield

// CHECK-LABEL: func.func @resize(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %alloc = memref.alloc() : memref<2xi32>
// CHECK-NEXT: memref.store %arg0, %alloc[%c0] : memref<2xi32>
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %0 = arith.cmpi ult, %c2, %arg1 : index
// CHECK-NEXT: %1 = scf.if %0 -> (memref<?xi32>) {
// CHECK-NEXT:   %alloc_0 = memref.alloc(%arg1) {alignment = 16 : i64} : memref<?xi32>
// CHECK-NEXT:   %subview = memref.subview %alloc_0[0] [2] [1] : memref<?xi32> to memref<2xi32, strided<[1]>>
// CHECK-NEXT:   memref.copy %alloc, %subview : memref<2xi32> to memref<2xi32, strided<[1]>>
// CHECK-NEXT:   memref.dealloc %alloc : memref<2xi32>
// CHECK-NEXT:   scf.yield %alloc_0 : memref<?xi32>
// CHECK-NEXT: } else {
// CHECK-NEXT:   %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [%arg1], strides: [1] : memref<2xi32> to memref<?xi32>
// CHECK-NEXT:   scf.yield %reinterpret_cast : memref<?xi32>
// CHECK-NEXT: }
// CHECK-NEXT: %2 = memref.load %1[%c0] : memref<?xi32>
// CHECK-NEXT: memref.dealloc %1 : memref<?xi32>
// CHECK-NEXT: return %2 : i32
func.func @resize(%x: i32, %n: index) -> i32 {
  %zero = arith.constant 0 : index
  %a = memref.alloc() : memref<2xi32>
  memref.store %x, %a[%zero] : memref<2xi32>
  %b = memref.realloc %a(%n) {alignment = 16} : memref<2xi32> to memref<?xi32>
  %y = memref.load %b[%zero] : memref<?xi32>
  memref.dealloc %b : memref<?xi32>
  return %y : i32
}
