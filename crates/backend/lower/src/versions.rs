//! Makes the checks of a nest once, before it.
//!
//! Each check holds a number below a limit. If the number is linear in loops that make a box, it passes throughout
//! when it does at its least and its greatest. The nest then runs as a copy without those checks, and else as it is,
//! so a fault is still reported where it happens. An access whose subscripts are known to be in bounds needs no box: its
//! address passes if the first and the last of its memref do.
//!
//! Invariant: the least and the greatest are under 2^62 apart, so nothing in between can wrap around.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_arith::{Builder, IntPredicate};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, ptr};
use xopt_scf::{For, If};

use crate::polynomials::{Monomial, Polynomial, Polynomials, add_multiple};
use crate::services::Service;
use crate::words::{to_word, word};

const MAX_OPS: usize = 30_000;
const MAX_LOOPS: usize = 12;
/// The limit on the span of a loop, on what a step of it adds, and on constants.
const MAX_FACTOR: i64 = 1 << 28;

/// Checks that differ only by a constant.
#[derive(PartialEq, Eq, Hash)]
struct Family {
    /// The loops around them, from the inside out.
    loops: Vec<For>,
    number: Polynomial,
    limit: Polynomial,
}

/// The least and the greatest constant of each.
type Families = IndexMap<Family, [i64; 2], FxBuildHasher>;

pub(crate) fn check_ahead(ir: &mut Ir) {
    let mut polynomials = Polynomials::default();
    for op in ir.walk(ir.root()) {
        polynomials.learn(ir, op);
        polynomials.learn_address(ir, op);
    }
    let mut found = Vec::new();
    let mut walk = ir.walk(ir.root());
    while let Some(op) = walk.next() {
        if let Some(nest) = ir.cast::<For>(op)
            && let Some((families, checks)) =
                survey(ir, nest, &mut polynomials).filter(|it| !it.1.is_empty())
        {
            walk.skip_contents();
            found.push((nest, families, checks));
        }
    }
    // From the last, since the results of one may be among the atoms of the next.
    for (nest, families, checks) in found.into_iter().rev() {
        ir.focus(nest);
        let mut guard = Guard {
            polynomials: &mut polynomials,
            values: FxHashMap::default(),
            spans: FxHashMap::default(),
        };
        let conditions = Values::from_iter(
            families.iter().map(|(family, &constants)| guard.passes(ir, family, constants)),
        );
        let all = Builder::new(ir).all(conditions).expect("there is a check");
        let choice = If::build(ir, all, &ir.result_types(nest), |_| Values::new());
        let mut copy = None;
        choice.otherwise(ir, |ir| {
            let checked = *copy.insert(ir.clone_op(nest, &mut Mapping::new()));
            ir.results(checked).collect()
        });
        for check in checks {
            let around =
                ir.parent_op(check).filter(|&it| ir.is::<If>(it) && ir.results(it).len() == 0);
            ir.erase_op(check);
            if let Some(idle) = around.filter(|&it| ir.has_no_effects(it) && ir.is_removable(it)) {
                ir.erase_op(idle);
            }
        }
        let results = nest.results(ir);
        results
            .iter()
            .zip(choice.results(ir))
            .for_each(|(&old, new)| ir.replace_all_uses(old, new));
        let end = ir.terminator(choice.then_block(ir)).expect("a branch ends in a yield");
        ir.move_op(nest, Point::Before(end));
        ir.set_operands(end, &results);
    }
}

/// The checks that can be made ahead. `None` if more of them could be, ahead of the loops further in.
fn survey(ir: &Ir, nest: For, polynomials: &mut Polynomials) -> Option<(Families, Vec<Op>)> {
    if ir.walk(nest).nth(MAX_OPS).is_some() {
        return None;
    }
    let (mut families, mut checks) = (Families::default(), Vec::new());
    for op in ir.walk(nest) {
        let service = Service::of(ir, op);
        // Each is of an operand, less another if it is an address, and a third that is the limit.
        let own = match service {
            Some(Service::CheckIndex) => (0, None, 1),
            Some(Service::CheckAddress | Service::CheckAddressBetween) => (0, Some(1), 2),
            _ => continue,
        };
        let mut family = |(number, origin, limit): (usize, Option<usize>, usize),
                          loops: Vec<For>| {
            let mut operand = |index| polynomials.of(ir, ir.operand(op, index));
            let mut number = operand(number);
            if let Some(origin) = origin {
                add_multiple(&mut number, (&[], -1), &operand(origin));
            }
            let constant = number.remove(&Monomial::new()).unwrap_or(0);
            let family = Family { loops, number, limit: operand(limit) };
            (constant.unsigned_abs() < 1 << 40 && is_linear(ir, nest, &family, polynomials))
                .then_some((family, constant))
        };
        let mut enough = None;
        if service == Some(Service::CheckAddressBetween) {
            let ends = [(5, Some(1), 2), (6, Some(1), 2), (7, None, 8)];
            enough = ends.into_iter().map(|it| family(it, Vec::new())).collect::<Option<Vec<_>>>();
        }
        if enough.is_none() {
            let around =
                ir.ancestors(op).take_while(|&it| ir.encloses(nest, it) || it == nest.into());
            let loops =
                around.take(MAX_LOOPS + 1).map(|it| ir.cast::<For>(it)).collect::<Option<Vec<_>>>();
            enough = loops.and_then(|loops| Some(vec![family(own, loops)?]));
        }
        match enough {
            Some(all) => {
                for (family, constant) in all {
                    let [least, greatest] = families.entry(family).or_insert([constant; 2]);
                    (*least, *greatest) = (constant.min(*least), constant.max(*greatest));
                }
                checks.push(op);
            }
            None if ir.enclosing::<For>(op) == Some(nest) => {}
            None => return None,
        }
    }
    Some((families, checks))
}

