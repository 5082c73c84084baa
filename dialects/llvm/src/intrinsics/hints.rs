//! Intrinsics that tell the optimizer or the debugger something, and traps.

use xopt_ir::prelude::*;

use crate::attrs::{AliasScope, DiExpression, DiLabel, DiLocalVariable};
use crate::constraints::*;
use crate::ops::bundles;
use crate::properties::ByteAttr;

/// A promise that a condition holds: `llvm.intr.assume %c ["nonnull"(%p : !llvm.ptr)] : i1`.
#[op(
    name = "llvm.intr.assume",
    parse = parse_assume,
    print = print_assume,
    verify = |op: Op, ir: &Ir| bundles::verify(op, ir, 1)
)]
pub struct Assume {
    condition: Operand<I1>,
    op_bundle_operands: Operands<Compatible>,
    op_bundle_sizes: I32Array,
    op_bundle_tags: Option<Vec<Ident>>,
}

fn parse_assume(p: &mut Parser, op: &mut OpState) -> Result {
    let condition = p.value()?;
    let bundled = bundles::parse(p, op)?;
    let ty = p.colon_type()?;
    p.operands(op, &[condition], ty)?;
    p.attr_dict(op.operands(&bundled))
}

fn print_assume(op: Assume, ir: &Ir, p: &mut Printer) {
    bundles::print(op.into(), ir, p.text(" ").value(op.condition(ir)));
    p.text(" : i1").attr_dict(op, &["op_bundle_sizes", "op_bundle_tags"]);
}

intrinsics! {
    [traits(Pure, SameOperandsAndResultType), format = "$value `,` $expected attr-dict `:` type($value)",]
    { value: Operand<Integer>, expected: Operand<Integer>, result: Output<Integer> }
    Expect = "llvm.intr.expect" [eval = |value: &Int, _: &Int| value.clone()],
}

intrinsics! {
    [traits(Pure, SameOperandsAndResultType), format = "$value `,` $expected `,` $prob attr-dict `:` type($value)",]
    { value: Operand<Integer>, expected: Operand<Integer>, prob: f64, result: Output<Integer> }
    ExpectWithProbability = "llvm.intr.expect.with.probability" [eval = |value: &Int, _: &Int| value.clone()],
}

intrinsics! {
    [traits(Pure, SameOperandsAndResultType), format = "$value attr-dict `:` type($value)",]
    { value: Operand<Compatible>, result: Output<Compatible> }
    SsaCopy = "llvm.intr.ssa.copy",
}

intrinsics! {
    [traits(Pure),]
    { value: Operand<Compatible>, result: Output<I1> }
    IsConstant = "llvm.intr.is.constant",
}

intrinsics! {
    [format = "$scope attr-dict",]
    { scope: AliasScope }
    NoaliasScopeDecl = "llvm.intr.experimental.noalias.scope.decl",
}

intrinsics! {
    [format = "attr-dict",]
    {  }
    Trap = "llvm.intr.trap",
    DebugTrap = "llvm.intr.debugtrap",
}

intrinsics! {
    [format = "prop-dict attr-dict",]
    { #[name = "failureKind"] kind: ByteAttr }
    UbsanTrap = "llvm.intr.ubsantrap",
}

intrinsics! {
    [same_type(value, result), same_type(text, file),]
    { value: Operand<Integer>, text: Operand<Pointer>, file: Operand<Pointer>, line: Operand<I32>,
      result: Output<Integer> }
    Annotation = "llvm.intr.annotation",
}

intrinsics! {
    [same_type(value, result), same_type(text, file, args),]
    { value: Operand<Pointer>, text: Operand<Pointer>, file: Operand<Pointer>, line: Operand<I32>,
      args: Operand<Pointer>, result: Output<Pointer> }
    PtrAnnotation = "llvm.intr.ptr.annotation",
}

intrinsics! {
    [same_type(text, file, args),]
    { value: Operand<Pointer>, text: Operand<Pointer>, file: Operand<Pointer>, line: Operand<I32>,
      args: Operand<Pointer> }
    VarAnnotation = "llvm.intr.var.annotation",
}

intrinsics! {
    [format = "qualified($varInfo) (qualified($locationExpr)^)? `=` $value `:` type($value) attr-dict",]
    { value: Operand<Compatible>, #[name = "varInfo"] variable: DiLocalVariable,
      #[name = "locationExpr"] #[default(DiExpression::new(Vec::new()))] expression: Defaulted<DiExpression> }
    DbgDeclare = "llvm.intr.dbg.declare",
    DbgValue = "llvm.intr.dbg.value",
}

intrinsics! {
    [format = "$label attr-dict",]
    { label: DiLabel }
    DbgLabel = "llvm.intr.dbg.label",
}
