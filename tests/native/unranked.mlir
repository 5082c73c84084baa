// RUN: xopt %s --run=repeated --max-stack=1000 | FileCheck %s --check-prefix=REPEATED
// RUN: xopt %s --run=carried | FileCheck %s --check-prefix=CARRIED

// A cast in a loop takes stack only once.
// REPEATED: 300
func.func @repeated() -> index {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloc() : memref<3xf32>
  %total = affine.for %i = 0 to 100 iter_args(%sum = %c0) -> index {
    %any = memref.cast %buffer : memref<3xf32> to memref<*xf32>
    %size = memref.dim %any, %c0 : memref<*xf32>
    %next = arith.addi %sum, %size : index
    affine.yield %next : index
  }
  return %total : index
}

// One that is still in use is not overwritten by the next.
// CARRIED: 3
func.func @carried() -> index {
  %c0 = arith.constant 0 : index
  %none = ub.poison : memref<*xf32>
  %older, %newer = affine.for %i = 1 to 5 iter_args(%a = %none, %b = %none) -> (memref<*xf32>, memref<*xf32>) {
    %buffer = memref.alloc(%i) : memref<?xf32>
    %any = memref.cast %buffer : memref<?xf32> to memref<*xf32>
    affine.yield %b, %any : memref<*xf32>, memref<*xf32>
  }
  %size = memref.dim %older, %c0 : memref<*xf32>
  return %size : index
}
