//! Types and attributes as trees: their parts, and rebuilding them with parts replaced.

use rustc_hash::FxHashMap;

use crate::intern::Extent;
use crate::{Attr, AttrKind, Type, TypeKind, Types};

/// A direct part of a type or an attribute.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Type(Type),
    Attr(Attr),
}

impl std::fmt::Display for Part {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Part::Type(ty) => ty.fmt(f),
            Part::Attr(attr) => attr.fmt(f),
        }
    }
}

impl Part {
    pub(crate) fn extent(self) -> Extent {
        match self {
            Part::Type(ty) => ty.extent(),
            Part::Attr(attr) => attr.extent(),
        }
    }

    /// Visits the parts of this part, in the order that they print.
    pub(crate) fn for_each_part(self, visit: &mut dyn FnMut(Part)) {
        match self {
            Part::Type(ty) => ty.kind().for_each_part(visit),
            Part::Attr(attr) => attr.kind().for_each_part(visit),
        }
    }
}

/// Replaces parts at any depth. What replaces a part is not looked into, nor are constants and locations.
pub(crate) struct Replacer<F> {
    /// Whether anything in a part of this extent could be replaced.
    may_hold: fn(Extent) -> bool,
    /// A type for a type, and an attribute for an attribute.
    replacement: F,
    done: FxHashMap<Part, Part>,
}

impl<F: FnMut(Part) -> Option<Part>> Replacer<F> {
    pub(crate) fn new(may_hold: fn(Extent) -> bool, replacement: F) -> Self {
        Replacer { may_hold, replacement, done: FxHashMap::default() }
    }

    pub(crate) fn ty(&mut self, ty: Type) -> Type {
        if let Part::Type(new) = self.part(Part::Type(ty)) { new } else { ty }
    }

    pub(crate) fn attr(&mut self, attr: Attr) -> Attr {
        if let Part::Attr(new) = self.part(Part::Attr(attr)) { new } else { attr }
    }

    pub(crate) fn attrs(&mut self, attrs: &[Attr]) -> Vec<Attr> {
        attrs.iter().map(|&attr| self.attr(attr)).collect()
    }

    fn types(&mut self, types: &[Type]) -> Types {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    fn part(&mut self, part: Part) -> Part {
        if !(self.may_hold)(part.extent()) {
            return part;
        }
        if let Some(&new) = self.done.get(&part) {
            return new;
        }
        let new = (self.replacement)(part).unwrap_or_else(|| self.rebuild(part));
        self.done.insert(part, new);
        new
    }

    fn rebuild(&mut self, part: Part) -> Part {
        let mut is_changed = false;
        part.for_each_part(&mut |inner| is_changed |= self.part(inner) != inner);
        match part {
            Part::Type(ty) if is_changed => Part::Type(self.rebuild_type(ty)),
            Part::Attr(attr) if is_changed => Part::Attr(self.rebuild_attr(attr)),
            _ => part,
        }
    }

    fn rebuild_type(&mut self, ty: Type) -> Type {
        use TypeKind::*;
        match *ty.kind() {
            Complex(element) => Type::new(Complex(self.ty(element))),
            Tuple(types) => Type::new(Tuple(&self.types(types))),
            Function { inputs, results } => {
                Type::function(&self.types(inputs), &self.types(results))
            }
            Vector { shape, scalable, element } => {
                Type::new(Vector { shape, scalable, element: self.ty(element) })
            }
            Tensor { shape, element, encoding } => {
                let encoding = encoding.map(|it| self.attr(it));
                Type::new(Tensor { shape, element: self.ty(element), encoding })
            }
            MemRef { shape, element, layout, space } => {
                let [layout, space] = [layout, space].map(|extra| Some(self.attr(extra?)));
                Type::new(MemRef { shape, element: self.ty(element), layout, space })
            }
            Dialect { kind, params } => Type::new(Dialect { kind, params: &self.attrs(params) }),
            _ => ty,
        }
    }

    fn rebuild_attr(&mut self, attr: Attr) -> Attr {
        use AttrKind::*;
        match *attr.kind() {
            Type(ty) => self.ty(ty).into(),
            Array(items) => Attr::array(&self.attrs(items)),
            Dictionary(entries) => {
                Attr::dictionary(entries.iter().map(|&(name, value)| (name, self.attr(value))))
            }
            Distinct { identity, value } => {
                Attr::new(Distinct { identity, value: self.attr(value) })
            }
            Dialect { kind, params } => Attr::new(Dialect { kind, params: &self.attrs(params) }),
            _ => attr,
        }
    }
}
