// RUN: xopt %s --allow-unregistered-dialect --symbol-dce | FileCheck %s --implicit-check-not=@dead

func.func private @dead_declaration()
func.func private @dead_cycle() { call @dead_cycle() : () -> () return }

// CHECK: func.func private @called
// CHECK: func.func private @named_by_another_dialect
// CHECK: module @inner
// CHECK-NEXT: func.func nested @reached
// CHECK: func.func @public
func.func private @called()
func.func private @named_by_another_dialect()
module @inner attributes {sym_visibility = "private"} {
  func.func nested @reached()
  func.func @dead_in_a_hidden_table() { return }
}
func.func @public() {
  call @called() : () -> ()
  "t.op"() {a = [@inner::@reached], b = #t.ref<@named_by_another_dialect>} : () -> ()
}
