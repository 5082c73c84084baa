// RUN: xopt %s --check-passes --check-inputs=6 --polyhedral-optimize --vector-bits=128 --l1-bytes=256 --l2-bytes=1024 --remarks -o /dev/null 2>&1 | FileCheck %s

// CHECK: remark: in register tiles of 2x16, with loop 2 in the lanes, with packed operands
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

// CHECK: remark: 8 iterations at a time, in vectors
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

// Each row needs the one above, and two lanes are too few for a wavefront.
// CHECK: remark: 4 iterations at a time, unrolled and jammed
// CHECK-NEXT: affine.for %jammed
func.func @rows_and_columns(%A: memref<10x9xi64>) {
  affine.for %i = 1 to 10 {
    affine.for %jammed = 1 to 9 {
      %left = affine.load %A[%i, %jammed - 1] : memref<10x9xi64>
      %above = affine.load %A[%i - 1, %jammed] : memref<10x9xi64>
      %new = arith.subi %left, %above : i64
      affine.store %new, %A[%i, %jammed] : memref<10x9xi64>
    }
  }
  return
}

// Sums along rows and down columns get loops of their own, and still read each row from memory once.
// CHECK: remark: fused with its neighbours, in tiles of 8 rows
// CHECK-NEXT: affine.for %both
// CHECK: remark: vectorized, with 4 lanes
// CHECK-NEXT: affine.for %both
// CHECK: remark: 8 iterations at a time, in vectors
// CHECK-NEXT: affine.for %both
func.func @both_sums(%A: memref<35x33xi32> {llvm.noalias}, %rows: memref<35xi32> {llvm.noalias}, %columns: memref<33xi32> {llvm.noalias}) {
  affine.for %i = 0 to 35 {
    affine.for %both = 0 to 33 {
      %a = affine.load %A[%i, %both] : memref<35x33xi32>
      %row = affine.load %rows[%i] : memref<35xi32>
      %column = affine.load %columns[%both] : memref<33xi32>
      %new_row = arith.subi %a, %row : i32
      %new_column = arith.subi %a, %column : i32
      affine.store %new_row, %rows[%i] : memref<35xi32>
      affine.store %new_column, %columns[%both] : memref<33xi32>
    }
  }
  return
}

// The sums stay together if one reads the other.
// CHECK-NOT: fused with its neighbours
// CHECK: remark: a wavefront of 4 rows
// CHECK-NEXT: affine.for %tied
func.func @tied_sums(%A: memref<35x33xi32> {llvm.noalias}, %rows: memref<35xi32> {llvm.noalias}, %columns: memref<33xi32> {llvm.noalias}) {
  affine.for %i = 0 to 35 {
    affine.for %tied = 0 to 33 {
      %a = affine.load %A[%i, %tied] : memref<35x33xi32>
      %row = affine.load %rows[%i] : memref<35xi32>
      %column = affine.load %columns[%tied] : memref<33xi32>
      %new_row = arith.subi %a, %row : i32
      %new_column = arith.subi %new_row, %column : i32
      affine.store %new_row, %rows[%i] : memref<35xi32>
      affine.store %new_column, %columns[%tied] : memref<33xi32>
    }
  }
  return
}

// No tiles are fused if the second nest needs all rows of the first.
// CHECK-NOT: fused with its neighbours
// CHECK: affine.for %second
func.func @one_after_the_other(%A: memref<35x35xi32> {llvm.noalias}, %x: memref<35xi32> {llvm.noalias}, %y: memref<35xi32> {llvm.noalias}) {
  affine.for %i = 0 to 35 {
    affine.for %j = 0 to 35 {
      %a = affine.load %A[%i, %j] : memref<35x35xi32>
      %old = affine.load %x[%i] : memref<35xi32>
      %new = arith.subi %a, %old : i32
      affine.store %new, %x[%i] : memref<35xi32>
    }
  }
  affine.for %i = 0 to 35 {
    affine.for %second = 0 to 35 {
      %a = affine.load %A[%i, %second] : memref<35x35xi32>
      %factor = affine.load %x[%second] : memref<35xi32>
      %old = affine.load %y[%i] : memref<35xi32>
      %term = arith.muli %a, %factor : i32
      %new = arith.subi %term, %old : i32
      affine.store %new, %y[%i] : memref<35xi32>
    }
  }
  return
}

