// RUN: xopt %s --verify-roundtrip --split-input-file | FileCheck %s

// CHECK: llvm.func @types(!llvm.ptr<3>, !llvm.array<2 x array<0 x ptr>>, !llvm.struct<packed (i8, struct<"o", opaque>)>, !llvm.target<"t", i8, 1>, ...)
// CHECK: t = !llvm.struct<"list", (i32, array<0 x struct<"list">>)>
llvm.func @types(!llvm.ptr<3>, !llvm.array<2x!llvm.array<0 x ptr<0>>>, !llvm.struct<packed (i8, struct<"o", opaque>)>,
                 !llvm.target<"t", i8, 1>, ...)
func.func private @recursive() attributes {t = !llvm.struct<"list", (i32, array<0 x struct<"list">>)>}

// -----
// CHECK:      llvm.mlir.global internal hidden thread_local unnamed_addr constant @text("a\00") comdat(@table::@any) {addr_space = 0 : i32}
// CHECK-NEXT: llvm.mlir.global external @elsewhere() {addr_space = 2 : i32} : i8
// CHECK:      llvm.mlir.alias weak @other : i8 {
// CHECK:      llvm.mlir.ifunc external hidden @chosen : !llvm.func<void ()>, !llvm.ptr @choose
// CHECK-NEXT: llvm.mlir.global_ctors ctors = [@choose], priorities = [1 : i32], data = [#llvm.zero]
// CHECK:      llvm.module_flags [#llvm.mlir.module_flag<max, "PIE Level", 2 : i32>]
// CHECK:      llvm.func internal fastcc @choose() -> (!llvm.ptr {llvm.nonnull}) vscale_range(1, 2) attributes {frame_pointer = #llvm.framePointerKind<"non-leaf">}
llvm.comdat @table { llvm.comdat_selector @any any }
llvm.mlir.global internal hidden thread_local unnamed_addr constant @text("a\00") comdat(@table::@any)
llvm.mlir.global @elsewhere() {addr_space = 2 : i32} : i8
llvm.mlir.alias weak @other : i8 {
  %p = llvm.mlir.addressof @text : !llvm.ptr
  llvm.return %p : !llvm.ptr
}
llvm.mlir.ifunc external hidden @chosen : !llvm.func<void ()>, !llvm.ptr @choose
llvm.mlir.global_ctors ctors = [@choose], priorities = [1 : i32], data = [#llvm.zero]
llvm.mlir.global_dtors dtors = [@choose], priorities = [1 : i32], data = [@text]
llvm.module_flags [#llvm.mlir.module_flag<max, "PIE Level", 2 : i32>]
llvm.linker_options ["-lm"]
llvm.func internal fastcc @choose() -> (!llvm.ptr {llvm.nonnull}) vscale_range(1, 2)
    attributes {frame_pointer = #llvm.framePointerKind<"non-leaf">} {
  %p = llvm.dso_local_equivalent @choose : !llvm.ptr
  llvm.return %p : !llvm.ptr
}

// -----
// CHECK: llvm.add %arg0, %arg0 overflow<nsw, nuw> : i32
// CHECK: llvm.or disjoint %arg0, %arg0 : i32
// CHECK: llvm.fcmp "_true" %arg1, %arg1 {fastmathFlags = #llvm.fastmath<nnan, ninf>} : f32
// CHECK: llvm.getelementptr inbounds|nuw %arg2[%arg0, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8, f32)>
// CHECK: llvm.load volatile %arg2 atomic syncscope("agent") acquire {alignment = 4 : i64} : !llvm.ptr -> i32
llvm.func @values(%i: i32, %f: f32, %p: !llvm.ptr, %v: vector<2xf32>) {
  llvm.add %i, %i overflow<nuw, nsw> : i32
  llvm.sub %i, %i : i32
  llvm.mul %i, %i : i32
  llvm.shl %i, %i : i32
  llvm.sdiv exact %i, %i : i32
  llvm.udiv %i, %i : i32
  llvm.ashr %i, %i : i32
  llvm.lshr %i, %i : i32
  llvm.srem %i, %i : i32
  llvm.urem %i, %i : i32
  llvm.and %i, %i : i32
  llvm.xor %i, %i : i32
  llvm.or disjoint %i, %i : i32
  llvm.fadd %f, %f : f32
  llvm.fsub %f, %f : f32
  llvm.fmul %f, %f : f32
  llvm.fdiv %f, %f : f32
  llvm.frem %f, %f : f32
  llvm.fneg %f : f32
  %c = llvm.icmp "ult" %p, %p : !llvm.ptr
  llvm.fcmp "_true" %f, %f {fastmathFlags = #llvm.fastmath<ninf, nnan>} : f32
  llvm.select %c, %p, %p : i1, !llvm.ptr
  llvm.freeze %v : vector<2xf32>
  llvm.sext %i : i32 to i64
  llvm.zext nneg %i : i32 to i64
  llvm.trunc %i overflow<nuw> : i32 to i8
  llvm.fpext %f : f32 to f64
  llvm.fptrunc %f : f32 to f16
  llvm.fptosi %f : f32 to i8
  llvm.fptoui %f : f32 to i8
  llvm.sitofp %i : i32 to f32
  llvm.uitofp %i : i32 to f32
  llvm.bitcast %v : vector<2xf32> to i64
  llvm.ptrtoint %p : !llvm.ptr to i64
  llvm.inttoptr %i dereferenceable<bytes = 4> : i32 to !llvm.ptr
  llvm.addrspacecast %p : !llvm.ptr to !llvm.ptr<1>
  %s = llvm.mlir.poison : !llvm.struct<(i8, array<2 x f32>)>
  llvm.insertvalue %f, %s[1, 0] : !llvm.struct<(i8, array<2 x f32>)>
  llvm.extractvalue %s[1] : !llvm.struct<(i8, array<2 x f32>)>
  llvm.insertelement %f, %v[%i : i32] : vector<2xf32>
  llvm.extractelement %v[%i : i32] : vector<2xf32>
  llvm.shufflevector %v, %v [3, -1, 0] : vector<2xf32>
  llvm.alloca inalloca %i x f32 : (i32) -> !llvm.ptr
  llvm.getelementptr nuw|inbounds %p[%i, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8, f32)>
  llvm.load volatile %p atomic syncscope("agent") acquire {alignment = 4} : !llvm.ptr -> i32
  llvm.store %i, %p invariant_group : i32, !llvm.ptr
  llvm.atomicrmw _xor %p, %i monotonic : !llvm.ptr, i32
  llvm.cmpxchg weak %p, %i, %i acq_rel acquire : !llvm.ptr, i32
  llvm.fence release
  llvm.va_arg %p : (!llvm.ptr) -> f64
  llvm.unreachable
}

// -----
// CHECK:      llvm.call tail @log(%arg0, %arg1) vararg(!llvm.func<i32 (i32, ...)>) ["tag"(%arg0 : i32)] : (i32 {llvm.signext}, !llvm.ptr) -> i32
// CHECK-NEXT: llvm.call coldcc %arg1() : !llvm.ptr, () -> ()
// CHECK:      llvm.switch %arg0 : i32, ^bb1 [
// CHECK-NEXT:   -1: ^bb2(%arg0 : i32)
// CHECK:      llvm.landingpad cleanup (catch %{{.*}} : !llvm.ptr) : i32
llvm.func @log(i32, ...) -> i32
llvm.func @control(%i: i32, %p: !llvm.ptr, %c: i1) attributes {personality = @log} {
  %null = llvm.mlir.zero : !llvm.ptr
  %label = llvm.blockaddress <function = @control, tag = <id = 7>> : !llvm.ptr
  llvm.call tail @log(%i, %p) vararg(!llvm.func<i32 (i32, ...)>) ["tag"(%i : i32)] : (i32 {llvm.signext}, !llvm.ptr) -> i32
  llvm.call coldcc %p() : !llvm.ptr, () -> ()
  llvm.call_intrinsic "llvm.donothing"() : () -> ()
  llvm.inline_asm has_side_effects asm_dialect = intel "nop", "r" %i : (i32) -> ()
  llvm.switch %i : i32, ^tagged [-1: ^jump(%i : i32)]
^tagged:
  llvm.blocktag <id = 7>
  llvm.cond_br %c weights([1, 9]), ^jump(%i : i32), ^try
^jump(%x: i32):
  llvm.indirectbr %label : !llvm.ptr, [^tagged, ^jump(%x : i32)]
^try:
  llvm.invoke %p(%i) to ^again unwind ^caught : !llvm.ptr, (i32) -> ()
^again:
  llvm.br ^try {loop_annotation = #llvm.loop_annotation<mustProgress = true>}
^caught:
  %e = llvm.landingpad cleanup (catch %null : !llvm.ptr) : i32
  llvm.resume %e : i32
}

// -----
// An alias comes after those that it uses, and a list is no level of its own.
// CHECK:      #di_basic_type = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
// CHECK-NEXT: #di_file = #llvm.di_file<"a.c" in "src">
// CHECK-NEXT: #di_composite_type = #llvm.di_composite_type<tag = DW_TAG_array_type, flags = "Public|Vector", elements = #di_basic_type, #llvm.di_subrange<count = 4 : i64>>
// CHECK-NEXT: #di_subprogram = #llvm.di_subprogram<file = #di_file, subprogramFlags = Definition>
// CHECK:      a.e = #llvm.di_expression<[DW_OP_LLVM_convert(16, DW_ATE_signed), DW_OP_deref]>
// CHECK-SAME: dlti.dl_spec = #dlti.dl_spec<index = 32 : i64, "dlti.endianness" = "big">
#int = #llvm.di_basic_type<name = "int", tag = DW_TAG_base_type, sizeInBits = 32, encoding = DW_ATE_signed>
module attributes {
  a.a = #llvm.di_composite_type<tag = DW_TAG_array_type, line = 0, flags = "Vector|Public", elements = #int, #llvm.di_subrange<count = 4>>,
  a.b = #llvm.di_subprogram<file = <"a.c" in "src">, subprogramFlags = "Definition">,
  a.e = #llvm.di_expression<[DW_OP_LLVM_convert(16, DW_ATE_signed), DW_OP_deref]>,
  dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 32>, "dlti.endianness" = "big">
} {}
