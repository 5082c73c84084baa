//! The row of data that a named op is, and what is read from it.
//!
//! Its loops and maps are written as for `einsum`: `"mnk: mk, kn -> mn"` has the loops `m`, `n` and `k`, two
//! inputs and an init. A loop that the init lacks is a reduction. In a convolution, `W` stands for
//! `w * stride + z * dilation`, `H` for the same of `h` and `y`, and `D` of `d` and `x`. `*` stands for all
//! the loops, of which there are as many as the init has dimensions.

use xopt_ir::prelude::*;

use crate::generic::{IndexOp, Yield};
use crate::scalar::{ElementwiseKind, TypeFn};
use crate::structured::{IteratorType, element_of, map_of, shape_of};
use crate::syntax::result_types;

/// MLIR keeps the maps of some ops in this attribute, and writes it in the generic form. It is never read.
pub(crate) const MEMOIZED_MAPS: &str = "linalg.memoized_indexing_maps";

/// Each letter of a window, with its loops over the output and over the filter.
const WINDOWS: [[char; 3]; 3] = [['D', 'd', 'x'], ['H', 'h', 'y'], ['W', 'w', 'z']];

/// What a body computes. Inputs are converted to the type of the init first, except by `Apply`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Formula {
    /// The first input.
    Copy,
    /// The same, which must need no conversion.
    Fill,
    Apply(ElementwiseKind),
    /// `init + a * b`
    MultiplyAdd,
    /// `init + (a - a0) * (b - b0)`
    Quantized,
    /// `f(init, a)`
    Pool(ElementwiseKind),
    /// A pseudo-random number from the first input to the second, by the place and a seed.
    Random,
}

/// All that is particular to a named op.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub(crate) name: &'static str,
    pub(crate) loops: &'static str,
    pub(crate) formula: Formula,
}

/// A structured op that is defined by a [`Row`].
pub trait Named: OpKind {
    /// Its row.
    const ROW: Row;

    /// Builds it at the cursor, with no attributes. It fails if its body cannot compute on such elements.
    fn build_named(ir: &mut Ir, inputs: &[Value], init: Value) -> Result<Self, String> {
        Self::ROW.build(ir, inputs, init, &[]).map(Self::from_op_unchecked)
    }
}

impl Row {
    /// The letters of the loops, and those of each operand.
    fn parts(&self) -> (&'static str, impl Iterator<Item = &'static str>) {
        let (loops, operands) = self.loops.split_once(':').unwrap_or_default();
        (loops, operands.split([',', '>']).map(|it| it.trim_matches([' ', '-'])))
    }

    pub(crate) fn operand_count(&self) -> usize {
        self.parts().1.count()
    }

    pub(crate) fn has_fixed_rank(&self) -> bool {
        !self.loops.starts_with('*')
    }

    /// The loop over the output and the loop over the filter, for each dimension of its window.
    pub(crate) fn windows(&self) -> Vec<[usize; 2]> {
        let loops = self.parts().0;
        let of = |&[letter, output, filter]: &[char; 3]| {
            Some([loops.find(output)?, loops.find(filter)?]).filter(|_| self.loops.contains(letter))
        };
        WINDOWS.iter().filter_map(of).collect()
    }

    pub(crate) fn iterators(&self, rank: usize) -> Vec<IteratorType> {
        let (loops, operands) = self.parts();
        let init = operands.last().unwrap_or_default();
        let kind = |letter| {
            if init.contains(letter) { IteratorType::Parallel } else { IteratorType::Reduction }
        };
        if self.has_fixed_rank() {
            loops.chars().map(kind).collect()
        } else {
            vec![IteratorType::Parallel; rank]
        }
    }

    /// `steps` has a stride and a dilation for each [window](Row::windows), or else they are one.
    pub(crate) fn maps(&self, operands: &[Type], steps: &[[i64; 2]]) -> Vec<AffineMap> {
        let (loops, letters) = self.parts();
        if !self.has_fixed_rank() {
            let rank = operands.last().map_or(0, |&ty| shape_of(ty).len());
            let follows =
                |(letters, &ty): (&str, &Type)| letters == "*" && !shape_of(ty).is_empty();
            return letters
                .zip(operands)
                .map(|it| map_of(rank, 0..if follows(it) { rank } else { 0 }))
                .collect();
        }
        let windows = self.windows();
        let expr = |letter: char| {
            let dim = loops.find(letter.to_ascii_lowercase()).unwrap_or(0);
            let Some(window) = windows.iter().position(|it| it[0] == dim && letter.is_uppercase())
            else {
                return AffineExpr::dim(dim);
            };
            let [stride, dilation] = steps.get(window).copied().unwrap_or([1, 1]);
            AffineExpr::dim(dim) * stride + AffineExpr::dim(windows[window][1]) * dilation
        };
        letters
            .map(|it| AffineMap::new(loops.len(), 0, &Vec::from_iter(it.chars().map(expr))))
            .collect()
    }

