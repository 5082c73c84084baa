//! Assertions that the sizes of an op's tensors fit, where its buffers would not show that they do not.

use xopt_arith::Builder;
use xopt_ir::prelude::*;
use xopt_ir::{IntPredicate, Mixed};
use xopt_shapes::groups_of;
use xopt_tensor::{
    Concat, ExpandShape, Extract, ExtractSlice, InsertSlice, Pad, ParallelInsertSlice, Reshape,
    ResultSizes, Slice, size, sizes,
};

use crate::relayout::{Pack, Tiles, Unpack};

fn require(ir: &mut Ir, condition: Value) {
    xopt_cf::Assert::build(
        ir,
        condition,
        "the sizes of the operands do not fit one another".into(),
    );
}

pub(super) fn require_equal(ir: &mut Ir, wanted: Mixed, given: Mixed) {
    if wanted != given {
        let is_same = Builder::new(ir).cmp(IntPredicate::Eq, wanted, given);
        require(ir, is_same);
    }
}

fn product(ir: &mut Ir, factors: &[Mixed]) -> Mixed {
    let b = Builder::new(ir);
    factors.iter().fold(Mixed::Constant(1), |all, &it| b.product(all, it))
}

fn check_slice(ir: &mut Ir, slice: &Slice, whole: Value) {
    if slice.lies_in(ir.ty(whole).dims()) {
        return;
    }
    let bounds = sizes(ir, whole);
    let count = product(ir, &slice.sizes);
    let b = Builder::new(ir);
    let fits = (0..bounds.len()).flat_map(|dim| {
        let last = b.sum(
            slice.offsets[dim],
            b.product(b.sum(slice.sizes[dim], (-1).into()), slice.strides[dim]),
        );
        [slice.offsets[dim], last]
            .map(|index| b.cmp(IntPredicate::Ult, b.value(index, Type::INDEX), bounds[dim]))
    });
    let Some(fits) = b.all(Vec::from_iter(fits)) else { return };
    let condition = b.or(fits, b.cmp(IntPredicate::Eq, b.value(count, Type::INDEX), 0));
    require(ir, condition);
}

fn check_reshape(ir: &mut Ir, op: Reshape) {
    let (source, shape) = (op.source(ir), op.shape(ir));
    let Some(rank) = ir.ty(source).rank().and(ir.ty(op.result(ir)).rank()) else { return };
    let stated = Vec::from_iter((0..rank).map(|dim| {
        let at = xopt_arith::index(ir, dim as i64);
        let size = Extract::build(ir, shape, &[at]).result(ir);
        Mixed::Value(Builder::new(ir).cast(size, Type::INDEX, Sign::Signed))
    }));
    let old = sizes(ir, source);
    let counts = [product(ir, &old), product(ir, &stated)];
    require_equal(ir, counts[0], counts[1]);
}

fn check_tiles(ir: &mut Ir, tiles: &Tiles, [plain, packed]: [Value; 2], must_be_full: bool) {
    let (plain, packed) = (sizes(ir, plain), sizes(ir, packed));
    for (&dim, &count) in tiles.order.iter().zip(&packed) {
        let tile = tiles.of_dim(dim as usize).map_or(Mixed::Constant(1), |it| tiles.sizes[it]);
        let b = Builder::new(ir);
        let spare = b.sub(b.value(b.product(count, tile), Type::INDEX), plain[dim as usize]);
        let fits =
            b.cmp(IntPredicate::Ult, spare, if must_be_full { Mixed::Constant(1) } else { tile });
        require(ir, fits);
    }
    tiles
        .sizes
        .iter()
        .zip(&packed[plain.len()..])
        .for_each(|(&stated, &size)| require_equal(ir, stated, size));
}

fn check(ir: &mut Ir, op: Op) {
    if ir.is::<ExtractSlice>(op) || ir.is::<InsertSlice>(op) || ir.is::<ParallelInsertSlice>(op) {
        check_slice(
            ir,
            &Slice::of(ir, op),
            ir.operand(op, usize::from(!ir.is::<ExtractSlice>(op))),
        );
    } else if let Some(op) = ir.cast::<ExpandShape>(op) {
        for (dim, group) in groups_of(ir, op).into_iter().enumerate() {
            let both = [size(ir, op.src(ir), dim), product(ir, &op.sizes(ir)[group])];
            require_equal(ir, both[0], both[1]);
        }
    } else if let Some(op) = ir.cast::<Concat>(op) {
        let all = Vec::from_iter(op.inputs(ir).into_iter().map(|it| sizes(ir, it)));
        let joined = op.dim(ir) as usize;
        for other in &all[1..] {
            (0..other.len())
                .filter(|&dim| dim != joined)
                .for_each(|dim| require_equal(ir, all[0][dim], other[dim]));
        }
    } else if let Some(op) = ir.cast::<Reshape>(op) {
        check_reshape(ir, op);
    } else if let Some(op) = ir.cast::<Pack>(op) {
        check_tiles(
            ir,
            &op.tiles(ir),
            [op.source(ir), op.dest(ir)],
            op.padding_value(ir).is_none(),
        );
    } else if let Some(op) = ir.cast::<Unpack>(op) {
        check_tiles(ir, &op.tiles(ir), [op.dest(ir), op.source(ir)], false);
    }
    // The types of these may say more than follows from their operands'.
    if (ir.is::<Pad>(op) || ir.is::<Concat>(op))
        && let Some(view) = ir.interface::<dyn ResultSizes>(op)
    {
        for (dim, &stated) in
            ir.ty(ir.result(op, 0)).dims().iter().enumerate().filter(|it| *it.1 != DYNAMIC)
        {
            if let Some(size) = view.build_size(ir, 0, dim) {
                require_equal(ir, stated.into(), size);
            }
        }
    }
}

/// Puts the assertions before each op that needs them.
pub(super) fn add_checks(ir: &mut Ir, root: Op) {
    for op in Vec::from_iter(ir.walk(root).skip(1)) {
        ir.focus(op);
        if ir.is::<ParallelInsertSlice>(op)
            && let Some(terminator) = ir.parent_op(op)
        {
            ir.set_cursor(Point::Before(terminator));
        }
        check(ir, op);
    }
}
