//! The `cf` dialect: branches between the blocks of a region, and assertions.
//!
//! ```
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! let holds = xopt_arith::constant(&mut ir, Type::I1, 1);
//! xopt_cf::Assert::build(&mut ir, holds, "it cannot fail".into());
//! assert!(ir.to_string().contains(r#"cf.assert %true, "it cannot fail""#));
//! ```

mod branch;
mod execute;
mod simplify;
mod switch;

pub use branch::{Br, CondBr};
pub use switch::{Case, Switch};

use xopt_ir::prelude::*;
use xopt_ir::{Conditional, Effect, EffectKind, Effects, Guard, Guarded, MemoryEffects};

dialect!(name = "cf", constant = xopt_arith::materialize);

/// Stops the program with a message unless a condition holds: `cf.assert %ok, "why"`.
#[op(name = "cf.assert", format = "$arg `,` $msg attr-dict")]
pub struct Assert {
    #[name = "arg"]
    condition: Operand<I1>,
    msg: Ident,
}

#[interface]
impl MemoryEffects for Assert {
    fn effects(&self, _: &Ir) -> Effects {
        smallvec![Effect::anywhere(EffectKind::Write)]
    }
}

#[interface]
impl Conditional for Assert {
    fn guards(&self, ir: &Ir) -> SmallVec<[Guard; 2]> {
        smallvec![Guard { condition: self.condition(ir), holds: true, guarded: Guarded::After }]
    }
}

/// An assertion that holds says nothing.
#[pattern(canonicalize)]
fn assert_true(op: Assert, ir: &mut Ir) -> Option<Rewritten> {
    ir.const_int(op.condition(ir)).filter(Int::is_one)?;
    Some(ir.erase_op(op))
}
