// Where a program has more than one right outcome, the checker holds no pass to the one that it saw.
// RUN: xopt %s --check-passes --arith-expand --lower-affine --convert-scf-to-cf --canonicalize 2>&1 | FileCheck %s
// CHECK: functions: {{[1-9][0-9]*}} checked, 0 skipped

func.func @either_zero(%a: vector<16xf32>, %b: vector<16xf32>) -> vector<16xf32> {
  %max = arith.maxnumf %a, %b : vector<16xf32>
  return %max : vector<16xf32>
}

func.func @empty_but_long(%n: index) {
  %zero = arith.constant 0 : index
  scf.forall (%i, %j) in (%n, %zero) {
    vector.print %i : index
  }
  return
}

func.func @overflowing_expression(%i: index) -> index {
  %twice = affine.apply affine_map<(d0) -> (d0 * 4)>(%i)
  %back = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%twice)
  return %back : index
}

func.func @overflowing_basis(%i: index, %n: index) -> index {
  %digits:4 = affine.delinearize_index %i into (2, %n, 6) : index, index, index, index
  %back = affine.linearize_index [%digits#1, %digits#2, %digits#3] by (2, %n, 6) : index
  return %back : index
}
