//! The core's basic operations, on one function of integer arithmetic. Rates are in ops.

use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput};
use xopt::arith::{AddI, MulI, XOrI, constant};
use xopt::func::Func;
use xopt::ir::{ParseOptions, PrintOptions, Source};
use xopt::prelude::*;

const ROUNDS: usize = 2500;

/// A chain in which every round has something to fold and something that stays.
fn build() -> (Ir, Func) {
    let mut ir = Ir::new();
    let func = Func::define(&mut ir, "chain", &[Type::I32; 2], |ir, args| {
        let round = |value: Value, index: usize| {
            let offset = constant(ir, Type::I32, index as i64 % 3);
            let sum = AddI::build(ir, value, offset);
            let product = MulI::build(ir, sum, args[1]);
            XOrI::build(ir, product, args[0]).result(ir)
        };
        smallvec![(0..ROUNDS).fold(args[0], round)]
    });
    (ir, func)
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("core");
    let (ir, func) = build();
    let source = Source::new("chain", ir.to_string());
    group.throughput(Throughput::Elements(ir.walk(func).count() as u64));

    group.bench_function("build", |b| b.iter(build));
    group
        .bench_function("walk", |b| b.iter(|| black_box(&ir).walk(func).of_kind::<MulI>().count()));
    group.bench_function("verify", |b| b.iter(|| ir.verify().expect("it is valid")));
    group.bench_function("print", |b| b.iter(|| ir.to_text(func, &PrintOptions::default())));
    group.bench_function("parse", |b| {
        b.iter(|| Ir::parse(&source, &ParseOptions::default()).expect("it is valid"))
    });

    let mut change = |name: &str, change: &dyn Fn(&mut Ir, Func)| {
        group.bench_function(name, |b| {
            b.iter_batched_ref(build, |(ir, func)| change(ir, *func), BatchSize::LargeInput)
        });
    };
    change("replace uses", &|ir, func| {
        let args = Values::from(ir.args(ir.entry_block(func.body(ir)).expect("it has a body")));
        ir.replace_all_uses(args[0], args[1]);
    });
    change("clone", &|ir, func| _ = ir.clone_op(func, &mut Mapping::new()));
    for (name, passes) in [("fold", "canonicalize"), ("cse", "cse")] {
        let pipeline: Pipeline = passes.parse().expect("the pass exists");
        change(name, &|ir, _| pipeline.run(ir).expect("the pass succeeds"));
    }
    group.finish();
    criterion.final_summary();
}
