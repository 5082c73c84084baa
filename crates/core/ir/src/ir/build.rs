//! Creating ops, and the cursor that says where they go.

use smallvec::SmallVec;

use super::attributes::pack_props;
use super::storage::{Control, OpData, OpKey, Origin, Unit};
use super::uses::Span;
use super::{Block, Ir, Op, Region, Types, UnitId, Value, Values, assert_same_unit};
use crate::define::Arity;
use crate::{Attr, Ident, Loc, NamedAttr, OpName, Trait, Type};

/// A place between the ops of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Point {
    /// Just before an op.
    Before(Op),
    /// Just after an op.
    After(Op),
    /// Before all ops of a block.
    Start(Block),
    /// After all ops of a block.
    End(Block),
}

impl Point {
    /// Just before an op of any kind.
    pub fn before(op: impl Into<Op>) -> Point {
        Point::Before(op.into())
    }

    /// Just after an op of any kind.
    pub fn after(op: impl Into<Op>) -> Point {
        Point::After(op.into())
    }
}

/// The parts of an op that does not exist yet. Typed builders and parse hooks fill one in.
#[derive(Clone)]
pub struct OpState {
    pub(crate) name: OpName,
    pub(crate) loc: Loc,
    pub(crate) operands: Values,
    /// The size of each operand group so far, if the op records them.
    groups: SmallVec<[i64; 4]>,
    pub(crate) types: Types,
    /// Likewise for its results.
    result_groups: Vec<i64>,
    pub(crate) props: SmallVec<[Option<Attr>; 4]>,
    pub(crate) attrs: Vec<NamedAttr>,
    pub(crate) successors: SmallVec<[Block; 2]>,
    /// `None` is an empty region, to be made with the op.
    pub(crate) regions: SmallVec<[Option<Region>; 2]>,
    /// The unit of an isolated op's regions, once one has been parsed.
    pub(crate) inner_unit: Option<UnitId>,
}

impl std::fmt::Debug for OpState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let OpState { name, operands, types, .. } = self;
        let mut fields = f.debug_struct("OpState");
        fields
            .field("name", name)
            .field("operands", operands)
            .field("types", types)
            .finish_non_exhaustive()
    }
}

impl OpState {
    /// An op of this name, with nothing else yet.
    #[inline]
    pub fn new(name: OpName) -> OpState {
        OpState {
            name,
            loc: Loc::UNKNOWN,
            operands: Values::new(),
            groups: SmallVec::new(),
            types: Types::new(),
            result_groups: Vec::new(),
            props: match name.def().prop_slots() {
                count @ ..=4 => SmallVec::from_buf_and_len([None; 4], count),
                count => smallvec::smallvec![None; count],
            },
            attrs: Vec::new(),
            successors: SmallVec::new(),
            regions: SmallVec::new(),
            inner_unit: None,
        }
    }

    /// Adds the operands of the op's next operand field. Call it for each field, even with none.
    #[inline]
    pub fn operands(&mut self, values: &[Value]) -> &mut OpState {
        values.iter().for_each(|&value| self.operands.push(value));
        self.close_group(values.len());
        self
    }

    /// Ends a group of the `len` operands last pushed.
    #[inline]
    pub(crate) fn close_group(&mut self, len: usize) {
        if self.name.def().segments_slot().is_some() {
            self.groups.push(len as i64);
        }
    }

    /// Adds results of these types. If the op has `result_segments`, call it once for each field.
    #[inline]
    pub fn results(&mut self, types: &[Type]) -> &mut OpState {
        types.iter().for_each(|&ty| self.types.push(ty));
        if self.name.def().result_segmented {
            self.result_groups.push(types.len() as i64);
        }
        self
    }

    /// Whether its results are left to the op's `infer` hook.
    #[inline]
    pub(crate) fn awaits_results(&self) -> bool {
        self.types.is_empty() && self.name.def().infer.is_some()
    }

    /// Sets an attribute, inherent or discardable.
    pub fn attr(&mut self, name: impl AsRef<[u8]>, value: impl Into<Attr>) -> &mut OpState {
        self.set_attr(name.as_ref(), value.into());
        self
    }

    fn set_attr(&mut self, name: &[u8], value: Attr) {
        match self.name.def().prop_slot(name) {
            Some(slot) => self.props[slot] = Some(value),
            None => self.attrs.push((Ident::new(name), value)),
        }
    }

