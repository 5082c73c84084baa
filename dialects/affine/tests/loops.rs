//! The API of affine loops, and the rules for dimensions and symbols.

use xopt_affine::{
    Apply, For, If, Parallel, ValueMap, is_induction_var, is_valid_dim, is_valid_symbol,
};
use xopt_arith::{AddI, AtomicRmwKind, constant};
use xopt_ir::prelude::*;
use xopt_pass::Pipeline;

fn opaque(ir: &mut Ir, operands: &[Value], results: &[Type]) -> Op {
    ir.build(OpState::new(OpName::new("test.op")).operands(operands).results(results))
}

/// A module with two symbols in it.
fn module() -> (Ir, Value, Value) {
    let mut ir = Ir::new();
    let source = opaque(&mut ir, &[], &[Type::INDEX; 2]);
    let (m, n) = (ir.result(source, 0), ir.result(source, 1));
    (ir, m, n)
}

fn bound(map: &str, operands: &[Value]) -> ValueMap {
    ValueMap::new(map.parse().unwrap(), operands)
}

fn empty_loop(
    ir: &mut Ir,
    lower: impl Into<ValueMap>,
    upper: impl Into<ValueMap>,
    step: i64,
) -> For {
    For::build(ir, lower, upper, step, &[], |_, _, _| smallvec![])
}

#[test]
fn a_loop_carries_values() {
    let (mut ir, m, n) = module();
    let op = For::build(&mut ir, 0, n, 2, &[m], |ir, i, carried| {
        AddI::build(ir, carried[0], i).into_values(ir)
    });
    ir.verify().unwrap();
    assert!(
        ir.to_string()
            .contains("affine.for %arg0 = 0 to %0#1 step 2 iter_args(%arg1 = %0#0) -> (index)")
    );
    assert_eq!(For::of_induction_var(&ir, op.induction_var(&ir)), Some(op));
    assert_eq!(For::of_induction_var(&ir, op.iter_args(&ir)[0]), None);
    assert_eq!(For::of_induction_var(&ir, m), None);
    assert!(ir.defined_by::<AddI>(op.yielded(&ir)[0]).is_some());
}

#[test]
fn each_bound_has_its_own_operands() {
    let (mut ir, m, n) = module();
    let op = For::build(&mut ir, 0, n, 1, &[m], |_, _, carried| carried.into());
    let start = bound("(d0)[s0] -> (d0, s0 - 1)", &[n, m]);
    op.set_lower_bound(&mut ir, &start);
    assert_eq!((op.lower_bound(&ir), op.upper_bound(&ir)), (start, n.into()));
    assert_eq!(op.constant_lower_bound(&ir), None);

    op.set_lower_bound_map(&mut ir, "(d0)[s0] -> (d0 + s0)".parse().unwrap());
    op.set_constant_upper_bound(&mut ir, 7);
    assert_eq!(op.lower_bound_operands(&ir)[..], [n, m]);
    assert_eq!((op.constant_upper_bound(&ir), op.upper_bound_operands(&ir).len()), (Some(7), 0));

    op.set_constant_lower_bound(&mut ir, 2);
    assert_eq!(Vec::from_iter(ir.operands(op)), [m]);
    assert_eq!(op.inits(&ir)[..], [m]);
    ir.verify().unwrap();
}

#[test]
fn bounds_share_operands_only_in_the_same_roles() {
    let (mut ir, m, n) = module();
    let op = empty_loop(&mut ir, n, bound("()[s0] -> (s0 + 4)", &[n]), 1);
    assert!(op.bounds_share_operands(&ir));
    assert!(!op.set_upper_bound(&mut ir, &bound("(d0) -> (d0)", &[n])).bounds_share_operands(&ir));
    assert!(!op.set_upper_bound(&mut ir, &m.into()).bounds_share_operands(&ir));
}

