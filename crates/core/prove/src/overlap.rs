//! The ways in which buffer arguments can overlap.
//!
//! For two buffers of three elements there are six: one starts two or one elements before the other,
//! with it, or one or two after it; or they are apart.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use xopt_ir::points;

/// The most arrangements that are looked through for those that differ.
const MAX_ARRANGEMENTS: u64 = 100_000;

/// How far apart the starts of two buffers are tried, where there are too many ways to try all.
const NEAR: i64 = 2;

/// Where each of some buffers starts in one allocation.
pub(crate) type Placement = Vec<u64>;

/// Placements of buffers of these lengths, and whether every way to overlap is among them.
pub(crate) fn placements(lengths: &[u64]) -> (Vec<Placement>, bool) {
    let lengths = Vec::from_iter(lengths.iter().map(|&it| it.min(1 << 40) as i64));
    let total: i64 = lengths.iter().sum();
    let others = lengths.len() - 1;
    let count = (2 * total as u64 + 1).checked_pow(others as u32);
    let is_complete = count.is_some_and(|count| count <= MAX_ARRANGEMENTS);
    let pairs = Vec::from_iter(
        (0..=others).flat_map(|second| (0..second).map(move |first| (first, second))),
    );
    let mut all = Vec::new();
    if is_complete {
        for point in points(&vec![2 * total + 1; others]) {
            all.push(Vec::from_iter([total].into_iter().chain(point)));
        }
        all.sort_by_key(|starts| starts.iter().map(|start| start.abs_diff(total)).sum::<u64>());
    } else {
        let next =
            |end: &mut i64, length: &i64| Some(std::mem::replace(end, *end + length + 2 * NEAR));
        let apart = Vec::from_iter(lengths.iter().scan(0, next));
        for &(first, second) in &pairs {
            for shift in -NEAR..=NEAR {
                let mut starts = apart.clone();
                starts[first] = total + 2 * NEAR * lengths.len() as i64;
                starts[second] = starts[first] + shift;
                all.push(starts);
            }
        }
    }
    let mut distinct = IndexMap::<_, _, FxBuildHasher>::default();
    for starts in all {
        let distance = |&(first, second): &(usize, usize)| {
            Some(starts[second] - starts[first])
                .filter(|&it| -lengths[second] < it && it < lengths[first])
        };
        let least = starts.iter().copied().min().unwrap_or(0);
        let placement = Placement::from_iter(starts.iter().map(|start| start.abs_diff(least)));
        distinct.entry(Vec::from_iter(pairs.iter().map(distance))).or_insert(placement);
    }
    (distinct.into_values().collect(), is_complete)
}

#[cfg(test)]
mod tests {
    use super::placements;

    #[test]
    fn two_buffers_overlap_at_every_distance() {
        let (all, is_complete) = placements(&[3, 2]);
        assert!(is_complete);
        assert_eq!(all, [[0, 0], [1, 0], [0, 1], [2, 0], [0, 2]]);
    }

    #[test]
    fn a_third_buffer_may_join_two_that_are_apart() {
        assert!(placements(&[1, 1, 3]).0.contains(&vec![0, 2, 0]));
    }

    #[test]
    fn large_buffers_overlap_in_too_many_ways() {
        let (some, is_complete) = placements(&[1000, 1000, 1000]);
        assert_eq!((some.len(), is_complete), (15, false));
    }
}
