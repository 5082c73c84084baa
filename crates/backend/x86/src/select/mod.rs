//! Instruction selection, from the last op to the first.
//!
//! An op gets code only if it has an effect, or if a later one has asked for its result in a register. So a user
//! that folds a load, a comparison or a part of an address into itself makes that op vanish.
//!
//! An integer of under 64 bits has anything in the rest of its register, but an `i1` is 0 or 1. A vector of under
//! 16 bytes is the low part of a register.

mod calls;
mod elementwise;
mod integers;
mod lanes;
mod loops;
mod masks;
mod memory;
mod shuffles;
mod steps;

use std::collections::BTreeSet;

use regalloc2::{RegClass, VReg};
use rustc_hash::FxHashMap;
use xopt_ir::DominatorTree;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, DataLayout, Func};

pub use elementwise::has_vector_instruction;

use crate::machine::{BasicBlock, Function, GENERAL, Kind, MASK, Step, VECTOR};
use crate::{Level, Reference};

/// What the op at hand needs is not here.
struct Uncovered;

type Covered<T = VReg> = Result<T, Uncovered>;

/// A block of steps, which leads to blocks of the IR or to ways there.
#[derive(Default)]
struct Draft {
    params: Vec<VReg>,
    steps: Vec<Step>,
    successors: Vec<Label>,
}

/// In the order of the layout. A way forward lies just before its end, and a way back just after its start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Before { from: usize, index: usize },
    Block,
    After { index: usize },
}

/// The position of a block of the IR, and that block or a way beside it.
type Label = (usize, Side);

struct Selector<'a> {
    ir: &'a Ir,
    func: Func,
    level: Level,
    layout: DataLayout,
    reach: &'a dyn Fn(Ident) -> Reference,
    /// The position of each block, and how many loops it is in.
    places: FxHashMap<Block, (usize, usize)>,
    /// For each op, a number that changes from block to block and after anything that may write.
    epochs: FxHashMap<Op, usize>,
    /// The values that are wanted in a register, and the fields of structs.
    wanted: FxHashMap<(Value, usize), VReg>,
    /// For each register, another that has turned out to be the same.
    same: Vec<Option<VReg>>,
    /// Where each stack buffer is in the frame.
    buffers: FxHashMap<Value, i32>,
    constants: FxHashMap<Vec<u8>, i32>,
    short_loops: loops::ShortLoops,
    /// Where the results go, if that is in memory.
    result_address: Option<VReg>,
    op: Op,
    /// Those for the op at hand.
    steps: Vec<Step>,
    drafts: Vec<(Label, Draft)>,
    function: Function,
}

pub(crate) fn function(
    ir: &Ir,
    func: Func,
    level: Level,
    reach: &dyn Fn(Ident) -> Reference,
) -> Result<Function, Op> {
    let tree = DominatorTree::new(ir, func.body(ir));
    let blocks = layout(ir, func.body(ir));
    let mut it = Selector {
        ir,
        func,
        level,
        layout: DataLayout::at(ir, func),
        reach,
        places: places(ir, &blocks),
        epochs: FxHashMap::default(),
        wanted: FxHashMap::default(),
        same: Vec::new(),
        buffers: FxHashMap::default(),
        constants: FxHashMap::default(),
        short_loops: loops::ShortLoops::new(ir, &tree),
        result_address: None,
        op: func.into(),
        steps: Vec::new(),
        drafts: Vec::new(),
        function: Function {
            level,
            steps: Vec::new(),
            blocks: Vec::new(),
            register_count: 0,
            vector_bytes: 16,
            frame_bytes: 0,
            frame_alignment: 16,
            outgoing_bytes: 0,
            pool: Vec::new(),
        },
    };
    let mut epoch = 0;
    for op in blocks.iter().flat_map(|&block| ir.ops(block)) {
        it.epochs.insert(op, epoch);
        epoch += usize::from(has_effect(ir, op));
        it.survey(op).map_err(|Uncovered| op)?;
    }
    for block in tree.blocks().rev() {
        it.block(block).map_err(|Uncovered| it.op)?;
    }
    Ok(it.finish())
}

/// The blocks that can be reached, in their own order but each after a way to it, as the allocator's checker needs.
fn layout(ir: &Ir, body: Region) -> Vec<Block> {
    let all = Vec::from_iter(ir.blocks(body));
    let mut unreached: FxHashMap<Block, usize> = all.iter().copied().zip(0..).skip(1).collect();
    let mut ready = BTreeSet::from([0]);
    let mut blocks = Vec::new();
    while let Some(position) = ready.pop_first() {
        blocks.push(all[position]);
        let successors = ir.terminator(all[position]).into_iter().flat_map(|it| ir.successors(it));
        ready.extend(successors.filter_map(|block| unreached.remove(&block)));
    }
    blocks
}

