//! The inside of one isolated op as bytes, with holes for the indices of what it refers to.
//!
//! An op's inherent attributes are stored by name, in its dictionary, from which every reader takes them.
//! So a file still opens after the op has gained an attribute. Only an op with a native property needs
//! the section of properties, and an unregistered one.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Fingerprint, LocKind};

use super::tables::{Item, Set, Tables};
use crate::format::{has, section, since};
use crate::output::{Output, Put};
use crate::properties::{Form, layout};
use crate::use_order::Positions;

/// Deeper functions are drafted in turn, so that waiting for threads does not pile up on the stack.
const MAX_PARALLEL_DEPTH: usize = 4;

/// How many of the latest points are remembered, so that ops which share one mostly share its entry.
const RECENT_POINTS: usize = 64;

#[derive(Clone, Copy)]
enum Hole {
    /// The index of one of the draft's points.
    Point(u32),
    /// The index of one of the draft's items.
    Index(u32),
    /// The same, with a flag.
    Flagged(u32, bool),
    /// The regions of the next isolated op.
    Child,
}

pub(super) struct Draft {
    version: u64,
    depth: usize,
    bytes: Vec<u8>,
    /// Each with its offset in the bytes.
    holes: Vec<(u32, Hole)>,
    /// Locations that are points in files, which are too many and too varied to be items: the item that
    /// names the file, the line and the column.
    points: Vec<[u32; 3]>,
    /// The index of the first of those in the file.
    first_point: u64,
    items: Set<Item>,
    /// The first op that needs each item.
    users: Vec<Op>,
    /// Each item's index in the file.
    indices: Vec<u64>,
    children: Vec<Draft>,
}

/// What the ops of one name and with the same attributes have in common.
#[derive(Clone, Copy)]
struct Attributes {
    dictionary: Option<Attr>,
    /// Whether there are properties beside that.
    has_properties: bool,
}

/// What one thread has worked out, and keeps from draft to draft.
#[derive(Default)]
struct Known {
    has_native: FxHashMap<OpName, bool>,
    attributes: FxHashMap<Fingerprint, Attributes>,
}

struct Drafter<'a> {
    ir: &'a Ir,
    known: &'a mut Known,
    /// Points by their line and column, with their numbers in the draft.
    recent: [(Loc, u32); RECENT_POINTS],
    /// The file of the last point, and its item.
    last_file: Option<(Ident, u32)>,
    draft: Draft,
    positions: Positions,
    /// The number of the first result of each op, and of the first argument of each block, by their slots.
    first_results: Vec<u32>,
    first_args: Vec<u32>,
    block_numbers: Vec<u32>,
    isolated: Vec<Op>,
}

fn set(table: &mut Vec<u32>, slot: usize, value: u32) {
    table.resize(table.len().max(slot + 1), 0);
    table[slot] = value;
}

impl Draft {
    pub(super) fn top_level(ir: &Ir, version: u64) -> Result<Draft> {
        let root = ir.root();
        let regions = if ir.has_trait(root, Trait::Isolated) { &[] } else { ir.regions(root) };
        Draft::new(ir, version, 0, regions, &mut Known::default(), &|drafter| {
            drafter.draft.bytes.flagged(1, false);
            drafter.op(root, 0)
        })
    }

