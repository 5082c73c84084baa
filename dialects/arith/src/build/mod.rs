//! Builds arithmetic at the cursor: one op for an [`Operator`], or a whole formula.

mod affine;

use std::cell::RefCell;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Computation, Dialects, FloatPredicate, IntPredicate, Mixed};

use crate::{CmpF, CmpI, Constant, ExtF, ExtSI, ExtUI, IndexCast, IndexCastUI, TruncF, TruncI};

/// Builds the op of this dialect that computes an operator, with a result of type `ty`, if it has one.
/// The op gets those of the flags that it can hold.
pub fn build(
    ir: &mut Ir,
    computation: impl Into<Computation>,
    operands: &[Value],
    ty: Type,
) -> Option<Value> {
    static OPS: LazyLock<FxHashMap<Operator, OpName>> = LazyLock::new(|| {
        let own = Dialects::linked().ops().into_iter().filter(|op| op.dialect_name() == "arith");
        own.filter_map(|op| Some((op.operator()?, op))).collect()
    });
    let Computation { operator, flags } = computation.into();
    let from = ir.ty(*operands.first()?).lane();
    let narrows = ty.lane().width() < from.width();
    let has_index = from == Type::INDEX || ty.lane() == Type::INDEX;
    let op: Op = match (operator, operands) {
        (Operator::Compare(predicate), &[a, b]) => CmpI::build(ir, predicate, a, b).into(),
        (Operator::FCompare(predicate), &[a, b]) => CmpF::build(ir, predicate, a, b).into(),
        (Operator::Resize(_) | Operator::Convert(_), &[x]) if from == ty.lane() => return Some(x),
        (Operator::Resize(sign), &[x]) => match sign {
            Sign::Signed if has_index => IndexCast::build(ir, x, ty).into(),
            Sign::Unsigned if has_index => IndexCastUI::build(ir, x, ty).into(),
            _ if narrows => TruncI::build(ir, x, ty).into(),
            Sign::Signed => ExtSI::build(ir, x, ty).into(),
            Sign::Unsigned => ExtUI::build(ir, x, ty).into(),
        },
        (Operator::Convert(None), &[x]) if narrows => TruncF::build(ir, x, ty).into(),
        (Operator::Convert(None), &[x]) if ty.lane().width() > from.width() => {
            ExtF::build(ir, x, ty).into()
        }
        _ if !operator.admits(&ir.types_of(operands), &[ty]) => return None,
        _ => ir.build(OpState::new(*OPS.get(&operator)?).operands(operands).results(&[ty])),
    };
    ir.set_arith_flags(op, flags);
    Some(ir.result(op, 0))
}

/// An operand of a [`Builder`]. A number takes the type of the value beside it, or else `index`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Term {
    Value(Value),
    Int(i64),
    Float(f64),
}

macro_rules! terms {
    ($($source:ty => $convert:expr;)*) => {$(
        impl From<$source> for Term {
            fn from(source: $source) -> Term {
                $convert(source)
            }
        }
    )*};
}

terms! {
    Value => Term::Value;
    i64 => Term::Int;
    f64 => Term::Float;
    Mixed => |index| match index {
        Mixed::Constant(constant) => Term::Int(constant),
        Mixed::Value(value) => Term::Value(value),
    };
}

/// Builds formulas at the cursor, on numbers or on vectors and tensors of them. Calls nest.
///
/// ```
/// # use xopt_ir::prelude::*;
/// let mut ir = Ir::new();
/// let x = xopt_arith::constant(&mut ir, Type::I32, 7);
/// let b = xopt_arith::Builder::new(&mut ir);
/// b.min(b.add(b.mul(x, 3), 1), 20, Sign::Signed);
/// assert!(ir.to_string().contains("arith.minsi %1, %c20_i32 : i32"));
/// ```
///
/// It panics if the operands do not suit an operator.
#[derive(Debug)]
pub struct Builder<'a> {
    ir: RefCell<&'a mut Ir>,
    flags: ArithFlags,
}

macro_rules! binary_methods {
    ($($(#[$doc:meta])* $name:ident($($sign:ident)?) = $int:expr $(, $float:ident)?;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&self, a: impl Into<Term>, b: impl Into<Term> $(, $sign: Sign)?) -> Value {
            let [a, b] = self.pair(a, b);
            $(if self.ty(a).lane().is_float() {
                return self.apply(Operator::$float, &[a, b], self.ty(a));
            })?
            self.apply($int, &[a, b], self.ty(a))
        }
    )*};
}

