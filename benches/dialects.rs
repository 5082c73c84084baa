//! The main pass of each standard dialect, on many copies of a function. Rates are in ops.

use criterion::{BatchSize, Criterion, Throughput};
use xopt::prelude::*;

const COPIES: usize = 200;

/// Each dialect, its pass, and a body that gives the pass work.
const CASES: &[(&str, &str, &str)] = &[
    (
        "affine",
        "lower-affine",
        "affine.for %i = 0 to %n {
           %x = affine.load %buffer[%i floordiv 2 + 1] : memref<?xi32>
           affine.store %x, %buffer[%i] : memref<?xi32>
         }",
    ),
    (
        "arith",
        "arith-expand",
        "%up = arith.ceildivsi %a, %b : i32
         %down = arith.floordivsi %up, %b : i32
         memref.store %down, %buffer[%n] : memref<?xi32>",
    ),
    (
        "cf",
        "sccp",
        "%true = arith.constant true
         cf.cond_br %true, ^join(%true : i1), ^other
         ^other:
           %less = arith.cmpi slt, %a, %b : i32
           cf.br ^join(%less : i1)
         ^join(%holds: i1):
           cf.assert %holds, \"it holds\"",
    ),
    (
        "func",
        "inline",
        "%x = call @square(%a) : (i32) -> i32\n%y = call @square(%x) : (i32) -> i32",
    ),
    (
        "index",
        "convert-index-to-arith",
        "%sum = index.add %n, %n
         %product = index.mul %sum, %n
         memref.store %a, %buffer[%product] : memref<?xi32>",
    ),
    (
        "math",
        "canonicalize",
        "%two = arith.constant 2.0 : f64
         %root = math.sqrt %two : f64
         %whole = math.floor %root : f64
         vector.print %whole : f64",
    ),
    (
        "memref",
        "mem2reg",
        "%slot = memref.alloca() : memref<i32>
         memref.store %a, %slot[] : memref<i32>
         %x = memref.load %slot[] : memref<i32>
         memref.store %x, %buffer[%n] : memref<?xi32>",
    ),
    (
        "scf",
        "convert-scf-to-cf",
        "%less = arith.cmpi slt, %a, %b : i32
         scf.for %i = %n to %n step %n {
           scf.if %less { memref.store %a, %buffer[%i] : memref<?xi32> }
         }",
    ),
    (
        "vector",
        "canonicalize",
        "%all = vector.broadcast %a : i32 to vector<8xi32>
         %changed = vector.insert %b, %all[3] : i32 into vector<8xi32>
         %x = vector.extract %changed[3] : i32 from vector<8xi32>
         memref.store %x, %buffer[%n] : memref<?xi32>",
    ),
];

fn module(body: &str) -> Ir {
    let square = "func.func @square(%x: i32) -> i32 {
      %square = arith.muli %x, %x : i32
      return %square : i32
    }\n";
    let copy = |index| {
        format!(
            "func.func @f{index}(%a: i32, %b: i32, %n: index, %buffer: memref<?xi32>) {{\n{body}\nreturn }}\n"
        )
    };
    (square.to_string() + &String::from_iter((0..COPIES).map(copy))).parse().expect("it is valid")
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("dialects");
    for (dialect, pass, body) in CASES {
        let (pipeline, mut ir) = (pass.parse::<Pipeline>().expect("it exists"), module(body));
        group.throughput(Throughput::Elements(ir.walk(ir.root()).count() as u64));
        let (run, before) = (|ir: &mut Ir| pipeline.run(ir).expect("it succeeds"), ir.revision());
        run(&mut ir);
        assert!(ir.revision() != before, "{pass} has nothing to do");
        group.bench_function(format!("{dialect}/{pass}"), |bencher| {
            bencher.iter_batched_ref(|| module(body), run, BatchSize::LargeInput)
        });
    }
    group.finish();
    criterion.final_summary();
}
