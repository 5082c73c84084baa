//! Two jobs that compilers really do: a network is lowered to the `llvm` dialect, and a C program is cleaned up in it.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::system::{Result, find_llvm, run};

pub(crate) const LOWERING: &[&str] = &[
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--buffer-deallocation-pipeline",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
    "--canonicalize",
    "--cse",
];

pub(crate) const CLEANING: &[&str] =
    &["--inline", "--sroa", "--mem2reg", "--canonicalize", "--cse"];

/// What one layer comes to in the `llvm` dialect.
const OPS_PER_LAYER: usize = 2000;

/// A residual network on tensors. Each layer pads, convolves, normalizes, adds its input and rectifies.
pub(crate) fn network(size: usize) -> String {
    let [maps, padded] = [28, 30].map(|side| format!("tensor<1x64x{side}x{side}xf32>"));
    let (filters, channels) = ("tensor<64x64x3x3xf32>", "tensor<64xf32>");
    let layers = size.div_ceil(OPS_PER_LAYER);
    let weights = (0..layers)
        .map(|at| format!(", %w{at}: {filters}, %scale{at}: {channels}, %shift{at}: {channels}"));
    let layer = |at: usize| {
        format!(
            "  %padded{at} = tensor.pad %x{at} low[0, 0, 1, 1] high[0, 0, 1, 1] {{
  ^bb0(%n: index, %c: index, %y: index, %x: index):
    tensor.yield %zero : f32
  }} : {maps} to {padded}
  %empty{at} = tensor.empty() : {maps}
  %zeros{at} = linalg.fill ins(%zero : f32) outs(%empty{at} : {maps}) -> {maps}
  %sums{at} = linalg.conv_2d_nchw_fchw ins(%padded{at}, %w{at} : {padded}, {filters}) outs(%zeros{at} : {maps}) -> {maps}
  %x{} = linalg.generic {{indexing_maps = [#all, #channel, #channel, #all, #all],
      iterator_types = [\"parallel\", \"parallel\", \"parallel\", \"parallel\"]}}
      ins(%sums{at}, %scale{at}, %shift{at}, %x{at} : {maps}, {channels}, {channels}, {maps}) outs(%empty{at} : {maps}) {{
  ^bb0(%sum: f32, %scale: f32, %shift: f32, %input: f32, %unused: f32):
    %scaled = arith.mulf %sum, %scale : f32
    %shifted = arith.addf %scaled, %shift : f32
    %total = arith.addf %shifted, %input : f32
    %positive = arith.maximumf %total, %zero : f32
    linalg.yield %positive : f32
  }} -> {maps}\n",
            at + 1
        )
    };
    format!(
        "#all = affine_map<(n, c, y, x) -> (n, c, y, x)>
#channel = affine_map<(n, c, y, x) -> (c)>
func.func @forward(%x0: {maps}{}) -> {maps} {{
  %zero = arith.constant 0.0 : f32\n{}  return %x{layers} : {maps}\n}}\n",
        String::from_iter(weights),
        String::from_iter((0..layers).map(layer))
    )
}

/// The folder of the allocator mimalloc, which cargo has fetched for xopt's binary.
fn mimalloc() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    let metadata =
        run(cargo.args(["metadata", "--format-version=1"]).current_dir(crate::REPOSITORY))?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest = packages
        .find(|it| it["name"] == "libmimalloc-sys")
        .and_then(|it| it["manifest_path"].as_str());
    Ok(Path::new(manifest.ok_or("cargo knows of no mimalloc")?).with_file_name("mimalloc"))
}

/// All of mimalloc as one module, as clang leaves it before any pass. `None` if LLVM's tools are missing.
pub(crate) fn c_program(work: &Path) -> Result<Option<String>> {
    let Some((clang, translate)) = find_llvm("clang").zip(find_llvm("mlir-translate")) else {
        return Ok(None);
    };
    let (folder, unoptimized) = (mimalloc()?, work.join("program.ll"));
    let flags = [
        "-O0",
        "-Xclang",
        "-disable-O0-optnone",
        "-w",
        "-S",
        "-emit-llvm",
        "-Iinclude",
        "src/static.c",
        "-o",
    ];
    run(Command::new(clang).args(flags).arg(&unoptimized).current_dir(folder))?;
    run(Command::new(translate).arg("--import-llvm").arg(unoptimized)).map(Some)
}

#[test]
fn the_network_is_lowered_whole() {
    let mut ir: xopt::prelude::Ir = network(2 * OPS_PER_LAYER).parse().unwrap();
    let mut pipeline = xopt::prelude::Pipeline::new();
    for flag in LOWERING {
        let (name, options) = flag[2..].split_once('=').unwrap_or((&flag[2..], ""));
        pipeline.add(name, options).unwrap();
    }
    pipeline.run(&mut ir).unwrap();
    assert!(ir.walk(ir.root()).skip(1).all(|op| ir.name(op).dialect_name() == "llvm"));
}
