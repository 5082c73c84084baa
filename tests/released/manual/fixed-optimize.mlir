// RUN: xopt %s --check-passes --inline --sccp --canonicalize --cse --loop-invariant-code-motion | FileCheck %s

!q = !fixed.q<16, 8>

// CHECK-LABEL: func.func @constants_fold
// CHECK-NEXT: fixed.constant 9 : i8 as !fixed.q<8, 2>
// CHECK-NEXT: return
func.func @constants_fold() -> !fixed.q<8, 2> {
  %x = fixed.constant 384 : i16 as !q
  %square = call @square(%x) : (!q) -> !q
  %narrow = fixed.cast %square <down> : !q to !fixed.q<8, 2>
  return %narrow : !fixed.q<8, 2>
}

func.func private @square(%x: !q) -> !q {
  %square = fixed.mul %x, %x <down> : !q
  return %square : !q
}

// CHECK-LABEL: func.func @only_two_doubles
// CHECK: fixed.add %arg0, %arg0
// CHECK-NEXT: fixed.mul %arg0
func.func @only_two_doubles(%x: !q) -> (!q, !q) {
  %two = fixed.constant 512 : i16 as !q
  %tiny = fixed.constant 2 : i16 as !q
  %double = fixed.mul %two, %x <nearest> : !q
  %other = fixed.mul %x, %tiny <nearest> : !q
  return %double, %other : !q, !q
}

// CHECK-LABEL: func.func @only_exact_casts_go
// CHECK-NEXT: fixed.cast %arg0 <nearest> : !fixed.q<16, 8> to !fixed.q<8, 2>
// CHECK-NEXT: fixed.cast %arg0 <down> : !fixed.q<16, 8> to !fixed.q<16, 10>
func.func @only_exact_casts_go(%x: !q) -> (!fixed.q<8, 2>, !q) {
  %exact = fixed.cast %x <down> : !q to !fixed.q<24, 10>
  %narrow = fixed.cast %exact <nearest> : !fixed.q<24, 10> to !fixed.q<8, 2>
  %wrapped = fixed.cast %x <down> : !q to !fixed.q<16, 10>
  %back = fixed.cast %wrapped <down> : !fixed.q<16, 10> to !q
  return %narrow, %back : !fixed.q<8, 2>, !q
}

// CHECK-LABEL: func.func @invariants_leave
// CHECK-NEXT: %[[SQUARE:.*]] = fixed.mul %arg0, %arg0
// CHECK-NEXT: fixed.iterate
// CHECK-NEXT: ^bb0
// CHECK-NEXT: fixed.add %arg1, %[[SQUARE]]
// CHECK-NEXT: fixed.add %{{.*}}, %[[SQUARE]]
func.func @invariants_leave(%x: !q) -> !q {
  %last = fixed.iterate 4 from %x : !q {
  ^bb0(%y: !q):
    %square = fixed.mul %x, %x <down> : !q
    %again = fixed.mul %x, %x <down> : !q
    %part = fixed.add %y, %square : !q
    %next = fixed.add %part, %again : !q
    fixed.next %next : !q
  }
  return %last : !q
}
