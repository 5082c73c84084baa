//! `memref.subview`.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList, Strides};

use crate::cast::{more_static, replace_through_cast};
use crate::layout::{has_constant_operand, product, strided, sum};
use crate::metadata::is_size_of;
use crate::properties::{plain_error, require};

/// The three lists of a [`SubView`] or a [`ReinterpretCast`](crate::ReinterpretCast).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    /// Where it begins.
    pub offsets: MixedList,
    /// How many elements it has in each dimension.
    pub sizes: MixedList,
    /// The step in each dimension.
    pub strides: MixedList,
}

const LISTS: [&str; 3] = ["offset", "size", "stride"];
const STATIC_LISTS: [&str; 3] = ["static_offsets", "static_sizes", "static_strides"];

fn static_lists(ir: &Ir, op: Op) -> [&'static [i64]; 3] {
    STATIC_LISTS.map(|name| ir.attr(op, name).and_then(I64Array::from_attr).unwrap_or_default())
}

impl Slice {
    pub(crate) fn of(ir: &Ir, op: Op) -> Slice {
        let constants = static_lists(ir, op);
        let [offsets, sizes, strides] = [0, 1, 2].map(|list| {
            Mixed::join(constants[list], &ir.operand_slice(op, ir.operand_group(op, 1 + list)))
        });
        Slice { offsets, sizes, strides }
    }

    /// The same slice, with constants in place of the values that are valid ones.
    pub(crate) fn resolved(&self, ir: &Ir) -> Slice {
        let stride = |&old: &Mixed| match old.resolved(ir, i64::MIN) {
            Mixed::Constant(0) => old,
            new => new,
        };
        Slice {
            offsets: Mixed::resolve_all(ir, &self.offsets, 0),
            sizes: Mixed::resolve_all(ir, &self.sizes, 0),
            strides: self.strides.iter().map(stride).collect(),
        }
    }

    /// Replaces `op` by its twin with this slice of `source`, of type `ty`.
    pub(crate) fn replace(
        &self,
        ir: &mut Ir,
        op: Op,
        source: Value,
        ty: Type,
    ) -> Option<Rewritten> {
        replace_through_cast(ir, op, ty, |ir| {
            let new = ir.rebuild(op, &[ty]);
            ir.set_operand(new, 0, source);
            for (index, list) in [&self.offsets, &self.sizes, &self.strides].iter().enumerate() {
                let (constants, values) = Mixed::split(list);
                ir.set_attr(new, STATIC_LISTS[index], I64Array::to_attr(&constants));
                ir.set_operand_group(new, 1 + index, &values);
            }
            ir.result(new, 0)
        })
    }

    /// Checks the lists of an op, which must have these lengths.
    pub(crate) fn verify(ir: &Ir, op: Op, lengths: [usize; 3]) -> Result {
        let lists = static_lists(ir, op);
        for list in [1, 2, 0] {
            let name = LISTS[list];
            let wanted = Mixed::count_dynamic(lists[list]);
            let given = ir.operand_group(op, 1 + list).len();
            require!(
                ir,
                op,
                given == wanted,
                "expected the number of '{name}s' to match the number of dynamic entries in 'static_{name}s' ({given} vs {wanted})"
            );
        }
        let is_flat = lists[0].len() == 1 && lengths[0] == 1;
        for list in usize::from(is_flat)..2 {
            let a = lists[list].len();
            let b = lists[list + 1].len();
            require!(
                ir,
                op,
                a == b,
                "expected mixed {}s rank to match mixed {}s rank ({a} vs {b}) so the rank of the result type is well-formed.",
                LISTS[list],
                LISTS[list + 1]
            );
        }
        for ((name, list), wanted) in LISTS.iter().zip(lists).zip(lengths) {
            let is_complete = list.len() == wanted;
            require!(ir, op, is_complete, "expected {wanted} {name} values, got {}", list.len());
        }
        for (name, list) in LISTS.iter().zip(lists).take(2) {
            for &item in list.iter().filter(|&&it| it != DYNAMIC) {
                require!(ir, op, item >= 0, "expected {name}s to be non-negative, but got {item}");
            }
        }
        Ok(())
    }

