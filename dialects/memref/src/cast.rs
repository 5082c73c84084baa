//! Ops that give the same elements under another type, or with a promise attached.

use xopt_ir::Speculation;
use xopt_ir::prelude::*;

use crate::layout::layouts_agree;
use crate::properties::{Positive, RankedOrNot};

/// Changes what a type says about sizes, strides or rank:
/// `%b = memref.cast %a : memref<4xf32> to memref<?xf32>`.
#[op(
    name = "memref.cast",
    traits(Pure, TypeAgnostic),
    format = "$source attr-dict `:` type($source) `to` type($dest)",
    verify = |op: Cast, ir| verify_cast(op.into(), ir, Cast::can_convert),
    result_name = |_: Cast, _, _| Some("cast".into())
)]
pub struct Cast {
    source: Operand<RankedOrNot>,
    dest: Output<RankedOrNot>,
}

impl Cast {
    /// Whether a cast may go from one memref type to another.
    pub fn can_convert(from: Type, to: Type) -> bool {
        let may_equal = |a, b| a == b || a == DYNAMIC || b == DYNAMIC;
        from.element() == to.element()
            && from.memory_space() == to.memory_space()
            && from.has_compatible_shape(to)
            && match (from.rank(), to.rank()) {
                (None, None) => false,
                (Some(_), Some(_)) => {
                    from.layout() == to.layout() || layouts_agree(from, to, may_equal)
                }
                _ => true,
            }
    }

    /// Whether its result's type says something that its source's does not. It asserts that.
    pub fn may_fail(self, ir: &Ir) -> bool {
        let (from, to) = (ir.ty(self.source(ir)), ir.ty(self.dest(ir)));
        let is_packed = from.layout().is_none() || to.layout().is_some();
        let layout_holds = from.layout() == to.layout() || layouts_agree(from, to, forgets);
        to.rank().is_some() && !(forgets_sizes(from, to) && is_packed && layout_holds)
    }
}

/// Whether a size, an offset or a stride says no more than another does.
fn forgets(from: i64, to: i64) -> bool {
    from == to || to == DYNAMIC
}

fn forgets_sizes(from: Type, to: Type) -> bool {
    from.rank().is_some() && from.dims().iter().zip(to.dims()).all(|(&a, &b)| forgets(a, b))
}

#[interface]
impl Speculation for Cast {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        !self.may_fail(ir)
    }
}

fn verify_cast(op: Op, ir: &Ir, can_convert: fn(Type, Type) -> bool) -> Result {
    let (from, to) = (ir.ty(ir.operand(op, 0)), ir.ty(ir.result(op, 0)));
    let converts = can_convert(from, to);
    ensure!(ir, op, converts, "operand type '{from}' and result type '{to}' are cast incompatible");
    Ok(())
}

/// The start of a chain of `step`s, unless there is no step, or so many that it may be a cycle.
pub(crate) fn chain_start(value: Value, step: impl Fn(Value) -> Option<Value>) -> Option<Value> {
    const MAX_LENGTH: usize = 16;
    let chain = std::iter::successors(step(value), |&value| step(value));
    let (index, start) = chain.take(MAX_LENGTH + 1).enumerate().last()?;
    (index < MAX_LENGTH).then_some(start)
}

/// The ranked memref that a value is a [`Cast`] of, if it is one.
#[inline]
pub fn uncast(ir: &Ir, memref: Value) -> Option<Value> {
    ir.defined_by::<Cast>(memref)?;
    chain_start(memref, |value| {
        let source = ir.defined_by::<Cast>(value)?.source(ir);
        ir.ty(source).rank().map(|_| source)
    })
    // Through an unranked type, a cast that fails at run time can change the rank.
    .filter(|&source| ir.ty(source).has_compatible_shape(ir.ty(memref)))
}

/// The fold that makes an operand bypass a [`Cast`], for an op that takes any layout and sizes.
#[inline]
pub fn fold_cast(ir: &Ir, op: impl Into<Op>, operand: usize) -> Option<Fold> {
    let source = uncast(ir, ir.operand(op, operand))?;
    Some(Update::new().operand(operand, source).into())
}

/// As [`uncast`], if the source is strided and its type says all that the type of `memref` does.
pub(crate) fn more_static(ir: &Ir, memref: Value) -> Option<Value> {
    let source = uncast(ir, memref)?;
    let (from, to) = (ir.ty(source), ir.ty(memref));
    (forgets_sizes(from, to) && layouts_agree(from, to, forgets)).then_some(source)
}

