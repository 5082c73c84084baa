//! Fusion by recomputation, for nests whose iterations do not line up. After `t[i][j] = f(i, j)`, a load
//! of `t[b][a]` gets its own copy of the producer's body for `i = b, j = a`, and a buffer of one element.
//! The producer goes if that leaves it no reader.
//!
//! Invariant: each copy repeats an iteration that the producer has run, and finds the same memory.

use std::iter::successors;

use xopt_affine::{Apply, Load, Store, ValueMap, simplify};
use xopt_memref::{Alloc, Alloca, Dealloc};
use xopt_pass::{Base, MemoryUse};

use super::edit::{body_ops, canonical};
use super::prelude::*;
use super::temporary::{FastMemory, Temporary};
use super::walk::perfect_nest;
use crate::analysis::{is_total, mentions, split_off};

/// The most ops in the producer's body, and the most loads that may each get a copy of it.
const MAX_BODY_OPS: usize = 64;
const MAX_LOADS: usize = 8;

/// A perfect nest that does nothing but compute and store one element in each iteration.
struct Producer {
    band: Vec<For>,
    store: Store,
    /// The rest of its body.
    ops: Vec<Op>,
}

/// A load, and the iteration of the producer that wrote its element.
struct Demand {
    load: Load,
    inputs: MapInputs,
    ivs: Vec<AffineExpr>,
}

/// A recomputation that is known to be right.
pub(super) struct Recomputation {
    producer: Producer,
    demands: Vec<Demand>,
}

impl Recomputation {
    /// Plans to compute in `second` what it loads from `first`, an earlier loop of its block.
    pub(super) fn plan(ir: &Ir, first: For, second: For) -> Attempt<Recomputation> {
        let producer = Producer::of(ir, first)?;
        let buffer = producer.store.memref(ir);
        let loads = ir.walk(second).of_kind::<Load>().filter(|it| it.memref(ir) == buffer);
        let loads = Vec::from_iter(loads);
        require!(second.iter_args(ir).is_empty(), "the consumer carries values");
        require!((1..=MAX_LOADS).contains(&loads.len()), "it has no load to replace, or too many");

        let read = Vec::from_iter(producer.loads(ir).map(|it| it.memref(ir)));
        require!(
            !read.iter().any(|&it| may_write(ir, first.into(), it)),
            "the producer reads what it writes"
        );
        let later = successors(ir.next_op(first), |&op| ir.next_op(op));
        for op in later.take_while(|&op| op != second.into()).chain([second.into()]) {
            let disturbs = read.iter().chain([&buffer]).any(|&it| may_write(ir, op, it));
            require!(
                !disturbs,
                "the '{}' may change what the producer reads or writes",
                ir.name(op)
            );
        }
        let demands = loads.into_iter().map(|load| producer.demand(ir, second, load));
        Ok(Recomputation { demands: demands.collect::<Attempt<_>>()?, producer })
    }

    /// Whether the producer's buffer is then of no more use.
    pub(super) fn frees_buffer(&self, ir: &Ir) -> bool {
        let temporary = Temporary::of(ir, self.producer.store.memref(ir));
        temporary.is_some_and(|it| it.stores.len() == 1 && it.loads.len() == self.demands.len())
    }

    /// The work that it adds, as a share of that of both nests. It is infinite if that is not known.
    pub(super) fn extra_work(&self, ir: &Ir, second: For) -> f64 {
        // The store is as good as forwarded to the load, and subscripts are computed in any case.
        let each = self.producer.ops.iter().filter(|&&op| !ir.is::<Apply>(op)).count() as f64;
        if each == 0.0 {
            return 0.0;
        }
        let share = || {
            let first = self.producer.band[0];
            let produced = runs(ir, self.producer.store.into(), first)?;
            let copies = self.demands.iter().map(|it| runs(ir, it.load.into(), second));
            let saved = if self.frees_buffer(ir) { produced } else { 0.0 };
            let consumer = ir.walk(second).filter(|&op| !ir.has_trait(op, Trait::Terminator));
            let consumed = consumer.skip(1).map(|op| runs(ir, op, second)).sum::<Option<f64>>()?;
            let total = produced * (each + 1.0) + consumed;
            Some((copies.sum::<Option<f64>>()? - saved) * each / total.max(1.0))
        };
        share().unwrap_or(f64::INFINITY)
    }

