// RUN: xopt %s --check-passes --lower-to=arith,cf,func,memref | FileCheck %s --implicit-check-not=fixed
// RUN: xopt %s --run=reciprocal --arg=384 --engine=interp | FileCheck %s --check-prefix=RESULT
// RUN: xopt %s --run=reciprocal --arg=384 | FileCheck %s --check-prefix=RESULT
// RUN: xopt %s --emit=llvm | FileCheck %s --check-prefix=LLVM

!q = !fixed.q<16, 8>

// 1 / 1.5 is 171 / 256.
// RESULT: 171
// LLVM: define i16 @reciprocal(i16 %v0)
// CHECK-LABEL: func.func @reciprocal(%arg0: i16) -> i16
func.func @reciprocal(%x: !q) -> !q {
  %half = fixed.constant 128 : i16 as !q
  %two = fixed.constant 512 : i16 as !q
  %minus_one = fixed.constant -256 : i16 as !q
  %minus_x = fixed.mul %x, %minus_one <down> : !q
  %last = fixed.iterate 4 from %half : !q {
  ^bb0(%guess: !q):
    %product = fixed.mul %minus_x, %guess <nearest> : !q
    %factor = fixed.add %two, %product : !q
    %better = fixed.mul %guess, %factor <nearest> : !q
    fixed.next %better : !q
  }
  return %last : !q
}

// Calls, branches, selects and buffers need no rule.
// CHECK-LABEL: func.func @structure(%arg0: i1, %arg1: i16) -> i8
// CHECK: memref.alloca() : memref<i16>
// CHECK: call @reciprocal(%arg1) : (i16) -> i16
// CHECK: arith.select
func.func @structure(%c: i1, %x: !q) -> !fixed.q<8, 3> {
  %cell = memref.alloca() : memref<!q>
  %y = scf.if %c -> !q {
    %inverse = func.call @reciprocal(%x) : (!q) -> !q
    scf.yield %inverse : !q
  } else {
    scf.yield %x : !q
  }
  memref.store %y, %cell[] : memref<!q>
  cf.br ^exit(%x : !q)
^exit(%z: !q):
  %kept = memref.load %cell[] : memref<!q>
  %chosen = arith.select %c, %kept, %z : !q
  %narrow = fixed.cast %chosen <nearest> : !q to !fixed.q<8, 3>
  return %narrow : !fixed.q<8, 3>
}
