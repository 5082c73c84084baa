//! Holds rewrites, circuits and soft float to [`Kind::evaluate`].

use fastrand::Rng;
use xopt_num::{Float, FloatFormat, Int, Rounding, Sign};

use crate::blast::blast;
use crate::circuit::{BATCH_BITS, Batch};
use crate::{Answer, FloatOp, Floats, Kind, Solver, Term, Terms};

const SIGNS: [Sign; 2] = [Sign::Signed, Sign::Unsigned];

fn random_int(rng: &mut Rng, width: u32) -> Int {
    let power = Int::new(width, 1).shl(rng.u32(..width));
    match rng.u32(..4) {
        0 => Int::new(width, rng.i64(-2..=9)),
        1 => power.wrapping_add(&Int::new(width, rng.i64(-1..=1))),
        _ => Int::from_i128(width, rng.i128(..)),
    }
}

/// Whether the circuit of `term` gives the last number of each row, when `variables` have the others.
fn circuit_agrees(
    t: &Terms,
    term: Term,
    variables: &[Term],
    rows: &[Vec<Int>],
) -> Result<(), String> {
    let expected = t.variable(t.width(term));
    let (circuit, inputs) = blast(t, t.ne(term, expected), usize::MAX).unwrap();
    let run = |rows: &[Vec<Int>]| {
        let input = |input: usize, batch: u64| {
            let (variable, bit) = inputs[input];
            let column = variables.iter().position(|&it| it == variable).unwrap_or(variables.len());
            let mut bits = Batch::default();
            for lane in 0..1 << BATCH_BITS {
                let value = &rows[(((batch as usize) << BATCH_BITS) + lane) % rows.len()][column];
                let is_set = value.shr(bit, Sign::Unsigned).trailing_zeros() == 0;
                bits[lane / 64] |= u64::from(is_set) << (lane % 64);
            }
            bits
        };
        circuit.simulate(rows.len().div_ceil(1 << BATCH_BITS) as u64, input).is_some()
    };
    if run(rows) { Err(format!("{:x?}", rows.chunks(1).find(|row| run(row)))) } else { Ok(()) }
}

#[test]
fn random_terms_keep_their_values() {
    const ROWS: usize = 24;
    for seed in 0..280 {
        let mut rng = Rng::with_seed(seed);
        let t = Terms::default();
        let width: u32 =
            [1, 2, 3, 4, 8, 8, 13, 64, 70][seed as usize % if seed < 27 { 9 } else { 7 }];
        let widths = [width, width, width.div_ceil(2), 1];
        let variables = widths.map(|width| t.variable(width));
        let column =
            |(term, width)| (term, Vec::from_iter((0..ROWS).map(|_| random_int(&mut rng, width))));
        let mut pool = Vec::from_iter(variables.into_iter().zip(widths).map(column));
        for _ in 0..24 {
            let sign = SIGNS[rng.usize(..2)];
            let first =
                pool[pool.len() - 1 - rng.usize(..pool.len()).min(rng.usize(..pool.len()))].clone();
            let from = t.width(first.0);
            let mut pick = |width: u32| {
                let fitting = Vec::from_iter(pool.iter().filter(|it| t.width(it.0) == width));
                let constant = random_int(&mut rng, width);
                let known = rng.choice(fitting).filter(|_| rng.u32(..3) > 0).cloned();
                known.unwrap_or((t.constant(constant.clone()), vec![constant; ROWS]))
            };
            let [second, condition] = [pick(from), pick(1)];
            let low = rng.u32(..from);
            use Kind::*;
            let binary = [
                Add,
                Add,
                Sub,
                Sub,
                Mul,
                Mul,
                Div,
                Rem,
                And,
                Or,
                Xor,
                Shl,
                Shr(sign),
                Min(sign),
                Max(sign),
            ];
            let (kind, to, args) = match rng.usize(..binary.len() + 7) {
                0 => (Eq, 1, vec![first, second]),
                1 => (Less(sign), 1, vec![first, second]),
                2 | 3 => (Ite, from, vec![condition, first, second]),
                4 => (Extract(low), rng.u32(1..=from - low), vec![first]),
                5 if from < 2 * width => (Extend(sign), from + rng.u32(1..=width), vec![first]),
                6 if from <= width => (Concat, 2 * from, vec![first, second]),
                index => (binary[index.saturating_sub(7)].clone(), from, vec![first, second]),
            };
            let value = |row: usize| {
                kind.evaluate(to, &Vec::from_iter(args.iter().map(|it| it.1[row].clone())))
            };
            let values = Vec::from_iter((0..ROWS).filter_map(value));
            pool.push((t.make(kind, to, &Vec::from_iter(args.iter().map(|it| it.0))), values));
        }
        // One term holds them all, so that one circuit does.
        let all = pool.iter().map(|it| it.0).reduce(|a, b| t.concat(a, b)).unwrap();
        let concat =
            |a: Int, b: Int| Kind::Concat.evaluate(a.width() + b.width(), &[a, b]).unwrap();
        let expected = |row: usize| pool.iter().map(|it| it.1[row].clone()).reduce(concat).unwrap();
        let rows = Vec::from_iter((0..ROWS).map(|row| {
            Vec::from_iter(pool[..4].iter().map(|it| it.1[row].clone()).chain([expected(row)]))
        }));
        for row in &rows {
            let known = |term| {
                variables.iter().position(|&it| it == term).map(|at| t.constant(row[at].clone()))
            };
            assert_eq!(t.as_constant(t.substitute(all, known)).as_ref(), row.last(), "seed {seed}");
        }
        if seed % 4 == 0 {
            assert_eq!(circuit_agrees(&t, all, &variables, &rows), Ok(()), "seed {seed}");
        }
    }
}

