//! The code of one register tile: each node is built once for each row and column that it varies with.

use crate::accesses::Element;
use rustc_hash::FxHashMap;
use xopt_arith::{Builder, IntPredicate, index_value};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_vector::{self as vector, Broadcast};

use super::cost::{Fetch, Tiling};
use super::nest::{Access, Axes, Bases, DenseNest, Formula, Id, Node, Position, set_of};
use super::pairs;
use crate::lanes::{self, from_elements, shuffle, transpose};

/// A row and a column of the tile.
type Place = (usize, usize);
type Known = FxHashMap<(Id, Place), Value>;

/// One step of an inner axis that is unrolled.
#[derive(Clone, Copy)]
pub(super) struct WindowStep {
    pub(super) axis: usize,
    pub(super) step: usize,
    pub(super) size: usize,
}

/// A nest that has been cut down to one tile. If its width is not known, only its last column is partial.
pub(super) struct Tile<'a> {
    nest: &'a DenseNest,
    tiling: &'a Tiling,
    varies: Vec<Axes>,
    /// What the sums are, for each place in turn.
    sums: &'a [Value],
    values: Known,
    /// By their buffer, their position, and the steps that their lanes take.
    loaded: FxHashMap<(Value, Option<Value>, i64, Mixed, usize), Value>,
    splats: FxHashMap<Value, Value>,
    masks: FxHashMap<Mixed, Value>,
    bases: Bases,
    window: Option<WindowStep>,
}

impl<'a> Tile<'a> {
    pub(super) fn new(nest: &'a DenseNest, tiling: &'a Tiling, sums: &'a [Value]) -> Tile<'a> {
        Tile {
            nest,
            tiling,
            varies: nest.dependences(),
            sums,
            values: FxHashMap::default(),
            loaded: FxHashMap::default(),
            splats: FxHashMap::default(),
            masks: FxHashMap::default(),
            bases: Bases::default(),
            window: None,
        }
    }

    /// Builds the loads of the inner loops that go lane by lane, and are the same in every iteration.
    pub(super) fn fixed_gathers(&mut self, ir: &mut Ir) -> Known {
        let mut fixed = Known::default();
        for id in self.nest.in_loops() {
            let is_gathered =
                self.nest.load(id).is_some_and(|it| self.tiling.fetch(it) == Fetch::Gathered);
            if is_gathered && self.varies[id] & set_of(&self.nest.inner) == 0 {
                self.places().for_each(|place| _ = self.value(ir, id, place));
                fixed.extend(self.values.iter().filter(|it| it.0.0 == id));
            }
        }
        fixed
    }

    pub(super) fn knowing(self, values: &Known) -> Tile<'a> {
        Tile { values: values.clone(), ..self }
    }

