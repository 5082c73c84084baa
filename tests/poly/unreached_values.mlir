// A value that the loops never reach may be poison or freed, so no run-time test may branch on it.
// RUN: xopt %s -O3 --vector-bits=128 | FileCheck %s
// RUN: xopt %s --check-passes --check-inputs=48 -O3 --vector-bits=128
// RUN: xopt %s -O3 --vector-bits=128 --engine=interp --run=freed --arg=1 --arg=0 --arg=true
// RUN: xopt %s -O3 --vector-bits=128 --engine=interp --run=inner_bound --arg=1 --arg=0 --arg=99
// RUN: xopt %s -O3 --vector-bits=128 --engine=interp --run=subscript --arg=1 --arg=0 --arg=nan
// RUN: xopt %s -O3 --vector-bits=128 --engine=interp --run=triangle --arg=1 --arg=1 --arg=99
// RUN: xopt %s -O3 --vector-bits=128 --engine=interp --run=under_data --arg=0 --arg=1 --arg=true
// RUN: xopt %s -O3 --vector-bits=128 --engine=interp --run=pivot_under_data --arg=1 --arg=nan --arg=0

// CHECK-LABEL: func.func @freed
// CHECK: vector.store
func.func @freed(%B: memref<12xi32>, %n: index, %p: i1) {
  %heap = memref.alloc() : memref<12xi32>
  %A = arith.select %p, %heap, %B : memref<12xi32>
  memref.dealloc %heap : memref<12xi32>
  affine.for %i = 0 to %n {
    %x = affine.load %A[%i] : memref<12xi32>
    affine.store %x, %B[%i] : memref<12xi32>
  }
  return
}

// CHECK-LABEL: func.func @inner_bound
// CHECK: arith.shli {{.*}} overflow<nsw>
// CHECK: vector.store
func.func @inner_bound(%A: memref<12x12xi32>, %n: index, %count: index) {
  %one = arith.constant 1 : index
  %x = arith.constant 7 : i32
  %m = arith.shli %one, %count overflow<nsw> : index
  affine.for %j = 0 to %n {
    affine.for %i = 0 to %m {
      affine.store %x, %A[%i, %j] : memref<12x12xi32>
    }
  }
  return
}

// CHECK-LABEL: func.func @subscript
// CHECK: vector.store
func.func @subscript(%A: memref<12xi32>, %n: index, %real: f32) {
  %x = arith.constant 7 : i32
  %whole = arith.fptosi %real : f32 to i64
  %shift = arith.index_cast %whole : i64 to index
  affine.for %i = 0 to %n {
    affine.store %x, %A[%i + symbol(%shift)] : memref<12xi32>
  }
  return
}

// The outer loop may run while the middle one does not.
// CHECK-LABEL: func.func @triangle
// CHECK: vector.store
func.func @triangle(%A: memref<6x6x12xi32>, %n: index, %count: index) {
  %one = arith.constant 1 : index
  %x = arith.constant 7 : i32
  %m = arith.shli %one, %count : index
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d) -> (d)>(%i) {
      affine.for %k = 0 to %m {
        affine.store %x, %A[%i, %j, %k] : memref<6x6x12xi32>
      }
    }
  }
  return
}

// Nothing shows beforehand that %A is used.
// CHECK-LABEL: func.func @under_data
// CHECK-NOT: memref.extract_aligned_pointer_as_index
func.func @under_data(%flags: memref<12xi1> {llvm.noalias}, %B: memref<12xi32>, %p: i1) {
  %heap = memref.alloc() : memref<12xi32>
  %A = arith.select %p, %heap, %B : memref<12xi32>
  memref.dealloc %heap : memref<12xi32>
  affine.for %i = 0 to 12 {
    %flag = affine.load %flags[%i] : memref<12xi1>
    %x = affine.load %B[%i] : memref<12xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %B[%i] : memref<12xi32>
    scf.if %flag {
      affine.store %x, %A[%i] : memref<12xi32>
    }
  }
  return
}

// Vectors would have to step around the element %pivot, which may be poison.
// CHECK-LABEL: func.func @pivot_under_data
// CHECK-NOT: vector
// CHECK: return
func.func @pivot_under_data(%A: memref<32xi32>, %real: f32, %x: i32) {
  %whole = arith.fptosi %real : f32 to i32
  %pivot = arith.index_cast %whole : i32 to index
  affine.for %i = 0 to 32 {
    %a = affine.load %A[%i] : memref<32xi32>
    %is_low = arith.cmpi slt, %a, %x : i32
    %0 = scf.if %is_low -> i32 {
      %other = affine.load %A[symbol(%pivot)] : memref<32xi32>
      scf.yield %other : i32
    } else {
      scf.yield %x : i32
    }
    %1 = arith.muli %0, %a : i32
    %2 = arith.xori %1, %a : i32
    %3 = arith.muli %2, %a : i32
    %4 = arith.xori %3, %a : i32
    %5 = arith.muli %4, %a : i32
    %6 = arith.xori %5, %a : i32
    %7 = arith.muli %6, %a : i32
    %8 = arith.xori %7, %a : i32
    %9 = arith.muli %8, %a : i32
    %10 = arith.xori %9, %a : i32
    affine.store %10, %A[%i] : memref<32xi32>
  }
  return
}
