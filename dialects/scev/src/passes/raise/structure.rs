//! Turns the branches of simple loops and conditionals into `scf.while` and `scf.if`.
//!
//! This is structural analysis by reduction. In post-order, a branch whose arms meet again becomes an
//! `if`, and a branch that leads back to its chain's first block a `while`. Each leaves a plain jump,
//! so the shape around it can be reduced next.

use rustc_hash::FxHashMap;
use xopt_analysis::post_order;
use xopt_arith::{AddI, Builder, CmpI, Constant, IntPredicate, Select, SubI};
use xopt_cf::{Br, CondBr};
use xopt_ir::prelude::*;
use xopt_scf::{Condition, For, If, While, Yield};

use crate::passes::{defined_in, restricts_operands};

/// Each early exit nests all that follows it, so a long row of them is left as blocks.
const MAX_DEPTH: usize = 24;

/// Whether the regions in a block are nested less than `depth` deep.
fn is_shallow(ir: &Ir, block: Block, depth: usize) -> bool {
    let regions = ir.ops(block).flat_map(|op| ir.regions(op));
    let mut inner = regions.flat_map(|&region| ir.blocks(region));
    depth > 0 && inner.all(|block| is_shallow(ir, block, depth - 1))
}

/// Runs of blocks, each the only way into the next. They are joined only once they are needed as
/// one block, so that no op moves more often than it is deep.
#[derive(Default)]
struct Chains(FxHashMap<Block, Block>);

fn jump(ir: &Ir, block: Block) -> Option<Br> {
    ir.cast(ir.last_op(block)?)
}

/// The block that always follows one, and follows no other.
fn sequel(ir: &Ir, block: Block) -> Option<Block> {
    Some(jump(ir, block)?.dest(ir)).filter(|&next| ir.only_block_use(next).is_some())
}

/// One way on from a conditional branch.
struct Arm {
    /// The chain that only this way runs.
    chain: Option<Block>,
    /// Where it leads, after that.
    to: Block,
}

impl Chains {
    fn end(&mut self, ir: &Ir, start: Block) -> Block {
        let mut end = start;
        while let Some(next) = self.0.get(&end).copied().or_else(|| sequel(ir, end)) {
            end = next;
        }
        if start != end {
            self.0.insert(start, end);
        }
        end
    }

    fn join(&mut self, ir: &mut Ir, start: Block) {
        self.0.remove(&start);
        while let Some((next, jump)) = sequel(ir, start).zip(jump(ir, start)) {
            let passed = jump.operands(ir);
            ir.erase_op(jump);
            ir.inline_block(next, Point::End(start), &passed);
        }
    }

    fn arms(&mut self, ir: &Ir, branch: CondBr) -> [Arm; 2] {
        [branch.true_dest(ir), branch.false_dest(ir)].map(|first| {
            match ir.only_block_use(first).and_then(|_| jump(ir, self.end(ir, first))) {
                Some(jump) => Arm { chain: Some(first), to: jump.dest(ir) },
                None => Arm { chain: None, to: first },
            }
        })
    }

    /// Moves the ops of an arm to the cursor, and gives what it passes on.
    fn adopt(&mut self, ir: &mut Ir, arm: &Arm, passed: &[Value]) -> Values {
        let Some(chain) = arm.chain else { return passed.into() };
        self.join(ir, chain);
        ir.inline_body(chain, ir.cursor(), passed)
    }

