//! Numbers that are not known: the terms behind each symbol.

mod floats;
mod integers;
mod opaque;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use xopt_interp::{Datum, Stop, Symbol};
use xopt_ir::Computation;
use xopt_ir::prelude::*;
use xopt_smt::{Floats, Term, Terms};

/// The widest integers that are taken on.
const MAX_WIDTH: u32 = 1024;

/// What matters of the type of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    Int(u32),
    Float(FloatFormat),
}

impl Sort {
    pub(crate) fn of(ty: Type) -> Result<Sort, Stop> {
        let ty = ty.repr();
        let int = ty.int_width().filter(|width| (1..=MAX_WIDTH).contains(width)).map(Sort::Int);
        let sort = ty.float_format().map(Sort::Float).or(int);
        sort.ok_or_else(|| Stop::unsupported(format_args!("an unknown value of type '{ty}'")))
    }

    pub(crate) fn width(self) -> u32 {
        match self {
            Sort::Int(width) => width,
            Sort::Float(format) => format.width(),
        }
    }

    pub(crate) fn scalar(self, bits: Int) -> Scalar {
        let Sort::Float(format) = self else { return bits.into() };
        let bits = bits.resize(128, Sign::Unsigned).to_i128(Sign::Signed).expect("128 bits fit");
        Float::from_bits(format, bits as u128).into()
    }
}

/// One lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Number {
    pub(crate) sort: Sort,
    /// Its bits, unless it is poison.
    pub(crate) value: Term,
    pub(crate) poison: Term,
    /// Whether it comes from arithmetic, which leaves the sign and payload of a NaN to the target.
    pub(crate) is_computed: Term,
}

/// What an op gives for one lane of each operand.
pub(crate) struct Lanes {
    pub(crate) results: SmallVec<[Number; 2]>,
    pub(crate) is_undefined: Term,
}

/// A choice that the target makes. It is taken to make it alike for the same operands.
#[derive(PartialEq, Eq, Hash)]
enum Latitude {
    NanBits(Term),
    Zero(Operator, [Term; 2]),
}

/// The numbers of both versions of a function.
#[derive(Default)]
pub(crate) struct Numbers {
    pub(crate) terms: Terms,
    symbols: RefCell<IndexSet<Number, FxBuildHasher>>,
    functions: RefCell<IndexSet<opaque::Function, FxBuildHasher>>,
    choices: RefCell<IndexMap<Latitude, Term, FxBuildHasher>>,
    /// Whether an op that `fastmath` lets give other results counts as an unknown function.
    pub(crate) blurs_inexact_ops: bool,
}

impl Numbers {
    pub(crate) fn new(blurs_inexact_ops: bool) -> Numbers {
        Numbers { blurs_inexact_ops, ..Numbers::default() }
    }

    /// A number that is not poison, and whose bits are all as given.
    pub(crate) fn exact(&self, sort: Sort, value: Term) -> Number {
        let no = self.terms.bool(false);
        Number { sort, value, poison: no, is_computed: no }
    }

    pub(crate) fn symbol(&self, symbol: Symbol) -> Number {
        self.symbols.borrow()[symbol.0 as usize]
    }

    /// `None` for poison, which has every sort.
    pub(crate) fn find(&self, lane: &Datum) -> Result<Option<Number>, Stop> {
        let (sort, bits) = match lane {
            Datum::Symbol(symbol) => return Ok(Some(self.symbol(*symbol))),
            Datum::Scalar(Scalar::Poison) => return Ok(None),
            Datum::Scalar(Scalar::Int(int)) if int.width() > 0 => {
                (Sort::Int(int.width()), int.clone())
            }
            Datum::Scalar(Scalar::Float(float)) => {
                let format = float.format();
                (Sort::Float(format), Int::from_i128(format.width(), float.to_bits() as i128))
            }
            _ => return Err(Stop::unsupported("a value that is no number")),
        };
        Ok(Some(self.exact(sort, self.terms.constant(bits))))
    }

    pub(crate) fn number(&self, lane: &Datum, sort: Sort) -> Result<Number, Stop> {
        let t = &self.terms;
        let poison = || Number { poison: t.bool(true), ..self.exact(sort, t.int(sort.width(), 0)) };
        let number = self.find(lane)?.unwrap_or_else(poison);
        if number.sort != sort {
            return Err(Stop::unsupported("a number that is read as another type"));
        }
        Ok(number)
    }

