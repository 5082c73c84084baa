// RUN: xopt %s --split-input-file --verify-diagnostics

func.func @yield_type(%n: index, %x: f32) {
  // expected-error@+1 {{0-th region iter_arg and 0-th yielded value have different type}}
  %0 = scf.for %i = %n to %n step %n iter_args(%s = %x) -> f32 { scf.yield %n : index }
  return
}

// -----
func.func @counter_type(%n: index) {
  // expected-error@+1 {{expected induction variable to be same type as bounds and step}}
  "scf.for"(%n, %n, %n) ({ ^bb0(%i: i32): scf.yield }) : (index, index, index) -> ()
  return
}

// -----
func.func @no_else(%c: i1) {
  // expected-error@+1 {{must have an else block if defining values}}
  %0 = scf.if %c -> i1 { scf.yield %c : i1 }
  return
}

// -----
func.func @arm_count(%c: i1) {
  // expected-error@+1 {{region branch point has 0 operands, but region successor needs 1 inputs}}
  %0 = scf.if %c -> i1 { scf.yield %c : i1 } else {}
  return
}

// -----
func.func @no_condition() {
  // expected-error@+2 {{expects the 'before' region to terminate with 'scf.condition'}}
  // expected-note@+1 {{terminator here}}
  scf.while : () -> () { scf.yield } do { scf.yield }
  return
}

// -----
func.func @repeated_case(%n: index) {
  // expected-error@+1 {{has duplicate case value: 1}}
  scf.index_switch %n case 1 {} case 1 {} default {}
  return
}

// -----
func.func @zero_step(%n: index) {
  %zero = arith.constant 0 : index
  // expected-error@+1 {{constant step operand must be positive}}
  scf.parallel (%i) = (%n) to (%n) step (%zero) {}
  return
}

// -----
func.func @missing_reduction(%n: index) {
  // expected-error@+1 {{expects number of results: 1 to be the same as number of reductions: 0}}
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%n) -> index {}
  return
}

// -----
func.func @reduction_type(%n: index, %x: f32) {
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%n) -> index {
    // expected-error@+1 {{must have type 'index' (the type of the reduction inputs)}}
    scf.reduce(%n : index) { ^bb0(%l: index, %r: index): scf.reduce.return %x : f32 }
  }
  return
}

// -----
// expected-error@+1 {{region needs to have at least one block}}
scf.execute_region {}

// -----
// expected-error@+1 {{expected 1 upper bound values, got 2}}
scf.forall (%i) in (2, 2) {}
