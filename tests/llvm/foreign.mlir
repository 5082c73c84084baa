// RUN: xopt %s --allow-unregistered-dialect --verify-roundtrip | FileCheck %s
// RUN: xopt %s --allow-unregistered-dialect --emit-bytecode | xopt --allow-unregistered-dialect | FileCheck %s

// CHECK: llvm.mlir.global private @marked(1 : i8) {addr_space = 0 : i32, mark = 2 : i64} : i8
llvm.mlir.global private @marked(1 : i8) {mark = 2} : i8

// An attribute that has the name of the property is only an attribute.
// CHECK: llvm.add %arg0, %arg0 overflow<nuw> {overflowFlags = #llvm.overflow<nsw>} : i32
// CHECK: llvm.load %arg1 : !llvm.ptr -> !ptr.ptr<#ptr.generic_space>
llvm.func @f(%x: i32, %p: !llvm.ptr) {
  %sum = llvm.add %x, %x overflow<nuw> {overflowFlags = #llvm.overflow<nsw>} : i32
  %other = llvm.load %p : !llvm.ptr -> !ptr.ptr<#ptr.generic_space>
  llvm.return
}
