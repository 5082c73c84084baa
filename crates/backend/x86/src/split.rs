//! Splits vectors into pieces that fit a register and have a power of two lanes.
//!
//! With 64-byte registers, `vector<12xf64>` becomes pieces of 8 and 4 lanes. An op on lanes is split as its widest
//! type needs. Where its operands were split otherwise, shuffles regroup them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{DominatorTree, Mixed};
use xopt_llvm_dialect::{self as llvm, intrinsics as intr};

use crate::Level;

/// Longer vectors are left to Cranelift.
const MAX_LANES: usize = 1024;

/// The bytes of a lane, where a mask counts as having one.
fn lane_bytes(ty: Type) -> usize {
    ty.lane().number_bytes().unwrap_or(8)
}

fn with_lanes(ty: Type, count: usize) -> Type {
    Type::vector(&[count as i64], ty.element())
}

impl Level {
    pub(crate) fn holds(self, ty: Type) -> bool {
        !ty.is_vector()
            || ty.lane_count().is_power_of_two()
                && ty.lane_count() * lane_bytes(ty) <= self.vector_bytes()
    }

    /// The lanes of each piece, largest first.
    fn pieces(self, count: usize, lane_bytes: usize) -> Vec<Range<usize>> {
        let mut pieces = Vec::new();
        let mut start = 0;
        while start < count {
            let length = (1 << (count - start).ilog2()).min(self.vector_bytes() / lane_bytes);
            pieces.push(start..start + length);
            start += length;
        }
        pieces
    }

    fn pieces_of(self, ty: Type) -> Vec<Range<usize>> {
        self.pieces(ty.lane_count(), lane_bytes(ty))
    }
}

struct Splitter<'a> {
    ir: &'a mut Ir,
    level: Level,
    pieces: FxHashMap<Value, Values>,
    /// The shuffles that the op at hand has needed.
    shuffles: FxHashMap<Vec<Option<(Value, usize)>>, Value>,
}

fn can_split(ir: &Ir, op: Op) -> bool {
    let mut types =
        ir.operands(op).chain(ir.results(op)).map(|it| ir.ty(it)).filter(|ty| ty.is_vector());
    let is_usual = |ty: Type| {
        !ty.is_scalable()
            && ty.lane_count() <= MAX_LANES
            && matches!(ty.lane().width(), Some(1 | 8 | 16 | 32 | 64))
    };
    let moves_whole_bytes = |ty: Type| ty.lane() != Type::I1;
    types.all(is_usual)
        && match ir.name(op).as_str() {
            "llvm.br" | "llvm.cond_br" | "llvm.shufflevector" => true,
            "llvm.extractelement" | "llvm.insertelement" => {
                ir.operands(op).next_back().and_then(|it| ir.const_i64(it)).is_some()
            }
            "llvm.load" | "llvm.intr.masked.load" => moves_whole_bytes(ir.ty(ir.result(op, 0))),
            "llvm.store" | "llvm.intr.masked.store" => moves_whole_bytes(ir.ty(ir.operand(op, 0))),
            _ => ir.operator(op).is_some() || ir.has_trait(op, Trait::ConstantLike),
        }
}

/// Splits the vectors of the function that is the root, if every op on one that is too long can be split.
pub fn split_vectors(ir: &mut Ir, level: Level) {
    let Some(body) = ir.function_body(ir.root()) else { return };
    let is_long = |ir: &Ir, value: Value| !level.holds(ir.ty(value));
    let has_long =
        |ir: &Ir, op: Op| ir.operands(op).chain(ir.results(op)).any(|it| is_long(ir, it));
    let long_ops = Vec::from_iter(ir.walk(ir.root()).filter(|&op| has_long(ir, op)));
    let entry = ir.entry_block(body).expect("it has a body");
    let blocks = Vec::from_iter(DominatorTree::new(ir, body).blocks());
    if long_ops.is_empty()
        || !long_ops.iter().all(|&op| can_split(ir, op))
        || ir.args(entry).iter().any(|&it| is_long(ir, it))
        || blocks.len() != ir.blocks(body).count()
    {
        return;
    }
    let mut it =
        Splitter { ir, level, pieces: FxHashMap::default(), shuffles: FxHashMap::default() };
    let long_args = Vec::from_iter(blocks.iter().map(|&block| it.add_arguments(block)));
    let mut replaced = Vec::new();
    for &block in &blocks {
        for op in Vec::from_iter(it.ir.ops(block).filter(|&op| has_long(it.ir, op))) {
            it.ir.focus(op);
            it.shuffles.clear();
            it.op(op);
            replaced.push(op);
        }
    }
    for op in replaced.into_iter().rev() {
        ir.erase_op(op);
    }
    for (block, long) in blocks.into_iter().zip(long_args) {
        ir.erase_args(block, |index| long.contains(&index));
    }
}

