//! Sums of products of indices, as `affine.apply` ops.

use xopt_affine::{Apply, ValueMap, is_valid_dim, is_valid_symbol, simplified};
use xopt_arith::Builder;
use xopt_ir::Mixed;
use xopt_ir::prelude::*;

/// Builds the value of a map with one result at the cursor, unless a constant or an operand is that.
pub(crate) fn apply(ir: &mut Ir, user: Op, mut formula: ValueMap) -> Mixed {
    while let Some(simpler) = simplified(&formula, ir, user) {
        formula = simpler;
    }
    match (formula.map.as_constant(), formula.as_value()) {
        (Some(constant), _) if constant != DYNAMIC => Mixed::Constant(constant),
        (_, Some(value)) => Mixed::Value(value),
        _ => Mixed::Value(Apply::build(ir, formula.map, &formula.operands).result(ir)),
    }
}

/// The sum of the products of some lists of factors, built at the cursor, which is near `user`.
pub(crate) fn sum_of_products(ir: &mut Ir, user: Op, terms: &[&[Mixed]]) -> Mixed {
    let mut dims = Values::new();
    let mut symbols = Values::new();
    let mut sum = AffineExpr::constant(0);
    for &term in terms {
        let is_dim =
            |ir: &Ir, value| is_valid_dim(ir, value, user) && !is_valid_symbol(ir, value, user);
        let mut factors = term.to_vec();
        // The product of two dimensions is not affine.
        if term.iter().filter(|it| matches!(**it, Mixed::Value(value) if is_dim(ir, value))).count()
            > 1
        {
            let b = Builder::new(ir);
            factors = vec![term.iter().fold(Mixed::Constant(1), |all, &next| b.product(all, next))];
        }
        let mut product = AffineExpr::constant(1);
        for factor in factors {
            let expr = match factor {
                Mixed::Constant(constant) => AffineExpr::constant(constant),
                Mixed::Value(value) if is_dim(ir, value) => {
                    dims.push(value);
                    AffineExpr::dim(dims.len() - 1)
                }
                Mixed::Value(value) => {
                    symbols.push(value);
                    AffineExpr::symbol(symbols.len() - 1)
                }
            };
            product = product * expr;
        }
        sum = sum + product;
    }
    let map = AffineMap::new(dims.len(), symbols.len(), &[sum]);
    apply(ir, user, ValueMap::new(map, &[dims, symbols].concat()))
}

pub(crate) fn product(ir: &mut Ir, user: Op, factors: &[Mixed]) -> Mixed {
    sum_of_products(ir, user, &[factors])
}
