//! Ops that compute one index from a map: its result, or the least or greatest of several.

use xopt_ir::Speculation;
use xopt_ir::prelude::*;

use crate::ValueMap;
use crate::simplify::{
    COMPOSED_SIZE, Inputs, MinMax, flatten, producer, simplified, simplified_min_max,
};
use crate::validity::{Role, role};
use crate::value_map::{is_total, parse_attribute, parse_inputs, print_applied};

macro_rules! map_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $verify:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(NoMemoryEffect),
            parse = |p, op| parse_map_op(p, op, $op::name()),
            print = print_map_op,
            verify = $verify
        )]
        pub struct $op {
            map: AffineMap,
            map_operands: Operands<Index>,
            result: Output<Index>,
        }

        impl $op {
            /// Its map and operands.
            pub fn value_map(self, ir: &Ir) -> ValueMap {
                ValueMap { map: self.map(ir), operands: self.map_operands(ir) }
            }
        }

        #[interface]
        impl Speculation for $op {
            fn is_speculatable(&self, ir: &Ir) -> bool {
                is_total(self.map(ir))
            }
        }
    )*};
}

map_ops! {
    /// The one result of a map: `%k = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%i)[%n]`.
    Apply = "affine.apply", verify_apply;
    /// The least result of a map: `%k = affine.min affine_map<(d0) -> (d0, 8)>(%i)`.
    Min = "affine.min", verify_extreme;
    /// The greatest result of a map: `%k = affine.max affine_map<(d0) -> (d0, 0)>(%i)`.
    Max = "affine.max", verify_extreme;
}

/// The map and operands of any of the three, which have the same fields.
fn value_map(ir: &Ir, op: Op) -> ValueMap {
    Apply::from_op_unchecked(op).value_map(ir)
}

fn set_value_map(ir: &mut Ir, op: Op, new: &ValueMap) -> Rewritten {
    Apply::from_op_unchecked(op).set_map(ir, new.map).set_map_operands(ir, &new.operands);
    Rewritten
}

fn parse_map_op(p: &mut Parser, op: &mut OpState, name: OpName) -> Result {
    let map = parse_attribute::<AffineMap>(p)?;
    let loc = p.loc();
    let (names, dims) = parse_inputs(p)?;
    if name == Apply::name() && (dims != map.dims() || names.len() != map.inputs()) {
        return Err(p.error_at(loc, "dimension or symbol index mismatch"));
    }
    p.operands(op.attr("map", map).results(&[Type::INDEX]), &names, Type::INDEX)?;
    p.attr_dict(op)
}

fn print_map_op(op: Op, ir: &Ir, p: &mut Printer) {
    let inputs = value_map(ir, op);
    print_applied(inputs.map, &inputs, p.text(" "));
    p.attr_dict(op, &["map"]);
}

fn verify_operand_count(op: Op, ir: &Ir) -> Result<ValueMap> {
    let inputs = value_map(ir, op);
    let agrees = inputs.operands.len() == inputs.map.inputs();
    ensure!(ir, op, agrees, "operand count and affine map dimension and symbol count must match");
    Ok(inputs)
}

/// Whether an induction variable, or a value made of one, is passed as a symbol.
pub(crate) fn has_dim_as_symbol(ir: &Ir, op: Op, inputs: &ValueMap) -> bool {
    inputs.operands[inputs.map.dims()..].iter().any(|&it| role(ir, it, op) == Some(Role::Dim))
}

fn verify_apply(op: Op, ir: &Ir) -> Result {
    let inputs = verify_operand_count(op, ir)?;
    ensure!(ir, op, inputs.map.results().len() == 1, "mapping must produce one value");
    if has_dim_as_symbol(ir, op, &inputs) {
        return Err(Diagnostic::error(
            ir.loc(op),
            "dimensional operand cannot be used as a symbol",
        ));
    }
    Ok(())
}

fn verify_extreme(op: Op, ir: &Ir) -> Result {
    let inputs = verify_operand_count(op, ir)?;
    ensure!(ir, op, !inputs.map.results().is_empty(), "affine map expect at least one result");
    Ok(())
}

#[fold(ops(Apply, Min, Max))]
fn known_index(op: Op, f: &Folder) -> Option<Fold> {
    let inputs = value_map(f, op);
    if let Some(operand) = inputs.as_value() {
        return Some(operand.into());
    }
    let Some(results) = inputs.evaluate(|value| f.const_i64(value)) else {
        return divides_by_zero(f, &inputs).then(Attr::poison)?.map(Fold::from);
    };
    let results = results.into_iter();
    Some(Attr::index(if f.is::<Min>(op) { results.min()? } else { results.max()? }).into())
}

