//! Compiles `src/kernel.mlir`, and has the linker add it to the program.

use std::error::Error;
use std::path::Path;

use xopt::ir::Cpu;
use xopt::prelude::{Ir, Pipeline};

pub fn compile(object: &Path) -> Result<(), Box<dyn Error>> {
    let mut ir: Ir = include_str!("src/kernel.mlir").parse()?;
    "O3".parse::<Pipeline>()?.run(&mut ir)?;
    Ok(std::fs::write(object, xopt::codegen::object(ir, Cpu::Host)?)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let object = Path::new(&std::env::var("OUT_DIR")?).join("kernel.o");
    compile(&object)?;
    println!("cargo::rustc-link-arg={}", object.display());
    Ok(())
}