#[test]
fn a_product_becomes_a_quotient_only_if_it_is_one() {
    let t = Terms::default();
    let x = t.variable(5);
    let mut quotients = 0;
    for (multiplier, shift) in (0..256).flat_map(|it| (1..12).map(move |shift| (it, shift))) {
        let product = t.mul(t.resize(x, 12, Sign::Unsigned), t.int(12, multiplier));
        let term = t.shr(product, t.int(12, shift), Sign::Unsigned);
        if t.args_of::<2>(&Kind::Shr(Sign::Unsigned), term).is_none() {
            quotients += 1;
            for value in 0..32 {
                let result = t.substitute(term, |it| (it == x).then(|| t.int(5, value)));
                assert_eq!(result, t.int(12, (value * multiplier % 4096) >> shift));
            }
        }
    }
    assert!((100..2000).contains(&quotients), "{quotients}");
}

/// Mostly near the ends of the exponents and of the fractions, or near `other`.
fn random_float(rng: &mut Rng, format: FloatFormat, other: Option<&Int>) -> Int {
    let stored = format.precision() - 1;
    let width = format.width();
    let field = match rng.u32(..3) {
        0 => Int::new(width, (1 << (width - stored - 2)) + rng.i64(-3..70)),
        _ => random_int(rng, width - stored).resize(width, Sign::Unsigned),
    };
    let fresh = field.shl(stored).xor(&random_int(rng, stored).resize(width, Sign::Unsigned));
    let near = other.filter(|it| it.width() == width && rng.bool());
    let float = near.map_or(fresh, |it| {
        it.wrapping_add(&random_int(rng, stored + 5).resize(width, Sign::Signed))
    });
    float.xor(&Int::new(width, rng.i64(0..2)).shl(width - 1))
}

/// Checks an operation on all operands if they have few bits, and else on random ones.
fn check_float(op: FloatOp, format: FloatFormat, arity: usize) {
    let t = Terms::default();
    let mut rng = Rng::with_seed(7);
    let from = if let FloatOp::Convert(from, _) = op { from } else { format };
    let width = from.width();
    let variables = Vec::from_iter((0..arity).map(|_| t.variable(width)));
    let bits = width * arity as u32;
    let is_exhaustive = bits == 8 || bits == 16 && format == FloatFormat::F8E4M3;
    let row = |number: i64| {
        let mut row: Vec<Int> = Vec::new();
        for index in 0..arity as u32 {
            row.push(match op {
                _ if is_exhaustive => Int::new(width, number >> (index * width)),
                FloatOp::FromInt(_) => random_int(&mut rng, width),
                FloatOp::Fma if index == 2 => {
                    let product = Kind::Float(FloatOp::Mul, format).evaluate(width, &row);
                    random_float(&mut rng, from, product.as_ref())
                }
                _ => random_float(&mut rng, from, row.last()),
            });
        }
        row.extend(Kind::Float(op, format).evaluate(format.width(), &row));
        row
    };
    let rows = Vec::from_iter((0..if is_exhaustive { 1 << bits } else { 1024 }).map(row));
    let term = Floats::new(&t, format).unwrap().expand(op, &variables);
    assert_eq!(circuit_agrees(&t, term, &variables, &rows), Ok(()), "{op:?} in {format:?}");
}

