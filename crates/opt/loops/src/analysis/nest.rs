//! Iteration domains and access relations.

use rustc_hash::FxHashMap;
use xopt_affine::{For, ValueMap};
use xopt_ir::Loop;
use xopt_ir::prelude::*;
use xopt_memref::{Access, uncast};
use xopt_pass::{Base, SideEffect};
use xopt_presburger::{Budget, Conjunction, Linear, Relation, Set};

use super::space::{Counter, Domain, Space};
use crate::declined::{Result, require};

/// The steps that all questions about one nest may take.
const BUDGET: u64 = 20_000_000;
const MAX_LOOPS: usize = 24;
const MAX_REGIONS: usize = 64;
const MAX_PARAMS: usize = 256;

/// What some ops do to memory, iteration by iteration.
///
/// Its sets have a parameter for each of [`Nest::params`], and hold only where the loops and
/// conditions around the ops let them run. It describes the IR as it was when it was made.
#[derive(Debug)]
pub struct Nest {
    params: Vec<Value>,
    references: Vec<Reference>,
    domains: FxHashMap<Block, Set>,
    budget: Budget,
}

/// What a [`Reference`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Usage {
    /// It touches memory, or may trap.
    SideEffect(SideEffect),
    /// It is the `affine.yield` that passes values to the next turn of its loop.
    Carry,
}

/// One thing that one op does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reference {
    /// The op.
    pub op: Op,
    /// What it does.
    pub usage: Usage,
    /// The loop of each dimension of `domain`, outermost first. An `affine.parallel` comes once for
    /// each counter. A loop that is not affine has one dimension, which is free.
    pub loops: Vec<Op>,
    /// The values of the counters at which it runs.
    pub domain: Set,
    /// From those to the subscripts of the elements that it touches, for a load or a store. A
    /// subscript that is not affine is free.
    pub cells: Option<Relation>,
    /// The subscripts as forms over the parameters and the counters, if it touches one element and
    /// they need no division.
    pub element: Option<Vec<Linear>>,
    /// Whether it touches all of `cells`, at all of `domain`, and not just some.
    pub is_exact: bool,
    pub(super) place: Option<Place>,
}

/// The buffer of a reference.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    /// Without casts.
    pub(super) buffer: Value,
    pub(super) base: Base,
    /// In how many of the outer loops `buffer` may change from turn to turn.
    pub(super) varies_in: usize,
    /// In how many of those it is newly allocated.
    pub(super) fresh_in: usize,
    /// Whether different subscripts mean different memory.
    pub(super) is_injective: bool,
}

impl Reference {
    /// The buffer that it reads or writes.
    pub fn buffer(&self) -> Option<Value> {
        match self.usage {
            Usage::SideEffect(SideEffect::Read(buffer) | SideEffect::Write(buffer)) => Some(buffer),
            _ => None,
        }
    }

    /// Whether it writes a known buffer.
    pub fn writes(&self) -> bool {
        matches!(self.usage, Usage::SideEffect(SideEffect::Write(_)))
    }

    /// How many dimensions it shares with `other`.
    pub fn common_loops(&self, other: &Reference) -> usize {
        self.loops.iter().zip(&other.loops).take_while(|(a, b)| a == b).count()
    }
}

impl Nest {
    /// Models an op and all that it runs.
    pub fn new(ir: &Ir, root: impl Into<Op>) -> Result<Nest> {
        Nest::of_all(ir, &[root.into()])
    }

    /// Models several ops, each of which has run, once, whenever the last one does.
    pub fn of_all(ir: &Ir, roots: &[Op]) -> Result<Nest> {
        let &last = roots.last().expect("a nest needs an op");
        let mut space = Space::new(ir, roots);
        let mut has_opaque = false;
        let budget = Budget::new(BUDGET);
        space.note_context(last);
        for &root in roots {
            let mut walk = ir.walk(root);
            while let Some(op) = walk.next() {
                budget.spend(100)?;
                has_opaque |= SideEffect::all_of(ir, op).contains(&SideEffect::Anything);
                space.note_control(op);
                if let Some((_, subscripts)) = address(ir, op) {
                    space.note(&subscripts.operands);
                }
                if !SideEffect::runs_contents(ir, op) {
                    walk.skip_contents();
                }
            }
        }
        require!(space.params.len() <= MAX_PARAMS, "the nest has over {MAX_PARAMS} symbols");
        let context = space.context(last);
        let mut builder = Builder {
            ir,
            space,
            has_opaque,
            budget,
            loops: Vec::new(),
            references: Vec::new(),
            domains: FxHashMap::default(),
        };
        roots.iter().try_for_each(|&root| builder.visit(root, &context, 0))?;
        let Builder { space, references, domains, budget, .. } = builder;
        Ok(Nest { params: space.params.into_iter().collect(), references, domains, budget })
    }