fn is_linear(ir: &Ir, nest: For, family: &Family, polynomials: &mut Polynomials) -> bool {
    let bounds = family.loops.iter().flat_map(|&each| [0, 1].map(|it| ir.operand(each, it)));
    let fixed = Vec::from_iter(bounds.map(|bound| polynomials.of(ir, bound)));
    let varying = |atoms: &Monomial| {
        Values::from_iter(
            atoms
                .iter()
                .map(|&it| polynomials.atom(it))
                .filter(|&it| ir.is_defined_inside(it, nest)),
        )
    };
    let is_plain = |each: &For| {
        let step = ir.const_i64(ir.operand(*each, 2));
        step.is_some_and(|it| (1..MAX_FACTOR).contains(&it))
            && each.sign(ir) == Sign::Signed
            && ir.ty(each.induction_var(ir)) == Type::INDEX
    };
    let is_term = |atoms: &Monomial| match varying(atoms)[..] {
        [] => true,
        [only] => family.loops.iter().any(|each| each.induction_var(ir) == only),
        _ => false,
    };
    family.loops.len() <= MAX_LOOPS
        && family.loops.iter().all(is_plain)
        && fixed
            .iter()
            .chain([&family.limit])
            .flat_map(|it| it.keys())
            .all(|atoms| varying(atoms).is_empty())
        && family.number.keys().all(is_term)
}

/// What a loop does, in words.
#[derive(Clone, Copy)]
struct Span {
    first: Value,
    /// From the first value to the last.
    distance: Value,
    is_empty: Value,
    is_short: Value,
}

struct Guard<'a> {
    polynomials: &'a mut Polynomials,
    values: FxHashMap<Polynomial, Value>,
    spans: FxHashMap<For, Span>,
}

impl Guard<'_> {
    fn value(&mut self, ir: &mut Ir, polynomial: Polynomial) -> Value {
        let build = |polynomial: &Polynomial| {
            let mut sum = word(ir, 0);
            for (atoms, &coefficient) in polynomial {
                let mut term = word(ir, coefficient);
                for atom in atoms.iter().map(|&it| self.polynomials.atom(it)) {
                    let factor = if ir.ty(atom) == ptr() {
                        llvm::PtrToInt::build(ir, atom, Type::I64).result(ir)
                    } else {
                        to_word(ir, atom)
                    };
                    term = Builder::new(ir).mul(factor, term);
                }
                sum = Builder::new(ir).add(term, sum);
            }
            sum
        };
        *self.values.entry(polynomial).or_insert_with_key(build)
    }

    fn span(&mut self, ir: &mut Ir, each: For) -> Span {
        if let Some(&known) = self.spans.get(&each) {
            return known;
        }
        let [first, end] = [0, 1].map(|it| {
            let bound = self.polynomials.of(ir, ir.operand(each, it));
            self.value(ir, bound)
        });
        let step = ir.const_i64(ir.operand(each, 2)).expect("the loop is plain");
        let b = Builder::new(ir);
        let reach = b.sub(b.sub(end, first), 1);
        let distance = b.mul(b.div(reach, step, Sign::Unsigned), step);
        let span = Span {
            first,
            distance,
            is_empty: b.cmp(IntPredicate::Sge, first, end),
            is_short: b.cmp(IntPredicate::Ult, reach, MAX_FACTOR),
        };
        self.spans.insert(each, span);
        span
    }

    fn passes(&mut self, ir: &mut Ir, family: &Family, constants: [i64; 2]) -> Value {
        let mut rest = family.number.clone();
        let mut factors = Vec::new();
        for &each in &family.loops {
            let is_own = |atom: &usize| self.polynomials.atom(*atom) == each.induction_var(ir);
            let own = rest.extract_if(.., |atoms, _| atoms.iter().any(is_own));
            let factor = own
                .map(|(atoms, coefficient)| {
                    (atoms.into_iter().filter(|it| !is_own(it)).collect(), coefficient)
                })
                .collect();
            factors.push((self.value(ir, factor), self.span(ir, each)));
        }
        let [start, limit] = [rest, family.limit.clone()].map(|it| self.value(ir, it));
        let moves = Vec::from_iter(factors.iter().filter(|it| ir.const_i64(it.0) != Some(0)));
        let b = Builder::new(ir);
        let start =
            moves.iter().fold(start, |sum, (factor, span)| b.add(sum, b.mul(span.first, *factor)));
        let [mut least, mut greatest] = constants.map(|constant| b.add(start, constant));
        let mut conditions = Values::new();
        for &(factor, span) in moves {
            let reach = b.mul(span.distance, factor);
            // Where the loop runs, the distance is not negative.
            let is_backward = b.cmp(IntPredicate::Slt, factor, 0);
            least = b.add(least, b.select(is_backward, reach, 0));
            greatest = b.add(greatest, b.select(is_backward, 0, reach));
            conditions.extend([
                span.is_short,
                b.cmp(IntPredicate::Ult, b.add(factor, MAX_FACTOR), 2 * MAX_FACTOR),
            ]);
        }
        let limit = b.max(limit, 0, Sign::Signed);
        conditions.extend([least, greatest].map(|end| b.cmp(IntPredicate::Ult, end, limit)));
        let passes = b.all(conditions).expect("there are two");
        factors.iter().fold(passes, |passes, (_, span)| b.or(passes, span.is_empty))
    }
}
