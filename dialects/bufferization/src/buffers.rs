//! Making, copying and casting buffers.

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, Strides};
use xopt_memref::{Alloc, Cast, CopyOp, GetGlobal, Global, Slice, SubView};
use xopt_shapes::match_dims;

/// A memref of the shape and the elements of `like`.
pub(crate) fn memref_type(like: Type, layout: Option<Attr>, space: Option<Attr>) -> Type {
    Type::new(TypeKind::MemRef { shape: like.shape(), element: like.element(), layout, space })
}

/// The type that any strided buffer of this shape can be cast to.
pub(crate) fn any_layout(like: Type, space: Option<Attr>) -> Type {
    let layout = |rank| Strides { offset: DYNAMIC, strides: vec![DYNAMIC; rank] }.to_attr();
    memref_type(like, like.rank().map(layout), space)
}

/// Whether a buffer of one type has the layout of another for sure, given that its sizes suit that.
pub(crate) fn has_layout_of(from: Type, to: Type) -> bool {
    if !Cast::can_convert(from, to) || from.rank().is_none() {
        return from == to;
    }
    let (Some(have), Some(want)) = (from.strides(), to.strides()) else {
        return to.rank().is_none() || from.layout() == to.layout();
    };
    let agrees = |(&have, &want): (&i64, &i64)| have == want || want == DYNAMIC;
    let is_packed =
        from.layout().is_none() || to.layout().is_some() || !want.strides.contains(&DYNAMIC);
    let is_both_plain = from.layout().is_none() && to.layout().is_none();
    is_both_plain
        || is_packed
            && agrees((&have.offset, &want.offset))
            && have.strides.iter().zip(&want.strides).all(agrees)
}

/// A buffer as one of type `ty`, through a cast if that is another.
pub(crate) fn cast_to(ir: &mut Ir, buffer: Value, ty: Type) -> Value {
    if ir.ty(buffer) == ty { buffer } else { Cast::build(ir, buffer, ty).dest(ir) }
}

/// Makes buffers for [`Bufferize::bufferize`](crate::Bufferize::bufferize), at the cursor.
#[derive(Debug, Default)]
pub struct Buffers {
    pub(crate) alignment: Option<i64>,
    pub(crate) encoding_is_space: bool,
    /// By its table and its value, the global of each constant.
    globals: FxHashMap<(Option<Op>, Attr), Ident>,
    /// All that [`Buffers::allocate`] has built.
    pub(crate) allocations: Vec<Alloc>,
}

impl Buffers {
    /// The memory space for a tensor of this type.
    pub(crate) fn space_for(&self, ty: Type) -> Option<Attr> {
        match *ty.kind() {
            TypeKind::Tensor { encoding, .. } if self.encoding_is_space => encoding,
            _ => ty.memory_space(),
        }
    }

    /// A new buffer for a tensor or a memref of the ranked type `like`, which has these sizes.
    pub fn allocate(&mut self, ir: &mut Ir, like: Type, sizes: &[Mixed]) -> Value {
        self.allocate_as(ir, memref_type(like, None, self.space_for(like)), sizes)
    }

    pub(crate) fn allocate_as(&mut self, ir: &mut Ir, ty: Type, sizes: &[Mixed]) -> Value {
        let open = sizes.iter().zip(ty.dims()).filter(|it| *it.1 == DYNAMIC);
        let sizes = Values::from_iter(open.map(|(&size, _)| xopt_arith::index_value(ir, size)));
        let alloc = Alloc::build(ir, &sizes, &[], ty).set_alignment(ir, self.alignment);
        self.allocations.push(alloc);
        alloc.memref(ir)
    }

    /// A new buffer with the sizes of another, and with its elements if `copies`.
    pub(crate) fn duplicate(
        &mut self,
        ir: &mut Ir,
        buffer: Value,
        copies: bool,
    ) -> Result<Value, String> {
        let ty = ir.ty(buffer);
        let ranked =
            if ty.rank().is_some() { Some(buffer) } else { xopt_memref::uncast(ir, buffer) };
        let ranked = ranked.ok_or("needs a copy of a tensor whose rank is not known")?;
        let sizes = xopt_memref::sizes(ir, ranked);
        let new = self.allocate(ir, ir.ty(ranked), &sizes);
        if copies {
            CopyOp::build(ir, ranked, new);
        }
        Ok(if ranked == buffer { new } else { cast_to(ir, new, ty) })
    }

