//! A perceptron under `-O3 --fast-math`, with its weights as constants and as arguments.

#![allow(missing_docs, unsafe_code)]

use std::fmt::Write;

use criterion::{Criterion, criterion_group, criterion_main};
use xopt::ir::{Resource, Workers};
use xopt::jit::{Arg, Jit};
use xopt::prelude::*;

const BATCH: usize = 32;
const WIDTHS: [usize; 4] = [512, 1024, 512, 32];

fn numbers(count: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| rng.f32() / 16.0 - 0.03).collect()
}

fn perceptron(has_constants: bool) -> Result<Jit> {
    let (mut params, mut body) = (String::new(), String::new());
    for (layer, &[from, to]) in WIDTHS.array_windows().enumerate() {
        let [input, output] = [from, to].map(|width| format!("tensor<{BATCH}x{width}xf32>"));
        let [stored, turned] =
            [[to, from], [from, to]].map(|[rows, columns]| format!("tensor<{rows}x{columns}xf32>"));
        _ = if has_constants {
            writeln!(body, "%w{layer} = arith.constant dense_resource<w{layer}> : {stored}")
        } else {
            write!(params, ", %w{layer}: {stored}")
        };
        _ = writeln!(
            body,
            "%room{layer} = tensor.empty() : {turned}
            %t{layer} = linalg.transpose ins(%w{layer} : {stored}) outs(%room{layer} : {turned}) permutation = [1, 0]
            %empty{layer} = tensor.empty() : {output}
            %zeros{layer} = linalg.fill ins(%zero : f32) outs(%empty{layer} : {output}) -> {output}
            %sum{layer} = linalg.matmul ins(%x{layer}, %t{layer} : {input}, {turned}) outs(%zeros{layer} : {output}) -> {output}
            %x{} = math.absf %sum{layer} : {output}",
            layer + 1
        );
    }
    let [input, output] = [0, 3].map(|layer| format!("tensor<{BATCH}x{}xf32>", WIDTHS[layer]));
    let text = format!(
        "func.func @forward(%x0: {input}{params}) -> {output} {{\n%zero = arith.constant 0.0 : f32\n{body} return %x3 : {output} }}"
    );
    let mut ir: Ir = text.parse()?;
    for (layer, &[from, to]) in WIDTHS.array_windows().enumerate() {
        let bytes =
            Vec::from_iter(numbers(from * to).into_iter().flat_map(f32::to_le_bytes)).into();
        ir.set_resource(Ident::new(format!("w{layer}")), Resource::Blob { alignment: 4, bytes });
    }
    "fast-math,O3".parse::<Pipeline>()?.run(&mut ir)?;
    Jit::new(ir)
}

fn weights(criterion: &mut Criterion) {
    let sizes = WIDTHS.array_windows().map(|&[from, to]| from * to);
    let mut arrays = Vec::from_iter([BATCH * WIDTHS[0]].into_iter().chain(sizes).map(numbers));
    for (name, count) in [("perceptron/constants", 1), ("perceptron/arguments", arrays.len())] {
        let jit = perceptron(count == 1).expect("it compiles");
        criterion.bench_function(name, |bencher| {
            // From outside, each call would wake a worker, which takes a good part of so short a time.
            Workers::enter(|| {
                bencher.iter(|| {
                    let args = arrays[..count].iter_mut().map(|it| Arg::from(it.as_mut_slice()));
                    // SAFETY: there is one call at a time.
                    unsafe { jit.call("forward", args, &mut std::io::sink()) }.expect("it runs")
                })
            })
        });
    }
}

criterion_group!(benches, weights);
criterion_main!(benches);
