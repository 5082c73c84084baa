//! Arguments and results, as LLVM passes them.

use std::collections::BTreeSet;

use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{
    self as clif, AbiParam, ArgumentPurpose, InstBuilder, MemFlagsData, Signature,
};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{CConv, Call, Func};
use xopt_native::refusal;
use xopt_x86::{Reference, returns_in_registers};

use super::{Parts, Shape, Translator};
use crate::compiled::{Compiled, Relocation};
use crate::target::{Target, is_local};

/// Stands before the name of a variadic function, for a stub that tells it to expect floats.
const STUB_PREFIX: &[u8] = b"xopt.variadic.";
const GENERAL_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

/// What a function keeps from its start.
#[derive(Default)]
pub(super) struct Frame {
    /// Where its results go, if that is in memory.
    results: Option<clif::Value>,
    /// If it is variadic: where the registers of its arguments are saved, and how many bytes of the general ones,
    /// of the others, and of the stack its own arguments take.
    variadic: Option<(clif::Value, [i64; 3])>,
}

/// Lists of dictionaries, of which any may say something of an argument or a result.
type Attrs<'a> = &'a [Option<&'static [Attr]>];

fn attr(lists: Attrs, index: usize, name: &str) -> Option<Attr> {
    lists.iter().flatten().find_map(|list| list.get(index)?.get(name))
}

fn is_integer(param: &AbiParam) -> bool {
    param.value_type.is_int()
}

impl Translator<'_> {
    fn params(&self, ty: Type, attrs: Attrs, index: usize) -> Vec<AbiParam> {
        if let Some(copied) = attr(attrs, index, "llvm.byval").and_then(Type::from_attr) {
            let size = self.layout.size_of(copied).unwrap_or(0).next_multiple_of(8);
            return vec![AbiParam::special(I64, ArgumentPurpose::StructArgument(size as u32))];
        }
        if index == 0 && attr(attrs, index, "llvm.sret").is_some() {
            return vec![AbiParam::special(I64, ArgumentPurpose::StructReturn)];
        }
        let param = |part: clif::Type| match AbiParam::new(part) {
            plain if !part.is_int() || part.bits() >= 32 => plain,
            plain if attr(attrs, index, "llvm.signext").is_some() => plain.sext(),
            plain => plain.uext(),
        };
        self.part_types(ty).into_iter().map(param).collect()
    }

    /// Whether the results go to an address that is the first argument.
    fn returns_in_memory(&self, result: Option<Type>) -> bool {
        let parts = result.map(|ty| self.part_types(ty)).unwrap_or_default();
        let integers =
            parts.iter().filter(|it| it.is_int()).map(|it| it.bits().div_ceil(64) as usize).sum();
        !returns_in_registers(integers, parts.iter().filter(|it| !it.is_int()).count())
    }

    /// What a result is in memory. Lanes of odd widths, which no other module gets, each have a field.
    fn returned_type(&self, ty: Type) -> Type {
        if self.is_addressable(ty) {
            return ty;
        }
        let fields = |(leaf, _): (Type, i32)| match Shape::of(leaf).part.is_vector() {
            true => vec![leaf],
            false => vec![leaf.lane(); leaf.lane_count()],
        };
        xopt_llvm_dialect::structure(&Vec::from_iter(self.leaves(ty).into_iter().flat_map(fields)))
    }

    fn signature(
        &self,
        inputs: &[Type],
        result: Option<Type>,
        [input_attrs, result_attrs]: [Attrs; 2],
    ) -> Signature {
        let mut signature = Signature::new(self.target.isa.default_call_conv());
        if self.returns_in_memory(result) {
            signature.params.push(AbiParam::special(I64, ArgumentPurpose::StructReturn));
        } else if let Some(result) = result {
            signature.returns = self.params(result, result_attrs, 0);
        }
        signature.params.extend(
            inputs.iter().enumerate().flat_map(|(index, &ty)| self.params(ty, input_attrs, index)),
        );
        signature
    }

    /// Refuses to share a type with other modules that LLVM would pass otherwise.
    fn check_shared(&self, op: Op, types: impl Iterator<Item = Type>, convention: CConv) -> Result {
        let is_alike = |ty: Type| match Shape::of(ty) {
            shape if ty.is_vector() => shape.part.is_vector() && shape.parts().len() == 1,
            shape => shape.lane.is_float() == ty.is_float(),
        };
        match types.flat_map(|ty| self.leaves(ty)).find(|leaf| !is_alike(leaf.0)) {
            Some((ty, _)) => Err(refusal(
                self.ir,
                op,
                format_args!("only LLVM can pass a '{ty}' to or from other code"),
            )),
            None if convention != CConv::C => {
                Err(refusal(self.ir, op, "it has a calling convention of its own"))
            }
            None => Ok(()),
        }
    }

    /// Clears what a caller or a callee has left in the rest of each register.
    fn received(&mut self, ty: Type, parts: &mut impl Iterator<Item = clif::Value>) -> Parts {
        let mut own = Parts::new();
        for (leaf, _) in self.leaves(ty) {
            let shape = Shape::of(leaf);
            own.extend(parts.by_ref().take(shape.parts().len()).map(|part| self.wrap(shape, part)));
        }
        own
    }

    /// Fills the first block, and gives the parts of the arguments.
    pub(super) fn enter(&mut self, func: Func, start: clif::Block) -> Result<Parts> {
        let ir = self.ir;
        let ty = func.function_type(ir);
        let inputs = ty.params();
        if let Some(why) = ty.result().and_then(super::type_fault) {
            return Err(refusal(ir, func, why));
        }
        if self.target.is_object && !is_local(ir, func.into()) {
            self.check_shared(
                func.into(),
                inputs.iter().copied().chain(ty.result()),
                func.convention(ir),
            )?;
        }
        let mut signature =
            self.signature(&inputs, ty.result(), [&[func.arg_attrs(ir)], &[func.res_attrs(ir)]]);
        let own = signature.params.clone();
        let taken = places_taken(&own);
        if ty.variadic() {
            ensure!(ir, func, cfg!(target_arch = "x86_64"), "cannot be compiled: it is variadic");
            signature.params.extend(vec![AbiParam::new(I64); GENERAL_REGISTERS - taken[0]]);
            signature.params.extend(vec![AbiParam::new(F64); FLOAT_REGISTERS - taken[1]]);
        }
        self.b.func.signature = signature;
        self.b.append_block_params_for_function_params(start);
        self.b.switch_to_block(start);
        let mut parts = self.b.block_params(start).to_vec().into_iter();
        if self.returns_in_memory(ty.result()) {
            self.frame.results = parts.next();
        }
        let args = inputs.iter().flat_map(|&ty| self.received(ty, &mut parts)).collect();
        if ty.variadic() {
            let [general, floats] = [8 * taken[0], 8 * GENERAL_REGISTERS + 16 * taken[1]];
            let end = 8 * GENERAL_REGISTERS + 16 * FLOAT_REGISTERS;
            let area = self.stack_slot(end as u64, 16).expect("it is small");
            for (part, offset) in parts
                .zip((general..8 * GENERAL_REGISTERS).step_by(8).chain((floats..end).step_by(16)))
            {
                self.b.ins().store(MemFlagsData::trusted(), part, area, offset as i32);
            }
            self.frame.variadic = Some((area, [general, floats, taken[2]].map(|it| it as i64)));
        }
        Ok(args)
    }

    /// Fills in a `va_list` of x86-64.
    pub(super) fn start_variadic(&mut self, list: clif::Value) -> Option<()> {
        let (area, [general, floats, stack]) = self.frame.variadic?;
        let frame = self.b.ins().get_frame_pointer(I64);
        let distance = self.word(16 + stack);
        let fields = [
            self.b.ins().iconst(I32, general),
            self.b.ins().iconst(I32, floats),
            self.b.ins().iadd(frame, distance),
            area,
        ];
        for (field, offset) in fields.into_iter().zip([0, 4, 8, 16]) {
            self.b.ins().store(MemFlagsData::new(), field, list, offset);
        }
        Some(())
    }

    pub(super) fn leave(&mut self, value: Option<Value>) -> Option<()> {
        let mut parts = self.parts_of(value);
        if let Some((address, value)) = self.frame.results.zip(value) {
            let ty = self.returned_type(self.ir.ty(value));
            self.store(ty, &std::mem::take(&mut parts), address);
        }
        self.b.ins().return_(&parts);
        Some(())
    }

    pub(super) fn call(&mut self, op: Call) -> Result<Parts> {
        let ir = self.ir;
        let callee = ir.called_function(op).and_then(|it| ir.cast::<Func>(it));
        let arguments = op.arguments(ir);
        let inputs = ir.types_of(&arguments);
        let result = op.result(ir).map(|it| ir.ty(it));
        if callee.is_some_and(|it| ir.function_body(it).is_none()) {
            self.check_shared(op.into(), inputs.iter().copied().chain(result), op.convention(ir))?;
        }
        let input_attrs = [op.arg_attrs(ir), callee.and_then(|it| it.arg_attrs(ir))];
        let signature = self.signature(&inputs, result, [&input_attrs, &[]]);
        let mut args = self.parts_of(arguments);
        let mut buffer = None;
        if let Some(ty) = result.filter(|_| self.returns_in_memory(result)) {
            buffer = Some(
                self.room_for(self.returned_type(ty))
                    .ok_or_else(|| refusal(ir, op, "its result is too large"))?,
            );
            args.insert_many(0, buffer);
        }
        let is_variadic = op.var_callee_type(ir).is_some();
        let needs_stub =
            is_variadic && cfg!(target_arch = "x86_64") && !signature.params.iter().all(is_integer);
        let instruction = match op.callee(ir) {
            _ if is_variadic && cfg!(all(target_vendor = "apple", target_arch = "aarch64")) => {
                return Err(refusal(ir, op, "it is variadic"));
            }
            Some(name) => {
                let name = if needs_stub {
                    Ident::new([STUB_PREFIX, name.as_bytes()].concat())
                } else {
                    name
                };
                let callee = self.symbol(name, signature);
                self.b.ins().call(callee, &args)
            }
            None if needs_stub => {
                return Err(refusal(
                    ir,
                    op,
                    "it passes floats to a variadic function through a pointer",
                ));
            }
            None => {
                let signature = self.b.import_signature(signature);
                self.b.ins().call_indirect(signature, self.values[&ir.operand(op, 0)][0], &args)
            }
        };
        let returned = self.b.inst_results(instruction).to_vec();
        Ok(match (result, buffer) {
            (Some(ty), Some(buffer)) => self.load(self.returned_type(ty), buffer),
            (Some(ty), None) => self.received(ty, &mut returned.into_iter()),
            (None, _) => Parts::new(),
        })
    }
}

