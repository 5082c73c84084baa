//! What code is made for.

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use xopt_ir::Cpu;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::Linkage;
use xopt_x86::{Level, Reference};

const SETTINGS: &[(&str, &str)] = &[
    ("opt_level", "speed"),
    ("use_colocated_libcalls", "false"),
    ("enable_llvm_abi_extensions", "true"),
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
    ("preserve_frame_pointers", "true"),
    ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
];

/// A processor, and a way to refer to symbols.
pub struct Target {
    pub(crate) isa: OwnedTargetIsa,
    /// `None` if all goes to Cranelift.
    pub(crate) level: Option<Level>,
    pub(crate) is_object: bool,
}

impl Target {
    fn new(cpu: Cpu, is_object: bool) -> Result<Target, Box<dyn std::error::Error>> {
        let mut flags = settings::builder();
        for (name, value) in SETTINGS {
            flags.set(name, value)?;
        }
        flags.set("is_pic", &is_object.to_string())?;
        let builder = if cpu == Cpu::Host {
            cranelift_native::builder()?
        } else {
            let mut builder = isa::lookup_by_name("x86_64-unknown-linux-gnu")?;
            builder.enable(cpu.name())?;
            builder
        };
        let isa = builder.finish(settings::Flags::new(flags))?;
        if isa.pointer_bits() != 64 || cfg!(target_endian = "big") {
            return Err("it needs a little-endian machine with 64-bit addresses".into());
        }
        Ok(Target { isa, level: Level::of(cpu), is_object })
    }

    pub(crate) fn for_object(cpu: Cpu) -> Result<Target, String> {
        if !cfg!(target_arch = "x86_64") {
            return Err("objects are only written on x86-64".into());
        }
        Target::new(cpu, true).map_err(|fault| fault.to_string())
    }

    /// For code that runs in this process, and has the full address of each symbol.
    pub fn in_process(cpu: Cpu) -> Result<Target, String> {
        if !cpu.runs_here() {
            return Err(format!("this machine lacks instructions of {}", cpu.name()));
        }
        Target::new(cpu, false).map_err(|fault| fault.to_string())
    }

    pub(crate) fn reach(&self, ir: &Ir, name: Ident) -> Reference {
        match ir.symbol_in(ir.root(), name) {
            _ if !self.is_object => Reference::Absolute,
            Some(symbol) if is_local(ir, symbol) => Reference::Relative,
            _ => Reference::Got,
        }
    }
}

pub(crate) fn linkage(ir: &Ir, symbol: Op) -> Linkage {
    ir.attr(symbol, "linkage").and_then(Linkage::from_attr).unwrap_or(Linkage::External)
}

/// Whether no other module sees a symbol.
pub(crate) fn is_local(ir: &Ir, symbol: Op) -> bool {
    matches!(linkage(ir, symbol), Linkage::Private | Linkage::Internal)
}
