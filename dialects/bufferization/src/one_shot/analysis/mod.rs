//! Decides which writes happen in place, in one pass over a function.
//!
//! Each tensor gets a [place](super::places), and as soon as it is defined its reads are noted there. An op
//! may write an operand in place unless a noted read of overlapping memory comes later. So in
//!
//! ```text
//! %a = fill outs(%t)    %b = add ins(%x) outs(%a)    %c = mul ins(%y) outs(%a)
//! ```
//!
//! `add` gets a copy of `%a`, which `mul` still reads, and `mul` works in place. A read in a loop of a
//! tensor from outside it lasts to the end of the loop.
//!
//! Invariant: while a tensor has a read to come, no write in place touches the elements that it needs.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;
use xopt_shapes::Slice;
use xopt_tensor::{Part, Subset};

use super::order::{Control, Order, blocks_in_order, own_regions};
use super::places::{Place, Places, Read, Root};
use super::roles::{Casting, Returned, Role, Summary};
use crate::interface::{Access, Source};

mod flow;

/// How many earlier buffers for one undefined tensor are tried, before another is allocated.
const MAX_SPARES: usize = 8;

/// How an operand gets a buffer other than its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Move {
    Copy,
    /// Its elements do not matter.
    Allocate,
    /// They do not, and the buffer that this other operand was given is free by now.
    Reuse(Op, usize),
}

/// Why an operand cannot be used in place.
#[derive(Clone, Copy, Debug)]
pub(super) enum Conflict {
    ReadBy(Op),
    OwnOperand(usize),
    ReadOnly,
    Shared,
    NotOwned,
    Asked,
}

/// All that the rewriting needs to know.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) roles: FxHashMap<Op, Role>,
    pub(super) moves: FxHashMap<(Op, usize), Move>,
    pub(super) conflicts: Vec<(Op, usize, Conflict)>,
    /// The ops that insert a slice which is where it belongs already.
    pub(super) settled: FxHashSet<Op>,
    /// Each loop and position whose tensor stays in one buffer, and each `scf.forall` and
    /// operand whose iterations can read the buffer that they write.
    pub(super) stays: FxHashSet<(Op, usize)>,
    pub(super) writes_in_place: usize,
}

pub(super) struct Analysis<'a> {
    ir: &'a Ir,
    order: Order,
    plan: Plan,
    places: Places,
    homes: FxHashMap<Value, Place>,
    read: FxHashSet<Value>,
    undefined: FxHashSet<Value>,
    spares: FxHashMap<Value, Vec<(Op, usize, Place)>>,
    /// Memory from before this time is shared with other runs of the current block.
    barrier: u32,
    /// When the innermost loop began.
    loop_start: u32,
    copies_always: bool,
    has_outside_memory: bool,
}

fn tensor_operands(ir: &Ir, op: Op) -> impl Iterator<Item = (usize, Value)> {
    ir.operands(op).enumerate().filter(|&(_, it)| ir.ty(it).is_tensor())
}

fn part_of(ir: &Ir, op: Op, operand: usize) -> Option<Part> {
    ir.interface::<dyn Subset>(op)?.part(ir).filter(|part| part.whole == operand)
}