    /// A new buffer with the elements of another, row after row.
    pub fn copy_of(&mut self, ir: &mut Ir, buffer: Value) -> Result<Value, String> {
        self.duplicate(ir, buffer, true)
    }

    /// A buffer as one of type `ty`: itself, a cast of it, or a copy if it may have another layout.
    pub fn convert(&mut self, ir: &mut Ir, buffer: Value, ty: Type) -> Result<Value, String> {
        if has_layout_of(ir.ty(buffer), ty) {
            return Ok(cast_to(ir, buffer, ty));
        }
        let packed = memref_type(ty, None, ty.memory_space());
        let is_fixed = |it: Strides| it.offset != DYNAMIC && !it.strides.contains(&DYNAMIC);
        let has_no_symbols = ty.strides().is_some_and(is_fixed);
        if ir.ty(buffer).rank().is_none()
            || ty.rank().is_none()
            || !has_layout_of(packed, ty) && !has_no_symbols
        {
            return Err(format!("cannot make a '{ty}' of a '{}'", ir.ty(buffer)));
        }
        let sizes = xopt_memref::sizes(ir, buffer);
        let new = self.allocate_as(ir, if has_layout_of(packed, ty) { packed } else { ty }, &sizes);
        CopyOp::build(ir, buffer, new);
        Ok(cast_to(ir, new, ty))
    }

    /// The view of a slice, whose dimensions of size one are left out as in the type `part`.
    pub fn subview(ir: &mut Ir, buffer: Value, slice: &Slice, part: Type) -> Result<Value, String> {
        let (sizes, shape) = (slice.shape(), part.dims());
        let kept = match_dims(&sizes, shape.len(), |from, to| sizes[from] == shape[to])
            .unwrap_or_default();
        let view = SubView::of_slice(ir, buffer, slice, &kept);
        view.map(|it| it.result(ir))
            .ok_or_else(|| format!("needs strides, which '{}' has not", ir.ty(buffer)))
    }

    /// The buffer of a constant tensor. Equal ones share a global in the table around `user`.
    pub fn constant(&mut self, ir: &mut Ir, user: Op, value: Attr) -> Result<Value, String> {
        let tensor = value.ty().filter(|ty| ty.has_static_shape()).ok_or("has no static shape")?;
        let ty = memref_type(tensor, None, self.space_for(tensor));
        let key = (ir.symbol_table_of(user), value);
        if !self.globals.contains_key(&key) {
            let shape = Vec::from_iter(ty.dims().iter().map(i64::to_string)).join("x");
            let stem = Ident::new(format!("__constant_{shape}x{}", ty.element()));
            let plain = Type::tensor(ty.dims(), ty.element());
            let value = xopt_tensor::reshaped_constant(ir, value, plain)
                .filter(|_| plain != tensor)
                .unwrap_or(value);
            let build = |ir: &mut Ir, name| {
                let global =
                    Global::build(ir, name, ty).set_sym_visibility(ir, Some("private".into()));
                global
                    .set_initial_value(ir, Some(value))
                    .set_constant(ir, true)
                    .set_alignment(ir, self.alignment)
            };
            let name = ir.add_symbol(user, stem, build).and_then(|global| ir.symbol_name(global));
            self.globals.insert(key, name.ok_or("is in no module that could hold its global")?);
        }
        Ok(GetGlobal::build(ir, self.globals[&key], ty).result(ir))
    }
}

/// A type that each of several buffers of one shape can be cast to.
pub(crate) fn common_type(ir: &Ir, buffers: &[Value]) -> Result<Type, String> {
    let first = ir.ty(buffers[0]);
    let any = any_layout(first, first.memory_space());
    if buffers.iter().all(|&it| ir.ty(it) == first) {
        return Ok(first);
    }
    match buffers.iter().map(|&it| ir.ty(it)).find(|&ty| !has_layout_of(ty, any)) {
        Some(other) => Err(format!("would have to give both a '{first}' and a '{other}'")),
        None => Ok(any),
    }
}
