//! Rewrites all uses of a slot as loads and stores of its whole value, which `--mem2reg` then promotes.
//!
//! A load of an `i8` at offset 1 of an `i32` becomes a load of the `i32`, a shift and a truncation.

use xopt_ir::prelude::*;
use xopt_pass::SlotAccess;

use super::uses::{Access, Action, Uses};
use crate::intrinsics::{DbgDeclare, DbgValue};
use crate::*;

/// A larger aggregate is better copied in memory, and a wider integer is slow.
const MAX_BYTES: u64 = 128;

/// Whether each bit of a type's memory is a bit of its value, so that a load and a store copy them all.
fn is_dense(layout: &DataLayout, ty: Type) -> bool {
    if let Some(array) = ArrayType::of(ty) {
        return is_dense(layout, array.element());
    }
    let Some(fields) = StructType::of(ty) else {
        return layout
            .bits_of(ty)
            .is_some_and(|bits| Some(bits) == layout.size_of(ty).map(|size| 8 * size));
    };
    fields.fields().all(|it| is_dense(layout, it))
        && fields.fields().map(|it| layout.size_of(it)).sum::<Option<u64>>() == layout.size_of(ty)
}

/// Whether a value can be turned into an integer of whole bytes, and back.
fn is_castable(layout: &DataLayout, ty: Type) -> bool {
    let is_whole = layout.bits_of(ty).is_some_and(|bits| bits % 8 == 0 && bits <= 8 * MAX_BYTES);
    is_whole && (ty == ptr() || !is_pointer(ty.lane()))
}

fn can_normalize(ir: &Ir, layout: &DataLayout, ty: Type, access: &Access) -> bool {
    let is_whole = access.offset == 0 && Some(access.size) == layout.store_size_of(ty);
    let moves = |value: Value| {
        let moved = ir.ty(value);
        moved == ty && access.offset == 0
            || is_castable(layout, ty)
                && is_castable(layout, moved)
                && Some(access.offset + access.size) <= layout.store_size_of(ty)
    };
    match access.action {
        Action::Load => moves(ir.result(access.op, 0)),
        Action::Store => moves(ir.operand(access.op, 0)),
        Action::Fill => {
            is_whole
                && (is_castable(layout, ty)
                    || access.size <= MAX_BYTES
                        && ir.const_i64(ir.operand(access.op, 1)) == Some(0))
        }
        Action::CopyIn | Action::CopyOut => {
            is_whole && access.size <= MAX_BYTES && is_dense(layout, ty)
        }
    }
}

pub(super) fn normalize(slot: Alloca, ir: &mut Ir) {
    let pointer = slot.result(ir);
    let is_normal =
        |op| ir.interface::<dyn SlotAccess>(op).is_some_and(|it| it.access(ir, pointer).is_some());
    if ir.users(pointer).all(is_normal) {
        return;
    }
    let ty = slot.elem_type(ir);
    let Some(uses) = Uses::of(slot, ir) else { return };
    // A store in an inner region keeps the slot in memory anyway.
    let is_promotable = |it: &Access| {
        (it.action == Action::Load || ir.parent_region(it.op) == ir.parent_region(slot))
            && can_normalize(ir, &uses.layout, ty, it)
    };
    if !uses.accesses.iter().all(is_promotable) {
        return;
    }
    let declarations = uses.bystanders.iter().filter_map(|&op| ir.cast::<DbgDeclare>(op));
    let variables = Vec::from_iter(declarations.filter(|it| it.value(ir) == pointer));
    for access in &uses.accesses {
        ir.focus(access.op);
        let Some(stored) = Whole { layout: &uses.layout, pointer, ty }.rewrite(ir, access) else {
            continue;
        };
        for &variable in &variables {
            ir.set_cursor_loc(ir.loc(variable));
            DbgValue::build(ir, stored, variable.variable(ir))
                .set_expression(ir, variable.expression(ir));
        }
        ir.erase_op(access.op);
    }
    uses.erase_bystanders(ir);
}

/// A slot, as the value that it holds.
struct Whole<'a> {
    layout: &'a DataLayout,
    pointer: Value,
    ty: Type,
}