    fn new(
        ir: &Ir,
        version: u64,
        depth: usize,
        regions: &[Region],
        known: &mut Known,
        write: &dyn Fn(&mut Drafter<'_>) -> Result,
    ) -> Result<Draft> {
        let draft = Draft {
            version,
            depth,
            bytes: Vec::new(),
            holes: Vec::new(),
            points: Vec::new(),
            first_point: 0,
            items: Set::default(),
            users: Vec::new(),
            indices: Vec::new(),
            children: Vec::new(),
        };
        let mut drafter = Drafter {
            ir,
            draft,
            positions: Positions::new(ir, regions),
            first_results: Vec::new(),
            first_args: Vec::new(),
            block_numbers: Vec::new(),
            known,
            recent: [(Loc::UNKNOWN, 0); RECENT_POINTS],
            last_file: None,
            isolated: Vec::new(),
        };
        write(&mut drafter)?;
        let child = |known: &mut Known, &op: &Op| {
            Draft::new(ir, version, depth + 1, ir.regions(op), known, &|drafter| {
                drafter.regions(op, 0)
            })
        };
        let children: Vec<Result<Draft>> =
            if depth < MAX_PARALLEL_DEPTH && drafter.isolated.len() > 1 {
                drafter.isolated.par_iter().map_init(Known::default, child).collect()
            } else {
                drafter.isolated.iter().map(|op| child(drafter.known, op)).collect()
            };
        Ok(Draft { children: children.into_iter().collect::<Result<_>>()?, ..drafter.draft })
    }

    /// Adds its items to the file's tables.
    pub(super) fn number(&mut self, tables: &mut Tables<'_>) -> Result {
        let ir = tables.ir;
        let index = |(&item, &user)| tables.index(item).map_err(|why| refusal(ir, user, &why));
        self.indices = self.items.iter().zip(&self.users).map(index).collect::<Result<_>>()?;
        self.first_point = tables.points(&std::mem::take(&mut self.points), &self.indices);
        self.children.iter_mut().try_for_each(|child| child.number(tables))
    }

    pub(super) fn finish(self) -> Output {
        let children: Vec<Output> = if self.depth < MAX_PARALLEL_DEPTH {
            self.children.into_par_iter().map(Draft::finish).collect()
        } else {
            self.children.into_iter().map(Draft::finish).collect()
        };
        let mut children = children.into_iter();
        let mut out = Output::default();
        let mut done = 0;
        out.tail().reserve(self.bytes.len() + 2 * self.holes.len());
        for (offset, hole) in self.holes {
            let offset = offset as usize;
            match self.bytes[done..].first_chunk() {
                Some(&word) if offset - done <= word.len() => out.word(word, offset - done),
                _ => out.bytes(&self.bytes[done..offset]),
            }
            done = offset;
            match hole {
                Hole::Point(point) => out.number(self.first_point + u64::from(point)),
                Hole::Index(item) => out.number(self.indices[item as usize]),
                Hole::Flagged(item, flag) => out.flagged(self.indices[item as usize], flag),
                Hole::Child if self.version >= since::NESTED_SECTIONS => {
                    out.section(section::IR, children.next().unwrap_or_default())
                }
                Hole::Child => out.append(children.next().unwrap_or_default()),
            }
        }
        out.bytes(&self.bytes[done..]);
        out
    }

    /// The number of an item in the draft.
    fn item(&mut self, user: Op, item: Item) -> u32 {
        let (index, is_new) = self.items.insert_full(item);
        if is_new {
            self.users.push(user);
        }
        index as u32
    }

    fn leave(&mut self, hole: Hole) {
        let offset = self.bytes.len().try_into().expect("the ops of one function take under 4 GiB");
        self.holes.push((offset, hole));
    }

    fn refer(&mut self, user: Op, item: Item, flag: Option<bool>) {
        let index = self.item(user, item);
        self.leave(flag.map_or(Hole::Index(index), |flag| Hole::Flagged(index, flag)));
    }
}

fn refusal(ir: &Ir, op: Op, why: &str) -> Diagnostic {
    ir.error(op, format_args!("cannot be written as bytecode: {why}; write text instead"))
}

impl Drafter<'_> {
    fn refer_to_loc(&mut self, user: Op, loc: Loc) {
        let LocKind::File { name, start: start @ (line, column), end } = loc.kind() else {
            return self.draft.refer(user, Item::Loc(loc), None);
        };
        if start != end {
            return self.draft.refer(user, Item::Loc(loc), None);
        }
        let recent = &mut self.recent[(line ^ column) as usize % RECENT_POINTS];
        if recent.0 != loc {
            let file = match self.last_file {
                Some((last, item)) if last == name => item,
                _ => self.draft.item(user, Item::Attr(Attr::string(name))),
            };
            self.last_file = Some((name, file));
            *recent = (loc, self.draft.points.len() as u32);
            self.draft.points.push([file, line, column]);
        }
        self.draft.leave(Hole::Point(recent.1));
    }

    /// `first` is the first number that no value around the op has.
    fn regions(&mut self, op: Op, first: u32) -> Result {
        let ir = self.ir;
        for &region in ir.regions(op) {
            let mut next = first;
            for (block, number) in ir.blocks(region).zip(0..) {
                set(&mut self.block_numbers, block.slot(), number);
                set(&mut self.first_args, block.slot(), next);
                next += ir.args(block).len() as u32;
                for op in ir.ops(block) {
                    set(&mut self.first_results, op.slot(), next);
                    next += ir.results(op).len() as u32;
                }
            }
            self.draft.bytes.count(ir.blocks(region).count());
            if ir.entry_block(region).is_some() {
                self.draft.bytes.number((next - first).into());
            }
            ir.blocks(region).try_for_each(|block| self.block(op, block, next))?;
        }
        Ok(())
    }

    fn block(&mut self, owner: Op, block: Block, next: u32) -> Result {
        let ir = self.ir;
        let args = ir.args(block);
        self.draft.bytes.flagged(ir.ops(block).count() as u64, !args.is_empty());
        if !args.is_empty() {
            self.draft.bytes.count(args.len());
            for &arg in args {
                let loc = ir.value_loc(arg);
                let has_loc =
                    (self.draft.version >= since::ELIDED_LOCATIONS).then_some(loc != Loc::UNKNOWN);
                self.draft.refer(owner, Item::Type(ir.ty(arg)), has_loc);
                if has_loc != Some(false) {
                    self.refer_to_loc(owner, loc);
                }
            }
            if self.draft.version >= since::USE_ORDERS {
                let orders = self.orders(args.iter().copied());
                self.draft.bytes.push(if orders.is_empty() { 0 } else { has::USE_ORDERS });
                self.draft.bytes.extend(orders);
            }
        }
        ir.ops(block).try_for_each(|op| self.op(op, next))
    }

