//! Each affine loop pass on a function of few and of many nests. Rates are in nests.

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput};
use xopt::prelude::*;

/// A stencil, and then a product that reads what it wrote.
const NESTS: &str = "
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      %up = affine.load %A[%i - 1, %j + 1] : memref<?x?xf64>
      affine.store %up, %A[%i, %j] : memref<?x?xf64>
      %again = affine.load %A[%i, %j] : memref<?x?xf64>
      affine.store %again, %B[%i, %j] : memref<?x?xf64>
    }
  }
  affine.for %i = 1 to %n {
    affine.for %j = 0 to %n {
      affine.for %k = 0 to %n {
        %b = affine.load %B[%i, %k] : memref<?x?xf64>
        %c = affine.load %C[%i, %j] : memref<?x?xf64>
        %d = affine.load %D[%k, %j] : memref<?x?xf64>
        %product = arith.mulf %b, %d : f64
        %sum = arith.addf %c, %product : f64
        affine.store %sum, %C[%i, %j] : memref<?x?xf64>
      }
    }
  }";

fn function(nests: usize) -> Ir {
    let buffers =
        ["A", "B", "C", "D"].map(|name| format!("%{name}: memref<?x?xf64> {{llvm.noalias}}"));
    let (args, body) = (buffers.join(", "), NESTS.repeat(nests / 2));
    let size = "%n = arith.index_cast %size : i32 to index";
    format!("func.func @f({args}, %size: i32) {{\n{size}{body}\nreturn }}").parse().unwrap()
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("loops");
    for pass in xopt::pass::Pass::all().iter().filter(|pass| pass.name.starts_with("affine-")) {
        if pass.name == "affine-print-dependences" {
            continue;
        }
        let pipeline: Pipeline = pass.name.parse().unwrap();
        for nests in [20, 200] {
            group.throughput(Throughput::Elements(nests as u64));
            group.bench_function(BenchmarkId::new(pass.name, nests), |bencher| {
                bencher.iter_batched_ref(
                    || function(nests),
                    |ir| pipeline.run(ir).unwrap(),
                    BatchSize::LargeInput,
                )
            });
        }
    }
    group.finish();
    criterion.final_summary();
}