impl<'a> Builder<'a> {
    /// One whose ops have no flags.
    pub fn new(ir: &'a mut Ir) -> Builder<'a> {
        Builder::with_flags(ir, ArithFlags::empty())
    }

    /// One whose ops get those of `flags` that they can hold.
    pub fn with_flags(ir: &'a mut Ir, flags: ArithFlags) -> Builder<'a> {
        Builder { ir: RefCell::new(ir), flags }
    }

    /// One whose ops get the flags of `op`.
    pub fn like(ir: &'a mut Ir, op: impl Into<Op>) -> Builder<'a> {
        let flags = ir.arith_flags(op);
        Builder::with_flags(ir, flags)
    }

    /// Lends the IR, to build something else in the midst of a formula.
    pub fn with_ir<T>(&self, work: impl FnOnce(&mut Ir) -> T) -> T {
        work(&mut self.ir.borrow_mut())
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.ir.borrow().ty(value)
    }

    /// A value as it is, or a number as a constant of type `ty`.
    #[track_caller]
    pub fn value(&self, term: impl Into<Term>, ty: Type) -> Value {
        let float = |format, number| Attr::splat(ty, Float::from_f64(format, number));
        let constant = match (term.into(), ty.lane().float_format()) {
            (Term::Value(value), _) => return value,
            (Term::Int(number), None) => Attr::from_i64(ty, number),
            (Term::Int(number), Some(format)) => float(format, number as f64),
            (Term::Float(number), Some(format)) => float(format, number),
            (Term::Float(number), None) => panic!("{number} is not of type {ty}"),
        };
        self.with_ir(|ir| Constant::build(ir, constant).result(ir))
    }

    #[track_caller]
    fn pair(&self, a: impl Into<Term>, b: impl Into<Term>) -> [Value; 2] {
        let terms = [a.into(), b.into()];
        let ty = match terms {
            [Term::Value(value), _] | [_, Term::Value(value)] => self.ty(value),
            _ => Type::INDEX,
        };
        terms.map(|term| self.value(term, ty))
    }

    /// Any operator that the dialect has.
    #[track_caller]
    pub fn apply(&self, operator: Operator, operands: &[Value], ty: Type) -> Value {
        let computation = Computation { operator, flags: self.flags };
        let result = self.with_ir(|ir| build(ir, computation, operands, ty));
        result.unwrap_or_else(|| {
            panic!("arith has no {operator:?} that gives {ty} from these operands")
        })
    }

    binary_methods! {
        /// A sum.
        add() = Operator::Add, FAdd;
        /// A difference.
        sub() = Operator::Sub, FSub;
        /// A product.
        mul() = Operator::Mul, FMul;
        /// A quotient. That of integers is truncated.
        div(sign) = Operator::Div(sign, Quotient::Truncated), FDiv;
        /// The remainder of truncated division.
        rem(sign) = Operator::Rem(sign), FRem;
        /// A signed quotient, rounded down.
        floor_div() = Operator::Div(Sign::Signed, Quotient::Floor);
        /// A quotient of integers, rounded up.
        ceil_div(sign) = Operator::Div(sign, Quotient::Ceiling);
        /// The lesser. That of floats is NaN if either is.
        min(sign) = Operator::Min(sign), Minimum;
        /// The greater. That of floats is NaN if either is.
        max(sign) = Operator::Max(sign), Maximum;
        /// Bitwise and.
        and() = Operator::And;
        /// Bitwise or.
        or() = Operator::Or;
        /// Bitwise exclusive or.
        xor() = Operator::Xor;
        /// A shift to the left.
        shl() = Operator::Shl;
        /// A shift to the right.
        shr(sign) = Operator::Shr(sign);
    }

    /// A comparison of integers.
    #[track_caller]
    pub fn cmp(&self, predicate: IntPredicate, a: impl Into<Term>, b: impl Into<Term>) -> Value {
        self.apply(Operator::Compare(predicate), &self.pair(a, b), Type::I1)
    }

    /// A comparison of floats.
    #[track_caller]
    pub fn fcmp(&self, predicate: FloatPredicate, a: impl Into<Term>, b: impl Into<Term>) -> Value {
        self.apply(Operator::FCompare(predicate), &self.pair(a, b), Type::I1)
    }

    /// `yes` where a condition holds, and `no` elsewhere.
    #[track_caller]
    pub fn select(&self, condition: Value, yes: impl Into<Term>, no: impl Into<Term>) -> Value {
        let [yes, no] = self.pair(yes, no);
        self.apply(Operator::Select, &[condition, yes, no], self.ty(yes))
    }

    /// Whether all conditions hold. `None` if there are none.
    pub fn all(&self, conditions: impl IntoIterator<Item = Value>) -> Option<Value> {
        conditions.into_iter().reduce(|all, next| self.and(all, next))
    }

    /// A number in another type, whose lanes are `to`. `sign` says how the integers among the two are read.
    #[track_caller]
    pub fn cast(&self, value: Value, to: Type, sign: Sign) -> Value {
        let from = self.ty(value);
        let operator = match (from.lane().is_float(), to.lane().is_float()) {
            (false, false) => Operator::Resize(sign),
            (false, true) => Operator::IntToFloat(sign),
            (true, false) => Operator::FloatToInt(sign),
            (true, true) => Operator::Convert(None),
        };
        self.apply(operator, &[value], from.with_element(to.lane()))
    }

    /// The same bits in another type, whose lanes are `to`.
    #[track_caller]
    pub fn bitcast(&self, value: Value, to: Type) -> Value {
        let ty = self.ty(value).with_element(to.lane());
        if ty == self.ty(value) { value } else { self.apply(Operator::Bitcast, &[value], ty) }
    }

    /// A sum of indices, with no op where constants decide it.
    pub fn sum(&self, a: Mixed, b: Mixed) -> Mixed {
        match (a, b) {
            (Mixed::Constant(0), other) | (other, Mixed::Constant(0)) => other,
            (Mixed::Constant(a), Mixed::Constant(b)) => Mixed::Constant(a.wrapping_add(b)),
            _ => Mixed::Value(self.add(a, b)),
        }
    }

    /// A product of indices, with no op where constants decide it.
    pub fn product(&self, a: Mixed, b: Mixed) -> Mixed {
        match (a, b) {
            (Mixed::Constant(0), _) | (_, Mixed::Constant(0)) => Mixed::Constant(0),
            (Mixed::Constant(1), other) | (other, Mixed::Constant(1)) => other,
            (Mixed::Constant(a), Mixed::Constant(b)) => Mixed::Constant(a.wrapping_mul(b)),
            _ => Mixed::Value(self.mul(a, b)),
        }
    }
}