/// Whether a result is a division of a constant by zero, or by a modulus below one.
fn divides_by_zero(f: &Folder, inputs: &ValueMap) -> bool {
    let value = |expr| inputs.evaluate_one(expr, &|value| f.const_i64(value));
    inputs.map.results().iter().any(|expr| match expr.kind() {
        AffineKind::Binary(AffineOp::Add | AffineOp::Mul, ..) => false,
        AffineKind::Binary(op, lhs, rhs) => {
            value(rhs).is_some_and(|by| op.apply(0, by).is_none()) && value(lhs).is_some()
        }
        _ => false,
    })
}

#[pattern(canonicalize)]
fn simplify_apply(op: Apply, ir: &mut Ir) -> Option<Rewritten> {
    let new = simplified(&op.value_map(ir), ir, op)?;
    Some(set_value_map(ir, op.into(), &new))
}

/// Folding other ops can turn a symbol operand into a dimension, which must then be passed as one.
#[fold]
fn symbol_became_dim(op: Apply, f: &Folder) -> Option<Fold> {
    let old = op.value_map(f);
    let new = has_dim_as_symbol(f, op.into(), &old).then(|| simplified(&old, f, op))??;
    Some(Update::new().attr("map", new.map).operands(&new.operands).into())
}

#[pattern(canonicalize, ops(Min, Max))]
fn simplify_extreme(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let old = value_map(ir, op);
    let which = if ir.is::<Min>(op) { MinMax::Min } else { MinMax::Max };
    let new = merged(ir, op, &old).or_else(|| simplified_min_max(&old, ir, op, which));
    let new = new.or_else(|| sorted(&old))?;
    Some(set_value_map(ir, op, &new))
}

/// `min(a, min(b, c))` is `min(a, b, c)`.
fn merged(ir: &Ir, op: Op, outer: &ValueMap) -> Option<ValueMap> {
    let inner = |(index, &expr): (usize, &AffineExpr)| {
        let value = outer.operand_of(expr)?;
        let min = producer::<Min>(ir, value, op).map(Op::from);
        let inner = min.or_else(|| producer::<Max>(ir, value, op).map(Op::from))?;
        (ir.name(inner) == ir.name(op)).then(|| (index, value_map(ir, inner)))
    };
    let (position, inner) = outer.map.results().iter().enumerate().find_map(inner)?;
    let mut inputs = Inputs::new(ir, op);
    // As in MLIR, the symbols of both come before any dimension that has become one.
    for part in [outer, &inner] {
        let symbols = &part.operands[part.map.dims()..];
        inputs.import(&ValueMap::new(AffineMap::new(0, symbols.len(), &[]), symbols));
    }
    let mut results = inputs.import(outer);
    results.remove(position);
    results.extend(inputs.import(&inner));
    let size: usize = results.iter().map(|expr| expr.size()).sum();
    if size <= COMPOSED_SIZE { inputs.finish(&results) } else { None }
}

/// Linear results are ordered by their coefficients, so that equal ops look the same.
fn sorted(inputs: &ValueMap) -> Option<ValueMap> {
    let map = inputs.map;
    let count = inputs.map.inputs();
    let coefficients = |&expr: &AffineExpr| {
        let sum = flatten(expr)?;
        let mut row: SmallVec<[i64; 8]> = smallvec![0; count];
        for &(term, coefficient) in sum.terms() {
            row[map.input_position(term.0)?] = coefficient;
        }
        row.push(sum.constant);
        Some((row, expr))
    };
    let results = Some(map.results()).filter(|it| it.len() * count <= COMPOSED_SIZE)?;
    let mut rows: SmallVec<[_; 4]> = results.iter().map(coefficients).collect::<Option<_>>()?;
    if rows.is_sorted_by(|a, b| a.0 <= b.0) {
        return None;
    }
    rows.sort_by(|a, b| a.0.cmp(&b.0));
    Some(ValueMap::new(map.with_results(rows.iter().map(|row| row.1)), &inputs.operands))
}

/// The least or greatest of one result is that result.
#[pattern(canonicalize, ops(Min, Max))]
fn extreme_of_one(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let inputs = value_map(ir, op);
    if inputs.map.results().len() != 1 || has_dim_as_symbol(ir, op, &inputs) {
        return None;
    }
    let apply = Apply::build(ir, inputs.map, &inputs.operands);
    Some(ir.replace_op(op, apply))
}
