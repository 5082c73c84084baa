// RUN: xopt %s -O3 --vector-bits=256 --check-passes | FileCheck %s
// RUN: xopt %s -O3 --vector-bits=256 --emit=llvm
// RUN: xopt %s -O3 --run=main --arg=1000 --max-memory=4000000 | FileCheck %s --check-prefix=MAIN

// CHECK-LABEL: @starts_from_a_load
// CHECK: vector<8xi32>
func.func @starts_from_a_load(%A: memref<32xi32> {llvm.noalias}, %B: memref<32xi32> {llvm.noalias}) -> i32 {
  %first = affine.load %A[0] : memref<32xi32>
  %least = affine.for %i = 0 to 32 iter_args(%so_far = %first) -> i32 {
    %x = affine.load %A[%i] : memref<32xi32>
    %next = arith.minsi %so_far, %x : i32
    affine.for %j = 0 to 32 {
      %y = affine.load %B[%j] : memref<32xi32>
      %z = arith.xori %y, %next : i32
      affine.store %z, %B[%j] : memref<32xi32>
    }
    affine.yield %next : i32
  }
  return %least : i32
}

// CHECK-LABEL: @no_vectors_of_odd_types
// CHECK-NOT: vector<
// CHECK: return
func.func @no_vectors_of_odd_types(%A: memref<16xf80>, %B: memref<16xi24>) {
  affine.for %i = 0 to 16 {
    %x = affine.load %A[%i] : memref<16xf80>
    %a = arith.mulf %x, %x : f80
    %b = arith.subf %a, %x : f80
    %c = arith.mulf %b, %a : f80
    %d = arith.addf %c, %b : f80
    affine.store %d, %A[%i] : memref<16xf80>
  }
  affine.for %i = 0 to 16 {
    %x = affine.load %B[%i] : memref<16xi24>
    %a = arith.muli %x, %x : i24
    %b = arith.subi %a, %x : i24
    %c = arith.muli %b, %a : i24
    %d = arith.addi %c, %b : i24
    affine.store %d, %B[%i] : memref<16xi24>
  }
  return
}

// An array for each square would take 8 MB.
func.func private @temporaries(%n: index, %A: memref<?xi64>, %B: memref<?xi64>) attributes {no_inline} {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %A[%j] : memref<?xi64>
      %square = arith.muli %x, %x : i64
      affine.if affine_set<(i, j) : (i - j >= 0)>(%i, %j) {
        %sum = affine.load %B[%j] : memref<?xi64>
        %next = arith.addi %sum, %square : i64
        affine.store %next, %B[%j] : memref<?xi64>
      }
    }
  }
  return
}

// MAIN: 4002
func.func @main(%n: index) -> i64 {
  %two = arith.constant 2 : i64
  %A = memref.alloc(%n) : memref<?xi64>
  %B = memref.alloc(%n) : memref<?xi64>
  affine.for %i = 0 to %n {
    affine.store %two, %A[%i] : memref<?xi64>
    affine.store %two, %B[%i] : memref<?xi64>
  }
  call @temporaries(%n, %A, %B) : (index, memref<?xi64>, memref<?xi64>) -> ()
  %first = affine.load %B[0] : memref<?xi64>
  return %first : i64
}