/// A branch back makes a loop of all the blocks in between.
fn places(ir: &Ir, blocks: &[Block]) -> FxHashMap<Block, (usize, usize)> {
    let positions: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    let mut changes = vec![0isize; blocks.len() + 1];
    for (position, &block) in blocks.iter().enumerate() {
        let latch = ir.predecessors(block).filter_map(|it| positions.get(&it)).max();
        if let Some(&latch) = latch.filter(|&&it| it >= position) {
            changes[position] += 1;
            changes[latch + 1] -= 1;
        }
    }
    let mut depth = 0usize;
    let place = |(position, &block): (usize, &Block)| {
        depth = depth.saturating_add_signed(changes[position]);
        (block, (position, depth))
    };
    blocks.iter().enumerate().map(place).collect()
}

fn has_effect(ir: &Ir, op: Op) -> bool {
    match ir.cast::<llvm::Load>(op) {
        Some(load) => !load.is_plain(ir),
        None => ir.results(op).len() == 0 || ir.operator(op).is_none() && !ir.is_pure(op),
    }
}

/// The bytes of a number, a pointer or a vector.
fn bytes(ty: Type) -> usize {
    lane_bytes(ty) * ty.lane_count()
}

fn lane_bytes(ty: Type) -> usize {
    ty.lane().number_bytes().unwrap_or(8)
}

/// The size of an instruction for vectors of so many bytes.
fn vector_size(bytes: usize) -> u8 {
    bytes.max(16) as u8
}

/// The letter by which instructions name integers of so many bytes.
fn letter(bytes: usize) -> &'static str {
    ["b", "w", "d", "q"][bytes.ilog2() as usize]
}

fn is_mask(ty: Type) -> bool {
    ty.is_vector() && ty.element() == Type::I1
}

