// RUN: xopt %s --emit=llvm | FileCheck %s

// CHECK-LABEL: @own(
// CHECK: [[START:%.*]] = call ptr @malloc(
// CHECK: call void @free(ptr [[START]])
func.func private @use(memref<8xf32>)
func.func @own() {
  %buffer = memref.alloc() {alignment = 64} : memref<8xf32>
  call @use(%buffer) : (memref<8xf32>) -> ()
  memref.dealloc %buffer : memref<8xf32>
  return
}

// Its caller frees the one pointer that it gets.
// CHECK-LABEL: @given(
// CHECK: @aligned_alloc(
func.func @given() -> memref<8xf32> {
  %buffer = memref.alloc() {alignment = 64} : memref<8xf32>
  return %buffer : memref<8xf32>
}
