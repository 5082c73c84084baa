// RUN: xopt %s --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --run=main | FileCheck %s
// RUN: xopt %s --lower-affine --convert-scf-to-cf --run=main --engine=interp | FileCheck %s
// RUN: xopt %s --lower-affine --convert-scf-to-cf --run=main | FileCheck %s

func.func @factorial(%n: i64) -> i64 {
  %one = arith.constant 1 : i64
  %done = arith.cmpi sle, %n, %one : i64
  cf.cond_br %done, ^exit(%one : i64), ^recurse
^recurse:
  %m = arith.subi %n, %one : i64
  %f = func.constant @factorial : (i64) -> i64
  %rest = func.call_indirect %f(%m) : (i64) -> i64
  %product = arith.muli %n, %rest : i64
  cf.switch %n : i64, [default: ^exit(%product : i64), 2: ^exit(%n : i64)]
^exit(%result: i64):
  return %result : i64
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %five = arith.constant 5 : i64
  // CHECK: 120
  %f = func.call @factorial(%five) : (i64) -> i64
  vector.print %f : i64

  // The induction variable does not wrap, though 100 + 100 is no i8.
  // CHECK-NEXT: 2
  %zero = arith.constant 0 : i8
  %hundred = arith.constant 100 : i8
  %most = arith.constant 127 : i8
  %trips = scf.for %i = %zero to %most step %hundred iter_args(%n = %c0) -> index : i8 {
    %next = arith.addi %n, %c1 : index
    scf.yield %next : index
  }
  vector.print %trips : index

  // CHECK-NEXT: 8
  %power = scf.while (%x = %c1) : (index) -> index {
    %low = arith.cmpi ult, %x, %c5 : index
    scf.condition(%low) %x : index
  } do {
  ^bb0(%x: index):
    %twice = scf.execute_region -> index {
      %sum = arith.addi %x, %x : index
      scf.yield %sum : index
    }
    scf.yield %twice : index
  }
  vector.print %power : index

  // CHECK-NEXT: 5
  %chosen = scf.index_switch %power -> index
  case 8 { scf.yield %c5 : index }
  default { scf.yield %c0 : index }
  vector.print %chosen : index

  // CHECK-NEXT: 11
  %total = scf.parallel (%i) = (%c0) to (%c5) step (%c1) init (%c1) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %a, %b : index
      scf.reduce.return %sum : index
    }
  }
  vector.print %total : index

  // CHECK-NEXT: 1
  // CHECK-NEXT: 4
  scf.forall (%i) = (1) to (%c5) step (3) {
    vector.print %i : index
  }

  // CHECK-NEXT: 6
  %evens = affine.parallel (%i) = (0) to (symbol(%c5)) reduce ("addi") -> i64 {
    %part = affine.if affine_set<(d0) : (d0 mod 2 == 0)>(%i) -> index {
      affine.yield %i : index
    } else {
      affine.yield %c0 : index
    }
    %number = arith.index_cast %part : index to i64
    affine.yield %number : i64
  }
  vector.print %evens : i64

  // CHECK-NEXT: 9
  %digits:2 = affine.delinearize_index %total into (3, 4) : index, index
  %back = affine.linearize_index [%digits#0, %digits#1] by (3) : index
  vector.print %back : index
  return
}
