//! Ops that can only be evaluated. One on few bits becomes a table of all its results. Any other is
//! an unknown function, of which a proof uses only that equal operands give equal results.

use xopt_interp::{Datum, Stop};
use xopt_ir::prelude::*;
use xopt_ir::{Computation, Scalars};
use xopt_smt::{Kind, Term};

use super::{Lanes, Number, Numbers, Sort};

/// The most unknown bits of operands that a table is made for.
const MAX_TABLE_BITS: u32 = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Meaning {
    Computation(Computation),
    /// With its attributes, its types and the width of `index`.
    Op(OpName, Vec<(Ident, Attr)>, Type, u32),
}

/// One output of an op, as a function of its operands.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Function {
    meaning: Meaning,
    operand: Sort,
    output: Output,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Output {
    /// Of operands that are not poison.
    Number,
    Value(usize, Sort),
    IsPoison(usize, Sort),
    IsUndefined,
}

type Evaluate<'a> = &'a dyn Fn(&[Scalar]) -> Result<Scalars, Undefined>;

impl Numbers {
    fn apply(&self, function: Function, width: u32, args: &[Term]) -> Term {
        let number = self.functions.borrow_mut().insert_full(function).0;
        self.terms.make(Kind::Apply(number as u32), width, args)
    }

    /// The value of an operator whose result has the type of its operands.
    pub(super) fn unknown_function(&self, operator: Operator, operands: &[Number]) -> Term {
        let operand = operands[0].sort;
        let function = Function {
            meaning: Meaning::Computation(operator.into()),
            operand,
            output: Output::Number,
        };
        self.apply(function, operand.width(), &Vec::from_iter(operands.iter().map(|it| it.value)))
    }

    pub(super) fn opaque_computation(
        &self,
        computation: Computation,
        operands: &[Number],
        to: Type,
        sort: Sort,
    ) -> Result<Number, Stop> {
        let evaluate = |scalars: &[Scalar]| computation.evaluate(scalars, to);
        let lanes = self.opaque(
            Meaning::Computation(computation),
            computation.flags,
            operands,
            &[sort],
            &evaluate,
        )?;
        Ok(lanes.results[0])
    }

    /// The symbolic counterpart of [`Ir::evaluate`].
    pub(crate) fn evaluate(&self, ir: &Ir, op: Op, lanes: &[Datum]) -> Result<Lanes, Stop> {
        let sort = |ty: &Type| Sort::of(ty.repr().element());
        let [inputs, outputs] = [ir.operand_types(op), ir.result_types(op)];
        let operands = lanes.iter().zip(&inputs).map(|(lane, ty)| self.number(lane, sort(ty)?));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let sorts = outputs.iter().map(sort).collect::<Result<Vec<_>, _>>()?;
        let lanes_of = |types: &[Type]| Types::from_iter(types.iter().map(|ty| ty.element()));
        let ty = Type::function(&lanes_of(&inputs), &lanes_of(&outputs));
        let meaning =
            Meaning::Op(ir.name(op), ir.named_attrs(op).collect(), ty, ir.index_width(op));
        let evaluate =
            |scalars: &[Scalar]| ir.evaluate(op, scalars).expect("the op can be evaluated");
        self.opaque(meaning, ir.arith_flags(op), &operands, &sorts, &evaluate)
    }

    fn opaque(
        &self,
        meaning: Meaning,
        flags: ArithFlags,
        operands: &[Number],
        sorts: &[Sort],
        evaluate: Evaluate<'_>,
    ) -> Result<Lanes, Stop> {
        let t = &self.terms;
        let args = Vec::from_iter(operands.iter().flat_map(|&it| [self.bits(it), it.poison]));
        let is_unknown = |term: &&Term| t.as_constant(**term).is_none();
        let bits: u32 = args.iter().step_by(2).filter(is_unknown).map(|&it| t.width(it)).sum();
        let is_blurred = self.blurs_inexact_ops && flags.intersects(ArithFlags::INEXACT);
        if bits <= MAX_TABLE_BITS && !is_blurred {
            return self.table(operands, &mut Vec::new(), sorts, evaluate);
        }
        let apply = |output, width| {
            self.apply(
                Function { meaning: meaning.clone(), operand: operands[0].sort, output },
                width,
                &args,
            )
        };
        let result = |(index, &sort): (usize, &Sort)| Number {
            sort,
            value: apply(Output::Value(index, sort), sort.width()),
            poison: apply(Output::IsPoison(index, sort), 1),
            is_computed: t.bool(true),
        };
        Ok(Lanes {
            results: sorts.iter().enumerate().map(result).collect(),
            is_undefined: apply(Output::IsUndefined, 1),
        })
    }

    /// The results for all values of the operands that come after `known`.
    fn table(
        &self,
        operands: &[Number],
        known: &mut Vec<Scalar>,
        sorts: &[Sort],
        evaluate: Evaluate<'_>,
    ) -> Result<Lanes, Stop> {
        let t = &self.terms;
        let Some(&next) = operands.get(known.len()) else {
            let outcome = evaluate(known);
            let is_undefined = t.bool(outcome.is_err());
            let scalars = outcome.unwrap_or_else(|_| smallvec![Scalar::Poison; sorts.len()]);
            let results =
                scalars.into_iter().zip(sorts).map(|(it, &sort)| self.number(&it.into(), sort));
            return Ok(Lanes { results: results.collect::<Result<_, _>>()?, is_undefined });
        };
        let mut row = |scalar: Scalar| {
            known.push(scalar);
            let lanes = self.table(operands, known, sorts, evaluate);
            known.pop();
            lanes
        };
        let bits = self.bits(next);
        let width = t.width(bits);
        let values = match t.as_constant(bits) {
            Some(only) => vec![only],
            None => (0..1 << width).map(|value| Int::new(width, value)).collect(),
        };
        let mut cases = Vec::from_iter(
            values.into_iter().map(|it| (t.eq(bits, t.constant(it.clone())), next.sort.scalar(it))),
        );
        if next.poison != t.bool(false) {
            cases.push((next.poison, Scalar::Poison));
        }
        let mut all = row(cases[0].1.clone())?;
        for (condition, scalar) in cases.drain(1..) {
            let lanes = row(scalar)?;
            all.is_undefined = t.ite(condition, lanes.is_undefined, all.is_undefined);
            for (other, result) in all.results.iter_mut().zip(lanes.results) {
                *other = self.choose(condition, result, *other);
            }
        }
        Ok(all)
    }
}
