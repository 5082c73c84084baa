//! Intrinsics on whole vectors and matrices, and masked accesses.

use xopt_ir::prelude::*;

use crate::FastMath;
use crate::constraints::*;

intrinsics! {
    [traits(Pure),]
    { vector: Operand<IntVector>, #[ty(Type::element(vector))] result: Output<Compatible> }
    VectorReduceAdd = "llvm.intr.vector.reduce.add",
    VectorReduceMul = "llvm.intr.vector.reduce.mul",
    VectorReduceAnd = "llvm.intr.vector.reduce.and",
    VectorReduceOr = "llvm.intr.vector.reduce.or",
    VectorReduceXor = "llvm.intr.vector.reduce.xor",
    VectorReduceSmax = "llvm.intr.vector.reduce.smax",
    VectorReduceSmin = "llvm.intr.vector.reduce.smin",
    VectorReduceUmax = "llvm.intr.vector.reduce.umax",
    VectorReduceUmin = "llvm.intr.vector.reduce.umin",
}

intrinsics! {
    [traits(Pure), same_type(start, result),]
    { start: Operand<AnyFloat>, vector: Operand<FloatVector>,
      #[name = "fastmathFlags"] fastmath: Defaulted<Flags<FastMath>>, #[ty(Type::element(vector))] result: Output<Compatible> }
    VectorReduceFadd = "llvm.intr.vector.reduce.fadd",
    VectorReduceFmul = "llvm.intr.vector.reduce.fmul",
}

functions! {
    []
    { vector: Operand<FloatVector>,
      #[name = "fastmathFlags"] fastmath: Defaulted<Flags<FastMath>>, #[ty(Type::element(vector))] result: Output<Compatible> }
    VectorReduceFmax = "llvm.intr.vector.reduce.fmax",
    VectorReduceFmin = "llvm.intr.vector.reduce.fmin",
    VectorReduceFmaximum = "llvm.intr.vector.reduce.fmaximum",
    VectorReduceFminimum = "llvm.intr.vector.reduce.fminimum",
}

intrinsics! {
    [traits(Pure), format = "$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)",]
    { source: Operand<Vector>, pos: i64, result: Output<Vector> }
    VectorExtract = "llvm.intr.vector.extract" [verify = |op: Op, ir: &Ir| verify_part(op, ir, ir.result(op, 0))],
}

intrinsics! {
    [traits(Pure), same_type(dest, result),
     format = "$source `,` $dest `[` $pos `]` attr-dict `:` type($source) `into` type($result)",]
    { dest: Operand<Vector>, source: Operand<Vector>, pos: i64, result: Output<Vector> }
    VectorInsert = "llvm.intr.vector.insert" [verify = |op: Op, ir: &Ir| verify_part(op, ir, ir.operand(op, 1))],
}

/// Checks a part of the first operand.
fn verify_part(op: Op, ir: &Ir, part: Value) -> Result {
    let [whole, part] = [ir.operand(op, 0), part].map(|it| ir.ty(it));
    ensure!(
        ir,
        op,
        whole.is_scalable() || !part.is_scalable(),
        "a vector of fixed length has no scalable part"
    );
    let is_small =
        |ty: Type| ty.dims()[0].saturating_mul(ty.element().width().unwrap_or(0).into()) <= 1 << 17;
    ensure!(
        ir,
        op,
        is_small(whole) && is_small(part),
        "failed to verify that vectors are not bigger than 2^17 bits."
    );
    Ok(())
}

fn doubled(ty: Type) -> Option<Type> {
    let shape = &[ty.shape()?.first()?.checked_mul(2)?];
    Some(Type::new(TypeKind::Vector {
        shape,
        scalable: &[ty.is_scalable()],
        element: ty.element(),
    }))
}

intrinsics! {
    [traits(Pure, SameTypeOperands),]
    { even: Operand<Vector>, odd: Operand<Vector>,
      #[ty(doubled(even), "result has twice as many elements as each operand")] result: Output<Vector> }
    VectorInterleave2 = "llvm.intr.vector.interleave2",
}

intrinsics! {
    [traits(Pure),]
    { vector: Operand<Vector>, result: Output<Compatible> }
    VectorDeinterleave2 = "llvm.intr.vector.deinterleave2",
}

intrinsics! {
    [traits(Pure), format = "attr-dict `:` type($result)",]
    { result: Output<IntVector> }
    StepVector = "llvm.intr.stepvector",
}

intrinsics! {
    []
    { result: Output<Compatible> }
    VScale = "llvm.intr.vscale",
}

intrinsics! {
    [traits(Pure), format = "$base `,` $n attr-dict `:` type($base) `,` type($n) `to` type($result)",]
    { base: Operand<Integer>, n: Operand<Integer>, result: Output<Compatible> }
    GetActiveLaneMask = "llvm.intr.get.active.lane.mask",
}

intrinsics! {
    [format = "operands attr-dict `:` functional-type(operands, results)",]
    { ptr: Operand<Pointer>, mask: Operand<Mask>, pass_thru: Option<Operand<Vector>>, alignment: i32,
      nontemporal: Flag, result: Output<Vector> }
    MaskedLoad = "llvm.intr.masked.load",
}

intrinsics! {
    [format = "operands attr-dict `:` functional-type(operands, results)",]
    { ptr: Operand<PointerVector>, mask: Operand<Mask>, pass_thru: Operands<Vector>, alignment: i32,
      result: Output<Vector> }
    MaskedGather = "llvm.intr.masked.gather" [verify = |op: Op, ir: &Ir| verify_pointers(op, ir, 0, ir.result(op, 0))],
}

intrinsics! {
    [format = "$value `,` $ptr `,` $mask attr-dict `:` type($value) `,` type($mask) `into` type($ptr)",]
    { value: Operand<Vector>, ptr: Operand<Pointer>, mask: Operand<Mask>, alignment: i32 }
    MaskedStore = "llvm.intr.masked.store",
}

intrinsics! {
    [format = "$value `,` $ptr `,` $mask attr-dict `:` type($value) `,` type($mask) `into` type($ptr)",]
    { value: Operand<Vector>, ptr: Operand<PointerVector>, mask: Operand<Mask>, alignment: i32 }
    MaskedScatter = "llvm.intr.masked.scatter" [verify = |op: Op, ir: &Ir| verify_pointers(op, ir, 1, ir.operand(op, 0))],
}

fn verify_pointers(op: Op, ir: &Ir, index: usize, lanes: Value) -> Result {
    let given = ir.ty(ir.operand(op, index));
    let wanted = ir.ty(lanes).with_element(given.element());
    ensure!(ir, op, given == wanted, "expected operand #{} type to be '{wanted}'", index + 1);
    Ok(())
}

intrinsics! {
    []
    { ptr: Operand<Pointer>, mask: Operand<Mask>, pass_thru: Operand<Vector>,
      arg_attrs: Option<DictionaryArray>, res_attrs: Option<DictionaryArray>, result: Output<Compatible> }
    MaskedExpandload = "llvm.intr.masked.expandload",
}

intrinsics! {
    []
    { value: Operand<Vector>, ptr: Operand<Pointer>, mask: Operand<Mask>,
      arg_attrs: Option<DictionaryArray>, res_attrs: Option<DictionaryArray> }
    MaskedCompressstore = "llvm.intr.masked.compressstore",
}

intrinsics! {
    [format = "$ptr `,` `<` `stride` `=` $stride `>` attr-dict
               `:` type($result) `from` type($ptr) `stride` type($stride)",]
    { ptr: Operand<Pointer>, stride: Operand<Integer>,
      #[name = "isVolatile"] volatile: bool, rows: i32, columns: i32, result: Output<Vector> }
    MatrixColumnMajorLoad = "llvm.intr.matrix.column.major.load",
}

intrinsics! {
    [format = "$matrix `,` $ptr `,` `<` `stride` `=` $stride `>` attr-dict
               `:` type($matrix) `to` type($ptr) `stride` type($stride)",]
    { matrix: Operand<Vector>, ptr: Operand<Pointer>, stride: Operand<Integer>,
      #[name = "isVolatile"] volatile: bool, rows: i32, columns: i32 }
    MatrixColumnMajorStore = "llvm.intr.matrix.column.major.store",
}

intrinsics! {
    [format = "operands attr-dict `:` functional-type(operands, results)",]
    { lhs: Operand<Vector>, rhs: Operand<Vector>, lhs_rows: i32, lhs_columns: i32, rhs_columns: i32,
      result: Output<Vector> }
    MatrixMultiply = "llvm.intr.matrix.multiply",
}

intrinsics! {
    [format = "$matrix attr-dict `:` type($matrix) `into` type($result)",]
    { matrix: Operand<Vector>, rows: i32, columns: i32, result: Output<Vector> }
    MatrixTranspose = "llvm.intr.matrix.transpose",
}
