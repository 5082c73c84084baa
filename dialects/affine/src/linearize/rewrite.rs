//! Folds and patterns that drop trivial digits, and cancel one conversion against the other.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;

use super::{Basis, DelinearizeIndex, LinearizeIndex, unpadded};
use crate::Apply;
use crate::simplify::producer;
use crate::validity::{Role, role};

const ONE: Option<Mixed> = Some(Mixed::Constant(1));

/// Moves positive constants from the operands of a basis into its attribute.
fn constant_radices(ir: &Ir, old: &Basis) -> Option<Fold> {
    let new: Basis = old.iter().map(|radix| radix.map(|it| it.resolved(ir, 1))).collect();
    let (constants, values) = (new != *old).then(|| unpadded(&new))?;
    let update = Update::new().attr("static_basis", I64Array::to_attr(&constants));
    Some(update.group("dynamic_basis", &values).into())
}

fn constant_radix(f: &Folder, radix: Option<Mixed>) -> Option<i64> {
    match radix? {
        Mixed::Constant(constant) => Some(constant),
        Mixed::Value(value) => f.const_i64(value),
    }
}

#[fold]
fn known_digits(op: DelinearizeIndex, f: &Folder) -> Option<Fold> {
    let basis = op.basis(f);
    if basis.len() == 1 {
        return Some(op.linear_index(f).into());
    }
    let digits = || {
        let mut rest = f.const_i64(op.linear_index(f))?;
        let mut digits = Vec::new();
        for &radix in basis.get(1..)?.iter().rev() {
            let radix = constant_radix(f, radix)?;
            digits.push(AffineOp::Mod.apply(rest, radix)?);
            rest = AffineOp::FloorDiv.apply(rest, radix)?;
        }
        digits.push(rest);
        Some(digits.into_iter().rev().map(Attr::index).collect())
    };
    digits().or_else(|| constant_radices(f, &basis))
}

#[fold]
fn known_linear_index(op: LinearizeIndex, f: &Folder) -> Option<Fold> {
    let (digits, basis) = (op.multi_index(f), op.basis(f));
    let index = || {
        let first = digits.first().map_or(Some(0), |&it| f.const_i64(it))?;
        digits.iter().zip(&basis).skip(1).try_fold(first, |outer, (&digit, &radix)| {
            outer.checked_mul(constant_radix(f, radix)?)?.checked_add(f.const_i64(digit)?)
        })
    };
    match digits[..] {
        [only] => Some(only.into()),
        _ => index().map(|it| Attr::index(it).into()).or_else(|| constant_radices(f, &basis)),
    }
}

fn delinearize(ir: &mut Ir, index: Value, basis: &[Option<Mixed>]) -> Values {
    if basis.len() <= 1 {
        return smallvec![index; basis.len()];
    }
    let (constants, values) = unpadded(basis);
    let types = vec![Type::INDEX; basis.len()];
    DelinearizeIndex::build(ir, index, &values, &constants, &types).multi_index(ir)
}

fn linearize(ir: &mut Ir, digits: &[Value], basis: &[Option<Mixed>], is_disjoint: bool) -> Value {
    if let [only] = digits {
        return *only;
    }
    let (constants, values) = unpadded(basis);
    LinearizeIndex::build(ir, digits, &values, &constants)
        .set_disjoint(ir, is_disjoint)
        .linear_index(ir)
}

/// A digit of radix one is zero.
#[pattern(canonicalize)]
fn delinearize_by_one(op: DelinearizeIndex, ir: &mut Ir) -> Option<Rewritten> {
    let basis = op.static_basis(ir).contains(&1).then(|| op.basis(ir))?;
    let rest: Basis = basis.iter().copied().filter(|&radix| radix != ONE).collect();
    let zero = xopt_arith::index(ir, 0);
    let mut digits = delinearize(ir, op.linear_index(ir), &rest).into_iter();
    let digit =
        |&radix: &Option<Mixed>| if radix == ONE { zero } else { digits.next().unwrap_or(zero) };
    Some(ir.replace_op(op, basis.iter().map(digit).collect::<Values>()))
}

/// How many of the last radices of `basis` multiply to `total`.
fn tail_of_product(basis: &[Option<Mixed>], total: Mixed) -> Option<usize> {
    if *basis.last()? == Some(total) {
        return Some(1);
    }
    let mut products = basis.iter().rev().scan(1i64, |product, radix| {
        let Some(Mixed::Constant(radix)) = *radix else { return None };
        *product = product.checked_mul(radix)?;
        Some(*product)
    });
    Some(products.position(|product| Mixed::Constant(product) == total)? + 1)
}

/// The last digit that went into an index, being within its radix, alone gives the last ones out.
#[pattern(canonicalize)]
fn delinearize_of_linearize(op: DelinearizeIndex, ir: &mut Ir) -> Option<Rewritten> {
    let source =
        producer::<LinearizeIndex>(ir, op.linear_index(ir), op).filter(|it| it.disjoint(ir))?;
    let digits = source.multi_index(ir);
    let joined = source.basis(ir);
    let basis = op.basis(ir);
    let ((&last, digits), (&radix, joined)) = (digits.split_last()?, joined.split_last()?);
    let (head, tail) = basis.split_at(basis.len() - tail_of_product(&basis, radix?)?);
    let mut results = Values::new();
    if !head.is_empty() {
        let outer = linearize(ir, digits, joined, true);
        results = delinearize(ir, outer, head);
    } else if !digits.is_empty() {
        return None;
    }
    results.extend(delinearize(ir, last, tail));
    Some(ir.replace_op(op, results))
}

