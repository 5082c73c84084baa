//! Gives values and blocks the names that mlir-opt would.
//!
//! A region is numbered before the regions in it, and those from last to first. In custom form
//! each of them goes on from where its parent stopped; in generic form no number repeats.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{OpData, UnitId};
use crate::{Block, Ir, Op, Region, Trait, Value};

#[derive(Clone, Copy, Default)]
pub(super) enum Stem {
    #[default]
    Unknown,
    Number(u32),
    Argument(u32),
    /// An index into `Names::texts`.
    Text(u32),
}

/// `%stem#member`, one of a group of `size` results.
#[derive(Clone, Copy, Default)]
pub(super) struct Name {
    pub(super) stem: Stem,
    pub(super) member: u32,
    pub(super) size: u32,
}

#[derive(Clone, Copy, Default)]
struct Counters {
    values: u32,
    arguments: u32,
    conflicts: u32,
}

/// Where the names inside an isolated op go on from.
#[derive(Clone, Default)]
pub(super) struct Start {
    counters: Counters,
    taken: Vec<Arc<FxHashSet<Arc<str>>>>,
}

/// The names in one unit.
pub(super) struct Names {
    unit: UnitId,
    values: Vec<Name>,
    pub(super) texts: Vec<Arc<str>>,
    blocks: FxHashMap<Block, u32>,
    inner: FxHashMap<Op, Start>,
}

struct Namer<'a> {
    ir: &'a Ir,
    generic: bool,
    names: Names,
    counters: Counters,
    /// The texts used in each region around the one being numbered.
    outer_taken: Vec<Arc<FxHashSet<Arc<str>>>>,
    taken: FxHashSet<Arc<str>>,
}

impl Names {
    /// The names in the regions of an isolated op.
    pub(super) fn inside(ir: &Ir, op: Op, start: Start, generic: bool) -> Names {
        let mut namer = Namer::new(ir, ir.region(op, 0).unit, start, generic);
        ir.regions(op).iter().rev().for_each(|&region| namer.region(region));
        namer.names
    }

    /// The names of an op's results and of all in it, as if nothing were around it.
    pub(super) fn of_top(ir: &Ir, op: Op, generic: bool) -> Names {
        let mut namer = Namer::new(ir, op.unit, Start::default(), generic);
        namer.results(op, ir.data(op));
        namer.nested(&[op]);
        namer.names
    }

    #[inline]
    pub(super) fn value(&self, value: Value) -> Name {
        let known =
            if value.unit == self.unit { self.values.get(value.index as usize) } else { None };
        known.copied().unwrap_or_default()
    }

    #[inline]
    pub(super) fn covers(&self, unit: UnitId) -> bool {
        unit == self.unit
    }

    /// A value's name, without its `%`.
    pub(super) fn text_of(&self, value: Value) -> String {
        let name = self.value(value);
        let stem = match name.stem {
            Stem::Unknown => "<unknown>".into(),
            Stem::Number(number) => number.to_string(),
            Stem::Argument(number) => format!("arg{number}"),
            Stem::Text(index) => self.texts[index as usize].to_string(),
        };
        if name.size > 1 { format!("{stem}#{}", name.member) } else { stem }
    }

    pub(super) fn block(&self, block: Block) -> u32 {
        self.blocks.get(&block).copied().unwrap_or(0)
    }

    pub(super) fn start_inside(&self, op: Op) -> Start {
        self.inner.get(&op).cloned().unwrap_or_default()
    }
}

