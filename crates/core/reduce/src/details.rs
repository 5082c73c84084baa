//! Cuts that leave every op in place: of attributes, of constants and bounds, and of shapes.
//!
//! `STEP` says how far a number shrinks: to 0, to 1, or with 2, part of the way.

use std::collections::BTreeSet;

use xopt_ir::prelude::*;

use crate::cut::{Editor, Place, blocks_of, number, places};

/// Past this, halving would take too many tests, and a square root is tried instead.
const MAX_HALVED: u64 = 1 << 10;

fn shrunk<const STEP: i64>(value: i64) -> i64 {
    match STEP {
        _ if value == 0 => 0,
        2 if value.unsigned_abs() > MAX_HALVED => {
            value.unsigned_abs().isqrt() as i64 * value.signum()
        }
        2 => value / 2,
        _ => STEP,
    }
}

fn attribute_places(ir: &Ir, is_chosen: impl Fn(Op, Ident, Attr) -> bool) -> Vec<Place> {
    let mut all = places(ir, |op| ir.named_attrs(op).count());
    all.retain(|it| {
        ir.named_attrs(it.op).nth(it.index).is_some_and(|(name, attr)| is_chosen(it.op, name, attr))
    });
    all
}

/// Those that an op is valid without.
pub(crate) fn removable_attributes(ir: &Ir) -> Vec<Place> {
    attribute_places(ir, |op, name, _| {
        let field = ir.name(op).def().props.iter().find(|it| name == it.name);
        field.is_none_or(|it| it.presence != xopt_ir::__private::Presence::Required)
            && name != "operandSegmentSizes"
    })
}

pub(crate) fn remove_attribute(editor: &mut Editor<'_>, Place { op, index }: Place) -> Option<()> {
    let (name, _) = editor.ir.named_attrs(op).nth(index)?;
    editor.ir.remove_attr(op, name.as_bytes()).map(drop)
}

pub(crate) fn attributes(ir: &Ir) -> Vec<Place> {
    attribute_places(ir, |_, name, attr| {
        !name.as_bytes().starts_with(b"sym_")
            && name != "operandSegmentSizes"
            && simpler::<0>(ir, attr).is_some_and(|it| it != attr)
    })
}

pub(crate) fn shrink_attribute<const STEP: i64>(
    editor: &mut Editor<'_>,
    Place { op, index }: Place,
) -> Option<()> {
    let (name, attr) = editor.ir.named_attrs(op).nth(index)?;
    let new = simpler::<STEP>(editor.ir, attr)?;
    editor.ir.set_attr(op, name.as_bytes(), new);
    Some(())
}

fn simpler<const STEP: i64>(ir: &Ir, attr: Attr) -> Option<Attr> {
    // Of a list there remains nothing, its second half, or its first.
    let kept =
        |length: usize| [0..0, length.div_ceil(2)..length, 0..length / 2][STEP as usize].clone();
    match *attr.kind() {
        AttrKind::Int { ty, .. } => number(ty, shrunk::<STEP>(attr.as_i64().unwrap_or(i64::MAX))),
        AttrKind::Float(_) if STEP < 2 => number(attr.ty()?, STEP),
        AttrKind::Dense { ty, .. } | AttrKind::DenseResource { ty, .. } if STEP < 2 => {
            number(ty, STEP)
        }
        AttrKind::Dense { ty, .. } => Some(Attr::splat(ty, ir.elements(attr)?.get(0)?)),
        AttrKind::String { text, ty: None } => {
            Some(Attr::string(&text.as_bytes()[kept(text.as_bytes().len())]))
        }
        AttrKind::Array(items) => Some(Attr::array(&items[kept(items.len())])),
        AttrKind::Dictionary(entries) => {
            Some(Attr::dictionary(entries[kept(entries.len())].iter().copied()))
        }
        AttrKind::DenseArray { element, words }
            if element.int_width().is_some_and(|it| it <= 64) =>
        {
            let shrink = |&it: &i64| if it == DYNAMIC { it } else { shrunk::<STEP>(it) };
            Some(Attr::dense_array(element, &Vec::from_iter(words.iter().map(shrink))))
        }
        AttrKind::AffineMap(map) => {
            let shrink = |expr: &AffineExpr| match expr.as_constant() {
                Some(value) => AffineExpr::constant(shrunk::<STEP>(value)),
                None if STEP == 0 => AffineExpr::constant(0),
                None => *expr,
            };
            Some(map.with_results(map.results().iter().map(shrink)).into())
        }
        _ => None,
    }
}