/// How many general registers, float registers and bytes of the stack some parameters take on x86-64.
fn places_taken(params: &[AbiParam]) -> [usize; 3] {
    let mut taken = [0; 3];
    for param in params {
        let (class, limit) =
            if is_integer(param) { (0, GENERAL_REGISTERS) } else { (1, FLOAT_REGISTERS) };
        let count =
            if is_integer(param) { param.value_type.bytes().div_ceil(8) as usize } else { 1 };
        match param.purpose {
            ArgumentPurpose::StructArgument(size) => taken[2] += size as usize,
            _ if taken[class] + count <= limit => taken[class] += count,
            _ => taken[2] += param.value_type.bytes().next_multiple_of(8) as usize,
        }
    }
    taken
}

/// A variadic function reads from `al` how many registers may have floats, and Cranelift cannot set that.
pub(crate) fn variadic_stubs(functions: &[Compiled], target: &Target) -> Vec<Compiled> {
    let symbols = functions.iter().flat_map(|it| &it.relocations).map(|it| it.symbol.as_bytes());
    let callees = BTreeSet::from_iter(symbols.filter_map(|name| name.strip_prefix(STUB_PREFIX)));
    let stub = |callee: &[u8]| {
        // `mov al, 8`, and then `jmp`, or `mov r11` and `jmp r11`.
        let (jump, offset, reference, addend): (&[u8], _, _, _) = match target.is_object {
            true => (&[0xE9, 0, 0, 0, 0], 3, Reference::Call, -4),
            false => {
                (&[0x49, 0xBB, 0, 0, 0, 0, 0, 0, 0, 0, 0x41, 0xFF, 0xE3], 4, Reference::Absolute, 0)
            }
        };
        let mut stub =
            Compiled::new(Ident::new([STUB_PREFIX, callee].concat()), [&[0xB0, 8], jump].concat());
        stub.relocations.push(Relocation { offset, symbol: Ident::new(callee), reference, addend });
        stub
    };
    callees.into_iter().map(stub).collect()
}