// A small window is unrolled, so that the loop along the row is the innermost.
// CHECK: remark: vectorized, with 4 lanes
// CHECK-NEXT: affine.for %filtered
// CHECK-NOT: register tiles
func.func @window(%A: memref<3x42xi32> {llvm.noalias}, %B: memref<3x40xi32> {llvm.noalias}, %start: i32) {
  affine.for %i = 0 to 3 {
    affine.for %filtered = 0 to 40 {
      %sum = affine.for %k = 0 to 3 iter_args(%old = %start) -> i32 {
        %a = affine.load %A[%i, %filtered + %k] : memref<3x42xi32>
        %new = arith.subi %a, %old : i32
        affine.yield %new : i32
      }
      affine.store %sum, %B[%i, %filtered] : memref<3x40xi32>
    }
  }
  return
}

// It stays a loop if several rows can share what it reads.
// CHECK: remark: in register tiles
// CHECK-NEXT: affine.for %shared
func.func @shared_window(%A: memref<42xi32> {llvm.noalias}, %W: memref<3x3xi32> {llvm.noalias}, %B: memref<3x40xi32> {llvm.noalias}) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 40 {
      affine.for %shared = 0 to 3 {
        %a = affine.load %A[%j + %shared] : memref<42xi32>
        %weight = affine.load %W[%i, %shared] : memref<3x3xi32>
        %old = affine.load %B[%i, %j] : memref<3x40xi32>
        %term = arith.muli %a, %weight : i32
        %new = arith.subi %term, %old : i32
        affine.store %new, %B[%i, %j] : memref<3x40xi32>
      }
    }
  }
  return
}

// The columns are independent, so their loop goes inside those of the substitution.
// CHECK: remark: vectorized, with 4 lanes
// CHECK: affine.for %solved
func.func @substitution(%B: memref<9x9xi32> {llvm.noalias}) {
  affine.for %j = 0 to 9 {
    affine.for %i = 0 to 9 {
      %first = affine.load %B[8 - %i, %j] : memref<9x9xi32>
      %rest = affine.for %solved = affine_map<(i) -> (9 - i)>(%i) to 9 iter_args(%old = %first) -> i32 {
        %b = affine.load %B[%solved, %j] : memref<9x9xi32>
        %new = arith.subi %b, %old : i32
        affine.yield %new : i32
      }
      affine.store %rest, %B[8 - %i, %j] : memref<9x9xi32>
    }
  }
  return
}

// CHECK: remark: fused with its neighbours, plane by plane
// CHECK-NEXT: affine.for %copied
func.func @planes(%A: memref<33x2x4xi32> {llvm.noalias}, %B: memref<33x2x4xi32> {llvm.noalias}, %C: memref<33x2x4xi32> {llvm.noalias}) {
  affine.for %z = 0 to 33 {
    affine.for %i = 0 to 2 {
      affine.for %j = 0 to 4 {
        %a = affine.load %A[%z, %i, %j] : memref<33x2x4xi32>
        affine.store %a, %B[%z, %i, %j] : memref<33x2x4xi32>
      }
      affine.for %copied = 0 to 4 {
        %a = affine.load %A[%z, %i, %copied] : memref<33x2x4xi32>
        affine.store %a, %C[%z, %i, %copied] : memref<33x2x4xi32>
      }
    }
  }
  return
}

// A transposition is done in registers, or else in tiles that fit the cache.
// CHECK: remark: 8 iterations at a time, in vectors
// CHECK-NEXT: affine.for %narrow
// CHECK: remark: tiled for the cache
// CHECK-NEXT: affine.for %wide
func.func @transposed(%A: memref<9x9xi32> {llvm.noalias}, %B: memref<9x9xi32> {llvm.noalias}, %C: memref<9x9xi128> {llvm.noalias}, %D: memref<9x9xi128> {llvm.noalias}) {
  affine.for %i = 0 to 9 {
    affine.for %narrow = 0 to 9 {
      %a = affine.load %A[%narrow, %i] : memref<9x9xi32>
      affine.store %a, %B[%i, %narrow] : memref<9x9xi32>
    }
  }
  affine.for %i = 0 to 9 {
    affine.for %wide = 0 to 9 {
      %c = affine.load %C[%wide, %i] : memref<9x9xi128>
      affine.store %c, %D[%i, %wide] : memref<9x9xi128>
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

// CHECK: functions: {{[1-9][0-9]?}} checked, 0 skipped
