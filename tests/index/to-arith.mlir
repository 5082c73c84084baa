// RUN: xopt %s --convert-index-to-arith | FileCheck %s

// CHECK-LABEL: func.func @ops
// CHECK-NOT: index.
// CHECK: arith.ceildivsi
// CHECK: arith.cmpi ult
// CHECK: arith.index_castui %{{.*}} : index to i8
// CHECK-NEXT: builtin.unrealized_conversion_cast %{{.*}} : i8 to ui8
// CHECK-NOT: index.
func.func @ops(%a: index, %b: index) -> (i1, ui8) {
  %bits = index.sizeof
  %three = index.constant 3
  %quotient = index.ceildivs %a, %three
  %sum = index.add %quotient, %bits
  %below = index.cmp ult(%sum, %b)
  %byte = index.castu %sum : index to ui8
  return %below, %byte : i1, ui8
}

// CHECK-LABEL: func.func @arith_stays
// CHECK-NEXT: arith.addi %arg0, %arg0 overflow<nsw> : index
func.func @arith_stays(%a: index) -> index {
  %sum = arith.addi %a, %a overflow<nsw> : index
  return %sum : index
}