    /// The values that stay the same while the ops run, the counters of outer loops among them.
    pub fn params(&self) -> &[Value] {
        &self.params
    }

    /// All references, in the order of the text. Those that only [trap](SideEffect::Trap) are left out
    /// unless another may do [anything](SideEffect::Anything), and a loop that is a root has none.
    pub fn references(&self) -> &[Reference] {
        &self.references
    }

    /// The values of the counters at which a block runs, if that is known exactly.
    pub fn domain(&self, block: Block) -> Option<&Set> {
        self.domains.get(&block)
    }

    /// The work that is left for questions about it.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }
}

/// The buffer and the subscripts of a load or a store.
pub(crate) fn address(ir: &Ir, op: Op) -> Option<(Value, ValueMap)> {
    let access = ir.interface::<dyn Access>(op)?;
    let (map, operands) = access.subscripts(ir);
    Some((access.buffer(ir), ValueMap { map, operands }))
}

/// The type of what a load or a store moves.
pub(crate) fn accessed_type(ir: &Ir, op: Op) -> Option<Type> {
    let stored = ir.interface::<dyn Access>(op)?.stored(ir);
    Some(ir.ty(stored.unwrap_or_else(|| ir.result(op, 0))))
}

/// Whether the layout of a memref shows that no two elements overlap.
fn is_injective(ty: Type) -> bool {
    if ty.layout().is_none() {
        return true;
    }
    let (Some(shape), Some(layout)) = (ty.shape(), ty.strides()) else { return false };
    let long = layout.strides.iter().zip(shape).filter(|(_, size)| **size != 1);
    let mut steps: Vec<(Option<i64>, i64)> =
        long.map(|(stride, &size)| (stride.checked_abs(), size)).collect();
    steps.sort_unstable();
    // Each stride must clear all that the shorter ones reach. `DYNAMIC` has no magnitude.
    let mut reach = Some(0i64);
    steps.into_iter().all(|(stride, size)| {
        let Some((stride, so_far)) = stride.zip(reach) else { return false };
        reach =
            (size != DYNAMIC).then(|| stride.checked_mul(size - 1)?.checked_add(so_far)).flatten();
        stride > so_far
    })
}

struct Builder<'a> {
    ir: &'a Ir,
    space: Space<'a>,
    has_opaque: bool,
    budget: Budget,
    loops: Vec<Op>,
    references: Vec<Reference>,
    domains: FxHashMap<Block, Set>,
}

