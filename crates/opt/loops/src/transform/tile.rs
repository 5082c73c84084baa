//! Loop tiling: `i = 0 to n` becomes a tile loop `t = 0 to n step 32` around a point loop
//! `i = t to min(t + 32, n)`, and all tile loops of a band go outside all its point loops.
//!
//! It is legal if the band is permutable: no dependence runs backward in any of its loops.

use indexmap::IndexMap;
use xopt_affine::simplify;

use super::edit::{check_copyable, move_here, version, wrap};
use super::prelude::*;
use super::walk::{outermost_loops, perfect_nest};
use crate::analysis::{IvRange, address, bound_over, element_bytes, mentions};

/// The tile sizes to choose from, if none is given.
const DEFAULT_SIZES: [usize; 6] = [64, 32, 16, 8, 4, 2];
/// The size for a loop that `tile-sizes` leaves out, as in mlir-opt.
const UNLISTED_SIZE: usize = 4;

/// Tiles the perfect nest at the top of each affine loop nest.
#[pass(name = "affine-loop-tile", title = "AffineLoopTiling", on = dyn Function)]
fn tile_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// The iterations in a tile, for every loop.
    tile_size: usize,
    /// The iterations in a tile, for each loop from the outermost; 4 for any further ones.
    tile_sizes: Vec<usize>,
    /// If no size is given, the KiB that the data of a tile should fit in.
    #[default(512)]
    cache_size: usize,
    /// Give full tiles a version with constant trip counts.
    separate: bool,
) -> Result {
    ensure!(ir, function, !tile_sizes.contains(&0), "cannot have tiles of size 0");
    for outer in outermost_loops(ir, function) {
        let mut band = perfect_nest(ir, outer);
        // Carried values tie a loop to its order, which only the tiles of a single loop keep.
        band.truncate(band.iter().take_while(|it| it.iter_args(ir).is_empty()).count().max(1));
        let mut sizes = match (tile_size, &tile_sizes[..]) {
            (0, []) => default_sizes(ir, &band, cache_size.saturating_mul(1024) as u64),
            (0, given) => given.to_vec(),
            (size, _) => vec![size; band.len()],
        };
        sizes.resize(band.len(), UNLISTED_SIZE);
        // Without its outer loops a band may be legal, and with two loops it is still of use.
        for (first, &top) in band.iter().enumerate().take((band.len() - 1).max(1)) {
            if let Some(tiles) = attempt(ir, cx, top, "tiled", |ir| tile(ir, top, &sizes[first..]))
            {
                if separate {
                    let points = &band[first..];
                    attempt(ir, cx, top, "separated", |ir| separate_full_tiles(ir, &tiles, points));
                }
                break;
            }
        }
    }
    Ok(())
}

/// The largest size at which a tile's data fits, if a buffer grows with each induction variable in its
/// subscripts; but less than the trip count.
fn default_sizes(ir: &Ir, band: &[For], cache_bytes: u64) -> Vec<usize> {
    let mut ranks: IndexMap<Value, u32> = IndexMap::new();
    for (buffer, subscripts) in ir.walk(band[0]).skip_isolated().filter_map(|op| address(ir, op)) {
        let ivs = band.iter().filter(|it| subscripts.operands.contains(&it.induction_var(ir)));
        let rank = ranks.entry(buffer).or_default();
        *rank = (*rank).max(ivs.count().min(subscripts.map.results().len()) as u32);
    }
    let fits = |size: u64| {
        let bytes =
            |(&it, &rank)| element_bytes(ir.ty(it)).saturating_mul(size.saturating_pow(rank));
        ranks.iter().map(bytes).fold(0, u64::saturating_add) <= cache_bytes
    };
    let size_for = |it: &For| {
        let suits = |size: u64| fits(size) && it.trip_count(ir).is_none_or(|count| count > size);
        DEFAULT_SIZES.into_iter().find(|&size| suits(size as u64)).unwrap_or(2)
    };
    band.iter().map(size_for).collect()
}

/// The two loops that one becomes. Until they exist, its induction variable stands for the start of a tile.
struct StripMined {
    iv: AffineExpr,
    tiles: Bounds,
    /// The old bounds that a tile may cross.
    points: Bounds,
    /// The old bounds that are the same in all tiles, and that the original therefore computed.
    computed: Vec<AffineExpr>,
}

