// RUN: xopt %s -O1 | FileCheck %s --check-prefix=ONE
// RUN: xopt %s -O2 | FileCheck %s --check-prefix=TWO
// RUN: xopt %s -O0 | FileCheck %s --check-prefix=ZERO
// RUN: not xopt %s --pass-pipeline='builtin.module(func.func(O2))' 2>&1 | FileCheck %s --check-prefix=NESTED
// RUN: not xopt %s -O2 --parallel 2>&1 | FileCheck %s --check-prefix=UNUSED
// RUN: not xopt %s -O3 --vector-bits=100 2>&1 | FileCheck %s --check-prefix=BITS

// ZERO: arith.muli
// ONE-NOT: arith.muli
// ONE: call @count
// TWO-NOT: scf.for
// TWO: arith.constant 30 : index
// NESTED: error: the pass 'O2' runs on modules, not on 'func.func'
// UNUSED: no pass that is to run has the option 'parallel'
// BITS: vector-bits must be a power of two
func.func private @count(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%x = %c0) -> index {
    %next = arith.addi %x, %c3 : index
    scf.yield %next : index
  }
  return %total : index
}

func.func @main() -> index {
  %c10 = arith.constant 10 : index
  %c1 = arith.constant 1 : index
  %n = arith.muli %c10, %c1 : index
  %total = call @count(%n) : (index) -> index
  return %total : index
}