    /// Replaces a branch whose two ways meet again.
    fn make_if(&mut self, ir: &mut Ir, block: Block) -> Option<()> {
        let branch: CondBr = ir.cast(ir.last_op(block)?)?;
        let [yes, no] = Some(self.arms(ir, branch)).filter(|[yes, no]| yes.to == no.to)?;
        for chain in [yes.chain, no.chain].into_iter().flatten() {
            self.join(ir, chain);
            if !is_shallow(ir, chain, MAX_DEPTH) {
                return None;
            }
        }
        let condition = branch.condition(ir);
        let passed = [branch.true_operands(ir), branch.false_operands(ir)];
        ir.set_cursor_loc(ir.loc(branch));
        ir.erase_op(branch);
        ir.set_cursor(Point::End(block));
        // Until the arms have moved, this keeps the block where they meet from looking like a sequel.
        let types = ir.types_of(ir.args(yes.to));
        let placeholder = Br::build(ir, yes.to, &[]);
        ir.set_cursor(Point::before(placeholder));
        let op = If::build(ir, condition, &types, |ir| self.adopt(ir, &yes, &passed[0]));
        if no.chain.is_some() || !types.is_empty() {
            op.otherwise(ir, |ir| self.adopt(ir, &no, &passed[1]));
        }
        placeholder.set_operands(ir, &op.results(ir));
        Some(())
    }

    /// Replaces a loop that has one test and runs straight otherwise.
    fn make_while(&mut self, ir: &mut Ir, header: Block) -> Option<()> {
        if ir.only_block_use(header).is_some() {
            return None;
        }
        let branch: CondBr = ir.cast(ir.last_op(self.end(ir, header))?)?;
        let arms = self.arms(ir, branch);
        let stay = arms.iter().position(|arm| arm.to == header)?;
        let own = Vec::from_iter([header].into_iter().chain(arms[stay].chain));
        own.iter().for_each(|&chain| self.join(ir, chain));
        if !own.iter().all(|&chain| is_shallow(ir, chain, MAX_DEPTH)) {
            return None;
        }

        let region = ir.block_region(header);
        let args = Values::from(ir.args(header));
        let block_of =
            |ir: &Ir, user: Op| ir.ancestor_in(region, user).and_then(|it| ir.parent_block(it));
        let escapes =
            |it: Use| block_of(ir, it.op) != Some(header) || it.op == branch.into() && it.index > 0;
        let live: Values = defined_in(ir, header).filter(|&it| ir.uses(it).any(escapes)).collect();

        let first = ir.first_op(header)?;
        let types = ir.types_of(&live);
        ir.focus(branch);
        ir.set_cursor(Point::End(header));
        let op = While::build(ir, &[], &types);
        let before = ir.append_block(ir.region(op, 0), &ir.types_of(&args));
        let after = ir.append_block(ir.region(op, 1), &types);
        // The branch is still in the header, so what it passes on is mapped by hand.
        let mut mappings = [Mapping::new(), Mapping::new()];
        for (index, &value) in live.iter().enumerate() {
            let arg = ir.args(after)[index];
            let result = ir.result(op, index);
            ir.replace_uses_if(value, arg, |ir, it| block_of(ir, it.op) == arms[stay].chain);
            ir.replace_uses_if(value, result, |ir, it| {
                ![Some(header), arms[stay].chain].contains(&block_of(ir, it.op))
            });
            mappings[stay].map_value(value, arg);
            mappings[1 - stay].map_value(value, result);
        }
        let mut passed = [branch.true_operands(ir), branch.false_operands(ir)];
        for (values, mapping) in passed.iter_mut().zip(&mappings) {
            values.iter_mut().for_each(|it| *it = mapping.value(*it));
        }
        Br::build(ir, ir.successor(branch, 1 - stay), &passed[1 - stay]);

        ir.splice_ops(first, branch.into(), Point::End(before));
        ir.set_cursor(Point::End(before));
        let mut goes_on = branch.condition(ir);
        ir.erase_op(branch);
        if stay == 1 {
            goes_on = Builder::new(ir).xor(goes_on, -1);
        }
        Condition::build(ir, goes_on, &live);
        ir.set_cursor(Point::End(after));
        let next = self.adopt(ir, &arms[stay], &passed[stay]);
        Yield::build(ir, &next);
        for (index, &arg) in args.iter().enumerate() {
            ir.replace_all_uses(arg, ir.args(before)[index]);
        }
        op.set_inits(ir, &args);
        restore_for(ir, op);
        Some(())
    }
}

