//! The code of one register tile: each node is built once for each row and column that it varies with.

use rustc_hash::FxHashMap;
use xopt_arith::{self as arith, Builder};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_memref as memref;
use xopt_scf as scf;
use xopt_vector::{self as vector, Broadcast};

use super::cost::{Fetch, Tiling};
use super::nest::{Access, Axes, Bases, DenseNest, Id, Node, Position};
use crate::generate::{from_elements, shuffle, transpose};

/// A row and a column of the tile.
type Place = (usize, usize);

struct Tile<'a> {
    nest: &'a DenseNest,
    tiling: &'a Tiling,
    varies: Vec<Axes>,
    /// What the sums are, for each place in turn.
    sums: &'a [Value],
    values: FxHashMap<(Id, Place), Value>,
    /// By their buffer, their position, and the steps that their lanes take.
    loaded: FxHashMap<(Value, Option<Value>, i64, Mixed, usize), Value>,
    splats: FxHashMap<Value, Value>,
    masks: FxHashMap<Mixed, Value>,
    bases: Bases,
}

/// Builds a nest that has been cut down to one tile. One whose width is not known has a single column. `streamed`
/// says of a load whether it is worth fetching ahead for the next tile.
pub(super) fn build(ir: &mut Ir, nest: &DenseNest, tiling: &Tiling, streamed: &[Id]) {
    let starts = Tile::new(nest, tiling, &[]).of_sums(ir, |sum| nest.sums[sum].start);
    let ahead = Vec::from_iter(streamed.iter().filter_map(|&id| next_tile(nest.load(id)?, tiling)));
    let mut looped = nest.clone();
    // As stores, they move along with the loops.
    looped.stores = ahead.into_iter().map(|access| (access, nest.sums[0].next)).collect();
    let sums = if nest.sums.is_empty() {
        starts
    } else {
        inner_loops(ir, &looped, tiling, &nest.inner, &starts)
    };
    let mut tile = Tile::new(nest, tiling, &sums);
    for place in tile.places() {
        let values = Values::from_iter(nest.stores.iter().map(|it| tile.vector(ir, it.1, place)));
        for ((access, _), value) in nest.stores.iter().zip(values) {
            let at = tile.position(ir, &access.at, place).value(ir);
            match tile.mask(ir, tile.count(place.1)) {
                Some(mask) => _ = vector::MaskedStore::build(ir, access.buffer, &[at], mask, value),
                None => _ = vector::Store::build(ir, value, access.buffer, &[at]),
            }
        }
    }
}

/// An access that, in the course of the inner loops, passes over what a load will want in the next tile down.
fn next_tile(load: &Access, tiling: &Tiling) -> Option<Access> {
    let Constant(down) = load.at.steps[tiling.down?] else { return None };
    let rows = tiling.rows as i64;
    let mut at = load.at.clone();
    if down == 1 {
        at.offset = at.offset.wrapping_add(2 * rows - 1);
    } else {
        // If the rows follow one another, a walk that is as many times faster covers them all.
        at.offset = at.offset.wrapping_add(down.wrapping_mul(rows));
        for step in &mut at.steps {
            let Constant(own) = *step else { return None };
            *step = Constant(own.wrapping_mul(rows));
        }
    }
    Some(Access { at, ..load.clone() })
}

fn inner_loops(
    ir: &mut Ir,
    nest: &DenseNest,
    tiling: &Tiling,
    axes: &[usize],
    sums: &[Value],
) -> Values {
    let Some((&axis, deeper)) = axes.split_first() else {
        for (ahead, _) in &nest.stores {
            let at = ahead.at.value(ir);
            memref::Prefetch::build(ir, ahead.buffer, &[at], false, 2, true);
        }
        return Tile::new(nest, tiling, sums).of_sums(ir, |sum| nest.sums[sum].next);
    };
    let [zero, end, one] =
        [Constant(0), nest.sizes[axis], Constant(1)].map(|it| arith::index_value(ir, it));
    let each = scf::For::build(ir, zero, end, one, sums, |ir, iv, sums| {
        let step = nest.part(ir, axis, iv.into(), Constant(1));
        inner_loops(ir, &step, tiling, deeper, sums)
    });
    each.results(ir)
}

impl<'a> Tile<'a> {
    fn new(nest: &'a DenseNest, tiling: &'a Tiling, sums: &'a [Value]) -> Tile<'a> {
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
        }
    }

    fn rows(&self) -> usize {
        if let Some(Constant(rows)) = self.tiling.down.map(|axis| self.nest.sizes[axis]) {
            rows as usize
        } else {
            1
        }
    }

    fn columns(&self) -> usize {
        if let Constant(width) = self.nest.sizes[self.tiling.across] {
            (width as usize).div_ceil(self.tiling.lanes)
        } else {
            1
        }
    }

    fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let columns = self.columns();
        (0..self.rows()).flat_map(move |row| (0..columns).map(move |column| (row, column)))
    }

    /// How many lanes of a column are in use.
    fn count(&self, column: usize) -> Mixed {
        let lanes = self.tiling.lanes as i64;
        match self.nest.sizes[self.tiling.across] {
            Constant(width) => Constant(lanes.min(width - column as i64 * lanes)),
            open => open,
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

    fn of_sums(&mut self, ir: &mut Ir, node: impl Fn(usize) -> Id) -> Values {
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
    fn value(&mut self, ir: &mut Ir, id: Id, (row, column): Place) -> Value {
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
            (Node::Compute(op, operands), ty) => {
                let get = if is_wide { Tile::vector } else { Tile::value };
                let operands =
                    Values::from_iter(operands.iter().map(|&it| get(self, ir, it, place)));
                let copy = ir.clone_op(*op, &mut ir.operands(*op).zip(operands).collect());
                if is_wide {
                    ir.set_type(ir.result(copy, 0), self.vector_type(*ty));
                }
                ir.result(copy, 0)
            }
        };
        self.values.insert((id, place), value);
        value
    }

    /// So many elements side by side, and zeros after them.
    fn row(&mut self, ir: &mut Ir, access: &Access, at: &Position, count: Mixed) -> Value {
        let ty = self.vector_type(access.element);
        let at = at.value(ir);
        let Some(mask) = self.mask(ir, count) else {
            return vector::Load::build(ir, access.buffer, &[at], ty).result(ir);
        };
        let zero = Builder::new(ir).value(0, ty);
        vector::MaskedLoad::build(ir, access.buffer, &[at], mask, zero, ty).result(ir)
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

    fn load(&mut self, ir: &mut Ir, id: Id, access: &Access, place: Place) -> Value {
        let lanes = self.tiling.lanes;
        let count = self.count(place.1);
        let at = self.position(ir, &access.at, place);
        let key = (access.buffer, at.base, at.offset, at.steps[self.tiling.across], place.1);
        if let Some(&known) = self.loaded.get(&key) {
            return known;
        }
        let scalar = |ir: &mut Ir, at: &Position| {
            let at = at.value(ir);
            memref::Load::build(ir, access.buffer, &[at]).result(ir)
        };
        let further = |distance: usize| Position {
            offset: at.offset.wrapping_add(distance as i64),
            ..at.clone()
        };
        let value = match self.tiling.fetch(access) {
            Fetch::Broadcast => scalar(ir, &at),
            Fetch::Row => self.row(ir, access, &at, count),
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
