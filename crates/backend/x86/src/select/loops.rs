//! Constants are mostly read from memory where they are used. A short loop is better off with them in registers: it has
//! those to spare, and it is its loads that it waits for.

use regalloc2::VReg;
use rustc_hash::FxHashMap;
use xopt_ir::DominatorTree;
use xopt_ir::prelude::*;

use super::{Covered, Selector};
use crate::machine::VECTOR;

const MAX_OPS: usize = 32;
const MAX_CARRIED: usize = 4;
const MAX_CONSTANTS: usize = 6;

#[derive(Default)]
pub(super) struct ShortLoops {
    /// For the body of each, the block before the loop.
    preheaders: FxHashMap<Block, Block>,
    /// What each of those has to load.
    constants: FxHashMap<Block, Vec<(Vec<u8>, VReg)>>,
}

impl ShortLoops {
    pub(super) fn new(ir: &Ir, tree: &DominatorTree) -> ShortLoops {
        let preheader = |body: Block| {
            let is_header = |it: &Block| *it == body || Some(*it) == tree.parent(body);
            let header = ir.successors(ir.terminator(body)?).find(is_header)?;
            let is_short =
                ir.args(header).len() <= MAX_CARRIED && ir.ops(body).nth(MAX_OPS).is_none();
            let calls = ir.ops(body).any(|op| ir.is::<xopt_llvm_dialect::Call>(op));
            Some((body, tree.parent(header).filter(|_| is_short && !calls)?))
        };
        ShortLoops {
            preheaders: tree.blocks().filter_map(preheader).collect(),
            ..ShortLoops::default()
        }
    }
}

impl Selector<'_> {
    fn preheader(&self) -> Option<Block> {
        self.short_loops.preheaders.get(&self.ir.parent_block(self.op)?).copied()
    }

    /// Whether a constant for the op at hand can be loaded before its loop.
    pub(super) fn can_hoist(&self) -> bool {
        let has_room = |block| {
            self.short_loops.constants.get(&block).is_none_or(|it| it.len() < MAX_CONSTANTS)
        };
        self.preheader().is_some_and(has_room)
    }

    pub(super) fn constant_vector(&mut self, constant: &[u8]) -> Covered {
        let is_zero = constant.iter().all(|&byte| byte == 0);
        let Some(block) = self.preheader().filter(|_| !is_zero && self.can_hoist()) else {
            return self.new_constant_vector(constant);
        };
        if let Some(known) = self
            .short_loops
            .constants
            .get(&block)
            .and_then(|all| all.iter().find(|it| it.0 == constant))
        {
            return Ok(known.1);
        }
        let register = self.fresh(VECTOR);
        self.short_loops.constants.entry(block).or_default().push((constant.into(), register));
        Ok(register)
    }

    /// Loads what the loops after a block have asked for.
    pub(super) fn load_hoisted(&mut self, block: Block) -> Covered<()> {
        for (constant, wanted) in self.short_loops.constants.remove(&block).unwrap_or_default() {
            self.same[wanted.vreg()] = Some(self.new_constant_vector(&constant)?);
        }
        Ok(())
    }
}
