//! Offsets, sizes and strides.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList, Strides};

use crate::require;
use crate::sizes::{product, sum};

/// A strided box in a shape. An op holds one in its last three operand fields, and in the attributes
/// `static_offsets`, `static_sizes` and `static_strides`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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

fn first_group(ir: &Ir, op: Op) -> usize {
    ir.name(op).def().operands.len() - LISTS.len()
}

impl Slice {
    /// One that steps by one.
    pub fn new(offsets: &[Mixed], sizes: &[Mixed]) -> Slice {
        Slice {
            offsets: offsets.into(),
            sizes: sizes.into(),
            strides: smallvec![1.into(); sizes.len()],
        }
    }

    /// One that starts at zero and steps by one.
    pub fn from_origin(sizes: &[Mixed]) -> Slice {
        Slice::new(&vec![0.into(); sizes.len()], sizes)
    }

    /// Whether it starts at zero and steps by one.
    pub fn is_from_origin(&self) -> bool {
        self.offsets.iter().all(|&it| it == Mixed::Constant(0)) && self.has_unit_strides()
    }

    /// Whether it steps by one.
    pub fn has_unit_strides(&self) -> bool {
        self.strides.iter().all(|&it| it == Mixed::Constant(1))
    }

    /// Its sizes, as a type has them.
    pub fn shape(&self) -> Vec<i64> {
        Mixed::split(&self.sizes).0
    }

    /// Its values, in the order of an op's operands.
    pub fn values(&self) -> Values {
        Mixed::split(&[&self.offsets[..], &self.sizes, &self.strides].concat()).1
    }

    /// Makes it that of an op.
    pub fn set_on(&self, ir: &mut Ir, op: impl Into<Op>) {
        let op = op.into();
        for (index, list) in [&self.offsets, &self.sizes, &self.strides].iter().enumerate() {
            let (constants, values) = Mixed::split(list);
            ir.set_attr(op, STATIC_LISTS[index], I64Array::to_attr(&constants));
            ir.set_operand_group(op, first_group(ir, op) + index, &values);
        }
    }

    /// The first and the last index of a dimension, if its constants give them and it is not empty.
    fn span(&self, dim: usize) -> Option<(i128, i128)> {
        let [start, size, step] =
            [&self.offsets, &self.sizes, &self.strides].map(|list| list[dim].or_dynamic());
        if [start, size, step].contains(&DYNAMIC) || size <= 0 {
            return None;
        }
        let last = i128::from(start) + i128::from(size - 1) * i128::from(step);
        Some((last.min(start.into()), last.max(start.into())))
    }

    /// Whether its constants show that it lies inside a shape.
    pub fn lies_in(&self, shape: &[i64]) -> bool {
        let fits = |(dim, &size): (usize, &i64)| {
            self.span(dim).is_some_and(|(first, last)| first >= 0 && last < size.into())
        };
        shape.iter().enumerate().all(fits)
    }

    /// Whether its constants show that it shares no element with another slice of the same thing.
    pub fn is_apart_from(&self, other: &Slice) -> bool {
        (0..self.sizes.len()).any(|dim| {
            self.span(dim).zip(other.span(dim)).is_some_and(|(a, b)| a.1 < b.0 || b.1 < a.0)
        })
    }

    /// That of an op.
    pub fn of(ir: &Ir, op: impl Into<Op>) -> Slice {
        let op = op.into();
        let constants = static_lists(ir, op);
        let [offsets, sizes, strides] = [0, 1, 2].map(|list| {
            Mixed::join(
                constants[list],
                &ir.operand_slice(op, ir.operand_group(op, first_group(ir, op) + list)),
            )
        });
        Slice { offsets, sizes, strides }
    }

    /// The same slice, with constants in place of the values that are valid ones.
    pub fn resolved(&self, ir: &Ir) -> Slice {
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

    /// Checks the lists of an op, which must have these lengths.
    pub fn verify(ir: &Ir, op: Op, lengths: [usize; 3]) -> Result {
        let lists = static_lists(ir, op);
        for list in [1, 2, 0] {
            let name = LISTS[list];
            let wanted = Mixed::count_dynamic(lists[list]);
            let given = ir.operand_group(op, first_group(ir, op) + list).len();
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
    pub fn apply(&self, source: Type) -> Option<(Vec<i64>, Strides)> {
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
        let layout = Some(Strides { offset, strides: strides? }.to_attr());
        let (element, space) = (source.element(), source.memory_space());
        Some(Type::new(TypeKind::MemRef { shape: Some(&shape?), element, layout, space }))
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

/// Pairs each of `rank` dimensions with one of `shape`, in order, so that `agree` holds for each
/// pair and only dimensions of size one are left over. Prefers to leave the outer ones.
pub fn match_dims(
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
