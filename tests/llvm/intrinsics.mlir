// RUN: xopt %s --verify-roundtrip | FileCheck %s
// RUN: xopt %s --emit=llvm | FileCheck %s --check-prefix=LLVM

// CHECK: llvm.intr.powi(%arg0, %arg1) : (f32, i32) -> f32
// CHECK: "llvm.intr.ctlz"(%arg1) <{is_zero_poison = false}> : (i32) -> i32
// CHECK: llvm.intr.assume %arg4 ["align"(%arg5, %arg1 : !llvm.ptr, i32)] : i1
// CHECK: llvm.intr.dbg.value #di_local_variable #llvm.di_expression<[DW_OP_deref]> = %arg1 : i32
// CHECK: llvm.intr.masked.store %arg6, %arg5, %arg8 {alignment = 4 : i32} : vector<4xf32>, vector<4xi1> into !llvm.ptr

// LLVM: call half @llvm.experimental.constrained.fptrunc(float %v0, metadata !"round.upward", metadata !"fpexcept.ignore")
// LLVM: call i32 @llvm.ctlz(i32 %v1, i1 false)
// LLVM: call void @llvm.memcpy.inline(ptr %v5, ptr %v5, i64 8, i1 false)
// LLVM: call void @llvm.va_start(ptr %v5)
// LLVM: call void @llvm.invariant.end(ptr %v5, i64 4, ptr %v5)
// LLVM: call <4 x float> @llvm.masked.load(ptr align 4 %v5, <4 x i1> %v8, <4 x float> poison)
// LLVM: call void @llvm.masked.store(<4 x float> %v6, ptr align 4 %v5, <4 x i1> %v8)

!v = vector<4xf32>
!w = vector<4xi32>
!m = vector<4xi1>
!q = vector<4x!llvm.ptr>
#file = #llvm.di_file<"a.c" in "src">
#variable = #llvm.di_local_variable<scope = #file, name = "x">
#scope = #llvm.alias_scope<id = distinct[0]<>, domain = <id = distinct[1]<>>>