    pub(super) fn within(self, window: WindowStep) -> Tile<'a> {
        Tile { window: Some(window), ..self }
    }

    pub(super) fn rows(&self) -> usize {
        if let Some(Constant(rows)) = self.tiling.down.map(|axis| self.nest.sizes[axis]) {
            rows as usize
        } else {
            1
        }
    }

    pub(super) fn columns(&self) -> usize {
        if let Constant(width) = self.nest.sizes[self.tiling.across] {
            (width as usize).div_ceil(self.tiling.lanes)
        } else {
            self.tiling.open_columns
        }
    }

    pub(super) fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let columns = self.columns();
        (0..self.rows()).flat_map(move |row| (0..columns).map(move |column| (row, column)))
    }

    /// How many lanes of a column are in use.
    fn count(&self, ir: &mut Ir, column: usize) -> Mixed {
        let lanes = self.tiling.lanes as i64;
        match self.nest.sizes[self.tiling.across] {
            Constant(width) => Constant(lanes.min(width - column as i64 * lanes)),
            _ if column + 1 < self.tiling.open_columns => Constant(lanes),
            open => Builder::new(ir).sum(open, Constant(-(column as i64) * lanes)),
        }
    }

    fn vector_type(&self, lane: Type) -> Type {
        Type::vector(&[self.tiling.lanes as i64], lane)
    }

    /// `None` if all lanes are on.
    fn mask(&mut self, ir: &mut Ir, count: Mixed) -> Option<Value> {
        let ty = self.vector_type(Type::I1);
        if matches!(count, Constant(count) if count >= self.tiling.lanes as i64) {
            return None;
        }
        Some(*self.masks.entry(count).or_insert_with(|| match count {
            Constant(count) => vector::ConstantMask::build(ir, &[count], ty).result(ir),
            Mixed::Value(count) => vector::CreateMask::build(ir, &[count], ty).result(ir),
        }))
    }

    /// That of the lanes of a column that are in use, unless those are all.
    pub(super) fn column_mask(&mut self, ir: &mut Ir, column: usize) -> Option<Value> {
        let count = self.count(ir, column);
        self.mask(ir, count)
    }

    /// Likewise for those that are stored, where the guard holds too.
    fn store_mask(&mut self, ir: &mut Ir, place: Place) -> Option<Value> {
        let Some(guard) = &self.nest.guard else { return self.column_mask(ir, place.1) };
        let count = self.count(ir, place.1);
        let count = index_value(ir, count);
        let first = self.position(ir, guard, place).value(ir);
        let lanes = self.tiling.lanes as i64;
        let b = Builder::new(ir);
        let first = b.max(b.min(first, lanes, Sign::Signed), -lanes, Sign::Signed);
        let step = guard.steps[self.tiling.across];
        let edge = match step {
            Constant(-1) => b.add(first, 1),
            Constant(1) => b.sub(0, first),
            _ => b.select(b.cmp(IntPredicate::Sge, first, 0), count, 0),
        };
        let edge = b.min(edge, count, Sign::Signed);
        let before = self.mask(ir, edge.into())?;
        if step != Constant(1) {
            return Some(before);
        }
        let all = self.mask(ir, count.into())?;
        Some(Builder::new(ir).xor(before, all))
    }

    /// Does the stores, in vectors if they run across the lanes.
    pub(super) fn store(&mut self, ir: &mut Ir) {
        let nest = self.nest;
        let is_wide = nest.outer.contains(&self.tiling.across);
        let get = if is_wide { Tile::vector } else { Tile::value };
        for place in self.places() {
            let values = Values::from_iter(nest.stores.iter().map(|it| get(self, ir, it.1, place)));
            for ((access, _), value) in nest.stores.iter().zip(values) {
                let first = self.position(ir, &access.at, place);
                if !is_wide {
                    let at = first.value(ir);
                    Element::in_row(access.buffer, at).store(ir, value, None);
                } else if first.steps[self.tiling.across] == Constant(1) {
                    let at = first.value(ir);
                    let mask = self.store_mask(ir, place);
                    Element::in_row(access.buffer, at).store(ir, value, mask);
                } else {
                    let count = self.count(ir, place.1);
                    self.scatter(ir, value, access.buffer, &first, count);
                }
            }
        }
    }

    /// Lanes that are not in use go where the last that is does, and before it.
    fn scatter(
        &mut self,
        ir: &mut Ir,
        vector: Value,
        buffer: Value,
        first: &Position,
        count: Mixed,
    ) {
        let most = if let Constant(count) = count { count as usize } else { self.tiling.lanes };
        for lane in (0..most).rev() {
            let [number, at] =
                [lanes::extract(ir, vector, lane), self.lane(ir, first, lane, count).value(ir)];
            Element::in_row(buffer, at).store(ir, number, None);
        }
    }

    /// A vector for each sum at each place, of the node that `node` gives for it.
    pub(super) fn of_sums(&mut self, ir: &mut Ir, node: impl Fn(usize) -> Id) -> Values {
        let count = self.nest.sums.len();
        let all = self.places().flat_map(|place| (0..count).map(move |sum| (sum, place)));
        all.map(|(sum, place)| self.vector(ir, node(sum), place)).collect()
    }

    fn moved(&mut self, ir: &mut Ir, mut at: Position, axis: usize, distance: Mixed) -> Position {
        at.add_product(ir, &mut self.bases, distance, at.steps[axis]);
        at
    }

    fn position(&mut self, ir: &mut Ir, at: &Position, (row, column): Place) -> Position {
        let at = self.moved(ir, at.clone(), self.tiling.down.unwrap_or(0), Constant(row as i64));
        self.moved(ir, at, self.tiling.across, Constant((column * self.tiling.lanes) as i64))
    }

    fn vector(&mut self, ir: &mut Ir, id: Id, place: Place) -> Value {
        let value = self.value(ir, id, place);
        self.widened(ir, value)
    }

    fn widened(&mut self, ir: &mut Ir, value: Value) -> Value {
        if ir.ty(value).is_vector() {
            return value;
        }
        let ty = self.vector_type(ir.ty(value));
        *self.splats.entry(value).or_insert_with(|| Broadcast::build(ir, value, ty).result(ir))
    }

    /// A vector, or a number if that is the same in all lanes.
    pub(super) fn value(&mut self, ir: &mut Ir, id: Id, (row, column): Place) -> Value {
        let has = |axis: usize| self.varies[id] >> axis & 1 == 1;
        let is_wide = has(self.tiling.across);
        let place = (
            if self.tiling.down.is_some_and(has) { row } else { 0 },
            if is_wide { column } else { 0 },
        );
        if let Some(&known) = self.values.get(&(id, place)) {
            return known;
        }
        let value = match &self.nest.nodes[id] {
            (Node::Invariant(value), _) => *value,
            (Node::Sum(sum), _) => {
                self.sums[(row * self.columns() + column) * self.nest.sums.len() + sum]
            }
            (Node::Load(access), _) => self.load(ir, id, access, place),
            (Node::Index(at), _) => {
                let first = self.position(ir, at, place).value(ir);
                if is_wide {
                    let first = self.widened(ir, first);
                    let lanes = vector::Step::build(ir, ir.ty(first)).result(ir);
                    Builder::new(ir).add(first, lanes)
                } else {
                    first
                }
            }
            (Node::Compute(formula, operands), ty) => {
                let get = if is_wide { Tile::vector } else { Tile::value };
                let operands =
                    Values::from_iter(operands.iter().map(|&it| get(self, ir, it, place)));
                let ty = if is_wide { self.vector_type(*ty) } else { *ty };
                match *formula {
                    Formula::Op(op) => {
                        let copy = ir.clone_op(op, &mut ir.operands(op).zip(operands).collect());
                        ir.set_type(ir.result(copy, 0), ty);
                        ir.result(copy, 0)
                    }
                    Formula::Pair(sign) => {
                        pairs::pair(&Builder::new(ir), [operands[0], operands[1]], sign, ty)
                    }
                    Formula::Dot => {
                        pairs::dot(&Builder::new(ir), [operands[0], operands[1], operands[2]])
                    }
                }
            }
        };
        self.values.insert((id, place), value);
        value
    }

    /// So many elements side by side, and zeros after them.
    fn row(&mut self, ir: &mut Ir, access: &Access, at: &Position, count: Mixed) -> Value {
        let ty = self.vector_type(access.element);
        let at = at.value(ir);
        let mask = self.mask(ir, count);
        Element::in_row(access.buffer, at).load(ir, ty, mask)
    }

    /// The position of a lane, or of the last that is in use.
    fn lane(&mut self, ir: &mut Ir, first: &Position, lane: usize, count: Mixed) -> Position {
        let b = Builder::new(ir);
        let lane = match count {
            Constant(count) => Constant((count - 1).min(lane as i64)),
            Mixed::Value(count) => b.min(b.sub(count, 1), lane as i64, Sign::Signed).into(),
        };
        self.moved(ir, first.clone(), self.tiling.across, lane)
    }

    /// Every other element, from a step of a window. All its steps make the same loads and take them apart into
    /// the same even and odd elements, so `cse` leaves two loads for each column.
    fn through_window(
        &mut self,
        ir: &mut Ir,
        access: &Access,
        (row, column): Place,
        window: WindowStep,
        width: i64,
    ) -> Value {
        let lanes = self.tiling.lanes;
        let first = self.position(ir, &access.at, (row, 0));
        let span = 2 * (width - 1) + window.size as i64;
        let mut halved = |ir: &mut Ir, column: usize| {
            let [low, high] = [0, 1].map(|half| {
                let distance = (((2 * column + half) * lanes) as i64)
                    .min((span - 1) / lanes as i64 * lanes as i64);
                let at = Position {
                    offset: first.offset.wrapping_add(distance - window.step as i64),
                    ..first.clone()
                };
                self.row(ir, access, &at, Constant(span - distance))
            });
            shuffle(ir, low, high, |lane| 2 * lane + window.step % 2)
        };
        let own = halved(ir, column);
        if window.step < 2 {
            return own;
        }
        let next = halved(ir, column + 1);
        shuffle(ir, own, next, |lane| lane + window.step / 2)
    }

    fn load(&mut self, ir: &mut Ir, id: Id, access: &Access, place: Place) -> Value {
        let lanes = self.tiling.lanes;
        let count = self.count(ir, place.1);
        let at = self.position(ir, &access.at, place);
        let key = (access.buffer, at.base, at.offset, at.steps[self.tiling.across], place.1);
        if let Some(&known) = self.loaded.get(&key) {
            return known;
        }
        let scalar = |ir: &mut Ir, at: &Position| {
            let at = at.value(ir);
            Element::in_row(access.buffer, at).load(ir, access.element, None)
        };
        let further = |distance: usize| Position {
            offset: at.offset.wrapping_add(distance as i64),
            ..at.clone()
        };
        let value = match self.tiling.fetch(access) {
            Fetch::Broadcast => scalar(ir, &at),
            Fetch::Row => self.row(ir, access, &at, count),
            Fetch::EveryOther
                if let (Some(window), Constant(width)) =
                    (self.window, self.nest.sizes[self.tiling.across])
                    && access.at.steps[window.axis] == Constant(1) =>
            {
                self.through_window(ir, access, place, window, width)
            }
            // Two loads that overlap by one reach the last element, and no further.
            Fetch::EveryOther => {
                let b = Builder::new(ir);
                let span = b.sum(b.sum(count, count), Constant(-1));
                let rest = b.sum(span, Constant(1 - lanes as i64));
                let low = self.row(ir, access, &at, span);
                let high = if matches!(rest, Constant(..=0)) {
                    low
                } else {
                    self.row(ir, access, &further(lanes - 1), rest)
                };
                shuffle(ir, low, high, |lane| 2 * lane + usize::from(2 * lane >= lanes))
            }
            Fetch::Gathered => {
                let each = Values::from_iter((0..lanes).map(|lane| {
                    let at = self.lane(ir, &at, lane, count);
                    scalar(ir, &at)
                }));
                from_elements(ir, &each)
            }
            Fetch::Transposed => {
                let corner = self.position(ir, &access.at, (0, place.1));
                let mut block = Values::new();
                for lane in 0..lanes {
                    let is_spare = matches!(count, Constant(count) if lane as i64 >= count);
                    let at = self.lane(ir, &corner, lane, count);
                    block.push(if is_spare {
                        block[0]
                    } else {
                        self.row(ir, access, &at, Constant(self.rows() as i64))
                    });
                }
                let block = transpose(ir, block);
                self.values.extend((0..self.rows()).map(|row| ((id, (row, place.1)), block[row])));
                block[place.0]
            }
        };
        self.loaded.insert(key, value);
        value
    }
}
