//! `--normalize-memrefs`: a `memref<16xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>` becomes a
//! `memref<4x4xf32>`, and each access applies the map itself.
//!
//! Invariant: a type changes everywhere in the module or nowhere, so callers and callees agree.

use indexmap::IndexMap;
use xopt_affine::{Load, Store, simplify};
use xopt_ir::prelude::*;
use xopt_ir::{Call, Function};
use xopt_memref::{Alloc, Alloca, Dealloc};
use xopt_pass::Bounds;
use xopt_pass::prelude::*;

/// Moves the affine maps of memref layouts into the affine loads and stores.
#[pass(name = "normalize-memrefs", title = "NormalizeMemRefsPass")]
fn normalize_memrefs(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let ops = Vec::from_iter(ir.walk(root));
    let mut plain: IndexMap<Type, Option<Type>> = IndexMap::new();
    for &op in &ops {
        let follows = follows_types(ir, root, op);
        let is_declaration = signature(ir, op).is_some() && ir.function_body(op).is_none();
        for ty in types_of(ir, op) {
            let mut inner = vec![ty];
            while let Some(part) = inner.pop() {
                if layout_map(part).is_some() {
                    let entry = plain.entry(part).or_insert_with(|| normalized(part));
                    // Code elsewhere can have been compiled for a strided layout, and for no other.
                    let is_fixed = is_declaration && part.strides().is_some();
                    if !follows || is_fixed || part != ty {
                        *entry = None;
                    }
                }
                if let Some((inputs, results)) = part.signature() {
                    inner.extend(inputs.iter().chain(results));
                } else if part.is_shaped() {
                    inner.push(part.element());
                }
            }
        }
    }
    let new = |ty: Type| plain.get(&ty).copied().flatten();

    for &op in &ops {
        if let Some(load) = ir.cast::<Load>(op)
            && new(ir.ty(load.memref(ir))).is_some()
        {
            load.set_map(ir, composed(ir.ty(load.memref(ir)), load.map(ir)));
        } else if let Some(store) = ir.cast::<Store>(op)
            && new(ir.ty(store.memref(ir))).is_some()
        {
            store.set_map(ir, composed(ir.ty(store.memref(ir)), store.map(ir)));
        }
    }
    for &op in &ops {
        for value in own_values(ir, op) {
            if let Some(ty) = new(ir.ty(value)) {
                ir.set_type(value, ty);
            }
        }
        if let Some((inputs, results)) = signature(ir, op)
            && inputs.iter().chain(results).any(|&it| new(it).is_some())
        {
            let each =
                |types: &[Type]| Types::from_iter(types.iter().map(|&it| new(it).unwrap_or(it)));
            ir.set_attr(op, "function_type", Type::function(&each(inputs), &each(results)));
        }
    }
    Ok(())
}

/// Whether an op stays right when the types of its memrefs are normalized.
fn follows_types(ir: &Ir, root: Op, op: Op) -> bool {
    if ir.name(op).implements::<dyn Call>() {
        // Seen from a function, each callee is outside.
        return signature(ir, root).is_none();
    }
    let known = [Alloc::name(), Alloca::name(), Dealloc::name(), Load::name(), Store::name()];
    let returns = ir.has_trait(op, Trait::ReturnLike)
        && ir.parent_op(op).is_some_and(|it| signature(ir, it).is_some());
    known.contains(&ir.name(op)) || returns || signature(ir, op).is_some() && op != root
}

fn signature(ir: &Ir, op: Op) -> Option<(&'static [Type], &'static [Type])> {
    ir.interface::<dyn Function>(op)?.function_type(ir).signature()
}

fn own_values(ir: &Ir, op: Op) -> Values {
    let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
    ir.results(op).chain(blocks.flat_map(|block| ir.args(block)).copied()).collect()
}

fn types_of(ir: &Ir, op: Op) -> Types {
    let (inputs, results) = signature(ir, op).unwrap_or_default();
    let values = ir.operands(op).chain(own_values(ir, op));
    values.map(|it| ir.ty(it)).chain(inputs.iter().chain(results).copied()).collect()
}

fn layout_map(ty: Type) -> Option<AffineMap> {
    match ty.layout()?.kind() {
        AttrKind::AffineMap(map) => Some(*map),
        _ => None,
    }
}

/// The subscripts of an access, with the layout of its memref applied.
fn composed(memref: Type, subscripts: AffineMap) -> AffineMap {
    let layout = layout_map(memref).expect("only such a type is normalized");
    subscripts.with_results(
        layout.results().iter().map(|it| simplify(it.substitute(subscripts.results(), &[]))),
    )
}

/// The memref without a layout that has room for all that the map gives.
fn normalized(ty: Type) -> Option<Type> {
    let sizes = ty.static_shape()?;
    let map = layout_map(ty)?;
    if map.symbols() > 0 || sizes.contains(&0) {
        return None;
    }
    let size = |&expr| match bounds(expr, sizes)?.ends::<i64>() {
        [Some(0..), Some(max)] => max.checked_add(1),
        _ => None,
    };
    let shape: Vec<i64> = map.results().iter().map(size).collect::<Option<_>>()?;
    let space = ty.memory_space();
    Some(Type::new(TypeKind::MemRef {
        shape: Some(&shape),
        element: ty.element(),
        layout: None,
        space,
    }))
}

/// The values of an expression where each dimension is below its size.
fn bounds(expr: AffineExpr, sizes: &[i64]) -> Option<Bounds> {
    let (op, lhs, rhs) = match expr.kind() {
        AffineKind::Constant(value) => return Some(Bounds::point(value.into())),
        AffineKind::Dim(dim) => {
            return Some(Bounds::between(0, i128::from(sizes[dim as usize]) - 1));
        }
        AffineKind::Symbol(_) => return None,
        AffineKind::Binary(op, lhs, rhs) => (op, bounds(lhs, sizes)?, bounds(rhs, sizes)?),
    };
    match op {
        AffineOp::Add => Some(lhs.plus(rhs)),
        AffineOp::Mul => Some(lhs.times(rhs)),
        _ if rhs.min() <= 0 => None,
        AffineOp::FloorDiv => Some(lhs.divided_by(rhs)),
        AffineOp::CeilDiv => Some(lhs.negated().divided_by(rhs).negated()),
        AffineOp::Mod => Some(Bounds::between(0, rhs.max() - 1)),
    }
}
