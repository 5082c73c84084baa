//! Each constructor, against the arithmetic that it stands for.

use fastrand::Rng;
use xopt_arith::IntPredicate::*;
use xopt_ir::BigInt;
use xopt_ir::prelude::*;
use xopt_pass::Pipeline;
use xopt_scev::{BitOp, Expr, ExprKind, Exprs, Formula, LoopId, MinMax};

use crate::seeds;

/// Random expressions, each with its value for one choice of parameters and iteration.
struct Builder {
    rng: Rng,
    exprs: Exprs,
    id: LoopId,
    iteration: i64,
    parameters: Vec<Int>,
}

fn binomial(n: u64, k: u32) -> BigInt {
    (0..u64::from(k)).fold(BigInt::from(1), |product, it| product * n.saturating_sub(it) / (it + 1))
}

impl Builder {
    fn new(seed: u64) -> Builder {
        let (mut rng, mut exprs) = (Rng::with_seed(seed), Exprs::new());
        let parameters = (0..16).map(|it| Int::new(it / 2 + 1, rng.i64(..))).collect();
        Builder {
            iteration: rng.i64(..300).rem_euclid(300),
            id: exprs.new_loop(),
            rng,
            exprs,
            parameters,
        }
    }

    fn leaf(&mut self, width: u32) -> (Expr, Int) {
        if self.rng.bool() {
            let number = 2 * (width - 1) + self.rng.u32(..2);
            return (self.exprs.parameter(number, width), self.parameters[number as usize].clone());
        }
        let value =
            Int::new(width, if self.rng.bool() { self.rng.i64(-2..=4) } else { self.rng.i64(..) });
        (self.exprs.constant(value.clone()), value)
    }

    fn recurrence(&mut self, width: u32) -> (Expr, Int) {
        let count = self.rng.usize(2..=6);
        let (operands, mut values): (Vec<_>, Vec<_>) = (0..count).map(|_| self.leaf(width)).unzip();
        for _ in 0..self.iteration {
            (1..count).for_each(|at| values[at - 1] = values[at - 1].wrapping_add(&values[at]));
        }
        (self.exprs.recurrence(&operands, self.id), values.swap_remove(0))
    }

    fn any(&mut self, width: u32, depth: u32) -> (Expr, Int) {
        if depth == 0 {
            return if self.rng.u8(..4) == 0 { self.recurrence(width) } else { self.leaf(width) };
        }
        let (sign, other) =
            (self.rng.choice([Sign::Signed, Sign::Unsigned]).unwrap(), self.rng.u32(1..=8));
        let shallower = self.rng.u32(..depth);
        let ((a, x), (b, y), (c, z)) =
            (self.any(width, depth - 1), self.any(width, shallower), self.any(other, shallower));
        let (count, terms) = (y.to_u64().unwrap().min(width.into()) as u32, z.to_u64().unwrap());
        let divisor = Int::new(width, self.rng.i64(1..=9));
        let quotient =
            x.checked_div(&divisor, sign, Quotient::Floor).filter(|_| !divisor.is_negative());
        let (by, exprs) = (self.exprs.constant(divisor.clone()), &mut self.exprs);
        match (self.rng.u8(..19), quotient) {
            (0, _) => (exprs.sub(a, b), x.wrapping_sub(&y)),
            (1 | 2, _) => (exprs.mul(&[a, b]), x.wrapping_mul(&y)),
            (3 | 4, _) => (exprs.resize(c, width, sign), z.resize(width, sign)),
            (5, Some(quotient)) => (exprs.div(a, by, sign), quotient),
            (6, Some(quotient)) => {
                (exprs.rem(a, by, sign), x.wrapping_sub(&quotient.wrapping_mul(&divisor)))
            }
            (7, _) => (exprs.min_max(MinMax::Min(sign), &[a, b]), x.min(&y, sign)),
            (8, _) => (exprs.min_max(MinMax::Max(sign), &[a, b]), x.max(&y, sign)),
            (9, _) => (exprs.bits(BitOp::And, a, b), x.and(&y)),
            (10, _) => (exprs.bits(BitOp::Or, a, b), x.or(&y)),
            (11, _) => (exprs.bits(BitOp::Xor, a, b), x.xor(&y)),
            (12, _) => (exprs.bits(BitOp::Shl, a, b), x.shl(count)),
            (13, _) => (exprs.bits(BitOp::Shr(sign), a, b), x.shr(count, sign)),
            (14, _) => {
                let k = self.rng.u32(..8);
                (exprs.choose(c, k, width), Int::from_bigint(width, &binomial(terms, k)))
            }
            (15, _) => {
                let step = |sum: Int, _| sum.wrapping_mul(&x).wrapping_add(&Int::new(width, 1));
                (exprs.series(a, c), (0..terms).fold(Int::new(width, 0), step))
            }
            (16, _) => {
                let predicate =
                    self.rng.choice([Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge]).unwrap();
                let (test, (no, other)) = (
                    exprs.compare(predicate, a, b),
                    self.rng.choice([(a, x.clone()), (by, divisor)]).unwrap(),
                );
                (exprs.select(test, b, no), if predicate.holds(&x, &y) { y } else { other })
            }
            (17, _) => (exprs.not(a), x.not()),
            _ => (exprs.add(&[a, b]), x.wrapping_add(&y)),
        }
    }

