// RUN: xopt %s --check-passes --check-inputs=6 --scev-raise-affine --canonicalize --loop-invariant-code-motion --polyhedral-optimize --canonicalize --cse --loop-invariant-code-motion --vector-bits=128 --l1-bytes=256 --l2-bytes=1024 | FileCheck %s

// One operand is read from a packed buffer, and the sums stay in vectors. Partial tiles are scalar.
// CHECK-LABEL: func.func @triangle
// CHECK: %[[PACKED:.*]] = memref.alloc() {alignment = 64 : i64} : memref<1x4x8xi32>
// CHECK: vector.store %{{.*}}, %[[PACKED]]
// CHECK: scf.for {{.*}} iter_args({{.*}}) -> (vector<4xi32>,
// CHECK: vector.load %[[PACKED]]
// CHECK: memref.store %{{.*}}, %arg2
// CHECK: memref.dealloc %[[PACKED]]
func.func @triangle(%A: memref<21x21xi32> {llvm.noalias}, %B: memref<21x21xi32> {llvm.noalias}, %C: memref<21x21xi32> {llvm.noalias}) {
  affine.for %i = 0 to 21 {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      affine.for %k = 0 to affine_map<(i) -> (i + 1)>(%i) {
        %a = affine.load %A[%i, %k] : memref<21x21xi32>
        %b = affine.load %B[%j, %k] : memref<21x21xi32>
        %old = affine.load %C[%i, %j] : memref<21x21xi32>
        %term = arith.muli %a, %b : i32
        %new = arith.addi %old, %term : i32
        affine.store %new, %C[%i, %j] : memref<21x21xi32>
      }
    }
  }
  return
}

// A convolution with a reversed window, under a guard against its edge.
// CHECK-LABEL: func.func @convolution
// CHECK: scf.for {{.*}} iter_args({{.*}}) -> (vector<4xi32>,
func.func @convolution(%x: memref<37xi32> {llvm.noalias}, %w: memref<5xi32> {llvm.noalias}, %y: memref<37xi32> {llvm.noalias}) {
  affine.for %i = 0 to 37 {
    affine.for %k = 0 to 5 {
      affine.if affine_set<(i, k) : (i - k >= 0)>(%i, %k) {
        %a = affine.load %x[%i - %k] : memref<37xi32>
        %b = affine.load %w[%k] : memref<5xi32>
        %old = affine.load %y[%i] : memref<37xi32>
        %term = arith.muli %a, %b : i32
        %new = arith.subi %term, %old : i32
        affine.store %new, %y[%i] : memref<37xi32>
      }
    }
  }
  return
}

// Each row's last value passes to the next step in a register.
// CHECK-LABEL: func.func @relayed
// CHECK: scf.for {{.*}} iter_args({{.*}}) -> (i128, i128, i128, i128) {
// CHECK-NOT: memref.load
// CHECK: scf.yield
func.func @relayed(%A: memref<9x9xi128>) {
  affine.for %i = 0 to 9 {
    affine.for %j = 1 to 9 {
      %left = affine.load %A[%i, %j - 1] : memref<9x9xi128>
      %square = arith.muli %left, %left : i128
      affine.store %square, %A[%i, %j] : memref<9x9xi128>
    }
  }
  return
}

// With a row in each lane, elements are moved by rows and transposed in registers, whichever way the steps go.
// CHECK-LABEL: func.func @transposed
// CHECK: scf.for {{.*}} iter_args({{.*}}) -> (vector<4xi32>, vector<4xi32>) {
// CHECK-NOT: memref.{{load|store}}
// CHECK: vector.load %arg0
// CHECK: vector.shuffle {{.*}} [0, 4, 2, 6]
// CHECK: vector.shuffle {{.*}} [2, 3, 6, 7]
// CHECK-NOT: memref.{{load|store}}
// CHECK: vector.store {{.*}}, %arg1
// CHECK-NOT: memref.{{load|store}}
// CHECK: scf.yield
func.func @transposed(%A: memref<9x11xi32> {llvm.noalias}, %B: memref<9x12xi32> {llvm.noalias}) {
  affine.for %i = 0 to 9 {
    affine.for %j = 0 to 11 {
      %a = affine.load %A[%i, %j] : memref<9x11xi32>
      %right = affine.load %B[%i, 11 - %j] : memref<9x12xi32>
      %new = arith.subi %a, %right : i32
      affine.store %new, %B[%i, 10 - %j] : memref<9x12xi32>
    }
  }
  return
}

// A square is not held in registers while an access of another stride may reach it.
// CHECK-LABEL: func.func @crossed
// CHECK-NOT: vector.store
// CHECK: return
func.func @crossed(%A: memref<9x11xi32> {llvm.noalias}) {
  affine.for %i = 0 to 9 {
    affine.for %j = 1 to 6 {
      %left = affine.load %A[%i, %j - 1] : memref<9x11xi32>
      %twice = affine.load %A[%i, %j * 2 - 2] : memref<9x11xi32>
      %a = arith.subi %twice, %left : i32
      %b = arith.muli %a, %left : i32
      %new = arith.xori %b, %twice : i32
      affine.store %new, %A[%i, %j] : memref<9x11xi32>
    }
  }
  return
}

// A value that is only delayed is no recurrence, so the rows are not jammed.
// CHECK-LABEL: func.func @delayed
// CHECK: arith.xori
// CHECK-NOT: arith.xori
// CHECK: return
func.func @delayed(%A: memref<9x9xi32> {llvm.noalias}, %B: memref<9x9xi32> {llvm.noalias}, %x: i32) {
  affine.for %i = 0 to 9 {
    affine.for %j = 0 to 9 iter_args(%left = %x) -> i32 {
      %a = affine.load %A[%i, %j] : memref<9x9xi32>
      %change = arith.xori %a, %left : i32
      affine.store %change, %B[%i, %j] : memref<9x9xi32>
      affine.yield %a : i32
    }
  }
  return
}

// The shape shows that there are too few channels for a vector, whatever their bound.
// CHECK-LABEL: func.func @few_channels
// CHECK-NOT: vector
// CHECK: return
func.func @few_channels(%A: memref<3xi32>, %channels: index, %x: i32) {
  affine.for %c = 0 to %channels {
    affine.store %x, %A[%c] : memref<3xi32>
  }
  return
}
