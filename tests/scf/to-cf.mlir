// RUN: xopt %s --allow-unregistered-dialect --convert-scf-to-cf | FileCheck %s

// CHECK-LABEL: @unit_step
// CHECK: cf.br ^bb1(%arg0, %arg2 : index, f32)
// CHECK-NEXT: ^bb1(%[[I:.*]]: index, %[[S:.*]]: f32):
// CHECK-NEXT: %[[GO:.*]] = arith.cmpi slt, %[[I]], %arg1
// CHECK-NEXT: cf.cond_br %[[GO]], ^bb2, ^bb3
// CHECK: %[[NEXT:.*]] = arith.addi %[[I]], %c1
// CHECK-NEXT: cf.br ^bb1(%[[NEXT]],
// CHECK: return %[[S]]
func.func @unit_step(%m: index, %n: index, %x: f32) -> f32 {
  %one = arith.constant 1 : index
  %r = scf.for %i = %m to %n step %one iter_args(%s = %x) -> f32 {
    %t = arith.addf %s, %s : f32
    scf.yield %t : f32
  }
  return %r : f32
}

// CHECK-LABEL: @step_that_could_wrap
// CHECK: arith.cmpi ult, %[[I:.*]], %arg1
// CHECK: %[[SUM:.*]] = arith.addi %[[I]], %arg2
// CHECK-NEXT: %[[LEFT:.*]] = arith.subi %arg1, %[[I]]
// CHECK-NEXT: %[[FITS:.*]] = arith.cmpi ult, %arg2, %[[LEFT]]
// CHECK-NEXT: arith.select %[[FITS]], %[[SUM]], %arg1
func.func @step_that_could_wrap(%m: i8, %n: i8, %step: i8) {
  scf.for unsigned %i = %m to %n step %step : i8 {}
  return
}

// CHECK-LABEL: @every_kind
// CHECK-NOT: scf.
// CHECK: cf.switch %{{.*}} : i64
// CHECK: 4294967296: ^
// CHECK-NOT: scf.
// CHECK: arith.addi
// CHECK-NOT: scf.
// CHECK: return
func.func @every_kind(%c: i1, %n: index) -> index {
  scf.index_switch %n case 4294967296 { scf.if %c { "t.a"() : () -> () } } default {}
  scf.while : () -> () { scf.condition(%c) } do { scf.execute_region { scf.yield } scf.yield }
  scf.forall (%i) in (%n) {}
  %r = scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) init (%n) -> index {
    scf.reduce(%i : index) { ^bb0(%a: index, %b: index): scf.reduce.return %b : index }
  }
  return %r : index
}

// CHECK-LABEL: @region_of_one_block
// CHECK-NEXT: memref.alloca_scope
// CHECK-NEXT: scf.if
func.func @region_of_one_block(%c: i1) {
  memref.alloca_scope { scf.if %c { "t.a"() : () -> () } }
  return
}

// CHECK-LABEL: @hints_move_to_the_latch
// CHECK: cf.br ^bb1({{.*}}) {loop_annotation = #loop_annotation}
func.func @hints_move_to_the_latch(%m: index, %n: index) {
  scf.for %i = %m to %n step %n {} {loop_annotation = #llvm.loop_annotation<>, my.tag}
  return
}
