//! Tarjan's strongly connected components, without recursion.
//!
//! A depth-first search numbers the nodes as it meets them, and keeps them on a stack. A node that
//! cannot reach an earlier one on the stack is the root of a component: itself and all above it. With
//! the edges `0 -> 1`, `1 -> 0` and `1 -> 2`, it finds `[2]` and then `[0, 1]`.
//!
//! Invariant: the stack holds just the nodes that have been met and are in no component yet.

/// The strongly connected components of a graph on the nodes `0..count`, in linear time.
///
/// Each comes after all that it has edges to, as callees do before their callers, and lists its nodes
/// in ascending order. The search starts from 0, 1, ... and follows edges in the order given.
pub fn strongly_connected_components<I: IntoIterator<Item = usize>>(
    count: usize,
    mut successors: impl FnMut(usize) -> I,
) -> Vec<Vec<usize>> {
    const DONE: usize = usize::MAX;
    // For each node that has been met, the lowest place on the stack that it is known to reach.
    let mut lowest: Vec<Option<usize>> = vec![None; count];
    let mut stack = Vec::new();
    let mut path = Vec::new();
    let mut components = Vec::new();
    for start in 0..count {
        let mut next = Some(start);
        loop {
            if let Some(node) = next {
                if lowest[node].is_none() {
                    lowest[node] = Some(stack.len());
                    path.push((node, stack.len(), successors(node).into_iter()));
                    stack.push(node);
                } else if let Some(&(parent, ..)) = path.last() {
                    lowest[parent] = lowest[parent].min(lowest[node]);
                }
            }
            let Some((node, place, edges)) = path.last_mut() else { break };
            next = edges.next();
            if next.is_some() {
                continue;
            }
            if lowest[*node] == Some(*place) {
                let mut component = stack.split_off(*place);
                component.iter().for_each(|&member| lowest[member] = Some(DONE));
                component.sort_unstable();
                components.push(component);
            }
            // Its parent now takes the edge to it again, and learns what it reaches.
            next = Some(*node);
            path.pop();
        }
    }
    components
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_agree_with_reachability() {
        for seed in 0..500 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let count = rng.usize(..12);
            let mut edges = vec![Vec::new(); count];
            for _ in 0..rng.usize(..=2 * count) {
                edges[rng.usize(..count)].push(rng.usize(..count));
            }
            let reaches = |from: usize, to: usize| {
                let mut met = vec![from];
                for _ in 0..count {
                    met.extend(met.clone().iter().flat_map(|&node| &edges[node]));
                    met.sort_unstable();
                    met.dedup();
                }
                met.contains(&to)
            };
            let components = strongly_connected_components(count, |node| edges[node].clone());
            assert_eq!(components.concat().len(), count, "{edges:?}");
            assert!(components.iter().all(|it| it.is_sorted()), "{edges:?}");
            let rank = |node| components.iter().position(|it| it.contains(&node)).unwrap();
            for (a, b) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
                assert_eq!(rank(a) == rank(b), reaches(a, b) && reaches(b, a), "{edges:?}");
                assert!(!reaches(a, b) || rank(b) <= rank(a), "{edges:?}");
            }
        }
    }

    #[test]
    fn unrelated_nodes_keep_their_order() {
        let edges = [vec![3], vec![], vec![], vec![]];
        let components = strongly_connected_components(4, |node| edges[node].clone());
        assert_eq!(components, [[3], [0], [1], [2]]);
    }

    #[test]
    fn a_long_cycle_takes_no_call_stack() {
        let count = 200_000;
        let components = strongly_connected_components(count, |node| [(node + 1) % count]);
        assert_eq!(components, [Vec::from_iter(0..count)]);
    }
}
