// RUN: xopt %s --emit=c-header | FileCheck %s
// RUN: xopt %s --lower-to=llvm | FileCheck %s --check-prefix=LLVM

// `called-from-c.c` calls these functions, and defines `report`.

// CHECK: typedef struct {
// CHECK-NEXT: float *allocated;
// CHECK-NEXT: float *aligned;
// CHECK-NEXT: int64_t offset;
// CHECK-NEXT: int64_t sizes[1];
// CHECK-NEXT: int64_t strides[1];
// CHECK-NEXT: } memref_1d_f32;
// CHECK: } ends_results;
// LLVM-NOT: {{func\.|memref\.|arith\.|scf\.|unrealized}}

// CHECK: float _mlir_ciface_report(memref_1d_f32 *arg0, memref_unranked *arg1); // The module calls this.
func.func private @report(memref<?xf32, strided<[?], offset: ?>>, memref<*xf32>) -> f32 attributes {llvm.emit_c_interface}

// CHECK-NEXT: float _mlir_ciface_corner(memref_2d_f32 *arg0);
func.func @corner(%m: memref<2x3xf32>) -> f32 attributes {llvm.emit_c_interface} {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = memref.load %m[%c1, %c2] : memref<2x3xf32>
  return %x : f32
}

// CHECK-NEXT: void _mlir_ciface_doubled(memref_1d_f32 *result, memref_1d_f32 *arg0);
func.func @doubled(%m: memref<?xf32, strided<[?], offset: ?>>) -> memref<?xf32> attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %m, %c0 : memref<?xf32, strided<[?], offset: ?>>
  %result = memref.alloc(%n) {alignment = 128} : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %m[%i] : memref<?xf32, strided<[?], offset: ?>>
    %twice = arith.addf %x, %x : f32
    memref.store %twice, %result[%i] : memref<?xf32>
  }
  return %result : memref<?xf32>
}

// CHECK-NEXT: void _mlir_ciface_ends(ends_results *result, memref_unranked *arg0);
func.func @ends(%m: memref<*xf32>) -> (index, index) attributes {llvm.emit_c_interface} {
  %c1 = arith.constant 1 : index
  %rank = memref.rank %m : memref<*xf32>
  %last = arith.subi %rank, %c1 : index
  %size = memref.dim %m, %last : memref<*xf32>
  return %rank, %size : index, index
}

// CHECK-NEXT: void _mlir_ciface_reshaped(memref_unranked *result, memref_2d_f32 *arg0, memref_1d_index *arg1);
func.func @reshaped(%m: memref<?x?xf32>, %shape: memref<?xindex>) -> memref<*xf32> attributes {llvm.emit_c_interface} {
  %result = memref.reshape %m(%shape) : (memref<?x?xf32>, memref<?xindex>) -> memref<*xf32>
  return %result : memref<*xf32>
}

// CHECK-NEXT: float _mlir_ciface_column(memref_2d_f32 *arg0, int64_t arg1);
func.func @column(%m: memref<?x?xf32>, %j: index) -> f32 attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?x?xf32>
  %column = memref.subview %m[0, %j] [%n, 1] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[?], offset: ?>>
  %any = memref.cast %m : memref<?x?xf32> to memref<*xf32>
  %x = call @report(%column, %any) : (memref<?xf32, strided<[?], offset: ?>>, memref<*xf32>) -> f32
  return %x : f32
}

// CHECK-NEXT: int64_t length(float *arg0_allocated, float *arg0_aligned, int64_t arg0_offset, int64_t arg0_size0, int64_t arg0_stride0);
func.func @length(%m: memref<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?xf32>
  return %n : index
}

// CHECK-NEXT: // "pair" is left out: it needs 'llvm.emit_c_interface' to return a struct.
func.func @pair(%x: i32) -> (i32, i32) {
  return %x, %x : i32, i32
}

// CHECK-NOT: hidden
func.func private @hidden() {
  return
}