/// A leading zero adds nothing; nor does a digit of radix one that must be zero.
#[pattern(canonicalize)]
fn linearize_of_zero(op: LinearizeIndex, ir: &mut Ir) -> Option<Rewritten> {
    let (old, is_disjoint) = (op.multi_index(ir), op.disjoint(ir));
    let matters = |(index, (digit, radix)): &(usize, (Value, Option<Mixed>))| {
        let is_zero = ir.const_i64(*digit) == Some(0) || is_disjoint && *radix == ONE;
        !(is_zero && (*index == 0 || *radix == ONE))
    };
    let kept = old.iter().copied().zip(op.basis(ir)).enumerate().filter(matters);
    let (digits, basis): (Vec<Value>, Basis) = kept.map(|it| it.1).unzip();
    let new = (digits.len() < old.len()).then(|| linearize(ir, &digits, &basis, is_disjoint))?;
    Some(ir.replace_op(op, new))
}

/// The product of some radices: a constant times symbols. `None` if the first is left out.
type Product = Option<(i64, Values)>;

/// Declines if the product overflows, is too long, or has a factor that may not be a symbol.
fn product(ir: &Ir, user: Op, radices: &[Option<Mixed>]) -> Option<Product> {
    const MAX_SYMBOLS: usize = 64;
    if radices[0].is_none() {
        return Some(None);
    }
    let (constants, symbols) = unpadded(radices);
    let mut constants = constants.into_iter().filter(|&it| it != DYNAMIC);
    let constant = constants.try_fold(1, i64::checked_mul).filter(|&it| it > 0)?;
    let is_affine = symbols.len() <= MAX_SYMBOLS
        && symbols.iter().all(|&it| matches!(role(ir, it, user), Some(Role::Symbol | Role::None)));
    is_affine.then_some(Some((constant, symbols)))
}

fn build_product(ir: &mut Ir, product: Product) -> Option<Mixed> {
    let (constant, symbols) = product?;
    if symbols.is_empty() {
        return Some(Mixed::Constant(constant));
    }
    let expr =
        (0..symbols.len()).map(AffineExpr::symbol).fold(constant.into(), |a: AffineExpr, b| a * b);
    Some(Apply::build(ir, AffineMap::new(0, symbols.len(), &[expr]), &symbols).result(ir).into())
}

/// Neighbouring digits that are joined as they were split are one digit of a larger radix.
#[pattern(canonicalize)]
fn linearize_of_delinearize(op: LinearizeIndex, ir: &mut Ir) -> Option<Rewritten> {
    let mut digits = op.multi_index(ir).to_vec();
    let mut basis = op.basis(ir);
    let (source, split, joined, inner, outer) = (0..digits.len()).find_map(|start| {
        let source = producer::<DelinearizeIndex>(ir, digits[start], op)?;
        let Definition::Result(_, first) = ir.definition(digits[start]) else { return None };
        let (results, radices) = (source.multi_index(ir), source.basis(ir));
        let theirs = results.iter().zip(&radices).skip(first + 1);
        let ours = digits.iter().zip(&basis).skip(start + 1);
        let count = 1 + theirs.zip(ours).take_while(|(a, b)| a == b).count();
        let split = first..first + count;
        let joined = start..start + count;
        let is_open = first == 0 && radices[0].is_none() && op.disjoint(ir);
        if count == 1 || !(radices[first] == basis[start] || first + start == 0 || is_open) {
            return None;
        }
        // The radix of a first digit is only a hint, which is dropped if it cannot be multiplied.
        let merged = |user: Op, radices: &[Option<Mixed>], is_first: bool| {
            product(ir, user, radices).or(is_first.then_some(None))
        };
        let inner = merged(source.into(), &radices[split.clone()], first == 0)?;
        let outer = merged(op.into(), &basis[joined.clone()], start == 0)?;
        let inner = if first == 0 && outer.is_none() { None } else { inner };
        Some((source, split, joined, inner, outer))
    })?;
    let is_shared = inner == outer;
    let inner = ir.at(Point::before(source), |ir| build_product(ir, inner));
    let (results, merged) = ir.at(Point::before(source), |ir| {
        let mut radices = source.basis(ir);
        let parts: Basis = radices.splice(split.clone(), [inner]).collect();
        let mut results = delinearize(ir, source.linear_index(ir), &radices);
        let merged = results.remove(split.start);
        // When nothing was split off, the old op gives the parts.
        let parts = (radices.len() > 1).then(|| delinearize(ir, merged, &parts));
        (parts.map(|parts| (results, parts)), merged)
    });
    digits.splice(joined.clone(), [merged]);
    basis.splice(joined, [if is_shared { inner } else { build_product(ir, outer) }]);
    let new = linearize(ir, &digits, &basis, op.disjoint(ir));
    ir.replace_op(op, new);
    if let Some((mut results, parts)) = results {
        results.insert_many(split.start, parts);
        ir.replace_op(source, results);
    }
    Some(Rewritten)
}
