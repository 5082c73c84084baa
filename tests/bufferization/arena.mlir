// RUN: xopt %s --check-passes --plan-buffers --cse | FileCheck %s

// The third takes the place of the first.
// CHECK-LABEL: @chain
// CHECK-NEXT: %alloc = memref.alloc() {alignment = 64 : i64} : memref<256xi8>
// CHECK: memref.view %alloc[%c0]
// CHECK: memref.view %alloc[%c128]
// CHECK-NOT: memref.alloc
// CHECK: memref.dealloc %alloc
// CHECK-NEXT: return
!t = memref<20xf32>
func.func @chain(%in: !t, %out: !t) {
  %a = memref.alloc() : !t
  memref.copy %in, %a : !t to !t
  %b = memref.alloc() : !t
  memref.copy %a, %b : !t to !t
  memref.dealloc %a : !t
  %c = memref.alloc() : !t
  memref.copy %b, %c : !t to !t
  memref.dealloc %b : !t
  memref.copy %c, %out : !t to !t
  memref.dealloc %c : !t
  return
}

// CHECK-LABEL: @kept_or_unknown
// CHECK-NOT: memref.view
func.func @kept_or_unknown(%in: !t) -> !t {
  %size = arith.constant 20 : index
  %open = memref.alloc(%size) : memref<?xf32>
  %result = memref.alloc() : !t
  memref.copy %in, %open : !t to memref<?xf32>
  memref.copy %open, %result : memref<?xf32> to !t
  memref.dealloc %open : memref<?xf32>
  return %result : !t
}