    /// Builds the op at the cursor.
    pub(crate) fn build(
        &self,
        ir: &mut Ir,
        inputs: &[Value],
        init: Value,
        attrs: &[(&str, Attr)],
    ) -> Result<Op, String> {
        let name = ir.dialects().op(self.name).ok_or("is not linked")?;
        let mut state = OpState::new(name);
        state.operands(inputs).operands(&[init]).results(&result_types(ir, &[init]));
        let get = |name: &str| attrs.iter().find(|it| it.0 == name).map(|it| it.1);
        attrs.iter().for_each(|&(name, value)| _ = state.attr(name, value));
        if self.is_memoized(name) {
            state.attr(MEMOIZED_MAPS, Vec::<AffineMap>::to_attr(self.maps(&[], &steps(get))));
        }
        let op = ir.build(&mut state);
        let elements = Types::from_iter(ir.operand_types(op).into_iter().map(element_of));
        let built = ir.build_block(ir.region(op, 0), &elements, |ir, args| {
            self.formula.build(ir, args, get("cast"))
        });
        built.map(|()| op).inspect_err(|_| _ = ir.erase_op(op))
    }

    pub(crate) fn is_memoized(&self, name: OpName) -> bool {
        self.has_fixed_rank() && name.def().props.iter().all(|it| it.name != "indexing_maps")
    }
}

/// The stride and the dilation of each window, given an op's attributes.
pub(crate) fn steps(attr: impl Fn(&str) -> Option<Attr>) -> Vec<[i64; 2]> {
    let lists = ["strides", "dilations"].map(|name| attr(name).and_then(Attr::as_dense));
    let step = |list: &Option<Dense>, index| list.as_ref()?.get(index)?.into_int()?.to_i64();
    (0..WINDOWS.len())
        .map(|index| lists.each_ref().map(|list| step(list, index).unwrap_or(1)))
        .collect()
}

impl Formula {
    /// Builds a whole body at the cursor. `cast` is the op's attribute of that name.
    pub(crate) fn build(
        self,
        ir: &mut Ir,
        args: &[Value],
        cast: Option<Attr>,
    ) -> Result<(), String> {
        use ElementwiseKind::{Add, MaxUnsigned, MinUnsigned, Mul, Sub};
        let (&init, inputs) = args.split_last().ok_or("needs an init")?;
        let to = ir.ty(init);
        let cast = match self {
            Formula::Pool(MaxUnsigned | MinUnsigned) => TypeFn::CastUnsigned,
            _ => cast.and_then(TypeFn::from_attr).unwrap_or(TypeFn::CastSigned),
        };
        let factor = |ir: &mut Ir, index: usize| {
            let value = cast.apply(ir, inputs[index], to)?;
            if self != Formula::Quantized {
                return Ok(value);
            }
            let zero = cast.apply(ir, inputs[index + 2], to)?;
            Sub.apply(ir, &[value, zero])
        };
        let result = match self {
            Formula::Fill => inputs[0],
            Formula::Copy => factor(ir, 0)?,
            Formula::Apply(function) => function.apply(ir, inputs)?,
            Formula::Pool(function) => {
                let element = factor(ir, 0)?;
                function.apply(ir, &[init, element])?
            }
            Formula::MultiplyAdd | Formula::Quantized => {
                let factors = [factor(ir, 0)?, factor(ir, 1)?];
                let product = Mul.apply(ir, &factors)?;
                Add.apply(ir, &[init, product])?
            }
            Formula::Random => random(ir, inputs, to)?,
        };
        Yield::build(ir, &[result]);
        Ok(())
    }
}

/// Two rounds of a linear congruential generator, which take in the row and then the column.
fn random(ir: &mut Ir, inputs: &[Value], to: Type) -> Result<Value, String> {
    use ElementwiseKind::{Add, Mul, Sub};
    let number = |ir: &mut Ir, value: Attr, to: Type| {
        let value = xopt_arith::Constant::build(ir, value).into_value(ir);
        TypeFn::CastSigned.apply(ir, value, to)
    };
    let index = |ir: &mut Ir, dim| {
        let index = IndexOp::build(ir, dim).result(ir);
        TypeFn::CastSigned.apply(ir, index, Type::I32)
    };
    let middle = number(ir, i64::to_attr(i32::MAX.into()), Type::F64)?;
    let column = index(ir, 1)?;
    let mut state = inputs[2];
    for place in [index(ir, 0)?, column] {
        state = Add.apply(ir, &[place, state])?;
        for (function, constant) in [(Mul, 1_103_515_245), (Add, 12_345)] {
            let constant = number(ir, i64::to_attr(constant), Type::I32)?;
            state = function.apply(ir, &[state, constant])?;
        }
    }
    let signed = TypeFn::CastSigned.apply(ir, state, Type::F64)?;
    let unsigned = Add.apply(ir, &[middle, signed])?;
    let range = Sub.apply(ir, &[inputs[1], inputs[0]])?;
    let unit = number(ir, f64::to_attr(2.328_306_4e-10), Type::F64)?;
    let scale = Mul.apply(ir, &[range, unit])?;
    let offset = Mul.apply(ir, &[unsigned, scale])?;
    let value = Add.apply(ir, &[offset, inputs[0]])?;
    TypeFn::CastSigned.apply(ir, value, to)
}
