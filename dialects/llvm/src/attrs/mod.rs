//! The attributes, apart from enums.

/// Attributes that are written as `<key = value, ...>`, and printed through an alias if they give its name.
macro_rules! records {
    ($($(#[$doc:meta])* $attr:ident = $name:literal $(as $alias:literal)? { $($fields:tt)* })*) => {$(
        $(#[$doc])*
        #[attribute(name = $name, format = "`<` struct(params) `>`" $(, alias = |_| Some($alias))?)]
        pub struct $attr { $($fields)* }
    )*};
}

mod aliasing;
mod debug;
mod loops;
mod stored;
mod target;

pub use aliasing::*;
pub use debug::*;
pub use loops::*;
pub use target::*;

use xopt_ir::prelude::*;

use crate::ModRef;
use crate::properties::{IntegerAttr, U64};

/// The value of `llvm.mlir.undef`.
#[attribute(name = "llvm.undef")]
pub struct UndefAttr {}

/// The value of `llvm.mlir.poison`.
#[attribute(name = "llvm.poison")]
pub struct PoisonAttr {}

/// The value of `llvm.mlir.zero`.
#[attribute(name = "llvm.zero")]
pub struct ZeroAttr {}

/// The value of `llvm.dso_local_equivalent`.
#[attribute(name = "llvm.dso_local_equivalent", format = "$sym")]
pub struct DsoLocalAttr {
    sym: SymbolRef,
}

/// An address space, as the memory space of a type.
#[attribute(name = "llvm.address_space")]
pub struct AddressSpace {
    space: u32,
}

/// Memory that the threads of a workgroup share.
#[attribute(name = "llvm.mlir.workgroup_attribution")]
pub struct WorkgroupAttribution {
    num_elements: IntegerAttr,
    element_type: Type,
}

records! {
    /// Marks a block, so that its address can be taken.
    BlockTagAttr = "llvm.blocktag" { id: u32 }
    /// The address of a marked block.
    BlockAddressAttr = "llvm.blockaddress" { function: SymbolRef, tag: BlockTagAttr }
    /// How many bytes can be read through a pointer.
    Dereferenceable = "llvm.dereferenceable" { bytes: U64, #[name = "mayBeNull"] may_be_null: Defaulted<bool> }
    /// What a function may do to each kind of memory.
    MemoryEffectsAttr = "llvm.memory_effects" {
        other: ModRef,
        #[name = "argMem"] arguments: ModRef,
        #[name = "inaccessibleMem"] inaccessible: ModRef,
        #[name = "errnoMem"] errno: ModRef,
        #[name = "targetMem0"] target0: ModRef,
        #[name = "targetMem1"] target1: ModRef,
    }
    /// The bounds of `vscale` in a function.
    VScaleRange = "llvm.vscale_range" { #[name = "minRange"] min: IntegerAttr, #[name = "maxRange"] max: IntegerAttr }
    /// The type that an OpenCL kernel mostly computes in.
    VecTypeHint = "llvm.vec_type_hint" { hint: Type, is_signed: Defaulted<bool> }
}

/// The integers from `lower` up to `upper`, which is left out: `#llvm.constant_range<i32, 0, 12>`.
#[attribute(name = "llvm.constant_range", format = "`<` custom<Bounds>($lower, $upper) `>`")]
pub struct ConstantRange {
    lower: IntegerAttr,
    upper: IntegerAttr,
}

struct Bounds;

impl Bounds {
    fn parse(p: &mut Parser) -> Result<(Attr, Attr)> {
        let loc = p.loc();
        let ty = p.ty()?;
        if !ty.is_int() {
            return Err(p.error_at(loc, format_args!("expected an integer type, but found '{ty}'")));
        }
        let mut bound = || {
            p.expect(",")?;
            let loc = p.loc();
            let bound = p.attr_of(ty)?;
            IntegerAttr::from_attr(bound).ok_or_else(|| p.error_at(loc, "expected integer value"))
        };
        Ok((bound()?, bound()?))
    }

    fn print(p: &mut Printer, lower: Attr, upper: Attr) {
        p.ty(lower.ty().unwrap_or(Type::I64));
        for bound in [lower, upper].into_iter().filter_map(Attr::as_int) {
            p.text(", ").display(bound);
        }
    }
}
