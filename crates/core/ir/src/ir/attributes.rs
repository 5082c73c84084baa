//! An op's attributes.
//!
//! Inherent attributes sit in numbered slots, packed into one word: a lone slot is the attribute
//! itself, and several are an interned array. A slot at its default is left empty. An unregistered
//! op has one slot, for its `<{...}>` properties as a whole.

use smallvec::SmallVec;

use super::{Ir, Op, OpData};
use crate::{Attr, Ident, NamedAttr, OpName, Trait};

#[inline]
pub(super) fn pack_props(name: OpName, slots: &mut [Option<Attr>]) -> Option<Attr> {
    if slots.iter().all(Option::is_none) {
        return None;
    }
    for (slot, default) in slots.iter_mut().zip(name.implied_props()) {
        slot.take_if(|attr| Some(*attr) == *default);
    }
    match slots {
        [only] => *only,
        _ if slots.iter().all(Option::is_none) => None,
        _ => {
            let filled = slots.iter().map(|slot| slot.unwrap_or(Attr::ABSENT));
            Some(Attr::array(&filled.collect::<SmallVec<[Attr; 8]>>()))
        }
    }
}

impl OpData {
    #[inline]
    fn stored_prop(&self, slot: usize) -> Option<Attr> {
        let packed = self.props?;
        if self.name.def().prop_slots() == 1 {
            return Some(packed);
        }
        packed.as_array()?.get(slot).copied().filter(|&attr| attr != Attr::ABSENT)
    }

    #[inline]
    fn prop(&self, slot: usize) -> Option<Attr> {
        self.stored_prop(slot).or_else(|| *self.name.implied_props().get(slot)?)
    }
}

/// The name and all attributes of an op, in a form that is quick to compare and to hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(crate::OpName, Option<Attr>, Option<Attr>);