impl Selector<'_> {
    fn class(&self, ty: Type) -> Covered<RegClass> {
        let lane = ty.lane();
        let is_float = lane == Type::F32 || lane == Type::F64;
        let is_int = lane.is_int() && matches!(lane.width(), Some(1 | 8 | 16 | 32 | 64));
        match (ty.is_vector(), is_float) {
            _ if ty == llvm::ptr() => Ok(GENERAL),
            _ if !is_float && !is_int || ty.is_scalable() || !self.level.holds(ty) => {
                Err(Uncovered)
            }
            (false, false) => Ok(GENERAL),
            _ if is_mask(ty) && self.level == Level::Avx512 => Ok(MASK),
            _ => Ok(VECTOR),
        }
    }

    /// Checks the types of an op, and makes room for it if it is a stack buffer.
    fn survey(&mut self, op: Op) -> Covered<()> {
        let ir = self.ir;
        for ty in ir.operands(op).chain(ir.results(op)).map(|it| ir.ty(it)) {
            calls::fields(ty).into_iter().try_for_each(|field| self.class(field).map(drop))?;
        }
        ir.cast(op).map_or(Ok(()), |alloca| self.stack_buffer(alloca))
    }

    fn block(&mut self, block: Block) -> Covered<()> {
        let ir = self.ir;
        let mut draft = Draft::default();
        for op in Vec::from_iter(ir.ops(block)).into_iter().rev() {
            self.op = op;
            if ir.has_trait(op, Trait::Terminator) {
                draft.successors = self.terminator(op)?;
                draft.steps.extend(self.steps.drain(..).rev());
                self.load_hoisted(block)?;
            } else {
                self.inner_op(op)?;
            }
            draft.steps.extend(self.steps.drain(..).rev());
        }
        if ir.is_entry(block) {
            self.op = self.func.into();
            self.enter(block)?;
            draft.steps.extend(self.steps.drain(..).rev());
        } else {
            draft.params =
                ir.args(block).iter().map(|&arg| self.register(arg)).collect::<Covered<_>>()?;
        }
        draft.steps.reverse();
        self.drafts.push(((self.places[&block].0, Side::Block), draft));
        Ok(())
    }

    fn inner_op(&mut self, op: Op) -> Covered<()> {
        let ir = self.ir;
        if let Some(call) = ir.cast(op) {
            return self.call(call);
        }
        let Some(result) = ir.results(op).next() else { return self.store_or_hint(op) };
        let wanted = self.wanted.get(&(result, 0)).copied();
        if wanted.is_none() && (!has_effect(ir, op) || self.buffers.contains_key(&result)) {
            return Ok(());
        }
        let register = self.value_of(op)?;
        if let Some(wanted) = wanted {
            self.same[wanted.vreg()] = Some(register);
        }
        Ok(())
    }

    fn value_of(&mut self, op: Op) -> Covered {
        let ir = self.ir;
        let to = ir.ty(ir.result(op, 0));
        if let Some(operator) = ir
            .operator(op)
            .or(ir.cast::<llvm::ICmp>(op).map(|it| Operator::Compare(it.predicate(ir))))
        {
            let is_integer = |value: Value| self.class(ir.ty(value)).is_ok_and(|it| it == GENERAL);
            return match operator {
                Operator::Bitcast => self.bitcast(ir.operand(op, 0), to),
                _ if ir.operands(op).chain(ir.results(op)).all(is_integer) => {
                    self.on_integers(op, operator)
                }
                _ => self.elementwise(op, operator),
            };
        }
        match ir.name(op).as_str() {
            "llvm.bitcast" => self.bitcast(ir.operand(op, 0), to),
            "llvm.inttoptr" | "llvm.ptrtoint" => {
                self.resized(ir.operand(op, 0), to, Sign::Unsigned)
            }
            "llvm.select" if to == llvm::ptr() => self.on_integers(op, Operator::Select),
            "llvm.extractvalue" => self.field(
                ir.operand(op, 0),
                ir.cast::<llvm::ExtractValue>(op).ok_or(Uncovered)?.position(ir)[0] as usize,
            ),
            "llvm.extractelement" => self.extract(op),
            "llvm.insertelement" => self.insert(op),
            "llvm.shufflevector" => self.shuffle_op(OpKind::from_op_unchecked(op)),
            _ => self.load_or_address(op),
        }
    }

    fn terminator(&mut self, op: Op) -> Covered<Vec<Label>> {
        let ir = self.ir;
        let from = self.places[&ir.parent_block(op).expect("it ends one")].0;
        let mut labels =
            Vec::from_iter(ir.successors(op).map(|block| (self.places[&block].0, Side::Block)));
        if ir.is::<llvm::Br>(op) {
            self.jump(op, 0)?;
        } else if let Some(branch) = ir.cast::<llvm::CondBr>(op) {
            // Each way gets a block, in which values can be moved.
            for (index, label) in labels.iter_mut().enumerate() {
                self.jump(op, index)?;
                let draft = Draft {
                    params: Vec::new(),
                    steps: std::mem::take(&mut self.steps),
                    successors: vec![*label],
                };
                let target = ir.successor(op, index);
                if !ir.args(target).is_empty() || ir.only_block_use(target).is_none() {
                    *label = if label.0 > from {
                        (label.0, Side::Before { from, index })
                    } else {
                        (from, Side::After { index })
                    };
                    self.drafts.push((*label, draft));
                }
            }
            let condition = self.condition(branch.condition(ir))?;
            self.push(Kind::Branch(condition), []);
        } else if let Some(leave) = ir.cast::<llvm::Return>(op) {
            self.leave(leave.value(ir))?;
        } else if ir.is::<llvm::Unreachable>(op) {
            self.push(Kind::Trap, []);
        } else {
            return Err(Uncovered);
        }
        Ok(labels)
    }

    fn jump(&mut self, op: Op, successor: usize) -> Covered<()> {
        let passed = self.ir.successor_operands(op, successor).ok_or(Uncovered)?;
        let registers =
            passed.into_iter().map(|value| self.register(value)).collect::<Covered<_>>()?;
        self.push(Kind::Jump(registers), []);
        Ok(())
    }

    fn finish(mut self) -> Function {
        self.drafts.sort_by_key(|draft| draft.0);
        let labels = Vec::from_iter(self.drafts.iter().map(|draft| draft.0));
        let number =
            |label| regalloc2::Block::new(labels.binary_search(label).expect("it has a draft"));
        let resolve = |mut register: VReg| {
            while let Some(other) = self.same[register.vreg()] {
                register = other;
            }
            register
        };
        let function = &mut self.function;
        function.blocks.resize_with(labels.len(), BasicBlock::default);
        for (index, (_, draft)) in self.drafts.iter_mut().enumerate() {
            let start = function.steps.len();
            for mut step in draft.steps.drain(..) {
                for it in &mut step.operands {
                    *it = regalloc2::Operand::new(
                        resolve(it.vreg()),
                        it.constraint(),
                        it.kind(),
                        it.pos(),
                    );
                }
                if let Kind::Jump(passed) = &mut step.kind {
                    passed.iter_mut().for_each(|it| *it = resolve(*it));
                }
                function.steps.push(step);
            }
            let successors = Vec::from_iter(draft.successors.iter().map(number));
            for successor in &successors {
                function.blocks[successor.index()].predecessors.push(regalloc2::Block::new(index));
            }
            let block = &mut function.blocks[index];
            block.params = std::mem::take(&mut draft.params);
            block.steps = start..function.steps.len();
            block.successors = successors;
        }
        function.register_count = self.same.len();
        self.function
    }
}
