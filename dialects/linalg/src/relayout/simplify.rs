//! Simplifying `linalg.pack` and `linalg.unpack`.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_tensor::{
    Cast, DestinationStyle, ExtractSlice, cast_to, more_static, producer, reshaped_constant,
    tied_init, with_shape,
};

use super::{Pack, Tiles, Unpack};

fn tiles_of(ir: &Ir, op: Op) -> Option<Tiles> {
    let tiles = ir
        .cast::<Pack>(op)
        .map(|it| it.tiles(ir))
        .or_else(|| Some(ir.cast::<Unpack>(op)?.tiles(ir)))?;
    Some(Tiles { sizes: Mixed::resolve_all(ir, &tiles.sizes, 1), ..tiles })
}

#[fold(ops(Pack, Unpack))]
fn relayout_of_splat(op: Op, f: &Folder) -> Option<Fold> {
    let source = f.constant(f.operand(op, 0))?;
    let element = Attr::splat(source.ty()?.element(), source.as_splat()?);
    let padding = f.cast::<Pack>(op).and_then(|it| it.padding_value(f));
    if padding.is_some_and(|it| f.constant(it) != Some(element)) {
        return None;
    }
    reshaped_constant(f, source, f.ty(f.result(op, 0))).map(Fold::from)
}

/// Whether a plain tensor is seen to have the sizes of another.
fn has_sizes_of(ir: &Ir, tensor: Value, other: Value) -> bool {
    let size = |it, dim| xopt_tensor::known_size(ir, it, dim);
    let asks = |dim: usize, of: Value, size: Option<Mixed>| matches!(size, Some(Mixed::Value(it)) if ir.defined_by::<xopt_tensor::Dim>(it).is_some_and(|it| it.source(ir) == of && it.constant_index(ir) == Some(dim)));
    let is_same = |dim| {
        size(tensor, dim).is_some_and(|it| Some(it) == size(other, dim))
            || asks(dim, other, size(tensor, dim))
    };
    tensor == other || ir.ty(tensor) == ir.ty(other) && (0..ir.ty(tensor).dims().len()).all(is_same)
}

/// Packing again gives the same tiles, unless it pads them anew.
#[fold]
fn pack_of_unpack(op: Pack, f: &Folder) -> Option<Fold> {
    let inner = producer::<Unpack>(f, op.source(f))?;
    let is_same = f.ty(inner.source(f)) == f.ty(op.result(f))
        && tiles_of(f, op.into()) == tiles_of(f, inner.into());
    (is_same && op.padding_value(f).is_none()).then(|| inner.source(f).into())
}

/// Without padding the tiles fix the sizes. With it, the destination may keep some of that.
#[fold]
fn unpack_of_pack(op: Unpack, f: &Folder) -> Option<Fold> {
    let inner = producer::<Pack>(f, op.source(f))?;
    let tiles = tiles_of(f, op.into())?;
    let is_same = f.ty(inner.source(f)) == f.ty(op.result(f))
        && Some(&tiles) == tiles_of(f, inner.into()).as_ref();
    (is_same && has_sizes_of(f, op.dest(f), inner.source(f))).then(|| inner.source(f).into())
}

#[pattern(canonicalize)]
fn needless_padding(op: Pack, ir: &mut Ir) -> Option<Rewritten> {
    op.padding_value(ir).filter(|_| {
        tiles_of(ir, op.into()).and_then(|it| it.are_full(ir.ty(op.source(ir)))) == Some(true)
    })?;
    op.set_padding_value(ir, None);
    Some(Rewritten)
}

/// Only the sizes of a destination count.
#[pattern(canonicalize)]
fn unpack_into_init(op: Unpack, ir: &mut Ir) -> Option<Rewritten> {
    let dest = op.dest(ir);
    let init = ir.operand(ir.defining_op(dest)?, tied_init(ir, dest)?);
    op.set_dest(ir, Some(init).filter(|&it| it != dest)?);
    Some(Rewritten)
}

