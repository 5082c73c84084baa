//! Splits a slot that is a struct or an array into one for each member that is read.
//!
//! It goes by byte offsets, so it does not matter which types the addresses were computed with. Each load and
//! store must lie inside one member. A fill or a copy becomes one for each member that it overlaps. Padding
//! counts as a member, since a copy carries it along.

use std::collections::BTreeMap;

use xopt_ir::prelude::*;

use super::uses::{Access, Action, Uses, advanced};
use crate::*;

/// The most members that one fill or copy is split into.
const MAX_PIECES: usize = 64;
/// A copy out of the slot needs every member at every depth, so a larger one stays whole.
const MAX_COPIED_BYTES: u64 = 128;

#[derive(Clone, Copy)]
struct Member {
    start: u64,
    end: u64,
    ty: Type,
}

enum Members {
    /// Those that are not empty, in order.
    Listed(Vec<Member>),
    /// The first of many that are alike.
    Repeated(Member),
}

impl Members {
    fn of(layout: &DataLayout, ty: Type) -> Option<Members> {
        if let Some(array) = ArrayType::of(ty) {
            let end = layout.size_of(array.element()).filter(|&size| size > 0)?;
            return Some(Members::Repeated(Member { start: 0, end, ty: array.element() }));
        }
        let fields = StructType::of(ty)?;
        let offsets = layout.field_offsets(fields)?;
        let total = layout.size_of(ty)?;
        let mut all = Vec::new();
        for (index, ty) in fields.fields().enumerate() {
            let start = offsets[index];
            let end = start + layout.size_of(ty)?;
            let next = offsets.get(index + 1).copied().unwrap_or(total);
            all.push(Member { start, end, ty });
            if next > end {
                all.push(Member {
                    start: end,
                    end: next,
                    ty: array((next - end) as usize, Type::I8),
                });
            }
        }
        all.retain(|it| it.start < it.end);
        Some(Members::Listed(all))
    }

    fn at(&self, offset: u64) -> Member {
        match self {
            Members::Listed(all) => all[all.partition_point(|it| it.end <= offset)],
            Members::Repeated(first) => {
                let start = offset - offset % first.end;
                Member { start, end: start + first.end, ty: first.ty }
            }
        }
    }

    /// Those that an access overlaps, unless they are too many for it.
    fn under(&self, access: &Access) -> Option<Vec<Member>> {
        let is_single = matches!(access.action, Action::Load | Action::Store);
        if access.action == Action::CopyOut && access.size > MAX_COPIED_BYTES {
            return None;
        }
        let mut found = Vec::new();
        let mut offset = access.offset;
        while offset < access.offset + access.size {
            if found.len() == if is_single { 1 } else { MAX_PIECES } {
                return None;
            }
            found.push(self.at(offset));
            offset = self.at(offset).end;
        }
        (!is_single || found.len() == 1).then_some(found)
    }
}

pub(super) fn split(slot: Alloca, ir: &mut Ir) -> Option<Vec<Op>> {
    if !is_aggregate(slot.elem_type(ir)) {
        return None;
    }
    let uses = Uses::of(slot, ir)?;
    let members = Members::of(&uses.layout, slot.elem_type(ir))?;
    let overlapped: Vec<Vec<Member>> =
        uses.accesses.iter().map(|it| members.under(it)).collect::<Option<_>>()?;
    let mut needed = BTreeMap::new();
    for (access, members) in uses.accesses.iter().zip(&overlapped) {
        if !matches!(access.action, Action::Fill | Action::CopyIn) {
            needed.extend(members.iter().map(|it| (it.start, it.ty)));
        }
    }
    ir.focus(slot);
    let pointer_type = ir.ty(slot.result(ir));
    let parts: BTreeMap<u64, Alloca> = needed
        .into_iter()
        .map(|(start, ty)| (start, Alloca::build_bare(ir, slot.count(ir), ty, pointer_type)))
        .collect();
    for (access, members) in uses.accesses.iter().zip(overlapped) {
        ir.focus(access.op);
        let is_single = matches!(access.action, Action::Load | Action::Store);
        for member in members {
            let Some(part) = parts.get(&member.start).map(|it| it.result(ir)) else { continue };
            if is_single {
                redirect(ir, &uses.layout, access, member, part);
            } else {
                build_piece(ir, access, member, part);
            }
        }
        if !is_single {
            ir.erase_op(access.op);
        }
    }
    uses.erase_bystanders(ir);
    ir.erase_op(slot);
    Some(parts.into_values().map(Op::from).collect())
}

/// Makes a load or a store use the slot of its member, and promise no more alignment than it has there.
fn redirect(ir: &mut Ir, layout: &DataLayout, access: &Access, member: Member, part: Value) {
    let op = access.op;
    let offset = access.offset - member.start;
    let address = advanced(ir, part, offset);
    let moved = if access.action == Action::Load { ir.result(op, 0) } else { ir.operand(op, 0) };
    ir.set_operand(op, usize::from(access.action == Action::Store), address);
    let known = 1 << (layout.align_of(member.ty).unwrap_or(1) | offset).trailing_zeros();
    let promised =
        ir.attr(op, "alignment").and_then(Attr::as_i64).filter(|&it| it > 0).map(|it| it as u64);
    if promised.or(layout.align_of(ir.ty(moved))) > Some(known) {
        ir.set_attr(op, "alignment", i64::to_attr(known as i64));
    }
}

/// Builds as much of a fill or a copy as concerns one member.
fn build_piece(ir: &mut Ir, access: &Access, member: Member, part: Value) {
    let start = member.start.max(access.offset);
    let size = member.end.min(access.offset + access.size) - start;
    let own = usize::from(access.action == Action::CopyOut);
    let mut operands = Values::from_iter(ir.operands(access.op));
    operands[own] = advanced(ir, part, start - member.start);
    if access.action != Action::Fill {
        operands[1 - own] = advanced(ir, operands[1 - own], start - access.offset);
    }
    let mut state = OpState::new(ir.name(access.op));
    match operands.get(2) {
        Some(&length) => operands[2] = constant(ir, ir.ty(length), size as i64),
        None => _ = state.attr("len", i64::to_attr(size as i64)),
    }
    for &operand in &operands {
        state.operands(&[operand]);
    }
    ir.build(state.attr("isVolatile", false));
}
