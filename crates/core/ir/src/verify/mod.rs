//! The verifier.
//!
//! Each isolated op is checked in two sweeps. The first holds every op to its declaration, so that
//! in the second, hand-written hooks can use any op's accessors without fear of a panic.

mod declared;
mod flow;
mod memo;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::interfaces::verify_function;
use crate::ir::{BlockKey, OpData, Origin, Unit};
use crate::{
    Block, Definition, Diagnostic, Dominance, Function, Ir, Op, Region, Result, Trait, Workers,
    ensure,
};
pub(crate) use declared::verify_inputs;
use memo::Memo;

/// How many ops of a large function a thread checks at a time.
const SHARED_OPS: usize = 2048;

impl Ir {
    /// Checks the root and all that is in it. The error holds the first fault of each function.
    pub fn verify(&self) -> Result {
        Workers::enter(|| {
            declared::verify(self, self.root())?;
            verify_scope(self, self.root(), true)
        })
    }

    /// Checks one op against its definition and its own rules, among ops that are well formed.
    pub fn verify_op(&self, op: Op) -> Result {
        declared::verify(self, op)?;
        self.name(op).def().verify.map_or(Ok(()), |verify| verify(op, self))?;
        self.verify_inferred_results(op)
    }

    /// Checks the root and what is in it, less the bodies of isolated ops.
    #[doc(hidden)]
    pub fn verify_shallow(&self) -> Result {
        Workers::enter(|| {
            declared::verify(self, self.root())?;
            verify_scope(self, self.root(), false)
        })
    }
}

fn verify_scope(ir: &Ir, root: Op, deep: bool) -> Result {
    let Some(unit) = ir.regions(root).first().map(|region| ir.unit(region.unit)) else {
        return ir.verify_op(root);
    };
    if deep {
        unit.warm();
    }
    // The order of storage is quicker than that of the text, which only a fault needs.
    let slots = unit.ops.slots();
    let check = |slots: &[OpData]| {
        let mut memo = Memo::new();
        slots.iter().all(|data| !data.is_live() || matches_declaration(ir, unit, data, &mut memo))
    };
    let are_declared =
        || if unit.is_large() { slots.par_chunks(SHARED_OPS).all(check) } else { check(slots) };
    if !(is_scope(ir, root) && are_declared()) {
        ir.walk(root).skip_isolated().skip(1).try_for_each(|op| declared::verify(ir, op))?;
    }
    let mut sweep = Sweep::new(ir, unit);
    sweep.op(root)?;
    let isolated = if deep { ir.isolated_children(root) } else { Vec::new() };
    Diagnostic::collect(
        isolated.par_iter().map(|&op| verify_scope(ir, op, true)).collect::<Vec<_>>(),
    )?;
    if ir.has_trait(root, Trait::SymbolTable) {
        verify_symbol_table(ir, root)?;
    }
    sweep.undominated.map_or(Ok(()), |(op, index)| Err(dominance_error(ir, op, index)))
}

#[inline]
fn matches_declaration(ir: &Ir, unit: &Unit, data: &OpData, memo: &mut Memo) -> bool {
    let op = Op { unit: unit.id, key: data.key };
    if memo.is_valid(unit, data) {
        let has_place =
            data.name.has_trait(Trait::Terminator) || !data.name.def().parents.is_empty();
        return (!has_place || declared::placement(ir, op).is_ok())
            && (data.control.is_none() || declared::regions(ir, op).is_ok());
    }
    declared::verify(ir, op).map(|()| memo.note_valid(unit, data)).is_ok()
}

fn is_scope(ir: &Ir, op: Op) -> bool {
    ir.has_trait(op, Trait::Isolated) && !ir.regions(op).is_empty()
}

/// One of the blocks around the op being checked.
struct Level {
    block: BlockKey,
    /// The entry of its region.
    entry: BlockKey,
    /// That of the op in it which is, or holds, the one being checked.
    order: u64,
}

struct Sweep<'a> {
    ir: &'a Ir,
    unit: &'a Unit,
    path: Vec<Level>,
    dominance: Dominance,
    /// The first operand out of reach. As in MLIR, any other fault is reported ahead of it.
    undominated: Option<(Op, usize)>,
}

