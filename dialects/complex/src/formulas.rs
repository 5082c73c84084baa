//! Each function of complex numbers, in terms of real ones.

use xopt_ir::prelude::*;
use xopt_ir::{FloatPredicate, MathFunction};

/// Real numbers of one format: values to compute with, or ops to build.
pub trait Reals {
    /// One number, or the bit that a test gives.
    type Real: Clone;

    /// The number nearest to `value`.
    fn constant(&self, value: f64) -> Self::Real;

    /// The result is a bit if `is_test`.
    fn apply(&self, operator: Operator, operands: &[Self::Real], is_test: bool) -> Self::Real;
}

/// The formula of each op, over some [`Reals`].
#[derive(Debug)]
pub struct Formulas<'a, R>(pub &'a R);

type Pair<R> = [<R as Reals>::Real; 2];

macro_rules! real_functions {
    ($($name:ident($($arg:ident),*) = $operator:expr;)*) => {$(
        fn $name(&self, $($arg: &R::Real),*) -> R::Real {
            let operator = $operator;
            self.0.apply(operator, &[$($arg),*].map(Clone::clone), matches!(operator, Operator::FCompare(_) | Operator::And | Operator::Or))
        }
    )*};
}

impl<R: Reals> Formulas<'_, R> {
    real_functions! {
        plus(a, b) = Operator::FAdd;
        minus(a, b) = Operator::FSub;
        times(a, b) = Operator::FMul;
        over(a, b) = Operator::FDiv;
        negated(a) = Operator::FNeg;
        magnitude(a) = Operator::FAbs;
        root(a) = Operator::Sqrt;
        signed_as(a, b) = Operator::CopySign;
        larger(a, b) = Operator::Maximum;
        smaller(a, b) = Operator::Minimum;
        choose(test, a, b) = Operator::Select;
        equals(a, b) = Operator::FCompare(FloatPredicate::Oeq);
        differs(a, b) = Operator::FCompare(FloatPredicate::Une);
        is_less(a, b) = Operator::FCompare(FloatPredicate::Olt);
        both(a, b) = Operator::And;
        either(a, b) = Operator::Or;
        arctangent(y, x) = Operator::Math(MathFunction::Atan2);
    }

    fn of(&self, function: MathFunction, x: &R::Real) -> R::Real {
        self.0.apply(Operator::Math(function), std::slice::from_ref(x), false)
    }

    fn pair(&self, real: f64, imaginary: f64) -> Pair<R> {
        [self.0.constant(real), self.0.constant(imaginary)]
    }

    fn is(&self, x: &R::Real, value: f64) -> R::Real {
        self.equals(x, &self.0.constant(value))
    }

    fn is_zero(&self, [a, b]: &Pair<R>) -> R::Real {
        self.both(&self.is(a, 0.0), &self.is(b, 0.0))
    }

    fn choose_pair(&self, test: &R::Real, yes: &Pair<R>, no: &Pair<R>) -> Pair<R> {
        [0, 1].map(|part| self.choose(test, &yes[part], &no[part]))
    }

    /// `a * b`, which is `b` if that is zero, even for an infinite `a`.
    fn scaled(&self, a: &R::Real, b: &R::Real) -> R::Real {
        self.choose(&self.is(b, 0.0), b, &self.times(a, b))
    }

    /// The parts of the result of the op of this name, if it has a formula. `w` is its second operand, if any.
    pub fn result(&self, name: &str, z: &Pair<R>, w: &Pair<R>) -> Option<Vec<R::Real>> {
        let ([a, b], [c, d]) = (z, w);
        Some(match name.strip_prefix("complex.")? {
            "abs" => vec![self.abs(z)],
            "angle" => vec![self.arctangent(b, a)],
            "eq" => vec![self.both(&self.equals(a, c), &self.equals(b, d))],
            "neq" => vec![self.either(&self.differs(a, c), &self.differs(b, d))],
            "add" => vec![self.plus(a, c), self.plus(b, d)],
            "sub" => vec![self.minus(a, c), self.minus(b, d)],
            "neg" => vec![self.negated(a), self.negated(b)],
            "conj" => vec![a.clone(), self.negated(b)],
            "mul" => self.mul(z, w).into(),
            "div" => self.div(z, w).into(),
            "sign" => self.sign(z).into(),
            "exp" => self.exp(z).into(),
            "expm1" => self.expm1(z).into(),
            "log" => self.log(z).into(),
            "log1p" => self.log1p(z).into(),
            "sqrt" => self.sqrt(z).into(),
            "rsqrt" => self.div(&self.pair(1.0, 0.0), &self.sqrt(z)).into(),
            "sin" => self.wave(z, [MathFunction::Sin, MathFunction::Cos]).into(),
            "cos" => self.conjugate(self.wave(z, [MathFunction::Cos, MathFunction::Sin])).into(),
            "tanh" => self.tanh(z).into(),
            "tan" => self.over_i(self.tanh(&[self.negated(b), a.clone()])).into(),
            "pow" | "powi" => self.pow(z, w).into(),
            "atan2" => self.atan2(z, w).into(),
            _ => return None,
        })
    }

    fn conjugate(&self, [a, b]: Pair<R>) -> Pair<R> {
        [a, self.negated(&b)]
    }

    fn over_i(&self, [a, b]: Pair<R>) -> Pair<R> {
        [b, self.negated(&a)]
    }

    /// The ratio of the parts is squared, so that nothing overflows before the result does.
    fn abs(&self, [a, b]: &Pair<R>) -> R::Real {
        let (a, b) = (self.magnitude(a), self.magnitude(b));
        let (large, small) = (self.larger(&a, &b), self.smaller(&a, &b));
        let ratio = self.over(&small, &large);
        let result = self.times(
            &large,
            &self.root(&self.plus(&self.times(&ratio, &ratio), &self.0.constant(1.0))),
        );
        self.choose(&self.differs(&result, &result), &small, &result)
    }

    fn mul(&self, [a, b]: &Pair<R>, [c, d]: &Pair<R>) -> Pair<R> {
        [
            self.minus(&self.times(a, c), &self.times(b, d)),
            self.plus(&self.times(b, c), &self.times(a, d)),
        ]
    }

    fn div(&self, z: &Pair<R>, w: &Pair<R>) -> Pair<R> {
        let ([a, b], [c, d]) = (z, w);
        let ratio = self.over(c, d);
        let scale = self.plus(d, &self.times(&ratio, c));
        let by_imaginary =
            [self.plus(&self.times(a, &ratio), b), self.minus(&self.times(b, &ratio), a)]
                .map(|it| self.over(&it, &scale));
        let ratio = self.over(d, c);
        let scale = self.plus(c, &self.times(&ratio, d));
        let by_real = [self.plus(a, &self.times(b, &ratio)), self.minus(b, &self.times(a, &ratio))]
            .map(|it| self.over(&it, &scale));
        let quotient = self.choose_pair(
            &self.is_less(&self.magnitude(c), &self.magnitude(d)),
            &by_imaginary,
            &by_real,
        );
        let infinity = self.signed_as(&self.0.constant(f64::INFINITY), c);
        self.choose_pair(
            &self.is_zero(w),
            &[self.times(&infinity, a), self.times(&infinity, b)],
            &quotient,
        )
    }

    fn sign(&self, z: &Pair<R>) -> Pair<R> {
        let abs = self.abs(z);
        self.choose_pair(&self.is_zero(z), z, &z.each_ref().map(|part| self.over(part, &abs)))
    }

    fn exp(&self, [a, b]: &Pair<R>) -> Pair<R> {
        let radius = self.of(MathFunction::Exp, a);
        [
            self.times(&radius, &self.of(MathFunction::Cos, b)),
            self.scaled(&radius, &self.of(MathFunction::Sin, b)),
        ]
    }

    /// `e^a cos b - 1` is `expm1(a) cos b - 2 sin²(b / 2)`, which does not cancel near zero.
    fn expm1(&self, z: &Pair<R>) -> Pair<R> {
        let [a, b] = z;
        let half = self.of(MathFunction::Sin, &self.times(b, &self.0.constant(0.5)));
        let versine = self.times(&self.plus(&half, &half), &half);
        let [_, imaginary] = self.exp(z);
        [
            self.minus(
                &self.times(&self.of(MathFunction::ExpM1, a), &self.of(MathFunction::Cos, b)),
                &versine,
            ),
            imaginary,
        ]
    }

    fn log(&self, z: &Pair<R>) -> Pair<R> {
        [self.of(MathFunction::Log, &self.abs(z)), self.arctangent(&z[1], &z[0])]
    }

    /// Near zero, `|1 + z|²` is `1 + a (2 + a) + b²`.
    fn log1p(&self, z: &Pair<R>) -> Pair<R> {
        let [a, b] = z;
        let [far, angle] = self.log(&[self.plus(a, &self.0.constant(1.0)), b.clone()]);
        let excess =
            self.plus(&self.times(a, &self.plus(a, &self.0.constant(2.0))), &self.times(b, b));
        let half = self.0.constant(0.5);
        let near = self.times(&half, &self.of(MathFunction::Log1p, &excess));
        [self.choose(&self.is_less(&self.abs(z), &half), &near, &far), angle]
    }

    /// The larger part is `sqrt((|a| + |z|) / 2)`, and the other follows without cancelling.
    fn sqrt(&self, z: &Pair<R>) -> Pair<R> {
        let [a, b] = z;
        let half = self.0.constant(0.5);
        let large = self.root(
            &self.plus(&self.times(&self.magnitude(a), &half), &self.times(&self.abs(z), &half)),
        );
        let small = self.over(&self.times(&self.magnitude(b), &half), &large);
        let zero = self.0.constant(0.0);
        let [real, imaginary] = self.choose_pair(
            &self.is_less(a, &zero),
            &[small.clone(), large.clone()],
            &[large, small],
        );
        self.choose_pair(
            &self.is_zero(z),
            &[zero, b.clone()],
            &[real, self.signed_as(&imaginary, b)],
        )
    }

    /// `f(a) cosh b + i g(a) sinh b`
    fn wave(&self, [a, b]: &Pair<R>, [f, g]: [MathFunction; 2]) -> Pair<R> {
        [
            self.scaled(&self.of(MathFunction::Cosh, b), &self.of(f, a)),
            self.scaled(&self.of(MathFunction::Sinh, b), &self.of(g, a)),
        ]
    }

    /// With `t = tanh a` and `u = tan b`, it is `(t + iu) / (1 + itu)`.
    fn tanh(&self, [a, b]: &Pair<R>) -> Pair<R> {
        let (t, u) = (self.of(MathFunction::Tanh, a), self.of(MathFunction::Tan, b));
        let (one, product, cosh) =
            (self.0.constant(1.0), self.times(&t, &u), self.of(MathFunction::Cosh, a));
        let scale = self.plus(&one, &self.times(&product, &product));
        [
            self.times(&t, &self.plus(&one, &self.times(&u, &u))),
            self.over(&u, &self.times(&cosh, &cosh)),
        ]
        .map(|it| self.over(&it, &scale))
    }

    fn pow(&self, z: &Pair<R>, w: &Pair<R>) -> Pair<R> {
        let power = self.exp(&self.mul(w, &self.log(z)));
        let vanishes = self.both(&self.is_zero(z), &self.is_less(&self.0.constant(0.0), &w[0]));
        self.choose_pair(
            &self.is_zero(w),
            &self.pair(1.0, 0.0),
            &self.choose_pair(&vanishes, &self.pair(0.0, 0.0), &power),
        )
    }

    fn atan2(&self, y: &Pair<R>, x: &Pair<R>) -> Pair<R> {
        let ([a, b], [c, d]) = (self.mul(x, x), self.mul(y, y));
        let radius = self.sqrt(&[self.plus(&a, &c), self.plus(&b, &d)]);
        let point = [self.minus(&x[0], &y[1]), self.plus(&x[1], &y[0])];
        self.over_i(self.log(&self.div(&point, &radius)))
    }
}
