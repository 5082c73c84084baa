// Each mistake is a located error, and the same in both engines.

// RUN: not xopt %s --run=cast --arg=3 2>&1 | FileCheck %s --check-prefix=CAST
// RUN: not xopt %s --run=cast --arg=3 --engine=interp 2>&1 | FileCheck %s --check-prefix=CAST
// RUN: xopt %s --run=cast --arg=4
// CAST: error: {{.*}}undefined behavior
// CAST-NEXT: memref.cast
func.func @cast(%size: index) {
  %buffer = memref.alloc(%size) : memref<?xi8>
  %fixed = memref.cast %buffer : memref<?xi8> to memref<4xi8>
  return
}

// RUN: not xopt %s --run=view --arg=9000000 2>&1 | FileCheck %s --check-prefix=VIEW
// RUN: not xopt %s --run=view --arg=9000000 --engine=interp 2>&1 | FileCheck %s --check-prefix=VIEW
// RUN: xopt %s --run=view --arg=8
// VIEW: error: {{.*}}out of bounds
func.func @view(%size: index) {
  %buffer = memref.alloc() : memref<8xindex>
  %view = memref.reinterpret_cast %buffer to offset: [0], sizes: [%size], strides: [1] : memref<8xindex> to memref<?xindex>
  affine.for %i = 0 to %size {
    affine.store %i, %view[%i] : memref<?xindex>
  }
  return
}

// RUN: not xopt %s --run=after_free 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not xopt %s --run=after_free --engine=interp 2>&1 | FileCheck %s --check-prefix=FREED
// FREED: error: {{.*}}undefined behavior
// FREED-NEXT: memref.load
func.func @after_free() -> i32 {
  %old = memref.alloc() : memref<i32>
  memref.dealloc %old : memref<i32>
  %new = memref.alloc() : memref<i32>
  %x = memref.load %old[] : memref<i32>
  return %x : i32
}

// RUN: not xopt %s --run=write_constant --arg=1 2>&1 | FileCheck %s --check-prefix=CONSTANT
// RUN: not xopt %s --run=write_constant --arg=1 --engine=interp 2>&1 | FileCheck %s --check-prefix=CONSTANT
// CONSTANT: error: {{.*}}undefined behavior
// CONSTANT-NEXT: memref.store
memref.global "private" constant @seven : memref<i32> = dense<7>
func.func @write_constant(%x: i32) {
  %seven = memref.get_global @seven : memref<i32>
  memref.store %x, %seven[] : memref<i32>
  return
}

// RUN: xopt %s --run=free_through_view | FileCheck %s --check-prefix=BASE
// RUN: xopt %s --run=free_through_view --engine=interp | FileCheck %s --check-prefix=BASE
// BASE: 12
func.func @free_through_view() -> index {
  %bytes = memref.alloc() : memref<64xi8>
  %shift = arith.constant 12 : index
  %view = memref.view %bytes[%shift][] : memref<64xi8> to memref<2xi32>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %view : memref<2xi32> -> memref<i32>, index, index, index
  memref.dealloc %base : memref<i32>
  return %shift : index
}

// A row of three lanes takes the room of four.
// RUN: xopt %s --run=padded_vectors | FileCheck %s --check-prefix=PADDED
// RUN: xopt %s --run=padded_vectors --engine=interp | FileCheck %s --check-prefix=PADDED
// PADDED: 5
func.func @padded_vectors() -> i32 {
  %c0 = arith.constant 0 : index
  %lanes = arith.constant dense<[4, 5, 6]> : vector<3xi32>
  %bytes = memref.alloc() : memref<32xi8>
  %vectors = memref.view %bytes[%c0][] : memref<32xi8> to memref<2xvector<3xi32>>
  %numbers = memref.view %bytes[%c0][] : memref<32xi8> to memref<8xi32>
  affine.store %lanes, %vectors[1] : memref<2xvector<3xi32>>
  %x = affine.load %numbers[5] : memref<8xi32>
  return %x : i32
}

// RUN: xopt %s --run=stack_in_loop --arg=65536 | FileCheck %s --check-prefix=STACK
// RUN: xopt %s --convert-scf-to-cf --run=stack_in_loop --arg=65536 | FileCheck %s --check-prefix=STACK
// STACK: 65536
func.func @stack_in_loop(%size: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = scf.for %i = %c0 to %size step %c1 iter_args(%so_far = %c0) -> index {
    %scratch = memref.alloca(%size) : memref<?xindex>
    memref.store %c1, %scratch[%i] : memref<?xindex>
    %one = memref.load %scratch[%i] : memref<?xindex>
    %next = arith.addi %so_far, %one : index
    scf.yield %next : index
  }
  return %count : index
}

// RUN: xopt %s --run=wide_product --arg=-3 | FileCheck %s --check-prefix=PRODUCT
// RUN: xopt %s --run=wide_product --arg=-3 --engine=interp | FileCheck %s --check-prefix=PRODUCT
// PRODUCT: 9
// PRODUCT-NEXT: -6
func.func @wide_product(%x: i128) -> (i128, i128) {
  %low, %high = arith.mului_extended %x, %x : i128
  return %low, %high : i128, i128
}

// RUN: not xopt %s --run=returns_freed 2>&1 | FileCheck %s --check-prefix=RETURNED
// RETURNED: error: result 0 is not inside a buffer that is still live
func.func @returns_freed() -> memref<2xi8> {
  %buffer = memref.alloc() : memref<2xi8>
  memref.dealloc %buffer : memref<2xi8>
  return %buffer : memref<2xi8>
}
