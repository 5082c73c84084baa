// RUN: xopt %s --check-passes --prove --canonicalize 2>&1 | FileCheck %s
// RUN: not xopt %s --check-passes --prove --prove-budget=100 --canonicalize 2>&1 | FileCheck %s --check-prefix=SHORT
// RUN: not xopt %s --check-passes --prove --prove-budget=100 --emit=smtlib --canonicalize | FileCheck %s --check-prefix=SMT
// RUN: not xopt %s --prove 2>&1 | FileCheck %s --check-prefix=ALONE

// CHECK: functions: 1 proved, 0 proved within bounds, 0 refuted, 0 unknown

// SHORT: remark: @same after 'canonicalize' is not proved: the budget ran out
// SHORT-NEXT: functions: 0 proved, 0 proved within bounds, 0 refuted, 1 unknown

// SMT: ; @same
// SMT-NEXT: (set-logic QF_UFBV)
// SMT: (declare-fun t{{[0-9]+}} () (_ BitVec 32))
// SMT: (check-sat)
// SMT-NOT: func.func

// ALONE: --prove needs --check-passes or --check-against
func.func @same(%x: i32, %y: i32) -> i1 {
  %a = arith.extui %x : i32 to i64
  %b = arith.extui %y : i32 to i64
  %equal = arith.cmpi eq, %a, %b : i64
  return %equal : i1
}
