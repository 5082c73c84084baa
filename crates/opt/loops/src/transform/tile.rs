//! `--affine-loop-tile`

use indexmap::IndexMap;
use xopt_affine::{For, simplify};
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::edit::{ResultUses, bring, check_copyable, set_bounds, version};
use super::overflow::rule_out_overflow;
use super::terms::{Bounds, Sweep, Terms, extreme, is_total, mentions};
use super::walk::{attempt, outermost_loops, perfect_nest};
use crate::Nest;
use crate::analysis::{Facts, address, element_bytes};
use crate::declined::{Declined, Result, require};

const MAX_DEFAULT_SIZE: usize = 64;

/// Tiles the perfect nest at the top of each affine loop nest.
#[pass(name = "affine-loop-tile", title = "AffineLoopTiling", on = dyn Function)]
fn tile_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// The turns in a tile, for every loop.
    tile_size: usize,
    /// The turns in a tile, for each loop from the outermost; 4 for any further ones.
    tile_sizes: Vec<usize>,
    /// If no size is given, the KiB that the data of a tile should fit in.
    #[default(512)]
    cache_size: usize,
    /// Give full tiles a version with constant trip counts.
    separate: bool,
) -> xopt_ir::Result {
    ensure!(ir, function, !tile_sizes.contains(&0), "cannot have tiles of size 0");
    for outer in outermost_loops(ir, function) {
        let mut band = perfect_nest(ir, outer);
        // Carried values tie a loop to its order, which only the tiles of a single loop keep.
        band.truncate(band.iter().take_while(|it| it.iter_args(ir).is_empty()).count().max(1));
        let sizes: Vec<usize> = match (tile_size, &tile_sizes[..]) {
            (0, []) => default_sizes(ir, &band, cache_size.saturating_mul(1024) as u64),
            (0, given) => {
                (0..band.len()).map(|index| given.get(index).copied().unwrap_or(4)).collect()
            }
            (size, _) => vec![size; band.len()],
        };
        // Without its outer loops a band may be legal, and with two loops it is still of use.
        for (first, &top) in band.iter().enumerate().take((band.len() - 1).max(1)) {
            let Some(tiles) = attempt(ir, cx, top, "tiled", |ir| tile(ir, top, &sizes[first..]))
            else {
                continue;
            };
            if separate {
                attempt(ir, cx, top, "separated", |ir| {
                    separate_full_tiles(ir, &tiles, &band[first..])
                });
            }
            break;
        }
    }
    Ok(())
}

/// The largest power of two at which a tile's data fits, if a buffer grows with each counter in its
/// subscripts; but less than the trip count.
fn default_sizes(ir: &Ir, band: &[For], cache_bytes: u64) -> Vec<usize> {
    let mut ranks: IndexMap<Value, u32> = IndexMap::new();
    for (buffer, subscripts) in ir.walk(band[0]).skip_isolated().filter_map(|op| address(ir, op)) {
        let counters =
            band.iter().filter(|it| subscripts.operands.contains(&it.induction_var(ir))).count();
        let rank = ranks.entry(buffer).or_default();
        *rank = (*rank).max(counters.min(subscripts.map.results().len()) as u32);
    }
    let fits = |&size: &usize| {
        let each = ranks.iter().map(|(&it, &rank)| {
            element_bytes(ir.ty(it)).saturating_mul((size as u64).saturating_pow(rank))
        });
        each.fold(0, u64::saturating_add) <= cache_bytes
    };
    let sizes = || {
        std::iter::successors(Some(MAX_DEFAULT_SIZE), |size| Some(size / 2))
            .take_while(|&size| size > 1)
    };
    let splits = |it: For, size: usize| it.trip_count(ir).is_none_or(|turns| turns > size as u64);
    band.iter()
        .map(|&it| sizes().filter(fits).find(|&size| splits(it, size)).unwrap_or(2))
        .collect()
}

