// RUN: xopt %s --symbol-privatize=exclude=main | FileCheck %s

// CHECK: memref.global "private" @table
// CHECK: func.func private @helper
// CHECK: func.func @main
memref.global @table : memref<i8> = dense<1>
func.func @helper() {
  return
}
func.func @main() {
  return
}
