// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @not_poison() {
  // expected-error @+1 {{value}}
  %0 = "ub.poison"() <{value = 1 : i8}> : () -> i8
  return
}

// -----

func.func @in_the_middle() {
  // expected-error @+1 {{must be the last operation in the parent block}}
  ub.unreachable
  return
}
