//! Functions and calls as `--inline` and the analyses see them.

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_ir::{Callee, Function};

use crate::{BlockTag, Call, CallIntrinsic, Func, Linkage, TailCallKind, argument_range};

#[interface]
impl Function for Func {
    fn function_type(&self, ir: &Ir) -> Type {
        Func::function_type(*self, ir).to_builtin()
    }

    fn may_inline(&self, ir: &Ir) -> bool {
        const FORBIDDING: &[&str] = &[
            "noduplicate",
            "noinline",
            "optnone",
            "presplitcoroutine",
            "returns_twice",
            "strictfp",
            "null_pointer_is_valid",
        ];
        let changes_mode = |(name, _): (Ident, Attr)| name.as_bytes().starts_with(b"arm_");
        !self.no_inline(ir)
            && !self.linkage(ir).is_interposable()
            && self.takes_plain_arguments(ir)
            && self.personality(ir).is_none()
            && self.garbage_collector(ir).is_none()
            && !FORBIDDING.iter().any(|name| self.passes_through(ir, name))
            && !ir.named_attrs(*self).any(changes_mode)
            && !ir.walk(*self).any(|op| needs_its_frame(op, ir))
    }

    fn is_called_as_written(&self, ir: &Ir) -> bool {
        // Another copy of a function from the same source may have been optimized in another way.
        let is_exact =
            matches!(self.linkage(ir), Linkage::External | Linkage::Internal | Linkage::Private);
        is_exact && self.takes_plain_arguments(ir)
    }

    fn has_linkage(&self) -> bool {
        true
    }
}

/// Whether an op would mean something else in another function.
fn needs_its_frame(op: Op, ir: &Ir) -> bool {
    if let Some(call) = ir.cast::<Call>(op) {
        let callee = call.callee(ir).and_then(|name| ir.cast::<Func>(ir.lookup_symbol(op, name)?));
        return call.tail_call_kind(ir) == TailCallKind::Musttail
            || callee.is_some_and(|it| it.passes_through(ir, "returns_twice"));
    }
    if let Some(call) = ir.cast::<CallIntrinsic>(op) {
        let name = call.intrin(ir).to_string();
        return ["frameaddress", "returnaddress", "localescape", "sponentry", "setjmp"]
            .iter()
            .any(|it| name.contains(it));
    }
    ir.is::<BlockTag>(op)
}

#[interface]
impl xopt_ir::Call for Call {
    fn callee(&self, ir: &Ir) -> Callee {
        match Call::callee(*self, ir) {
            Some(name) => Callee::Symbol(Attr::symbol(name)),
            None => Callee::Value(ir.operand(*self, 0)),
        }
    }

    fn arguments(&self, ir: &Ir) -> Range<usize> {
        argument_range((*self).into(), ir)
    }

    fn may_inline(&self, ir: &Ir) -> bool {
        // The callee may use instructions that the caller must not.
        let features =
            |function: Option<Op>| function.and_then(|it| ir.attr(it, "target_features"));
        let needed = features(ir.called_function(*self));
        !self.no_inline(ir)
            && self.tail_call_kind(ir) != TailCallKind::Musttail
            && self.op_bundle_sizes(ir).is_empty()
            && (needed.is_none() || needed == features(ir.enclosing_function(*self)))
    }

    fn adapt_inlined(&self, ir: &mut Ir, copy: Op) {
        // `tail` promises that nothing on the caller's stack is used, and scopes hold within one call.
        if let Some(call) =
            ir.cast::<Call>(copy).filter(|it| it.tail_call_kind(ir) == TailCallKind::Tail)
        {
            call.set_tail_call_kind(ir, TailCallKind::None);
        }
        for name in ["alias_scopes", "noalias_scopes"] {
            ir.remove_attr(copy, name);
        }
    }
}
