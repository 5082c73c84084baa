//! The IR itself: ops in blocks in regions, and the values between them.

mod arena;
mod attributes;
mod blocks;
mod build;
mod clone;
mod erase;
mod infer;
mod layout;
mod link;
mod operands;
mod ops;
mod parallel;
mod references;
mod shared;
mod staging;
mod storage;
mod stored;
mod symbols;
mod transfer;
mod units;
mod uses;
mod values;
mod walk;

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

pub use attributes::Fingerprint;
pub use build::{OpState, Point};
pub use clone::Mapping;
pub use erase::Rewritten;
pub use layout::LayoutSpec;
pub use shared::Resource;
pub(crate) use shared::Shared;
use storage::{BlockData, OpKey, RegionData, RegionKey, ValueData};
pub(crate) use storage::{BlockKey, OpData, Origin, Unit, UnitId};
pub use symbols::Visibility;
pub use values::{Definition, IntoValue, IntoValues, Use};
pub use walk::Walk;

use crate::{Diagnostic, Dialects, Loc, Module, OpKind, OpName, Type};

/// An operation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Op {
    pub(crate) unit: UnitId,
    pub(crate) key: OpKey,
}

/// A list of ops, with arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block {
    pub(crate) unit: UnitId,
    pub(crate) key: BlockKey,
}

/// A list of blocks that belongs to an op.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region {
    pub(crate) unit: UnitId,
    key: RegionKey,
}

/// The result of an op, or the argument of a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    pub(crate) unit: UnitId,
    pub(crate) index: u32,
}

/// A list of values, with no allocation while it is short.
pub type Values = SmallVec<[Value; 4]>;

/// A list of types, with no allocation while it is short.
pub type Types = SmallVec<[Type; 4]>;

/// As `collect`, which costs `SmallVec` several times as much for a few items.
#[inline]
pub(crate) fn short_list<T>(items: impl Iterator<Item = T>) -> SmallVec<[T; 4]> {
    let mut list = SmallVec::new();
    items.for_each(|item| list.push(item));
    list
}

impl Op {
    /// A small number for indexing side tables. No two ops that exist together in one isolated op
    /// share it, but an erased op's number is used again.
    #[inline]
    pub fn slot(self) -> usize {
        self.key.slot()
    }
}

impl Block {
    /// A small number for indexing side tables, as [`Op::slot`].
    #[inline]
    pub fn slot(self) -> usize {
        self.key.slot()
    }
}

type Handler = Box<dyn FnMut(Diagnostic) + Send + Sync>;

/// Owns a tree of ops. [`Op`], [`Block`], [`Region`] and [`Value`] are handles into it.
///
/// New ops go to the *cursor*: see [`Ir::set_cursor`]. A handle into an `Ir` is good for its clone too.
///
/// # Panics
///
/// Every method panics, naming the caller's line, if a handle is erased or out of reach. An
/// isolated op, such as a function, is a world of its own: no operand or successor crosses its
/// boundary, and what is moved across it gets new handles: see [`Ir::transfer_blocks`].
pub struct Ir {
    root: Op,
    /// The unit that is quickest to reach: that of a function which runs apart, or else the largest.
    home: Unit,
    nested: units::Units,
    /// While this is one function among many: all that surrounds it, and its own copy of `root`.
    outer: Option<(Arc<Ir>, OpData)>,
    cursor: Option<Point>,
    loc: Loc,
    revision: u64,
    /// Whether any op has had a data layout that gives `index` a width of its own.
    has_index_layout: bool,
    touched: Option<Vec<Op>>,
    handler: Option<Handler>,
    pending: Vec<Diagnostic>,
    /// The warnings that are given once for each kind of op.
    warnings: Vec<(OpName, Diagnostic)>,
    staging: staging::Staging,
    /// Unused while there is an `outer`.
    shared: Shared,
    run_settings: Option<shared::RunSettings>,
}

impl Ir {
    /// An empty module, with the cursor inside it.
    pub fn new() -> Ir {
        Ir::with_dialects(Dialects::linked())
    }

    /// As [`Ir::new`], with other definitions than the linked ones.
    pub fn with_dialects(dialects: Dialects) -> Ir {
        let mut ir = Ir::around(Unit::new());
        ir.shared.dialects = dialects;
        ir.root = ir.create_in(ir.home.id, OpState::new(Module::name()).with_declared_regions());
        let body = ir.append_block(ir.region(ir.root, 0), &[]);
        ir.set_cursor(Point::End(body));
        ir
    }

    fn around(home: Unit) -> Ir {
        Ir {
            root: Op { unit: home.id, key: OpKey::NONE },
            home,
            nested: Default::default(),
            outer: None,
            cursor: None,
            loc: Loc::UNKNOWN,
            revision: 0,
            has_index_layout: false,
            touched: None,
            handler: None,
            pending: Vec::new(),
            warnings: Vec::new(),
            staging: Default::default(),
            shared: Shared::default(),
            run_settings: None,
        }
    }