impl<'a> Sweep<'a> {
    fn new(ir: &'a Ir, unit: &'a Unit) -> Sweep<'a> {
        Sweep { ir, unit, path: Vec::new(), dominance: Dominance::new(), undominated: None }
    }

    fn op(&mut self, op: Op) -> Result {
        let ir = self.ir;
        let name = self.ir.name(op);
        if name.has_trait(Trait::Symbol) {
            verify_symbol(ir, op)?;
            if let Some(function) = ir.interface::<dyn Function>(op) {
                verify_function(op, &*function, ir)?;
            }
        }
        if name.has_trait(Trait::SymbolTable)
            && let Some(spec) = ir.layout_spec(op)
        {
            spec.verify().map_err(|why| Diagnostic::error(ir.loc(op), why))?;
        }
        if let Some(verify) = name.def().verify {
            verify(op, ir)?;
        }
        ir.verify_inferred_results(op)?;
        if ir.data(op).control.is_none() {
            return Ok(());
        }
        flow::verify_successors(ir, op)?;
        for &region in ir.regions(op) {
            self.region(op, region)?;
        }
        if name.has_trait(Trait::SymbolTable) && !is_scope(ir, op) {
            verify_symbol_table(ir, op)?;
        }
        flow::verify_regions(ir, op)
    }

    fn region(&mut self, owner: Op, region: Region) -> Result {
        let ir = self.ir;
        let Some(entry) = ir.entry_block(region) else { return Ok(()) };
        if ir.block_uses(entry).next().is_some() {
            return Err(Diagnostic::error(
                ir.loc(owner),
                "entry block of region may not have predecessors",
            ));
        }
        let needs_terminator =
            ir.only_block(region).is_none() || !ir.name(owner).may_have_trait(Trait::NoTerminator);
        if !self.path.is_empty() || !self.unit.is_large() {
            return self.blocks(owner, region, ir.blocks(region), needs_terminator);
        }
        // Each share needs a dominator tree of its own, so there are no more than threads.
        let (unit, blocks) = (self.unit, Vec::from_iter(ir.blocks(region)));
        let shares = blocks.par_chunks(blocks.len().div_ceil(rayon::current_num_threads()));
        let check = |share: &[Block]| {
            let mut sweep = Sweep::new(ir, unit);
            sweep
                .blocks(owner, region, share.iter().copied(), needs_terminator)
                .map(|()| sweep.undominated)
        };
        for undominated in shares.map(check).collect::<Vec<_>>() {
            self.undominated = self.undominated.or(undominated?);
        }
        Ok(())
    }

    fn blocks(
        &mut self,
        owner: Op,
        region: Region,
        blocks: impl Iterator<Item = Block>,
        needs_terminator: bool,
    ) -> Result {
        let ir = self.ir;
        let entry = ir.entry_block(region).expect("it has blocks");
        for block in blocks {
            let reachable = block == entry || self.dominance.tree(ir, region).is_reachable(block);
            let depth = self.path.len();
            self.path.push(Level { block: block.key, entry: entry.key, order: 0 });
            for op in ir.ops(block) {
                let data = &self.unit.ops[op.key];
                self.path[depth].order = data.order;
                if !self
                    .unit
                    .operands
                    .get(data.operands)
                    .iter()
                    .all(|slot| self.is_plainly_above(slot.target))
                {
                    self.operands(op, reachable);
                }
                let has_rules = data.control.is_some()
                    || data.name.def().verify.is_some()
                    || data.name.def().infer.is_some()
                    || data.name.has_trait(Trait::Symbol);
                if has_rules && !is_scope(ir, op) {
                    self.op(op)?;
                }
            }
            self.path.pop();
            if needs_terminator && ir.terminator(block).is_none() {
                return Err(missing_terminator(ir, owner, block));
            }
        }
        Ok(())
    }

    /// Whether a value is defined earlier in a block around the op, or in the entry before one.
    #[inline]
    fn is_plainly_above(&self, value: u32) -> bool {
        let (block, order) = match self.unit.values[value as usize].origin {
            Origin::Result(key) => (self.unit.ops[key].block, self.unit.ops[key].order),
            Origin::Argument(block, _) => (Some(block), 0),
            Origin::Forward | Origin::Erased => return false,
        };
        let is_above = |level: &Level| {
            if block == Some(level.block) {
                order < level.order
            } else {
                block == Some(level.entry)
            }
        };
        self.path.iter().rev().any(is_above)
    }

    fn operands(&mut self, op: Op, reachable: bool) {
        let ir = self.ir;
        // In unreachable code order means nothing, but a value must still be in scope.
        let is_visible = |value| {
            if reachable {
                self.dominance.is_available(ir, value, op)
            } else {
                ir.value_region(value).is_some_and(|region| ir.ancestor_in(region, op).is_some())
            }
        };
        if self.undominated.is_none() {
            self.undominated =
                ir.operands(op).position(|value| !is_visible(value)).map(|index| (op, index));
        }
    }
}