    pub(super) fn apply(self, ir: &mut Ir, second: For, fast: FastMemory) {
        let frees_buffer = self.frees_buffer(ir);
        let Recomputation { producer, demands } = self;
        let buffer = producer.store.memref(ir);
        let old = ir.ty(buffer);
        let ty = fast.buffer_type(old, &vec![1; old.dims().len()]);
        let origin = AffineMap::new(0, 0, &vec![0.into(); old.dims().len()]);
        let allocation = Temporary::of(ir, buffer).map(|it| it.allocation);
        let is_freed = ir.users(buffer).any(|it| ir.is::<Dealloc>(it));

        for Demand { load, inputs, ivs } in demands {
            let cell = match allocation {
                // It lasts as long as the temporary that it stands in for.
                Some(old) if !is_freed => {
                    ir.focus(old);
                    let new = ir.rebuild(old, &[ty]);
                    ir.set_operand_group(new, 0, &[]);
                    ir.result(new, 0)
                }
                _ => new_cell(ir, ty, producer.band[0], second),
            };
            let block = ir.parent_block(load).expect("it is in a loop");
            ir.focus(ir.first_op(block).expect("the load is in it"));
            let mut mapping = Mapping::new();
            for (it, iv) in producer.band.iter().zip(ivs) {
                let mut users = ir.users(it.induction_var(ir));
                let stored = producer.store.value(ir);
                if stored != it.induction_var(ir) && users.all(|op| !producer.ops.contains(&op)) {
                    continue;
                }
                drop(users);
                let map = inputs.map(&[iv]);
                let map = canonical(ir, load.into(), &map).unwrap_or(map);
                let mut inputs = MapInputs::new(load);
                let iv = inputs.import(ir, &map)[0];
                mapping.map_value(it.induction_var(ir), inputs.evaluate(ir, iv));
            }
            for &op in &producer.ops {
                ir.clone_op(op, &mut mapping);
            }
            Store::build(ir, mapping.value(producer.store.value(ir)), cell, origin, &[]);
            load.set_memref(ir, cell).set_map(ir, origin).set_indices(ir, &[]);
        }
        if frees_buffer {
            ir.erase_op(producer.band[0]);
            for op in Vec::from_iter(ir.users(buffer)).into_iter().chain(allocation) {
                ir.erase_op(op);
            }
        }
    }
}

impl Producer {
    fn of(ir: &Ir, outer: For) -> Attempt<Producer> {
        let band = perfect_nest(ir, outer);
        let is_plain = |it: &For| it.iter_args(ir).is_empty() && it.step(ir) == 1;
        require!(band.iter().all(is_plain), "the producer has a step, or carries values");
        let mut ops = body_ops(ir, band[band.len() - 1]);
        let store =
            ops.pop().and_then(|op| ir.cast(op)).ok_or("the producer does not end in a store")?;
        let repeats =
            |&op: &Op| ir.is::<Load>(op) || ir.regions(op).is_empty() && ir.has_no_effects(op);
        require!(
            ops.len() <= MAX_BODY_OPS && ops.iter().all(repeats),
            "the producer does too much"
        );
        let producer = Producer { band, store, ops };
        let mut buffers = producer.loads(ir).map(|it| it.memref(ir)).chain([store.memref(ir)]);
        require!(
            buffers.all(|it| !ir.is_defined_inside(it, outer)),
            "the producer makes its own views"
        );
        drop(buffers);
        // Elsewhere, two subscripts may name one element.
        require!(ir.ty(store.memref(ir)).layout().is_none(), "the producer's buffer has a layout");
        Ok(producer)
    }

    fn loads(&self, ir: &Ir) -> impl Iterator<Item = Load> {
        self.ops.iter().filter_map(|&op| ir.cast(op))
    }

