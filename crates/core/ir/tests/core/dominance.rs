use xopt_ir::DominatorTree;
use xopt_ir::prelude::*;

/// Whether `to` can be reached from the entry without passing `avoided`.
fn reaches(edges: &[Vec<usize>], to: usize, avoided: usize) -> bool {
    let (mut seen, mut pending) = (vec![false; edges.len()], vec![0]);
    while let Some(at) = pending.pop() {
        if at != avoided && !std::mem::replace(&mut seen[at], true) {
            pending.extend(&edges[at]);
        }
    }
    seen[to]
}

#[test]
fn the_tree_agrees_with_the_definition_on_random_graphs() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..600 {
        let count = rng.usize(2..14);
        let edges: Vec<Vec<usize>> = (0..count)
            .map(|_| (0..rng.usize(..4)).map(|_| rng.usize(1..count)).collect())
            .collect();
        let mut ir = Ir::new();
        let holder = ir.build(OpState::new(OpName::new("t.graph")).empty_regions(1));
        let blocks: Vec<Block> =
            (0..count).map(|_| ir.append_block(ir.region(holder, 0), &[])).collect();
        for (&block, targets) in blocks.iter().zip(&edges) {
            let targets: Vec<Block> = targets.iter().map(|&to| blocks[to]).collect();
            ir.at(Point::End(block), |ir| {
                ir.build(OpState::new(OpName::new("t.jump")).successors(&targets))
            });
        }
        let tree = DominatorTree::new(&ir, ir.region(holder, 0));
        for (a, b) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
            assert_eq!(
                tree.dominates(blocks[a], blocks[b]),
                !reaches(&edges, b, a),
                "{a} over {b} in {edges:?}"
            );
        }
    }
}
