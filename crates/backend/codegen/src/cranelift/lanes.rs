//! How values lie in registers. Cranelift's vectors have 128 bits, so wider ones are split.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::types::{F32, F64, I64, I128};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;
use xopt_native::lane_bytes;

use super::{Parts, Translator};

const VECTOR_BYTES: usize = 16;

/// The registers for a type. An integer, or a float other than `f32` and `f64`, is in the low bits
/// of the next larger integer, whose other bits are zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(super) lane: clif::Type,
    /// The bits of a lane that count.
    pub(super) width: u32,
    pub(super) count: usize,
    /// The type of a register, which has several lanes if they fill whole vectors.
    pub(super) part: clif::Type,
}

impl Shape {
    pub(crate) fn of(ty: Type) -> Shape {
        let bytes = lane_bytes(ty);
        let count = ty.lane_count();
        let lane = match ty.lane() {
            lane if lane == Type::F32 => F32,
            lane if lane == Type::F64 => F64,
            _ => {
                clif::Type::int_with_byte_size(bytes as u16).expect("wider types have been refused")
            }
        };
        let width = ty.lane().width().unwrap_or(64);
        let is_packed = ty.is_vector()
            && width == lane.bits()
            && bytes < VECTOR_BYTES
            && (count * bytes).is_multiple_of(VECTOR_BYTES);
        let per_part = if is_packed { VECTOR_BYTES / bytes } else { 1 };
        let part = lane.by(per_part as u32).unwrap_or(lane);
        Shape { lane, width, count, part }
    }

    /// A position that is out of bounds gives poison, for which any lane will do.
    fn clamp(self, lane: i64) -> usize {
        lane.clamp(0, self.count as i64 - 1) as usize
    }

    fn lanes_per_part(self) -> usize {
        self.part.lane_count() as usize
    }

    pub(crate) fn parts(self) -> impl ExactSizeIterator<Item = clif::Type> {
        std::iter::repeat_n(self.part, self.count / self.lanes_per_part())
    }
}