impl Builder<'_> {
    fn visit(&mut self, op: Op, domain: &Domain, depth: usize) -> Result {
        let ir = self.ir;
        for touch in SideEffect::all_of(ir, op) {
            if touch != SideEffect::Trap
                || self.has_opaque && (depth > 0 || !SideEffect::runs_contents(ir, op))
            {
                self.add(op, Usage::SideEffect(touch), domain)?;
            }
        }
        if !SideEffect::runs_contents(ir, op) {
            return Ok(());
        }
        let mut counters: Vec<_> =
            Counter::all_of(ir, op).iter().map(|it| Some(it.value)).collect();
        if counters.is_empty() && ir.name(op).implements::<dyn Loop>() {
            counters.push(None);
        }
        let outer = self.loops.len();
        self.loops.resize(outer + counters.len(), op);
        require!(self.loops.len() <= MAX_LOOPS && depth < MAX_REGIONS, "the nest is too deep");
        for &region in ir.regions(op) {
            let mut inside = domain.clone();
            inside.counters.extend(&counters);
            inside
                .pieces
                .iter_mut()
                .for_each(|piece| *piece = piece.embed(piece.vars() + counters.len(), |var| var));
            self.space.restrict(&mut inside, region);
            let simple = inside
                .pieces
                .drain(..)
                .filter_map(|piece| piece.simplify(&self.budget).transpose());
            inside.pieces = simple.collect::<Result<_, _>>()?;
            if let Some(block) = ir.entry_block(region).filter(|_| inside.is_exact) {
                let params = self.space.params.len();
                let dims = self.loops.len();
                self.domains.insert(block, Set::new(params, dims, inside.pieces.clone()));
            }
            for inner in ir.blocks(region).flat_map(|block| ir.ops(block)) {
                self.visit(inner, &inside, depth + 1)?;
                if ir.next_op(inner).is_none() && ir.is::<For>(op) && ir.operands(inner).len() > 0 {
                    self.add(inner, Usage::Carry, &inside)?;
                }
            }
        }
        self.loops.truncate(outer);
        Ok(())
    }

    fn add(&mut self, op: Op, usage: Usage, domain: &Domain) -> Result {
        let size = |piece: &Conjunction| piece.vars() * (1 + piece.inequalities().len());
        self.budget.spend(domain.pieces.iter().map(size).sum())?;
        let mut is_exact = domain.is_exact;
        let cells = self.cells(op, domain, &mut is_exact);
        is_exact &= cells.is_some() || usage == Usage::Carry;
        let element = self.element(op, domain);
        let domain = Set::new(self.space.params.len(), self.loops.len(), domain.pieces.clone());
        let reference = Reference {
            op,
            usage,
            loops: self.loops.clone(),
            domain,
            cells,
            element,
            is_exact,
            place: None,
        };
        self.references
            .push(Reference { place: reference.buffer().map(|it| self.place(it)), ..reference });
        Ok(())
    }

    fn element(&self, op: Op, domain: &Domain) -> Option<Vec<Linear>> {
        let (buffer, subscripts) = address(self.ir, op)?;
        let mut scratch = Conjunction::universe(self.space.params.len() + self.loops.len());
        let form = |&expr| self.space.lower(&mut scratch, &domain.counters, &subscripts, expr);
        let forms = subscripts.map.results().iter().map(form).collect::<Option<Vec<_>>>()?;
        let is_one = accessed_type(self.ir, op)? == self.ir.ty(buffer).element();
        (is_one && scratch.divisions().is_empty()).then_some(forms)
    }

    fn cells(&self, op: Op, domain: &Domain, is_exact: &mut bool) -> Option<Relation> {
        let ((buffer, subscripts), moved) = (address(self.ir, op)?, accessed_type(self.ir, op)?);
        let params = self.space.params.len();
        let dims = self.loops.len();
        let rank = subscripts.map.results().len();
        // A vector covers a box in the last dimensions.
        let lanes = if moved == self.ir.ty(buffer).element() {
            &[]
        } else {
            moved.shape().filter(|_| !moved.is_scalable())?
        };
        let first_wide = rank.checked_sub(lanes.len())?;
        let mut touched = |piece: &Conjunction| {
            let mut piece = piece.embed(params + dims + rank, |var| var);
            for (index, &expr) in subscripts.map.results().iter().enumerate() {
                let Some(start) = self.space.lower(&mut piece, &domain.counters, &subscripts, expr)
                else {
                    *is_exact = false;
                    continue;
                };
                let lane = Linear::var(params + dims + index) - start;
                if let Some(wide) = index.checked_sub(first_wide) {
                    piece.add_inequality(-lane.clone() + lanes[wide] - 1);
                    piece.add_inequality(lane);
                } else {
                    piece.add_equality(lane);
                }
            }
            piece
        };
        Some(Relation::new(
            dims,
            Set::new(params, dims + rank, domain.pieces.iter().map(&mut touched)),
        ))
    }

    fn place(&self, used: Value) -> Place {
        let ir = self.ir;
        let buffer = uncast(ir, used).unwrap_or(used);
        let base = Base::of(ir, used);
        let loops_around =
            |value| self.loops.iter().take_while(|&&it| ir.is_defined_inside(value, it)).count();
        Place {
            buffer,
            base,
            varies_in: if self.space.is_invariant(buffer) { 0 } else { loops_around(buffer) },
            fresh_in: if let Base::Allocation(fresh) = base { loops_around(fresh) } else { 0 },
            is_injective: is_injective(ir.ty(buffer)) || is_injective(ir.ty(used)),
        }
    }
}
