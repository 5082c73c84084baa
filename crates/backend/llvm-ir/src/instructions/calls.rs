//! Calls of functions, of intrinsics and of inline assembly.
//!
//! An intrinsic is called without a declaration and without the types in its name, both of which LLVM infers.

use xopt_ir::prelude::*;
use xopt_llvm_dialect::intrinsics::NoaliasScopeDecl;
use xopt_llvm_dialect::{
    self as llvm, AsmDialect, CConv, ExceptionBehavior, RoundingMode, TailCallKind,
};

use super::Body;

fn dictionaries(ir: &Ir, op: Op, name: &str) -> Option<&'static [Attr]> {
    ir.attr(op, name).and_then(Attr::as_array)
}

impl Body<'_> {
    fn tail_call_kind(&mut self, kind: TailCallKind) -> &mut Self {
        if kind == TailCallKind::None { self } else { self.text(kind.keyword()).text(" ") }
    }

    /// Leaves the parenthesis open.
    fn arguments(&mut self, values: &[Value], attrs: Option<&[Attr]>) -> &mut Self {
        let ir = self.ir;
        self.text("(");
        for (index, &value) in values.iter().enumerate() {
            self.text_if(index > 0, ", ").ty(ir.ty(value)).text.parameter_attributes(attrs, index);
            self.text(" ").value(value);
        }
        self
    }

    fn bundles(&mut self, op: Op) {
        let all = llvm::operand_bundles(self.ir, op);
        for (index, (tag, operands)) in all.iter().enumerate() {
            self.text.text(if index > 0 { ", " } else { " [" }).string(tag);
            self.arguments(operands, None).text(")");
        }
        self.text_if(!all.is_empty(), "]");
    }

    /// A call or an invoke.
    pub(super) fn call(&mut self, op: Op) {
        let ir = self.ir;
        let callee = ir.attr(op, "callee").and_then(SymbolRef::from_attr);
        match ir.cast::<llvm::Call>(op) {
            Some(call) => self.tail_call_kind(call.tail_call_kind(ir)).text("call").float_flags(op),
            None => self.text("invoke"),
        };
        self.text.convention(ir.attr(op, "CConv").and_then(CConv::from_attr).unwrap_or(CConv::C));
        self.text.parameter_attributes(dictionaries(ir, op, "res_attrs"), 0);
        if callee.is_none() {
            self.text.address_space(llvm::PointerType::at(ir, ir.operand(op, 0)).address_space());
        }
        match ir.attr(op, "var_callee_type").and_then(Type::from_attr) {
            Some(ty) => self.text(" ").ty(ty),
            None => self.text(" ").result_type(op),
        };
        match callee {
            Some(name) => _ = self.text.text(" ").symbol(name),
            None => _ = self.text(" ").value(ir.operand(op, 0)),
        }
        let arguments =
            ir.operand_slice(op, usize::from(callee.is_none())..ir.operand_group(op, 0).end);
        self.arguments(&arguments, dictionaries(ir, op, "arg_attrs"))
            .text(")")
            .text
            .common_attributes(ir, op);
        self.bundles(op);
        if ir.is::<llvm::Invoke>(op) {
            self.text(" to ").label(op, 0).text(" unwind ").label(op, 1);
        }
    }

    pub(super) fn assembly(&mut self, op: llvm::InlineAsm) {
        let ir = self.ir;
        self.tail_call_kind(op.tail_call_kind(ir)).text("call ").result_type(op).text(" asm");
        self.text_if(op.has_side_effects(ir), " sideeffect")
            .text_if(op.is_align_stack(ir), " alignstack");
        self.text_if(op.asm_dialect(ir) == Some(AsmDialect::Intel), " inteldialect");
        self.text.text(" ").string(op.asm_string(ir)).text(", ").string(op.constraints(ir));
        let prefixed = |attrs: &Attr| {
            Attr::dictionary(
                attrs.get("elementtype").map(|ty| (Ident::new("llvm.elementtype"), ty)),
            )
        };
        let attrs = Vec::from_iter(
            op.operand_attrs(ir).and_then(Attr::as_array).into_iter().flatten().map(prefixed),
        );
        self.arguments(&op.inputs(ir), Some(&attrs)).text(")");
    }

    /// All of a call of an intrinsic up to its arguments.
    fn intrinsic_head(&mut self, op: Op, name: Ident) -> &mut Self {
        let attrs = dictionaries(self.ir, op, "res_attrs");
        self.text("call").float_flags(op).text.parameter_attributes(attrs, 0);
        self.text(" ").result_type(op).text.text(" ").symbol(name);
        self
    }

    pub(super) fn named_intrinsic(&mut self, op: llvm::CallIntrinsic) {
        let ir = self.ir;
        self.intrinsic_head(op.into(), op.intrin(ir))
            .arguments(&op.args(ir), op.arg_attrs(ir))
            .text(")")
            .bundles(op.into());
    }

    fn immediate(&mut self, attr: Attr) -> &mut Self {
        let ty = attr.ty().unwrap_or(Type::I64);
        self.text.ty(ty).text(" ").attribute(self.ir, self.tags, attr, ty);
        self
    }

    pub(super) fn intrinsic(&mut self, op: Op, name: &str) {
        let ir = self.ir;
        let operands = Values::from_iter(ir.operands(op));
        if name == "ssa.copy" {
            self.text("select i1 true,").list([operands[0]; 2]);
            return;
        }
        let renamed = match name {
            "vastart" => "va_start",
            "vaend" => "va_end",
            "vacopy" => "va_copy",
            other => other,
        };
        self.intrinsic_head(op, Ident::new(["llvm.", renamed].concat()));
        let props = ir.name(op).def().props.iter().enumerate();
        let mut immediates =
            props.filter_map(|(slot, _)| ir.prop(op, slot)).filter(|it| it.as_splat().is_some());
        match name {
            "assume" => return self.arguments(&operands[..1], None).text(")").bundles(op),
            "invariant.start" | "invariant.end" => {
                self.text("(");
                if let [start, _] = operands[..] {
                    self.typed(start).text(", ");
                }
                self.immediate(immediates.next().expect("it has a size"))
                    .text(", ")
                    .typed(operands[operands.len() - 1]);
            }
            "masked.load" | "masked.gather" | "masked.store" | "masked.scatter" => {
                let result = ir.results(op).next();
                let alignment = immediates.next().filter(|it| it.as_i64() != Some(0));
                let aligned = Attr::dictionary(alignment.map(|it| (Ident::new("llvm.align"), it)));
                let attrs = [Attr::dictionary([]), aligned];
                self.arguments(&operands, Some(&attrs[usize::from(result.is_some())..]));
                if let (Some(result), 2) = (result, operands.len()) {
                    self.text(", ").ty(ir.ty(result)).text(" poison");
                }
            }
            _ if name.starts_with("experimental.constrained.") => {
                return self.constrained(op, &operands);
            }
            _ if let Some(declaration) = ir.cast::<NoaliasScopeDecl>(op) => {
                self.text.text("(metadata ").node(Attr::array(&[declaration.scope(ir).into()]));
            }
            _ => {
                self.arguments(&operands, dictionaries(ir, op, "arg_attrs"));
                for (index, attr) in immediates.enumerate() {
                    self.text_if(index + operands.len() > 0, ", ").immediate(attr);
                }
            }
        }
        self.text(")");
    }

    fn constrained(&mut self, op: Op, operands: &[Value]) {
        self.arguments(operands, None);
        if let Some(mode) = self.ir.attr(op, "roundingmode").and_then(RoundingMode::from_attr) {
            self.text(", metadata !\"round.").text(mode.keyword()).text("\"");
        }
        if let Some(behavior) =
            self.ir.attr(op, "fpExceptionBehavior").and_then(ExceptionBehavior::from_attr)
        {
            self.text(", metadata !\"fpexcept.").text(behavior.keyword()).text("\"");
        }
        self.text(") strictfp");
    }
}
