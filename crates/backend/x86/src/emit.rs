//! Lays a function out as bytes, once it has its registers.
//!
//! From high addresses to low, a frame has the saved registers, the function's own buffers, the spills, and the
//! arguments of its calls. A jump back to a loop's short test is replaced by a copy of that, so each iteration
//! takes one branch.

use regalloc2::{Allocation, Block, Edit, Function as _, InstOrEdit, Output};

use crate::encode::{Address, Base, Instruction, RBP, RSP, Rm};
use crate::machine::{CALLEE_SAVED, Condition, Function, GENERAL, Kind, MASK, Step};
use crate::{Code, Reference};

/// The most steps and moves in a test that is copied.
const MAX_COPIED_STEPS: usize = 6;
const LOOP_ALIGNMENT: usize = 32;
const POOL_ALIGNMENT: usize = 64;
const VZEROUPPER: [u8; 3] = [0xC5, 0xF8, 0x77];
/// Instructions that do nothing, of one to eight bytes.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0],
    &[0x0F, 0x1F, 0x40, 0],
    &[0x0F, 0x1F, 0x44, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
    &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
    &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
];

struct Emitter<'a> {
    function: &'a Function,
    allocation: &'a Output,
    code: Code,
    starts: Vec<Option<usize>>,
    /// The places of distances that are not yet known, and where they lead.
    forward_jumps: Vec<(usize, Block)>,
    pool_uses: Vec<usize>,
    /// How far the spills and the buffers lie above the stack pointer.
    spills: usize,
    frame: usize,
}

pub(crate) fn function(function: &Function, allocation: &Output) -> Code {
    let alignment = function.frame_alignment.max(if allocation.num_spillslots > 0 {
        function.vector_bytes.into()
    } else {
        16
    });
    let spills = function.outgoing_bytes.next_multiple_of(alignment);
    let mut it = Emitter {
        function,
        allocation,
        code: Code::default(),
        starts: vec![None; function.blocks.len()],
        forward_jumps: Vec::new(),
        pool_uses: Vec::new(),
        spills,
        frame: (spills + 8 * allocation.num_spillslots).next_multiple_of(alignment),
    };
    it.prologue(alignment);
    let order = Vec::from_iter(
        (0..function.blocks.len()).map(Block::new).filter(|&block| it.target(block) == block),
    );
    for (position, &block) in order.iter().enumerate() {
        if position > 0 && it.begins_inner_loop(order[position - 1], block) {
            it.align_with_nops();
        }
        it.starts[block.index()] = Some(it.code.bytes.len());
        it.block(block, order.get(position + 1).copied());
    }
    it.finish()
}