    /// The outermost op that may be changed: the module, or the function that a pass was given.
    pub fn root(&self) -> Op {
        self.root
    }

    /// Makes room for about this many more ops in a function that runs apart, to spare regrowing.
    #[doc(hidden)]
    pub fn reserve(&mut self, ops: usize) {
        self.home.ops.reserve(ops);
        self.home.values.reserve(ops + ops / 4);
        self.home.operands.slots.reserve(2 * ops);
    }

    /// Gives back what was [reserved](Ir::reserve) and not needed.
    pub(crate) fn trim(&mut self) {
        self.home.trim();
    }

    /// Makes an op the root, in the place of the module around it.
    pub(crate) fn promote_to_root(&mut self, op: Op) {
        self.unit_mut(op.unit).unlink(op.key);
        (self.root, self.cursor) = (op, None);
    }

    /// A number that grows with every change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Starts or stops noting the ops that changes touch, and returns whether that was on.
    ///
    /// An op is touched when it is built, moved or modified, or when a result of it loses a use.
    #[doc(hidden)]
    pub fn track_changes(&mut self, on: bool) -> bool {
        let was_on = self.touched.is_some();
        if on != was_on {
            self.touched = on.then(Vec::new);
        }
        was_on
    }

    /// Removes and returns the ops noted so far. They may repeat, and may have been erased.
    #[doc(hidden)]
    pub fn take_touched(&mut self) -> impl Iterator<Item = Op> {
        self.touched.iter_mut().flat_map(|touched| touched.drain(..))
    }

    #[inline]
    fn touch(&mut self, op: Op) {
        self.revision += 1;
        if let Some(touched) = &mut self.touched {
            touched.push(op);
        }
    }

    /// An error about an op, in the form `'dialect.name' op text`.
    #[cold]
    pub fn error(&self, op: impl Into<Op>, text: impl fmt::Display) -> Diagnostic {
        let op = op.into();
        Diagnostic::error(self.loc(op), format_args!("'{}' op {text}", self.name(op)))
    }

    /// Reports a warning or a remark. Errors are returned instead.
    pub fn emit(&mut self, diagnostic: Diagnostic) {
        match &mut self.handler {
            Some(handler) => handler(diagnostic),
            None => self.pending.push(diagnostic),
        }
    }

    /// Emits a warning, unless there has been one about this kind of op.
    pub(crate) fn warn_once(&mut self, about: OpName, warning: Diagnostic) {
        if self.warnings.iter().all(|it| it.0 != about) {
            self.warnings.push((about, warning.clone()));
            if self.outer.is_none() {
                self.emit(warning);
            }
        }
    }

    /// Replaces the handler of [`Ir::emit`]. The first one also gets all that was emitted before.
    ///
    /// Messages arrive in the same order whatever the number of threads.
    pub fn set_diagnostic_handler(
        &mut self,
        mut handler: impl FnMut(Diagnostic) + Send + Sync + 'static,
    ) {
        self.pending.drain(..).for_each(&mut handler);
        self.handler = Some(Box::new(handler));
    }

    fn make_home(&mut self, id: UnitId) {
        let Some(unit) = self.nested.remove(id) else { return };
        let old = std::mem::replace(&mut self.home, *unit);
        if !old.ops.slots().is_empty() || !old.regions.slots().is_empty() {
            self.nested.insert(Box::new(old));
        }
    }

    fn remove_unit(&mut self, id: UnitId) -> Option<Box<Unit>> {
        if id == self.home.id && self.outer.is_none() {
            return Some(Box::new(std::mem::replace(&mut self.home, Unit::new())));
        }
        self.nested.remove(id)
    }

    #[inline]
    fn find_unit(&self, id: UnitId) -> Option<&Unit> {
        if id == self.home.id { Some(&self.home) } else { self.find_other_unit(id) }
    }

    #[inline(never)]
    fn find_other_unit(&self, id: UnitId) -> Option<&Unit> {
        self.nested.get_placed(id).or_else(|| self.find_remote_unit(id))
    }

