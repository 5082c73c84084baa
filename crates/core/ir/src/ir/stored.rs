//! What a reader or a writer of a stored form other than text needs, and nothing else should.

use super::shared::Groups;
use super::{Block, Ir, Op, OpState, Point, Value};
use crate::{Attr, AttrKind, Ident, Loc, Source, Type};

#[doc(hidden)]
impl Ir {
    /// Adds an op to a block just as it is given, though it may not verify.
    #[inline]
    pub fn build_verbatim(
        &mut self,
        block: Block,
        state: &mut OpState,
        operands: &[Value],
        results: &[Type],
    ) -> Op {
        (state.operands, state.types) = (operands.into(), results.into());
        self.insert_at(Point::End(block), state)
    }

    /// A value with no definition, which ops in or near a block can use until it is replaced.
    pub fn placeholder(&mut self, block: Block) -> Value {
        self.forward_value(block.unit, Type::NONE)
    }

    /// The resources of dialects, or else the external ones.
    pub fn resource_groups(&self, of_dialects: bool) -> &Groups {
        if of_dialects {
            &self.shared().dialect_resources
        } else {
            &self.shared().external_resources
        }
    }

    pub fn resource_groups_mut(&mut self, of_dialects: bool) -> &mut Groups {
        let shared = self.shared_mut();
        if of_dialects { &mut shared.dialect_resources } else { &mut shared.external_resources }
    }

    /// The aliases that the text of unregistered attributes and types mentions.
    pub fn pinned_aliases(&self) -> impl Iterator<Item = Ident> {
        self.shared().pinned.keys().copied()
    }
}

#[doc(hidden)]
impl OpState {
    #[inline]
    pub fn set_loc(&mut self, loc: Loc) {
        self.loc = loc;
    }

    /// Sets an attribute, which may have the name that older files gave it.
    #[inline]
    pub fn stored_attr(&mut self, name: Ident, value: Attr) {
        match self.name.def().prop_slot(name.current_name().as_bytes()) {
            Some(slot) if !crate::define::NativeProperty::is_namesake(self.name, slot, value) => {
                self.props[slot] = Some(value)
            }
            _ => self.attrs.push((name, value)),
        }
    }
}

impl Ident {
    /// What an inherent attribute is called now, given what older files call it.
    pub(crate) fn current_name(self) -> Ident {
        if self == "operand_segment_sizes" { Ident::new("operandSegmentSizes") } else { self }
    }
}

#[doc(hidden)]
impl Attr {
    /// The `distinct` attribute that is stored at an offset of a file.
    pub fn distinct(source: &Source, offset: usize, value: Attr) -> Attr {
        Attr::new(AttrKind::Distinct { identity: (source.id(), (offset as u64) << 32), value })
    }

    /// Roughly the bytes of its text, and how deeply it nests.
    #[inline]
    pub fn text_size(self) -> (u64, u32) {
        (u64::from(self.extent().size) * 8, self.extent().depth)
    }
}

#[doc(hidden)]
impl Type {
    /// As for an attribute.
    #[inline]
    pub fn text_size(self) -> (u64, u32) {
        (u64::from(self.extent().size) * 8, self.extent().depth)
    }
}
