// What bytecode cannot hold is refused, and never dropped.

// RUN: xopt %s --allow-unregistered-dialect --emit-bytecode | xopt --allow-unregistered-dialect | FileCheck %s
// CHECK: affine.linearize_index disjoint
// CHECK: "other.op"() <{size = 1 : i64}>

// RUN: not xopt %s --allow-unregistered-dialect --emit-bytecode --emit-bytecode-version=4 2>&1 | FileCheck %s --check-prefix=OLD
// OLD: 'affine.linearize_index' op cannot be written as bytecode: its properties need version 5; write text instead

// RUN: not xopt %s --allow-unregistered-dialect --emit-bytecode --emit-bytecode-version=7 2>&1 | FileCheck %s --check-prefix=NEW
// NEW: unsupported version requested 7, must be in range [0, 6]

// RUN: not xopt %s --emit-bytecode-version=6 2>&1 | FileCheck %s --check-prefix=ALONE
// ALONE: --emit-bytecode-version needs --emit-bytecode

// RUN: xopt %s --allow-unregistered-dialect --emit-bytecode | not xopt 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: 'other.op': operation being parsed with an unregistered dialect
func.func @f(%i: index) -> index {
  %0 = affine.linearize_index disjoint [%i, %i] by (2, 3) : index
  "other.op"() <{size = 1}> : () -> ()
  return %0 : index
}