/// Tiles the outer loops of the perfect nest at `outer`, with `sizes[i]` iterations of loop `i` in a tile.
///
/// Those loops then scan one tile. It returns the new loops around them, which scan the tiles.
pub fn tile(ir: &mut Ir, outer: For, sizes: &[usize]) -> Attempt<Vec<For>> {
    let nested = perfect_nest(ir, outer);
    require!(!sizes.is_empty() && !sizes.contains(&0), "a tile needs a size above 0");
    require!(sizes.len() <= nested.len(), "it is not a perfect nest of {} loops", sizes.len());
    let band = &nested[..sizes.len()];
    check_permutable(ir, band)?;
    let mut inputs = MapInputs::new(outer);
    let plans = strip_mine(ir, band, sizes, &mut inputs)?;
    inputs.rule_out_overflow(ir, |mut facts| {
        plans.iter().all(|StripMined { iv, tiles, computed, .. }| {
            facts.assume_fit(computed.iter().copied());
            let bounds_fit = tiles.all().all(|it| facts.fits(it));
            tiles.assume_within(&mut facts, *iv);
            bounds_fit && facts.fits(*iv + tiles.step)
        })
    })?;

    let mut starts = IndexMap::new();
    let mut tile_loops = Vec::<For>::new();
    wrap(ir, outer, |ir| {
        for (&it, StripMined { iv, tiles, mut points, .. }) in band.iter().zip(plans) {
            let at_start = |expr: &AffineExpr| expr.replace(&mut |part| starts.get(&part).copied());
            let [lower, upper] = [tiles.lower, tiles.upper]
                .map(|exprs| inputs.map(&Vec::from_iter(exprs.iter().map(at_start))));
            ir.set_cursor(Point::before(outer));
            let new =
                For::build(ir, lower, upper, tiles.step, &outer.inits(ir), |ir, _, carried| {
                    outer.set_inits(ir, carried);
                    move_here(ir, outer)
                });
            let start = inputs.dim(new.induction_var(ir));
            points.lower.insert(0, start);
            points.upper.insert(0, start + tiles.step);
            inputs.set_bounds(ir, it, &points.lower, &points.upper);
            starts.insert(iv, start);
            tile_loops.push(new);
        }
        tile_loops[0].results(ir)
    });
    Ok(tile_loops)
}

fn strip_mine(
    ir: &Ir,
    band: &[For],
    sizes: &[usize],
    inputs: &mut MapInputs,
) -> Attempt<Vec<StripMined>> {
    let mut ranges = Vec::<IvRange>::new();
    let mut plans = Vec::new();
    for (&it, &size) in band.iter().zip(sizes) {
        let mut points = inputs.bounds(ir, it)?;
        let step = points.stride(size)?;
        let varies = |&bound: &AffineExpr| ranges.iter().any(|range| mentions(bound, range.iv));
        let is_ragged = points.lower.iter().any(varies);
        let is_aligned = !is_ragged || points.step == 1;
        require!(is_aligned, "a loop with a step starts from an outer induction variable");
        if it != band[0] {
            points.check_total()?;
        }
        let widest = |exprs: &[AffineExpr], side| {
            let all: Option<_> = exprs.iter().map(|&it| bound_over(it, &ranges, side)).collect();
            all.ok_or("a bound multiplies an induction variable by a symbol")
        };
        let lower = widest(&points.lower, Side::Lower)?;
        let tiles = Bounds { lower, upper: widest(&points.upper, Side::Upper)?, step };
        let computed = points.all().filter(|&bound| tiles.all().any(|it| it == bound)).collect();
        if !is_ragged {
            points.lower.clear();
            if it.trip_count(ir).is_some_and(|count| count % size as u64 == 0) {
                points.upper.clear();
            }
        }
        let iv = inputs.dim(it.induction_var(ir));
        ranges.push(IvRange { iv, min: iv, max: iv + (step - points.step) });
        plans.push(StripMined { iv, tiles, points, computed });
    }
    Ok(plans)
}

/// Declines unless the loops of a perfect nest may be put in any order.
pub(super) fn check_permutable(ir: &Ir, band: &[For]) -> Attempt {
    if band.len() < 2 {
        return Ok(());
    }
    let carries = band.iter().any(|it| !it.iter_args(ir).is_empty());
    require!(!carries, "a loop of the nest carries values");
    let nest = Nest::new(ir, band[0])?;
    nest.for_each_dependence(ir, ..band.len() - 1, |dependence| {
        let mut inner = dependence.level + 1..band.len().min(dependence.common_loops);
        inner.try_for_each(|dim| nest.forbid(ir, &dependence, &[dependence.distance(dim).negate()]))
    })
}

/// After [`tile`], which gave `tile_loops`, copies `point_loops` for the tiles that are not full, so
/// that they themselves have constant trip counts.
pub fn separate_full_tiles(ir: &mut Ir, tile_loops: &[For], point_loops: &[For]) -> Attempt {
    let Some(&outer) = point_loops.first() else { return Ok(()) };
    check_copyable(ir, outer, 2)?;
    let mut inputs = MapInputs::new(outer);
    let mut ranges = Vec::new();
    let mut is_full = Vec::new();
    for (&tiles, &it) in tile_loops.iter().zip(point_loops) {
        let points = inputs.bounds(ir, it)?;
        let min = inputs.dim(tiles.induction_var(ir));
        let max = min + (tiles.step(ir) - points.step);
        let scans = points.lower.contains(&min) && points.upper.contains(&(min + tiles.step(ir)));
        require!(scans, "the loops do not scan a tile");
        let above = points.lower.iter().map(|&lower| min - lower);
        for slack in above.chain(points.upper.iter().map(|&upper| upper - max - 1)) {
            let worst = bound_over(simplify(slack), &ranges, Side::Lower);
            is_full.push(worst.ok_or("a bound is not affine")?);
        }
        ranges.push(IvRange { iv: inputs.dim(it.induction_var(ir)), min, max });
    }
    let facts = inputs.facts(ir);
    is_full.retain(|&slack| !facts.is_ordered(0.into(), slack));
    if !is_full.is_empty() {
        inputs.rule_out_overflow(ir, |facts| is_full.iter().all(|&slack| facts.fits(slack)))?;
        version(ir, outer.into(), &inputs.map(&is_full));
    }
    for ((tiles, &it), range) in tile_loops.iter().zip(point_loops).zip(ranges) {
        inputs.set_bounds(ir, it, &[range.min], &[range.min + tiles.step(ir)]);
    }
    Ok(())
}
