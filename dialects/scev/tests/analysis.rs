//! The analysis and the expander as a library, and on the loops of an outside dialect.

use xopt_arith::IntPredicate;
use xopt_ir::prelude::*;
use xopt_ir::{Edge, Loop, RegionFlow};
use xopt_pass::Pipeline;
use xopt_scev::{CountedLoop, Expr, Exprs, ScalarEvolution, Span};
use {xopt_func as _, xopt_memref as memref};

dialect!(name = "toy");

/// Runs its body for each number below a count.
#[op(name = "toy.times", traits(RecursiveEffects))]
struct Times {
    count: Operand<IntOrIndex>,
    inits: Operands<AnyType>,
    results: Outputs<AnyType>,
    body: Body,
}

/// Runs its body until that says to stop.
#[op(name = "toy.repeat", traits(RecursiveEffects, MayDiverge))]
struct Repeat {
    inits: Operands<AnyType>,
    results: Outputs<AnyType>,
    body: Body,
}

/// Ends the body of either. Only `toy.repeat` looks at the flag.
#[op(name = "toy.until", traits(Pure, Terminator))]
struct Until {
    stop: Operand<I1>,
    values: Operands<AnyType>,
}

#[interface(ops(Times, Repeat))]
impl Loop for _ {
    fn loop_regions(&self, ir: &Ir) -> SmallVec<[Region; 2]> {
        ir.regions(*self).into()
    }
}

#[interface]
impl RegionFlow for Times {
    fn edges(&self, ir: &Ir, from: Op, _: &dyn Fn(Value) -> Option<Attr>) -> SmallVec<[Edge; 2]> {
        let passed = 1..ir.operands(from).len();
        smallvec![Edge::enter(ir.region(*self, 0), passed.clone(), 1), Edge::exit(passed)]
    }
}

#[interface]
impl CountedLoop for Times {
    fn span(&self, _: &Ir, exprs: &mut Exprs, operands: &[Expr]) -> Span {
        let [from, step] = [0, 1].map(|it| exprs.int(exprs.width(operands[0]), it));
        Span::new(from, operands[0], step, Sign::Unsigned)
    }
}

#[interface]
impl RegionFlow for Repeat {
    fn edges(
        &self,
        ir: &Ir,
        from: Op,
        constant: &dyn Fn(Value) -> Option<Attr>,
    ) -> SmallVec<[Edge; 2]> {
        let (body, count) = (ir.region(*self, 0), ir.operands(from).len());
        let Some(end) = ir.cast::<Until>(from) else {
            return smallvec![Edge::enter(body, 0..count, 0)];
        };
        let both = [Edge::enter(body, 1..count, 0), Edge::exit(1..count)];
        match constant(end.stop(ir)).and_then(Attr::as_int) {
            Some(stop) => smallvec![both[usize::from(stop.is_one())].clone()],
            None => both.into(),
        }
    }
}

#[test]
fn outside_loops_get_closed_forms() {
    let mut ir: Ir = r#"func.func @f() -> (i32, i32) {
        %c1 = arith.constant 1 : i32
        %n = arith.constant 1000 : i32
        %sum = "toy.times"(%n, %c1) ({
        ^bb0(%i: i32, %s: i32):
            %t = arith.addi %s, %i : i32
            %no = arith.constant false
            "toy.until"(%no, %t) : (i1, i32) -> ()
        }) : (i32, i32) -> i32
        %last = "toy.repeat"(%c1) ({
        ^bb0(%i: i32):
            %c7 = arith.constant 7 : i32
            %next = arith.addi %i, %c7 : i32
            %stop = arith.cmpi sgt, %next, %sum : i32
            "toy.until"(%stop, %next) : (i1, i32) -> ()
        }) : (i32) -> i32
        return %sum, %last : i32, i32
    }"#
    .parse()
    .unwrap();
    "scev-simplify".parse::<Pipeline>().unwrap().run(&mut ir).unwrap();
    let text = ir.to_string();
    assert!(text.contains("return %c499501_i32, %c499507_i32") && !text.contains("toy."), "{text}");
}

const NEST: &str = "func.func @f(%n: index, %k: index, %a: memref<?x50xf32>) {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    scf.for %i = %c0 to %n step %c2 {
        affine.for %j = 0 to 10 {
            %row = arith.muli %i, %k : index
            %column = arith.subi %n, %j : index
            %x = memref.load %a[%row, %column] : memref<?x50xf32>
            %data = arith.fptosi %x : f32 to i64
        }
    }
    return
}";