impl<'a> Analysis<'a> {
    pub(super) fn new(
        ir: &'a Ir,
        scope: Op,
        casting: &Casting<'_>,
        copies_always: bool,
    ) -> Analysis<'a> {
        let order = Order::new(ir, scope);
        let mut plan = Plan::default();
        for &op in &order.ops {
            if let Some(role) = casting.role(ir, op, scope, &plan.roles) {
                plan.roles.insert(op, role);
            }
        }
        let mut analysis = Analysis {
            ir,
            order,
            plan,
            places: Places::default(),
            homes: FxHashMap::default(),
            read: FxHashSet::default(),
            undefined: FxHashSet::default(),
            spares: FxHashMap::default(),
            barrier: 0,
            loop_start: 0,
            copies_always,
            has_outside_memory: false,
        };
        for index in (0..analysis.order.ops.len()).rev() {
            let op = analysis.order.ops[index];
            let read = Values::from_iter(
                tensor_operands(ir, op).filter(|it| analysis.reads(op, it.0)).map(|it| it.1),
            );
            analysis.read.extend(read);
        }
        analysis
    }

    /// `is_writable` tells that of each argument of the scope.
    pub(super) fn run(
        mut self,
        scope: Op,
        is_writable: impl Fn(usize) -> bool,
    ) -> Result<(Plan, Summary)> {
        let ir = self.ir;
        let entry = ir.regions(scope).first().and_then(|&region| ir.entry_block(region));
        let args = entry.map_or(&[][..], |entry| ir.args(entry));
        for (index, &arg) in args.iter().enumerate().filter(|it| ir.ty(*it.1).is_tensor()) {
            let place =
                self.places.add(Root { born: 0, is_writable: is_writable(index), is_owned: false });
            self.define(arg, place);
        }
        ir.regions(scope).iter().try_for_each(|&region| self.visit_region(region))?;
        let summary = self.summary(scope, args);
        Ok((self.plan, summary))
    }

    fn access(&self, op: Op, operand: usize) -> Access {
        self.plan.roles[&op].access(self.ir, op, operand)
    }

    /// Whether an operand's elements matter to the op, or to the users of a view that it gives.
    fn reads(&self, op: Op, operand: usize) -> bool {
        let access = self.access(op, operand);
        let Role::Modelled(model) = &self.plan.roles[&op] else { return access.reads };
        let passes_on = |(index, result)| {
            let is_viewed = self.order.has_branches || self.read.contains(&result);
            is_viewed
                && match model.source(self.ir, index) {
                    Source::Same(source) | Source::View(source) => source == operand,
                    Source::AnyOf(sources) => sources.contains(&operand),
                    _ => false,
                }
        };
        access.reads || !access.writes && self.ir.results(op).enumerate().any(passes_on)
    }

    fn is_elementwise(&self, op: Op, read: usize, written: usize) -> bool {
        matches!(&self.plan.roles[&op], Role::Modelled(it) if it.is_elementwise(self.ir, read, written))
    }

    fn fresh(&mut self, op: Op) -> Place {
        self.places.add(Root { born: self.order.span(op).start, is_writable: true, is_owned: true })
    }

    fn outside(&mut self, is_writable: bool) -> Place {
        self.has_outside_memory |= is_writable;
        self.places.add(Root { born: 0, is_writable, is_owned: false })
    }

    /// Gives a tensor its place, and notes its reads there.
    fn define(&mut self, value: Value, home: Place) {
        let ir = self.ir;
        self.homes.insert(value, home);
        if self.undefined.contains(&value) {
            return;
        }
        for Use { op: user, index, .. } in ir.uses(value) {
            if !self.reads(user, index) {
                continue;
            }
            let repeater = self.order.repeater(ir, user, value);
            let until = repeater.map_or(self.order.span(user).start, |it| self.order.span(it).end);
            // Another iteration has another part.
            let (place, except) = match part_of(ir, user, index).filter(|_| repeater.is_none()) {
                Some(part) if part.inserted.is_some() => (home, Some(part.slice)),
                Some(part) => (self.places.slice(home, part.slice, None), None),
                None => (home, None),
            };
            self.places.add_read(Read {
                place,
                except,
                until,
                user,
                scope: repeater.unwrap_or(user),
            });
        }
    }

    /// Keeps a place as it is for the rest of the function.
    fn pin(&mut self, op: Op, place: Place) {
        self.places.set(place).escapes = true;
        let scope = self.ir.ancestors(op).last().unwrap_or(op);
        self.places.add_read(Read { place, except: None, until: u32::MAX, user: op, scope });
    }

    fn visit_region(&mut self, region: Region) -> Result {
        let ir = self.ir;
        let outer_barrier = self.barrier;
        for block in blocks_in_order(ir, region) {
            let Some(first) = ir.first_op(block) else { continue };
            if !ir.is_entry(block) {
                self.barrier = self.order.span(first).start;
            }
            for &arg in ir.args(block) {
                if ir.ty(arg).is_tensor() && !self.homes.contains_key(&arg) {
                    let place = self.outside(false);
                    self.define(arg, place);
                }
            }
            ir.ops(block).try_for_each(|op| self.visit(op))?;
        }
        self.barrier = outer_barrier;
        Ok(())
    }

    fn visit_regions(&mut self, op: Op) -> Result {
        let saved = (self.barrier, self.loop_start);
        let start = self.order.span(op).start;
        match self.order.control(op) {
            Control::Choice => {}
            Control::Loop => self.loop_start = start,
            Control::Any => (self.barrier, self.loop_start) = (start, start),
        }
        own_regions(self.ir, op).into_iter().try_for_each(|region| self.visit_region(region))?;
        (self.barrier, self.loop_start) = saved;
        Ok(())
    }

    fn visit(&mut self, op: Op) -> Result {
        let ir = self.ir;
        if !self.plan.roles.contains_key(&op) {
            return if ir.regions(op).is_empty() { Ok(()) } else { self.visit_regions(op) };
        }
        let is_ordered = tensor_operands(ir, op).all(|(_, it)| self.homes.contains_key(&it));
        ensure!(
            ir,
            op,
            is_ordered,
            "cannot be bufferized: it uses a tensor before that is defined"
        );
        let operands = self.place_operands(op);
        match self.plan.roles[&op] {
            Role::Loop => return self.visit_loop(op, &operands),
            Role::Choice => return self.visit_choice(op, &operands),
            Role::Forall => return self.visit_forall(op, &operands),
            _ => self.visit_regions(op)?,
        }
        for (index, result) in ir.results(op).enumerate().filter(|it| ir.ty(it.1).is_tensor()) {
            let place = self.place_result(op, index, &operands);
            self.define(result, place);
        }
        Ok(())
    }

    /// The place that the op sees for each tensor operand.
    fn place_operands(&mut self, op: Op) -> FxHashMap<usize, Place> {
        let ir = self.ir;
        let mut places = FxHashMap::from_iter(
            tensor_operands(ir, op).map(|(index, it)| (index, self.homes[&it])),
        );
        for (index, value) in tensor_operands(ir, op) {
            let access = self.access(op, index);
            if access.writes {
                self.place_write(op, index, &mut places);
            }
            if access.escapes {
                // The next iteration may write the buffer again.
                let is_made_here = ir
                    .defining_op(value)
                    .is_some_and(|it| self.order.span(it).start > self.loop_start);
                let root = self.places.root(places[&index]);
                if is_made_here && root.is_writable && root.born < self.loop_start {
                    places.insert(index, self.move_out(op, index, Conflict::Shared));
                }
                self.pin(op, places[&index]);
            }
        }
        places
    }

    fn place_write(&mut self, op: Op, index: usize, places: &mut FxHashMap<usize, Place>) {
        let home = places[&index];
        let part = part_of(self.ir, op, index);
        let inserted = part.as_ref().and_then(|it| Some((it.inserted?, &it.slice)));
        if let Some((source, slice)) = inserted
            && places.get(&source).is_some_and(|&it| self.places.is_slice(it, home, slice))
        {
            self.plan.settled.insert(op);
            return;
        }
        let target =
            inserted.map_or(home, |(_, slice)| self.places.slice(home, Slice::clone(slice), None));
        let conflict =
            self.conflict(op, target).or_else(|| self.own_conflict(op, index, target, places));
        match conflict.or_else(|| self.forall_conflict(op, index)) {
            // The part is smaller than the whole.
            Some(Conflict::OwnOperand(other)) if inserted.is_some_and(|it| it.0 == other) => {
                places.insert(other, self.move_out(op, other, Conflict::OwnOperand(index)));
            }
            Some(conflict) => _ = places.insert(index, self.move_out(op, index, conflict)),
            None => self.plan.writes_in_place += 1,
        }
        self.places.set(places[&index]).is_written = true;
    }

    fn conflict(&mut self, op: Op, target: Place) -> Option<Conflict> {
        let root = self.places.root(target);
        if !root.is_writable {
            return Some(Conflict::ReadOnly);
        }
        if self.copies_always {
            return Some(Conflict::Asked);
        }
        if root.born < self.barrier {
            return Some(Conflict::Shared);
        }
        let (ir, order) = (self.ir, &self.order);
        self.places
            .later_reader(target, order.span(op).start, |it| order.are_exclusive(ir, op, it))
            .map(Conflict::ReadBy)
    }

    /// Another operand of the op that a write to `target` would spoil.
    fn own_conflict(
        &mut self,
        op: Op,
        written: usize,
        target: Place,
        places: &FxHashMap<usize, Place>,
    ) -> Option<Conflict> {
        let ir = self.ir;
        for (other, value) in tensor_operands(ir, op).filter(|it| it.0 != written) {
            let is_written = self.access(op, other).writes;
            let is_elementwise = self.is_elementwise(op, other, written);
            let is_harmless = if is_written {
                // It has yet to be decided, and will then find this one in its way.
                other > written
            } else {
                !self.reads(op, other)
                    || self.undefined.contains(&value)
                    || is_elementwise && places[&other] == target
            };
            if !is_harmless && self.places.may_overlap(places[&other], target) {
                return Some(Conflict::OwnOperand(other));
            }
        }
        None
    }

    /// Gives an operand a buffer of its own.
    fn move_out(&mut self, op: Op, index: usize, why: Conflict) -> Place {
        let ir = self.ir;
        let value = ir.operand(op, index);
        self.plan.conflicts.push((op, index, why));
        if !self.undefined.contains(&value) {
            self.plan.moves.insert(
                (op, index),
                if self.reads(op, index) { Move::Copy } else { Move::Allocate },
            );
            return self.fresh(op);
        }
        let mut spares = self.spares.remove(&value).unwrap_or_default();
        // Each operand's place, and whether this one may be written just there.
        let operands = Vec::from_iter(tensor_operands(ir, op).map(|(other, it)| {
            let is_read_first =
                !self.access(op, other).writes && self.is_elementwise(op, other, index);
            (self.homes[&it], is_read_first)
        }));
        let is_free = |&&(earlier, _, place): &&(Op, usize, Place)| {
            let is_in_reach = earlier != op && ir.parent_block(earlier) == ir.parent_block(op);
            let is_taken = (0..index).any(|it| matches!(self.plan.moves.get(&(op, it)), Some(&Move::Reuse(other, _)) if other == earlier));
            is_in_reach
                && !is_taken
                && operands.iter().all(|&(it, is_read_first)| {
                    is_read_first && it == place || !self.places.may_overlap(it, place)
                })
                && self.conflict(op, place).is_none()
        };
        let (how, place) = match spares.iter().rev().take(MAX_SPARES).find(is_free) {
            Some(&(earlier, operand, place)) => (Move::Reuse(earlier, operand), place),
            None => (Move::Allocate, self.fresh(op)),
        };
        if how == Move::Allocate {
            spares.push((op, index, place));
        }
        self.spares.insert(value, spares);
        self.plan.moves.insert((op, index), how);
        place
    }

    fn place_result(&mut self, op: Op, index: usize, operands: &FxHashMap<usize, Place>) -> Place {
        let ir = self.ir;
        let result = ir.result(op, index);
        let source = match &self.plan.roles[&op] {
            Role::Modelled(model) => model.source(ir, index),
            Role::Call { first, summary, .. } => {
                let (first, returned) = (*first, summary.results[index].clone());
                return self
                    .place_returned(op, &returned, |argument| operands[&(first + argument)]);
            }
            _ => Source::Outside { is_writable: false },
        };
        let passes_undefined = |operand| {
            self.undefined.contains(&ir.operand(op, operand)) && !self.access(op, operand).writes
        };
        if source == Source::Undefined
            || matches!(source, Source::Same(it) | Source::View(it) if passes_undefined(it))
        {
            self.undefined.insert(result);
        }
        match source {
            Source::Fresh | Source::Undefined => self.fresh(op),
            Source::Outside { is_writable } => self.outside(is_writable),
            Source::Same(operand) => operands[&operand],
            Source::View(operand) => match part_of(ir, op, operand) {
                Some(part) => {
                    self.places.slice(operands[&operand], part.slice, Some(ir.ty(result)))
                }
                None => self.places.view(operands[&operand]),
            },
            Source::AnyOf(sources) => {
                self.places.any_of(&Vec::from_iter(sources.iter().map(|it| operands[it])))
            }
        }
    }

    fn place_returned(
        &mut self,
        call: Op,
        returned: &Returned,
        argument: impl Fn(usize) -> Place,
    ) -> Place {
        if let Some(same) = returned.argument {
            return argument(same);
        }
        let own = if returned.is_read_only { self.outside(false) } else { self.fresh(call) };
        let results = returned.results.iter().map(|&it| self.homes[&self.ir.result(call, it)]);
        let others =
            Vec::from_iter(returned.arguments.iter().map(|&it| argument(it)).chain(results));
        let views = Vec::from_iter(others.into_iter().map(|it| self.places.view(it)).chain([own]));
        self.places.any_of(&views)
    }

    fn summary(&mut self, scope: Op, args: &[Value]) -> Summary {
        let ir = self.ir;
        let args = Vec::from_iter(
            args.iter().map(|arg| (self.read.contains(arg), self.homes.get(arg).copied())),
        );
        let mut results: Vec<Returned> = Vec::new();
        for (number, exit) in Vec::from_iter(ir.region_exits(scope)).into_iter().enumerate() {
            let homes = Vec::from_iter(ir.operands(exit).map(|it| self.homes.get(&it).copied()));
            results.resize(results.len().max(homes.len()), Returned::default());
            for (index, &home) in homes.iter().enumerate() {
                let Some(home) = home else { continue };
                let mut overlaps = |other: Option<Place>| {
                    other.is_some_and(|it| self.places.may_overlap(it, home))
                };
                let returned = &mut results[index];
                returned.arguments.extend((0..args.len()).filter(|&it| overlaps(args[it].1)));
                returned.results.extend((0..index).filter(|&it| overlaps(homes[it])));
                let same = args.iter().position(|arg| arg.1 == Some(home));
                returned.argument = same.filter(|_| number == 0 || returned.argument == same);
                // Memory that was there before the call is not the caller's to change.
                let root = self.places.root(home);
                let is_foreign = self.has_outside_memory && root.born == 0;
                returned.is_read_only |=
                    !root.is_writable || is_foreign || self.places.set(home).escapes;
            }
        }
        let mut access = |(reads, home): (bool, Option<Place>)| {
            home.map_or(Access::NONE, |home| {
                let set = self.places.set(home);
                Access { reads, writes: set.is_written, escapes: set.escapes }
            })
        };
        Summary { arguments: args.into_iter().map(&mut access).collect(), results }
    }
}
