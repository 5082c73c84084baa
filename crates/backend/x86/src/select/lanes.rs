//! Single lanes into and out of vectors. Instructions reach the lanes of one chunk of 16 bytes at a time.

use regalloc2::VReg;
use xopt_ir::prelude::{Op, Sign, Type, Value};
use xopt_llvm_dialect::{Initializer, InsertElement};

use super::steps::{Input, named};
use super::{Covered, Selector, Uncovered, bytes, is_mask, lane_bytes, letter, vector_size};
use crate::Level;
use crate::encode::Rm;

impl Selector<'_> {
    /// The part of 16 or 32 bytes that has this number.
    pub(super) fn part(
        &mut self,
        vector: VReg,
        size: u8,
        part_bytes: usize,
        number: usize,
    ) -> Covered {
        if number == 0 {
            return Ok(vector);
        }
        self.compute(
            named(&["vextract", self.part_name(part_bytes)], size).with(number as i32),
            &[vector.into()],
        )
    }

    pub(super) fn with_part(
        &mut self,
        vector: VReg,
        size: u8,
        part_bytes: usize,
        number: usize,
        part: Input,
    ) -> Covered {
        self.compute(
            named(&["vinsert", self.part_name(part_bytes)], size).with(number as i32),
            &[vector.into(), part],
        )
    }

    fn part_name(&self, part_bytes: usize) -> &'static str {
        if self.level == Level::Avx2 { "f128" } else { ["f32x4", "f64x4"][part_bytes / 32] }
    }

    /// A vector in a register, and the bytes of its lanes there.
    pub(super) fn as_lanes(&mut self, vector: Value) -> Covered<(VReg, usize)> {
        let ty = self.ir.ty(vector);
        let register = self.register(vector)?;
        if !is_mask(ty) {
            return Ok((register, lane_bytes(ty)));
        }
        let lane = self.working_lane(ty.lane_count());
        Ok((self.mask_to_lanes(register, ty.lane_count(), lane)?, lane))
    }

    /// One that is out of bounds gives poison, for which any lane will do.
    fn position(&self, op: Op) -> Option<usize> {
        let position = self.ir.const_i64(self.ir.operands(op).next_back()?)?;
        Some(position as usize % self.ir.ty(self.ir.operand(op, 0)).lane_count())
    }

    pub(super) fn extract(&mut self, op: Op) -> Covered {
        let vector = self.ir.operand(op, 0);
        let ty = self.ir.ty(vector);
        let position = self.position(op).ok_or(Uncovered)?;
        let (register, lane) = self.as_lanes(vector)?;
        let chunk =
            self.part(register, vector_size(ty.lane_count() * lane), 16, position * lane / 16)?;
        let index = (position % (16 / lane)) as i32;
        if !ty.element().is_float() {
            let number =
                self.compute(named(&["vpextr", letter(lane)], 16).with(index), &[chunk.into()])?;
            return self.normalized(number, ty.element());
        }
        if index == 0 {
            return Ok(chunk);
        }
        self.compute(
            named(&["vshuf", super::elementwise::packed(ty)], 16).with(index),
            &[chunk.into(); 2],
        )
    }

    /// A number, in the first lane of a vector.
    pub(super) fn in_first_lane(&mut self, number: Value) -> Covered {
        let ty = self.ir.ty(number);
        if ty.is_float() {
            return self.register(number);
        }
        if let Some(pointer) = self.foldable_load(number) {
            let address = self.address(pointer)?;
            return self.load(Type::vector(&[1], ty), address);
        }
        let register = if ty == Type::I1 {
            self.extended(number, Sign::Signed)?
        } else {
            self.register(number)?
        };
        self.compute(named(&["vmovq"], 16), &[register.into()])
    }

    /// A chunk with a number in one of its lanes.
    fn inserted(&mut self, chunk: VReg, index: usize, number: Value, lane: usize) -> Covered {
        let ty = self.ir.ty(number);
        let source = if ty == Type::I1 {
            Rm::Register(self.extended(number, Sign::Signed)?)
        } else {
            self.folded_or_register(number)?
        };
        let inputs = [chunk.into(), Input::Given(source)];
        match source {
            _ if ty == Type::F32 => {
                self.compute(named(&["vinsertps"], 16).with((index as i32) << 4), &inputs)
            }
            Rm::Register(number) if ty == Type::F64 && index == 0 => {
                self.compute(named(&["vshufpd"], 16).with(0b10), &[number.into(), chunk.into()])
            }
            Rm::Register(_) if ty == Type::F64 => {
                self.compute(named(&["vpunpcklqdq"], 16), &inputs)
            }
            _ if ty == Type::F64 && index == 1 => self.compute(named(&["vmovhpd"], 16), &inputs),
            _ => self.compute(named(&["vpinsr", letter(lane)], 16).with(index as i32), &inputs),
        }
    }

    /// Takes in the whole chain of insertions that ends in this one.
    pub(super) fn insert(&mut self, op: Op) -> Covered {
        let ir = self.ir;
        let ty = ir.ty(ir.result(op, 0));
        let mut numbers = vec![None; ty.lane_count()];
        let mut base = ir.result(op, 0);
        while let Some(step) = ir.defined_by::<InsertElement>(base)
            && (op == step.into()
                || ir.has_one_use(base) && ir.parent_block(step) == ir.parent_block(op))
        {
            numbers[self.position(step.into()).ok_or(Uncovered)?].get_or_insert(step.value(ir));
            base = step.vector(ir);
        }
        let is_poison = ir.constant(base).is_some_and(|it| {
            Initializer::is_blank(it)
                && !ir.defining_op(base).is_some_and(|it| ir.is::<xopt_llvm_dialect::Zero>(it))
        });
        let mut old = if is_poison || numbers.iter().all(Option::is_some) {
            None
        } else {
            Some(self.as_lanes(base)?.0)
        };
        let lane = if is_mask(ty) { self.working_lane(numbers.len()) } else { lane_bytes(ty) };
        let size = vector_size(numbers.len() * lane);
        let mut chunks = Vec::new();
        for (number, numbers) in numbers.chunks(16 / lane).enumerate() {
            let mut chunk = None;
            for (index, value) in
                numbers.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?)))
            {
                let before = match (chunk, old) {
                    (Some(chunk), _) => chunk,
                    (None, Some(old)) => self.part(old, size, 16, number)?,
                    (None, None) if index > 0 => self.zero()?,
                    (None, None) => {
                        chunk = Some(self.in_first_lane(value)?);
                        continue;
                    }
                };
                chunk = Some(self.inserted(before, index, value, lane)?);
            }
            if let (Some(whole), Some(chunk)) = (old, chunk) {
                old = Some(if size == 16 {
                    chunk
                } else {
                    self.with_part(whole, size, 16, number, chunk.into())?
                });
            }
            chunks.push(chunk);
        }
        let result = old.map_or_else(|| self.joined(&chunks), Ok)?;
        self.function.vector_bytes = self.function.vector_bytes.max(vector_size(bytes(ty)));
        if is_mask(ty) { self.lanes_to_mask(result, numbers.len(), lane) } else { Ok(result) }
    }

    /// Chunks in a row, of which some do not matter.
    fn joined(&mut self, chunks: &[Option<VReg>]) -> Covered {
        if let [only] = *chunks {
            return only.map_or_else(|| self.zero(), Ok);
        }
        let (low, high) = chunks.split_at(chunks.len() / 2);
        let first = self.joined(low)?;
        if high.iter().all(Option::is_none) {
            return Ok(first);
        }
        let second = self.joined(high)?;
        self.with_part(first, 16 * chunks.len() as u8, 16 * low.len(), 1, second.into())
    }
}
