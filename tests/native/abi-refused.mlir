// RUN: not xopt %s --emit=llvm 2>&1 | FileCheck %s

// CHECK: error: {{.*}}'llvm.byval' is not supported
func.func private @by_value(memref<4xi8> {llvm.byval = i32})