/// Replaces an op by what `build` gives, cast back to the op's type. Declines if a memref of type
/// `built` cannot be.
pub(crate) fn replace_through_cast(
    ir: &mut Ir,
    op: impl Into<Op>,
    built: Type,
    build: impl FnOnce(&mut Ir) -> Value,
) -> Option<Rewritten> {
    let op = op.into();
    let wanted = ir.ty(ir.result(op, 0));
    if !Cast::can_convert(built, wanted) {
        return None;
    }
    let new = build(ir);
    let new = if built == wanted { new } else { Cast::build(ir, new, wanted).dest(ir) };
    Some(ir.replace_op(op, new))
}

#[fold]
fn cast_of_cast(op: Cast, f: &Folder) -> Option<Fold> {
    let source = op.source(f);
    let to = f.ty(op.dest(f));
    if f.ty(source) == to {
        return Some(source.into());
    }
    let first = uncast(f, source).filter(|&first| Cast::can_convert(f.ty(first), to))?;
    Some(if f.ty(first) == to { first.into() } else { Update::new().operand(0, first).into() })
}

/// Refers to the same elements through another memory space:
/// `%b = memref.memory_space_cast %a : memref<4xf32> to memref<4xf32, 1>`.
#[op(
    name = "memref.memory_space_cast",
    traits(Pure),
    format = "$source attr-dict `:` type($source) `to` type($dest)",
    verify = |op: MemorySpaceCast, ir| verify_cast(op.into(), ir, differ_in_space_alone),
    result_name = |_: MemorySpaceCast, _, _| Some("memspacecast".into())
)]
pub struct MemorySpaceCast {
    source: Operand<RankedOrNot>,
    dest: Output<RankedOrNot>,
}

fn differ_in_space_alone(a: Type, b: Type) -> bool {
    a.element() == b.element() && a.shape() == b.shape() && a.layout() == b.layout()
}

#[fold]
fn space_cast_of_space_cast(op: MemorySpaceCast, f: &Folder) -> Option<Fold> {
    let source = op.source(f);
    if f.ty(source) == f.ty(op.dest(f)) {
        return Some(source.into());
    }
    let first = chain_start(source, |it| Some(f.defined_by::<MemorySpaceCast>(it)?.source(f)))?;
    Some(Update::new().operand(0, first).into())
}

/// Promises that a buffer is aligned: `%b = memref.assume_alignment %a, 64 : memref<4xf32>`.
#[op(
    name = "memref.assume_alignment",
    traits(Pure, SameOperandsAndResultType),
    format = "$memref `,` $alignment attr-dict `:` type($memref)",
    verify = verify_assumption,
    result_name = |_: AssumeAlignment, _, _| Some("assume_align".into())
)]
pub struct AssumeAlignment {
    memref: Operand<AnyMemRef>,
    alignment: Positive,
    result: Output<AnyMemRef>,
}

fn verify_assumption(op: AssumeAlignment, ir: &Ir) -> Result {
    ensure!(ir, op, op.alignment(ir).count_ones() == 1, "alignment must be power of 2");
    Ok(())
}

#[fold]
fn repeated_assumption(op: AssumeAlignment, f: &Folder) -> Option<Fold> {
    let earlier = f.defined_by::<AssumeAlignment>(op.memref(f))?;
    (earlier.alignment(f) >= op.alignment(f)).then(|| op.memref(f).into())
}

/// Promises that buffers do not overlap:
/// `%c, %d = memref.distinct_objects %a, %b : memref<?xf32>, memref<?xf32>`.
#[op(
    name = "memref.distinct_objects",
    traits(Pure),
    format = "$operands attr-dict `:` custom<SameTypes>(type($operands), type($results))",
    verify = verify_distinct
)]
pub struct DistinctObjects {
    operands: Operands<AnyMemRef>,
    results: Outputs<AnyMemRef>,
}

/// One list for both operands and results.
struct SameTypes;

impl SameTypes {
    fn parse(p: &mut Parser) -> Result<(Types, Types)> {
        p.types().map(|types| (types.clone(), types))
    }

    fn print(p: &mut Printer, types: &[Type], _: &[Type]) {
        p.types(types);
    }
}

fn verify_distinct(op: DistinctObjects, ir: &Ir) -> Result {
    let types = ir.operand_types(op);
    ensure!(ir, op, types == ir.result_types(op), "operand types and result types must match");
    ensure!(ir, op, !types.is_empty(), "expected at least one operand");
    Ok(())
}
