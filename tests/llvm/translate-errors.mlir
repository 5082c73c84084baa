// RUN: not xopt %s --emit=llvm --split-input-file 2>&1 | FileCheck %s

llvm.mlir.global @g() : i64 {
  %p = llvm.mlir.addressof @g : !llvm.ptr
  %i = llvm.ptrtoint %p : !llvm.ptr to i64
  // CHECK: :[[@LINE+1]]:{{.*}} it is no constant expression
  %x = llvm.mul %i, %i : i64
  llvm.return %x : i64
}

// -----
// CHECK: :[[@LINE+1]]:{{.*}} its constant does not suit '!llvm.ptr'
llvm.mlir.global @g(1 : i64) : !llvm.ptr

// -----
llvm.func @f(%p: !llvm.ptr) {
  // CHECK: :[[@LINE+1]]:{{.*}} LLVM has no alignment of 3
  llvm.load %p {alignment = 3} : !llvm.ptr -> i8
  llvm.return
}

// -----
// CHECK: :[[@LINE+1]]:{{.*}} names that begin with 'llvm.' are reserved
llvm.func @llvm.mine() {
  llvm.return
}
