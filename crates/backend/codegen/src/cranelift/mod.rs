//! One function, through Cranelift.

mod arithmetic;
mod calls;
mod control;
mod lanes;
mod memory;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    self as clif, ExternalName, InstBuilder, LibCall, SourceLoc, UserExternalName,
};
use cranelift_codegen::{Context, FinalizedMachReloc, FinalizedRelocTarget};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, DataLayout, Func, Initializer};
use xopt_native::refusal;
use xopt_x86::Reference;

pub(crate) use calls::variadic_stubs;

use crate::compiled::{Compiled, Relocation};
use crate::target::Target;
use lanes::Shape;

/// The most numbers in one value, since each has a register.
const MAX_LEAVES: usize = 1 << 16;

/// The registers that hold a value, or one for each lane.
type Parts = SmallVec<[clif::Value; 2]>;

struct Translator<'a> {
    ir: &'a Ir,
    target: &'a Target,
    layout: DataLayout,
    b: FunctionBuilder<'a>,
    values: FxHashMap<Value, Parts>,
    blocks: FxHashMap<Block, clif::Block>,
    /// What Cranelift knows by number.
    symbols: Vec<Ident>,
    ops: Vec<Op>,
    frame: calls::Frame,
}

pub(crate) fn compile(ir: &Ir, func: Func, target: &Target) -> Result<Compiled> {
    let mut context = Context::new();
    let mut scratch = FunctionBuilderContext::new();
    let mut it = Translator {
        ir,
        target,
        layout: DataLayout::at(ir, func),
        b: FunctionBuilder::new(&mut context.func, &mut scratch),
        values: FxHashMap::default(),
        blocks: FxHashMap::default(),
        symbols: Vec::new(),
        ops: Vec::new(),
        frame: calls::Frame::default(),
    };
    it.body(func)?;
    it.b.seal_all_blocks();
    let Translator { b, symbols, ops, .. } = it;
    b.finalize(target.isa.frontend_config());
    context
        .compile(&*target.isa, &mut ControlPlane::default())
        .map_err(|fault| refusal(ir, func, format_args!("{:?}", fault.inner)))?;
    let buffer = &context.compiled_code().expect("it has just been compiled").buffer;
    let relocation = |it| {
        relocation(it, &context.func, &symbols)
            .ok_or_else(|| refusal(ir, func, format_args!("it needs {it:?}")))
    };
    let mut compiled = Compiled::new(func.sym_name(ir), buffer.data().into());
    compiled.relocations = buffer.relocs().iter().map(relocation).collect::<Result<_>>()?;
    compiled.positions = buffer
        .get_srclocs_sorted()
        .iter()
        .filter_map(|it| Some((it.start, *ops.get(it.loc.bits() as usize)?)))
        .collect();
    compiled.frame = crate::unwind::cranelift_frame(&buffer.unwind_info);
    Ok(compiled)
}

fn relocation(
    reloc: &FinalizedMachReloc,
    function: &clif::Function,
    symbols: &[Ident],
) -> Option<Relocation> {
    let symbol = match reloc.target {
        FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
            symbols[function.params.user_named_funcs()[name].index as usize]
        }
        FinalizedRelocTarget::ExternalName(ExternalName::LibCall(LibCall::FmaF32)) => {
            "xopt.c.fmaf".into()
        }
        FinalizedRelocTarget::ExternalName(ExternalName::LibCall(LibCall::FmaF64)) => {
            "xopt.c.fma".into()
        }
        // For an argument that is `byval`.
        FinalizedRelocTarget::ExternalName(ExternalName::LibCall(LibCall::Memcpy)) => {
            "xopt.c.memcpy".into()
        }
        _ => return None,
    };
    let reference = match reloc.kind {
        Reloc::Abs8 => Reference::Absolute,
        Reloc::X86PCRel4 => Reference::Relative,
        Reloc::X86GOTPCRel4 => Reference::Got,
        Reloc::X86CallPCRel4 | Reloc::X86CallPLTRel4 => Reference::Call,
        _ => return None,
    };
    Some(Relocation { offset: reloc.offset.into(), symbol, reference, addend: reloc.addend })
}

/// Why a value of a type cannot be in registers.
fn type_fault(ty: Type) -> Option<String> {
    if let Some(count) = llvm::member_count(ty) {
        let members = (0..count.min(MAX_LEAVES) as i64).filter_map(|index| llvm::member(ty, index));
        let is_large = llvm::flattened(ty).1 > MAX_LEAVES;
        return if is_large {
            Some(format!("'{ty}' is too large for a value"))
        } else {
            { members }.find_map(type_fault)
        };
    }
    match ty.lane().width() {
        _ if ty.is_scalable() || ty.lane_count() > MAX_LEAVES => {
            Some(format!("'{ty}' is scalable, or too long"))
        }
        Some(129..) => Some(format!("'{}' is wider than 128 bits", ty.lane())),
        None if !llvm::is_pointer(ty.lane()) => Some(format!("no register holds a '{ty}'")),
        _ => None,
    }
}