    /// The orders of the uses of some values, or nothing if none needs one.
    fn orders(&self, values: impl ExactSizeIterator<Item = Value>) -> Vec<u8> {
        let is_alone = values.len() == 1;
        let mut orders = Vec::new();
        for (index, value) in values.enumerate() {
            if let Some(order) = self.positions.order(self.ir, value) {
                orders.push((index, order));
            }
        }
        let mut out = Vec::new();
        if !is_alone && !orders.is_empty() {
            out.count(orders.len());
        }
        for (index, order) in orders {
            if !is_alone {
                out.count(index);
            }
            out.flagged(order.len() as u64, false);
            order.into_iter().for_each(|place| out.count(place));
        }
        out
    }

    fn attributes(&mut self, op: Op) -> Result<Attributes> {
        let fingerprint = self.ir.fingerprint(op);
        if let Some(&known) = self.known.attributes.get(&fingerprint) {
            return Ok(known);
        }
        let attributes = self.gather_attributes(op)?;
        self.known.attributes.insert(fingerprint, attributes);
        Ok(attributes)
    }

    fn gather_attributes(&mut self, op: Op) -> Result<Attributes> {
        let ir = self.ir;
        let name = ir.name(op);
        let is_native = |it: &(usize, Form)| matches!(it.1, Form::Native(_));
        let version = self.draft.version;
        let has_native = *self
            .known
            .has_native
            .entry(name)
            .or_insert_with(|| layout(name, version).iter().any(is_native));
        let needs_section =
            if name.is_registered() { has_native } else { ir.prop(op, 0).is_some() };
        let mut lost = Vec::new();
        if needs_section && version < since::PROPERTIES {
            lost.extend(
                layout(name, version)
                    .into_iter()
                    .filter(|it| is_native(it) || !name.is_registered())
                    .map(|it| it.0),
            );
            if lost
                .iter()
                .filter_map(|&slot| ir.prop(op, slot))
                .any(|value| value.as_i64() != Some(0))
            {
                return Err(refusal(ir, op, "its properties need version 5"));
            }
        }
        let has_properties = needs_section && lost.is_empty();
        let props = if has_properties { &[] } else { name.def().props };
        let kept = props.iter().enumerate().filter(|it| !lost.contains(&it.0));
        let inherent = kept.filter_map(|(slot, prop)| {
            ir.prop(op, slot).map(|value| (Ident::new(prop.name), value))
        });
        let mut all = inherent.chain(ir.discardable_attrs(op).iter().copied()).peekable();
        Ok(Attributes {
            dictionary: all.peek().is_some().then(|| Attr::dictionary(all)),
            has_properties,
        })
    }

    fn op(&mut self, op: Op, next: u32) -> Result {
        let ir = self.ir;
        let Attributes { dictionary, has_properties } = self.attributes(op)?;
        let results = ir.results(op);
        let operands = ir.operands(op);
        let orders = if self.draft.version >= since::USE_ORDERS {
            self.orders(results.clone())
        } else {
            Vec::new()
        };
        let parts = [
            (has::ATTRS, dictionary.is_some()),
            (has::PROPERTIES, has_properties),
            (has::RESULTS, results.len() > 0),
            (has::OPERANDS, operands.len() > 0),
            (has::SUCCESSORS, ir.successors(op).len() > 0),
            (has::USE_ORDERS, !orders.is_empty()),
            (has::REGIONS, !ir.regions(op).is_empty()),
        ];
        let parts: u8 = parts.iter().filter(|it| it.1).map(|it| it.0).sum();
        self.draft.refer(op, Item::Name(ir.name(op)), None);
        self.draft.bytes.push(parts);
        self.refer_to_loc(op, ir.loc(op));
        let draft = &mut self.draft;
        if let Some(dictionary) = dictionary {
            draft.refer(op, Item::Attr(dictionary), None);
        }
        if has_properties {
            draft.refer(op, Item::Properties(op), None);
        }
        if parts & has::RESULTS != 0 {
            draft.bytes.count(results.len());
            results.for_each(|result| draft.refer(op, Item::Type(ir.ty(result)), None));
        }
        if parts & has::OPERANDS != 0 {
            draft.bytes.count(operands.len());
            for operand in operands {
                draft.bytes.count(match ir.definition(operand) {
                    Definition::Result(op, index) => self.first_results[op.slot()] as usize + index,
                    Definition::Argument(block, index) => {
                        self.first_args[block.slot()] as usize + index
                    }
                });
            }
        }
        if parts & has::SUCCESSORS != 0 {
            draft.bytes.count(ir.successors(op).len());
            ir.successors(op)
                .for_each(|block| draft.bytes.number(self.block_numbers[block.slot()].into()));
        }
        draft.bytes.extend(orders);
        if parts & has::REGIONS != 0 {
            let is_isolated = ir.has_trait(op, Trait::Isolated);
            draft.bytes.flagged(ir.regions(op).len() as u64, is_isolated);
            if !is_isolated {
                return self.regions(op, next);
            }
            draft.leave(Hole::Child);
            self.isolated.push(op);
        }
        Ok(())
    }
}
