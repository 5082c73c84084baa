// RUN: xopt %s --one-shot-bufferize=bufferize-function-boundaries --check-passes | FileCheck %s

// The loop carries %x in its buffer, so the difference needs another.
// CHECK: scf.for
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK: linalg.sub {{.*}} outs(%[[NEW]] :
!t = tensor<4xi32>
func.func @f(%a: !t, %b: !t) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %e = tensor.empty() : !t
  %x = linalg.add ins(%a, %b : !t, !t) outs(%e : !t) -> !t
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %b, %q = %x) -> (!t, !t) {
    %s = linalg.sub ins(%a, %q : !t, !t) outs(%x : !t) -> !t
    scf.yield %s, %q : !t, !t
  }
  return %r#0, %r#1 : !t, !t
}
