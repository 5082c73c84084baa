//! What the inner loops of one tile fetch ahead for the next.

use xopt_ir::Mixed::Constant;

use super::cost::{Fetch, Tiling};
use super::nest::{Access, Position};
use crate::target::CACHE_LINE_BYTES;

pub(super) fn ahead_of(load: &Access, tiling: &Tiling) -> Vec<Access> {
    match tiling.fetch(load) {
        Fetch::Broadcast => Vec::from_iter(next_tile(load, tiling)),
        _ => next_strip(load, tiling),
    }
}

/// An access for each cache line that a load of rows will want in the next tile across.
fn next_strip(load: &Access, tiling: &Tiling) -> Vec<Access> {
    let per_line = CACHE_LINE_BYTES / load.element.number_bytes().unwrap_or(1);
    let further = |distance: usize| {
        let offset = load.at.offset.wrapping_add((distance + per_line - 1) as i64);
        Access { at: Position { offset, ..load.at.clone() }, ..load.clone() }
    };
    (tiling.width()..2 * tiling.width()).step_by(per_line).map(further).collect()
}

/// An access that, in the course of the inner loops, passes over what a load will want in the next tile down.
fn next_tile(load: &Access, tiling: &Tiling) -> Option<Access> {
    let Constant(down) = load.at.steps[tiling.down?] else { return None };
    let rows = tiling.rows as i64;
    let mut at = load.at.clone();
    if down == 1 {
        at.offset = at.offset.wrapping_add(2 * rows - 1);
    } else {
        // If the rows follow one another, a walk that is as many times faster covers them all.
        at.offset = at.offset.wrapping_add(down.wrapping_mul(rows));
        for step in &mut at.steps {
            let Constant(own) = *step else { return None };
            *step = Constant(own.wrapping_mul(rows));
        }
    }
    Some(Access { at, ..load.clone() })
}