/// Recognizes how an `scf.for` with a long step is lowered: its induction variable stops at the bound rather
/// than wrap, and so is no recurrence.
fn restore_for(ir: &mut Ir, op: While) -> Option<()> {
    let [before, after] = [op.before(ir), op.after(ir)];
    let test = op.condition_op(ir);
    let below = ir.defined_by::<CmpI>(test.condition(ir))?;
    let end = ir.last_op(after)?;
    let args = Values::from(ir.args(before));
    let passed = test.args(ir);
    let upper = below.rhs(ir);
    let own = args.iter().position(|&it| it == below.lhs(ir))?;
    let shown = passed.iter().position(|&it| it == args[own])?;
    let iv = ir.args(after)[shown];
    let next = ir.defined_by::<Select>(ir.operand(end, own))?;
    let sum = ir.defined_by::<AddI>(next.true_value(ir))?;
    let fits = ir.defined_by::<CmpI>(next.condition(ir))?;
    let left = ir.defined_by::<SubI>(fits.rhs(ir))?;
    let step = ir.const_int(sum.rhs(ir))?;
    let is_counted = matches!(below.predicate(ir), IntPredicate::Slt | IntPredicate::Ult)
        && fits.predicate(ir) == IntPredicate::Ult
        && ir.const_int(fits.lhs(ir)).as_ref() == Some(&step)
        && [sum.lhs(ir), left.rhs(ir), left.lhs(ir), next.false_value(ir)]
            == [iv, iv, upper, upper]
        && !step.is_zero()
        && !step.is_negative();
    let is_plain = ir.ops(before).eq([below.into(), test.into()])
        && passed.iter().all(|it| args.contains(it))
        && !ir.is_defined_inside(upper, op)
        && !ir.is_used(ir.result(op, shown))
        && !has_stack_buffers(ir, op);
    if !is_counted || !is_plain {
        return None;
    }

    ir.focus(op);
    let mut inits = op.inits(ir);
    let ty = ir.ty(iv);
    let lower = inits.remove(own);
    let step = Constant::build(ir, Attr::int(ty, &step)).result(ir);
    let pick = |iv: Value, carried: &[Value]| -> Values {
        let all = [&carried[..own], &[iv], &carried[own..]].concat();
        passed.iter().filter_map(|it| Some(all[args.iter().position(|arg| arg == it)?])).collect()
    };
    let new = For::build(ir, lower, upper, step, &inits, |ir, iv, carried| {
        let mut next = ir.inline_body(after, ir.cursor(), &pick(iv, carried));
        next.remove(own);
        next
    });
    new.set_is_unsigned(ir, below.predicate(ir) == IntPredicate::Ult);
    ir.replace_op(op, pick(upper, &new.results(ir)));
    Some(())
}

/// Whether a loop makes stack buffers, whose lives a counted loop would end sooner.
pub(super) fn has_stack_buffers(ir: &Ir, op: While) -> bool {
    ir.walk(op).any(|it| ir.is::<xopt_memref::Alloca>(it))
}

/// Structures what it can of a region.
pub(super) fn structure(ir: &mut Ir, region: Region) {
    // The symbols of an affine op would no longer be at the top of their scope.
    let has_affine =
        |block| ir.ops(block).flat_map(|op| ir.walk(op)).any(|op| restricts_operands(ir, op));
    let order = post_order(ir, region);
    if order.len() != ir.blocks(region).count() || ir.blocks(region).skip(1).any(has_affine) {
        return;
    }
    let mut chains = Chains::default();
    let revision = ir.revision();
    for &block in &order {
        if ir.contains_block(block) {
            chains.make_if(ir, block);
            chains.make_while(ir, block);
        }
    }
    if ir.revision() != revision {
        for &block in order.iter().rev() {
            if ir.contains_block(block) {
                chains.join(ir, block);
            }
        }
    }
}
