// Checks that are made ahead of a loop, and cells that a loop keeps in a register.
// RUN: xopt %s --run=walk --arg=2 --arg=3 --arg=1 | FileCheck %s --check-prefix=WITHIN
// RUN: not xopt %s --run=walk --arg=2 --arg=4 --arg=2 2>&1 | FileCheck %s --check-prefix=PAST
// RUN: not xopt %s --run=walk --arg=2 --arg=4 --arg=-1 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: not xopt %s --run=walk --arg=0 --arg=5 --arg=4611686018427387904 2>&1 | FileCheck %s --check-prefix=WRAPS
// RUN: xopt %s --run=walk --arg=99 --arg=0 --arg=1 | FileCheck %s --check-prefix=EMPTY
// RUN: xopt %s --run=cells --arg=[1,2,3,4] --arg=2 | FileCheck %s --check-prefix=CELLS
// RUN: xopt %s --emit=asm --target-cpu=x86-64-v3 | FileCheck %s --check-prefix=ASM

// WITHIN: 21
// PAST: out of bounds
// BEFORE: out of bounds
// WRAPS: out of bounds
// EMPTY: 0
memref.global constant @table : memref<8xi32> = dense<[4, 5, 6, 7, 8, 9, 10, 11]>
func.func @walk(%start: index, %count: index, %stride: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %table = memref.get_global @table : memref<8xi32>
  %total = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %zero) -> i32 {
    %distance = arith.muli %i, %stride : index
    %at = arith.addi %start, %distance : index
    %x = memref.load %table[%at] : memref<8xi32>
    %next = arith.addi %sum, %x : i32
    scf.yield %next : i32
  }
  return %total : i32
}

// The first loop reads its own cell among the others, and the second overwrites it.
// CELLS: [1, 1, 1, 2]
func.func @cells(%data: memref<4xi32>, %at: index) -> memref<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  scf.for %i = %c0 to %c4 step %c1 {
    %cell = memref.load %data[%at] : memref<4xi32>
    %x = memref.load %data[%i] : memref<4xi32>
    %sum = arith.addi %cell, %x : i32
    memref.store %sum, %data[%at] : memref<4xi32>
  }
  %total = memref.load %data[%at] : memref<4xi32>
  %sixteen = arith.constant 16 : i32
  %is_right = arith.cmpi eq, %total, %sixteen : i32
  cf.assert %is_right, "the sum is wrong"
  scf.for %i = %c0 to %c4 step %c1 {
    %cell = memref.load %data[%at] : memref<4xi32>
    %half = arith.shrui %cell, %one : i32
    memref.store %half, %data[%at] : memref<4xi32>
    %more = arith.divui %cell, %cell : i32
    %late = arith.cmpi uge, %i, %at : index
    %bump = arith.extui %late : i1 to i32
    %new = arith.addi %more, %bump : i32
    memref.store %new, %data[%i] : memref<4xi32>
  }
  return %data : memref<4xi32>
}

// ASM-LABEL: carried:
// ASM: vmovsd xmm{{[0-9]+}}, [
// ASM: 0x{{[0-9A-F]+}}:
// ASM-NOT: vmovsd xmm{{[0-9]+}}, [
// ASM: vmulsd
func.func @carried(%cell: memref<f64>, %x: f64, %count: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %count step %c1 {
    %old = memref.load %cell[] : memref<f64>
    %new = arith.mulf %old, %x : f64
    memref.store %new, %cell[] : memref<f64>
  }
  return
}
