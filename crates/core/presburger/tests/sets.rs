//! Each operation against enumeration on small boxes, and the cases that no box can hold.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use xopt_presburger::{
    Budget, Conjunction, Integer, Interval, Linear, Relation, Result, Set, Unknown,
};

const REACH: i64 = 3;

type Points = BTreeSet<Vec<i64>>;

fn grid(vars: usize, reach: i64) -> Points {
    (0..vars).fold(Points::from([vec![]]), |points, _| {
        points
            .iter()
            .flat_map(|point| (-reach..=reach).map(move |x| [&point[..], &[x]].concat()))
            .collect()
    })
}

fn integers(point: &[i64]) -> Vec<Integer> {
    point.iter().map(|&x| x.into()).collect()
}

fn small(point: Vec<Integer>) -> Vec<i64> {
    point.iter().map(|x| x.to_i64().unwrap()).collect()
}

fn random_expr(rng: &mut Rng, vars: usize) -> Linear {
    let size = rng.choice([1, 1, 2, 3, 7]).unwrap();
    let coefficients: Vec<i64> =
        (0..vars).map(|_| if rng.u8(..4) == 0 { 0 } else { rng.i64(-size..=size) }).collect();
    Linear::new(coefficients, rng.i64(-3..=6))
}

/// A disjunct within the box, and its points as found without the solver.
fn random_disjunct(rng: &mut Rng, vars: usize) -> (Conjunction, Points) {
    let all = vars + usize::from(rng.u8(..4) == 0);
    let (mut disjunct, mut points) = (Conjunction::universe(all), grid(all, REACH));
    for var in 0..all {
        disjunct.add_inequality(Linear::var(var) + REACH);
        disjunct.add_inequality(-Linear::var(var) + REACH);
    }
    for _ in 0..rng.usize(1..4) {
        let (plain, divided) = (random_expr(rng, all), random_expr(rng, all));
        let (denominator, factor) = (rng.i64(2..5), rng.choice([0, 0, 0, 0, 1, -2]).unwrap());
        let expr = disjunct.floor_div(divided.clone(), denominator) * factor + &plain;
        let is_equality = rng.u8(..6) == 0;
        if is_equality {
            disjunct.add_equality(expr)
        } else {
            disjunct.add_inequality(expr)
        }
        points.retain(|point| {
            let point = integers(point);
            let value = divided.evaluate(&point).div_floor(&denominator.into()) * factor
                + plain.evaluate(&point);
            value.is_zero() || !is_equality && value.signum() > 0
        });
    }
    (disjunct.project_out(vars..all), points.iter().map(|point| point[..vars].to_vec()).collect())
}

fn random_set(rng: &mut Rng, params: usize, dims: usize) -> (Set, Points) {
    let (disjuncts, points): (Vec<_>, Vec<_>) =
        (0..rng.usize(1..3)).map(|_| random_disjunct(rng, params + dims)).unzip();
    (Set::new(params, dims, disjuncts), points.into_iter().flatten().collect())
}

fn points_of(set: &Set) -> Points {
    let has = |point: &Vec<i64>| set.contains(&integers(point), &Budget::default()).unwrap();
    grid(set.params() + set.dims(), REACH + 1).into_iter().filter(has).collect()
}

/// Runs `check` on seeded cases, nearly all of which must stay within their budget.
fn for_random_cases(check: impl Fn(&mut Rng, &Budget) -> Result) {
    let cases = std::env::var("XOPT_RANDOM_SETS").map_or(100, |count| count.parse().unwrap());
    let gives_up = |&seed: &u64| check(&mut Rng::with_seed(seed), &Budget::default()).is_err();
    let unknown = (0..cases).filter(gives_up).count() as u64;
    assert!(unknown * 20 <= cases, "{unknown} of {cases} answers are unknown");
}

fn set(text: &str) -> Set {
    text.parse().unwrap()
}

#[test]
fn samples_ranges_and_least_points() {
    for_random_cases(|rng, budget| {
        let (disjunct, points) = random_disjunct(rng, 3);
        let sample = disjunct.sample(budget)?.map(small);
        assert!(sample.map_or(points.is_empty(), |point| points.contains(&point)));
        assert_eq!(disjunct.lexmin(budget)?.map(small).as_ref(), points.first());
        let expr = random_expr(rng, 3);
        let values = points.iter().map(|point| Interval::constant(expr.evaluate(&integers(point))));
        assert_eq!(disjunct.range(&expr, budget)?, values.reduce(Interval::union));
        Ok(())
    });
}

