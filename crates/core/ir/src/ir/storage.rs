//! The tables behind an [`Ir`](super::Ir): one unit for the inside of each isolated op.

use std::sync::atomic::{AtomicU32, Ordering};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::arena::{Arena, Entry, Key, trim};
use super::uses::{Heads, NO_SLOT, Pool, Span};
use super::{Op, Region, Value};
use crate::{Attr, Ident, Loc, OpName, Type};

pub(crate) type OpKey = Key<OpData>;
pub(crate) type BlockKey = Key<BlockData>;
pub(crate) type RegionKey = Key<RegionData>;

/// Unique in the process, so that a handle from another function or `Ir` never resolves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct UnitId(u32);

impl UnitId {
    #[inline]
    pub(super) fn number(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
pub(crate) struct OpData {
    pub(crate) key: OpKey,
    pub(crate) name: OpName,
    pub(crate) loc: Loc,
    /// Inherent attributes, packed: see `attributes.rs`.
    pub(crate) props: Option<Attr>,
    /// Discardable attributes: a dictionary that is not empty.
    pub(crate) attrs: Option<Attr>,
    /// Grows along the block, with gaps.
    pub(crate) order: u64,
    pub(crate) block: Option<BlockKey>,
    pub(crate) prev: Option<OpKey>,
    pub(crate) next: Option<OpKey>,
    pub(crate) operands: Span,
    /// Results have consecutive value indices.
    pub(crate) first_result: u32,
    pub(crate) result_count: u32,
    pub(crate) control: Option<Box<Control>>,
}

/// What only the few ops with successors or regions need.
#[derive(Clone, Default)]
pub(crate) struct Control {
    pub(crate) successors: Span,
    pub(crate) regions: SmallVec<[Region; 2]>,
}

impl OpData {
    /// Whether this is not a vacant slot.
    #[inline]
    pub(crate) fn is_live(&self) -> bool {
        self.key != Key::NONE
    }

    #[inline]
    pub(crate) fn regions(&self) -> &[Region] {
        self.control.as_ref().map_or(&[], |control| &control.regions)
    }

    #[inline]
    pub(crate) fn successors(&self) -> Span {
        self.control.as_ref().map_or(Span::default(), |control| control.successors)
    }
}

#[derive(Clone)]
pub(crate) struct BlockData {
    key: BlockKey,
    pub(crate) region: Option<RegionKey>,
    pub(crate) prev: Option<BlockKey>,
    pub(crate) next: Option<BlockKey>,
    pub(crate) first: Option<OpKey>,
    pub(crate) last: Option<OpKey>,
    pub(crate) args: SmallVec<[Value; 2]>,
    pub(crate) arg_locs: SmallVec<[Loc; 2]>,
    pub(crate) first_use: u32,
}

impl BlockData {
    pub(crate) fn new(key: BlockKey) -> BlockData {
        BlockData {
            key,
            region: None,
            prev: None,
            next: None,
            first: None,
            last: None,
            args: SmallVec::new(),
            arg_locs: SmallVec::new(),
            first_use: NO_SLOT,
        }
    }
}

#[derive(Clone)]
pub(crate) struct RegionData {
    key: RegionKey,
    pub(crate) parent: Option<Op>,
    /// Its number among the regions of `parent`.
    pub(crate) index: u32,
    pub(crate) first: Option<BlockKey>,
    pub(crate) last: Option<BlockKey>,
}

impl RegionData {
    pub(crate) fn new(key: RegionKey) -> RegionData {
        RegionData { key, parent: None, index: 0, first: None, last: None }
    }
}

macro_rules! entries {
    ($($data:ty => |$it:ident| $vacate:expr;)*) => {$(
        impl Entry for $data {
            #[inline]
            fn key(&self) -> Key<Self> {
                self.key
            }

            fn vacate(&mut self) {
                let $it = self;
                $vacate;
            }
        }
    )*};
}

entries! {
    OpData => |op| (op.key, op.control) = (Key::NONE, None);
    BlockData => |block| *block = BlockData::new(Key::NONE);
    RegionData => |region| region.key = Key::NONE;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Result(OpKey),
    Argument(BlockKey, u32),
    /// Stands in for a value whose definition is yet to be parsed or cloned.
    Forward,
    Erased,
}

#[derive(Clone)]
pub(crate) struct ValueData {
    pub(crate) ty: Type,
    pub(crate) origin: Origin,
    pub(crate) first_use: u32,
}

impl Heads<u32> for Vec<ValueData> {
    #[inline]
    fn head(&mut self, value: u32) -> &mut u32 {
        &mut self[value as usize].first_use
    }
}

impl Heads<BlockKey> for Arena<BlockData> {
    fn head(&mut self, block: BlockKey) -> &mut u32 {
        &mut self[block].first_use
    }
}

/// No operand or successor leaves its unit, so a thread that owns one needs no locks.
#[derive(Clone)]
pub(crate) struct Unit {
    pub(crate) id: UnitId,
    pub(crate) ops: Arena<OpData>,
    pub(crate) blocks: Arena<BlockData>,
    pub(crate) regions: Arena<RegionData>,
    /// An index is never reused.
    pub(crate) values: Vec<ValueData>,
    pub(crate) operands: Pool<u32, OpKey>,
    pub(crate) successors: Pool<BlockKey, OpKey>,
    /// The units of the isolated ops in this one.
    pub(crate) children: IndexSet<UnitId, FxBuildHasher>,
    /// The ops of each `sym_name`, whichever table they are in.
    pub(crate) symbols: FxHashMap<Ident, SmallVec<[OpKey; 1]>>,
    /// Lets the panic at a stale handle name the op.
    pub(crate) erased: Vec<(OpKey, OpName)>,
}

impl Unit {
    pub(crate) fn new() -> Unit {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Unit {
            id: UnitId(NEXT.fetch_add(1, Ordering::Relaxed)),
            ops: Arena::new(),
            blocks: Arena::new(),
            regions: Arena::new(),
            values: Vec::new(),
            operands: Pool::default(),
            successors: Pool::default(),
            children: IndexSet::default(),
            symbols: FxHashMap::default(),
            erased: Vec::new(),
        }
    }

    /// Whether it is too large for the cache, and worth sharing among threads.
    #[inline]
    pub(crate) fn is_large(&self) -> bool {
        self.values.len() > 4096
    }

    /// Frees what a small unit has reserved in vain, for the next one to use. A large one has never touched that.
    pub(crate) fn trim(&mut self) {
        if !self.is_large() {
            let new_values = 4 + self.values.len() / 8;
            self.ops.trim(4);
            self.blocks.trim(0);
            self.regions.trim(0);
            trim(&mut self.values, new_values);
            trim(&mut self.operands.slots, 16);
        }
    }

    /// Brings a small unit into the cache. These loads overlap, where those of a walk along its links
    /// would each wait for the one before.
    pub(crate) fn warm(&self) {
        if !self.is_large() {
            let ops = self.ops.slots().iter().map(|it| it.first_result);
            let values = self.values.iter().step_by(2).map(|it| it.first_use);
            let operands = self.operands.slots.iter().step_by(4).map(|it| it.next);
            let blocks = self.blocks.slots().iter().map(|it| it.first_use);
            std::hint::black_box(ops.chain(values).chain(operands).chain(blocks).fold(0, u32::max));
        }
    }

    #[inline]
    pub(crate) fn new_value(&mut self, ty: Type, origin: Origin) -> Value {
        self.values.push(ValueData { ty, origin, first_use: NO_SLOT });
        Value { unit: self.id, index: self.values.len() as u32 - 1 }
    }

    /// Links a detached op into `block`, ahead of `next` or else last.
    #[inline]
    pub(crate) fn link(&mut self, op: OpKey, block: BlockKey, next: Option<OpKey>) {
        let prev = match next {
            Some(next) => self.ops[next].prev.replace(op),
            None => self.blocks[block].last.replace(op),
        };
        let floor = match prev {
            Some(prev) => {
                let prev = &mut self.ops[prev];
                prev.next = Some(op);
                prev.order
            }
            None => {
                self.blocks[block].first = Some(op);
                0
            }
        };
        let ceiling = next.map_or(u64::MAX, |next| self.ops[next].order);
        let step = ((ceiling - floor) / 2).min(ORDER_GAP);
        let data = &mut self.ops[op];
        (data.block, data.prev, data.next) = (Some(block), prev, next);
        data.order = match (prev, next) {
            (None, None) => FIRST_ORDER,
            (None, Some(_)) => ceiling - step,
            _ => floor + step,
        };
        if step == 0 {
            self.spread_order(op, floor);
        }
    }

    /// Renumbers the shortest run from `first` that has room to spare. Requiring room of the
    /// run's length squared keeps this logarithmic when amortized (Dietz and Sleator).
    #[cold]
    fn spread_order(&mut self, first: OpKey, floor: u64) {
        let mut count = 1u64;
        let mut end = self.ops[first].next;
        while let Some(op) = end.filter(|&op| self.ops[op].order - floor <= (count + 1).pow(2)) {
            count += 1;
            end = self.ops[op].next;
        }
        let step = end.map_or(ORDER_GAP, |op| (self.ops[op].order - floor) / (count + 1));
        let mut at = Some(first);
        let mut order = floor;
        while let Some(op) = at
            && at != end
        {
            order += step;
            self.ops[op].order = order;
            at = self.ops[op].next;
        }
    }

    #[inline]
    pub(crate) fn unlink(&mut self, op: OpKey) {
        let data = &mut self.ops[op];
        let Some(block) = data.block.take() else { return };
        let (prev, next) = (data.prev.take(), data.next.take());
        match prev {
            Some(prev) => self.ops[prev].next = next,
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.ops[next].prev = prev,
            None => self.blocks[block].last = prev,
        }
    }

    /// Links a detached block into `region`, ahead of `next` or else last.
    pub(crate) fn link_block(
        &mut self,
        block: BlockKey,
        region: RegionKey,
        next: Option<BlockKey>,
    ) {
        let prev = match next {
            Some(next) => self.blocks[next].prev.replace(block),
            None => self.regions[region].last.replace(block),
        };
        match prev {
            Some(prev) => self.blocks[prev].next = Some(block),
            None => self.regions[region].first = Some(block),
        }
        let data = &mut self.blocks[block];
        (data.region, data.prev, data.next) = (Some(region), prev, next);
    }

    pub(crate) fn unlink_block(&mut self, block: BlockKey) {
        let data = &mut self.blocks[block];
        let Some(region) = data.region.take() else { return };
        let (prev, next) = (data.prev.take(), data.next.take());
        match prev {
            Some(prev) => self.blocks[prev].next = next,
            None => self.regions[region].first = next,
        }
        match next {
            Some(next) => self.blocks[next].prev = prev,
            None => self.regions[region].last = prev,
        }
    }
}

/// Leaves room for 2^37 ops at the front of a block, and more at its end.
const FIRST_ORDER: u64 = 1 << 61;
const ORDER_GAP: u64 = 1 << 24;
