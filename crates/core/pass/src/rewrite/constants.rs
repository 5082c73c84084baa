//! Keeps one op for each constant, at the top of its function.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use xopt_ir::{Attr, Block, Ir, Op, OpName, Point, Trait, Type, Value};

pub(crate) struct Constants {
    root: Op,
    known: FxHashMap<(Block, OpName, Attr, Type), Op>,
    /// The last answer of `home`, which a run of constants in one block all need.
    last_home: Option<(Block, Block)>,
    /// For each home, the last of the run of constants that it begins with.
    run_ends: FxHashMap<Block, Op>,
}

impl Constants {
    pub(crate) fn new(root: Op) -> Constants {
        Constants {
            root,
            known: FxHashMap::default(),
            last_home: None,
            run_ends: FxHashMap::default(),
        }
    }

    /// Where the constants that `block` uses belong: the entry of the outermost region around it
    /// that is known to be open to values from there.
    fn home(&mut self, ir: &Ir, block: Block) -> Block {
        if let Some((_, home)) = self.last_home.filter(|last| last.0 == block) {
            return home;
        }
        let mut region = ir.block_region(block);
        while let owner = ir.region_owner(region)
            && owner != self.root
            && !ir.name(owner).may_have_trait(Trait::Isolated)
            && let Some(outer) = ir.parent_region(owner)
        {
            region = outer;
        }
        let home = ir.entry_block(region).unwrap_or(block);
        self.last_home = Some((block, home));
        home
    }

    /// Merges a constant op with its like, or else moves it home. Returns whether it still exists.
    pub(crate) fn adopt(&mut self, ir: &mut Ir, op: Op) -> bool {
        let result = ir.result(op, 0);
        let Some((block, value)) = ir.parent_block(op).zip(ir.constant(result)) else {
            return true;
        };
        let home = self.home(ir, block);
        match self.known.entry((home, ir.name(op), value, ir.ty(result))) {
            Entry::Occupied(first) => {
                ir.replace_op(op, *first.get());
                return false;
            }
            Entry::Vacant(entry) => entry.insert(op),
        };
        let run_end = self.run_ends.entry(home).or_insert(op);
        match ir.prev_op(op) {
            prev if block == home && prev.is_none_or(|prev| prev == *run_end) => *run_end = op,
            _ => ir.move_op(op, Point::Start(home)),
        }
        true
    }

    /// The constant `value`, for use in `block`, built as the dialect of `like` would build it.
    pub(crate) fn get(
        &mut self,
        ir: &mut Ir,
        block: Block,
        like: OpName,
        value: Attr,
        ty: Type,
    ) -> Option<Value> {
        let home = self.home(ir, block);
        let built = ir.at(Point::Start(home), |ir| ir.materialize(like, value, ty))?;
        let op = ir.defining_op(built)?;
        let kept = *self.known.entry((home, ir.name(op), value, ty)).or_insert(op);
        if kept != op {
            ir.erase_op(op);
        }
        Some(ir.result(kept, 0))
    }
}
