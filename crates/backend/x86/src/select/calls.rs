//! The System V calling convention, for numbers and pointers. A result may also be a struct of them.

use regalloc2::{Operand, PReg, RegClass, VReg};
use xopt_ir::prelude::{Attr, Block, Sign, Type, Types, Value, smallvec};
use xopt_llvm_dialect::{CConv, Call, InsertValue, StructType};

use super::{Covered, Selector, Uncovered};
use crate::encode::{Address, Base, RAX};
use crate::machine::{ARGUMENT_REGISTERS, GENERAL, Kind, RESULT_REGISTERS, VECTOR};
use crate::{Reference, returns_in_registers};

/// The attributes that change where an argument is.
const PLACING: [&str; 7] = [
    "llvm.byval",
    "llvm.sret",
    "llvm.inreg",
    "llvm.nest",
    "llvm.inalloca",
    "llvm.preallocated",
    "llvm.alignstack",
];

enum Place {
    Register(PReg),
    Stack(i32),
}

/// Those of a struct, or else the type itself.
pub(super) fn fields(ty: Type) -> Types {
    StructType::of(ty).map_or(smallvec![ty], |it| it.fields().collect())
}

fn has_attr(all: Option<&[Attr]>, index: usize, name: &str) -> bool {
    all.and_then(|all| all.get(index)?.get(name)).is_some()
}

fn is_placed_otherwise(all: Option<&[Attr]>) -> bool {
    all.unwrap_or_default().iter().any(|attrs| PLACING.iter().any(|name| attrs.get(name).is_some()))
}

/// Where each goes, if `general` are the registers for integers.
fn places(classes: impl Iterator<Item = RegClass>, general: &[u8]) -> Vec<Place> {
    let mut general = general.iter().copied();
    let mut floats = 0..8;
    let mut stack = (0..).step_by(8);
    let place = |class| match if class == GENERAL { general.next() } else { floats.next() } {
        Some(number) => Place::Register(PReg::new(number.into(), class)),
        None => Place::Stack(stack.next().expect("it has no end")),
    };
    classes.map(place).collect()
}

