//! Holds each operator's terms to [`Computation::evaluate`]: on all operands of few bits, poison among
//! them, and on edges and random ones of many.

use fastrand::Rng;
use xopt_interp::Datum;
use xopt_ir::prelude::*;
use xopt_ir::{Computation, FloatPredicate, IntPredicate, Quotient, Rounding};

use super::{Number, Numbers, Sort};

const SIGNS: [Sign; 2] = [Sign::Signed, Sign::Unsigned];

/// The most choices of operands that are all tried, and how many are drawn otherwise.
const EXHAUSTIVE: usize = 300;
const DRAWN: usize = 120;

fn samples(ty: Type, rng: &mut Rng) -> Vec<Scalar> {
    let sort = Sort::of(ty).unwrap();
    let width = sort.width();
    let mut bits = Vec::from_iter((0..1 << width.min(8)).map(|it| Int::new(width, it)));
    if width > 8 {
        let edges = [
            Int::new(width, 0),
            Int::min_value(width, Sign::Signed),
            Int::new(width, width.into()),
        ];
        bits = edges
            .iter()
            .flat_map(|edge| [-1, 0, 1].map(|it| edge.wrapping_add(&Int::new(width, it))))
            .collect();
        bits.extend(
            (0..8).map(|_| Int::from_i128(width, rng.i128(..)).shr(rng.u32(..width), Sign::Signed)),
        );
    }
    let mut all = Vec::from_iter(bits.into_iter().map(|it| sort.scalar(it)));
    if let (Some(format), 9..) = (ty.float_format(), width) {
        let edges =
            [0.5, 1.0, 2.5, 127.5, 128.0, 256.0, 2f64.powi(63), 2f64.powi(64), f64::INFINITY];
        all.extend(
            edges
                .iter()
                .flat_map(|&it| [it, -it])
                .map(|it| Scalar::from(Float::from_f64(format, it))),
        );
    }
    all.push(Scalar::Poison);
    all
}

fn check(operator: Operator, flags: ArithFlags, inputs: &[Type], to: Type) {
    let computation = Computation { operator, flags };
    let numbers = Numbers::default();
    let t = &numbers.terms;
    let unknown = |&ty: &Type| {
        let sort = Sort::of(ty).unwrap();
        Number { poison: t.variable(1), ..numbers.exact(sort, t.variable(sort.width())) }
    };
    let operands = Vec::from_iter(inputs.iter().map(unknown));
    let lanes = Vec::from_iter(operands.iter().map(|&it| numbers.datum(it)));
    let symbolic = numbers.compute(computation, &lanes, to).unwrap();

    let mut rng = Rng::with_seed(3);
    let columns = Vec::from_iter(inputs.iter().map(|&ty| samples(ty, &mut rng)));
    let count: usize = columns.iter().map(Vec::len).product();
    let rows = if count <= EXHAUSTIVE {
        Vec::from_iter(0..count)
    } else {
        (0..DRAWN).map(|_| rng.usize(..count)).collect()
    };
    for mut row in rows {
        let mut scalars = Vec::new();
        let mut values = Vec::new();
        for (column, operand) in columns.iter().zip(&operands) {
            let scalar = column[row % column.len()].clone();
            row /= column.len();
            let known = numbers.number(&Datum::from(scalar.clone()), operand.sort).unwrap();
            // The bits of poison must not matter.
            let junk = t.like(operand.value, rng.i64(-1..3));
            values.extend([
                (operand.value, t.ite(known.poison, junk, known.value)),
                (operand.poison, known.poison),
            ]);
            scalars.push(scalar);
        }
        let value = |term| {
            t.substitute(term, |it| values.iter().find(|pair| pair.0 == it).map(|pair| pair.1))
        };
        let expected = computation.evaluate(&scalars, to);
        let context = || format!("{computation:?} on {scalars:?} to {to}");
        assert_eq!(value(symbolic.is_undefined), t.bool(expected.is_err()), "{}", context());
        for (expected, result) in expected.into_iter().flatten().zip(&symbolic.results) {
            let expected = numbers.number(&expected.into(), result.sort).unwrap();
            let result =
                Number { value: value(result.value), poison: value(result.poison), ..*result };
            assert_eq!(result.poison, expected.poison, "{}", context());
            let is_open = matches!(operator, Operator::MinNum | Operator::MaxNum)
                && scalars.iter().all(|it| it.clone().into_float().is_some_and(Float::is_zero));
            assert!(is_open || numbers.differs(expected, result) == t.bool(false), "{}", context());
        }
    }
}

