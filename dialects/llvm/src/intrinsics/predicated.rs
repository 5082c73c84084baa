//! Vector-predicated intrinsics, which work on the lanes that are set in a mask and below a length.

use xopt_ir::prelude::*;

use crate::constraints::*;

/// Those that only compute, and may divide by zero. Their last operands are the mask and the length.
macro_rules! predicated {
    ({ $($operands:tt)* } $($rest:tt)*) => {
        intrinsics! {
            [traits(NoMemoryEffect),]
            { $($operands)*, mask: Operand<Mask>, length: Operand<I32>, result: Output<Compatible> }
            $($rest)*
        }
    };
}

predicated! {
    { lhs: Operand<IntVector>, rhs: Operand<IntVector> }
    VpAdd = "llvm.intr.vp.add",
    VpSub = "llvm.intr.vp.sub",
    VpMul = "llvm.intr.vp.mul",
    VpSdiv = "llvm.intr.vp.sdiv",
    VpUdiv = "llvm.intr.vp.udiv",
    VpSrem = "llvm.intr.vp.srem",
    VpUrem = "llvm.intr.vp.urem",
    VpAnd = "llvm.intr.vp.and",
    VpOr = "llvm.intr.vp.or",
    VpXor = "llvm.intr.vp.xor",
    VpShl = "llvm.intr.vp.shl",
    VpAshr = "llvm.intr.vp.ashr",
    VpLshr = "llvm.intr.vp.lshr",
    VpSmax = "llvm.intr.vp.smax",
    VpSmin = "llvm.intr.vp.smin",
    VpUmax = "llvm.intr.vp.umax",
    VpUmin = "llvm.intr.vp.umin",
}

predicated! {
    { lhs: Operand<FloatVector>, rhs: Operand<FloatVector> }
    VpFadd = "llvm.intr.vp.fadd",
    VpFsub = "llvm.intr.vp.fsub",
    VpFmul = "llvm.intr.vp.fmul",
    VpFdiv = "llvm.intr.vp.fdiv",
    VpFrem = "llvm.intr.vp.frem",
}

predicated! {
    { a: Operand<FloatVector>, b: Operand<FloatVector>, c: Operand<FloatVector> }
    VpFma = "llvm.intr.vp.fma",
    VpFmuladd = "llvm.intr.vp.fmuladd",
}

predicated! {
    { x: Operand<FloatVector> }
    VpFneg = "llvm.intr.vp.fneg",
    VpFpext = "llvm.intr.vp.fpext",
    VpFptrunc = "llvm.intr.vp.fptrunc",
    VpFptosi = "llvm.intr.vp.fptosi",
    VpFptoui = "llvm.intr.vp.fptoui",
}

predicated! {
    { x: Operand<IntVector> }
    VpSext = "llvm.intr.vp.sext",
    VpZext = "llvm.intr.vp.zext",
    VpTrunc = "llvm.intr.vp.trunc",
    VpSitofp = "llvm.intr.vp.sitofp",
    VpUitofp = "llvm.intr.vp.uitofp",
    VpInttoptr = "llvm.intr.vp.inttoptr",
}

predicated! {
    { x: Operand<PointerVector> }
    VpPtrtoint = "llvm.intr.vp.ptrtoint",
}

predicated! {
    { start: Operand<Integer>, vector: Operand<IntVector> }
    VpReduceAdd = "llvm.intr.vp.reduce.add",
    VpReduceMul = "llvm.intr.vp.reduce.mul",
    VpReduceAnd = "llvm.intr.vp.reduce.and",
    VpReduceOr = "llvm.intr.vp.reduce.or",
    VpReduceXor = "llvm.intr.vp.reduce.xor",
    VpReduceSmax = "llvm.intr.vp.reduce.smax",
    VpReduceSmin = "llvm.intr.vp.reduce.smin",
    VpReduceUmax = "llvm.intr.vp.reduce.umax",
    VpReduceUmin = "llvm.intr.vp.reduce.umin",
}

predicated! {
    { start: Operand<AnyFloat>, vector: Operand<FloatVector> }
    VpReduceFadd = "llvm.intr.vp.reduce.fadd",
    VpReduceFmul = "llvm.intr.vp.reduce.fmul",
    VpReduceFmax = "llvm.intr.vp.reduce.fmax",
    VpReduceFmin = "llvm.intr.vp.reduce.fmin",
}

intrinsics! {
    [traits(Pure),]
    { mask: Operand<Mask>, if_true: Operand<Vector>, if_false: Operand<Vector>, length: Operand<I32>,
      result: Output<Compatible> }
    VpSelect = "llvm.intr.vp.select",
    VpMerge = "llvm.intr.vp.merge",
}

intrinsics! {
    []
    { ptr: Operand<Pointer>, mask: Operand<Mask>, length: Operand<I32>, result: Output<Compatible> }
    VpLoad = "llvm.intr.vp.load",
}

intrinsics! {
    []
    { value: Operand<Vector>, ptr: Operand<Pointer>, mask: Operand<Mask>, length: Operand<I32> }
    VpStore = "llvm.intr.vp.store",
}

intrinsics! {
    []
    { ptr: Operand<Pointer>, stride: Operand<Integer>, mask: Operand<Mask>, length: Operand<I32>,
      result: Output<Compatible> }
    VpStridedLoad = "llvm.intr.experimental.vp.strided.load",
}

intrinsics! {
    []
    { value: Operand<Vector>, ptr: Operand<Pointer>, stride: Operand<Integer>,
      mask: Operand<Mask>, length: Operand<I32> }
    VpStridedStore = "llvm.intr.experimental.vp.strided.store",
}