    /// An expression at the chosen iteration, and its value.
    fn closed(&mut self) -> (Expr, Expr, Int) {
        let width = self.rng.u32(1..=8);
        let ((expr, value), number) = (self.any(width, 3), self.exprs.parameter(16, 9));
        self.parameters.push(Int::new(9, self.iteration));
        (expr, self.exprs.substitute_loops(expr, |_| Some(number)), value)
    }

    fn value_of(&self, parameter: Expr) -> Option<Int> {
        let &ExprKind::Parameter(number) = self.exprs.kind(parameter) else { return None };
        Some(self.parameters[number as usize].clone())
    }
}

#[test]
fn constructors_keep_values_and_ranges_hold_them() {
    for seed in seeds(10_000) {
        let mut it = Builder::new(seed);
        let (open, closed, value) = it.closed();
        assert_eq!(
            it.exprs.evaluate(closed, |input| it.value_of(input)),
            Ok(Some(value.clone())),
            "seed {seed}"
        );
        assert!(it.exprs.range(open).contains(&value), "seed {seed}");
        assert!(it.exprs.trailing_zeros(open) <= value.trailing_zeros(), "seed {seed}");
    }
}

#[test]
fn formulas_print_parse_and_expand() {
    for seed in seeds(1000) {
        let mut it = Builder::new(seed);
        let (_, closed, value) = it.closed();
        let Some((formula, inputs)) = Formula::of_expr(&it.exprs, closed) else { continue };
        let mut ir = Ir::new();
        let constant = |&input| {
            let value = it.value_of(input).unwrap();
            xopt_arith::Constant::build(&mut ir, Attr::int(Type::int(value.width()), &value))
                .result(&ir)
        };
        let (inputs, ty): (Values, _) =
            (inputs.iter().map(constant).collect(), Type::int(value.width()));
        let result = xopt_scev::Apply::build(&mut ir, formula, &inputs, ty).result(&ir);
        xopt_ir::UnrealizedCast::build(&mut ir, &[result], &[Type::F32]);
        for passes in ["", "scev-expand"] {
            let mut ir: Ir = ir.to_string().parse().unwrap();
            passes.parse::<Pipeline>().unwrap().run(&mut ir).unwrap();
            let ops: Vec<Op> = ir.walk(ir.root()).skip(1).collect();
            for &op in &ops[..ops.len() - 1] {
                ir.focus(op);
                ir.fold_now(op);
            }
            let folded = ir.constant(ir.operand(ops[ops.len() - 1], 0));
            assert_eq!(folded.and_then(Attr::as_int), Some(value.clone()), "seed {seed}: {ir}");
        }
    }
}

#[test]
fn recurrences_leave_ranges_when_they_say() {
    let mut answered = 0;
    for seed in seeds(5000) {
        let mut it = Builder::new(seed);
        let width = it.rng.u32(1..=8);
        let [mut value, mut step, bend, first, last] =
            [(); 5].map(|_| Int::new(width, it.rng.i64(-99..99) / it.rng.i64(1..40)));
        let operands = [&value, &step, &bend].map(|number| it.exprs.constant(number.clone()));
        let expr = it.exprs.recurrence(&operands, it.id);
        let Some(count) = it.exprs.iterations_in_range(expr, &first, &last) else { continue };
        let mut trips = 0;
        while trips < 1000
            && value
                .wrapping_sub(&first)
                .compare(&last.wrapping_sub(&first), Sign::Unsigned)
                .is_le()
        {
            (value, step, trips) = (value.wrapping_add(&step), step.wrapping_add(&bend), trips + 1);
        }
        assert_eq!(count, trips.into(), "seed {seed}");
        answered += 1;
    }
    assert!(answered > seeds(5000).count() / 2);
}

#[test]
fn shared_subexpressions_cost_no_more_than_their_nodes() {
    let exprs = Exprs::new();
    let [x, y, z] = [0, 1, 2].map(|number| exprs.parameter(number, 32));
    let tower = (0..60).fold(x, |below, _| {
        let other = exprs.bits(BitOp::Xor, below, y);
        exprs.bits(BitOp::Or, below, other)
    });
    assert_eq!(exprs.size(tower), u32::MAX);
    assert_eq!(exprs.post_order(tower).len(), 122);
    assert_eq!(exprs.replace(tower, z, x), tower);
    let moved = exprs.replace(tower, x, z);
    assert!(exprs.contains(moved, |it| it == z) && !exprs.contains(moved, |it| it == x));
}
