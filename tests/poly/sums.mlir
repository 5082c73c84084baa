// RUN: xopt %s --check-passes --check-inputs=3 --tile-dense-nests --polyhedral-optimize --vector-bits=256 --canonicalize | FileCheck %s

// CHECK-LABEL: @integers
// CHECK: arith.subi {{.*}} : vector<8xi32>
func.func @integers(%a: memref<45xi32>, %start: i32) -> i32 {
  %total = affine.for %i = 0 to 45 iter_args(%sum = %start) -> i32 {
    %x = affine.load %a[%i] : memref<45xi32>
    %next = arith.subi %sum, %x : i32
    affine.yield %next : i32
  }
  return %total : i32
}

// CHECK-LABEL: @parts_may_overflow
// CHECK-NOT: nsw
// CHECK: vector.extract
func.func @parts_may_overflow(%a: memref<45xi32>, %start: i32) -> i32 {
  %total = affine.for %i = 0 to 45 iter_args(%sum = %start) -> i32 {
    %x = affine.load %a[%i] : memref<45xi32>
    %next = arith.addi %sum, %x overflow<nsw> : i32
    affine.yield %next : i32
  }
  return %total : i32
}

// CHECK-LABEL: @alternating
// CHECK-NOT: vector
func.func @alternating(%a: memref<45xi32>, %start: i32) -> i32 {
  %total = affine.for %i = 0 to 45 iter_args(%sum = %start) -> i32 {
    %x = affine.load %a[%i] : memref<45xi32>
    %next = arith.subi %x, %sum : i32
    affine.yield %next : i32
  }
  return %total : i32
}

// CHECK-LABEL: @reassociated
// CHECK: arith.maximumf {{.*}} : vector<8xf32>
func.func @reassociated(%a: memref<45xf32>, %start: f32) -> f32 {
  %total = affine.for %i = 0 to 45 iter_args(%sum = %start) -> f32 {
    %x = affine.load %a[%i] : memref<45xf32>
    %next = arith.maximumf %sum, %x fastmath<reassoc> : f32
    affine.yield %next : f32
  }
  return %total : f32
}

// CHECK-LABEL: @ordered
// CHECK-NOT: vector
func.func @ordered(%a: memref<45xf32>, %start: f32) -> f32 {
  %total = affine.for %i = 0 to 45 iter_args(%sum = %start) -> f32 {
    %x = affine.load %a[%i] : memref<45xf32>
    %next = arith.addf %sum, %x : f32
    affine.yield %next : f32
  }
  return %total : f32
}

// Tiles on the diagonal are computed whole, and stored in part.
// CHECK-LABEL: @triangle
// CHECK: arith.xori
// CHECK: vector.maskedstore
func.func @triangle(%A: memref<20x20xf32> {llvm.noalias}, %C: memref<20x20xf32> {llvm.noalias}) {
  affine.for %i = 0 to 20 {
    affine.for %j = affine_map<(i) -> (i)>(%i) to 20 {
      affine.for %k = 0 to 20 {
        %a = affine.load %A[%k, %i] : memref<20x20xf32>
        %b = affine.load %A[%k, %j] : memref<20x20xf32>
        %c = affine.load %C[%i, %j] : memref<20x20xf32>
        %product = arith.mulf %a, %b : f32
        %sum = arith.addf %c, %product : f32
        affine.store %sum, %C[%i, %j] : memref<20x20xf32>
      }
    }
  }
  return
}

// CHECK-LABEL: @sums_of_many_lengths
// CHECK-NOT: vector.maskedstore
func.func @sums_of_many_lengths(%A: memref<20x20xf32> {llvm.noalias}, %C: memref<20x20xf32> {llvm.noalias}) {
  affine.for %i = 0 to 20 {
    affine.for %j = affine_map<(i) -> (i)>(%i) to 20 {
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %a = affine.load %A[%k, %i] : memref<20x20xf32>
        %b = affine.load %A[%k, %j] : memref<20x20xf32>
        %c = affine.load %C[%i, %j] : memref<20x20xf32>
        %product = arith.mulf %a, %b : f32
        %sum = arith.addf %c, %product : f32
        affine.store %sum, %C[%i, %j] : memref<20x20xf32>
      }
    }
  }
  return
}

// Two products are made in each step.
// CHECK-LABEL: @signed_shorts
// CHECK: arith.shrsi {{.*}} : vector<8xi32>
func.func @signed_shorts(%A: memref<24x16xi16> {llvm.noalias}, %B: memref<16x32xi16> {llvm.noalias}, %C: memref<24x32xi32> {llvm.noalias}) {
  affine.for %i = 0 to 24 {
    affine.for %j = 0 to 32 {
      affine.for %k = 0 to 16 {
        %a = affine.load %A[%i, %k] : memref<24x16xi16>
        %b = affine.load %B[%k, %j] : memref<16x32xi16>
        %x = arith.extsi %a : i16 to i32
        %y = arith.extsi %b : i16 to i32
        %product = arith.muli %x, %y : i32
        %c = affine.load %C[%i, %j] : memref<24x32xi32>
        %sum = arith.addi %c, %product : i32
        affine.store %sum, %C[%i, %j] : memref<24x32xi32>
      }
    }
  }
  return
}

// These do not fit in signed halves.
// CHECK-LABEL: @unsigned_shorts
// CHECK-NOT: arith.shrsi
func.func @unsigned_shorts(%A: memref<24x16xi16> {llvm.noalias}, %B: memref<16x32xi16> {llvm.noalias}, %C: memref<24x32xi32> {llvm.noalias}) {
  affine.for %i = 0 to 24 {
    affine.for %j = 0 to 32 {
      affine.for %k = 0 to 16 {
        %a = affine.load %A[%i, %k] : memref<24x16xi16>
        %b = affine.load %B[%k, %j] : memref<16x32xi16>
        %x = arith.extui %a : i16 to i32
        %y = arith.extui %b : i16 to i32
        %product = arith.muli %x, %y : i32
        %c = affine.load %C[%i, %j] : memref<24x32xi32>
        %sum = arith.addi %c, %product : i32
        affine.store %sum, %C[%i, %j] : memref<24x32xi32>
      }
    }
  }
  return
}

// The view is larger than its source, so the corner that the condition skips must not be read.
func.func @oversized_view(%c: memref<24x24xf32> {llvm.noalias}, %x: memref<24xf32> {llvm.noalias}) {
  %windows = memref.reinterpret_cast %x to offset: [0], sizes: [24, 24], strides: [1, 1] : memref<24xf32> to memref<24x24xf32, strided<[1, 1]>>
  affine.for %i = 0 to 24 {
    affine.for %j = 0 to 24 {
      affine.if affine_set<(i, j) : (23 - i - j >= 0)>(%i, %j) {
        %v = affine.load %windows[%i, %j] : memref<24x24xf32, strided<[1, 1]>>
        affine.store %v, %c[%i, %j] : memref<24x24xf32>
      }
    }
  }
  return
}
