// RUN: xopt --load-dialect=%S/speculation.td -I %S %s --loop-invariant-code-motion | FileCheck %s

// An op whose C++ says whether it may run early stays, though it is also `Pure`.
// CHECK: "risk.safe"
// CHECK: scf.for
// CHECK: "risk.asks"
func.func @both(%from: index, %to: index, %step: index) {
  scf.for %i = %from to %to step %step {
    %asks = "risk.asks"() : () -> i32
    %safe = "risk.safe"() : () -> i32
  }
  return
}