/// Tiles the outer loops of the perfect nest at `outer`, with `sizes[i]` turns of loop `i` in a tile.
///
/// Those loops then scan one tile. It returns the new loops around them, which scan the tiles.
pub fn tile(ir: &mut Ir, outer: For, sizes: &[usize]) -> Result<Vec<For>> {
    let nested = perfect_nest(ir, outer);
    require!(!sizes.is_empty() && !sizes.contains(&0), "a tile needs a size above 0");
    require!(sizes.len() <= nested.len(), "it is not a perfect nest of {} loops", sizes.len());
    let band = &nested[..sizes.len()];
    let mut terms = Terms::new(outer);
    check_permutable(ir, band)?;

    // Until the tile loops exist, the counter of each loop stands for the start of its tile.
    let mut sweeps = Vec::<Sweep>::new();
    let mut plans = Vec::new();
    for (&it, &size) in band.iter().zip(sizes) {
        let points = terms.bounds(ir, it)?;
        let stride = points.stride(size)?;
        let is_ragged =
            points.lower.iter().any(|&lower| sweeps.iter().any(|sweep| mentions(lower, sweep.0)));
        require!(!is_ragged || points.step == 1, "a loop with a step starts from an outer counter");
        require!(it == outer || points.all().all(is_total), "a bound divides by a symbol");
        let widest = |exprs: &[AffineExpr], from_above| {
            let all =
                exprs.iter().map(|&expr| extreme(expr, &sweeps, from_above)).collect::<Option<_>>();
            all.ok_or_else(|| Declined::new("a bound multiplies a counter by a symbol"))
        };
        let tiles = Bounds {
            lower: widest(&points.lower, false)?,
            upper: widest(&points.upper, true)?,
            step: stride,
        };
        let counter = terms.dim(it.induction_var(ir));
        sweeps.push((counter, [counter, counter + (stride - points.step)]));
        let is_even = it.trip_count(ir).is_some_and(|turns| turns % size as u64 == 0) && !is_ragged;
        plans.push((points, tiles, is_ragged, is_even));
    }

    rule_out_overflow(ir, outer.into(), &terms, |mut facts| {
        sweeps.iter().zip(&plans).all(|(&(start, _), (points, tiles, ..))| {
            // A bound that is the same in all iterations is one that the original computed.
            for bound in points.all().filter(|&bound| tiles.all().any(|it| it == bound)) {
                facts.assume_fits(bound);
            }
            let bounds_fit = tiles.all().all(|it| facts.fits(it));
            tiles.assume_within(&mut facts, start);
            bounds_fit && facts.fits(start + tiles.step)
        })
    })?;

    let users = ResultUses::of(ir, outer);
    let mut starts = Vec::new();
    let mut tile_loops = Vec::<For>::new();
    ir.focus(outer);
    for (&it, (points, tiles, is_ragged, is_even)) in band.iter().zip(plans) {
        let mut at_start =
            |part| sweeps.iter().zip(&starts).find(|it| it.0.0 == part).map(|it| *it.1);
        let mut bound = |exprs: &[AffineExpr]| {
            terms.map(&Vec::from_iter(exprs.iter().map(|it| it.replace(&mut at_start))))
        };
        let (lower, upper) = (bound(&tiles.lower), bound(&tiles.upper));
        ir.set_cursor(Point::before(outer));
        let tile_loop =
            For::build(ir, lower, upper, tiles.step, &outer.inits(ir), |ir, _, carried| {
                outer.set_inits(ir, carried);
                bring(ir, outer)
            });
        let start = terms.dim(tile_loop.induction_var(ir));
        let lower = [&[start][..], if is_ragged { &points.lower[..] } else { &[] }].concat();
        let upper =
            [&[start + tiles.step][..], if is_even { &[] } else { &points.upper[..] }].concat();
        set_bounds(ir, it, &terms, &lower, &upper);
        starts.push(start);
        tile_loops.push(tile_loop);
    }
    users.redirect(ir, &tile_loops[0].results(ir));
    Ok(tile_loops)
}

/// Declines unless the loops of a perfect nest may be put in any order.
pub(super) fn check_permutable(ir: &Ir, band: &[For]) -> Result {
    if band.len() < 2 {
        return Ok(());
    }
    require!(
        band.iter().all(|it| it.iter_args(ir).is_empty()),
        "a loop of the nest carries values"
    );
    let nest = Nest::new(ir, band[0])?;
    nest.for_each_dependence(ir, ..band.len() - 1, |dependence| {
        let [source, sink] = [dependence.source, dependence.sink].map(|it| &nest.references()[it]);
        let mut inner = dependence.level + 1..band.len().min(source.common_loops(sink));
        inner
            .try_for_each(|dim| nest.forbid(ir, &dependence, &[-dependence.distance_form(dim) - 1]))
    })
}

/// After [`tile`], which gave `tile_loops`, copies `point_loops` for the tiles that are not full, so
/// that they themselves have constant trip counts.
pub fn separate_full_tiles(ir: &mut Ir, tile_loops: &[For], point_loops: &[For]) -> Result {
    let Some(&outer) = point_loops.first() else { return Ok(()) };
    check_copyable(ir, outer, 2)?;
    let mut terms = Terms::new(outer);
    let mut sweeps = Vec::new();
    let mut is_full = Vec::new();
    let mut boxes = Vec::new();
    for (&tiles, &it) in tile_loops.iter().zip(point_loops) {
        let points = terms.bounds(ir, it)?;
        let start = terms.dim(tiles.induction_var(ir));
        let end = start + tiles.step(ir);
        let last = start + (tiles.step(ir) - points.step);
        require!(
            points.lower.contains(&start) && points.upper.contains(&end),
            "the loops do not scan a tile"
        );
        let slacks = points
            .lower
            .iter()
            .map(|&lower| start - lower)
            .chain(points.upper.iter().map(|&upper| upper - last - 1));
        for slack in slacks {
            is_full.push(
                extreme(simplify(slack), &sweeps, false)
                    .ok_or_else(|| Declined::new("a bound is not affine"))?,
            );
        }
        sweeps.push((terms.dim(it.induction_var(ir)), [start, last]));
        boxes.push((it, start, end));
    }
    let facts = Facts::at(ir, outer, terms.inputs());
    is_full.retain(|&slack| !facts.is_ordered(0.into(), slack));
    if !is_full.is_empty() {
        rule_out_overflow(ir, outer.into(), &terms, |facts| {
            is_full.iter().all(|&slack| facts.fits(slack))
        })?;
        version(ir, outer.into(), &terms.map(&is_full));
    }
    boxes.into_iter().for_each(|(it, start, end)| set_bounds(ir, it, &terms, &[start], &[end]));
    Ok(())
}
