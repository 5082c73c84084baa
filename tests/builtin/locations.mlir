// RUN: xopt %s --mlir-print-debuginfo | FileCheck %s
// RUN: xopt %s --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=LOCAL
// RUN: xopt %s --mlir-print-debuginfo --mlir-print-local-scope --strip-debuginfo | FileCheck %s --check-prefix=BARE

// CHECK: [[ARG:#loc[0-9]*]] = loc("x")
// CHECK: func.func @f(%arg0: i32 loc("x"))
// CHECK-NEXT: return loc([[CALL:#loc[0-9]*]])
// CHECK: locations.mlir":[[LINE:[0-9]+]]:1)
// CHECK: [[CALL]] = loc(callsite(#loc{{[0-9]+}} at #loc{{[0-9]+}}))
// LOCAL: return loc(callsite("f"("a.c":1:2 to :9) at fused<"why">["b.c":3:4, "c.c":5:0]))
// BARE: func.func @f(%arg0: i32 loc(unknown))
// BARE-NEXT: return loc(unknown)
func.func @f(%x: i32 loc("x")) {
  return loc(#late)
}
#late = loc(callsite("f"("a.c":1:2 to :9) at fused<"why">["b.c":3:4, unknown, "c.c":5]))