impl Emitter<'_> {
    fn length(&self, block: Block) -> usize {
        self.allocation
            .block_insts_and_edits(self.function, block)
            .take(MAX_COPIED_STEPS + 1)
            .count()
    }

    fn last_step(&self, block: Block) -> &Kind {
        &self.function.steps[self.function.blocks[block.index()].steps.end - 1].kind
    }

    /// Where control really goes, past any blocks that only jump.
    fn target(&self, start: Block) -> Block {
        let mut block = start;
        for _ in 0..8 {
            if self.length(block) > 1 || !matches!(self.last_step(block), Kind::Jump(_)) {
                return block;
            }
            block = self.function.block_succs(block)[0];
        }
        start
    }

    /// Whether a block is all the body of a loop whose test comes just before it.
    fn begins_inner_loop(&self, before: Block, block: Block) -> bool {
        matches!(self.last_step(before), Kind::Branch(_))
            && self.function.block_succs(block) == [before]
    }

    fn align_with_nops(&mut self) {
        while let missing @ 1.. = self.code.bytes.len().wrapping_neg() % LOOP_ALIGNMENT {
            self.code.bytes.extend(NOPS[missing.min(NOPS.len()) - 1]);
        }
    }

    fn plain(&mut self, instruction: &Instruction<u8>) {
        self.pool_uses.extend(instruction.encode(self.frame as i32, &mut self.code.bytes));
    }

    fn simple(&mut self, name: &str, size: u8, reg: Option<u8>, rm: Rm<u8>, immediate: i32) {
        let form = self.function.level.find(&[name]).expect("every level has it");
        self.plain(&Instruction { immediate, ..Instruction::new(form, size, reg, rm) });
    }

    /// An instruction that has its register in the opcode.
    fn short(&mut self, is_wide: bool, opcode: u8, register: u8) {
        if is_wide || register >= 8 {
            self.code.bytes.push(0x40 | u8::from(is_wide) << 3 | register >> 3);
        }
        self.code.bytes.push(opcode | register & 7);
    }

    fn prologue(&mut self, alignment: usize) {
        self.short(false, 0x50, RBP);
        self.simple("mov", 8, Some(RBP), Rm::Register(RSP), 0);
        let moved = self.allocation.edits.iter().map(|(_, Edit::Move { to, .. })| to);
        let used = self.allocation.allocs.iter().chain(moved).filter_map(|it| it.as_reg());
        let used =
            used.filter(|it| it.class() == GENERAL).fold(0u32, |all, it| all | 1 << it.hw_enc());
        for register in CALLEE_SAVED.into_iter().filter(|it| used >> it & 1 == 1) {
            self.short(false, 0x50, register);
            self.code.saved.push((register, self.code.bytes.len() as u32));
        }
        let pushed = 8 * self.code.saved.len();
        let bytes = (self.frame + self.function.frame_bytes + pushed).next_multiple_of(16) - pushed;
        if bytes > 0 {
            self.simple("sub.i", 8, None, Rm::Register(RSP), bytes as i32);
        }
        if alignment > 16 {
            self.simple("and.i", 8, None, Rm::Register(RSP), -(alignment as i32));
        }
    }

    fn epilogue(&mut self) {
        let saved = Address::new(Base::Register(RBP), -8 * self.code.saved.len() as i32);
        self.simple("lea", 8, Some(RSP), Rm::Memory(saved), 0);
        for index in (0..self.code.saved.len()).rev() {
            self.short(false, 0x58, self.code.saved[index].0);
        }
        self.short(false, 0x58, RBP);
        self.code.bytes.push(0xC3);
    }

    fn block(&mut self, block: Block, next: Option<Block>) {
        let function = self.function;
        for item in self.allocation.block_insts_and_edits(function, block) {
            let inst = match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    self.copy(from, to);
                    continue;
                }
                InstOrEdit::Inst(inst) => inst,
            };
            let step = &function.steps[inst.index()];
            if self.code.positions.last().is_none_or(|it| it.1 != step.origin) {
                self.code.positions.push((self.code.bytes.len() as u32, step.origin));
            }
            let successor = |index: usize| self.target(function.block_succs(block)[index]);
            match step.kind {
                Kind::Jump(_) => self.go_to(successor(0), next),
                Kind::Branch(condition) => {
                    let [yes, no] = [0, 1].map(successor);
                    if Some(yes) == next {
                        self.jump(Some(condition.opposite()), no);
                    } else {
                        self.jump(Some(condition), yes);
                        if Some(no) != next {
                            self.jump(None, no);
                        }
                    }
                }
                _ => self.step(step, self.allocation.inst_allocs(inst)),
            }
        }
    }

    fn go_to(&mut self, block: Block, next: Option<Block>) {
        let is_test = matches!(self.last_step(block), Kind::Branch(_))
            && self.length(block) <= MAX_COPIED_STEPS;
        if is_test && self.starts[block.index()].is_some() {
            self.block(block, next);
        } else if Some(block) != next {
            self.jump(None, block);
        }
    }

    fn jump(&mut self, condition: Option<Condition>, block: Block) {
        let bytes = &mut self.code.bytes;
        let distance =
            self.starts[block.index()].map(|start| start as i64 - (bytes.len() + 2) as i64);
        if let Some(Ok(short)) = distance.map(i8::try_from) {
            bytes.extend([condition.map_or(0xEB, |it| 0x70 | it.0), short as u8]);
            return;
        }
        match condition {
            Some(condition) => bytes.extend([0x0F, 0x80 | condition.0]),
            None => bytes.push(0xE9),
        }
        self.forward_jumps.push((bytes.len(), block));
        bytes.extend([0; 4]);
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let place = |it: Allocation| match it.as_stack() {
            Some(slot) => {
                Rm::Memory(Address::new(Base::Outgoing, (self.spills + 8 * slot.index()) as i32))
            }
            None => Rm::Register(number(it)),
        };
        let register = to.as_reg().or(from.as_reg()).expect("no move is between two slots");
        let ([load, store], size) = match register.class() {
            GENERAL => (["mov", "mov.q"], 8),
            MASK => (["kmovq", "kmovq.store"], 16),
            _ => (["vmovups", "vmovups.store"], self.function.vector_bytes),
        };
        let (name, other) = if to.is_reg() { (load, place(from)) } else { (store, place(to)) };
        self.simple(name, size, Some(register.hw_enc() as u8), other, 0);
    }

    fn refer(&mut self, symbol: xopt_ir::Ident, reference: Reference) {
        self.code.references.push((self.code.bytes.len() as u32, symbol, reference));
        self.code.bytes.extend(&[0; 8][..if reference == Reference::Absolute { 8 } else { 4 }]);
    }

    /// Code that has only SSE is slow while the upper parts of vectors are in use.
    fn leave_wide_vectors(&mut self) {
        if self.function.vector_bytes > 16 {
            self.code.bytes.extend(VZEROUPPER);
        }
    }

    fn step(&mut self, step: &Step, registers: &[Allocation]) {
        let first = || number(registers[0]);
        match step.kind {
            Kind::Plain(instruction) => {
                self.plain(&instruction.map(|it| number(registers[usize::from(it)])))
            }
            Kind::Number(value) if let Ok(small) = u32::try_from(value) => {
                self.short(false, 0xB8, first());
                self.code.bytes.extend(small.to_le_bytes());
            }
            Kind::Number(value) if let Ok(small) = i32::try_from(value) => {
                self.simple("mov.i", 8, None, Rm::Register(first()), small);
            }
            Kind::Number(value) => {
                self.short(true, 0xB8, first());
                self.code.bytes.extend(value.to_le_bytes());
            }
            Kind::Symbol(symbol, reference @ Reference::Absolute) => {
                self.short(true, 0xB8, first());
                self.refer(symbol, reference);
            }
            Kind::Symbol(symbol, reference) => {
                let opcode = if reference == Reference::Got { 0x8B } else { 0x8D };
                self.code.bytes.extend([0x48 | first() >> 3 << 2, opcode, (first() & 7) << 3 | 5]);
                self.refer(symbol, reference);
            }
            Kind::SpreadSign(size) => self.short(size == 8, 0x98, 1),
            Kind::Call(callee) => {
                self.leave_wide_vectors();
                let Some(symbol) = callee else {
                    return self.simple("call", 4, None, Rm::Register(first()), 0);
                };
                self.code.bytes.push(0xE8);
                self.refer(symbol, Reference::Call);
            }
            Kind::Return => {
                self.leave_wide_vectors();
                self.epilogue();
            }
            Kind::Trap => self.code.bytes.extend([0x0F, 0x0B]),
            Kind::Enter | Kind::Jump(_) | Kind::Branch(_) => {}
        }
    }

    fn finish(mut self) -> Code {
        let bytes = &mut self.code.bytes;
        self.code.instruction_bytes = bytes.len();
        if !self.function.pool.is_empty() {
            bytes.resize(bytes.len().next_multiple_of(POOL_ALIGNMENT), 0xCC);
        }
        let pool = bytes.len();
        let jumps = self.forward_jumps.iter().map(|&(place, block)| {
            (
                place,
                self.starts[block.index()]
                    .expect("every target is laid out")
                    .wrapping_sub(place + 4),
            )
        });
        for (place, amount) in jumps.chain(self.pool_uses.iter().map(|&place| (place, pool))) {
            let field = bytes[place..].first_chunk_mut().expect("it has four bytes");
            *field = i32::from_le_bytes(*field).wrapping_add(amount as i32).to_le_bytes();
        }
        bytes.extend(&self.function.pool);
        self.code
    }
}

fn number(allocation: Allocation) -> u8 {
    allocation.as_reg().expect("every operand is in a register").hw_enc() as u8
}
