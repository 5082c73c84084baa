//! The pass manager and the rewrite driver, with passes and patterns that misbehave.

use std::sync::mpsc;

use xopt_ir::prelude::*;
use xopt_ir::{ParseOptions, Severity, Source, Workers};
use xopt_pass::prelude::*;
use xopt_pass::{Analysis, IntRange, Pipeline};

fn parse(text: &str) -> Ir {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    Ir::parse(&Source::new("test", text), &options).unwrap()
}

fn run(ir: &mut Ir, pipeline: &str) -> Result {
    pipeline.parse::<Pipeline>()?.run(ir)
}

struct OpCount(usize);

impl Analysis for OpCount {
    fn compute(ir: &Ir) -> OpCount {
        OpCount(ir.walk(ir.root()).count())
    }
}

/// Remarks on the op count, and on whether it came from the cache.
#[pass(name = "report", per_scope)]
fn report(op: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let count = cx.analysis::<OpCount>(ir);
    let text = format!("{} {}", count.0, std::rc::Rc::weak_count(&count));
    std::mem::forget(std::rc::Rc::downgrade(&count));
    ir.emit(Diagnostic::new(Severity::Remark, ir.loc(op), text));
    Ok(())
}

/// Adds an op.
#[pass(name = "grow")]
fn grow(
    module: xopt_ir::Module,
    ir: &mut Ir,
    _: &mut PassCx,
    /** Its name. */
    name: String,
) -> Result {
    ir.at(Point::End(module.body(ir)), |ir| ir.build(&mut OpState::new(OpName::new(name))));
    Ok(())
}

fn remarks(text: &str, pipeline: &str) -> Vec<String> {
    let (mut ir, (sender, received)) = (parse(text), mpsc::channel());
    ir.set_diagnostic_handler(move |remark| {
        sender.send(remark.messages()[0].text.clone()).unwrap()
    });
    Workers::new(4).run(|| run(&mut ir, pipeline)).unwrap();
    received.try_iter().collect()
}

#[test]
fn an_analysis_is_kept_until_the_ir_changes() {
    assert_eq!(remarks("", "report,cse,report,grow{name=t.op},report"), ["1 0", "1 1", "2 0"]);
}

#[test]
fn remarks_arrive_in_the_order_of_the_functions() {
    let text: String = (0..50)
        .map(|ops| format!("module {{ {} }}", r#""t.op"() : () -> () "#.repeat(ops)))
        .collect();
    assert_eq!(
        remarks(&text, "builtin.module(any(report))"),
        Vec::from_iter((1..=50).map(|count| format!("{count} 0")))
    );
}

#[test]
fn a_pass_that_breaks_the_ir_is_named() {
    let error = run(&mut Ir::new(), "grow{name=builtin.unrealized_conversion_cast}")
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("at least one result")
            && error.contains("the pass 'grow' left this IR invalid"),
        "{error}"
    );
}

#[pattern]
fn mark(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    ir.attr(op, "t.mark").is_none().then(|| ir.set_attr(op, "t.mark", true)).map(|()| Rewritten)
}

#[pattern]
fn unmark(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    ir.remove_attr(op, "t.mark").map(|_| Rewritten)
}

#[test]
fn patterns_that_undo_each_other_are_named() {
    let mut ir = parse(r#""t.op"() : () -> ()"#);
    let root = ir.root();
    assert!(Rewrite::new(&[mark]).run(&mut ir, root).unwrap());
    let error = Rewrite::new(&[mark, unmark]).run(&mut ir, root).unwrap_err().to_string();
    assert!(error.contains("without end, by manager::mark and manager::unmark"), "{error}");
}

#[test]
fn ranges_hold_the_values_that_they_should() {
    let mut rng = fastrand::Rng::with_seed(9);
    for _ in 0..2000 {
        let [(a, in_a), (b, in_b)] = [(); 2].map(|()| {
            let sign = if rng.bool() { Sign::Signed } else { Sign::Unsigned };
            let [x, y] = [(); 2].map(|()| Int::new(4, rng.i64(..)));
            let (min, max) = (x.min(&y, sign), x.max(&y, sign));
            (IntRange::new(min.clone(), max.clone(), sign), move |v: &Int| {
                min.compare(v, sign).is_le() && v.compare(&max, sign).is_le()
            })
        });
        for value in (0..16).map(|bits| Int::new(4, bits)) {
            assert_eq!(a.contains(&value), in_a(&value));
            assert!(a.union(&b).contains(&value) || !(in_a(&value) || in_b(&value)));
            assert!(a.intersection(&b).contains(&value) || !(in_a(&value) && in_b(&value)));
        }
    }
}