impl<'a> Namer<'a> {
    fn new(ir: &'a Ir, unit: UnitId, start: Start, generic: bool) -> Namer<'a> {
        let values = vec![Name::default(); ir.unit(unit).values.len()];
        let names = Names {
            unit,
            values,
            texts: Vec::new(),
            blocks: FxHashMap::default(),
            inner: FxHashMap::default(),
        };
        Namer {
            ir,
            generic,
            names,
            counters: start.counters,
            outer_taken: start.taken,
            taken: FxHashSet::default(),
        }
    }

    fn region(&mut self, region: Region) {
        let (ir, before) = (self.ir, self.counters);
        let unit = ir.unit(region.unit);
        let mut parents = Vec::new();
        if !self.generic {
            self.suggested_arguments(region);
        }
        for (number, block) in ir.blocks(region).enumerate() {
            if number > 0 {
                self.names.blocks.insert(block, number as u32);
            }
            for &arg in ir.args(block) {
                if self.names.values[arg.index as usize].size > 0 {
                    continue;
                }
                let stem = if number == 0 {
                    Stem::Argument(next(&mut self.counters.arguments))
                } else {
                    self.number()
                };
                self.names.values[arg.index as usize] = Name { stem, member: 0, size: 1 };
            }
            for op in ir.ops(block) {
                let data = &unit.ops[op.key];
                self.results(op, data);
                if !data.regions().is_empty() {
                    parents.push(op);
                }
            }
        }
        self.nested(&parents);
        if !self.generic {
            self.counters = before;
        }
    }

    fn suggested_arguments(&mut self, region: Region) {
        let ir = self.ir;
        let owner = ir.region_owner(region);
        let Some(suggest) = ir.name(owner).def().argument_name else { return };
        for &arg in ir.blocks(region).flat_map(|block| ir.args(block)) {
            if let Some(text) = suggest(owner, ir, arg).filter(|text| !text.is_empty()) {
                let stem = self.unique(text);
                self.names.values[arg.index as usize] = Name { stem, member: 0, size: 1 };
            }
        }
    }

    /// Numbers the regions of `parents`, whose own region is done.
    fn nested(&mut self, parents: &[Op]) {
        let ir = self.ir;
        let depth = self.outer_taken.len();
        if !parents.is_empty() && !self.taken.is_empty() {
            self.outer_taken.push(Arc::new(std::mem::take(&mut self.taken)));
        }
        self.taken.clear();
        let is_apart = |op: Op| ir.has_trait(op, Trait::Isolated);
        let needs_sizes = self.generic && parents.iter().any(|&op| is_apart(op));
        let sizes: Vec<Counters> = if needs_sizes {
            parents
                .par_iter()
                .map(|&op| if is_apart(op) { count(ir, op) } else { Counters::default() })
                .collect()
        } else {
            Vec::new()
        };
        for (index, &op) in parents.iter().enumerate().rev() {
            if !is_apart(op) {
                ir.regions(op).iter().rev().for_each(|&region| self.region(region));
                continue;
            }
            self.names
                .inner
                .insert(op, Start { counters: self.counters, taken: self.outer_taken.clone() });
            if let Some(size) = sizes.get(index) {
                self.counters.values += size.values;
                self.counters.arguments += size.arguments;
            }
        }
        self.outer_taken.truncate(depth);
    }

    fn number(&mut self) -> Stem {
        Stem::Number(next(&mut self.counters.values))
    }

    /// Each result that the op names begins a group, and so does the first.
    #[inline]
    fn results(&mut self, op: Op, data: &OpData) {
        let suggest = if self.generic { None } else { data.name.def().result_name };
        let (first, count) = (data.first_result as usize, data.result_count as usize);
        let mut leader = first;
        for index in 0..count {
            let stem = match suggest.and_then(|suggest| suggest(op, self.ir, index)) {
                Some(text) if !text.is_empty() => Some(self.unique(text)),
                _ => (index == 0).then(|| self.number()),
            };
            leader = if stem.is_some() { first + index } else { leader };
            let stem = stem.unwrap_or(self.names.values[leader].stem);
            let member = (first + index - leader) as u32;
            self.names.values[first + index] = Name { stem, member, size: member + 1 };
            self.names.values[leader].size = member + 1;
        }
    }

    fn unique(&mut self, wanted: String) -> Stem {
        let mut text = sanitized(wanted);
        let len = text.len();
        let is_argument =
            |text: &str| text.strip_prefix("arg").is_some_and(|rest| rest.parse::<u32>().is_ok());
        while is_argument(&text)
            || self.taken.contains(&*text)
            || self.outer_taken.iter().any(|it| it.contains(&*text))
        {
            text.truncate(len);
            text.push('_');
            text.push_str(itoa::Buffer::new().format(next(&mut self.counters.conflicts)));
        }
        let text: Arc<str> = text.into();
        self.taken.insert(text.clone());
        self.names.texts.push(text);
        Stem::Text(self.names.texts.len() as u32 - 1)
    }
}

fn next(counter: &mut u32) -> u32 {
    *counter += 1;
    *counter - 1
}

fn sanitized(name: String) -> String {
    let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"$._-".contains(&byte);
    let starts_with_digit = name.starts_with(|first: char| first.is_ascii_digit());
    if !starts_with_digit && name.bytes().all(is_legal) {
        return name;
    }
    let legal = name.bytes().map(|byte| match byte {
        b' ' => "_".into(),
        _ if is_legal(byte) => char::from(byte).to_string(),
        _ => format!("{byte:X}"),
    });
    starts_with_digit.then(|| "_".into()).into_iter().chain(legal).collect()
}

/// The numbers that the generic form spends inside an op.
fn count(ir: &Ir, root: Op) -> Counters {
    let mut spent = Counters::default();
    for op in ir.walk(root) {
        spent.values += u32::from(op != root && ir.results(op).len() > 0);
        for block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
            let counter = if ir.is_entry(block) { &mut spent.arguments } else { &mut spent.values };
            *counter += ir.args(block).len() as u32;
        }
    }
    spent
}

impl Ir {
    /// Gives the names, such as `%arg0`, that the values in an isolated op have when it is printed.
    #[track_caller]
    #[doc(hidden)]
    pub fn value_names(&self, op: impl Into<Op>) -> impl Fn(Value) -> String {
        let names = Names::inside(self, op.into(), Start::default(), false);
        move |value| format!("%{}", names.text_of(value))
    }
}
