//! Adds steps, and gets values into the registers or the memory that an instruction takes.

use regalloc2::{Operand, RegClass, VReg};
use xopt_ir::prelude::{Scalar, Sign, SmallVec, Value};
use xopt_llvm_dialect::Initializer;

use super::{Covered, Selector, Uncovered, bytes, is_mask, lane_bytes, letter, vector_size};
use crate::encode::{Address, Base, Instruction, Rm};
use crate::machine::{GENERAL, Kind, MASK, Step, VECTOR};
use crate::table::{Encoding, Form};

/// An operand of an instruction.
#[derive(Clone, Copy)]
pub(super) enum Input {
    Value(Value),
    /// A value of which the instruction could also read one lane for all.
    Lanes(Value),
    Given(Rm<VReg>),
}

impl From<Value> for Input {
    fn from(value: Value) -> Input {
        Input::Value(value)
    }
}

impl From<VReg> for Input {
    fn from(register: VReg) -> Input {
        Input::Given(Rm::Register(register))
    }
}

impl From<Address<VReg>> for Input {
    fn from(address: Address<VReg>) -> Input {
        Input::Given(Rm::Memory(address))
    }
}

/// An instruction by the parts of its name, its size, and its immediate.
#[derive(Clone, Copy)]
pub(super) struct Named<'a> {
    name: &'a [&'a str],
    size: u8,
    immediate: i32,
    mask: Option<VReg>,
    zeroes: bool,
}

pub(super) fn named<'a>(name: &'a [&'a str], size: u8) -> Named<'a> {
    Named { name, size, immediate: 0, mask: None, zeroes: false }
}

impl Named<'_> {
    pub(super) fn with(self, immediate: i32) -> Self {
        Named { immediate, ..self }
    }

    pub(super) fn masked(self, mask: VReg, zeroes: bool) -> Self {
        Named { mask: Some(mask), zeroes, ..self }
    }
}