/// Replaces an op by one on these tensors, whose packed type gives its static tile sizes.
fn replace(ir: &mut Ir, op: Op, operands: [Value; 2], tiles: &Tiles) -> Rewritten {
    let new = ir.rebuild(op, &[ir.ty(operands[1])]);
    let (constants, values) = Mixed::split(&tiles.sizes);
    ir.set_operand(new, 0, operands[0]);
    ir.set_operand(new, 1, operands[1]);
    ir.set_attr(new, "static_inner_tiles", I64Array::to_attr(&constants));
    ir.set_operand_group(new, ir.name(op).def().operands.len() - 1, &values);
    let result = cast_to(ir, ir.result(new, 0), ir.ty(ir.result(op, 0)));
    ir.replace_op(op, result)
}

/// What a cast forgot of the size of a tile is stated, if the operand agrees.
#[pattern(canonicalize, ops(Pack, Unpack))]
fn static_tiles_from_cast(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let packed = usize::from(ir.is::<Pack>(op));
    let mut operands = [ir.operand(op, 0), ir.operand(op, 1)];
    operands[packed] = more_static(ir, operands[packed])?;
    let mut tiles = tiles_of(ir, op)?;
    let stated = &ir.ty(operands[packed]).dims()[tiles.order.len()..];
    if !tiles
        .sizes
        .iter()
        .zip(stated)
        .all(|(size, &stated)| stated == DYNAMIC || size.or_dynamic() == stated)
    {
        return None;
    }
    let old = ir
        .cast::<Pack>(op)
        .map(|it| it.tiles(ir))
        .or_else(|| Some(ir.cast::<Unpack>(op)?.tiles(ir)))?;
    for (index, _) in stated.iter().enumerate().filter(|it| *it.1 == DYNAMIC) {
        tiles.sizes[index] = old.sizes[index];
    }
    let plain = ir.ty(operands[1 - packed]);
    let may_pad = ir.cast::<Pack>(op).is_none_or(|it| it.padding_value(ir).is_some());
    let is_valid = tiles.suit(plain, ir.ty(operands[packed]))
        && (may_pad || tiles.are_full(plain) != Some(false));
    is_valid.then(|| replace(ir, op, operands, &tiles))
}

/// A dimension that is not cut has one size in both tensors.
#[pattern(canonicalize, ops(Pack, Unpack))]
fn shared_static_sizes(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let tiles = ir
        .cast::<Pack>(op)
        .map(|it| it.tiles(ir))
        .or_else(|| Some(ir.cast::<Unpack>(op)?.tiles(ir)))?;
    let packed = usize::from(ir.is::<Pack>(op));
    let old = [0, 1].map(|index| ir.ty(ir.operand(op, index)));
    let mut shapes = old.map(|ty| ty.dims().to_vec());
    for (outer, dim) in tiles
        .order
        .iter()
        .map(|&it| it as usize)
        .enumerate()
        .filter(|it| tiles.of_dim(it.1).is_none())
    {
        let known = shapes[packed][outer].max(shapes[1 - packed][dim]);
        (shapes[packed][outer], shapes[1 - packed][dim]) = (known, known);
    }
    let new = [0, 1].map(|index| with_shape(old[index], &shapes[index]));
    if new == old {
        return None;
    }
    let operands = [0, 1].map(|index| cast_to(ir, ir.operand(op, index), new[index]));
    Some(replace(ir, op, operands, &tiles))
}

/// An unpacking drops padding anyway, and can drop more of the last tile.
#[pattern(canonicalize)]
fn slice_of_unpack(op: ExtractSlice, ir: &mut Ir) -> Option<Rewritten> {
    let unpack =
        producer::<Unpack>(ir, op.source(ir)).filter(|it| ir.has_one_use(it.result(ir)))?;
    let (slice, ty, packed) = (op.slice(ir), ir.ty(op.result(ir)), ir.ty(unpack.source(ir)));
    let is_plain = slice.is_from_origin()
        && ty.rank() == Some(slice.sizes.len())
        && ty.has_static_shape()
        && packed.has_static_shape();
    if !is_plain
        || !unpack.accepts(ir, &[packed, ty])
        || ir.defined_by::<Cast>(unpack.dest(ir)).is_some()
    {
        return None;
    }
    let dest = ExtractSlice::of_slice(ir, unpack.dest(ir), &slice).result(ir);
    let new = Unpack::build(
        ir,
        unpack.source(ir),
        dest,
        unpack.inner_dims_pos(ir),
        &unpack.inner_tiles(ir),
        unpack.static_inner_tiles(ir),
    );
    new.set_outer_dims_perm(ir, unpack.outer_dims_perm(ir));
    Some(ir.replace_op(op, new))
}
