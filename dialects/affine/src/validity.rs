//! Which values may be the dimensions and the symbols of an affine op.

use xopt_arith::{FloorDivSI, RemSI, RemUI};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_memref::{Alloc, Dim, SubView, View, size_of, uncast};

use crate::{Apply, DelinearizeIndex, For, LinearizeIndex, Parallel, ValueMap};

/// How many values one question may lead to. This keeps the work per op constant.
pub(crate) const MAX_SEARCH: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// Neither a dimension nor a symbol.
    None,
    Dim,
    /// Every symbol may serve as a dimension too.
    Symbol,
}

/// Whether a value is the induction variable of a [`For`] or a [`Parallel`].
pub fn is_induction_var(ir: &Ir, value: Value) -> bool {
    let Definition::Argument(block, index) = ir.definition(value) else { return false };
    let owner = ir.block_owner(block);
    index == 0 && ir.is::<For>(owner) || ir.is::<Parallel>(owner)
}

/// Whether `user` may take a value as a symbol: an index that is fixed in its affine scope.
///
/// These are the values defined at the top of the scope or outside it, constants, results of pure
/// ops on symbols, and sizes of buffers that are such. The answer is no for a value that only a
/// search through more than 32 others would show to be one.
pub fn is_valid_symbol(ir: &Ir, value: Value, user: impl Into<Op>) -> bool {
    role(ir, value, user.into()) == Some(Role::Symbol)
}

/// Whether `user` may take a value as a dimension: a [symbol](is_valid_symbol), the induction variable of an
/// affine loop, or what an [`Apply`], [`LinearizeIndex`] or [`DelinearizeIndex`] makes of those.
pub fn is_valid_dim(ir: &Ir, value: Value, user: impl Into<Op>) -> bool {
    role(ir, value, user.into()) >= Some(Role::Dim)
}

/// The most that a value may be for `user`. `None` if finding out would take too long.
pub(crate) fn role(ir: &Ir, value: Value, user: Op) -> Option<Role> {
    if ir.ty(value) == Type::INDEX && is_top_level(ir, value) {
        return Some(Role::Symbol);
    }
    let scope = ir.ancestors(user).find(|&op| ir.has_trait(op, Trait::AffineScope));
    let open_scope = scope.filter(|&scope| !ir.has_trait(scope, Trait::Isolated));
    let mut next = 0;
    let mut best = Role::Symbol;
    // Each value, and whether it may be a dimension without spoiling the answer.
    let mut found: SmallVec<[(Value, bool); 8]> = smallvec![(value, true)];
    while let Some(&(value, may_be_dim)) = found.get(next) {
        next += 1;
        if ir.ty(value) != Type::INDEX {
            return Some(Role::None);
        }
        if is_top_level(ir, value) || open_scope.is_some_and(|it| !ir.is_defined_inside(value, it))
        {
            continue;
        }
        if may_be_dim && is_induction_var(ir, value) {
            best = Role::Dim;
            continue;
        }
        let Some((sources, is_affine)) = ir.defining_op(value).and_then(|op| sources(ir, op))
        else {
            return Some(Role::None);
        };
        for source in sources {
            let entry = (source, may_be_dim && is_affine);
            if !found.contains(&entry) {
                found.push(entry);
            }
            if found.len() > MAX_SEARCH {
                return None;
            }
        }
    }
    Some(best)
}

pub(crate) fn is_top_level(ir: &Ir, value: Value) -> bool {
    ir.value_block(value)
        .is_some_and(|block| ir.has_trait(ir.block_owner(block), Trait::AffineScope))
}

/// The values that must be symbols for the results of an op to be, and whether dimensions among
/// them would make dimensions.
fn sources(ir: &Ir, op: Op) -> Option<(Values, bool)> {
    if let Some(dim) = ir.cast::<Dim>(op) {
        if is_top_level(ir, dim.source(ir)) {
            return Some((Values::new(), false));
        }
        let memref = uncast(ir, dim.source(ir)).unwrap_or(dim.source(ir));
        let maker = ir.defining_op(memref)?;
        let has_sizes = ir.is::<Alloc>(maker) || ir.is::<View>(maker) || ir.is::<SubView>(maker);
        if !has_sizes {
            return None;
        }
        let size = size_of(ir, memref, dim.constant_index(ir)?)?;
        return Some((Mixed::split(&[size]).1, false));
    }
    let is_affine =
        ir.is::<Apply>(op) || ir.is::<LinearizeIndex>(op) || ir.is::<DelinearizeIndex>(op);
    // These may not be speculated, since they may divide by zero, but MLIR counts them as pure.
    let divides = ir.is::<RemSI>(op) || ir.is::<RemUI>(op) || ir.is::<FloorDivSI>(op);
    let is_extreme = ir.is::<crate::Min>(op) || ir.is::<crate::Max>(op);
    let is_pure = is_affine || is_extreme || divides || ir.is_pure(op);
    is_pure.then(|| (ir.operands(op).collect(), is_affine))
}

/// Whether the verifier lets a value play a role. What is too deep to search passes, and so
/// does an index inside an unregistered op, which may be an affine scope.
pub(crate) fn may_be(ir: &Ir, value: Value, user: Op, wanted: Role) -> bool {
    let scope = || {
        ir.ancestors(user)
            .map(|op| ir.name(op))
            .find(|name| name.may_have_trait(Trait::AffineScope))
    };
    wanted == Role::Dim && ir.ty(value) == Type::INDEX && is_induction_var(ir, value)
        || role(ir, value, user).is_none_or(|role| role >= wanted)
        || ir.ty(value) == Type::INDEX && scope().is_some_and(|name| !name.is_registered())
}

/// Checks that the operands of a map are valid dimensions and symbols for `op`.
pub(crate) fn verify_inputs(ir: &Ir, op: impl Into<Op>, inputs: &ValueMap) -> Result {
    let op = op.into();
    for (index, &value) in inputs.operands.iter().enumerate() {
        let is_dim = index < inputs.map.dims();
        let (role, noun) =
            if is_dim { (Role::Dim, "dimension id") } else { (Role::Symbol, "symbol") };
        ensure!(ir, op, may_be(ir, value, op, role), "operand cannot be used as a {noun}");
    }
    Ok(())
}