#[test]
fn integer_operators() {
    use Operator::*;
    let none = ArithFlags::empty();
    for ty in [1, 2, 4, 32, 64, 70].map(Type::int) {
        for flags in [none, ArithFlags::NSW, ArithFlags::NUW] {
            for operator in [Add, Sub, Mul, Shl] {
                check(operator, flags, &[ty, ty], ty);
            }
            check(Abs, flags, &[ty], ty);
            for (sign, to) in
                SIGNS.into_iter().flat_map(|sign| [1, 3, 64].map(|it| (sign, Type::int(it))))
            {
                check(Resize(sign), flags, &[ty], to);
            }
        }
        for sign in SIGNS {
            for flags in [none, ArithFlags::EXACT] {
                check(Shr(sign), flags, &[ty, ty], ty);
                for rounding in [Quotient::Truncated, Quotient::Floor, Quotient::Ceiling] {
                    check(Div(sign, rounding), flags, &[ty, ty], ty);
                }
            }
            for operator in
                [Rem(sign), Min(sign), Max(sign), AddWithOverflow(sign), MulExtended(sign)]
            {
                check(operator, none, &[ty, ty], ty);
            }
            check(IntToFloat(sign), none, &[ty], Type::F32);
        }
        for operator in [And, Or, Xor, Pow] {
            check(operator, none, &[ty, ty], ty);
        }
        for operator in [LeadingZeros, TrailingZeros, PopCount, Bitcast] {
            check(operator, none, &[ty], ty);
        }
        use IntPredicate::*;
        for predicate in [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge] {
            check(Compare(predicate), none, &[ty, ty], Type::I1);
        }
        check(Select, none, &[Type::I1, ty, ty], ty);
    }
}

#[test]
fn float_operators() {
    use Operator::*;
    let none = ArithFlags::empty();
    for ty in [FloatFormat::F4E2M1FN, FloatFormat::F8E5M2, FloatFormat::F32, FloatFormat::F64]
        .map(Type::float)
    {
        for flags in [none, ArithFlags::NNAN, ArithFlags::NINF] {
            for operator in [FAdd, FSub, FMul, FDiv, CopySign, Minimum, Maximum, MinNum, MaxNum] {
                check(operator, flags, &[ty, ty], ty);
            }
            for operator in [FNeg, FAbs, Sqrt, Round(Rounding::Up)] {
                check(operator, flags, &[ty], ty);
            }
            check(Convert(None), flags, &[ty], Type::float(FloatFormat::F16));
            check(FCompare(FloatPredicate::Ule), flags, &[ty, ty], Type::I1);
        }
        if ty.width() >= Some(8) {
            check(Fma, none, &[ty, ty, ty], ty);
        }
        check(Convert(Some(Rounding::Down)), none, &[ty], Type::float(FloatFormat::F8E4M3));
        let bits = Type::int(ty.width().unwrap());
        check(Bitcast, none, &[ty], bits);
        check(Bitcast, none, &[bits], ty);
        for (sign, width) in SIGNS.into_iter().flat_map(|sign| [1, 8, 64].map(|it| (sign, it))) {
            check(FloatToInt(sign), none, &[ty], Type::int(width));
        }
        use FloatPredicate::*;
        for predicate in
            [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Ueq, Ugt, Uge, Ult, Ule, Une, Uno, True]
        {
            check(FCompare(predicate), none, &[ty, ty], Type::I1);
        }
    }
}
