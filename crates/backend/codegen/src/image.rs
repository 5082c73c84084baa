//! The bytes that a global starts with.

use xopt_ir::prelude::*;
use xopt_llvm_dialect::attrs::{BlockAddressAttr, DsoLocalAttr};
use xopt_llvm_dialect::{self as llvm, DataLayout, Gep, Global, Initializer, Linkage};
use xopt_native::refusal;
use xopt_x86::Reference;

use crate::compiled::Relocation;

/// A global that the module defines.
#[derive(Debug)]
#[non_exhaustive]
pub struct Image {
    /// In bytes.
    pub size: u64,
    /// A power of two.
    pub alignment: u64,
    /// Its first bytes. The rest are zero.
    pub bytes: Vec<u8>,
    /// The addresses that are in it.
    pub addresses: Vec<Relocation>,
}

/// What stands for the address of a block, which only `llvm.indirectbr` can use.
pub(crate) fn block_number(tag: llvm::attrs::BlockTagAttr) -> i64 {
    i64::from(tag.id()) + 1
}

struct Painter<'a> {
    ir: &'a Ir,
    layout: DataLayout,
    image: Image,
}

impl Image {
    /// The most that one may have, unless they are all zero.
    pub(crate) const MAX_BYTES: u64 = 1 << 31;

    /// `None` if it is only declared.
    pub fn of(ir: &Ir, global: Global) -> Result<Option<Image>> {
        let value = Initializer::of_global(ir, global)?;
        if global.linkage(ir) == Linkage::ExternWeak
            || global.linkage(ir) == Linkage::External && value.is_none()
        {
            return Ok(None);
        }
        let layout = DataLayout::at(ir, global);
        let ty = global.global_type(ir);
        let size = layout.size_of(ty).ok_or_else(|| refusal(ir, global, "it has no size"))?;
        let wanted = global.alignment(ir).unwrap_or(1) as u64;
        let alignment = wanted.max(layout.align_of(ty).unwrap_or(1));
        if !alignment.is_power_of_two() || alignment > 1 << 30 {
            return Err(refusal(ir, global, format_args!("it has an alignment of {alignment}")));
        }
        let mut painter = Painter {
            ir,
            layout,
            image: Image { size, alignment, bytes: Vec::new(), addresses: Vec::new() },
        };
        if value.is_some_and(|value| painter.paint(&value, ty, 0).is_none()) {
            return Err(refusal(
                ir,
                global,
                "its value is over 2 GiB, or is more than numbers and addresses",
            ));
        }
        Ok(Some(painter.image))
    }
}

