// RUN: xopt %s --check-passes --check-inputs=6 --polyhedral-optimize --vector-bits=128 --l1-bytes=256 --l2-bytes=1024 --remarks -o /dev/null 2>&1 | FileCheck %s

// CHECK: remark: tiled for the cache, and in register tiles of 6x8, with packed operands
// CHECK-NEXT: affine.for %product
func.func @product(%A: memref<13x13xi32> {llvm.noalias}, %B: memref<13x13xi32> {llvm.noalias}, %C: memref<13x13xi32> {llvm.noalias}) {
  affine.for %i = 0 to 13 {
    affine.for %j = 0 to 13 {
      affine.for %product = 0 to 13 {
        %a = affine.load %A[%i, %product] : memref<13x13xi32>
        %b = affine.load %B[%j, %product] : memref<13x13xi32>
        %term = arith.muli %a, %b : i32
        %old = affine.load %C[%i, %j] : memref<13x13xi32>
        %new = arith.subi %term, %old : i32
        affine.store %new, %C[%i, %j] : memref<13x13xi32>
      }
    }
  }
  return
}

// The operands are written in the nest, so they cannot be packed.
// CHECK: remark: tiled for the cache, and in register tiles of 6x8{{$}}
// CHECK-NEXT: affine.for %in_place
func.func @in_place(%A: memref<20x20xi32>) {
  affine.for %i = 0 to 20 {
    affine.for %j = affine_map<(d) -> (d)>(%i) to 20 {
      affine.for %in_place = 0 to affine_map<(d) -> (d)>(%i) {
        %a = affine.load %A[%i, %in_place] : memref<20x20xi32>
        %b = affine.load %A[%in_place, %j] : memref<20x20xi32>
        %term = arith.muli %a, %b : i32
        %old = affine.load %A[%i, %j] : memref<20x20xi32>
        %new = arith.subi %old, %term : i32
        affine.store %new, %A[%i, %j] : memref<20x20xi32>
      }
    }
  }
  return
}

// CHECK: remark: skewed and tiled in time
// CHECK-NEXT: affine.for %back
// CHECK: remark: vectorized, with 4 lanes
func.func @stencil(%A: memref<40xi32> {llvm.noalias}, %B: memref<40xi32> {llvm.noalias}) {
  affine.for %t = 0 to 5 {
    affine.for %i = 1 to 39 {
      %left = affine.load %A[%i - 1] : memref<40xi32>
      %right = affine.load %A[%i + 1] : memref<40xi32>
      %gap = arith.subi %left, %right : i32
      affine.store %gap, %B[%i] : memref<40xi32>
    }
    affine.for %back = 1 to 39 {
      %left = affine.load %B[%back - 1] : memref<40xi32>
      %right = affine.load %B[%back + 1] : memref<40xi32>
      %gap = arith.subi %left, %right : i32
      affine.store %gap, %A[%back] : memref<40xi32>
    }
  }
  return
}

// CHECK: remark: interchanged, for a unit stride
// CHECK-NEXT: affine.for %down
func.func @columns(%A: memref<9x9xi32>) {
  affine.for %j = 0 to 9 {
    affine.for %down = 1 to 9 {
      %above = affine.load %A[%down - 1, %j] : memref<9x9xi32>
      affine.store %above, %A[%down, %j] : memref<9x9xi32>
    }
  }
  return
}

// CHECK: remark: 4 iterations at a time, unrolled and jammed
// CHECK-NEXT: affine.for %along
func.func @rows(%A: memref<9x9xi32>) {
  affine.for %i = 0 to 9 {
    affine.for %along = 1 to 9 {
      %left = affine.load %A[%i, %along - 1] : memref<9x9xi32>
      %square = arith.muli %left, %left : i32
      affine.store %square, %A[%i, %along] : memref<9x9xi32>
    }
  }
  return
}

// Only the column that is both read and written stays out of the vectors.
// CHECK: remark: 16 iterations at a time, in vectors
// CHECK-NEXT: affine.for %pivoted
func.func @pivot(%A: memref<40xi32>) {
  affine.for %k = 0 to 40 {
    affine.for %pivoted = 0 to 40 {
      %pivot = affine.load %A[%k] : memref<40xi32>
      %old = affine.load %A[%pivoted] : memref<40xi32>
      %new = arith.addi %old, %pivot : i32
      affine.store %new, %A[%pivoted] : memref<40xi32>
    }
  }
  return
}

// CHECK: remark: left as it is: nothing would be gained
// CHECK-NEXT: affine.for %chain
func.func @chain(%A: memref<40xi32>) {
  affine.for %chain = 1 to 40 {
    %left = affine.load %A[%chain - 1] : memref<40xi32>
    affine.store %left, %A[%chain] : memref<40xi32>
  }
  return
}

// CHECK: remark: left as it is: 'vector.print' may do anything
// CHECK-NEXT: affine.for %printing
// CHECK: remark: vectorized
// CHECK-NEXT: affine.for %inner
func.func @prints(%A: memref<9xi32>, %x: i32) {
  affine.for %printing = 0 to 2 {
    vector.print %x : i32
    affine.for %inner = 0 to 9 {
      affine.store %x, %A[%inner] : memref<9xi32>
    }
  }
  return
}

// CHECK: functions: {{[1-9]}} checked, 0 skipped