impl Ir {
    /// What a slot holds, which is nothing if it is at its default.
    #[inline]
    #[track_caller]
    pub(crate) fn stored_prop(&self, op: Op, slot: usize) -> Option<Attr> {
        self.data(op).stored_prop(slot)
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn prop(&self, op: Op, slot: usize) -> Option<Attr> {
        self.data(op).prop(slot)
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn set_prop(&mut self, op: Op, slot: usize, value: Option<Attr>) {
        let name = self.name(op);
        let mut slots: SmallVec<[_; 8]> =
            (0..name.def().prop_slots()).map(|slot| self.stored_prop(op, slot)).collect();
        slots[slot] = value;
        self.store_attrs(op, pack_props(name, &mut slots), self.data(op).attrs);
    }

    #[track_caller]
    pub(super) fn store_attrs(&mut self, op: Op, props: Option<Attr>, attrs: Option<Attr>) {
        let old = self.data(op);
        if (old.props, old.attrs) != (props, attrs) {
            self.hold_constants(props);
            self.hold_constants(attrs);
            let old_name = self.symbol_name(op);
            let data = self.data_mut(op);
            (data.props, data.attrs) = (props, attrs);
            self.note_layout(op);
            // A function that runs apart is indexed anew when it rejoins its module.
            if op != self.root {
                self.index_symbol(op, old_name);
            }
        }
    }

    /// An op's attribute of this name, inherent or discardable.
    #[track_caller]
    pub fn attr(&self, op: impl Into<Op>, name: impl AsRef<[u8]>) -> Option<Attr> {
        self.attr_by_bytes(op.into(), name.as_ref())
    }

    #[track_caller]
    fn attr_by_bytes(&self, op: Op, name: &[u8]) -> Option<Attr> {
        let data = self.data(op);
        match data.name.def().prop_slot(name) {
            Some(slot) => self.prop(op, slot),
            None if data.name.is_registered() => data.attrs?.get(name),
            None => [data.props, data.attrs].into_iter().find_map(|attrs| attrs?.get(name)),
        }
    }

    /// Sets an attribute, inherent or discardable.
    #[track_caller]
    pub fn set_attr(&mut self, op: impl Into<Op>, name: impl AsRef<[u8]>, value: impl Into<Attr>) {
        self.change_attr(op.into(), name.as_ref(), Some(value.into()));
    }

    /// Removes an attribute, or resets it to its default, and returns what it was.
    #[track_caller]
    pub fn remove_attr(&mut self, op: impl Into<Op>, name: impl AsRef<[u8]>) -> Option<Attr> {
        let op = op.into();
        let old = self.attr(op, &name);
        self.change_attr(op, name.as_ref(), None);
        old
    }

    #[track_caller]
    pub(crate) fn change_attr(&mut self, op: Op, name: &[u8], value: Option<Attr>) {
        let data = self.data(op);
        if let Some(slot) = data.name.def().prop_slot(name) {
            return self.set_prop(op, slot, value);
        }
        let changed = |dictionary: Option<Attr>| {
            let entries = dictionary.and_then(Attr::as_dictionary).unwrap_or_default();
            let others = entries.iter().copied().filter(|entry| entry.0.as_bytes() != name);
            let entries: Vec<_> =
                others.chain(value.map(|attr| (Ident::new(name), attr))).collect();
            (!entries.is_empty()).then(|| Attr::dictionary(entries))
        };
        if !data.name.is_registered() && data.props.is_some_and(|props| props.get(name).is_some()) {
            self.store_attrs(op, changed(data.props), data.attrs);
        } else {
            self.store_attrs(op, data.props, changed(data.attrs));
        }
    }

    /// The attributes that are not part of the op's definition, sorted by name.
    #[inline]
    #[track_caller]
    pub fn discardable_attrs(&self, op: impl Into<Op>) -> &'static [NamedAttr] {
        self.data(op.into()).attrs.and_then(Attr::as_dictionary).unwrap_or_default()
    }

    /// Gives `to` the discardable attributes of `from`, in place of its own.
    #[track_caller]
    pub fn copy_discardable_attrs(&mut self, from: impl Into<Op>, to: impl Into<Op>) {
        let to = to.into();
        self.store_attrs(to, self.data(to).props, self.data(from.into()).attrs);
    }

    /// The values of all of an op's attributes, less those at their default.
    #[track_caller]
    pub fn attr_values(&self, op: impl Into<Op>) -> impl Iterator<Item = Attr> {
        let op = op.into();
        let inherent = (0..self.name(op).def().prop_slots())
            .filter_map(move |slot| self.stored_prop(op, slot));
        inherent.chain(self.discardable_attrs(op).iter().map(|entry| entry.1))
    }

    /// All of an op's attributes, less those at their default: the inherent ones, then the others.
    #[track_caller]
    pub fn named_attrs(&self, op: impl Into<Op>) -> impl Iterator<Item = NamedAttr> {
        let op = op.into();
        let inherent =
            self.name(op).def().props.iter().enumerate().filter_map(move |(slot, prop)| {
                let value = self.stored_prop(op, slot)?;
                let is_default = prop.default.is_some_and(|default| default() == value);
                (!is_default).then(|| (Ident::new(prop.name), value))
            });
        inherent.chain(self.discardable_attrs(op).iter().copied())
    }

    /// A cheap key that is equal for two ops exactly if their names and attributes are.
    #[inline]
    #[track_caller]
    pub fn fingerprint(&self, op: impl Into<Op>) -> Fingerprint {
        let data = self.data(op.into());
        Fingerprint(data.name, data.props, data.attrs)
    }

    /// The value of a constant: the result of an op with the `ConstantLike` trait.
    #[inline]
    #[track_caller]
    pub fn constant(&self, value: super::Value) -> Option<Attr> {
        let op = self.defining_op(value)?;
        let data = &self.unit(value.unit).ops[op.key];
        if !data.name.has_trait(Trait::ConstantLike) {
            return None;
        }
        let mut constant = data.prop(0);
        if constant.and_then(Attr::ty) != Some(self.ty(value))
            && let Some(custom) = self.interface::<dyn crate::ConstantValue>(op)
        {
            constant = custom.value(self);
        }
        let constant = constant?;
        Some(if self.has_index_layout { self.narrowed(op, constant) } else { constant })
    }
}
