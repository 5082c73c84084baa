// RUN: xopt %s --run=views --engine=interp | FileCheck %s
// RUN: xopt %s --run=views | FileCheck %s
// RUN: xopt %s --run=buffers --engine=interp | FileCheck %s --check-prefix=BUFFERS

memref.global "private" @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>

// CHECK:      [2, 5]
// CHECK-NEXT: {{\[\[1, 4\], \[2, 5\], \[3, 6\]\]}}
// CHECK-NEXT: [1, 2, 3, 4, 5, 6]
// CHECK-NEXT: {{\[\[1, 2\], \[3, 4\], \[5, 6\]\]}}
// CHECK-NEXT: [2, 4]
// CHECK-NEXT: 3
func.func @views() -> (memref<2xi32, strided<[3], offset: 1>>, memref<3x2xi32, strided<[1, 3]>>,
    memref<6xi32>, memref<3x2xi32>, memref<2xi32, strided<[2], offset: 1>>, index) {
  %t = memref.get_global @table : memref<2x3xi32>
  %column = memref.subview %t[0, 1] [2, 1] [1, 1] : memref<2x3xi32> to memref<2xi32, strided<[3], offset: 1>>
  %turned = memref.transpose %t (i, j) -> (j, i) : memref<2x3xi32> to memref<3x2xi32, strided<[1, 3]>>
  %flat = memref.collapse_shape %t [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %pairs = memref.expand_shape %flat [[0, 1]] output_shape [3, 2] : memref<6xi32> into memref<3x2xi32>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %column
    : memref<2xi32, strided<[3], offset: 1>> -> memref<i32>, index, index, index
  %odd = memref.reinterpret_cast %base to offset: [1], sizes: [2], strides: [2]
    : memref<i32> to memref<2xi32, strided<[2], offset: 1>>
  return %column, %turned, %flat, %pairs, %odd, %stride
    : memref<2xi32, strided<[3], offset: 1>>, memref<3x2xi32, strided<[1, 3]>>, memref<6xi32>,
      memref<3x2xi32>, memref<2xi32, strided<[2], offset: 1>>, index
}

// BUFFERS:      [poison, poison, 4, 2, poison]
// BUFFERS-NEXT: 258
func.func @buffers() -> (memref<5xi8>, i16) {
  %c2 = arith.constant 2 : index
  %value = arith.constant 258 : i16
  %bytes = memref.alloc() : memref<4xi8>
  %word = memref.view %bytes[%c2][] : memref<4xi8> to memref<i16>
  %local = memref.alloca() : memref<i16>
  memref.store %value, %local[] : memref<i16>
  %old = memref.atomic_rmw addi %value, %local[] : (i16, memref<i16>) -> i16
  memref.copy %local, %word : memref<i16> to memref<i16>
  %longer = memref.realloc %bytes : memref<4xi8> to memref<5xi8>
  return %longer, %old : memref<5xi8>, i16
}