impl Selector<'_> {
    pub(super) fn fresh(&mut self, class: RegClass) -> VReg {
        self.same.push(None);
        VReg::new((self.same.len() - 1).min(VReg::MAX - 1), class)
    }

    pub(super) fn push(&mut self, kind: Kind, operands: impl IntoIterator<Item = Operand>) {
        self.steps.push(Step { kind, operands: operands.into_iter().collect(), origin: self.op });
    }

    /// Adds an instruction. `result` is what it defines, perhaps in the register of `old`.
    pub(super) fn instruction(
        &mut self,
        named: Named,
        result: Option<VReg>,
        old: Option<VReg>,
        inputs: &[Input],
        mut operands: SmallVec<[Operand; 4]>,
    ) -> Covered<()> {
        let form = self
            .level
            .find(named.name)
            .filter(|_| self.same.len() < VReg::MAX - 64)
            .ok_or(Uncovered)?;
        let mut new =
            Instruction::new(form, named.size, None, Rm::Memory(Address::new(Base::Pool, 0)));
        (new.immediate, new.mask, new.zeroes) = (named.immediate, named.mask, named.zeroes);
        let all = result.map(Input::from).into_iter().chain(inputs.iter().copied());
        for (place, input) in form.places.bytes().zip(all) {
            match place {
                b'm' => new.rm = self.register_or_memory(input, form, named.size)?,
                b'r' => new.reg = Some(self.input_register(input)?),
                _ => new.vvvv = Some(self.input_register(input)?),
            }
        }
        if form.classes.contains('x') {
            self.function.vector_bytes = self.function.vector_bytes.max(named.size);
        }
        let tied = operands.len();
        operands.extend(old.map(Operand::reg_use));
        let new = new.map(|register| {
            let operand = match old {
                _ if Some(register) != result => Operand::reg_use(register),
                Some(_) => Operand::reg_reuse_def(register, tied),
                None => Operand::reg_def(register),
            };
            let known = operands
                .iter()
                .skip(tied + usize::from(old.is_some()))
                .rposition(|&it| it == operand);
            known.map_or_else(
                || {
                    operands.push(operand);
                    operands.len() as u8 - 1
                },
                |position| (position + tied + usize::from(old.is_some())) as u8,
            )
        });
        self.push(Kind::Plain(new), operands);
        Ok(())
    }

    fn result_for(&mut self, named: Named) -> Covered {
        let class = match self.level.find(named.name).ok_or(Uncovered)?.classes.as_bytes()[0] {
            b'g' => GENERAL,
            b'k' => MASK,
            _ => VECTOR,
        };
        Ok(self.fresh(class))
    }

    /// Adds an instruction that writes its first operand, and gives that.
    pub(super) fn compute(&mut self, named: Named, inputs: &[Input]) -> Covered {
        let result = self.result_for(named)?;
        self.instruction(named, Some(result), None, inputs, SmallVec::new()).map(|()| result)
    }

    /// As [`Selector::compute`], for one that also reads its first operand.
    pub(super) fn update(
        &mut self,
        named: Named,
        old: impl Into<Input>,
        inputs: &[Input],
    ) -> Covered {
        let old = self.input_register(old.into())?;
        let result = self.result_for(named)?;
        self.instruction(named, Some(result), Some(old), inputs, SmallVec::new()).map(|()| result)
    }

    /// Adds an instruction that writes no register.
    pub(super) fn effect(&mut self, named: Named, inputs: &[Input]) -> Covered<()> {
        self.instruction(named, None, None, inputs, SmallVec::new())
    }

    pub(super) fn input_register(&mut self, input: Input) -> Covered {
        match input {
            Input::Value(value) | Input::Lanes(value) => self.register(value),
            Input::Given(Rm::Register(register)) => Ok(register),
            Input::Given(_) => Err(Uncovered),
        }
    }

    fn register_or_memory(&mut self, input: Input, form: &Form, size: u8) -> Covered<Rm<VReg>> {
        let value = match input {
            Input::Given(given) => return Ok(given),
            Input::Value(value) | Input::Lanes(value) => value,
        };
        let ty = self.ir.ty(value);
        let lane = lane_bytes(ty);
        if ty.is_vector() && self.ir.constant(value).is_some() && self.can_hoist() {
            return self.register(value).map(Rm::Register);
        }
        if matches!(input, Input::Lanes(_))
            && form.encoding == Encoding::Evex
            && ty.is_vector()
            && lane >= 4
        {
            if let Some(constant) = self.constant_bytes(value).filter(|it| is_repeated(it, lane)) {
                return Ok(Rm::Broadcast(self.pooled(&constant[..lane]), lane as u8));
            }
            if let Some(load) = self.broadcast_load(value) {
                return Ok(Rm::Broadcast(self.address(load)?, lane as u8));
            }
        }
        let read = if form.classes.contains('x') { form.memory_bytes(size) } else { size };
        let is_exact =
            usize::from(read) == bytes(ty) && !is_mask(ty) && !form.places.starts_with('m');
        match self.constant_bytes(value) {
            Some(constant) if is_exact && self.class(ty)? == VECTOR => {
                Ok(Rm::Memory(self.pooled(&constant)))
            }
            _ if is_exact => self.folded_or_register(value),
            _ => self.register(value).map(Rm::Register),
        }
    }

    /// The address that a value is loaded from, if the op at hand can do that itself, and else its register.
    pub(super) fn folded_or_register(&mut self, value: Value) -> Covered<Rm<VReg>> {
        match self.foldable_load(value) {
            Some(pointer) => self.address(pointer).map(Rm::Memory),
            None => self.register(value).map(Rm::Register),
        }
    }

    /// Whether an instruction is better off with a value as its last operand.
    pub(super) fn is_in_memory(&self, value: Value) -> bool {
        self.ir.constant(value).is_some()
            || self.foldable_load(value).or(self.broadcast_load(value)).is_some()
    }

    /// The register that has a value. Constants and stack addresses are made anew for each use.
    pub(super) fn register(&mut self, value: Value) -> Covered {
        let ty = self.ir.ty(value);
        let class = self.class(ty)?;
        if let Some(&offset) = self.buffers.get(&value) {
            return self.compute(named(&["lea"], 8), &[Address::new(Base::Frame, offset).into()]);
        }
        match self.constant_bytes(value) {
            Some(constant) if is_mask(ty) => self.constant_mask(&constant),
            Some(constant) if class == GENERAL => {
                Ok(self.number(constant.iter().rev().fold(0, |all, &it| all << 8 | i64::from(it))))
            }
            Some(constant) => self.constant_vector(&constant),
            None => Ok(self.wanted_register(value, 0, class)),
        }
    }

    pub(super) fn wanted_register(&mut self, value: Value, field: usize, class: RegClass) -> VReg {
        if let Some(&known) = self.wanted.get(&(value, field)) {
            return known;
        }
        let register = self.fresh(class);
        self.wanted.insert((value, field), register);
        register
    }

    pub(super) fn number(&mut self, number: i64) -> VReg {
        let register = self.fresh(GENERAL);
        self.push(Kind::Number(number), [Operand::reg_def(register)]);
        register
    }

    /// A constant as it would be in memory, with a byte for each `i1`. Poison is zero.
    pub(super) fn constant_bytes(&self, value: Value) -> Option<Vec<u8>> {
        let ty = self.ir.ty(value);
        let attr = self.ir.constant(value)?;
        if Initializer::is_blank(attr) {
            return Some(vec![0; bytes(ty)]);
        }
        let dense = self.ir.elements(attr);
        let mut all = Vec::new();
        for lane in 0..ty.lane_count() {
            let bits = match attr.as_splat().or_else(|| dense.as_ref()?.get(lane))? {
                Scalar::Int(int) => int.resize(64, Sign::Unsigned).to_i64()?,
                Scalar::Float(float) => float.to_bits() as i64,
                Scalar::Poison => 0,
            };
            all.extend(&bits.to_le_bytes()[..lane_bytes(ty)]);
        }
        Some(all)
    }

    pub(super) fn pooled(&mut self, constant: &[u8]) -> Address<VReg> {
        let pool = &mut self.function.pool;
        let offset = *self.constants.entry(constant.into()).or_insert_with(|| {
            pool.resize(pool.len().next_multiple_of(constant.len()), 0);
            pool.extend(constant);
            (pool.len() - constant.len()) as i32
        });
        Address::new(Base::Pool, offset)
    }

    /// A vector of `size` bytes in memory, with these bits in each lane of `lane` bytes.
    pub(super) fn repeated(&mut self, bits: u64, lane: usize, size: u8) -> Input {
        self.pooled(&bits.to_le_bytes()[..lane].repeat(usize::from(size) / lane)).into()
    }

    pub(super) fn zero(&mut self) -> Covered {
        let zero = self.fresh(VECTOR);
        self.instruction(
            named(&["vxorps"], 16),
            Some(zero),
            None,
            &[zero.into(); 2],
            SmallVec::new(),
        )
        .map(|()| zero)
    }

    pub(super) fn new_constant_vector(&mut self, constant: &[u8]) -> Covered {
        let size = vector_size(constant.len());
        if constant.iter().all(|&byte| byte == 0) {
            // A zero of any length must stay one when it is moved or spilled.
            self.function.vector_bytes = self.function.vector_bytes.max(size);
            return self.zero();
        }
        let Some(lane) = [4, 8].into_iter().find(|&lane| is_repeated(constant, lane)) else {
            let padded = constant.repeat(usize::from(size) / constant.len());
            let address = self.pooled(&padded);
            return self.compute(named(&["vmovups"], size), &[address.into()]);
        };
        let address = self.pooled(&constant[..lane]);
        self.compute(named(&["vpbroadcast", letter(lane)], size), &[address.into()])
    }
}

fn is_repeated(constant: &[u8], lane: usize) -> bool {
    constant.len() >= lane && constant.chunks(lane).all(|it| *it == constant[..lane])
}