impl Painter<'_> {
    fn write(&mut self, offset: u64, bytes: &[u8]) -> Option<()> {
        let end = offset
            .checked_add(bytes.len() as u64)
            .filter(|&end| end <= self.image.size.min(Image::MAX_BYTES))?
            as usize;
        if self.image.bytes.len() < end {
            self.image.bytes.resize(end, 0);
        }
        self.image.bytes[offset as usize..end].copy_from_slice(bytes);
        Some(())
    }

    fn number(&mut self, number: &Scalar, ty: Type, offset: u64) -> Option<()> {
        let bytes = xopt_native::storage_bytes(ty, number);
        self.write(offset, bytes.get(..self.layout.store_size_of(ty)? as usize)?)
    }

    fn paint(&mut self, value: &Initializer, ty: Type, offset: u64) -> Option<()> {
        match *value {
            Initializer::Attr(attr) if Initializer::is_blank(attr) => Some(()),
            // LLVM packs such lanes closer than they could be addressed.
            _ if ty.is_vector() && ty.element().width().is_some_and(|it| it % 8 != 0) => None,
            Initializer::Members(ref members) => {
                members.iter().enumerate().try_for_each(|(index, member)| {
                    let start = offset + self.layout.offset_of(ty, index as i64)? as u64;
                    self.paint(member, Initializer::member_type(ty, index)?, start)
                })
            }
            Initializer::Attr(attr) if !llvm::is_pointer(ty) => self.attribute(attr, ty, offset),
            _ => match self.address(value, ty)? {
                (Some(symbol), addend) if self.layout.size_of(ty) == Some(8) => {
                    self.image.addresses.push(Relocation {
                        offset,
                        symbol,
                        reference: Reference::Absolute,
                        addend,
                    });
                    Some(())
                }
                (Some(_), _) => None,
                (None, number) => self.write(
                    offset,
                    number.to_le_bytes().get(..self.layout.store_size_of(ty)? as usize)?,
                ),
            },
        }
    }

    fn attribute(&mut self, attr: Attr, ty: Type, offset: u64) -> Option<()> {
        if let Some(text) = attr.as_string() {
            return self.write(offset, text.as_bytes());
        }
        let (element, count) = llvm::flattened(ty);
        if let Some(dense) = self.ir.elements(attr) {
            let is_packed =
                self.layout.size_of(ty)? == dense.bytes().len() as u64 && element.width()? % 8 == 0;
            if dense.bytes().iter().all(|&byte| byte == 0) {
                return Some(());
            } else if is_packed && dense.ty().element().width() == element.width() {
                return self.write(offset, dense.bytes());
            }
            let mut indices = 0..count;
            return self
                .numbers(ty, offset, &mut || dense.splat().or_else(|| dense.get(indices.next()?)));
        }
        match attr.as_array() {
            Some(items) => self.paint(
                &Initializer::Members(items.iter().copied().map(Initializer::Attr).collect()),
                ty,
                offset,
            ),
            None => self.numbers(ty, offset, &mut || llvm::number_as(attr, element)),
        }
    }

    /// Nested arrays and vectors, with the numbers that `next` gives in order.
    fn numbers(
        &mut self,
        ty: Type,
        offset: u64,
        next: &mut dyn FnMut() -> Option<Scalar>,
    ) -> Option<()> {
        if !ty.is_vector() && !llvm::is_aggregate(ty) {
            return self.number(&llvm::scalar_as(next()?, Sign::Signed, ty)?, ty, offset);
        }
        (0..Initializer::member_count(ty)?).try_for_each(|index| {
            let start = offset + self.layout.offset_of(ty, index as i64)? as u64;
            self.numbers(Initializer::member_type(ty, index)?, start, next)
        })
    }

    /// A number, and any symbol whose address is added to it.
    fn address(&self, value: &Initializer, ty: Type) -> Option<(Option<Ident>, i64)> {
        let ir = self.ir;
        let (op, operands) = match *value {
            Initializer::Attr(attr) if Initializer::is_blank(attr) => return Some((None, 0)),
            Initializer::Attr(attr) if let Some(block) = BlockAddressAttr::of(attr) => {
                return Some((None, block_number(block.tag())));
            }
            Initializer::Attr(attr) if llvm::is_pointer(ty) => {
                return Some((
                    Some(SymbolRef::from_attr(attr).or(DsoLocalAttr::of(attr).map(|it| it.sym()))?),
                    0,
                ));
            }
            Initializer::Attr(attr) => {
                return Some((None, llvm::number_as(attr, ty)?.into_int()?.to_i64()?));
            }
            Initializer::Members(_) => return None,
            Initializer::Expression(op, ref operands) => (op, operands),
        };
        let parts = operands
            .iter()
            .zip(ir.operand_types(op))
            .map(|(operand, ty)| self.address(operand, ty));
        let parts = parts.collect::<Option<Vec<_>>>()?;
        let (symbol, start) = parts[0];
        if let Some(gep) = ir.cast::<Gep>(op) {
            let (mut total, terms) = gep.offset(ir, &self.layout)?;
            for (index, scale) in terms {
                let (None, count) = parts[ir.operands(op).position(|it| it == index)?] else {
                    return None;
                };
                total = total.wrapping_add(count.wrapping_mul(scale));
            }
            return Some((symbol, start.wrapping_add(total)));
        }
        let is_word = |value: Value| self.layout.size_of(ir.ty(value)) == Some(8);
        match parts[..] {
            [_] if is_word(ir.operand(op, 0))
                && (is_word(ir.result(op, 0)) || symbol.is_none()) =>
            {
                Some((symbol, start))
            }
            [(None, 0..)] if ir.is::<llvm::IntToPtr>(op) => Some((None, start)),
            [_, (None, more)] if ir.is::<llvm::Add>(op) => Some((symbol, start.wrapping_add(more))),
            [_, (other, less)]
                if ir.is::<llvm::Sub>(op) && other.is_none_or(|_| other == symbol) =>
            {
                Some((symbol.filter(|_| other.is_none()), start.wrapping_sub(less)))
            }
            _ => None,
        }
    }
}
