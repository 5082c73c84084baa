//! `linalg.pack` and `linalg.unpack`: between a tensor and its tiles.

mod simplify;

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList, Speculation};
use xopt_shapes::require;
use xopt_tensor::{DestinationStyle, RankedTensor, ResultSizes};

use crate::layout_ops::is_permutation;

/// Cuts some dimensions into tiles, which become the innermost dimensions. A tile that is not full is padded:
/// `%t = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %e : tensor<8xf32> -> tensor<2x4xf32>`.
#[op(
    name = "linalg.pack",
    traits(NoMemoryEffect),
    format = "$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)?
        (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos
        `inner_tiles` `=` custom<DynamicIndexList>($inner_tiles, $static_inner_tiles)
        `into` $dest attr-dict `:` type($source) `->` type($dest)",
    verify = verify_pack,
    result_name = |_: Pack, _, _| Some("pack".into())
)]
pub struct Pack {
    source: Operand<RankedTensor>,
    dest: Operand<RankedTensor>,
    padding_value: Option<Operand<AnyType>>,
    #[default(&[])]
    outer_dims_perm: Option<I64Array>,
    inner_dims_pos: I64Array,
    inner_tiles: Operands<Index>,
    static_inner_tiles: I64Array,
    #[ty(dest, "result type matches type of dest")]
    result: Output<RankedTensor>,
}

/// The converse of [`Pack`], which drops the padding.
#[op(
    name = "linalg.unpack",
    traits(NoMemoryEffect),
    format = "$source (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos
        `inner_tiles` `=` custom<DynamicIndexList>($inner_tiles, $static_inner_tiles)
        `into` $dest attr-dict `:` type($source) `->` type($dest)",
    verify = |op: Unpack, ir| verify_tiles(op.into(), ir, &op.tiles(ir), ir.ty(op.dest(ir)), ir.ty(op.source(ir))),
    result_name = |_: Unpack, _, _| Some("unpack".into())
)]
pub struct Unpack {
    source: Operand<RankedTensor>,
    dest: Operand<RankedTensor>,
    #[default(&[])]
    outer_dims_perm: Option<I64Array>,
    inner_dims_pos: I64Array,
    inner_tiles: Operands<Index>,
    static_inner_tiles: I64Array,
    #[ty(dest, "result type matches type of dest")]
    result: Output<RankedTensor>,
}

/// How a plain tensor is cut up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tiles {
    /// For each outer dimension of the packed tensor, the plain one that it runs along.
    pub(crate) order: Vec<i64>,
    /// The same for each inner one, and its size.
    pub(crate) dims: &'static [i64],
    pub(crate) sizes: MixedList,
}

impl Tiles {
    /// Which tile cuts a plain dimension.
    pub(crate) fn of_dim(&self, dim: usize) -> Option<usize> {
        self.dims.iter().position(|&it| it == dim as i64)
    }

    /// The packed shape, given the plain one and the sizes of the tiles.
    pub(crate) fn packed_shape(&self, plain: &[i64], tiles: &[i64]) -> Vec<i64> {
        let outer = |&dim: &i64| match (
            plain[dim as usize],
            self.of_dim(dim as usize).map_or(1, |it| tiles[it]),
        ) {
            (DYNAMIC, _) | (_, ..=0) => DYNAMIC,
            (size, tile) => (size as u64).div_ceil(tile as u64) as i64,
        };
        self.order.iter().map(outer).chain(tiles.iter().copied()).collect()
    }

    pub(crate) fn static_sizes(&self) -> Vec<i64> {
        Mixed::split(&self.sizes).0
    }

    /// Whether each tile is full, if the types say.
    pub(crate) fn are_full(&self, plain: Type) -> Option<bool> {
        let is_full = |(&dim, tile): (&i64, i64)| match (plain.dims()[dim as usize], tile) {
            (_, 1) => Some(true),
            (DYNAMIC, _) | (_, ..=0) => None,
            (size, tile) => Some(size % tile == 0),
        };
        let all = Vec::from_iter(self.dims.iter().zip(self.static_sizes()).map(is_full));
        if all.contains(&Some(false)) {
            Some(false)
        } else {
            all.iter().all(Option::is_some).then_some(true)
        }
    }

    /// Whether two types can be those of the plain and the packed tensor.
    fn suit(&self, plain: Type, packed: Type) -> bool {
        let tiles = &packed.dims()[self.order.len()..];
        let has_tiles = self
            .static_sizes()
            .iter()
            .zip(tiles)
            .all(|(&stated, &size)| stated == size || stated != DYNAMIC && size == DYNAMIC);
        has_tiles
            && packed.has_compatible_shape(Type::tensor(
                &self.packed_shape(plain.dims(), tiles),
                packed.element(),
            ))
    }
}