llvm.func @all(%f: f32, %i: i32, %l: i64, %b: i8, %c: i1, %p: !llvm.ptr, %v: !v, %w: !w, %m: !m, %q: !q) {
  %t = llvm.mlir.none : !llvm.token
  llvm.intr.fabs(%f) : (f32) -> f32
  llvm.intr.sqrt(%f) : (f32) -> f32
  llvm.intr.ceil(%f) : (f32) -> f32
  llvm.intr.floor(%f) : (f32) -> f32
  llvm.intr.trunc(%f) : (f32) -> f32
  llvm.intr.round(%f) : (f32) -> f32
  llvm.intr.roundeven(%f) : (f32) -> f32
  llvm.intr.rint(%f) : (f32) -> f32
  llvm.intr.nearbyint(%f) : (f32) -> f32
  llvm.intr.acos(%f) : (f32) -> f32
  llvm.intr.asin(%f) : (f32) -> f32
  llvm.intr.atan(%f) : (f32) -> f32
  llvm.intr.cos(%f) : (f32) -> f32
  llvm.intr.cosh(%f) : (f32) -> f32
  llvm.intr.sin(%f) : (f32) -> f32
  llvm.intr.sinh(%f) : (f32) -> f32
  llvm.intr.tan(%f) : (f32) -> f32
  llvm.intr.tanh(%f) : (f32) -> f32
  llvm.intr.exp(%f) : (f32) -> f32
  llvm.intr.exp2(%f) : (f32) -> f32
  llvm.intr.exp10(%f) : (f32) -> f32
  llvm.intr.log(%f) : (f32) -> f32
  llvm.intr.log2(%f) : (f32) -> f32
  llvm.intr.log10(%f) : (f32) -> f32
  llvm.intr.copysign(%f, %f) : (f32, f32) -> f32
  llvm.intr.maxnum(%f, %f) : (f32, f32) -> f32
  llvm.intr.minnum(%f, %f) : (f32, f32) -> f32
  llvm.intr.maximum(%f, %f) : (f32, f32) -> f32
  llvm.intr.minimum(%f, %f) : (f32, f32) -> f32
  llvm.intr.atan2(%f, %f) : (f32, f32) -> f32
  llvm.intr.pow(%f, %f) : (f32, f32) -> f32
  llvm.intr.fma(%f, %f, %f) : (f32, f32, f32) -> f32
  llvm.intr.fmuladd(%f, %f, %f) : (f32, f32, f32) -> f32
  llvm.intr.powi(%f, %i) : (f32, i32) -> f32
  llvm.intr.ldexp(%f, %i) : (f32, i32) -> f32
  llvm.intr.frexp(%f) : (f32) -> !llvm.struct<(f32, i32)>
  llvm.intr.sincos(%f) : (f32) -> !llvm.struct<(f32, f32)>
  llvm.intr.lrint(%f) : (f32) -> i64
  llvm.intr.llrint(%f) : (f32) -> i64
  llvm.intr.lround(%f) : (f32) -> i64
  llvm.intr.llround(%f) : (f32) -> i64
  "llvm.intr.is.fpclass"(%f) <{bit = 3 : i32}> : (f32) -> i1
  llvm.intr.experimental.constrained.fpext %f strict : f32 to f64
  llvm.intr.experimental.constrained.fptrunc %f upward ignore : f32 to f16
  llvm.intr.experimental.constrained.sitofp %i dynamic maytrap : i32 to f32
  llvm.intr.experimental.constrained.uitofp %i dynamic maytrap : i32 to f32
  llvm.intr.ctpop(%i) : (i32) -> i32
  llvm.intr.bswap(%i) : (i32) -> i32
  llvm.intr.bitreverse(%i) : (i32) -> i32
  llvm.intr.smax(%i, %i) : (i32, i32) -> i32
  llvm.intr.smin(%i, %i) : (i32, i32) -> i32
  llvm.intr.umax(%i, %i) : (i32, i32) -> i32
  llvm.intr.umin(%i, %i) : (i32, i32) -> i32
  llvm.intr.sadd.sat(%i, %i) : (i32, i32) -> i32
  llvm.intr.ssub.sat(%i, %i) : (i32, i32) -> i32
  llvm.intr.uadd.sat(%i, %i) : (i32, i32) -> i32
  llvm.intr.usub.sat(%i, %i) : (i32, i32) -> i32
  llvm.intr.sshl.sat(%i, %i) : (i32, i32) -> i32
  llvm.intr.ushl.sat(%i, %i) : (i32, i32) -> i32
  llvm.intr.fshl(%i, %i, %i) : (i32, i32, i32) -> i32
  llvm.intr.fshr(%i, %i, %i) : (i32, i32, i32) -> i32
  llvm.intr.scmp(%i, %i) : (i32, i32) -> i8
  llvm.intr.ucmp(%i, %i) : (i32, i32) -> i8
  "llvm.intr.ctlz"(%i) <{is_zero_poison = false}> : (i32) -> i32
  "llvm.intr.cttz"(%i) <{is_zero_poison = false}> : (i32) -> i32
  "llvm.intr.abs"(%i) <{is_int_min_poison = true}> : (i32) -> i32
  "llvm.intr.sadd.with.overflow"(%i, %i) : (i32, i32) -> !llvm.struct<(i32, i1)>
  "llvm.intr.uadd.with.overflow"(%i, %i) : (i32, i32) -> !llvm.struct<(i32, i1)>
  "llvm.intr.ssub.with.overflow"(%i, %i) : (i32, i32) -> !llvm.struct<(i32, i1)>
  "llvm.intr.usub.with.overflow"(%i, %i) : (i32, i32) -> !llvm.struct<(i32, i1)>
  "llvm.intr.smul.with.overflow"(%i, %i) : (i32, i32) -> !llvm.struct<(i32, i1)>
  "llvm.intr.umul.with.overflow"(%i, %i) : (i32, i32) -> !llvm.struct<(i32, i1)>
  "llvm.intr.memcpy"(%p, %p, %l) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  "llvm.intr.memmove"(%p, %p, %l) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  "llvm.intr.memset"(%p, %b, %l) <{isVolatile = true}> : (!llvm.ptr, i8, i64) -> ()
  "llvm.intr.memcpy.inline"(%p, %p) <{isVolatile = false, len = 8}> : (!llvm.ptr, !llvm.ptr) -> ()
  "llvm.intr.memset.inline"(%p, %b) <{isVolatile = false, len = 8}> : (!llvm.ptr, i8) -> ()
  llvm.intr.lifetime.start %p : !llvm.ptr
  llvm.intr.lifetime.end %p : !llvm.ptr
  llvm.intr.stackrestore %p : !llvm.ptr
  llvm.intr.vastart %p : !llvm.ptr
  llvm.intr.vaend %p : !llvm.ptr
  llvm.intr.coro.resume %p : !llvm.ptr
  llvm.intr.launder.invariant.group %p : !llvm.ptr
  llvm.intr.strip.invariant.group %p : !llvm.ptr
  llvm.intr.stacksave : !llvm.ptr
  llvm.intr.coro.align : i64
  llvm.intr.coro.size : i64
  llvm.intr.vacopy %p to %p : !llvm.ptr, !llvm.ptr
  llvm.intr.invariant.start 4, %p : !llvm.ptr
  llvm.intr.invariant.end %p, 4, %p : !llvm.ptr
  "llvm.intr.prefetch"(%p) <{rw = 0 : i32, hint = 3 : i32, cache = 1 : i32}> : (!llvm.ptr) -> ()
  "llvm.intr.threadlocal.address"(%p) : (!llvm.ptr) -> !llvm.ptr
  llvm.intr.ptrmask %p, %l : (!llvm.ptr, i64) -> !llvm.ptr
  llvm.intr.coro.save %p : (!llvm.ptr) -> !llvm.token
  llvm.intr.eh.typeid.for %p : (!llvm.ptr) -> i32
  llvm.intr.coro.begin %t, %p : (!llvm.token, !llvm.ptr) -> !llvm.ptr
  llvm.intr.coro.free %t, %p : (!llvm.token, !llvm.ptr) -> !llvm.ptr
  llvm.intr.coro.end %p, %c, %t : (!llvm.ptr, i1, !llvm.token) -> i1
  llvm.intr.coro.id %i, %p, %p, %p : (i32, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> !llvm.token
  llvm.intr.coro.promise %p, %i, %c : (!llvm.ptr, i32, i1) -> !llvm.ptr
  llvm.intr.coro.suspend %t, %c : i8
  llvm.intr.assume %c ["align"(%p, %i : !llvm.ptr, i32)] : i1
  llvm.intr.expect %i, %i : i32
  llvm.intr.expect.with.probability %i, %i, 0.5 : i32
  llvm.intr.ssa.copy %f : f32
  "llvm.intr.is.constant"(%i) : (i32) -> i1
  llvm.intr.experimental.noalias.scope.decl #scope
  llvm.intr.trap
  llvm.intr.debugtrap
  llvm.intr.ubsantrap <{failureKind = 2 : i8}>
  "llvm.intr.annotation"(%i, %p, %p, %i) : (i32, !llvm.ptr, !llvm.ptr, i32) -> i32
  "llvm.intr.ptr.annotation"(%p, %p, %p, %i, %p) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i32, !llvm.ptr) -> !llvm.ptr
  "llvm.intr.var.annotation"(%p, %p, %p, %i, %p) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i32, !llvm.ptr) -> ()
  llvm.intr.dbg.declare #variable = %p : !llvm.ptr
  llvm.intr.dbg.value #variable #llvm.di_expression<[DW_OP_deref]> = %i : i32
  llvm.intr.dbg.label #llvm.di_label<scope = #file>
  "llvm.intr.vector.reduce.add"(%w) : (!w) -> i32
  "llvm.intr.vector.reduce.mul"(%w) : (!w) -> i32
  "llvm.intr.vector.reduce.and"(%w) : (!w) -> i32
  "llvm.intr.vector.reduce.or"(%w) : (!w) -> i32
  "llvm.intr.vector.reduce.xor"(%w) : (!w) -> i32
  "llvm.intr.vector.reduce.smax"(%w) : (!w) -> i32
  "llvm.intr.vector.reduce.smin"(%w) : (!w) -> i32
  "llvm.intr.vector.reduce.umax"(%w) : (!w) -> i32
  "llvm.intr.vector.reduce.umin"(%w) : (!w) -> i32
  "llvm.intr.vector.reduce.fadd"(%f, %v) : (f32, !v) -> f32
  "llvm.intr.vector.reduce.fmul"(%f, %v) : (f32, !v) -> f32
  llvm.intr.vector.reduce.fmax(%v) : (!v) -> f32
  llvm.intr.vector.reduce.fmin(%v) : (!v) -> f32
  llvm.intr.vector.reduce.fmaximum(%v) : (!v) -> f32
  llvm.intr.vector.reduce.fminimum(%v) : (!v) -> f32
  llvm.intr.vector.extract %v[0] : vector<2xf32> from !v
  llvm.intr.vector.insert %v, %v[0] : !v into !v
  "llvm.intr.vector.interleave2"(%v, %v) : (!v, !v) -> vector<8xf32>
  "llvm.intr.vector.deinterleave2"(%v) : (!v) -> !llvm.struct<(vector<2xf32>, vector<2xf32>)>
  llvm.intr.stepvector : !w
  "llvm.intr.vscale"() : () -> i64
  llvm.intr.get.active.lane.mask %i, %i : i32, i32 to !m
  llvm.intr.masked.load %p, %m {alignment = 4 : i32} : (!llvm.ptr, !m) -> !v
  llvm.intr.masked.gather %q, %m, %v {alignment = 4 : i32} : (!q, !m, !v) -> !v
  llvm.intr.masked.store %v, %p, %m {alignment = 4 : i32} : !v, !m into !llvm.ptr
  llvm.intr.masked.scatter %v, %q, %m {alignment = 4 : i32} : !v, !m into !q
  "llvm.intr.masked.expandload"(%p, %m, %v) : (!llvm.ptr, !m, !v) -> !v
  "llvm.intr.masked.compressstore"(%v, %p, %m) : (!v, !llvm.ptr, !m) -> ()
  llvm.intr.matrix.column.major.load %p, <stride = %l> {isVolatile = false, rows = 2 : i32, columns = 2 : i32} : !v from !llvm.ptr stride i64
  llvm.intr.matrix.column.major.store %v, %p, <stride = %l> {isVolatile = false, rows = 2 : i32, columns = 2 : i32} : !v to !llvm.ptr stride i64
  llvm.intr.matrix.multiply %v, %v {lhs_rows = 2 : i32, lhs_columns = 2 : i32, rhs_columns = 2 : i32} : (!v, !v) -> !v
  llvm.intr.matrix.transpose %v {rows = 2 : i32, columns = 2 : i32} : !v into !v
  "llvm.intr.vp.add"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.sub"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.mul"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.sdiv"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.udiv"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.srem"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.urem"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.and"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.or"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.xor"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.shl"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.ashr"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.lshr"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.smax"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.smin"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.umax"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.umin"(%w, %w, %m, %i) : (!w, !w, !m, i32) -> !w
  "llvm.intr.vp.fadd"(%v, %v, %m, %i) : (!v, !v, !m, i32) -> !v
  "llvm.intr.vp.fsub"(%v, %v, %m, %i) : (!v, !v, !m, i32) -> !v
  "llvm.intr.vp.fmul"(%v, %v, %m, %i) : (!v, !v, !m, i32) -> !v
  "llvm.intr.vp.fdiv"(%v, %v, %m, %i) : (!v, !v, !m, i32) -> !v
  "llvm.intr.vp.frem"(%v, %v, %m, %i) : (!v, !v, !m, i32) -> !v
  "llvm.intr.vp.fma"(%v, %v, %v, %m, %i) : (!v, !v, !v, !m, i32) -> !v
  "llvm.intr.vp.fmuladd"(%v, %v, %v, %m, %i) : (!v, !v, !v, !m, i32) -> !v
  "llvm.intr.vp.fneg"(%v, %m, %i) : (!v, !m, i32) -> !v
  "llvm.intr.vp.fpext"(%v, %m, %i) : (!v, !m, i32) -> vector<4xf64>
  "llvm.intr.vp.fptrunc"(%v, %m, %i) : (!v, !m, i32) -> vector<4xf16>
  "llvm.intr.vp.fptosi"(%v, %m, %i) : (!v, !m, i32) -> !w
  "llvm.intr.vp.fptoui"(%v, %m, %i) : (!v, !m, i32) -> !w
  "llvm.intr.vp.sext"(%w, %m, %i) : (!w, !m, i32) -> vector<4xi64>
  "llvm.intr.vp.zext"(%w, %m, %i) : (!w, !m, i32) -> vector<4xi64>
  "llvm.intr.vp.trunc"(%w, %m, %i) : (!w, !m, i32) -> vector<4xi8>
  "llvm.intr.vp.sitofp"(%w, %m, %i) : (!w, !m, i32) -> !v
  "llvm.intr.vp.uitofp"(%w, %m, %i) : (!w, !m, i32) -> !v
  "llvm.intr.vp.inttoptr"(%w, %m, %i) : (!w, !m, i32) -> !q
  "llvm.intr.vp.ptrtoint"(%q, %m, %i) : (!q, !m, i32) -> !w
  "llvm.intr.vp.reduce.add"(%i, %w, %m, %i) : (i32, !w, !m, i32) -> i32
  "llvm.intr.vp.reduce.mul"(%i, %w, %m, %i) : (i32, !w, !m, i32) -> i32
  "llvm.intr.vp.reduce.and"(%i, %w, %m, %i) : (i32, !w, !m, i32) -> i32
  "llvm.intr.vp.reduce.or"(%i, %w, %m, %i) : (i32, !w, !m, i32) -> i32
  "llvm.intr.vp.reduce.xor"(%i, %w, %m, %i) : (i32, !w, !m, i32) -> i32
  "llvm.intr.vp.reduce.smax"(%i, %w, %m, %i) : (i32, !w, !m, i32) -> i32
  "llvm.intr.vp.reduce.smin"(%i, %w, %m, %i) : (i32, !w, !m, i32) -> i32
  "llvm.intr.vp.reduce.umax"(%i, %w, %m, %i) : (i32, !w, !m, i32) -> i32
  "llvm.intr.vp.reduce.umin"(%i, %w, %m, %i) : (i32, !w, !m, i32) -> i32
  "llvm.intr.vp.reduce.fadd"(%f, %v, %m, %i) : (f32, !v, !m, i32) -> f32
  "llvm.intr.vp.reduce.fmul"(%f, %v, %m, %i) : (f32, !v, !m, i32) -> f32
  "llvm.intr.vp.reduce.fmax"(%f, %v, %m, %i) : (f32, !v, !m, i32) -> f32
  "llvm.intr.vp.reduce.fmin"(%f, %v, %m, %i) : (f32, !v, !m, i32) -> f32
  "llvm.intr.vp.select"(%m, %v, %v, %i) : (!m, !v, !v, i32) -> !v
  "llvm.intr.vp.merge"(%m, %v, %v, %i) : (!m, !v, !v, i32) -> !v
  "llvm.intr.vp.load"(%p, %m, %i) : (!llvm.ptr, !m, i32) -> !v
  "llvm.intr.vp.store"(%v, %p, %m, %i) : (!v, !llvm.ptr, !m, i32) -> ()
  "llvm.intr.experimental.vp.strided.load"(%p, %l, %m, %i) : (!llvm.ptr, i64, !m, i32) -> !v
  "llvm.intr.experimental.vp.strided.store"(%v, %p, %l, %m, %i) : (!v, !llvm.ptr, i64, !m, i32) -> ()
  llvm.return
}