fn nest() -> (Ir, ScalarEvolution, memref::Load) {
    let ir: Ir = NEST.parse().unwrap();
    let scev = ScalarEvolution::new(&ir, ir.isolated_children(ir.root())[0]);
    let load = ir.walk(ir.root()).of_kind().next().unwrap();
    (ir, scev, load)
}

fn text(ir: &Ir, scev: &ScalarEvolution, expr: Expr) -> String {
    let names = ir.value_names(ir.isolated_children(ir.root())[0]);
    scev.exprs().to_text(expr, &names, &|_| "L".into())
}

#[test]
fn an_access_has_a_stride_in_each_loop() {
    let (ir, mut scev, load) = nest();
    let strides = scev.loops(&ir).into_iter().map(|id| {
        let stride = scev.stride(&ir, load.into(), id).unwrap();
        text(&ir, &scev, stride)
    });
    assert_eq!(strides.collect::<Vec<_>>(), ["(100 * %arg1)", "-1"]);
}

#[test]
fn invariance_recomputation_and_guards() {
    let (ir, mut scev, load) = nest();
    let (&[outer, inner], indices) = (&scev.loops(&ir)[..], load.indices(&ir)) else { panic!() };
    let (row, data) = (scev.evolution(&ir, indices[0]), ir.result(ir.next_op(load).unwrap(), 0));
    assert!(scev.is_invariant(row, inner) && !scev.is_invariant(row, outer));
    let (region, data) = (ir.block_region(scev.header(outer)), scev.evolution(&ir, data));
    assert!(scev.is_recomputable(&ir, row, region) && !scev.is_recomputable(&ir, data, region));

    let (n, i) = (ir.operand(scev.loop_op(outer).unwrap(), 1), ir.args(scev.header(outer))[0]);
    let [n, i, column] = [n, i, indices[1]].map(|it| scev.evolution(&ir, it));
    assert_eq!(scev.decide(&ir, IntPredicate::Uge, i, n, load.into()), Some(false));
    assert_eq!(scev.decide(&ir, IntPredicate::Sle, column, n, load.into()), Some(true));
    assert_eq!(scev.decide(&ir, IntPredicate::Sle, column, i, load.into()), None);
}

#[test]
fn the_expander_reuses_and_hoists() {
    let (mut ir, mut scev, load) = nest();
    let (row, outer) = (load.indices(&ir)[0], scev.loops(&ir)[0]);
    let evolution = scev.evolution(&ir, row);
    let step = scev.exprs_mut().step(evolution);
    let hoisted = scev.expand(&mut ir, step, Type::INDEX, load.into()).unwrap();
    assert_eq!(ir.value_block(hoisted), ir.parent_block(scev.loop_op(outer).unwrap()));
    assert_eq!(scev.expand(&mut ir, step, Type::INDEX, load.into()), Some(hoisted));

    let next = scev.exprs_mut().post_increment(evolution);
    let again = scev.expand(&mut ir, next, Type::INDEX, load.into()).unwrap();
    assert_eq!(ir.value_block(again), Some(scev.header(outer)));
    assert!(!scev.can_expand(&ir, next, scev.loop_op(outer).unwrap()));
    ir.verify().unwrap();
}

#[test]
fn values_and_loops_are_substituted() {
    let (ir, mut scev, load) = nest();
    let (row, k) = (scev.evolution(&ir, load.indices(&ir)[0]), scev.exprs_mut().int(64, 5));
    let (exprs, iteration) = (scev.exprs_mut(), k);
    let row = exprs.substitute_values(row, |_| Some(k));
    let row = exprs.substitute_loops(row, |_| Some(iteration));
    assert_eq!(exprs.as_constant(row), Some(&Int::new(64, 50)));
}

#[test]
fn answers_follow_the_ir() {
    let (mut ir, mut scev, load) = nest();
    let row = load.indices(&ir)[0];
    let before = scev.evolution(&ir, row);
    assert_eq!(text(&ir, &scev, before), "{0,+,(2 * %arg1)}<L>");
    let args = ir.args(ir.value_block(load.memref(&ir)).unwrap()).to_vec();
    ir.replace_all_uses(args[1], args[0]);
    let after = scev.evolution(&ir, row);
    assert_eq!(text(&ir, &scev, after), "{0,+,(2 * %arg0)}<L>");
}
