//! Iteration domains and access relations.

use rustc_hash::FxHashMap;
use xopt_affine::For;
use xopt_ir::Loop;
use xopt_ir::prelude::*;
use xopt_memref::uncast;
use xopt_pass::{Base, SideEffect};
use xopt_presburger::{Budget, Conjunction, Linear, Relation, Set};

use super::space::{Domain, Space, affine_bounds};
use super::{accessed_type, address};
use crate::{Attempt, require};

/// The steps that all questions about one nest may take.
const BUDGET: u64 = 20_000_000;
/// What a look at one op takes from that.
const OP_COST: usize = 100;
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
    context: Set,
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
    /// It is the `affine.yield` that passes values to the next iteration of its loop.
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
    /// each induction variable. A loop that is not affine has one dimension, which is free.
    pub loops: Vec<Op>,
    /// The values of the induction variables at which it runs.
    pub domain: Set,
    /// From those to the subscripts of the elements that it touches, for a load or a store. A
    /// subscript that is not affine is free.
    pub access_relation: Option<Relation>,
    /// The subscripts as expressions over the parameters and the induction variables, if it touches one element and
    /// they need no division.
    pub element: Option<Vec<Linear>>,
    /// Whether it touches all of those elements, at all of `domain`, and not just some.
    pub is_exact: bool,
    pub(super) buffer: Option<BufferInfo>,
}

/// The buffer of a reference.
#[derive(Clone, Copy, Debug)]
pub(super) struct BufferInfo {
    /// Without casts.
    pub(super) value: Value,
    pub(super) base: Base,
    /// In how many of the outer loops it may change from iteration to iteration.
    pub(super) varies_in: usize,
    /// In how many of those it is newly allocated.
    pub(super) fresh_in: usize,
    /// Whether different subscripts mean different memory.
    pub(super) is_injective: bool,
}

impl Reference {
    /// The buffer that it reads or writes, without casts.
    pub fn buffer(&self) -> Option<Value> {
        self.buffer.map(|it| it.value)
    }

    /// Whether it may do [anything](SideEffect::Anything).
    pub fn is_opaque(&self) -> bool {
        self.usage == Usage::SideEffect(SideEffect::Anything)
    }

    /// Whether it writes a known buffer.
    pub fn writes(&self) -> bool {
        matches!(self.usage, Usage::SideEffect(SideEffect::Write(_)))
    }
}

impl Nest {
    /// Models an op and all that it runs.
    pub fn new(ir: &Ir, root: impl Into<Op>) -> Attempt<Nest> {
        Nest::of_all(ir, &[root.into()])
    }

