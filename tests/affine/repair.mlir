// RUN: xopt %s --arith-expand --canonicalize --check-passes | FileCheck %s
// RUN: xopt %s --arith-expand --canonicalize --verify-each=false | xopt | FileCheck %s
// RUN: xopt %s --arith-expand --canonicalize --verify-each-rewrite | FileCheck %s

// The comparison that replaces the maximum is no index, so it must be at the top to give a symbol.
// CHECK-LABEL: @bound_is_moved_out
// CHECK: %[[END:.*]] = arith.select
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.for {{.*}} to %[[END]]
func.func @bound_is_moved_out(%a: index, %b: index) {
  affine.for %i = 0 to 2 {
    %end = arith.maxsi %a, %b : index
    affine.for %j = 0 to %end {
      vector.print %j : index
    }
  }
  return
}

// Merging the branches leaves the load inside, and it cannot be moved out.
// CHECK-LABEL: @loop_is_lowered
// CHECK: %[[END:.*]] = memref.load
// CHECK: scf.for %[[I:.*]] = %{{.*}} to %[[END]]
// CHECK-NEXT: memref.store %[[I]], %arg2[%[[I]]]
// CHECK: affine.for
func.func @loop_is_lowered(%c: i1, %size: memref<index>, %out: memref<64xindex>) {
  %none = arith.constant 0 : index
  %end = scf.if %c -> index {
    %loaded = memref.load %size[] : memref<index>
    scf.yield %loaded : index
  } else {
    scf.yield %none : index
  }
  scf.if %c {
    affine.for %i = 0 to %end {
      affine.store %i, %out[%i] : memref<64xindex>
    }
    affine.for %i = 0 to 3 {
      vector.print %i : index
    }
  }
  return
}

// CHECK-LABEL: @remainder_is_a_symbol
// CHECK: arith.remui
// CHECK-NEXT: affine.for
func.func @remainder_is_a_symbol(%a: index, %b: index) {
  affine.for %i = 0 to 2 {
    %end = arith.remui %a, %b : index
    affine.for %j = 0 to %end {
      vector.print %j : index
    }
  }
  return
}
