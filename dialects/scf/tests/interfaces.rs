//! What generic code learns of loops and conditions.

use xopt_ir::prelude::*;
use xopt_ir::{CarriedValue, Conditional, Guarded, Loop, Mixed};
use xopt_scf::{For, If};

fn parse(body: &str) -> Ir {
    let start = "%n, %c = builtin.unrealized_conversion_cast to index, i1
        %c1 = arith.constant 1 : index
        %c4 = arith.constant 4 : index";
    let ir: Ir = format!("{start}\n{body}").parse().unwrap();
    ir.verify().unwrap();
    ir
}

#[test]
fn trip_counts_follow_from_bounds() {
    let cases = [
        ("scf.for %i = %c1 to %c4 step %c1 {}", Some(3), false),
        ("scf.for %i = %n to %n step %n {}", Some(0), false),
        ("scf.for %i = %c1 to %n step %c1 {}", None, false),
        (
            "%e = arith.addi %n, %c4 overflow<nsw> : index scf.for %i = %n to %e step %c1 {}",
            Some(4),
            false,
        ),
        ("%e = arith.addi %n, %c4 : index scf.for %i = %n to %e step %c1 {}", None, false),
        ("scf.parallel (%i, %j) = (%c1, %c1) to (%c4, %c4) step (%c1, %c1) {}", Some(9), true),
        ("scf.forall (%i, %j) in (5, %c4) {}", Some(20), true),
        ("scf.forall (%i, %j) in (5, %n) {}", None, true),
        ("scf.while : () -> () { scf.condition(%c) } do { scf.yield }", None, false),
    ];
    for (text, count, is_parallel) in cases {
        let ir = parse(text);
        let only = ir.walk(ir.root()).find_map(|op| ir.interface::<dyn Loop>(op)).unwrap();
        assert_eq!((only.trip_count(&ir), only.is_parallel(&ir)), (count, is_parallel), "{text}");
    }
}

#[test]
fn a_loop_names_its_bounds_and_carried_values() {
    let ir = parse(
        "scf.for unsigned %i = %c1 to %n step %c4 iter_args(%x = %n) -> index { scf.yield %i : index }",
    );
    let op: For = ir.walk(ir.root()).of_kind().next().unwrap();
    let [bounds] = &op.bounds(&ir)[..] else { panic!("one induction variable") };
    assert_eq!(bounds.upper.as_value(), Some(op.upper_bound(&ir)));
    assert_eq!((bounds.step, bounds.sign), (Mixed::Value(op.step(&ir)), Sign::Unsigned));
    let carried = CarriedValue {
        init: op.upper_bound(&ir),
        arg: op.iter_args(&ir)[0],
        yielded: bounds.iv,
        result: ir.result(op, 0),
    };
    assert_eq!(op.carried_values(&ir).unwrap()[..], [carried]);
}

#[test]
fn conditions_are_known_in_regions_and_after_assertions() {
    let ir = parse(r#"scf.if %c {} cf.assert %c, "no""#);
    let op: If = ir.walk(ir.root()).of_kind().next().unwrap();
    let tests = ir.walk(ir.root()).filter_map(|op| ir.interface::<dyn Conditional>(op));
    let guards = Vec::from_iter(tests.flat_map(|test| test.guards(&ir)));
    assert!(guards.iter().all(|guard| guard.condition == op.condition(&ir)));
    let [yes, no] = [0, 1].map(|index| Guarded::Region(ir.region(op, index)));
    let known = Vec::from_iter(guards.iter().map(|guard| (guard.guarded, guard.holds)));
    assert_eq!(known, [(yes, true), (no, false), (Guarded::After, true)]);
}
