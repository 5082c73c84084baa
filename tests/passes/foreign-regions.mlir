// RUN: xopt %s --allow-unregistered-dialect --inline --convert-scf-to-cf | FileCheck %s

// An unregistered op may be a scope for symbols and stack buffers, and may need to keep to one block.
// CHECK: "t.kernel"
// CHECK: memref.alloca
// CHECK: affine.for
// CHECK: scf.if
// CHECK-NEXT: func.call @branching
func.func private @branching(%c: i1) { cf.cond_br %c, ^a, ^b ^a: return ^b: cf.assert %c, "" return }
func.func @host(%c: i1, %d: i1) {
  "t.kernel"() ({
  ^bb0(%n: index):
    %m = memref.alloca(%n) : memref<?xindex>
    affine.for %i = 0 to %n { "t.use"(%m) : (memref<?xindex>) -> () }
    scf.if %c { func.call @branching(%d) : (i1) -> () }
    "t.end"() : () -> ()
  }, {}) : () -> ()
  return
}
