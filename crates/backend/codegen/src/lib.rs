//! Machine code for a module, with no LLVM: `--emit=object`, `--emit=asm`, and what the JIT loads.
//!
//! Each function goes to xopt's own x86-64 back end, which has wide vectors, if that covers all its ops. Any other
//! goes to Cranelift. Both follow the C calling convention, so they can call each other.
//!
//! ```
//! # #[cfg(target_arch = "x86_64")] {
//! let ir = "func.func @same(%x: i32) -> i32 { return %x : i32 }".parse()?;
//! let object = xopt_codegen::object(ir, xopt_ir::Cpu::X86V3)?;
//! assert!(object.starts_with(b"\x7fELF"));
//! # }
//! # Ok::<(), xopt_ir::Diagnostic>(())
//! ```

mod compile;
mod compiled;
mod cranelift;
mod elf;
mod expand;
mod image;
mod listing;
mod target;
mod unwind;

use xopt_ir::prelude::*;
use xopt_ir::{Cpu, Emitter, Workers};
use xopt_native::{Bounds, Options};

#[doc(hidden)]
pub use {
    compile::compile,
    compiled::{Compiled, Relocation},
    image::Image,
    target::Target,
    xopt_x86::Reference,
};

fn compile_module(ir: &mut Ir, cpu: Cpu) -> Result<Vec<Compiled>> {
    let target = Target::for_object(cpu).map_err(|why| xopt_native::refusal(ir, ir.root(), why))?;
    xopt_native::lower(ir, &Options::for_machine_code(Bounds::Trusted))?;
    compile(ir, &target)
}

/// Lowers a module, which must verify, and makes a position-independent ELF object of it, for x86-64.
pub fn object(mut ir: Ir, cpu: Cpu) -> Result<Vec<u8>> {
    Workers::enter(move || {
        let functions = compile_module(&mut ir, cpu)?;
        elf::write(&ir, &functions)
    })
}

/// The instructions that [`object()`] has, in Intel's syntax, with the source line of each.
pub fn assembly(mut ir: Ir, cpu: Cpu) -> Result<String> {
    Workers::enter(move || {
        let functions = compile_module(&mut ir, cpu)?;
        Ok(functions.iter().map(|function| listing::function(&ir, function)).collect())
    })
}

xopt_ir::register!(Emitter::binary("object", |ir, options, out| Ok(
    out.write_all(&object(std::mem::take(ir), options.cpu)?)
)));
xopt_ir::register!(Emitter::binary("asm", |ir, options, out| Ok(
    out.write_all(assembly(std::mem::take(ir), options.cpu)?.as_bytes())
)));