    #[inline(never)]
    fn find_remote_unit(&self, id: UnitId) -> Option<&Unit> {
        match self.nested.get(id) {
            Some(unit) => Some(unit),
            None => self.outer.as_ref()?.0.find_unit(id),
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn unit(&self, id: UnitId) -> &Unit {
        match self.find_unit(id) {
            Some(unit) => unit,
            None => out_of_reach(),
        }
    }

    #[inline]
    #[track_caller]
    fn unit_mut(&mut self, id: UnitId) -> &mut Unit {
        if id == self.home.id {
            return &mut self.home;
        }
        match (self.nested.get_mut(id), &self.outer) {
            (Some(unit), _) => unit,
            (None, Some(_)) => {
                panic!("a pass may change only the op that it runs on, and its body")
            }
            (None, None) => out_of_reach(),
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn data(&self, op: Op) -> &OpData {
        let found =
            if op.unit == self.home.id { self.home.ops.get(op.key) } else { self.other_data(op) };
        match found {
            Some(data) => data,
            None => self.stale_op(op),
        }
    }

    /// An op's unit and its links there, in one lookup. For attributes use `data`, which knows
    /// the root's own copy.
    #[inline]
    #[track_caller]
    pub(crate) fn locate(&self, op: Op) -> (&Unit, &OpData) {
        let unit = self.unit(op.unit);
        match unit.ops.get(op.key) {
            Some(data) => (unit, data),
            None => self.stale_op(op),
        }
    }

    #[inline(never)]
    fn other_data(&self, op: Op) -> Option<&OpData> {
        match (self.nested.get_placed(op.unit), &self.outer) {
            (Some(unit), _) => unit.ops.get(op.key),
            (None, Some((_, root))) if op == self.root => Some(root),
            (None, _) => self.remote_data(op),
        }
    }

    #[inline(never)]
    fn remote_data(&self, op: Op) -> Option<&OpData> {
        match (self.nested.get(op.unit), &self.outer) {
            (Some(unit), _) => unit.ops.get(op.key),
            (None, Some((outer, _))) if op.unit == outer.home.id => outer.home.ops.get(op.key),
            (None, outer) => outer.as_ref()?.0.other_data(op),
        }
    }

    /// For changing an op's location or attributes, which a pass may do to its own root too.
    #[track_caller]
    fn data_mut(&mut self, op: Op) -> &mut OpData {
        self.data(op);
        self.touch(op);
        if op != self.root || self.outer.is_none() {
            return &mut self.unit_mut(op.unit).ops[op.key];
        }
        self.outer.as_mut().map(|outer| &mut outer.1).expect("the root has a copy of its own")
    }

    #[cold]
    #[track_caller]
    fn stale_op(&self, op: Op) -> ! {
        match self.unit(op.unit).erased.iter().find(|(key, _)| *key == op.key) {
            Some((_, name)) => {
                panic!("this '{name}' op was erased, and its handle is still in use")
            }
            None => out_of_reach(),
        }
    }

    #[inline]
    #[track_caller]
    fn block_data(&self, block: Block) -> &BlockData {
        match self.unit(block.unit).blocks.get(block.key) {
            Some(data) => data,
            None => panic!("this block was erased, and its handle is still in use"),
        }
    }

    #[inline]
    #[track_caller]
    fn region_data(&self, region: Region) -> &RegionData {
        match self.unit(region.unit).regions.get(region.key) {
            Some(data) => data,
            None => panic!("this region was erased, and its handle is still in use"),
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn value_data(&self, value: Value) -> &ValueData {
        let data = &self.unit(value.unit).values[value.index as usize];
        if matches!(data.origin, Origin::Erased) {
            stale_value();
        }
        data
    }
}

#[cold]
#[track_caller]
fn stale_value() -> ! {
    panic!("this value was erased, and its handle is still in use")
}

#[cold]
#[track_caller]
fn no_such(op: &OpData, what: &str, index: usize) -> ! {
    panic!("'{}' has no {what} {index}", op.name)
}

#[cold]
#[track_caller]
fn out_of_reach() -> ! {
    panic!(
        "this handle is out of reach: it is from another Ir, from an erased function, or from \
         inside a function other than the one that this pass runs on"
    )
}

#[inline]
#[track_caller]
fn assert_same_unit(a: UnitId, b: UnitId, what: &str) {
    assert!(a == b, "{what} cannot cross the boundary of an isolated op; clone it or pass it in");
}

/// The copy has no diagnostic handler. It panics in a pass that was given only one function.
impl Clone for Ir {
    #[track_caller]
    fn clone(&self) -> Ir {
        assert!(self.outer.is_none(), "a function that is worked on apart cannot be cloned");
        Ir {
            home: self.home.clone(),
            nested: self.nested.clone(),
            outer: None,
            touched: None,
            handler: None,
            pending: Vec::new(),
            warnings: Vec::new(),
            staging: self.staging.clone(),
            shared: self.shared.clone(),
            run_settings: None,
            ..*self
        }
    }
}

impl Default for Ir {
    fn default() -> Ir {
        Ir::new()
    }
}

macro_rules! debug_as {
    ($($handle:ident => $field:ident;)*) => {$(
        impl fmt::Debug for $handle {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({:?}, {:?})", stringify!($handle), self.unit, self.$field)
            }
        }
    )*};
}

debug_as! { Op => key; Block => key; Region => key; Value => index; }

impl fmt::Debug for Ir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ir").field("root", &self.name(self.root)).finish_non_exhaustive()
    }
}
