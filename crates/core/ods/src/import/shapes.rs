//! MLIR's traits on the shapes and elements of an op's types, which the core has no `Trait` for.
//! A dialect's own type may be shaped in C++, so these look only at builtin ones.

use xopt_ir::{Ir, Op, Result, Type, TypeKind, ensure};

use crate::hooks::Verify;

/// The check of one of those traits.
pub(super) fn check(name: &str) -> Option<Verify> {
    Some(match name {
        "SameOperandsAndResultType" => &same_type,
        "SameOperandsAndResultElementType" => &|op, ir| {
            let holds = all_alike(&all_types(op, ir), |a, b| a.element() == b.element());
            ensure!(ir, op, holds, "requires the same element type for all operands and results");
            Ok(())
        },
        "SameOperandsElementType" => &|op, ir| {
            let holds = all_alike(&ir.operand_types(op), |a, b| a.element() == b.element());
            ensure!(ir, op, holds, "requires the same element type for all operands");
            Ok(())
        },
        "SameOperandsShape" => &|op, ir| {
            let holds = all_alike(&ir.operand_types(op), Type::has_compatible_shape);
            ensure!(ir, op, holds, "requires the same shape for all operands");
            Ok(())
        },
        "SameOperandsAndResultShape" => &|op, ir| {
            let holds = all_alike(&all_types(op, ir), Type::has_compatible_shape);
            ensure!(ir, op, holds, "requires the same shape for all operands and results");
            Ok(())
        },
        "SameOperandsAndResultRank" => &|op, ir| {
            let mut ranks = all_types(op, ir).into_iter().filter_map(Type::rank);
            let first = ranks.next();
            let holds = ranks.all(|rank| Some(rank) == first);
            ensure!(ir, op, holds, "requires the same rank for all operands and results");
            Ok(())
        },
        _ => return None,
    })
}

fn all_types(op: Op, ir: &Ir) -> Vec<Type> {
    ir.operand_types(op).into_iter().chain(ir.result_types(op)).collect()
}

fn is_builtin(ty: Type) -> bool {
    !matches!(ty.kind(), TypeKind::Dialect { .. } | TypeKind::Opaque { .. })
}

fn all_alike(types: &[Type], are_alike: impl Fn(Type, Type) -> bool) -> bool {
    let mut builtin = types.iter().copied().filter(|&ty| is_builtin(ty));
    builtin.next().is_none_or(|first| builtin.all(|ty| are_alike(first, ty)))
}

/// Unlike the core's trait of this name, it lets a size be dynamic in just some of the types.
fn same_type(op: Op, ir: &Ir) -> Result {
    let types = all_types(op, ir);
    let holds = types.iter().all(|&ty| ty.element() == types[0].element())
        && all_alike(&types, Type::has_compatible_shape);
    ensure!(ir, op, holds, "requires the same type for all operands and results");
    Ok(())
}
