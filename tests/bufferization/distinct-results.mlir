// RUN: xopt %s --check-passes --buffer-deallocation-pipeline | FileCheck %s

// The caller frees both results, so the second is copied where it is the first.
// CHECK-LABEL: func.func @may_be_one(
// CHECK: arith.cmpi ne
// CHECK: bufferization.clone
// CHECK: return
// CHECK-LABEL: func.func @always_two(
// CHECK-NOT: bufferization.clone
func.func @may_be_one(%c: i1) -> (memref<4xi32>, memref<4xi32>) {
  %a = memref.alloc() : memref<4xi32>
  %either = scf.if %c -> memref<4xi32> {
    scf.yield %a : memref<4xi32>
  } else {
    %b = memref.alloc() : memref<4xi32>
    scf.yield %b : memref<4xi32>
  }
  return %either, %a : memref<4xi32>, memref<4xi32>
}

func.func @always_two() -> (memref<4xi32>, memref<4xi32>) {
  %a = memref.alloc() : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  return %a, %b : memref<4xi32>, memref<4xi32>
}