    /// A plain scalar if the number is known, so that the interpreter goes on by itself.
    pub(crate) fn datum(&self, number: Number) -> Datum {
        match [number.poison, number.value].map(|it| self.terms.as_constant(it)) {
            [Some(poison), _] if poison.is_one() => Datum::POISON,
            [Some(_), Some(bits)] => number.sort.scalar(bits).into(),
            _ => Datum::Symbol(Symbol(self.symbols.borrow_mut().insert_full(number).0 as u32)),
        }
    }

    fn choice(&self, latitude: Latitude, width: u32) -> Term {
        *self.choices.borrow_mut().entry(latitude).or_insert_with(|| self.terms.variable(width))
    }

    fn floats(&self, sort: Sort) -> Option<Floats<'_>> {
        if let Sort::Float(format) = sort { Floats::new(&self.terms, format) } else { None }
    }

    /// The bits of a number, for an op that can tell one NaN from another.
    pub(crate) fn bits(&self, x: Number) -> Term {
        let t = &self.terms;
        match self.floats(x.sort) {
            Some(floats) if x.is_computed != t.bool(false) => {
                let any = self.choice(Latitude::NanBits(x.value), x.sort.width());
                let nan = t.or(any, floats.abs(floats.number(f64::NAN)));
                t.ite(t.and(x.is_computed, floats.is_nan(x.value)), nan, x.value)
            }
            _ => x.value,
        }
    }

    /// `yes` if a condition holds, and otherwise `no`.
    pub(crate) fn choose(&self, condition: Term, yes: Number, no: Number) -> Number {
        let t = &self.terms;
        let poison = t.ite(condition, yes.poison, no.poison);
        if yes.poison == t.bool(true) {
            return Number { poison, ..no };
        }
        if no.poison == t.bool(true) {
            return Number { poison, ..yes };
        }
        let is_computed = t.ite(condition, yes.is_computed, no.is_computed);
        Number { sort: yes.sort, value: t.ite(condition, yes.value, no.value), poison, is_computed }
    }

    /// When `new` will not do in place of `old`.
    pub(crate) fn differs(&self, old: Number, new: Number) -> Term {
        let t = &self.terms;
        if old.sort != new.sort {
            return t.not(old.poison);
        }
        let are_same = match self.floats(old.sort) {
            Some(floats) => floats.are_same(old.value, new.value),
            None => t.eq(old.value, new.value),
        };
        t.and(t.not(old.poison), t.or(new.poison, t.not(are_same)))
    }

    /// The symbolic counterpart of [`Computation::evaluate`].
    pub(crate) fn compute(
        &self,
        computation: Computation,
        lanes: &[Datum],
        to: Type,
    ) -> Result<Lanes, Stop> {
        let t = &self.terms;
        let operator = computation.operator;
        let defined = |result| Lanes { results: smallvec![result], is_undefined: t.bool(false) };
        if let (Operator::Select, [condition, yes, no]) = (operator, lanes) {
            let condition = self.number(condition, Sort::Int(1))?;
            let sort = Sort::of(to)?;
            let chosen =
                self.choose(condition.value, self.number(yes, sort)?, self.number(no, sort)?);
            return Ok(defined(Number { poison: t.or(condition.poison, chosen.poison), ..chosen }));
        }
        let first = lanes.iter().find_map(|lane| self.find(lane).transpose());
        let sort = first.expect("an operand is a symbol")?.sort;
        let operands = lanes.iter().map(|lane| self.number(lane, sort));
        let operands = operands.collect::<Result<SmallVec<[Number; 3]>, Stop>>()?;
        let to_sort = Sort::of(to)?;
        let found = match sort {
            _ if operator == Operator::Bitcast && computation.flags.is_empty() => {
                let bits = t.resize(self.bits(operands[0]), to_sort.width(), Sign::Unsigned);
                Some(defined(Number { poison: operands[0].poison, ..self.exact(to_sort, bits) }))
            }
            Sort::Int(_) => self.on_integers(computation, &operands, to_sort),
            Sort::Float(_) => self.on_floats(computation, &operands, to_sort).map(defined),
        };
        match found {
            Some(lanes) => Ok(lanes),
            None if operator.may_be_undefined() => {
                Err(Stop::unsupported("this operator on a symbol"))
            }
            None => Ok(defined(self.opaque_computation(computation, &operands, to, to_sort)?)),
        }
    }
}
