//! The interpreter's ops per second on a scalar loop, and the time that native code takes to make.

use criterion::{BatchSize, Criterion, Throughput};
use xopt::interp::Limits;
use xopt::jit::Jit;
use xopt::prelude::*;

const ITERATIONS: u64 = 100_000;
const OPS_PER_ITERATION: u64 = 8;
const FUNCTIONS: usize = 50;

const HASH: &str = "func.func @hash(%count: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %prime = arith.constant 1099511628211 : i64
  %last = scf.for %i = %zero to %count step %one iter_args(%hash = %one) -> i64 : i64 {
    %mixed = arith.xori %hash, %i : i64
    %product = arith.muli %mixed, %prime : i64
    %half = arith.shrui %product, %one : i64
    %is_less = arith.cmpi slt, %half, %hash : i64
    %chosen = arith.select %is_less, %half, %product : i64
    %sum = arith.addi %chosen, %i : i64
    %next = arith.subi %sum, %one : i64
    scf.yield %next : i64
  }
  return %last : i64
}";

const PRODUCT: &str =
    "func.func @NAME(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  affine.for %i = 0 to 64 {
    affine.for %k = 0 to 64 {
      affine.for %j = 0 to 64 {
        %x = affine.load %a[%i, %k] : memref<64x64xf32>
        %y = affine.load %b[%k, %j] : memref<64x64xf32>
        %old = affine.load %c[%i, %j] : memref<64x64xf32>
        %term = arith.mulf %x, %y : f32
        %new = arith.addf %old, %term : f32
        affine.store %new, %c[%i, %j] : memref<64x64xf32>
      }
    }
  }
  return
}
";

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("engines");
    let parse = |text: &str| text.parse::<Ir>().expect("it is valid");

    let (ir, args) = (parse(HASH), [Attr::from_i64(Type::I64, ITERATIONS as i64)]);
    group.throughput(Throughput::Elements(ITERATIONS * OPS_PER_ITERATION));
    group.bench_function("interpret ops", |b| {
        b.iter(|| {
            xopt::interp::run(&ir, "hash", &args, Limits::default(), &mut std::io::sink())
                .expect("it runs")
        })
    });

    let products: String =
        (0..FUNCTIONS).map(|it| PRODUCT.replace("NAME", &format!("product{it}"))).collect();
    group.throughput(Throughput::Elements(FUNCTIONS as u64));
    group.bench_function("compile functions", |b| {
        b.iter_batched(
            || parse(&products),
            |ir| Jit::new(ir).expect("it compiles"),
            BatchSize::LargeInput,
        )
    });
    group.bench_function("emit functions", |b| {
        b.iter_batched(
            || parse(&products),
            |ir| xopt::llvm::emit(ir).expect("it lowers"),
            BatchSize::LargeInput,
        )
    });
    group.finish();
    criterion.final_summary();
}