impl Whole<'_> {
    /// Replaces an op that reads the slot. For one that writes it, builds a store and gives the value.
    fn rewrite(&self, ir: &mut Ir, access: &Access) -> Option<Value> {
        let op = access.op;
        let stored = match access.action {
            Action::Load => {
                let whole = self.load(ir);
                let part = self.extract(ir, whole, access, ir.ty(ir.result(op, 0)));
                ir.replace_op(op, part);
                return None;
            }
            Action::CopyOut => {
                let whole = self.load(ir);
                Store::build(ir, whole, ir.operand(op, 0))
                    .set_alignment(ir, Some(alignment(ir, op, 0)));
                ir.erase_op(op);
                return None;
            }
            Action::Store => self.insert(ir, ir.operand(op, 0), access),
            Action::Fill => self.repeat(ir, ir.operand(op, 1)),
            Action::CopyIn => Load::build(ir, ir.operand(op, 1), self.ty)
                .set_alignment(ir, Some(alignment(ir, op, 1)))
                .result(ir),
        };
        Store::build(ir, stored, self.pointer);
        Some(stored)
    }

    fn load(&self, ir: &mut Ir) -> Value {
        Load::build(ir, self.pointer, self.ty).result(ir)
    }

    fn integer_type(&self, ty: Type) -> Type {
        Type::int(self.layout.bits_of(ty).expect("it is castable") as u32)
    }

    /// The same bits in another type.
    fn cast(&self, ir: &mut Ir, value: Value, to: Type) -> Value {
        let from = ir.ty(value);
        match (is_pointer(from), is_pointer(to)) {
            _ if from == to => value,
            (true, _) => {
                let address = PtrToInt::build(ir, value, self.integer_type(from)).result(ir);
                self.cast(ir, address, to)
            }
            (_, true) => {
                let address = self.cast(ir, value, self.integer_type(to));
                IntToPtr::build(ir, address, to).result(ir)
            }
            _ => Bitcast::build(ir, value, to).result(ir),
        }
    }

    /// How far the bits of an access are from the least significant one.
    fn shift(&self, access: &Access) -> u32 {
        let size = self.layout.store_size_of(self.ty).unwrap_or(0);
        8 * if self.layout.is_big_endian() {
            size - access.offset - access.size
        } else {
            access.offset
        } as u32
    }

    fn is_all(&self, access: &Access) -> bool {
        Some(access.size) == self.layout.store_size_of(self.ty)
    }

    fn extract(&self, ir: &mut Ir, whole: Value, access: &Access, ty: Type) -> Value {
        if self.is_all(access) {
            return self.cast(ir, whole, ty);
        }
        let wide = self.integer_type(self.ty);
        let mut bits = self.cast(ir, whole, wide);
        if self.shift(access) > 0 {
            let count = constant(ir, wide, self.shift(access).into());
            bits = LShr::build(ir, bits, count).result(ir);
        }
        let part = Trunc::build(ir, bits, self.integer_type(ty)).result(ir);
        self.cast(ir, part, ty)
    }

    fn insert(&self, ir: &mut Ir, part: Value, access: &Access) -> Value {
        if self.is_all(access) {
            return self.cast(ir, part, self.ty);
        }
        let wide = self.integer_type(self.ty);
        let width = wide.width().expect("it is an integer");
        let old = self.load(ir);
        let old = self.cast(ir, old, wide);
        let new = self.cast(ir, part, self.integer_type(ir.ty(part)));
        // In memory, poison in some bytes leaves the others alone.
        let [old, new] = [old, new].map(|it| Freeze::build(ir, it).result(ir));
        let mut new = ZExt::build(ir, new, wide).result(ir);
        if self.shift(access) > 0 {
            let count = constant(ir, wide, self.shift(access).into());
            new = Shl::build(ir, new, count).result(ir);
        }
        let taken = Int::new(8 * access.size as u32, -1)
            .resize(width, Sign::Unsigned)
            .shl(self.shift(access));
        let mask = Constant::build(ir, Attr::int(wide, &taken.not()), wide);
        let kept = And::build(ir, old, mask);
        let both = Or::build(ir, kept, new).result(ir);
        self.cast(ir, both, self.ty)
    }

    /// The value that has one byte throughout.
    fn repeat(&self, ir: &mut Ir, byte: Value) -> Value {
        let known = ir.const_i64(byte);
        if known == Some(0) && !self.ty.is_int() {
            return Zero::build(ir, self.ty).result(ir);
        }
        let wide = self.integer_type(self.ty);
        let width = wide.width().expect("it is an integer");
        let pattern =
            Int::from_le_bytes(width, &vec![known.unwrap_or(1) as u8; width as usize / 8]);
        let mut bits = if known.is_none() && wide == Type::I8 {
            byte
        } else {
            Constant::build(ir, Attr::int(wide, &pattern), wide).result(ir)
        };
        if known.is_none() && wide != Type::I8 {
            let extended = ZExt::build(ir, byte, wide);
            bits = Mul::build(ir, extended, bits).result(ir);
        }
        self.cast(ir, bits, self.ty)
    }
}

/// What a copy promises of the alignment of one of its pointers.
fn alignment(ir: &Ir, copy: Op, operand: usize) -> i64 {
    ir.arg_attr(copy, operand, "llvm.align").and_then(Attr::as_i64).unwrap_or(1)
}
