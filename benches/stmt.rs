//! `--stmt-simplify` on runs of 1,000 to 100,000 lets or assertions. Equal rates mean linear time.
//!
//! With `XOPT_STMT_FILE` set, it also times that file, leaving out the reading.

use criterion::{BatchSize, BenchmarkGroup, Criterion, Throughput, measurement::WallTime};
use xopt::ir::Source;
use xopt::prelude::*;

/// Each value is made of the last.
fn lets(count: usize) -> String {
    let line = |at: usize| match at % 4 {
        0 => format!("let v{} = v{at} + (x*{at})\n", at + 1),
        1 => format!("let v{} = min(v{at}, y + {at})\n", at + 1),
        2 => format!("let v{} = (v{at} + 3)/4\n", at + 1),
        _ => format!("let v{} = max(v{at} - x, 0)\n", at + 1),
    };
    (0..count).map(line).collect::<String>() + &format!("out[0] = v{count}\n")
}

/// Each relates a new value to the last, and every other one follows from those before it.
fn assertions(count: usize) -> String {
    let pair = |at: usize| {
        let next = at + 1;
        format!(
            "let v{next} = (int32)in[{at}]
             assert(v{at} < min(v{next}, limit), fail({at}))
             assert(v{at} <= v{next}, fail({at}))\n"
        )
    };
    (0..count / 2).map(pair).collect()
}

fn measure(group: &mut BenchmarkGroup<WallTime>, name: &str, text: String) {
    let source = Source::new("bench.stmt", text);
    let pipeline: Pipeline = "stmt-simplify".parse().expect("the pass exists");
    let read = || xopt::stmt::read(&source).expect("it is valid");
    let simplify = |ir: &mut Ir| pipeline.run(ir).expect("the pass succeeds");
    group.bench_function(name, |b| b.iter_batched_ref(read, simplify, BatchSize::PerIteration));
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for (shape, text) in [("lets", lets as fn(usize) -> String), ("assertions", assertions)] {
        let mut group = criterion.benchmark_group(format!("stmt/{shape}"));
        for count in [1000, 10_000, 100_000] {
            measure(
                group.throughput(Throughput::Elements(count as u64)),
                &count.to_string(),
                text(count),
            );
        }
    }
    if let Some(path) = std::env::var_os("XOPT_STMT_FILE") {
        let text = std::fs::read_to_string(path).expect("the file can be read");
        measure(&mut criterion.benchmark_group("stmt"), "file", text);
    }
    criterion.final_summary();
}
