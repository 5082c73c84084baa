// RUN: xopt %s --pass-pipeline='builtin.module(func.func(canonicalize{max-iterations=2 top-down=false},cse))' | FileCheck %s --check-prefix=OUTER
// RUN: xopt %s -p 'builtin.module(any(any(canonicalize)))' | FileCheck %s --check-prefix=INNER
// RUN: xopt - -canonicalize=region-simplify=disabled --mlir-disable-threading < %s | FileCheck %s --check-prefix=BOTH
// RUN: xopt %s --cse --inline=max-iterations=2 --dump-pass-pipeline -o /dev/null 2>&1 | FileCheck %s --check-prefix=TEXT
// RUN: xopt %s --canonicalize --cse --mlir-print-ir-before=cse --mlir-print-ir-after-change -o /dev/null 2>&1 | FileCheck %s --check-prefix=DUMP
// RUN: xopt %s --cse --mlir-timing --mlir-pass-statistics -o /dev/null 2>&1 | FileCheck %s --check-prefix=REPORT
// RUN: not xopt %s --pass-pipeline='func.func(cse)' 2>&1 | FileCheck %s --check-prefix=ANCHOR

// OUTER: @outer
// OUTER-NEXT: return
// OUTER: arith.constant
// INNER: arith.constant
// INNER: @inner
// INNER-NEXT: return
// BOTH: @outer
// BOTH-NOT: arith.constant
// TEXT: Pass Manager with 2 passes:
// TEXT-NEXT: builtin.module(
// TEXT-NEXT: cse,
// TEXT-NEXT: inline{default-pipeline=canonicalize op-pipelines= max-iterations=2
// DUMP: IR Dump After Canonicalizer (canonicalize)
// DUMP-NEXT: module {
// DUMP: IR Dump Before CSE (cse)
// DUMP-NOT: IR Dump
// REPORT: 2 cse: num-dce'd
// REPORT: %) Parser
// REPORT: %) cse
// ANCHOR: error: can't run 'func.func' pass manager on 'builtin.module' op
func.func @outer() {
  %dead = arith.constant 1 : i32
  return
}
module {
  func.func @inner() {
    %dead = arith.constant 1 : i32
    return
  }
}