    /// Models several ops, each of which has run, once, whenever the last one does.
    pub fn of_all(ir: &Ir, roots: &[Op]) -> Attempt<Nest> {
        let &last = roots.last().expect("a nest needs an op");
        let mut space = Space::new(ir, roots);
        let mut has_opaque = false;
        let budget = Budget::new(BUDGET);
        space.note_context(last);
        for &root in roots {
            let mut walk = ir.walk(root);
            while let Some(op) = walk.next() {
                budget.spend(OP_COST)?;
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
        let params = space.params.iter().copied().collect();
        let nest = Nest {
            params,
            context: Set::new(space.params.len(), 0, context.disjuncts.clone()),
            references: Vec::new(),
            domains: FxHashMap::default(),
            budget,
        };
        let mut builder = NestBuilder { ir, space, has_opaque, loops: Vec::new(), nest };
        roots.iter().try_for_each(|&root| builder.visit(root, &context, 0))?;
        Ok(builder.nest)
    }

    /// The values that stay the same while the ops run, the induction variables of outer loops among them.
    pub fn params(&self) -> &[Value] {
        &self.params
    }

    /// What the loops and conditions around the ops say about the parameters.
    pub(crate) fn context(&self) -> &Set {
        &self.context
    }

    /// All references, in the order of the text. Those that only [trap](SideEffect::Trap) are left out
    /// unless another may do [anything](SideEffect::Anything), and a loop that is a root has none.
    pub fn references(&self) -> &[Reference] {
        &self.references
    }

    /// The values of the induction variables at which a block runs, if that is known exactly.
    pub fn domain(&self, block: Block) -> Option<&Set> {
        self.domains.get(&block)
    }

    /// The work that is left for questions about it.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }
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
    // Each stride must clear all that the shorter ones reach. `DYNAMIC` fails the arithmetic.
    let mut reach = Some(0i64);
    for (stride, size) in steps {
        let Some((stride, so_far)) = stride.zip(reach).filter(|(a, b)| a > b) else { return false };
        let last = size.checked_sub(1);
        reach = last.and_then(|last| stride.checked_mul(last)?.checked_add(so_far));
    }
    true
}

struct NestBuilder<'a> {
    ir: &'a Ir,
    space: Space<'a>,
    has_opaque: bool,
    loops: Vec<Op>,
    nest: Nest,
}

impl NestBuilder<'_> {
    fn visit(&mut self, op: Op, domain: &Domain, depth: usize) -> Attempt {
        let ir = self.ir;
        let runs_contents = SideEffect::runs_contents(ir, op);
        for effect in SideEffect::all_of(ir, op) {
            if effect != SideEffect::Trap || self.has_opaque && (depth > 0 || !runs_contents) {
                self.add(op, Usage::SideEffect(effect), domain)?;
            }
        }
        if !runs_contents {
            return Ok(());
        }
        let mut ivs = Vec::from_iter(affine_bounds(ir, op).iter().map(|it| Some(it.iv)));
        if ivs.is_empty() && ir.name(op).implements::<dyn Loop>() {
            ivs.push(None);
        }
        let outer = self.loops.len();
        self.loops.resize(outer + ivs.len(), op);
        require!(self.loops.len() <= MAX_LOOPS && depth < MAX_REGIONS, "the nest is too deep");
        for &region in ir.regions(op) {
            let widen = |it: &Conjunction| it.embed(it.vars() + ivs.len(), |var| var);
            let disjuncts = domain.disjuncts.iter().map(widen).collect();
            let mut inside = Domain { disjuncts, ivs: [&domain.ivs[..], &ivs].concat(), ..*domain };
            self.space.restrict(&mut inside, region);
            for disjunct in std::mem::take(&mut inside.disjuncts) {
                inside.disjuncts.extend(disjunct.simplify(&self.nest.budget)?);
            }
            if inside.is_exact
                && let Some(block) = ir.entry_block(region)
            {
                self.nest.domains.insert(block, self.as_set(&inside));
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

    fn as_set(&self, domain: &Domain) -> Set {
        Set::new(self.nest.params.len(), self.loops.len(), domain.disjuncts.clone())
    }

    fn add(&mut self, op: Op, usage: Usage, domain: &Domain) -> Attempt {
        let size = |disjunct: &Conjunction| disjunct.vars() * (1 + disjunct.inequalities().len());
        self.nest.budget.spend(domain.disjuncts.iter().map(size).sum())?;
        let mut is_exact = domain.is_exact;
        let access_relation = self.access_relation(op, domain, &mut is_exact);
        let buffer = match usage {
            Usage::SideEffect(SideEffect::Read(it) | SideEffect::Write(it)) => Some(it),
            _ => None,
        };
        self.nest.references.push(Reference {
            op,
            usage,
            loops: self.loops.clone(),
            domain: self.as_set(domain),
            is_exact: is_exact && (access_relation.is_some() || usage == Usage::Carry),
            access_relation,
            element: self.element(op, domain),
            buffer: buffer.map(|it| self.buffer_info(it)),
        });
        Ok(())
    }

    fn element(&self, op: Op, domain: &Domain) -> Option<Vec<Linear>> {
        let (buffer, subscripts) = address(self.ir, op)?;
        let mut scratch = Conjunction::universe(self.nest.params.len() + self.loops.len());
        let mut flat = self.space.flattener(&mut scratch, &domain.ivs);
        let exprs = subscripts.map.results().iter().map(|&expr| flat.flatten(&subscripts, expr));
        let exprs = exprs.collect::<Option<_>>()?;
        let is_one = accessed_type(self.ir, op) == self.ir.ty(buffer).element();
        (is_one && scratch.divisions().is_empty()).then_some(exprs)
    }

    /// Clears `is_exact` if a subscript is not affine.
    fn access_relation(&self, op: Op, domain: &Domain, is_exact: &mut bool) -> Option<Relation> {
        let (buffer, subscripts) = address(self.ir, op)?;
        let params = self.nest.params.len();
        let dims = self.loops.len();
        let rank = subscripts.map.results().len();
        // A vector covers a box in the last dimensions.
        let lanes = match accessed_type(self.ir, op) {
            moved if moved == self.ir.ty(buffer).element() => &[],
            moved if moved.is_scalable() => return None,
            moved => moved.shape()?,
        };
        let first_wide = rank.checked_sub(lanes.len())?;
        let touched = domain.disjuncts.iter().map(|disjunct| {
            let mut disjunct = disjunct.embed(params + dims + rank, |var| var);
            for (index, &expr) in subscripts.map.results().iter().enumerate() {
                let mut flat = self.space.flattener(&mut disjunct, &domain.ivs);
                let Some(start) = flat.flatten(&subscripts, expr) else {
                    *is_exact = false;
                    continue;
                };
                let lane = Linear::var(params + dims + index) - start;
                if let Some(wide) = index.checked_sub(first_wide) {
                    disjunct.add_inequality(lane.negate() + lanes[wide]);
                    disjunct.add_inequality(lane);
                } else {
                    disjunct.add_equality(lane);
                }
            }
            disjunct
        });
        Some(Relation::new(dims, Set::new(params, dims + rank, touched)))
    }

    fn buffer_info(&self, used: Value) -> BufferInfo {
        let ir = self.ir;
        let value = uncast(ir, used).unwrap_or(used);
        let base = Base::of(ir, used);
        let loops_around =
            |value| self.loops.iter().take_while(|&&it| ir.is_defined_inside(value, it)).count();
        BufferInfo {
            value,
            base,
            varies_in: if self.space.is_invariant(value) { 0 } else { loops_around(value) },
            fresh_in: if let Base::Allocation(fresh) = base { loops_around(fresh) } else { 0 },
            is_injective: is_injective(ir.ty(value)) || is_injective(ir.ty(used)),
        }
    }
}