    /// An attribute that has been set.
    pub fn get(&self, name: &str) -> Option<Attr> {
        match self.name.def().prop_slot(name.as_bytes()) {
            Some(slot) => self.props[slot],
            None => self.attrs.iter().rfind(|entry| entry.0 == name).map(|entry| entry.1),
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn prop(&mut self, slot: usize, value: Attr) {
        self.props[slot] = Some(value);
    }

    /// The location of the op.
    pub fn loc(&self) -> Loc {
        self.loc
    }

    /// Adds successors.
    pub fn successors(&mut self, blocks: &[Block]) -> &mut OpState {
        self.successors.extend_from_slice(blocks);
        self
    }

    /// Adds regions with no blocks. Those that the op always has are added in any case.
    pub fn empty_regions(&mut self, count: usize) -> &mut OpState {
        self.regions.extend(std::iter::repeat_n(None, count));
        self
    }

    #[inline]
    pub(crate) fn with_declared_regions(&mut self) -> &mut OpState {
        let always =
            self.name.def().regions.iter().filter(|field| field.arity == Arity::One).count();
        if self.regions.len() < always {
            self.regions.resize(always, None);
        }
        self
    }
}

impl Ir {
    /// Puts the cursor at a point. Ops built from now on go there, one after another.
    #[inline]
    #[track_caller]
    pub fn set_cursor(&mut self, point: Point) {
        self.cursor = Some(self.anchor(point));
    }

    /// Where the next op will go.
    #[track_caller]
    pub fn cursor(&self) -> Point {
        self.cursor.expect("there is nowhere to build an op: call `set_cursor` first")
    }

    /// Sets the location that new ops and block arguments get.
    #[inline]
    pub fn set_cursor_loc(&mut self, loc: Loc) {
        self.loc = loc;
    }

    /// The location that new ops and block arguments get.
    pub fn cursor_loc(&self) -> Loc {
        self.loc
    }

    /// Puts the cursor before an op and takes its location, ready to build its replacement.
    #[inline]
    #[track_caller]
    pub fn focus(&mut self, op: impl Into<Op>) {
        let op = op.into();
        (self.loc, self.cursor) = (self.loc(op), Some(Point::Before(op)));
    }

    /// Runs `build` with the cursor at a point, then puts the cursor and its location back.
    #[track_caller]
    pub fn at<T>(&mut self, point: Point, build: impl FnOnce(&mut Ir) -> T) -> T {
        let saved = (self.cursor, self.loc);
        self.set_cursor(point);
        let built = build(self);
        (self.cursor, self.loc) = saved;
        built
    }

    /// The same place, named by what follows it, so that it stays behind what is built there.
    #[inline]
    #[track_caller]
    pub(super) fn anchor(&self, point: Point) -> Point {
        match self.resolve(point) {
            (block, Some(key)) => Point::Before(Op { unit: block.unit, key }),
            (block, None) => Point::End(block),
        }
    }

    /// The block of a point, and the op that follows it.
    #[inline]
    #[track_caller]
    pub(super) fn resolve(&self, point: Point) -> (Block, Option<OpKey>) {
        let (block, next) = match point {
            Point::Before(op) => (self.parent_block(op), Some(op.key)),
            Point::After(op) => (self.parent_block(op), self.data(op).next),
            Point::Start(block) => (Some(block), self.block_data(block).first),
            Point::End(block) => (Some(block), self.block_data(block).last.and(None)),
        };
        (block.expect("nothing can go beside the outermost op"), next)
    }

    /// The block that a point is in.
    #[track_caller]
    pub fn point_block(&self, point: Point) -> Block {
        self.resolve(point).0
    }

    /// Builds an op at the cursor. Each op's own `build` is more convenient.
    #[track_caller]
    pub fn build(&mut self, state: &mut OpState) -> Op {
        match self.try_build(state) {
            Ok(op) => op,
            Err(error) => panic!("{}; `try_build` returns this error", error.messages()[0].text),
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn insert_at(&mut self, point: Point, state: &mut OpState) -> Op {
        let (block, next) = self.resolve(point);
        let op = self.create_in(block.unit, state);
        self.unit_mut(op.unit).link(op.key, block.key, next);
        op
    }

    /// A unit for the regions of an isolated op in `parent`.
    pub(crate) fn new_unit(&mut self, parent: UnitId) -> UnitId {
        let unit = Box::new(Unit::new());
        let id = unit.id;
        self.unit_mut(parent).children.insert(id);
        self.nested.insert(unit);
        id
    }

    #[track_caller]
    pub(super) fn create_in(&mut self, id: UnitId, state: &mut OpState) -> Op {
        self.check_operands(id, &state.operands);
        let def = state.name.def();
        if !state.groups.is_empty()
            && let Some(slot) = def.segments_slot()
        {
            state.props[slot] = Some(Attr::dense_array(Type::I32, &state.groups));
        }
        if !state.result_groups.is_empty()
            && let Some(slot) = def.result_segments_slot()
        {
            state.props[slot] = Some(Attr::dense_array(Type::I32, &state.result_groups));
        }
        let props = pack_props(state.name, &mut state.props);
        let attrs =
            (!state.attrs.is_empty()).then(|| Attr::dictionary(state.attrs.iter().copied()));
        self.hold_constants(props);
        self.hold_constants(attrs);
        let unit = self.unit_mut(id);
        let key = unit.ops.insert(|key| OpData {
            key,
            name: state.name,
            loc: state.loc,
            props,
            attrs,
            order: 0,
            block: None,
            prev: None,
            next: None,
            operands: unit.operands.create(
                key,
                state.operands.iter().map(|it| it.index),
                &mut unit.values,
            ),
            first_result: unit.values.len() as u32,
            result_count: state.types.len() as u32,
            control: None,
        });
        state.types.iter().for_each(|&ty| _ = unit.new_value(ty, Origin::Result(key)));
        let op = Op { unit: id, key };
        if !state.regions.is_empty() || !state.successors.is_empty() {
            self.attach_control(op, state);
        }
        if !state.attrs.is_empty() || state.name.may_have_trait(Trait::Symbol) {
            self.index_symbol(op, None);
        }
        if !state.attrs.is_empty() {
            self.note_layout(op);
        }
        self.touch(op);
        op
    }

    #[track_caller]
    fn attach_control(&mut self, op: Op, state: &OpState) {
        let inner = match state.inner_unit {
            Some(unit) => unit,
            None if state.name.has_trait(Trait::Isolated) && !state.regions.is_empty() => {
                self.new_unit(op.unit)
            }
            None => op.unit,
        };
        let mut control = Control { successors: Span::default(), regions: SmallVec::new() };
        for region in &state.regions {
            let region = region.unwrap_or_else(|| self.detached_region(inner));
            let data = &mut self.unit_mut(inner).regions[region.key];
            (data.parent, data.index) = (Some(op), control.regions.len() as u32);
            control.regions.push(region);
        }
        for &block in &state.successors {
            assert_same_unit(op.unit, block.unit, "a branch");
            self.block_data(block);
        }
        let unit = self.unit_mut(op.unit);
        let targets = state.successors.iter().map(|block| block.key);
        control.successors = unit.successors.create(op.key, targets, &mut unit.blocks);
        unit.ops[op.key].control = Some(Box::new(control));
    }

    /// The parts of an op, with empty regions, to build a changed copy from.
    #[track_caller]
    pub(super) fn state_of(&self, op: Op) -> OpState {
        let data = self.data(op);
        let mut state = OpState::new(data.name);
        state.loc = data.loc;
        state.operands = self.operands(op).collect();
        state.types = self.result_types(op);
        state.props.iter_mut().enumerate().for_each(|(slot, it)| *it = self.stored_prop(op, slot));
        state.attrs = self.discardable_attrs(op).to_vec();
        state.successors = self.successors(op).collect();
        state.empty_regions(data.regions().len());
        state
    }

    /// Builds, just before `op`, its twin with other result types, and moves its regions there.
    /// This is how an op gains or loses results: replace the uses of the old one, then erase it.
    #[track_caller]
    pub fn rebuild(&mut self, op: impl Into<Op>, result_types: &[Type]) -> Op {
        let op = op.into();
        let mut state = self.state_of(op);
        state.types = result_types.into();
        state.regions = self.regions(op).iter().copied().map(Some).collect();
        state.inner_unit = self.regions(op).first().map(|region| region.unit);
        if let Some(control) = &mut self.unit_mut(op.unit).ops[op.key].control {
            control.regions.clear();
        }
        self.insert_at(Point::Before(op), &mut state)
    }
}