#[test]
fn trip_counts_are_widened_and_clamped() {
    let (mut ir, m, n) = module();
    let mut count = |lower, upper, step| empty_loop(&mut ir, lower, upper, step).trip_count(&ir);
    assert_eq!(count(ValueMap::from(0), ValueMap::from(10), 3), Some(4));
    assert_eq!(count(5.into(), (-5).into(), 1), Some(0));
    assert_eq!(count(i64::MIN.into(), i64::MAX.into(), 1), Some(u64::MAX));
    assert_eq!(count(bound("() -> (1, 3)", &[]), bound("() -> (9, 8)", &[]), 1), Some(5));
    assert_eq!(count(n.into(), bound("()[s0, s1] -> (s1 + 9, s1 + 7)", &[m, n]), 2), Some(4));
    assert_eq!(count(n.into(), bound("()[s0, s1] -> (s1 + 9, s0)", &[m, n]), 1), None);
}

#[test]
#[should_panic(expected = "must be positive")]
fn a_step_is_positive() {
    empty_loop(&mut Ir::new(), 0, 4, 0);
}

#[test]
fn parallel_loops_and_conditions_are_built_whole() {
    let (mut ir, m, n) = module();
    let one = constant(&mut ir, Type::I32, 1);
    let sum = [(AtomicRmwKind::Addi, Type::I32)];
    let upper = [bound("()[s0] -> (s0, 8)", &[n]), m.into()];
    let op = Parallel::build(&mut ir, &[0.into(), n.into()], &upper, &[1, 2], &sum, |ir, ivs| {
        assert!(ivs.iter().all(|&it| is_induction_var(ir, it)));
        let set = IntegerSet::new("(d0, d1) -> (d0 - d1)".parse().unwrap(), &[false]);
        let choice = If::build(ir, set, ivs, &[Type::I32], |_| smallvec![one]);
        choice.otherwise(ir, |_| smallvec![one]).results(ir)
    });
    ir.verify().unwrap();
    assert_eq!(op.upper_bounds(&ir)[1], bound("()[s0, s1] -> (s1)", &[n, m]));
}

#[test]
fn dimensions_and_symbols() {
    let (mut ir, m, n) = module();
    For::build(&mut ir, 0, 8, 1, &[m], |ir, i, carried| {
        let user = opaque(ir, &[], &[Type::INDEX]);
        let sum = |ir: &mut Ir, a, b| {
            Apply::build(ir, "(d0, d1) -> (d0 + d1)".parse().unwrap(), &[a, b]).result(ir)
        };
        for (value, is_dim, is_symbol) in [
            (n, true, true),
            (constant(ir, Type::INDEX, 3), true, true),
            (AddI::build(ir, m, n).into_value(ir), true, true),
            (sum(ir, m, n), true, true),
            (i, true, false),
            (sum(ir, i, n), true, false),
            (AddI::build(ir, i, n).into_value(ir), false, false),
            (carried[0], false, false),
            (ir.result(user, 0), false, false),
            (constant(ir, Type::I64, 3), false, false),
        ] {
            assert_eq!(
                (is_valid_dim(ir, value, user), is_valid_symbol(ir, value, user)),
                (is_dim, is_symbol)
            );
        }
        carried.into()
    });
}

#[test]
fn long_chains_of_applies_stay_linear() {
    for (map, length) in [("(d0, d1) -> (d0 + d1 floordiv 3)", 300), ("(d0, d1) -> (d1 + 1)", 5000)]
    {
        let (mut ir, _, n) = module();
        For::build(&mut ir, 0, n, 1, &[], |ir, i, _| {
            let map = map.parse().unwrap();
            let last =
                (0..length).fold(i, |last, _| Apply::build(ir, map, &[last, last]).result(ir));
            let inner = For::build(ir, 0, bound("(d0) -> (d0)", &[last]), 1, &[], |ir, j, _| {
                opaque(ir, &[j], &[]);
                smallvec![]
            });
            inner.results(ir)
        });
        ir.verify().unwrap();
        "builtin.module(canonicalize)".parse::<Pipeline>().unwrap().run(&mut ir).unwrap();
        assert!(ir.to_string().len() < 200_000);
    }
}
