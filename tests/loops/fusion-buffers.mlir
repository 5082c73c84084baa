// RUN: xopt %s --affine-loop-fusion --check-passes | FileCheck %s

// CHECK-LABEL: func.func @recomputes_a_transpose(
// CHECK-NEXT: %alloca = memref.alloca() : memref<1x1xi32>
// CHECK-NEXT: affine.for %arg2 = 0 to 6 {
// CHECK-NEXT:   affine.for %arg3 = 0 to 4 {
// CHECK-NEXT:     %0 = affine.load %arg0[%arg3, %arg2] : memref<4x6xi32>
// CHECK-NEXT:     affine.store %0, %alloca[0, 0] : memref<1x1xi32>
// CHECK-NEXT:     %1 = affine.load %alloca[0, 0] : memref<1x1xi32>
// CHECK-NEXT:     affine.store %1, %arg1[%arg2, %arg3] : memref<6x4xi32>
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @recomputes_a_transpose(%a: memref<4x6xi32> {llvm.noalias}, %b: memref<6x4xi32>) {
  %t = memref.alloc() : memref<4x6xi32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<4x6xi32>
      affine.store %x, %t[%i, %j] : memref<4x6xi32>
    }
  }
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 4 {
      %x = affine.load %t[%j, %i] : memref<4x6xi32>
      affine.store %x, %b[%i, %j] : memref<6x4xi32>
    }
  }
  memref.dealloc %t : memref<4x6xi32>
  return
}

// CHECK-LABEL: func.func @input_is_overwritten(
// CHECK-NEXT: %alloca = memref.alloca() : memref<8xi32>
// CHECK-NEXT: affine.for %arg1 = 0 to 8 {
// CHECK-NEXT:   %0 = affine.load %arg0[%arg1] : memref<8xi32>
// CHECK-NEXT:   affine.store %0, %alloca[%arg1] : memref<8xi32>
// CHECK-NEXT: }
// CHECK-NEXT: affine.for %arg1 = 0 to 8 {
// CHECK-NEXT:   %0 = affine.load %alloca[-%arg1 + 7] : memref<8xi32>
// CHECK-NEXT:   affine.store %0, %arg0[%arg1] : memref<8xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @input_is_overwritten(%a: memref<8xi32>) {
  %t = memref.alloca() : memref<8xi32>
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %t[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %t[7 - %i] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: func.func @keeps_one_row(
// CHECK-NEXT: %alloca = memref.alloca() : memref<1x6xi32>
// CHECK-NEXT: affine.for %arg1 = 0 to 4 {
// CHECK-NEXT:   affine.for %arg2 = 0 to 6 {
// CHECK-NEXT:     %0 = affine.load %arg0[%arg1, %arg2] : memref<4x6xi32>
// CHECK-NEXT:     affine.store %0, %alloca[0, %arg2] : memref<1x6xi32>
// CHECK-NEXT:   }
// CHECK-NEXT:   affine.for %arg2 = 0 to 6 {
// CHECK-NEXT:     %0 = affine.load %alloca[0, -%arg2 + 5] : memref<1x6xi32>
// CHECK-NEXT:     affine.store %0, %arg0[%arg1, %arg2] : memref<4x6xi32>
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @keeps_one_row(%a: memref<4x6xi32>) {
  %t = memref.alloca() : memref<4x6xi32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<4x6xi32>
      affine.store %x, %t[%i, %j] : memref<4x6xi32>
    }
  }
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.load %t[%i, 5 - %j] : memref<4x6xi32>
      affine.store %x, %a[%i, %j] : memref<4x6xi32>
    }
  }
  return
}

// CHECK-LABEL: func.func @an_earlier_element_is_live(
// CHECK-NEXT: %alloca = memref.alloca() : memref<8xi32>
// CHECK-NEXT: affine.for %arg2 = 0 to 8 {
// CHECK-NEXT:   %0 = affine.load %arg0[%arg2] : memref<8xi32>
// CHECK-NEXT:   affine.store %0, %alloca[%arg2] : memref<8xi32>
// CHECK-NEXT:   %1 = affine.load %alloca[%arg2 floordiv 2] : memref<8xi32>
// CHECK-NEXT:   affine.store %1, %arg0[%arg2] : memref<8xi32>
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @an_earlier_element_is_live(%a: memref<8xi32>, %y: i32) {
  %t = memref.alloca() : memref<8xi32>
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %t[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %t[%i floordiv 2] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}
