//! The canonical form of a map and its operands, which every affine op is brought into.

mod bounds;
mod flatten;

pub(crate) use bounds::{MinMax, bounds, bounds_with};
pub(crate) use flatten::flatten;
pub use flatten::simplify;
use rustc_hash::FxHashMap;
use xopt_ir::Mixed;
use xopt_ir::prelude::*;

use crate::validity::{Role, role};
use crate::value_map::all_parts;
use crate::{Apply, DelinearizeIndex, ValueMap};

/// Composition stops short of expressions with more parts than this. Each link of a chain can
/// double the size, and all of the chain's users would get a copy.
pub(crate) const COMPOSED_SIZE: usize = 256;

/// Nor does it nest divisions deeper than this, since each looks at all of its dividend.
const COMPOSED_DIVISIONS: usize = 6;

/// Steps that take quadratic time look at no more operands than this.
const MAX_OPERANDS: usize = 16;

/// The map that gives an operand, where that is to take its place.
type Producer<'a> = dyn Fn(Value) -> Option<ValueMap> + 'a;

/// Gathers the operands of a new map, each once, as the dimension or symbol that it should be.
pub(crate) struct Inputs<'a> {
    ir: &'a Ir,
    user: Op,
    known: FxHashMap<(Value, bool), AffineExpr>,
    dims: Values,
    symbols: Values,
}