fn values_of(ir: &Ir, op: Op) -> Vec<Value> {
    let args = blocks_of(ir, op).into_iter().flat_map(|it| ir.args(it).iter().copied());
    ir.results(op).chain(args).collect()
}

/// Each size that some dimension has, as the index of a place at the root.
pub(crate) fn dimensions(ir: &Ir) -> Vec<Place> {
    let types = ir.walk(ir.root()).flat_map(|op| values_of(ir, op)).map(|it| ir.ty(it));
    let sizes = BTreeSet::from_iter(types.filter_map(Type::shape).flatten().filter(|&&it| it > 1));
    sizes.into_iter().map(|&size| Place { op: ir.root(), index: size as usize }).collect()
}

/// Shrinks all dimensions of one size, and the bounds that equal it, so that shapes which agreed still do.
pub(crate) fn shrink_dimension<const STEP: i64>(
    editor: &mut Editor<'_>,
    place: Place,
) -> Option<()> {
    let ir = &mut *editor.ir;
    let resize = Resize { from: place.index as i64, to: shrunk::<STEP>(place.index as i64) };
    for op in Vec::from_iter(ir.walk(ir.root())) {
        for value in values_of(ir, op) {
            ir.set_type(value, resize.ty(ir.ty(value)));
        }
        for (name, attr) in Vec::from_iter(ir.named_attrs(op)) {
            if let Some(new) = resize.attr(ir, attr) {
                ir.set_attr(op, name.as_bytes(), new);
            }
        }
    }
    Some(())
}

struct Resize {
    from: i64,
    to: i64,
}

impl Resize {
    fn sizes(&self, sizes: &[i64]) -> Vec<i64> {
        sizes.iter().map(|&it| if it == self.from { self.to } else { it }).collect()
    }

    fn ty(&self, ty: Type) -> Type {
        let all = |types: &[Type]| Vec::from_iter(types.iter().map(|&it| self.ty(it)));
        let sizes = self.sizes(ty.shape().unwrap_or_default());
        match *ty.kind() {
            TypeKind::Function { inputs, results } => Type::function(&all(inputs), &all(results)),
            TypeKind::Vector { scalable, element, .. } => {
                Type::new(TypeKind::Vector { shape: &sizes, scalable, element })
            }
            TypeKind::Tensor { shape: Some(_), element, encoding } => Type::new(TypeKind::Tensor {
                shape: Some(&sizes),
                element: self.ty(element),
                encoding,
            }),
            TypeKind::MemRef { shape: Some(_), element, layout, space } => {
                Type::new(TypeKind::MemRef {
                    shape: Some(&sizes),
                    element: self.ty(element),
                    layout,
                    space,
                })
            }
            _ => ty,
        }
    }

    fn attr(&self, ir: &Ir, attr: Attr) -> Option<Attr> {
        match *attr.kind() {
            AttrKind::Type(ty) => Some(self.ty(ty).into()),
            AttrKind::Int { .. } if attr == Attr::index(self.from) => Some(Attr::index(self.to)),
            AttrKind::AffineMap(map) if map.as_constant() == Some(self.from) => {
                Some(AffineMap::constant(self.to).into())
            }
            AttrKind::DenseArray { element, words } if element == Type::I64 => {
                Some(Attr::dense_array(element, &self.sizes(words)))
            }
            AttrKind::Dense { ty, .. } if self.ty(ty) != ty => {
                let old = ir.elements(attr)?;
                let new = self.ty(ty);
                let count = if old.is_splat() { 1 } else { new.lane_count() };
                Some(ir.dense_attr(Dense::new(new, (0..count).filter_map(|it| old.get(it)))))
            }
            _ => None,
        }
    }
}
