//! The instruction for each op.

mod calls;

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, AtomicOrdering, PointerType};

use crate::constants::Tags;
use crate::lines::Subprogram;
use crate::text::Text;

/// Writes the instructions of one function. A constant is written wherever it is used.
pub(crate) struct Body<'a> {
    pub(crate) ir: &'a Ir,
    pub(crate) tags: &'a Tags,
    pub(crate) text: &'a mut Text,
    pub(crate) scope: Option<Subprogram>,
    pub(crate) values: FxHashMap<Value, u32>,
    pub(crate) blocks: FxHashMap<Block, u32>,
    /// The ways, from a branch to the successor of some number, that have a block of their own.
    pub(crate) detours: FxHashSet<(Op, usize)>,
}

impl Body<'_> {
    pub(crate) fn is_constant(ir: &Ir, op: Op) -> bool {
        ir.has_trait(op, Trait::ConstantLike) && ir.name(op).dialect_name() == "llvm"
            || ir.is::<llvm::NoneToken>(op)
    }

    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        self.text.text(text);
        self
    }

    fn text_if(&mut self, holds: bool, text: &str) -> &mut Self {
        if holds { self.text(text) } else { self }
    }

    pub(crate) fn ty(&mut self, ty: Type) -> &mut Self {
        self.text.ty(ty);
        self
    }

    pub(crate) fn value(&mut self, value: Value) -> &mut Self {
        if let Some(&number) = self.values.get(&value) {
            self.text.text("%v").number(number);
        } else if let Some(attr) = llvm::written_constant(self.ir, value) {
            self.text.attribute(self.ir, self.tags, attr, self.ir.ty(value));
        }
        self
    }

    fn typed(&mut self, value: Value) -> &mut Self {
        self.ty(self.ir.ty(value)).text(" ").value(value)
    }

    /// Each with its type, and a space before the first.
    fn list(&mut self, values: impl IntoIterator<Item = Value>) -> &mut Self {
        for (index, value) in values.into_iter().enumerate() {
            self.text(if index > 0 { ", " } else { " " }).typed(value);
        }
        self
    }

    fn result_type(&mut self, op: impl Into<Op>) -> &mut Self {
        self.ty(self.ir.results(op.into()).next().map_or_else(llvm::void, |it| self.ir.ty(it)))
    }

    fn label(&mut self, branch: impl Into<Op>, successor: usize) -> &mut Self {
        let branch = branch.into();
        self.text("label %b");
        match self.ir.parent_block(branch) {
            Some(from) if self.detours.contains(&(branch, successor)) => {
                self.text.number(self.blocks[&from]).text(".").number(successor)
            }
            _ => self.text.number(self.blocks[&self.ir.successor(branch, successor)]),
        };
        self
    }

    fn flags(&mut self, op: Op) -> &mut Self {
        let flags = self.ir.arith_flags(op);
        if !flags.is_empty() {
            for word in
                ["nuw", "nsw", "exact", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"]
            {
                if flags.contains(ArithFlags::of_keyword(word)) {
                    self.text(" ").text(word);
                }
            }
        }
        self
    }

    /// An op that may give anything has fast-math flags only if it gives floats.
    fn float_flags(&mut self, op: Op) -> &mut Self {
        let gives_floats =
            self.ir.results(op).any(|it| llvm::flattened(self.ir.ty(it)).0.is_float());
        if gives_floats { self.flags(op) } else { self }
    }

    pub(crate) fn instruction(&mut self, op: Op) {
        let ir = self.ir;
        let Some(name) =
            ir.name(op).as_str().strip_prefix("llvm.").filter(|_| ir.name(op).is_registered())
        else {
            return self.text.fail("it is not of the llvm dialect");
        };
        if Body::is_constant(ir, op) || name.starts_with("intr.dbg.") || name == "blocktag" {
            return;
        }
        self.text("  ");
        if let Some(result) = ir.results(op).find(|&it| llvm::VoidType::of(ir.ty(it)).is_none()) {
            self.value(result).text(" = ");
        }
        self.operation(op, name);
        self.attachments(op);
        if let Some(scope) = self.scope {
            scope.attach(ir.loc(op), self.text);
        }
        self.text("\n");
    }

    fn operation(&mut self, op: Op, name: &str) {
        let ir = self.ir;
        let operand = |index| ir.operand(op, index);
        match name {
            "add" | "sub" | "mul" | "shl" | "sdiv" | "udiv" | "ashr" | "lshr" | "srem" | "urem"
            | "and" | "or" | "xor" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "icmp"
            | "fcmp" => {
                self.text(name).flags(op).text_if(
                    ir.cast::<llvm::Or>(op).is_some_and(|it| it.disjoint(ir)),
                    " disjoint",
                );
                if let Some(compare) = ir.cast::<llvm::ICmp>(op) {
                    self.text(" ").text(compare.predicate(ir).keyword());
                } else if let Some(compare) = ir.cast::<llvm::FCmp>(op) {
                    self.text(" ").text(compare.predicate(ir).keyword());
                }
                self.text(" ").typed(operand(0)).text(", ").value(operand(1));
            }
            "sext" | "zext" | "trunc" | "fpext" | "fptrunc" | "fptosi" | "fptoui" | "sitofp"
            | "uitofp" | "bitcast" | "ptrtoint" | "inttoptr" | "addrspacecast" => {
                // MLIR lets such a cast keep the type, and LLVM does not.
                let name =
                    if ir.ty(operand(0)) == ir.ty(ir.result(op, 0)) { "bitcast" } else { name };
                if name != "bitcast" {
                    self.text(name).flags(op).text_if(ir.attr(op, "nonNeg").is_some(), " nneg");
                } else {
                    self.text(name);
                }
                self.list([operand(0)]).text(" to ").result_type(op);
            }
            "select" => _ = self.text(name).float_flags(op).list(ir.operands(op)),
            "fneg" | "freeze" | "extractelement" | "insertelement" | "resume" | "unreachable" => {
                self.text(name).flags(op).list(ir.operands(op));
            }
            "va_arg" => _ = self.text(name).list(ir.operands(op)).text(", ").result_type(op),
            "extractvalue" | "insertvalue" => self.member_access(op, name),
            "shufflevector" => self.shuffle(OpKind::from_op_unchecked(op)),
            "getelementptr" => self.address(OpKind::from_op_unchecked(op)),
            "alloca" => self.alloca(OpKind::from_op_unchecked(op)),
            "load" => self.load(OpKind::from_op_unchecked(op)),
            "store" => self.store(OpKind::from_op_unchecked(op)),
            "atomicrmw" | "cmpxchg" | "fence" => self.atomic(op, name),
            "return" => {
                _ = self
                    .text("ret")
                    .list(ir.operands(op))
                    .text_if(ir.operands(op).len() == 0, " void")
            }
            "br" => _ = self.text("br ").label(op, 0),
            "cond_br" => {
                _ = self
                    .text("br")
                    .list([operand(0)])
                    .text(", ")
                    .label(op, 0)
                    .text(", ")
                    .label(op, 1)
            }
            "switch" => self.switch(OpKind::from_op_unchecked(op)),
            "indirectbr" => {
                self.text(name).list([operand(0)]).text(", [");
                for successor in 0..ir.successors(op).len() {
                    self.text_if(successor > 0, ", ").label(op, successor);
                }
                self.text("]");
            }
            "landingpad" => {
                self.text("landingpad ")
                    .result_type(op)
                    .text_if(ir.attr(op, "cleanup").is_some(), " cleanup");
                for clause in ir.operands(op) {
                    self.text(if llvm::is_aggregate(ir.ty(clause)) {
                        " filter "
                    } else {
                        " catch "
                    })
                    .typed(clause);
                }
            }
            "call" | "invoke" => self.call(op),
            "call_intrinsic" => self.named_intrinsic(OpKind::from_op_unchecked(op)),
            "inline_asm" => self.assembly(OpKind::from_op_unchecked(op)),
            _ if let Some(name) = name.strip_prefix("intr.") => self.intrinsic(op, name),
            _ => self.text.fail("it does not belong in a function"),
        }
    }

    fn member_access(&mut self, op: Op, name: &str) {
        let ir = self.ir;
        let position = ir.attr(op, "position").and_then(I64Array::from_attr).unwrap_or_default();
        if position.is_empty() {
            self.text("select i1 true,").list(ir.operands(op).rev().cycle().take(2));
            return;
        }
        self.text(name).list(ir.operands(op));
        for &index in position {
            self.text.text(", ").number(index);
        }
    }

    fn shuffle(&mut self, op: llvm::ShuffleVector) {
        let ir = self.ir;
        let ty = ir.ty(op.result(ir));
        self.text("shufflevector").list(ir.operands(op)).text(", ").ty(ty.with_element(Type::I32));
        if ty.is_scalable() {
            self.text(" zeroinitializer");
            return;
        }
        let lane = |text: &mut Text, &lane: &i64| {
            _ = if lane < 0 { text.text("i32 poison") } else { text.text("i32 ").number(lane) }
        };
        self.text.text(" <").separated(op.mask(ir), lane).text(">");
    }

    fn address(&mut self, op: llvm::Gep) {
        let ir = self.ir;
        self.text.text("getelementptr").gep_flags(op.flags(ir));
        self.text(" ").ty(op.elem_type(ir)).text(", ").typed(op.base(ir));
        for index in op.indices(ir) {
            match index {
                Mixed::Constant(index) => _ = self.text.text(", i32 ").number(index),
                Mixed::Value(index) => _ = self.text(", ").typed(index),
            }
        }
    }

    fn alloca(&mut self, op: llvm::Alloca) {
        let ir = self.ir;
        let space = PointerType::at(ir, op.result(ir)).address_space();
        self.text("alloca ")
            .text_if(op.inalloca(ir), "inalloca ")
            .ty(op.elem_type(ir))
            .text(", ")
            .typed(op.count(ir));
        self.text.alignment(", ", op.alignment(ir)).text_if(space != 0, ",").address_space(space);
    }

    fn ordering(&mut self, scope: Option<Ident>, ordering: AtomicOrdering) -> &mut Text {
        if let Some(scope) = scope.filter(|it| !it.as_bytes().is_empty()) {
            self.text.text(" syncscope(").string(scope).text(")");
        }
        if ordering != AtomicOrdering::NotAtomic {
            self.text(" ").text(ordering.keyword());
        }
        self.text
    }

    fn load(&mut self, op: llvm::Load) {
        let ir = self.ir;
        self.text("load")
            .text_if(op.ordering(ir) != AtomicOrdering::NotAtomic, " atomic")
            .text_if(op.volatile(ir), " volatile");
        self.text(" ").result_type(op).text(", ").typed(op.address(ir));
        self.ordering(op.syncscope(ir), op.ordering(ir)).alignment(", ", op.alignment(ir));
    }

    fn store(&mut self, op: llvm::Store) {
        let ir = self.ir;
        self.text("store")
            .text_if(op.ordering(ir) != AtomicOrdering::NotAtomic, " atomic")
            .text_if(op.volatile(ir), " volatile");
        self.list(ir.operands(op))
            .ordering(op.syncscope(ir), op.ordering(ir))
            .alignment(", ", op.alignment(ir));
    }

    fn atomic(&mut self, op: Op, name: &str) {
        let ir = self.ir;
        let attr = |name| ir.attr(op, name);
        self.text(name)
            .text_if(attr("weak").is_some(), " weak")
            .text_if(attr("volatile_").is_some(), " volatile");
        if let Some(rmw) = ir.cast::<llvm::AtomicRmw>(op) {
            self.text(" ").text(rmw.bin_op(ir).keyword().trim_start_matches('_'));
        }
        self.list(ir.operands(op));
        let mut scope = attr("syncscope").and_then(Attr::as_string);
        for name in ["ordering", "success_ordering", "failure_ordering"] {
            if let Some(ordering) = attr(name).and_then(AtomicOrdering::from_attr) {
                self.ordering(scope.take(), ordering);
            }
        }
        self.text.alignment(", ", attr("alignment").and_then(Attr::as_i64));
    }

    fn switch(&mut self, op: llvm::Switch) {
        let ir = self.ir;
        let value = op.value(ir);
        let mut seen = FxHashSet::default();
        self.text("switch ").typed(value).text(", ").label(op, 0).text(" [");
        for (case, number) in op.values(ir).enumerate() {
            self.text("\n    ").ty(ir.ty(value)).text.text(" ").display(&number);
            self.text(", ").label(op, case + 1);
            if !seen.insert(number) {
                self.text.fail("it has two cases of one value");
            }
        }
        self.text("\n  ]");
    }

    /// The metadata after an instruction.
    fn attachments(&mut self, op: Op) {
        let ir = self.ir;
        for (slot, prop) in ir.name(op).def().props.iter().enumerate() {
            let Some(attr) = ir.prop(op, slot) else { continue };
            match (prop.name, attr.as_array()) {
                ("tbaa", Some(&[tag])) => self.text.text(", !tbaa ").node(tag),
                ("access_groups", Some(&[group])) => {
                    self.text.text(", !llvm.access.group ").node(group)
                }
                ("access_groups", Some([_, ..])) => {
                    self.text.text(", !llvm.access.group ").node(attr)
                }
                ("alias_scopes", Some([_, ..])) => self.text.text(", !alias.scope ").node(attr),
                ("noalias_scopes", Some([_, ..])) => self.text.text(", !noalias ").node(attr),
                ("loop_annotation", _) => self.text.text(", !llvm.loop ").node(attr),
                ("nontemporal", _) => self.text.text(", !nontemporal !{i32 1}"),
                ("invariant", _) => self.text.text(", !invariant.load !{}"),
                ("invariantGroup", _) => self.text.text(", !invariant.group !{}"),
                ("dereferenceable", _) if let Some(it) = llvm::attrs::Dereferenceable::of(attr) => {
                    self.text.text(", !dereferenceable").text_if(it.may_be_null(), "_or_null");
                    self.text.text(" !{i64 ").number(it.bytes()).text("}")
                }
                ("branch_weights", _)
                    if let Some(weights @ [_, ..]) = I32Array::from_attr(attr) =>
                {
                    self.text.text(", !prof !{!\"branch_weights\", ");
                    self.text
                        .separated(weights, |text, &it| _ = text.text("i32 ").number(it))
                        .text("}")
                }
                _ => continue,
            };
        }
    }
}
