use fastrand::Rng;
use xopt_ir::prelude::*;

/// A random expression, and its value at `point`, computed with no tidying.
pub(crate) fn random_expr(rng: &mut Rng, depth: u32, point: &[i64; 3]) -> (AffineExpr, i64) {
    let constant = |value: i64| (value.into(), value);
    if depth == 0 || rng.u8(..6) == 0 {
        return match rng.usize(..4) {
            dim @ (0 | 1) => (AffineExpr::dim(dim), point[dim]),
            2 => (AffineExpr::symbol(0), point[2]),
            _ => constant(rng.i64(-4..5)),
        };
    }
    let op = [
        AffineOp::Add,
        AffineOp::Add,
        AffineOp::Mul,
        AffineOp::FloorDiv,
        AffineOp::CeilDiv,
        AffineOp::Mod,
    ][rng.usize(..6)];
    let lhs = random_expr(rng, depth - 1, point);
    let rhs = match op {
        AffineOp::Add => random_expr(rng, depth - 1, point),
        _ if rng.u8(..5) == 0 => (AffineExpr::symbol(0), point[2]),
        AffineOp::Mod => constant(rng.i64(1..9)),
        _ => constant([-4, -2, -1, 1, 2, 3, 4][rng.usize(..7)]),
    };
    (AffineExpr::binary(op, lhs.0, rhs.0), op.apply(lhs.1, rhs.1).unwrap())
}

#[test]
fn tidying_and_printing_keep_the_value() {
    let mut rng = Rng::with_seed(6);
    for round in 0..20_000 {
        let point = [rng.i64(-20..20), rng.i64(-20..20), rng.i64(1..6)];
        let (expr, value) = random_expr(&mut rng, 4, &point);
        let map = AffineMap::new(2, 1, &[expr]);
        assert_eq!(map.evaluate(&point), Some(vec![value]), "{map} at {point:?}");
        assert!(value.unsigned_abs().is_multiple_of(expr.known_divisor()), "{map}");
        if round % 20 == 0 {
            assert_eq!(
                map.to_string().parse::<AffineMap>().unwrap().evaluate(&point),
                Some(vec![value]),
                "{map}"
            );
        }
    }
}

#[test]
fn the_trip_count_agrees_with_counting() {
    for sign in [Sign::Signed, Sign::Unsigned] {
        let all = || (0..16).map(|bits| Int::new(4, bits));
        for (lower, upper, step) in all().flat_map(|a| {
            all().flat_map(move |b| {
                let a = a.clone();
                all().map(move |c| (a.clone(), b.clone(), c))
            })
        }) {
            let [first, end, stride] =
                [&lower, &upper, &step].map(|int| int.to_i128(sign).unwrap());
            let counted = (stride > 0 || first >= end)
                .then(|| (first..end).step_by(stride.max(1) as usize).count() as u64);
            assert_eq!(xopt_ir::trip_count(&lower, &upper, &step, sign), counted);
        }
    }
}
