// RUN: xopt %s --split-input-file --emit=llvm | FileCheck %s

// CHECK: declare zeroext i1 @narrow(i8 signext)
// CHECK: call i1 @narrow(i8 signext
func.func private @narrow(i8 {llvm.signext}) -> (i1 {llvm.zeroext})
func.func @widens(%x: i8) -> i1 {
  %y = call @narrow(%x) : (i8) -> i1
  return %y : i1
}

// -----

// Both pointers of a descriptor lead to one buffer, which this frees through the first.
// CHECK: define void @frees(ptr %{{[a-z0-9]+}}, ptr %
func.func @frees(%buffer: memref<?xi8> {llvm.noalias}, %x: i8) {
  affine.store %x, %buffer[0] : memref<?xi8>
  memref.dealloc %buffer : memref<?xi8>
  return
}

// -----

// CHECK: define i8 @_mlir_ciface_first(ptr %{{[a-z0-9]+}})
func.func @first(%buffer: memref<?xi8>) -> i8 attributes {llvm.emit_c_interface} {
  %x = affine.load %buffer[0] : memref<?xi8>
  return %x : i8
}

// -----

// CHECK: @wide_rows = {{.*}} align 128
memref.global @wide_rows : memref<2xvector<32xf32>> = uninitialized

// LLVM leaves the remainder of the least integer by -1 undefined, and MLIR does not.
// CHECK-LABEL: @remainder(
// CHECK: select
// CHECK: srem
func.func @remainder(%a: i32, %b: i32) -> i32 {
  %rest = arith.remsi %a, %b : i32
  return %rest : i32
}

// CHECK-LABEL: @dead_block(
// CHECK-NOT: mul
// CHECK: }
func.func @dead_block() {
  return
^never:
  %x = arith.muli %x, %x : i8
  return
}