#[test]
fn boolean_operations() {
    for_random_cases(|rng, budget| {
        let ((a, in_a), (b, in_b)) = (random_set(rng, 1, 1), random_set(rng, 1, 1));
        assert_eq!(points_of(&a.union(&b)), &in_a | &in_b);
        assert_eq!(points_of(&a.intersection(&b, budget)?), &in_a & &in_b);
        assert_eq!(points_of(&a.subtract(&b, budget)?), &in_a - &in_b);
        assert_eq!(a.is_subset(&b, budget)?, in_a.is_subset(&in_b));
        assert_eq!(&points_of(&a.gist(&b, budget)?) & &in_b, &in_a & &in_b);
        Ok(())
    });
}

#[test]
fn other_descriptions_keep_the_points() {
    for_random_cases(|rng, budget| {
        let (a, points) = random_set(rng, 0, 2);
        assert_eq!(points_of(&set(&a.to_string())), points, "{a}");
        assert_eq!(points_of(&a.remove_redundant(budget)?), points, "{a}");
        assert_eq!(points_of(&a.coalesce(budget)?), points, "{a}");
        let parts = a.disjoint(budget)?;
        let each = parts
            .disjuncts()
            .iter()
            .flat_map(|disjunct| points_of(&Set::new(0, 2, [disjunct.clone()])));
        assert_eq!((points_of(&parts), each.count()), (points.clone(), points.len()), "{a}");
        assert!(points_of(&Set::new(0, 2, [a.simple_hull(budget)?])).is_superset(&points));
        Ok(())
    });
}

#[test]
fn projections() {
    for_random_cases(|rng, budget| {
        let (disjunct, points) = random_disjunct(rng, 3);
        let projected: Points = points.iter().map(|point| vec![point[0], point[2]]).collect();
        assert!(
            points_of(&Set::new(0, 2, [disjunct.shadow(1..2, budget)?])).is_superset(&projected)
        );
        let exact = Set::new(0, 3, [disjunct]).project_out(1..2, budget)?;
        assert_eq!(points_of(&exact), projected);
        assert_eq!(points_of(&exact.without_hidden(budget)?), projected);
        Ok(())
    });
}

#[test]
fn compositions() {
    for_random_cases(|rng, budget| {
        let ((a, in_a), (b, in_b)) = (random_set(rng, 0, 2), random_set(rng, 0, 2));
        let joined = in_a
            .iter()
            .flat_map(|x| in_b.iter().filter(|y| x[1] == y[1]).map(|y| vec![x[0], y[0]]));
        let composed = Relation::new(1, a).then(&Relation::new(1, b).inverse(), budget)?;
        assert_eq!(points_of(composed.pairs()), joined.collect());
        Ok(())
    });
}

#[test]
fn parametric_extremes() {
    for_random_cases(|rng, budget| {
        let params = rng.usize(1..3);
        let (a, points) = random_set(rng, params, 3 - params);
        let keyed = || points.iter().map(|point| (&point[..params], point.clone()));
        let (last, first) = (BTreeMap::from_iter(keyed()), BTreeMap::from_iter(keyed().rev()));
        assert_eq!(points_of(&a.lexmin(budget)?), first.into_values().collect(), "{a}");
        assert_eq!(points_of(&a.lexmax(budget)?), last.into_values().collect(), "{a}");
        Ok(())
    });
}

#[test]
fn forms_from_farkas_lemma_are_never_negative() {
    for_random_cases(|rng, budget| {
        let (disjunct, points) = random_disjunct(rng, 2);
        for expr in points_of(&Set::new(0, 3, [disjunct.nonnegative_forms(budget)?])) {
            assert!(
                points.iter().all(|point| expr[0] * point[0] + expr[1] * point[1] + expr[2] >= 0)
            );
        }
        Ok(())
    });
    let budget = Budget::default();
    let exprs = set("{ [i, n] : 0 <= i <= n }").disjuncts()[0].nonnegative_forms(&budget).unwrap();
    let expected = set("{ [a, b, c] : a + b >= 0 and b >= 0 and c >= 0 }");
    assert_eq!(Set::new(0, 3, [exprs]).is_equal(&expected, &budget), Ok(true));
}

