// RUN: xopt %s --affine-print-dependences --verify-diagnostics

func.func @distances(%A: memref<9x9xf32>) {
  affine.for %i = 1 to 9 {
    affine.for %j = 0 to 8 {
      %x = affine.load %A[%i - 1, %j + 1] : memref<9x9xf32>
      // expected-remark @+1 {{flow dependence at depth 1, direction (<, >): the store to %A at 8:7 reaches the load at 6:12 with distance (1, -1)}}
      affine.store %x, %A[%i, %j] : memref<9x9xf32>
    }
  }
  return
}

func.func @steps_and_conditions_keep_elements_apart(%A: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n step 2 {
    %x = affine.load %A[%i + 1] : memref<?xf32>
    affine.store %x, %A[%i] : memref<?xf32>
  }
  affine.for %i = 0 to min affine_map<()[n] -> (n, 8)>()[%n] {
    %far = affine.apply affine_map<(i) -> (i + 8)>(%i)
    %x = affine.load %A[%far] : memref<?xf32>
    affine.store %x, %A[%i] : memref<?xf32>
  }
  affine.for %i = 0 to %n {
    affine.if affine_set<(i) : (i mod 3 == 0)>(%i) {
    } else {
      %x = affine.load %A[(%i floordiv 3) * 3] : memref<?xf32>
      affine.store %x, %A[%i] : memref<?xf32>
    }
  }
  return
}

func.func @remainders(%A: memref<4xf32>, %x: f32) {
  affine.for %i = 0 to 10 {
    // expected-remark @+1 {{reaches itself with distance ([4, 8])}}
    affine.store %x, %A[%i mod 4] : memref<4xf32>
  }
  return
}

func.func @carried(%x: f32) -> f32 {
  %r = affine.for %i = 0 to 10 step 2 iter_args(%s = %x) -> f32 {
    %t = arith.addf %s, %x : f32
    // expected-remark @+1 {{reaches the next iteration with distance (2)}}
    affine.yield %t : f32
  }
  return %r : f32
}

func.func @aliases(%A: memref<2xf32>, %B: memref<2xf32>, %C: memref<2xf32> {llvm.noalias}) {
  affine.for %i = 0 to 1 {
    // expected-remark @+1 {{anti dependence within one iteration, direction (=): the load from %A at 54:10 may reach the store to %B}}
    %x = affine.load %A[0] : memref<2xf32>
    affine.store %x, %B[1] : memref<2xf32>
    affine.store %x, %C[0] : memref<2xf32>
  }
  return
}

func.func @each_turn_has_its_own_buffer(%x: f32) {
  affine.for %i = 0 to 8 {
    %T = memref.alloca() : memref<f32>
    affine.store %x, %T[] : memref<f32>
  }
  return
}

func.func @rows_that_overlap(%A: memref<2x4xf32, strided<[1, 1]>>, %x: f32) {
  affine.for %i = 0 to 2 {
    // expected-remark @+1 {{may reach itself}}
    affine.store %x, %A[%i, 1 - %i] : memref<2x4xf32, strided<[1, 1]>>
  }
  return
}

func.func @vectors_are_wide(%A: memref<16xf32>, %v: vector<4xf32>) {
  affine.for %i = 0 to 12 step 4 {
    affine.vector_store %v, %A[%i] : memref<16xf32>, vector<4xf32>
  }
  affine.for %i = 0 to 12 step 3 {
    // expected-remark @+1 {{reaches itself with distance (3)}}
    affine.vector_store %v, %A[%i] : memref<16xf32>, vector<4xf32>
  }
  return
}