impl Translator<'_> {
    pub(super) fn shape(&self, value: Value) -> Shape {
        Shape::of(self.ir.ty(value))
    }

    /// One lane with these bits, less those that it has no room for.
    pub(super) fn number(&mut self, lane: clif::Type, bits: u128) -> clif::Value {
        match lane {
            F32 => self.b.ins().f32const(Ieee32::with_bits(bits as u32)),
            F64 => self.b.ins().f64const(Ieee64::with_bits(bits as u64)),
            I128 => {
                let [low, high] = [bits, bits >> 64].map(|half| self.number(I64, half));
                self.b.ins().iconcat(low, high)
            }
            _ => self.b.ins().iconst(lane, (bits as u64 & u64::MAX >> (64 - lane.bits())) as i64),
        }
    }

    pub(super) fn constant(&mut self, ty: Type, lane: impl Fn(usize) -> u128) -> Parts {
        let shape = Shape::of(ty);
        let part = |first: usize| {
            if !shape.part.is_vector() {
                return self.number(shape.lane, lane(first));
            }
            let lanes = (first..first + shape.lanes_per_part()).map(&lane);
            let bytes = Vec::from_iter(
                lanes.flat_map(|it| it.to_le_bytes().into_iter().take(shape.lane.bytes() as usize)),
            );
            let constant = self.b.func.dfg.constants.insert(bytes.into());
            self.b.ins().vconst(shape.part, constant)
        };
        (0..shape.count).step_by(shape.lanes_per_part()).map(part).collect()
    }

    fn lane(&mut self, shape: Shape, parts: &[clif::Value], lane: usize) -> clif::Value {
        let part = parts[lane / shape.lanes_per_part()];
        let index = lane % shape.lanes_per_part();
        if shape.part.is_vector() { self.b.ins().extractlane(part, index as u8) } else { part }
    }

    pub(super) fn unpack(&mut self, shape: Shape, parts: &[clif::Value]) -> Parts {
        (0..shape.count).map(|lane| self.lane(shape, parts, lane)).collect()
    }

    pub(super) fn lanes(&mut self, value: Value) -> Parts {
        self.unpack(self.shape(value), &self.parts_of([value]))
    }

    pub(super) fn pack(&mut self, shape: Shape, lanes: &[clif::Value]) -> Parts {
        if !shape.part.is_vector() {
            return lanes.into();
        }
        let part = |lanes: &[clif::Value]| {
            let all = self.b.ins().splat(shape.part, lanes[0]);
            let others = (0..).zip(lanes).filter(|&(_, &lane)| lane != lanes[0]);
            others.fold(all, |part, (index, &lane)| self.b.ins().insertlane(part, lane, index))
        };
        lanes.chunks(shape.lanes_per_part()).map(part).collect()
    }

    /// `chosen` if `position` is `lane`, and otherwise `other`.
    fn pick(
        &mut self,
        position: Value,
        lane: usize,
        chosen: clif::Value,
        other: clif::Value,
    ) -> clif::Value {
        let lane = self.word(lane as i64);
        let position =
            self.resize(self.shape(position), self.values[&position][0], I64, Sign::Unsigned);
        let is_it = self.b.ins().icmp(IntCC::Equal, position, lane);
        self.select(is_it, chosen, other)
    }

    fn position(&self, position: Value) -> Mixed {
        self.ir.const_i64(position).map_or(Mixed::Value(position), Mixed::Constant)
    }

    fn extract(&mut self, op: llvm::ExtractElement) -> clif::Value {
        let source = op.vector(self.ir);
        let shape = self.shape(source);
        match self.position(op.position(self.ir)) {
            Mixed::Constant(lane) => self.lane(shape, &self.parts_of([source]), shape.clamp(lane)),
            Mixed::Value(at) => {
                let lanes = self.lanes(source);
                (1..shape.count)
                    .fold(lanes[0], |other, lane| self.pick(at, lane, lanes[lane], other))
            }
        }
    }

    fn insert(&mut self, op: llvm::InsertElement) -> Parts {
        let new = self.values[&op.value(self.ir)][0];
        let dest = op.vector(self.ir);
        let shape = self.shape(dest);
        let lane = match self.position(op.position(self.ir)) {
            Mixed::Constant(lane) => shape.clamp(lane),
            Mixed::Value(at) => {
                let old = self.lanes(dest).into_iter().enumerate();
                let lanes: Parts = old.map(|(lane, old)| self.pick(at, lane, new, old)).collect();
                return self.pack(shape, &lanes);
            }
        };
        let mut parts = self.parts_of([dest]);
        let part = &mut parts[lane / shape.lanes_per_part()];
        let index = (lane % shape.lanes_per_part()) as u8;
        *part =
            if shape.part.is_vector() { self.b.ins().insertlane(*part, new, index) } else { new };
        parts
    }

    /// Which of the parts of an aggregate a member has.
    fn member_parts(&self, mut ty: Type, position: &[i64]) -> Option<std::ops::Range<usize>> {
        let mut start = 0;
        for &index in position {
            start += (0..index)
                .map(|it| Some(self.part_types(llvm::member(ty, it)?).len()))
                .sum::<Option<usize>>()?;
            ty = llvm::member(ty, index)?;
        }
        Some(start..start + self.part_types(ty).len())
    }

    /// The ops that move lanes and members. `None` for any other.
    pub(super) fn members(&mut self, op: Op) -> Option<Parts> {
        let ir = self.ir;
        let lanes: Parts = if let Some(op) = ir.cast(op) {
            smallvec![self.extract(op)]
        } else if let Some(op) = ir.cast(op) {
            return Some(self.insert(op));
        } else if let Some(op) = ir.cast::<llvm::ExtractValue>(op) {
            let own = self.member_parts(ir.ty(op.container(ir)), op.position(ir))?;
            return Some(self.values[&op.container(ir)][own].into());
        } else if let Some(op) = ir.cast::<llvm::InsertValue>(op) {
            let own = self.member_parts(ir.ty(op.container(ir)), op.position(ir))?;
            let mut parts = self.parts_of([op.container(ir)]);
            parts[own].copy_from_slice(&self.values[&op.value(ir)]);
            return Some(parts);
        } else {
            let op = ir.cast::<llvm::ShuffleVector>(op)?;
            let all = [self.lanes(op.v1(ir)), self.lanes(op.v2(ir))].concat();
            op.mask(ir).iter().map(|&lane| all[lane.max(0) as usize]).collect()
        };
        Some(self.pack(self.shape(ir.result(op, 0)), &lanes))
    }
}
