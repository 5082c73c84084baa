// RUN: xopt %s --split-input-file --verify-diagnostics --verify-roundtrip | FileCheck %s

// CHECK-LABEL: func.func @ops(%arg0: !fixed.q<16, 8>)
// CHECK-NEXT: fixed.constant 384 : i16 as !fixed.q<16, 8>
// CHECK-NEXT: fixed.add %arg0, %0 : !fixed.q<16, 8>
// CHECK-NEXT: fixed.iterate 3 from %1 : !fixed.q<16, 8> {
// CHECK: fixed.mul %arg1, %arg1 <nearest> : !fixed.q<16, 8>
// CHECK: fixed.cast %2 <down> : !fixed.q<16, 8> to !fixed.q<8, 2>
func.func @ops(%x: !fixed.q<16, 8>) -> !fixed.q<8, 2> {
  %constant = fixed.constant 384 : i16 as !fixed.q<16, 8>
  %sum = fixed.add %x, %constant : !fixed.q<16, 8>
  %power = fixed.iterate 3 from %sum : !fixed.q<16, 8> {
  ^bb0(%y: !fixed.q<16, 8>):
    %square = fixed.mul %y, %y <nearest> : !fixed.q<16, 8>
    fixed.next %square : !fixed.q<16, 8>
  }
  %narrow = fixed.cast %power <down> : !fixed.q<16, 8> to !fixed.q<8, 2>
  return %narrow : !fixed.q<8, 2>
}

// -----

// expected-error @below {{expected fraction < width <= 32}}
func.func private @no_sign_bit(!fixed.q<8, 8>)

// -----

// expected-error @below {{type of 'bits' follows from that of 'result'}}
%wrong_width = fixed.constant 1 : i8 as !fixed.q<16, 8>

// -----

func.func @wrong_body(%x: !fixed.q<16, 8>) {
  // expected-error @below {{needs a body that takes a '!fixed.q<16, 8>'}}
  %y = fixed.iterate 1 from %x : !fixed.q<16, 8> {
    fixed.next %x : !fixed.q<16, 8>
  }
  return
}