impl Selector<'_> {
    fn scalar_class(&self, ty: Type) -> Covered<RegClass> {
        if ty.is_vector() { Err(Uncovered) } else { self.class(ty) }
    }

    /// The register for each field of a result, or none if they go through memory.
    fn result_registers(&self, ty: Option<Type>) -> Covered<Option<Vec<PReg>>> {
        let classes =
            ty.map(fields).unwrap_or_default().into_iter().map(|it| self.scalar_class(it));
        let classes = classes.collect::<Covered<Vec<_>>>()?;
        let integers = classes.iter().filter(|&&it| it == GENERAL).count();
        if !returns_in_registers(integers, classes.len() - integers) {
            return Ok(None);
        }
        let register = |place| if let Place::Register(it) = place { Some(it) } else { None };
        Ok(places(classes.into_iter(), &RESULT_REGISTERS).into_iter().map(register).collect())
    }

    /// The type and the offset of each field of a struct.
    fn placed_fields(&self, ty: Type) -> Covered<Vec<(Type, i32)>> {
        let offsets =
            StructType::of(ty).and_then(|it| self.layout.field_offsets(it)).ok_or(Uncovered)?;
        Ok(fields(ty).into_iter().zip(offsets.into_iter().map(|it| it as i32)).collect())
    }

    /// A field of a struct that was put together, or that a call gave.
    pub(super) fn field(&mut self, mut whole: Value, index: usize) -> Covered {
        let ir = self.ir;
        if StructType::of(ir.ty(whole)).is_none() {
            return self.register(whole);
        }
        let class = self.scalar_class(fields(ir.ty(whole))[index])?;
        while let Some(insert) = ir.defined_by::<InsertValue>(whole) {
            if *insert.position(ir) == [index as i64] {
                return self.register(insert.value(ir));
            }
            whole = insert.container(ir);
        }
        ir.defined_by::<Call>(whole)
            .map(|_| self.wanted_register(whole, index, class))
            .ok_or(Uncovered)
    }

    /// Notes what has turned out to be a value, or a field of one, if anyone wants it.
    fn provide(&mut self, value: Value, field: usize, register: VReg) -> Covered<()> {
        if let Some(&wanted) = self.wanted.get(&(value, field)) {
            self.same[wanted.vreg()] =
                Some(self.normalized(register, fields(self.ir.ty(value))[field])?);
        }
        Ok(())
    }

    pub(super) fn enter(&mut self, entry: Block) -> Covered<()> {
        let ir = self.ir;
        let ty = self.func.function_type(ir);
        if ty.variadic()
            || self.func.convention(ir) != CConv::C
            || is_placed_otherwise(self.func.arg_attrs(ir))
        {
            return Err(Uncovered);
        }
        let mut registers = Vec::new();
        if self.result_registers(ty.result())?.is_none() {
            registers.push(self.result_address());
        }
        let hidden = registers.len();
        for &arg in ir.args(entry) {
            let class = self.scalar_class(ir.ty(arg))?;
            registers.push(self.fresh(class));
        }
        let places = places(registers.iter().map(|it| it.class()), &ARGUMENT_REGISTERS);
        let defined = |(place, &register): (&Place, &VReg)| match *place {
            Place::Register(fixed) => Some(Operand::reg_fixed_def(register, fixed)),
            Place::Stack(_) => None,
        };
        self.push(Kind::Enter, Vec::from_iter(places.iter().zip(&registers).filter_map(defined)));
        for (&arg, (place, &register)) in
            ir.args(entry).iter().zip(places.iter().zip(&registers).skip(hidden))
        {
            let register = match *place {
                Place::Stack(_) if !self.wanted.contains_key(&(arg, 0)) => continue,
                Place::Stack(offset) => {
                    self.load(ir.ty(arg), Address::new(Base::Incoming, offset))?
                }
                Place::Register(_) => register,
            };
            self.provide(arg, 0, register)?;
        }
        Ok(())
    }

    fn result_address(&mut self) -> VReg {
        let register = self.result_address.unwrap_or_else(|| self.fresh(GENERAL));
        *self.result_address.insert(register)
    }

    /// An integer of under 32 bits is widened, as C compilers expect.
    fn passed(&mut self, value: Value, is_signed: bool) -> Covered {
        match self.ir.ty(value).int_width() {
            Some(..32) => {
                self.extended(value, if is_signed { Sign::Signed } else { Sign::Unsigned })
            }
            _ => self.scalar_class(self.ir.ty(value)).and_then(|_| self.register(value)),
        }
    }

    pub(super) fn leave(&mut self, value: Option<Value>) -> Covered<()> {
        let ty = value.map(|it| self.ir.ty(it));
        let mut operands = Vec::new();
        match (value, self.result_registers(ty)?) {
            (Some(value), Some(registers)) => {
                let is_signed = has_attr(self.func.res_attrs(self.ir), 0, "llvm.signext");
                for (index, fixed) in registers.into_iter().enumerate() {
                    let is_whole = StructType::of(self.ir.ty(value)).is_none();
                    let register = if is_whole {
                        self.passed(value, is_signed)?
                    } else {
                        self.field(value, index)?
                    };
                    operands.push(Operand::reg_fixed_use(register, fixed));
                }
            }
            (Some(value), None) => {
                let address = self.result_address();
                for (index, (ty, offset)) in
                    self.placed_fields(self.ir.ty(value))?.into_iter().enumerate()
                {
                    let register = self.field(value, index)?;
                    self.store(ty, register, Address::new(Base::Register(address), offset))?;
                }
                operands.push(Operand::reg_fixed_use(address, PReg::new(RAX.into(), GENERAL)));
            }
            (None, _) => {}
        }
        self.push(Kind::Return, operands);
        Ok(())
    }

    pub(super) fn call(&mut self, op: Call) -> Covered<()> {
        let ir = self.ir;
        let attrs = [
            op.arg_attrs(ir),
            ir.called_function(op).and_then(|it| ir.attr(it, "arg_attrs")?.as_array()),
        ];
        if op.convention(ir) != CConv::C || attrs.into_iter().any(is_placed_otherwise) {
            return Err(Uncovered);
        }
        let result = op.result(ir);
        let fixed_results = self.result_registers(result.map(|it| ir.ty(it)))?;
        let mut arguments = Vec::new();
        let mut buffer = Address::new(Base::Frame, 0);
        if let (Some(result), None) = (result, &fixed_results) {
            buffer =
                self.reserve(self.layout.size_of(ir.ty(result)).ok_or(Uncovered)? as usize, 16)?;
            arguments.push(self.compute(super::steps::named(&["lea"], 8), &[buffer.into()])?);
        }
        for (index, value) in op.arguments(ir).into_iter().enumerate() {
            arguments.push(
                self.passed(
                    value,
                    attrs.into_iter().any(|it| has_attr(it, index, "llvm.signext")),
                )?,
            );
        }
        let callee = op.callee(ir).filter(|&it| (self.reach)(it) != Reference::Absolute);
        let mut operands = Vec::from_iter(match op.callee(ir) {
            Some(_) if callee.is_some() => None,
            Some(far) => Some(Operand::reg_use(self.symbol_address(far))),
            None => Some(Operand::reg_use(self.register(ir.operand(op, 0))?)),
        });
        self.pass(&arguments, op.var_callee_type(ir).is_some(), &mut operands)?;
        let results = Vec::from_iter(
            fixed_results.iter().flatten().map(|&fixed| (self.fresh(fixed.class()), fixed)),
        );
        operands.extend(
            results.iter().map(|&(register, fixed)| Operand::reg_fixed_def(register, fixed)),
        );
        self.push(Kind::Call(callee), operands);
        let Some(result) = result else { return Ok(()) };
        for (index, (register, _)) in results.into_iter().enumerate() {
            self.provide(result, index, register)?;
        }
        if fixed_results.is_none() {
            for (index, (ty, offset)) in self.placed_fields(ir.ty(result))?.into_iter().enumerate()
            {
                let register = self
                    .load(ty, Address { displacement: buffer.displacement + offset, ..buffer })?;
                self.provide(result, index, register)?;
            }
        }
        Ok(())
    }

    /// Stores the arguments that go on the stack, and adds the others to the operands of the call.
    fn pass(
        &mut self,
        arguments: &[VReg],
        is_variadic: bool,
        operands: &mut Vec<Operand>,
    ) -> Covered<()> {
        for (place, &register) in places(arguments.iter().map(|it| it.class()), &ARGUMENT_REGISTERS)
            .into_iter()
            .zip(arguments)
        {
            match place {
                Place::Register(fixed) => operands.push(Operand::reg_fixed_use(register, fixed)),
                Place::Stack(offset) => {
                    let ty = if register.class() == GENERAL { Type::I64 } else { Type::F64 };
                    self.store(ty, register, Address::new(Base::Outgoing, offset))?;
                    self.function.outgoing_bytes =
                        self.function.outgoing_bytes.max(offset as usize + 8);
                }
            }
        }
        if is_variadic {
            let floats = self
                .number(arguments.iter().filter(|it| it.class() == VECTOR).count().min(8) as i64);
            operands.push(Operand::reg_fixed_use(floats, PReg::new(RAX.into(), GENERAL)));
        }
        Ok(())
    }
}