impl<'a> Inputs<'a> {
    pub(crate) fn new(ir: &'a Ir, user: Op) -> Inputs<'a> {
        let [dims, symbols] = [Values::new(), Values::new()];
        Inputs { ir, user, known: FxHashMap::default(), dims, symbols }
    }

    /// The expression for a value that has so far had a role.
    fn add(&mut self, value: Value, was: Role) -> AffineExpr {
        if let Some(constant) = self.ir.const_i64(value) {
            return constant.into();
        }
        let is_symbol = should_be_symbol(self.ir, value, self.user, was);
        *self.known.entry((value, is_symbol)).or_insert_with(|| {
            let list = if is_symbol { &mut self.symbols } else { &mut self.dims };
            list.push(value);
            let input = if is_symbol { AffineExpr::symbol } else { AffineExpr::dim };
            input(list.len() - 1)
        })
    }

    /// The results of a map, over the new inputs.
    pub(crate) fn import(&mut self, from: &ValueMap) -> Vec<AffineExpr> {
        self.import_except(from, Role::Dim, &|_| None)
    }

    /// As `import`, with the result of another map in place of each operand that has one. The dimensions
    /// have so far had the role `was`.
    fn import_except(
        &mut self,
        from: &ValueMap,
        was: Role,
        producer: &Producer,
    ) -> Vec<AffineExpr> {
        let dims = from.map.dims();
        let was = |index| if index < dims { was } else { Role::Symbol };
        let mut new: Vec<Option<AffineExpr>> = vec![None; from.operands.len()];
        // As in MLIR, symbols keep their places, and the operands of producers come last.
        let order = (dims..new.len()).chain(0..dims);
        for index in order.filter(|&index| producer(from.operands[index]).is_none()) {
            new[index] = Some(self.add(from.operands[index], was(index)));
        }
        let input = |(index, known): (usize, Option<AffineExpr>)| {
            let inner = || producer(from.operands[index]);
            known.or_else(|| Some(self.import_except(&inner()?, was(index), &|_| None)[0]))
        };
        let new: Vec<AffineExpr> = new.into_iter().enumerate().filter_map(input).collect();
        let (dims, symbols) = new.split_at(dims);
        from.map.results().iter().map(|expr| expr.substitute(dims, symbols)).collect()
    }

    /// The map to `results`, unless they are too large, or multiply or divide by a dimension.
    pub(crate) fn finish(mut self, results: &[AffineExpr]) -> Option<ValueMap> {
        if !results.iter().all(|expr| expr.is_within_limits()) {
            return None;
        }
        let map = AffineMap::new(self.dims.len(), self.symbols.len(), results);
        self.dims.extend(self.symbols);
        let is_affine = all_parts(map, |kind| match kind {
            AffineKind::Binary(AffineOp::Add, ..) => true,
            AffineKind::Binary(op, lhs, rhs) => {
                rhs.is_symbolic() || op == AffineOp::Mul && lhs.is_symbolic()
            }
            _ => true,
        });
        is_affine.then_some(ValueMap { map, operands: self.dims })
    }
}

/// How many divisions lie inside one another.
fn division_depth(expr: AffineExpr) -> usize {
    let AffineKind::Binary(op, lhs, rhs) = expr.kind() else { return 0 };
    let divides = !matches!(op, AffineOp::Add | AffineOp::Mul);
    division_depth(lhs).max(division_depth(rhs)) + usize::from(divides)
}

fn should_be_symbol(ir: &Ir, value: Value, user: Op, was: Role) -> bool {
    role(ir, value, user).filter(|&it| it != Role::None).unwrap_or(was) == Role::Symbol
}

/// The op of kind `T` that gives `user` a value, if it comes before `user` and after the ops that
/// it uses. So following such ops back cannot go round a cycle in a graph region.
pub(crate) fn producer<T: OpKind>(ir: &Ir, value: Value, user: impl Into<Op>) -> Option<T> {
    let found = ir.defined_by::<T>(value)?;
    let precedes =
        |a: Op, b: Op| a != b && (ir.parent_block(a) != ir.parent_block(b) || ir.is_before(a, b));
    let mut sources = ir.operands(found.into()).filter_map(|it| ir.defining_op(it));
    (precedes(found.into(), user.into()) && sources.all(|it| precedes(it, found.into())))
        .then_some(found)
}

/// A simpler map and operands that give `user` the same results, unless none is found.
///
/// It absorbs constants and the [`Apply`] ops that give its operands, makes symbols of the
/// dimensions that may be, drops repeated and unused operands, and simplifies each result with
/// the help of the bounds of loops. Asking again may find more.
pub fn simplified(given: &ValueMap, ir: &Ir, user: impl Into<Op>) -> Option<ValueMap> {
    let user = user.into();
    if is_plainly_canonical(given, ir, user) {
        return None;
    }
    let results = given.map.results().iter();
    let own_size = results.clone().map(|it| it.size()).max().unwrap_or(0);
    let own_depth = results.map(|&it| division_depth(it)).max().unwrap_or(0);
    let applied = |value| {
        let inner = producer::<Apply>(ir, value, user)?.value_map(ir);
        let result = inner.map.results()[0];
        let is_small = result.size() == 1
            || result.size() + own_size <= COMPOSED_SIZE
                && division_depth(result) + own_depth <= COMPOSED_DIVISIONS.max(own_depth);
        is_small.then_some(inner)
    };
    let is_small = |new: &ValueMap| {
        let mut pairs = new.map.results().iter().zip(given.map.results());
        pairs.all(|(new, old)| new.size() <= COMPOSED_SIZE.max(old.size()))
    };
    let new = rewritten(given, ir, user, &applied).filter(is_small);
    let new = new.or_else(|| rewritten(given, ir, user, &|_| None))?;
    Some(new).filter(|new| new != given).or_else(|| with_digits_joined(given, ir, user))
}

/// As [`simplified`], where only the least result counts, or the greatest.
pub(crate) fn simplified_min_max(
    given: &ValueMap,
    ir: &Ir,
    user: Op,
    which: MinMax,
) -> Option<ValueMap> {
    simplified(given, ir, user).or_else(|| {
        let map = Some(bounds::pruned(given, ir, which)).filter(|&map| map != given.map)?;
        Some(ValueMap { map, operands: given.operands.clone() })
    })
}

/// The common case, which must be quick: it allocates and interns nothing.
fn is_plainly_canonical(given: &ValueMap, ir: &Ir, user: Op) -> bool {
    let is_settled = |(index, &value): (usize, &Value)| {
        let was = if index < given.map.dims() { Role::Dim } else { Role::Symbol };
        !given.operands[..index].contains(&value)
            && ir.defining_op(value).is_none_or(|op| {
                !ir.is::<Apply>(op)
                    && !ir.is::<DelinearizeIndex>(op)
                    && !ir.has_trait(op, Trait::ConstantLike)
            })
            && should_be_symbol(ir, value, user, was) == (was == Role::Symbol)
    };
    given.operands.len() <= MAX_OPERANDS
        && given.map.results().iter().all(|&expr| flatten::is_simplified_sum(expr))
        && given.operands.iter().enumerate().all(is_settled)
        && !usage(given).contains(&false)
}

/// For each operand, whether a result mentions it.
fn usage(given: &ValueMap) -> SmallVec<[bool; 16]> {
    let mut used: SmallVec<[bool; 16]> = smallvec![false; given.operands.len()];
    for expr in given.map.results() {
        expr.walk(&mut |part| {
            if let Some(position) = given.map.input_position(part) {
                used[position] = true;
            }
        });
    }
    used
}

/// The canonical form, with each operand for which `producer` has a map replaced by its result.
fn rewritten(given: &ValueMap, ir: &Ir, user: Op, producer: &Producer) -> Option<ValueMap> {
    let mut inputs = Inputs::new(ir, user);
    let results = inputs.import_except(given, Role::Dim, producer);
    let mut pairs = results.iter().zip(given.map.results());
    if pairs.any(|(new, old)| new.size() > 2 * COMPOSED_SIZE.max(old.size())) {
        return None;
    }
    let mut new = inputs.finish(&results)?;
    // Each division looks at all of its dividend, which takes quadratic time.
    let bounded = |expr: AffineExpr| {
        if expr.size() > COMPOSED_SIZE { expr } else { bounds::bounded(&new, ir, expr) }
    };
    new.map = new.map.with_results(results.iter().map(|&it| bounded(simplify(bounded(it)))));
    new.map.results().iter().all(|it| it.is_within_limits()).then(|| without_unused_operands(new))
}

/// If the results only ever put the digits of an index back together, uses that index.
///
/// The last digit is written as the index less the others, which must then cancel.
fn with_digits_joined(given: &ValueMap, ir: &Ir, user: Op) -> Option<ValueMap> {
    given.operands.iter().take(MAX_OPERANDS).find_map(|&last| {
        let source = producer::<DelinearizeIndex>(ir, last, user)?;
        let mut operands = source.multi_index(ir);
        if operands.len() > given.operands.len() || operands.pop() != Some(last) {
            return None;
        }
        let mut rest = AffineExpr::dim(operands.len());
        let mut weight = -1i64;
        for (dim, radix) in source.basis(ir)[1..].iter().enumerate().rev() {
            let Some(Mixed::Constant(radix)) = *radix else { return None };
            weight = weight.checked_mul(radix)?;
            rest = rest + AffineExpr::dim(dim) * weight;
        }
        operands.push(source.linear_index(ir));
        let digit = ValueMap { map: AffineMap::new(operands.len(), 0, &[rest]), operands };
        let new = rewritten(given, ir, user, &|value| (value == last).then(|| digit.clone()))?;
        new.operands.iter().all(|&it| ir.defining_op(it) != Some(source.into())).then_some(new)
    })
}

fn without_unused_operands(given: ValueMap) -> ValueMap {
    let used = usage(&given);
    if !used.contains(&false) {
        return given;
    }
    let renumber = |used: &[bool], input: fn(usize) -> AffineExpr| {
        let mut count = 0;
        let next = |&is_used: &bool| {
            count += usize::from(is_used);
            input(count.saturating_sub(1))
        };
        (Vec::from_iter(used.iter().map(next)), count)
    };
    let (dims, symbols) = used.split_at(given.map.dims());
    let dims = renumber(dims, AffineExpr::dim);
    let symbols = renumber(symbols, AffineExpr::symbol);
    let results = given.map.results().iter().map(|expr| expr.substitute(&dims.0, &symbols.0));
    ValueMap {
        map: AffineMap::new(dims.1, symbols.1, &Vec::from_iter(results)),
        operands: given.operands.iter().zip(used).filter(|it| it.1).map(|it| *it.0).collect(),
    }
}
