//! Definitions, patterns and passes that are made at run time, with no macro.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use xopt::ir::define::{Arity, Constraint, Entry, Field, Hook, OpDef, keep};
use xopt::ir::{Dialect, Dialects, ParseOptions, Pattern, Source};
use xopt::pass::{Pass, RunOptions};
use xopt::prelude::*;

use crate::assert_says;

/// A dialect whose one op takes integers of up to `max_width` bits, and undoes itself.
fn dialects(max_width: u32) -> Dialects {
    let constraint =
        Constraint::new("a narrow integer", move |ty| ty.is_int() && ty.width() <= Some(max_width));
    let field = |name| keep([Field { name, arity: Arity::One, constraint }]);
    let mut def = OpDef::new("late.flip", module_path!());
    def.traits = Trait::Pure as u32 | Trait::SameOperandsAndResultType as u32;
    def.operands = field("input");
    def.results = field("result");
    def.format = Some("$input attr-dict `:` type($result)");
    def.verify = Some(keep(move |op, ir: &Ir| {
        ensure!(ir, op, ir.attr(op, "bad").is_none(), "is bad at up to {max_width} bits");
        Ok(())
    }));
    let undo = |op: Op, ir: &mut Ir| {
        let inner = ir.defining_op(ir.operand(op, 0)).filter(|&it| ir.name(it) == ir.name(op))?;
        Some(ir.replace_op(op, ir.operand(inner, 0)))
    };
    def.hooks = keep([Hook::Canonicalize(Pattern::new("undo", keep(undo)))]);
    let dialect = keep(Dialect::new("late", module_path!()));
    Dialects::linked().with([Entry::Dialect(dialect), Entry::Op(keep(def))]).unwrap()
}

fn read(dialects: &Dialects, text: &str) -> Result<Ir> {
    let mut options = ParseOptions::default();
    options.dialects = dialects.clone();
    let ir = Ir::parse(&Source::new("late.mlir", text), &options)?;
    ir.verify().map(|()| ir)
}

const TWICE: &str = "func.func @f(%x: i16) -> i16 {
  %0 = late.flip %x : i16
  %1 = late.flip %0 : i16
  return %1 : i16
}";

#[test]
fn an_op_is_defined_parsed_verified_and_rewritten() {
    let known = dialects(16);
    let mut ir = read(&known, TWICE).unwrap();
    assert_says(&ir.to_string(), &["%1 = late.flip %0 : i16"]);
    "canonicalize".parse::<Pipeline>().unwrap().run(&mut ir).unwrap();
    assert!(!ir.to_string().contains("late.flip"), "{ir}");

    let bad = read(&known, &TWICE.replace("%x :", "%x {bad} :")).unwrap_err();
    assert_says(
        &bad.to_string(),
        &["late.mlir:2:8: error: 'late.flip' op is bad at up to 16 bits"],
    );
}

#[test]
fn a_definition_is_reloaded_and_stays_out_of_other_sets() {
    let old = read(&dialects(16), TWICE).unwrap();
    let narrower = read(&dialects(8), TWICE).unwrap_err();
    assert_says(&narrower.to_string(), &["operand #0 must be a narrow integer"]);
    old.verify().unwrap();
    assert_says(&TWICE.parse::<Ir>().unwrap_err().to_string(), &["'late.flip' is unknown"]);
}

#[test]
fn a_taken_name_and_a_wrong_format_are_errors() {
    let add = |def| Dialects::linked().with([Entry::Op(keep(def))]).unwrap_err().to_string();
    assert_says(&add(OpDef::new("arith.addi", "here")), &["'arith.addi' is defined twice"]);
    let mut def = OpDef::new("late.odd", "here");
    def.format = Some("$nothing attr-dict");
    assert_says(&add(def), &["the format of 'late.odd' is wrong"]);
}

#[test]
fn a_pipeline_takes_a_closure_and_stops_once_it_is_cancelled() {
    let cancel = Arc::new(AtomicBool::new(false));
    let flag = cancel.clone();
    let give_up = move |root: Op, ir: &mut Ir, _: &mut PassCx<'_>| {
        ir.set_attr(root, "late.seen", Attr::UNIT);
        flag.store(true, Ordering::Relaxed);
        Ok(())
    };
    let mut pipeline = Pipeline::new();
    pipeline.add_pass(keep(Pass::new("give-up", keep(give_up))), "").unwrap();
    pipeline.add("canonicalize", "").unwrap();

    let mut ir = read(&dialects(16), TWICE).unwrap();
    let mut options = RunOptions::default();
    options.cancel = Some(&cancel);
    let error = pipeline.run_with(&mut ir, options).unwrap_err();
    assert_eq!(error.to_string(), "error: the run was cancelled\n");
    assert_says(&ir.to_string(), &["late.seen", "late.flip"]);

    pipeline.run(&mut ir).unwrap();
    assert!(!ir.to_string().contains("late.flip"), "the flag belongs to one run");
}
