//! The queries that dependence analysis, scheduling and loop generation are made of.

use criterion::Criterion;
use xopt::presburger::{Budget, Conjunction, Linear, Relation, Set};

/// A chain of statements, each with four coefficients, that must not all be 0 or run backward.
fn scheduling_problem(statements: usize) -> Conjunction {
    let mut problem = Conjunction::universe(1 + 4 * statements);
    let coefficient = |statement: usize, index: usize| Linear::var(1 + 4 * statement + index);
    (0..problem.vars()).for_each(|var| problem.add_inequality(Linear::var(var)));
    for sink in 0..statements {
        let (source, [t, i, j, shift]) =
            (sink.saturating_sub(1), [0, 1, 2, 3].map(|it| coefficient(sink, it)));
        (0..3).for_each(|index| {
            problem.add_equality(coefficient(sink, index) - coefficient(source, index))
        });
        problem.add_inequality(i.clone() * 2 + &j - 1);
        for reach in [i.clone(), -i, j.clone(), -j] {
            problem.add_inequality(t.clone() * 2 - reach.clone() * 3);
            problem.add_inequality(Linear::var(0) - &t - &reach);
            if sink > 0 {
                problem.add_inequality(shift.clone() - coefficient(source, 3) - reach);
            }
        }
    }
    problem
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("sets");
    let access = |element: &str| {
        format!("[n] -> {{ [i, j, k] -> [{element}] : 0 <= k < j < i < n }}")
            .parse::<Relation>()
            .unwrap()
    };
    let (write, read) = (access("i, j"), access("i, k"));
    let dependence = |budget: &Budget| {
        let conflicts = write.then(&read.inverse(), budget).unwrap();
        conflicts.intersection(&Relation::lex_less(1, 3), budget).unwrap()
    };
    let flow = dependence(&Budget::default()).coalesce(&Budget::default()).unwrap();
    let tiled: Set = "[n] -> { [a, b, i, j] : 32a <= i < 32a + 32 and 32b <= i + j < 32b + 32 and 0 <= j <= i < n }".parse().unwrap();
    let problem = scheduling_problem(25);

    let mut bench = |name: &str, query: &dyn Fn(&Budget) -> bool| {
        group.bench_function(name, |bencher| bencher.iter(|| assert!(query(&Budget::default()))));
    };
    bench("dependence", &|budget| dependence(budget).pairs().is_empty(budget) == Ok(false));
    bench("distance", &|budget| {
        flow.pairs().range(&(Linear::var(5) - Linear::var(2)), budget).is_ok()
    });
    bench("last writer", &|budget| flow.inverse().lexmax(budget).is_ok());
    bench("farkas", &|budget| flow.pairs().disjuncts()[0].nonnegative_forms(budget).is_ok());
    bench("lexmin of 101 variables", &|budget| matches!(problem.lexmin(budget), Ok(Some(_))));
    bench("tile bounds", &|budget| {
        tiled.disjuncts()[0].shadow(3..5, budget).and_then(|it| it.remove_redundant(budget)).is_ok()
    });
    bench("exact projection", &|budget| {
        tiled.project_out(2..4, budget).and_then(|it| it.coalesce(budget)).is_ok()
    });
    group.finish();
    criterion.final_summary();
}