fn missing_terminator(ir: &Ir, owner: Op, block: Block) -> Diagnostic {
    match ir.last_op(block) {
        Some(last) => Diagnostic::error(
            ir.loc(last),
            format_args!("block with no terminator, has '{}' last", ir.name(last)),
        ),
        None => Diagnostic::error(ir.loc(owner), "empty block: expect at least a terminator"),
    }
}

fn dominance_error(ir: &Ir, op: Op, index: usize) -> Diagnostic {
    let value = ir.operand(op, index);
    let home = ir.value_region(value);
    let here = ir.parent_region(op);
    let holds = |outer: Option<Region>, inner: Option<Region>| {
        outer
            .zip(inner)
            .is_some_and(|(outer, inner)| ir.ancestor_in(outer, ir.region_owner(inner)).is_some())
    };
    let relation = if ir.value_block(value) == ir.parent_block(op) {
        "in the same block"
    } else if home == here {
        "in the same region"
    } else if holds(home, here) {
        "in a parent region"
    } else if holds(here, home) {
        "in a child region"
    } else {
        "neither in a parent nor in a child region"
    };
    let error =
        Diagnostic::error(ir.loc(op), format_args!("operand #{index} does not dominate this use"));
    match ir.definition(value) {
        Definition::Result(source, _) => {
            error.note(ir.loc(source), format_args!("operand defined here (op {relation})"))
        }
        Definition::Argument(block, _) => {
            let number = ir.blocks(ir.block_region(block)).take_while(|&it| it != block).count();
            let loc = ir.first_op(block).map_or(crate::Loc::UNKNOWN, |first| ir.loc(first));
            error.note(
                loc,
                format_args!("operand defined as a block argument (block #{number} {relation})"),
            )
        }
    }
}

fn verify_symbol(ir: &Ir, op: Op) -> Result {
    if ir.symbol_name(op).is_none() {
        return Ok(());
    }
    if let Some(visibility) = ir.attr(op, "sym_visibility") {
        ensure!(
            ir,
            op,
            visibility
                .as_string()
                .is_some_and(|it| it == "public" || it == "private" || it == "nested"),
            "visibility expected to be one of [\"public\", \"private\", \"nested\"], but got {visibility}"
        );
    }
    let in_table =
        ir.parent_op(op).is_none_or(|parent| ir.name(parent).may_have_trait(Trait::SymbolTable));
    ensure!(ir, op, in_table, "symbol's parent must have the SymbolTable trait");
    Ok(())
}

fn verify_symbol_table(ir: &Ir, table: Op) -> Result {
    let mut seen = FxHashMap::default();
    let blocks = ir.regions(table).iter().flat_map(|&region| ir.blocks(region));
    for op in blocks.flat_map(|block| ir.ops(block)) {
        let Some(name) = ir.symbol_name(op) else { continue };
        if let Some(first) = seen.insert(name, op) {
            let error = Diagnostic::error(
                ir.loc(op),
                format_args!("redefinition of symbol named '{name}'"),
            );
            return Err(error.note(ir.loc(first), "see existing symbol definition here"));
        }
    }
    Ok(())
}
