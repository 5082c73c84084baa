//! Runs a straight-line function with each op's `eval`.

use std::collections::HashMap;
use std::fmt;

use xopt_func::{Func, Return};
use xopt_ir::prelude::*;
use xopt_pass::Pipeline;

pub(crate) struct Program {
    ir: Ir,
    body: Block,
}

impl Program {
    pub(crate) fn parse(text: &str) -> Program {
        Program::new(text.parse().unwrap_or_else(|fault| panic!("{fault}\n{text}")))
    }

    fn new(ir: Ir) -> Program {
        let func: Func = ir.walk(ir.root()).of_kind().next().unwrap();
        Program { body: ir.entry_block(ir.region(func, 0)).unwrap(), ir }
    }

    pub(crate) fn after(&self, passes: &str) -> Program {
        let mut ir = Program::parse(&self.to_string()).ir;
        let pipeline: Pipeline = format!("builtin.module({passes})").parse().unwrap();
        pipeline.run(&mut ir).unwrap_or_else(|fault| panic!("{fault}\n{self}"));
        Program::new(ir)
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = Type> {
        self.ir.args(self.body).iter().map(|&arg| self.ir.ty(arg))
    }

    fn run(&self, inputs: &[Scalar]) -> Result<Vec<Scalar>, Undefined> {
        let ir = &self.ir;
        let mut values: HashMap<Value, Scalar> =
            ir.args(self.body).iter().copied().zip(inputs.iter().cloned()).collect();
        for op in ir.ops(self.body) {
            let operands: Vec<Scalar> = ir.operands(op).map(|it| values[&it].clone()).collect();
            if ir.is::<Return>(op) {
                return Ok(operands);
            }
            let results = match ir.constant(ir.result(op, 0)) {
                Some(constant) => smallvec![constant.as_splat().unwrap_or(Scalar::Poison)],
                None => ir.evaluate(op, &operands).unwrap()?,
            };
            values.extend(ir.results(op).zip(results));
        }
        unreachable!("a function ends in a return")
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ir.fmt(f)
    }
}

#[track_caller]
pub(crate) fn assert_refines(before: &Program, after: &Program, inputs: &[Scalar]) {
    let Ok(old) = before.run(inputs) else { return };
    let new = after.run(inputs);
    let allowed = |pair: (&Scalar, &Scalar)| match pair {
        (Scalar::Poison, _) => true,
        (Scalar::Float(a), Scalar::Float(b)) if a.is_nan() => b.is_nan(),
        (a, b) => a == b,
    };
    assert!(
        new.as_ref().is_ok_and(|new| old.iter().zip(new).all(allowed)),
        "on {inputs:?}, {old:?} became {new:?}\n{before}{after}"
    );
}