impl Splitter<'_> {
    /// Appends the pieces of a block's long arguments, and gives the positions of those.
    fn add_arguments(&mut self, block: Block) -> Vec<usize> {
        let mut long = Vec::new();
        for (position, arg) in Values::from_slice(self.ir.args(block)).into_iter().enumerate() {
            let ty = self.ir.ty(arg);
            if !self.level.holds(ty) {
                let add = |lanes: Range<usize>| {
                    self.ir.add_arg(block, with_lanes(ty, lanes.len()), Loc::UNKNOWN)
                };
                let pieces = self.level.pieces_of(ty).into_iter().map(add).collect();
                self.pieces.insert(arg, pieces);
                long.push(position);
            }
        }
        long
    }

    /// The piece that has a lane of a value, and its place there.
    fn locate(&self, value: Value, mut lane: usize) -> Option<(Value, usize)> {
        for &piece in self.pieces.get(&value).map_or(&[value][..], |it| it) {
            match lane.checked_sub(self.ir.ty(piece).lane_count()) {
                Some(rest) => lane = rest,
                None => return Some((piece, lane)),
            }
        }
        None
    }

    fn shuffle(&mut self, sources: [Value; 2], mask: &[i64]) -> Value {
        let ty = with_lanes(self.ir.ty(sources[0]), mask.len());
        let mut state = OpState::new(llvm::ShuffleVector::name());
        state.operands(&sources[..1]).operands(&sources[1..]).results(&[ty]);
        self.ir.build(state.attr("mask", Attr::dense_array(Type::I32, mask))).into_value(self.ir)
    }

    fn lengthened(&mut self, piece: Value, count: usize) -> Value {
        let own = self.ir.ty(piece).lane_count();
        let mask = Vec::from_iter((0..count).map(|lane| if lane < own { lane as i64 } else { -1 }));
        if own == count { piece } else { self.shuffle([piece; 2], &mask) }
    }

    /// A vector of these lanes of pieces, where none is poison. It takes in one more piece with each shuffle.
    fn gather(&mut self, element: Type, lanes: Vec<Option<(Value, usize)>>) -> Value {
        if let Some(&known) = self.shuffles.get(&lanes) {
            return known;
        }
        let mut rest = lanes.clone();
        let Some((mut whole, _)) = rest.iter().flatten().copied().next() else {
            return llvm::Poison::build(self.ir, Type::vector(&[lanes.len() as i64], element))
                .result(self.ir);
        };
        let is_done = |it: &Self, rest: &[_], whole| {
            it.ir.ty(whole).lane_count() == rest.len()
                && (0..)
                    .zip(rest)
                    .all(|(at, &lane)| Option::is_none_or(lane, |it| it == (whole, at)))
        };
        while !is_done(self, &rest, whole) {
            let other =
                rest.iter().flatten().map(|it| it.0).find(|&it| it != whole).unwrap_or(whole);
            let count = self.ir.ty(whole).lane_count().max(self.ir.ty(other).lane_count());
            let pick = |lane: &Option<(Value, usize)>| match *lane {
                Some((piece, at)) if piece == whole => at as i64,
                Some((piece, at)) if piece == other => (count + at) as i64,
                _ => -1,
            };
            let mask = Vec::from_iter(rest.iter().map(pick));
            let sources = [whole, other].map(|it| self.lengthened(it, count));
            whole = self.shuffle(sources, &mask);
            for at in (0..rest.len()).filter(|&at| mask[at] >= 0) {
                rest[at] = Some((whole, at));
            }
        }
        self.shuffles.insert(lanes, whole);
        whole
    }

    /// Some lanes of a vector, or else the value itself.
    fn slice(&mut self, value: Value, lanes: Range<usize>) -> Value {
        let ty = self.ir.ty(value);
        if !ty.is_vector() {
            return value;
        }
        if let Some(constant) = self.ir.constant(value) {
            let piece = with_lanes(ty, lanes.len());
            let attr = match self.ir.elements(constant) {
                Some(dense) => {
                    self.ir.dense_attr(Dense::new(piece, lanes.filter_map(|lane| dense.get(lane))))
                }
                None => constant,
            };
            if let Some(new) = llvm::materialize(self.ir, attr, piece) {
                return new;
            }
            unreachable!("a part of a constant is one");
        }
        let lanes = lanes.map(|lane| self.locate(value, lane)).collect();
        self.gather(ty.element(), lanes)
    }

    fn usual_pieces(&mut self, value: Value) -> Values {
        self.level
            .pieces_of(self.ir.ty(value))
            .into_iter()
            .map(|lanes| self.slice(value, lanes))
            .collect()
    }

    /// Notes the pieces of an op's result. One that fits a register is also put together, for those who want it whole.
    fn define(&mut self, op: Op, pieces: Values) {
        let result = self.ir.result(op, 0);
        let ty = self.ir.ty(result);
        self.pieces.insert(result, pieces.clone());
        if self.level.holds(ty) {
            let whole =
                if ty.is_vector() { self.slice(result, 0..ty.lane_count()) } else { pieces[0] };
            self.ir.replace_all_uses(result, whole);
            if pieces.len() > 1 {
                self.pieces.insert(whole, pieces);
            }
        }
    }

    fn op(&mut self, op: Op) {
        let operands = Values::from_iter(self.ir.operands(op));
        if self.ir.has_trait(op, Trait::Terminator) {
            self.branch(op);
        } else if self.ir.has_trait(op, Trait::ConstantLike) {
            let pieces = self.usual_pieces(self.ir.result(op, 0));
            self.define(op, pieces);
        } else if let Some(shuffle) = self.ir.cast::<llvm::ShuffleVector>(op) {
            let count = self.ir.ty(operands[0]).lane_count();
            let mask = shuffle.mask(self.ir);
            let ty = self.ir.ty(shuffle.result(self.ir));
            let mut pieces = Values::new();
            for lanes in self.level.pieces_of(ty) {
                let source = |&pick: &i64| {
                    usize::try_from(pick)
                        .ok()
                        .and_then(|it| self.locate(operands[it / count], it % count))
                };
                let lanes = mask[lanes].iter().map(source).collect();
                pieces.push(self.gather(ty.element(), lanes));
            }
            self.define(op, pieces);
        } else if self.ir.is::<llvm::ExtractElement>(op) || self.ir.is::<llvm::InsertElement>(op) {
            self.one_lane(op, operands);
        } else {
            self.by_pieces(op, &operands);
        }
    }

    fn one_lane(&mut self, op: Op, mut operands: Values) {
        let mut pieces = self.pieces[&operands[0]].clone();
        let lane = operands.pop().and_then(|it| self.ir.const_i64(it)).unwrap_or(0) as usize;
        // A position that is out of bounds gives poison, for which any lane will do.
        let mut at = lane % self.ir.ty(operands[0]).lane_count();
        let mut index = 0;
        while let Some(rest) = at.checked_sub(self.ir.ty(pieces[index]).lane_count()) {
            (at, index) = (rest, index + 1);
        }
        let position = llvm::constant(self.ir, Type::I64, at as i64);
        match operands.get(1) {
            Some(&new) => {
                pieces[index] = llvm::InsertElement::build(self.ir, pieces[index], new, position)
                    .result(self.ir)
            }
            None => {
                pieces = llvm::ExtractElement::build(self.ir, pieces[index], position)
                    .into_values(self.ir)
            }
        }
        self.define(op, pieces);
    }

    /// An op that works lane by lane, or an access.
    fn by_pieces(&mut self, op: Op, operands: &[Value]) {
        let results = self.ir.result_types(op);
        let types = self.ir.types_of(operands).into_iter().chain(results.iter().copied());
        let widest = types
            .filter(|ty| ty.is_vector())
            .max_by_key(|&ty| lane_bytes(ty))
            .expect("it has a vector");
        let is_access = self.ir.operator(op).is_none();
        let mut pieces = Values::new();
        for lanes in self.level.pieces(widest.lane_count(), lane_bytes(widest)) {
            let mut parts =
                Values::from_iter(operands.iter().map(|&it| self.slice(it, lanes.clone())));
            let bytes = (lanes.start * lane_bytes(widest)) as i64;
            if let Some(address) =
                parts.iter_mut().find(|it| bytes > 0 && llvm::is_pointer(self.ir.ty(**it)))
            {
                *address = llvm::Gep::build(self.ir, *address, Type::I8, &[Mixed::Constant(bytes)])
                    .result(self.ir);
            }
            let new = self.ir.rebuild(
                op,
                &Types::from_iter(results.iter().map(|&ty| with_lanes(ty, lanes.len()))),
            );
            for (index, part) in parts.into_iter().enumerate() {
                self.ir.set_operand(new, index, part);
            }
            if is_access
                && !self.ir.is::<intr::MaskedLoad>(op)
                && !self.ir.is::<intr::MaskedStore>(op)
            {
                self.ir.set_attr(new, "alignment", i64::to_attr(1));
            }
            pieces.extend(self.ir.results(new));
        }
        if !results.is_empty() {
            self.define(op, pieces);
        }
    }

    fn branch(&mut self, op: Op) {
        let mut edges = Vec::new();
        for (index, block) in Vec::from_iter(self.ir.successors(op).enumerate()) {
            let passed = self.ir.successor_operands(op, index).unwrap_or_default();
            let (mut short, long): (Values, Values) =
                passed.into_iter().partition(|&it| self.level.holds(self.ir.ty(it)));
            short.extend(long.into_iter().flat_map(|it| self.usual_pieces(it)));
            edges.push((block, short));
        }
        match &edges[..] {
            [(yes, taken), (no, other)] => {
                _ = llvm::CondBr::build(self.ir, self.ir.operand(op, 0), *yes, taken, *no, other)
            }
            edges => _ = llvm::Br::build(self.ir, edges[0].0, &edges[0].1),
        }
    }
}