macro_rules! relayouts {
    ($($op:ident: $plain:literal, $packed:literal;)*) => {$(
        impl $op {
            pub(crate) fn tiles(self, ir: &Ir) -> Tiles {
                let rank = ir.ty(ir.operand(self, $plain)).dims().len() as i64;
                let order = self.outer_dims_perm(ir).filter(|it| !it.is_empty()).map_or_else(|| (0..rank).collect(), <[i64]>::to_vec);
                Tiles { order, dims: self.inner_dims_pos(ir), sizes: Mixed::join(self.static_inner_tiles(ir), &self.inner_tiles(ir)) }
            }
        }

        #[interface]
        impl DestinationStyle for $op {
            fn inits(&self, _: &Ir) -> Range<usize> {
                1..2
            }

            fn accepts(&self, ir: &Ir, operands: &[Type]) -> bool {
                let tiles = self.tiles(ir);
                let needs_full_tiles = ir.cast::<Pack>(*self).is_some_and(|it| it.padding_value(ir).is_none());
                tiles.suit(operands[$plain], operands[$packed]) && !(needs_full_tiles && tiles.are_full(operands[$plain]) == Some(false))
            }
        }

        #[interface]
        impl Speculation for $op {
            fn is_speculatable(&self, ir: &Ir) -> bool {
                self.inner_tiles(ir).is_empty() && ir.ty(self.source(ir)).has_static_shape() && ir.ty(self.dest(ir)).has_static_shape()
            }
        }

        #[interface]
        impl ResultSizes for $op {
            fn build_size(&self, ir: &mut Ir, _: usize, dim: usize) -> Option<Mixed> {
                Some(xopt_tensor::size(ir, self.dest(ir), dim))
            }
        }
    )*};
}

relayouts! {
    Pack: 0, 1;
    Unpack: 1, 0;
}

fn verify_tiles(op: Op, ir: &Ir, tiles: &Tiles, plain: Type, packed: Type) -> Result {
    let rank = plain.dims().len();
    let are_dims = |dims: &[i64]| {
        dims.iter()
            .enumerate()
            .all(|(index, dim)| (0..rank as i64).contains(dim) && !dims[..index].contains(dim))
    };
    let sizes = tiles.static_sizes();
    require!(ir, op, !sizes.contains(&0), "invalid zero tile factor");
    require!(ir, op, are_dims(tiles.dims), "invalid inner_dims_pos vector");
    require!(ir, op, are_dims(&tiles.order), "invalid outer_dims_perm vector");
    require!(
        ir,
        op,
        tiles.order.len() == rank && is_permutation(&tiles.order),
        "outer_dims_perm must be a permutation or empty"
    );
    require!(
        ir,
        op,
        sizes.len() <= rank,
        "tiling factors must be less than or equal to the input rank for pack or output rank for unpack"
    );
    require!(
        ir,
        op,
        sizes.len() == tiles.dims.len(),
        "tiling factors must equal the number of dimensions to tile"
    );
    let (given, wanted) = (packed.dims().len(), rank + sizes.len());
    require!(
        ir,
        op,
        given == wanted,
        "packed rank != (unpacked rank + num tiling factors), got {given} != {wanted}"
    );
    let agrees = |(&stated, &size): (&i64, &i64)| stated == size || size == DYNAMIC && stated > 0;
    require!(
        ir,
        op,
        sizes.iter().zip(&packed.dims()[rank..]).all(agrees),
        "mismatch in inner tile sizes specified and shaped of tiled dimension in the packed type"
    );
    let expected = Type::tensor(&tiles.packed_shape(plain.dims(), &sizes), plain.element());
    require!(
        ir,
        op,
        expected.has_compatible_shape(packed),
        "expected '{expected}' for the packed domain value, got '{packed}'"
    );
    Ok(())
}

fn verify_pack(op: Pack, ir: &Ir) -> Result {
    let (tiles, plain) = (op.tiles(ir), ir.ty(op.source(ir)));
    verify_tiles(op.into(), ir, &tiles, plain, ir.ty(op.dest(ir)))?;
    if let Some(ty) = op.padding_value(ir).map(|it| ir.ty(it)) {
        ensure!(
            ir,
            op,
            ty == plain.element(),
            "expected padding_value has '{}' but got: '{ty}'",
            plain.element()
        );
    } else {
        let fits = tiles.are_full(plain) != Some(false);
        ensure!(
            ir,
            op,
            fits,
            "invalid tile factor or output size provided. Only full tiles are supported when padding_value is not set"
        );
    }
    Ok(())
}