    /// The shape and layout of this slice of a memref, with no dimension dropped.
    fn apply(&self, source: Type) -> Option<(Vec<i64>, Strides)> {
        let Strides { mut offset, mut strides } = source.strides()?;
        for ((stride, start), step) in strides.iter_mut().zip(&self.offsets).zip(&self.strides) {
            offset = sum(offset, product(start.or_dynamic(), *stride));
            *stride = product(step.or_dynamic(), *stride);
        }
        Some((Mixed::split(&self.sizes).0, Strides { offset, strides }))
    }

    /// The type of this slice of a strided memref, with only the dimensions that are `kept`.
    pub fn result_type(&self, source: Type, kept: &[usize]) -> Option<Type> {
        let (shape, Strides { offset, strides }) = self.apply(source)?;
        let pick = |list: &[i64]| kept.iter().map(|&dim| list.get(dim).copied()).collect();
        let (shape, strides): (Option<Vec<i64>>, Option<Vec<i64>>) = (pick(&shape), pick(&strides));
        Some(strided(source, &shape?, &Strides { offset, strides: strides? }))
    }

    /// How the constants of this slice reach past a shape, if they do.
    pub fn overrun(&self, shape: &[i64]) -> Option<String> {
        shape.iter().enumerate().filter(|it| *it.1 != DYNAMIC).find_map(|(dim, &limit)| {
            let Mixed::Constant(start) = self.offsets[dim] else { return None };
            if start >= limit {
                return Some(format!("offset {dim} is out-of-bounds: {start} >= {limit}"));
            }
            let Mixed::Constant(size) = self.sizes[dim] else { return None };
            let Mixed::Constant(step) = self.strides[dim] else { return None };
            let last = i128::from(start) + (i128::from(size) - 1) * i128::from(step);
            (last >= limit.into()).then(|| {
                format!("slice along dimension {dim} runs out-of-bounds: {last} >= {limit}")
            })
        })
    }
}

/// A strided part of a memref, perhaps without some dimensions of size one:
/// `%b = memref.subview %a[%i, 0] [1, 4] [1, 1] : memref<8x4xf32> to memref<4xf32, strided<[1], offset: ?>>`.
#[op(
    name = "memref.subview",
    traits(Pure, TypeAgnostic),
    format = "$source `` custom<DynamicIndexList>($offsets, $static_offsets)
        custom<DynamicIndexList>($sizes, $static_sizes)
        custom<DynamicIndexList>($strides, $static_strides)
        attr-dict `:` type($source) `to` type($result)",
    verify = verify_subview,
    result_name = |_: SubView, _, _| Some("subview".into())
)]
pub struct SubView {
    source: Operand<AnyMemRef>,
    offsets: Operands<Index>,
    sizes: Operands<Index>,
    strides: Operands<Index>,
    static_offsets: I64Array,
    static_sizes: I64Array,
    static_strides: I64Array,
    result: Output<AnyMemRef>,
}

/// Pairs each of `rank` dimensions with one of `shape`, in order, so that `agree` holds for each
/// pair and only dimensions of size one are left over. Prefers to leave the outer ones.
fn match_dims(
    shape: &[i64],
    rank: usize,
    agree: impl Fn(usize, usize) -> bool,
) -> Option<Vec<usize>> {
    let mut kept = vec![0; rank];
    let mut unmatched = rank;
    for (dim, &size) in shape.iter().enumerate().rev() {
        if unmatched > 0 && agree(dim, unmatched - 1) {
            unmatched -= 1;
            kept[unmatched] = dim;
        } else if size != 1 {
            return None;
        }
    }
    (unmatched == 0).then_some(kept)
}

impl SubView {
    /// Its offsets, sizes and strides: one of each for every dimension of the source.
    pub fn slice(self, ir: &Ir) -> Slice {
        Slice::of(ir, self.into())
    }

    /// For each dimension of the result, the dimension of the source that it runs along.
    pub fn kept_dims(self, ir: &Ir) -> Option<Vec<usize>> {
        let (sizes, full) = self.slice(ir).apply(ir.ty(self.source(ir)))?;
        let shape = ir.ty(self.result(ir)).dims();
        let layout = ir.ty(self.result(ir)).strides()?;
        match_dims(&sizes, shape.len(), |from, to| {
            sizes[from] == shape[to] && full.strides.get(from) == layout.strides.get(to)
        })
    }
}

