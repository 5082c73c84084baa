// RUN: xopt %s --convert-func-to-llvm | FileCheck %s
// RUN: xopt %s --convert-func-to-llvm=use-bare-ptr-memref-call-conv | FileCheck %s --check-prefix=BARE
// RUN: xopt %s --convert-func-to-llvm=index-bitwidth=32 | FileCheck %s --check-prefix=NARROW
// RUN: xopt %s --llvm-request-c-wrappers --convert-func-to-llvm | FileCheck %s --check-prefix=C

// CHECK: llvm.func @fixed(!llvm.ptr, !llvm.ptr, i64, i64, i64, i8 {llvm.signext}) -> !llvm.struct<(i64, f32)>
// BARE: llvm.func @fixed(!llvm.ptr {llvm.noalias}, i8 {llvm.signext})
// NARROW: llvm.func @fixed(!llvm.ptr, !llvm.ptr, i32, i32, i32, i8 {llvm.signext}) -> !llvm.struct<(i32, f32)>
// C: llvm.func private @fixed(
// C: llvm.call @_mlir_ciface_fixed(%{{.*}}, %{{.*}}, %arg5) : (!llvm.ptr, !llvm.ptr, i8) -> ()
// C: llvm.func @_mlir_ciface_fixed(!llvm.ptr, !llvm.ptr {llvm.noalias}, i8 {llvm.signext})
func.func private @fixed(memref<4xf32> {llvm.noalias}, i8 {llvm.signext}) -> (index, f32)

// CHECK-LABEL: llvm.func @caller
// CHECK: %[[BOTH:.*]] = llvm.call @fixed(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5)
// CHECK: %[[SECOND:.*]] = llvm.extractvalue %[[BOTH]][1]
// CHECK: llvm.return %[[SECOND]]
// BARE-LABEL: llvm.func @caller(%arg0: !llvm.ptr, %arg1: i8)
// BARE: llvm.call @fixed(%arg0, %arg1)
// C: llvm.func @_mlir_ciface_caller(%arg0: !llvm.ptr, %arg1: i8) -> f32
// C-NEXT: llvm.load %arg0 : !llvm.ptr -> !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
func.func @caller(%m: memref<4xf32>, %byte: i8) -> f32 {
  %both:2 = call @fixed(%m, %byte) : (memref<4xf32>, i8) -> (index, f32)
  return %both#1 : f32
}

// CHECK-LABEL: llvm.func @unranked(%arg0: i64, %arg1: !llvm.ptr) -> !llvm.struct<(i64, ptr)>
// CHECK: %[[SELF:.*]] = llvm.mlir.addressof @unranked
// CHECK: llvm.call %[[SELF]](%arg0, %arg1)
// CHECK: llvm.alloca
// CHECK: llvm.call @free
// CHECK: llvm.call @malloc
// BARE-LABEL: func.func @unranked
// BARE-NOT: llvm.
// BARE: return
func.func @unranked(%m: memref<*xf32>) -> memref<*xf32> {
  %self = constant @unranked : (memref<*xf32>) -> memref<*xf32>
  %same = call_indirect %self(%m) : (memref<*xf32>) -> memref<*xf32>
  return %same : memref<*xf32>
}

// CHECK: llvm.func extern_weak @log_it(i32, ...)
// C: func.func private @log_it
func.func private @log_it(i32) attributes {func.varargs = true, llvm.linkage = #llvm.linkage<extern_weak>}
