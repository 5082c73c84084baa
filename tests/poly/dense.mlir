// RUN: xopt %s --check-passes --check-inputs=4 --tile-dense-nests --vector-bits=256 --l1-bytes=1024 --l2-bytes=1024 --canonicalize | FileCheck %s
// RUN: xopt %s --tile-dense-nests --vector-bits=256 --canonicalize --cse | FileCheck %s --check-prefix=WINDOW

// Neither operand has its columns side by side, so one is transposed into a panel.
// CHECK-LABEL: @rows_by_rows
// CHECK: memref.alloc() {alignment = 64
// CHECK: vector.shuffle
// CHECK: iter_args
// CHECK-NOT: affine.for
func.func @rows_by_rows(%A: memref<9x24xf32> {llvm.noalias}, %B: memref<19x24xf32> {llvm.noalias}, %C: memref<9x19xf32> {llvm.noalias}) {
  affine.for %i = 0 to 9 {
    affine.for %k = 0 to 24 {
      affine.for %j = 0 to 19 {
        %a = affine.load %A[%i, %k] : memref<9x24xf32>
        %b = affine.load %B[%j, %k] : memref<19x24xf32>
        %c = affine.load %C[%i, %j] : memref<9x19xf32>
        %product = arith.mulf %a, %b : f32
        %sum = arith.subf %product, %c : f32
        affine.store %sum, %C[%i, %j] : memref<9x19xf32>
      }
    }
  }
  return
}

// The original stays, for buffers that overlap and for empty loops.
// CHECK-LABEL: @may_overlap
// CHECK: memref.extract_aligned_pointer_as_index
// CHECK: vector.create_mask
// CHECK: else
// CHECK: memref.load
func.func @may_overlap(%A: memref<?xi32>, %B: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %a = affine.load %A[%i] : memref<?xi32>
    %square = arith.muli %a, %a : i32
    affine.store %square, %B[%i] : memref<?xi32>
  }
  return
}

// CHECK-LABEL: @stages
// CHECK-NOT: memref.alloc
// CHECK: vector.store
// CHECK-NOT: affine.for
func.func @stages(%A: memref<20x34xi32> {llvm.noalias}, %B: memref<19x33xi32> {llvm.noalias}) {
  %T = memref.alloc() : memref<20x33xi32>
  affine.for %y = 0 to 20 {
    affine.for %x = 0 to 33 {
      %left = affine.load %A[%y, %x] : memref<20x34xi32>
      %right = affine.load %A[%y, %x + 1] : memref<20x34xi32>
      %step = arith.subi %right, %left : i32
      affine.store %step, %T[%y, %x] : memref<20x33xi32>
    }
  }
  affine.for %y = 0 to 19 {
    affine.for %x = 0 to 33 {
      %upper = affine.load %T[%y, %x] : memref<20x33xi32>
      %lower = affine.load %T[%y + 1, %x] : memref<20x33xi32>
      %both = arith.muli %upper, %lower : i32
      affine.store %both, %B[%y, %x] : memref<19x33xi32>
    }
  }
  memref.dealloc %T : memref<20x33xi32>
  return
}

// CHECK-LABEL: @source_is_overwritten
// CHECK: memref.alloc
func.func @source_is_overwritten(%A: memref<400xi32> {llvm.noalias}) {
  %T = memref.alloc() : memref<400xi32>
  affine.for %i = 0 to 400 {
    %a = affine.load %A[%i] : memref<400xi32>
    affine.store %a, %T[%i] : memref<400xi32>
  }
  affine.for %i = 0 to 400 {
    %t = affine.load %T[399 - %i] : memref<400xi32>
    affine.store %t, %A[%i] : memref<400xi32>
  }
  memref.dealloc %T : memref<400xi32>
  return
}

// CHECK-LABEL: @recurrence
// CHECK-NOT: vector
func.func @recurrence(%A: memref<65xi32>) {
  affine.for %i = 0 to 64 {
    %a = affine.load %A[%i] : memref<65xi32>
    affine.store %a, %A[%i + 1] : memref<65xi32>
  }
  return
}

// CHECK-LABEL: @stores_meet
// CHECK-NOT: vector
func.func @stores_meet(%A: memref<16x16xi32> {llvm.noalias}, %B: memref<32xi32> {llvm.noalias}) {
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 16 {
      %a = affine.load %A[%i, %j] : memref<16x16xi32>
      affine.store %a, %B[%i + %j] : memref<32xi32>
    }
  }
  return
}

// A lane that is off would divide by zero.
// CHECK-LABEL: @divides
// CHECK-NOT: vector
func.func @divides(%A: memref<19xi32>, %x: i32) {
  affine.for %i = 0 to 19 {
    %a = affine.load %A[%i] : memref<19xi32>
    %quotient = arith.divui %x, %a : i32
    affine.store %quotient, %A[%i] : memref<19xi32>
  }
  return
}

// CHECK-LABEL: @one_element_is_used
// CHECK-NOT: memref.alloc
// CHECK: arith.muli
func.func @one_element_is_used(%A: memref<400xi32>) -> i32 {
  %T = memref.alloc() : memref<400xi32>
  affine.for %i = 0 to 400 {
    %a = affine.load %A[%i] : memref<400xi32>
    %square = arith.muli %a, %a : i32
    affine.store %square, %T[%i] : memref<400xi32>
  }
  %t = affine.load %T[7] : memref<400xi32>
  memref.dealloc %T : memref<400xi32>
  return %t : i32
}

// The results are stored lane by lane.
// CHECK-LABEL: @channels
// CHECK: math.sqrt {{.*}} : vector<8xf32>
func.func @channels(%x: memref<32xf32> {llvm.noalias}, %p: memref<33x2xf32> {llvm.noalias}) {
  affine.for %i = 0 to 32 {
    %a = affine.load %x[%i] : memref<32xf32>
    %root = math.sqrt %a : f32
    %ratio = arith.divf %a, %root : f32
    affine.store %root, %p[%i, 0] : memref<33x2xf32>
    affine.store %ratio, %p[%i, 1] : memref<33x2xf32>
  }
  return
}

// CHECK-LABEL: @channels_meet
// CHECK-NOT: vector
func.func @channels_meet(%x: memref<32xf32> {llvm.noalias}, %p: memref<33x2xf32> {llvm.noalias}) {
  affine.for %i = 0 to 32 {
    %a = affine.load %x[%i] : memref<32xf32>
    %root = math.sqrt %a : f32
    %ratio = arith.divf %a, %root : f32
    affine.store %root, %p[%i, 0] : memref<33x2xf32>
    affine.store %ratio, %p[%i + 1, 0] : memref<33x2xf32>
  }
  return
}

// The steps of a window share their loads: two for each vector, and one for the last element.
// CHECK-LABEL: @strided_window
// WINDOW-LABEL: @strided_window
// WINDOW-COUNT-3: vector.{{(masked)?}}load
// WINDOW-NOT: load
// WINDOW: return
func.func @strided_window(%in: memref<9x17xi32> {llvm.noalias}, %out: memref<9x8xi32> {llvm.noalias}, %start: i32) {
  affine.for %y = 0 to 1 {
    affine.for %x = 0 to 8 {
      %all = affine.for %s = 0 to 3 iter_args(%old = %start) -> i32 {
        %a = affine.load %in[%y, %x * 2 + %s] : memref<9x17xi32>
        %twice = arith.addi %old, %old : i32
        %new = arith.subi %a, %twice : i32
        affine.yield %new : i32
      }
      affine.store %all, %out[%y, %x] : memref<9x8xi32>
    }
  }
  return
}
