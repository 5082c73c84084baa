//! Scalar evolution on functions of 1,000 to 100,000 values. Equal rates mean linear time.

use std::fmt::Write;

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput};
use xopt::prelude::*;
use xopt::scev::ScalarEvolution;

const START: &str = "func.func @f(%n: index, %a: memref<?xindex>) -> index {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index\n";

/// One loop, whose body is one chain of sums and products.
fn chain(values: usize) -> String {
    let mut text =
        format!("{START}%r = scf.for %i = %c0 to %n step %c1 iter_args(%v0 = %n) -> index {{\n");
    for at in 0..values {
        let (op, other) =
            [("addi", "%i"), ("muli", "%n"), ("subi", "%c1"), ("maxsi", "%i")][at % 4];
        _ = writeln!(text, "%v{} = arith.{op} %v{at}, {other} : index", at + 1);
    }
    text + &format!("scf.yield %v{values} : index }}\nreturn %r : index }}")
}

/// Many loops, each of which starts from the result of the last. Every other one stores.
fn loops(values: usize) -> String {
    let (mut text, count) = (format!("{START}%r0 = arith.addi %n, %c1 : index\n"), values / 5);
    for at in 0..count {
        _ = writeln!(
            text,
            "%r{} = scf.for %i = %c0 to %n step %c1 iter_args(%s = %r{at}) -> index {{
               %p = arith.muli %i, %n : index
               %t = arith.addi %s, %p : index
               {}
               scf.yield %t : index }}",
            at + 1,
            ["", "memref.store %t, %a[%i] : memref<?xindex>"][at % 2],
        );
    }
    text + &format!("return %r{count} : index }}")
}

fn analyse(ir: &Ir) -> usize {
    let function = ir.isolated_children(ir.root())[0];
    let mut scev = ScalarEvolution::new(ir, function);
    let values = ir.walk(function).flat_map(|op| ir.results(op));
    values.filter_map(|value| scev.evolution(ir, value).computed()).count()
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let shapes = [
        ("chain", chain as fn(usize) -> String, ""),
        ("loops", loops, ""),
        ("blocks", loops, "convert-scf-to-cf"),
    ];
    for (shape, text, preparation) in shapes {
        let mut group = criterion.benchmark_group(format!("scev/{shape}"));
        for values in [1000, 10_000, 100_000] {
            let run = |passes: &str, ir: &mut Ir| {
                passes.parse::<Pipeline>().and_then(|it| it.run(ir)).expect("the passes succeed");
            };
            let build = || {
                let mut ir: Ir = text(values).parse().expect("it is valid");
                run(preparation, &mut ir);
                ir
            };
            group.throughput(Throughput::Elements(values as u64));
            group.bench_function(BenchmarkId::new("analyse", values), |b| {
                b.iter_batched_ref(build, |ir| analyse(ir), BatchSize::PerIteration)
            });
            for pass in ["scev-simplify", "scev-strength-reduce", "scev-raise-affine"] {
                group.bench_function(BenchmarkId::new(pass, values), |b| {
                    b.iter_batched_ref(build, |ir| run(pass, ir), BatchSize::PerIteration)
                });
            }
        }
        group.finish();
    }
    criterion.final_summary();
}