const FORMATS: [FloatFormat; 7] = {
    use FloatFormat::*;
    [F8E4M3, F8E5M2, F16, BF16, F32, F64, F128]
};

#[test]
fn soft_float_arithmetic() {
    use FloatOp::*;
    for format in FORMATS {
        for (op, arity) in
            [(Add, 2), (Mul, 2), (Div, 2), (Minimum, 2), (Maximum, 2), (Fma, 3), (Sqrt, 1)]
        {
            check_float(op, format, arity);
        }
    }
}

#[test]
fn soft_float_rounding() {
    use Rounding::*;
    for (index, format) in FORMATS.into_iter().enumerate() {
        for (offset, rounding) in
            [NearestEven, NearestAway, TowardZero, Up, Down].into_iter().enumerate()
        {
            check_float(FloatOp::Round(rounding), format, 1);
            check_float(
                FloatOp::Convert(FORMATS[(index + offset + 1) % FORMATS.len()], rounding),
                format,
                1,
            );
        }
        for sign in SIGNS {
            check_float(FloatOp::FromInt(sign), format, 1);
        }
    }
}

#[test]
fn the_solver_finds_a_rare_input_and_rules_out_others() {
    let t = Terms::default();
    let floats = Floats::new(&t, FloatFormat::F32).unwrap();
    let [x, y] = [t.variable(32), t.variable(32)];
    let goal = t.eq(t.mul(x, t.int(32, 12345)), t.int(32, 1));
    let is_absorbed =
        t.eq(floats.apply(FloatOp::Add, &[y, floats.number(0.75)]), floats.number(-0.5));
    let Answer::Sat(model) = Solver::default().check(&t, goal, &[is_absorbed], 1_000_000) else {
        panic!()
    };
    assert!(model.value(&t, x).wrapping_mul(&Int::new(32, 12345)).is_one());
    assert_eq!(t.constant(model.value(&t, y)), floats.constant(Float::from(-1.25f32)));

    let is_even = t.not(t.extract(x, 0, 1));
    assert!(matches!(Solver::default().check(&t, goal, &[is_even], 1_000_000), Answer::Unsat));
    assert!(matches!(Solver::default().check(&t, goal, &[], 10), Answer::Unknown));
}

#[test]
fn an_unknown_function_is_only_known_to_be_one() {
    let t = Terms::default();
    let [x, y] = [t.variable(32), t.variable(32)];
    let f = |arg| t.make(Kind::Apply(0), 32, &[arg]);
    let check = |assumptions: &[Term]| {
        Solver::default().check(&t, t.ne(f(x), f(y)), assumptions, 1_000_000)
    };
    assert!(matches!(check(&[t.eq(x, y)]), Answer::Unsat));
    assert!(matches!(check(&[]), Answer::Sat(_)));
}

#[test]
fn sweeping_follows_a_rewrite_through_a_long_computation() {
    let t = Terms::default();
    let inputs = Vec::from_iter((0..60).map(|_| t.variable(32)));
    let chain = |low_byte: &dyn Fn(usize, Term) -> Term| {
        let step = |total, (index, &x)| t.xor(t.mul(total, x), low_byte(index, t.add(total, x)));
        inputs.iter().enumerate().fold(inputs[0], step)
    };
    let masked = chain(&|_, x| t.and(x, t.int(32, 255)));
    let cut = |x| t.resize(t.extract(x, 0, 8), 32, Sign::Unsigned);
    let check = |other| Solver::default().check(&t, t.ne(masked, other), &[], 1_000_000);
    assert!(matches!(check(chain(&|_, x| cut(x))), Answer::Unsat));
    let is_rare = |index, x| t.and(t.bool(index == 59), t.eq(x, t.int(32, 77777)));
    assert!(!matches!(
        check(chain(&|index, x| t.ite(is_rare(index, x), x, cut(x)))),
        Answer::Unsat
    ));
}