fn verify_subview(op: SubView, ir: &Ir) -> Result {
    let (from, to) = (ir.ty(op.source(ir)), ir.ty(op.result(ir)));
    let (limits, shape) = (ir.ty(op.source(ir)).dims(), ir.ty(op.result(ir)).dims());
    Slice::verify(ir, op.into(), [limits.len(); 3])?;
    require!(
        ir,
        op,
        from.memory_space() == to.memory_space(),
        "different memory spaces specified for base memref type '{from}' and subview memref type '{to}'"
    );
    let slice = op.slice(ir);
    let Some((sizes, full)) = slice.apply(from) else {
        return Err(plain_error(ir, op, format_args!("base type '{from}' is not strided")));
    };
    require!(
        ir,
        op,
        shape.len() <= sizes.len(),
        "expected result rank to be smaller or equal to the source rank, but got '{to}'"
    );
    let reduces = |full: &[i64], reduced: &[i64]| {
        match_dims(&sizes, reduced.len(), |from, to| full[from] == reduced[to]).is_some()
    };
    let mismatch = |what: &str| {
        let wanted = strided(from, &sizes, &full);
        format!(
            "expected result type to be '{wanted}' or a rank-reduced version. (mismatch of result {what}), but got '{to}'"
        )
    };
    require!(ir, op, reduces(&sizes, shape), "{}", mismatch("sizes"));
    let element = from.element();
    let is_alike = element == to.element();
    require!(ir, op, is_alike, "expected result element type to be '{element}', but got '{to}'");
    // MLIR also lets the strides drop other dimensions of size one than the sizes do.
    let suits = |it: Strides| {
        it.offset == full.offset
            && (op.kept_dims(ir).is_some() || reduces(&full.strides, &it.strides))
    };
    require!(ir, op, to.strides().is_some_and(suits), "{}", mismatch("layout"));
    slice.overrun(limits).map_or(Ok(()), |text| Err(plain_error(ir, op, text)))
}

fn is_whole(op: SubView, ir: &Ir) -> bool {
    let source = op.source(ir);
    let slice = op.slice(ir).resolved(ir);
    slice.sizes.len() == ir.ty(op.result(ir)).dims().len()
        && slice.offsets.iter().all(|&it| it == Mixed::Constant(0))
        && slice.strides.iter().all(|&it| it == Mixed::Constant(1))
        && slice.sizes.iter().enumerate().all(|(dim, &size)| is_size_of(ir, size, source, dim))
}

#[fold]
fn whole_subview(op: SubView, f: &Folder) -> Option<Fold> {
    (f.ty(op.source(f)) == f.ty(op.result(f)) && is_whole(op, f)).then(|| op.source(f).into())
}

/// A view of everything is at most a cast.
#[pattern(canonicalize)]
fn whole_subview_of_other_type(op: SubView, ir: &mut Ir) -> Option<Rewritten> {
    let source = op.source(ir);
    let applies = source != op.result(ir) && is_whole(op, ir);
    applies.then(|| replace_through_cast(ir, op, ir.ty(source), |_| source))?
}

/// Constant operands, and what a cast of the source forgot, make the type more precise.
#[pattern(canonicalize)]
fn more_static_subview(op: SubView, ir: &mut Ir) -> Option<Rewritten> {
    let uncast = more_static(ir, op.source(ir));
    if uncast.is_none() && !has_constant_operand(ir, op) {
        return None;
    }
    let old = (op.source(ir), op.slice(ir));
    let kept = op.kept_dims(ir)?;
    let (source, slice) = [(old.0, old.1.resolved(ir)), (uncast.unwrap_or(old.0), old.1.clone())]
        .into_iter()
        .find(|new| *new != old && new.1.overrun(ir.ty(new.0).dims()).is_none())?;
    let ty = slice.result_type(ir.ty(source), &kept)?;
    slice.replace(ir, op.into(), source, ty)
}
