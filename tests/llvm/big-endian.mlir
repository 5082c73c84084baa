// RUN: xopt %s --mem2reg --canonicalize | FileCheck %s

// CHECK-LABEL: @big_endian
// CHECK: llvm.mlir.constant(18 : i8)
module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "big">} {
  llvm.func @big_endian() -> i8 {
    %x = llvm.mlir.constant(0x1234 : i16) : i16
    %slot = llvm.alloca %x x i16 : (i16) -> !llvm.ptr
    llvm.store %x, %slot : i16, !llvm.ptr
    %first = llvm.load %slot : !llvm.ptr -> i8
    llvm.return %first : i8
  }
}
