//! A function of instructions on virtual registers, as `regalloc2` wants to see it.

use regalloc2::{
    Block, Inst, InstRange, MachineEnv, Operand, Output, PReg, PRegSet, RegClass, RegallocOptions,
    VReg,
};
use xopt_ir::prelude::{Ident, Op, SmallVec};

use crate::encode::{Instruction, RAX, RBP, RCX, RDX, RSP};
use crate::{Level, Reference};

pub(crate) const GENERAL: RegClass = RegClass::Int;
/// That of floats and vectors.
pub(crate) const VECTOR: RegClass = RegClass::Float;
pub(crate) const MASK: RegClass = RegClass::Vector;

pub(crate) const ARGUMENT_REGISTERS: [u8; 6] = [7, 6, RDX, RCX, 8, 9];
pub(crate) const RESULT_REGISTERS: [u8; 3] = [RAX, RDX, RCX];
pub(crate) const CALLEE_SAVED: [u8; 5] = [3, 12, 13, 14, 15];

/// A test of the flags, by its number in an opcode. Its opposite differs in the lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Condition(pub(crate) u8);

impl Condition {
    const NAMES: [&str; 16] =
        ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];

    pub(crate) fn named(name: &str) -> Condition {
        Condition(
            Condition::NAMES.iter().position(|&it| it == name).expect("it is a condition") as u8
        )
    }

    pub(crate) fn name(self) -> &'static str {
        Condition::NAMES[usize::from(self.0)]
    }

    pub(crate) fn opposite(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}

/// What a step does. Its registers are positions among the step's operands.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Plain(Instruction<u8>),
    /// Sets its operand to a number, and leaves the flags alone.
    Number(i64),
    /// Sets its operand to the address of a symbol.
    Symbol(Ident, Reference),
    /// `cdq` or `cqo`, for a dividend of so many bytes.
    SpreadSign(u8),
    /// Defines the arguments that come in registers.
    Enter,
    /// Of a symbol, or else of its first operand.
    Call(Option<Ident>),
    Return,
    Trap,
    Jump(Vec<VReg>),
    /// To the first successor if the condition holds.
    Branch(Condition),
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) kind: Kind,
    pub(crate) operands: SmallVec<[Operand; 4]>,
    pub(crate) origin: Op,
}

#[derive(Debug, Default)]
pub(crate) struct BasicBlock {
    pub(crate) params: Vec<VReg>,
    pub(crate) steps: std::ops::Range<usize>,
    pub(crate) successors: Vec<Block>,
    pub(crate) predecessors: Vec<Block>,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub(crate) level: Level,
    pub(crate) steps: Vec<Step>,
    pub(crate) blocks: Vec<BasicBlock>,
    pub(crate) register_count: usize,
    /// The bytes in the widest vector that it has in a register.
    pub(crate) vector_bytes: u8,
    pub(crate) frame_bytes: usize,
    pub(crate) frame_alignment: usize,
    pub(crate) outgoing_bytes: usize,
    pub(crate) pool: Vec<u8>,
}

fn registers(class: RegClass, numbers: impl IntoIterator<Item = u8>) -> PRegSet {
    numbers.into_iter().map(|number| PReg::new(number.into(), class)).collect()
}

impl Function {
    /// Those that a call may change. A mask of number 0 would mean none.
    fn volatile_registers(&self) -> [PRegSet; 3] {
        let general = (0..16).filter(|it| ![RSP, RBP].contains(it) && !CALLEE_SAVED.contains(it));
        let (vectors, masks) = if self.level == Level::Avx512 { (32, 8) } else { (16, 1) };
        [registers(GENERAL, general), registers(VECTOR, 0..vectors), registers(MASK, 1..masks)]
    }

    /// `None` if the function is too large. Where assertions are on, the result is checked.
    pub(crate) fn allocate_registers(&self) -> Option<Output> {
        let environment = MachineEnv {
            preferred_regs_by_class: self.volatile_registers(),
            non_preferred_regs_by_class: [
                registers(GENERAL, CALLEE_SAVED),
                PRegSet::empty(),
                PRegSet::empty(),
            ],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        let options =
            RegallocOptions { validate_ssa: cfg!(debug_assertions), ..RegallocOptions::default() };
        let output = regalloc2::run(self, &environment, &options);
        debug_assert!(output.is_ok(), "{:?}", output.as_ref().err());
        let output = output.ok()?;
        // Its time grows with the square of the size.
        if cfg!(debug_assertions) && self.steps.len() <= MAX_CHECKED_STEPS {
            let mut checker = regalloc2::checker::Checker::new(self, &environment);
            checker.prepare(&output);
            checker.run().expect("the allocation keeps the flow of values");
        }
        Some(output)
    }
}

const MAX_CHECKED_STEPS: usize = 1500;

impl regalloc2::Function for Function {
    fn num_insts(&self) -> usize {
        self.steps.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let steps = &self.blocks[block.index()].steps;
        InstRange::new(Inst::new(steps.start), Inst::new(steps.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.steps[inst.index()].kind, Kind::Return | Kind::Trap)
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.steps[inst.index()].kind, Kind::Jump(_) | Kind::Branch(_))
    }

    fn branch_blockparams(&self, _: Block, inst: Inst, _: usize) -> &[VReg] {
        if let Kind::Jump(passed) = &self.steps[inst.index()].kind { passed } else { &[] }
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.steps[inst.index()].operands
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        let step = &self.steps[inst.index()];
        let mut clobbered = PRegSet::empty();
        if let Kind::Call(_) = step.kind {
            self.volatile_registers().into_iter().for_each(|set| clobbered.union_from(set));
            for result in step.operands.iter().filter(|it| it.kind() == regalloc2::OperandKind::Def)
            {
                if let regalloc2::OperandConstraint::FixedReg(register) = result.constraint() {
                    clobbered.remove(register);
                }
            }
        }
        clobbered
    }

    fn num_vregs(&self) -> usize {
        self.register_count
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTOR { usize::from(self.vector_bytes) / 8 } else { 1 }
    }
}