/// A change of basis hides a box in a tube that is unbounded along no axis.
#[test]
fn emptiness_of_slanted_tubes() {
    for_random_cases(|rng, budget| {
        let mut basis: Vec<Linear> = (0..4).map(Linear::var).collect();
        for step in 0..8 {
            basis[step % 4] =
                basis[(step + rng.usize(1..4)) % 4].clone() * rng.i64(-2..=2) + &basis[step % 4];
        }
        let (mut tube, mut points) = (Conjunction::universe(4), grid(2, REACH));
        let constraints =
            (0..2).flat_map(|var| [Linear::var(var) + REACH, -Linear::var(var) + REACH]);
        let slabs = (0..2).flat_map(|_| {
            let expr = Linear::new([rng.i64(-13..=13), rng.i64(-13..=13)], rng.i64(-9..=9));
            [expr.clone(), -expr + rng.i64(1..12)]
        });
        for expr in constraints.chain(slabs) {
            points.retain(|point| expr.evaluate(&integers(point)).signum() >= 0);
            tube.add_inequality(expr.compose(&basis));
        }
        let sample = tube.sample(budget)?;
        assert_eq!(sample.is_none(), points.is_empty());
        assert!(sample.is_none_or(|point| tube.contains(&point, budget) == Ok(true)));
        Ok(())
    });
}

#[test]
fn unbounded_sets() -> Result {
    let budget = &Budget::default();
    assert!(
        set("{ [x, y, z] : 27 <= 11x + 13y - 24z <= 45 and -10 <= 7x - 9y + 2z <= 4 }")
            .is_empty(budget)?
    );
    let odd = set("{ [x] : exists a, b : x = 4a + 6b }").complement(budget)?;
    assert!(odd.is_equal(&set("{ [x] : x mod 2 = 1 }"), budget)?);
    assert_eq!(odd.lexmin(budget).err(), Some(Unknown::Unbounded));
    let payable = set("{ [x] : exists a, b : x = 3a + 5b and a, b >= 0 }");
    assert_eq!(
        payable.complement(budget)?.range(&Linear::var(0), budget)?,
        Some(Interval { min: None, max: Some(7.into()) })
    );
    Ok(())
}

#[test]
fn numbers_beyond_a_machine_word() -> Result {
    let huge = set("{ [x, y] : x >= 9223372036854775807 and y = 9223372036854775807x + 1 }");
    let min = huge.disjuncts()[0].lexmin(&Budget::default())?.unwrap();
    assert_eq!(min[1].to_string(), "85070591730234615847396907784232501250");
    Ok(())
}

#[test]
fn a_spent_budget_gives_no_answer() {
    assert_eq!(
        set("{ [x, y] : 0 <= x < y < 9 }").is_empty(&Budget::new(3)),
        Err(Unknown::OverBudget)
    );
}

#[test]
fn descriptions_get_shorter() -> Result {
    let budget = &Budget::default();
    let halves = set("[n] -> { [i] : 0 <= i < 5 and i < n; [i] : 5 <= i < n }");
    assert_eq!(halves.coalesce(budget)?.to_string(), "[p0] -> { [i0] : i0 >= 0 and i0 <= p0 - 1 }");
    let gist = set("{ [i, j] : 0 <= i <= j and j mod 2 = 0 }")
        .gist(&set("{ [i, j] : i > 3 and j mod 4 = 0 }"), budget)?;
    assert_eq!(gist.to_string(), "{ [i0, i1] : i1 >= i0 }");
    let line =
        set("{ [i, j, k] : 0 <= i <= j <= k <= i and i + j >= -4 }").remove_redundant(budget)?;
    assert_eq!(line.to_string(), "{ [i0, i1, i2] : i1 = i0 and i2 = i0 and i0 >= 0 }");
    Ok(())
}

#[test]
fn bad_text_is_located() {
    let fault = |text: &str| text.parse::<Set>().unwrap_err().to_string();
    assert_eq!(fault("{ [i] : i < n }"), "at byte 12: expected a number or a known name");
    assert_eq!(fault("{ [i] : i * i = 4 }"), "at byte 14: expected a constant factor");
    assert_eq!(
        fault("{ [i]; [i, j] }"),
        "at byte 14: expected tuples as long as the first disjunct's"
    );
    assert!(fault(&format!("{{ [i] : {} }}", "-".repeat(9999))).ends_with("less nesting"));
}