    /// Finds the one iteration that writes what a load reads, and proves that it has run.
    fn demand(&self, ir: &Ir, consumer: For, load: Load) -> Attempt<Demand> {
        let around = ir.ancestors(load).take_while(|&op| op != consumer.into());
        let is_affine = |op: Op| ir.is::<For>(op) || ir.is::<xopt_affine::If>(op);
        require!(around.into_iter().all(is_affine), "a load is in an op that is not affine");
        let composed = |op: Op, map: ValueMap| canonical(ir, op, &map).unwrap_or(map);
        let wanted = composed(load.into(), load.value_map(ir));
        let written = composed(self.store.into(), self.store.value_map(ir));
        let is_ready = |inside: For, value: Value| {
            ir.defining_op(value).is_none() || !ir.is_defined_inside(value, inside)
        };
        let are_ready = wanted.operands.iter().all(|&it| is_ready(consumer, it))
            && written.operands.iter().all(|&it| is_ready(self.band[0], it));
        require!(are_ready, "a subscript is computed in its loop");

        let mut inputs = MapInputs::new(load);
        let wanted = inputs.import(ir, &wanted);
        let own = Vec::from_iter(self.band.iter().map(|it| inputs.dim(it.induction_var(ir))));
        // The store's operands keep their roles, which they may not have where the load is.
        inputs.user = self.store.into();
        let written = inputs.import(ir, &written);
        let bounds: Vec<Bounds> =
            self.band.iter().map(|&it| inputs.bounds(ir, it)).collect::<Attempt<_>>()?;
        inputs.user = load.into();
        require!(
            wanted.iter().chain(&written).all(|&it| is_total(it)),
            "a subscript divides by a symbol"
        );

        let mut ivs = vec![None; own.len()];
        let mut equalities = Vec::new();
        for (&written, &wanted) in written.iter().zip(&wanted) {
            let (digits, rest) = self
                .digits(ir, simplify(written), &own)
                .ok_or("the producer's subscripts cannot be inverted")?;
            if digits.is_empty() {
                equalities.push((rest, wanted));
            }
            let mut number = wanted - rest;
            for (place, &(index, radix)) in digits.iter().enumerate() {
                let digit = if place + 1 == digits.len() { number } else { number % radix };
                require!(
                    ivs[index].replace(digit).is_none(),
                    "an induction variable is in two subscripts"
                );
                number = number.floor_div(radix);
            }
        }
        let ivs: Vec<AffineExpr> = ivs
            .into_iter()
            .collect::<Option<_>>()
            .ok_or("the producer writes an element more than once")?;

        let at_demand = |expr: AffineExpr| {
            expr.replace(&mut |part| own.iter().position(|&it| it == part).map(|it| ivs[it]))
        };
        let facts = inputs.facts(ir);
        let has_run = bounds.iter().zip(&ivs).all(|(bounds, &iv)| {
            bounds.lower.iter().all(|&it| facts.is_ordered(at_demand(it), iv))
                && bounds.upper.iter().all(|&it| facts.has_gap(iv, at_demand(it), 1))
        });
        let agree =
            equalities.iter().all(|&(a, b)| facts.is_ordered(a, b) && facts.is_ordered(b, a));
        require!(has_run && agree, "a load may read what the producer does not write");
        Ok(Demand { load, inputs, ivs })
    }

    /// A subscript as a number whose digits are induction variables, plus a rest. Each digit, from the
    /// least, is the position of its loop and its radix: `16 * i + j` for `j` from 0 to 16.
    fn digits(
        &self,
        ir: &Ir,
        mut rest: AffineExpr,
        ivs: &[AffineExpr],
    ) -> Option<(Vec<(usize, i64)>, AffineExpr)> {
        let mut terms = Vec::new();
        for (index, &iv) in ivs.iter().enumerate() {
            if mentions(rest, iv) {
                let (weight, others) = split_off(rest, iv)?;
                terms.push((weight, index));
                rest = others;
            }
        }
        terms.sort_unstable();
        let mut digits = Vec::new();
        let mut unit = 1i64;
        for (place, &(weight, index)) in terms.iter().enumerate() {
            let it = self.band[index];
            let is_last = place + 1 == terms.len();
            if weight != unit || !is_last && it.constant_lower_bound(ir) != Some(0) {
                return None;
            }
            let radix = if is_last { 1 } else { it.constant_upper_bound(ir)?.max(1) };
            digits.push((index, radix));
            unit = unit.checked_mul(radix)?;
        }
        Some((digits, rest))
    }
}

/// A small buffer that lasts from one loop to a later one. It is on the stack where it cannot pile up.
fn new_cell(ir: &mut Ir, ty: Type, first: For, second: For) -> Value {
    ir.focus(first);
    let block = ir.parent_block(first).expect("a loop is in a block");
    let is_scope = ir.has_trait(ir.block_owner(block), Trait::AllocationScope);
    if is_scope && ir.is_entry(block) {
        return Alloca::build(ir, &[], &[], ty).memref(ir);
    }
    let cell = Alloc::build(ir, &[], &[], ty).memref(ir);
    ir.set_cursor(Point::after(second));
    Dealloc::build(ir, cell);
    cell
}

/// Whether an op may write or free a buffer. One that may do anything still cannot reach a temporary.
fn may_write(ir: &Ir, op: Op, buffer: Value) -> bool {
    if Temporary::of(ir, buffer).is_some() {
        return ir.users(buffer).any(|it| !ir.is::<Load>(it) && (it == op || ir.encloses(op, it)));
    }
    MemoryUse::of(ir, op).may_write(Base::of(ir, buffer))
}

/// How often an op runs at most in one run of a loop around it.
fn runs(ir: &Ir, op: Op, outer: For) -> Option<f64> {
    let around =
        ir.ancestors(op).take_while(|&it| it != outer.into()).filter_map(|it| ir.cast::<For>(it));
    around.chain([outer]).map(|it| Some(it.trip_count(ir)? as f64)).product()
}