impl Translator<'_> {
    fn body(&mut self, func: Func) -> Result {
        let ir = self.ir;
        // A value is defined before it is used in this order, and unreachable blocks are left out.
        let order = Vec::from_iter(xopt_ir::DominatorTree::new(ir, func.body(ir)).blocks());
        let start = self.b.create_block();
        for &block in &order {
            let new = self.b.create_block();
            for &arg in ir.args(block) {
                type_fault(ir.ty(arg)).map_or(Ok(()), |why| Err(refusal(ir, func, why)))?;
                let parts = self
                    .part_types(ir.ty(arg))
                    .into_iter()
                    .map(|ty| self.b.append_block_param(new, ty))
                    .collect();
                self.values.insert(arg, parts);
            }
            if ir.terminator(block).is_some_and(|it| ir.is::<llvm::Unreachable>(it))
                && !ir.is_entry(block)
            {
                self.b.set_cold_block(new);
            }
            self.blocks.insert(block, new);
        }
        let args = self.enter(func, start)?;
        self.b.ins().jump(self.blocks[&order[0]], &control::block_args(&args));
        for block in order {
            self.b.switch_to_block(self.blocks[&block]);
            ir.ops(block).try_for_each(|op| self.op(op))?;
        }
        Ok(())
    }

    fn op(&mut self, op: Op) -> Result {
        let ir = self.ir;
        self.b.set_srcloc(SourceLoc::new(self.ops.len() as u32));
        self.ops.push(op);
        if let Some(why) = ir.results(op).find_map(|it| type_fault(ir.ty(it))) {
            return Err(refusal(ir, op, why));
        }
        let parts = if ir.has_trait(op, Trait::Terminator) {
            self.terminator(op).map(|()| Parts::new())
        } else if ir.has_trait(op, Trait::ConstantLike) {
            ir.constant(ir.result(op, 0))
                .and_then(|value| self.constant_of(value, ir.ty(ir.result(op, 0))))
        } else if let Some(call) = ir.cast(op) {
            Some(self.call(call)?)
        } else if let Some(operator) = self.operator(op) {
            self.arithmetic(op, operator)
        } else {
            self.members(op).or_else(|| self.memory(op))
        };
        let parts = parts.ok_or_else(|| refusal(ir, op, "there is no machine code for it"))?;
        self.values.extend(ir.results(op).next().map(|result| (result, parts)));
        Ok(())
    }

    /// A pointer counts as an integer here.
    fn operator(&self, op: Op) -> Option<Operator> {
        let ir = self.ir;
        let is_cast = ir.is::<llvm::PtrToInt>(op)
            || ir.is::<llvm::IntToPtr>(op)
            || ir.is::<llvm::AddrSpaceCast>(op);
        match ir.cast::<llvm::ICmp>(op) {
            Some(compare) => Some(Operator::Compare(compare.predicate(ir))),
            None if is_cast => Some(Operator::Resize(Sign::Unsigned)),
            None if ir.is::<llvm::Select>(op) => Some(Operator::Select),
            None => ir.operator(op),
        }
    }

    fn constant_of(&mut self, value: Attr, ty: Type) -> Option<Parts> {
        let ir = self.ir;
        if let Some(count) = llvm::member_count(ty) {
            let mut parts = Parts::new();
            for index in 0..count {
                let member = if Initializer::is_blank(value) {
                    value
                } else {
                    llvm::constant_member(ir, value, ty, index)?
                };
                parts.extend(self.constant_of(member, llvm::member(ty, index as i64)?)?);
            }
            return Some(parts);
        }
        if Initializer::is_blank(value) {
            return Some(self.constant(ty, |_| 0));
        }
        if llvm::is_pointer(ty) {
            let name = SymbolRef::from_attr(value)
                .or(llvm::attrs::DsoLocalAttr::of(value).map(|it| it.sym()))?;
            let symbol =
                self.symbol(name, clif::Signature::new(self.target.isa.default_call_conv()));
            return Some(smallvec![self.b.ins().func_addr(I64, symbol)]);
        }
        let dense = ir.elements(value);
        let bits = |lane| match value.as_splat().or_else(|| dense.as_ref()?.get(lane))? {
            Scalar::Int(int) => {
                int.resize(128, Sign::Unsigned).to_i128(Sign::Signed).map(|it| it as u128)
            }
            Scalar::Float(float) => Some(float.to_bits()),
            Scalar::Poison => Some(0),
        };
        let lanes = (0..ty.lane_count()).map(bits).collect::<Option<Vec<_>>>()?;
        Some(self.constant(ty, |lane| lanes[lane]))
    }

    /// The numbers, pointers and vectors in a value, each with its offset.
    fn leaves(&self, ty: Type) -> Vec<(Type, i32)> {
        let Some(count) = llvm::member_count(ty) else { return vec![(ty, 0)] };
        let member = |index: i64| {
            let start = self.layout.offset_of(ty, index).unwrap_or(0) as i32;
            let leaves = llvm::member(ty, index).map(|it| self.leaves(it)).unwrap_or_default();
            leaves.into_iter().map(move |(leaf, offset)| (leaf, start + offset))
        };
        (0..count as i64).flat_map(member).collect()
    }

    fn part_types(&self, ty: Type) -> Vec<clif::Type> {
        self.leaves(ty).into_iter().flat_map(|leaf| Shape::of(leaf.0).parts()).collect()
    }

    /// The parts of some values, in one list.
    fn parts_of(&self, values: impl IntoIterator<Item = Value>) -> Parts {
        values.into_iter().flat_map(|value| &self.values[&value]).copied().collect()
    }

    /// Data is reached as a function's address is.
    fn symbol(&mut self, name: Ident, signature: clif::Signature) -> clif::FuncRef {
        let colocated = self.target.reach(self.ir, name) == Reference::Relative;
        self.symbols.push(name);
        let number = self.b.func.declare_imported_user_function(UserExternalName::new(
            0,
            self.symbols.len() as u32 - 1,
        ));
        let signature = self.b.import_signature(signature);
        self.b.import_function(clif::ExtFuncData {
            name: ExternalName::User(number),
            signature,
            colocated,
            patchable: false,
        })
    }

    fn word(&mut self, value: i64) -> clif::Value {
        self.b.ins().iconst(I64, value)
    }
}
