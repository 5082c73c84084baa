// RUN: not xopt %s --split-input-file --verify-diagnostics 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not xopt %s --split-input-file --verify-diagnostics=only-expected 2>&1 | FileCheck %s --check-prefix=ONLY

// expected-error@below {{expected attribute value}}
#a = ?

// -----
!a = i32
!a = i32
// expected-error-re@above {{redefinition of {{type|attribute}} alias}}

// -----
// CHECK: expectations.mlir:16:5: error: unexpected error: expected non-function type
// ONLY-NOT: unexpected error

!b = ?

// -----
// CHECK: error: expected warning "missing" was not produced
// ONLY: was not produced
// expected-warning {{missing}}
