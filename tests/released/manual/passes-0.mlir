// RUN: xopt %s --mark-large=limit=1 --remarks 2>&1 | FileCheck %s
// CHECK: remark: it has 2 ops
// CHECK: func.func @small() {
// CHECK: func.func @large() attributes {no_inline}
func.func @small() {
  return
}
func.func @large() {
  call @small() : () -> ()
  return
}
