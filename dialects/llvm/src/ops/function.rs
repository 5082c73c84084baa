//! `llvm.func` and `llvm.return`.

use rustc_hash::FxHashSet;
use xopt_ir::Jump;
use xopt_ir::prelude::*;

use super::branch::Br;
use super::exceptions::{LandingPad, Resume};
use super::global::{self, verify_comdat};
use super::parameters;
use crate::attrs::{BlockTagAttr, MemoryEffectsAttr, TargetFeatures, VScaleRange, VecTypeHint};
use crate::constraints::Compatible;
use crate::properties::{ArrayAttr, SymbolPath};
use crate::types::{FuncType, is_compatible, void};
use crate::{CConv, FramePointerKind, Linkage, UnnamedAddr, UwTableKind, Visibility};

/// A function, or with no body a declaration: `llvm.func internal @f(%x: i32, ...) -> i32 { ... }`.
#[op(
    name = "llvm.func",
    traits(Isolated, Symbol, AffineScope, AllocationScope),
    parse = parse,
    print = print,
    verify = verify
)]
pub struct Func {
    sym_name: SymbolName,
    function_type: FuncType,
    sym_visibility: Option<Ident>,
    #[default(Linkage::External)]
    linkage: Defaulted<Linkage>,
    #[name = "CConv"]
    #[default(CConv::C)]
    convention: Defaulted<CConv>,
    #[name = "visibility_"]
    #[default(Visibility::Default)]
    visibility: Defaulted<Visibility>,
    unnamed_addr: Option<UnnamedAddr>,
    dso_local: Flag,
    comdat: Option<SymbolPath>,
    personality: Option<SymbolRef>,
    #[name = "garbageCollector"]
    garbage_collector: Option<Ident>,
    /// LLVM's other attributes: each a name, or an array of a name and a value.
    passthrough: Option<ArrayAttr>,
    arg_attrs: Option<DictionaryArray>,
    res_attrs: Option<DictionaryArray>,
    function_entry_count: Option<i64>,
    memory_effects: Option<MemoryEffectsAttr>,
    alignment: Option<i64>,
    vscale_range: Option<VScaleRange>,
    frame_pointer: Option<FramePointerKind>,
    uwtable_kind: Option<UwTableKind>,
    target_features: Option<TargetFeatures>,
    no_infs_fp_math: Option<bool>,
    no_nans_fp_math: Option<bool>,
    no_signed_zeros_fp_math: Option<bool>,
    vec_type_hint: Option<VecTypeHint>,
    work_group_size_hint: Option<I32Array>,
    reqd_work_group_size: Option<I32Array>,
    intel_reqd_sub_group_size: Option<i32>,
    convergent: Flag,
    no_inline: Flag,
    always_inline: Flag,
    inline_hint: Flag,
    no_unwind: Flag,
    will_return: Flag,
    optimize_none: Flag,
    arm_streaming: Flag,
    arm_locally_streaming: Flag,
    arm_streaming_compatible: Flag,
    arm_new_za: Flag,
    arm_in_za: Flag,
    arm_out_za: Flag,
    arm_inout_za: Flag,
    arm_preserves_za: Flag,
    section: Option<Ident>,
    target_cpu: Option<Ident>,
    tune_cpu: Option<Ident>,
    reciprocal_estimates: Option<Ident>,
    prefer_vector_width: Option<Ident>,
    denormal_fp_math: Option<Ident>,
    denormal_fp_math_f32: Option<Ident>,
    fp_contract: Option<Ident>,
    instrument_function_entry: Option<Ident>,
    instrument_function_exit: Option<Ident>,
    body: Region,
}

impl Func {
    /// Builds a function of one block at the cursor. `body` gets its arguments, and gives what it returns.
    pub fn define(
        ir: &mut Ir,
        name: &str,
        ty: FuncType,
        body: impl FnOnce(&mut Ir, &[Value]) -> Option<Value>,
    ) -> Func {
        let func = Func::build(ir, name.into(), ty);
        ir.build_block(func.body(ir), &ty.params(), |ir, args| {
            let returned = body(ir, args);
            Return::build(ir, returned);
        });
        func
    }

    /// The function that `@name` means in `user`, which is [declared](Ir::declare_symbol) if there is none.
    /// It gives nothing if the name means something of another type.
    pub fn declare(ir: &mut Ir, user: impl Into<Op>, name: &str, ty: FuncType) -> Option<Func> {
        let name = Ident::new(name);
        let symbol = ir.declare_symbol(user, name, |ir| Func::build(ir, name, ty))?;
        ir.cast::<Func>(symbol).filter(|&it| it.function_type(ir) == ty)
    }

    /// Whether `passthrough` has an attribute of this name.
    pub fn passes_through(self, ir: &Ir, name: &str) -> bool {
        let mut all = self.passthrough(ir).and_then(Attr::as_array).into_iter().flatten();
        all.any(|it| {
            it.as_array()
                .and_then(<[Attr]>::first)
                .unwrap_or(it)
                .as_string()
                .is_some_and(|it| it == name)
        })
    }

    /// Whether the arguments of its body are just those of a call: no more, and no copies.
    pub(crate) fn takes_plain_arguments(self, ir: &Ir) -> bool {
        let is_copied = |attrs: &Attr| {
            ["llvm.byval", "llvm.inalloca", "llvm.preallocated"]
                .iter()
                .any(|it| attrs.get(it).is_some())
        };
        !self.function_type(ir).variadic()
            && !self.arg_attrs(ir).into_iter().flatten().any(is_copied)
            && !self.passes_through(ir, "naked")
    }
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    global::parse_linkage(p, op);
    global::parse_unnamed_addr(p, op);
    if let Some(convention) = p.eat_case::<CConv>() {
        op.attr("CConv", CConv::to_attr(convention));
    }
    op.attr("sym_name", Attr::string(p.symbol()?));
    let loc = p.loc();
    let (args, ty, is_variadic) = p.function_signature(op, true)?;
    let (inputs, results) = ty.signature().unwrap_or_default();
    let fault = |why: &dyn std::fmt::Display| {
        p.error_at(loc, format_args!("failed to construct function type: {why}"))
    };
    if results.len() > 1 {
        return Err(fault(&"expected zero or one function result"));
    }
    if let Some(foreign) = inputs.iter().chain(results).find(|&&ty| !is_compatible(ty)) {
        return Err(fault(&format_args!("expected LLVM type, but got '{foreign}'")));
    }
    let ty =
        FuncType::new(results.first().copied().unwrap_or_else(void), inputs.to_vec(), is_variadic);
    crate::types::verify_function(ty).map_err(|why| fault(&why))?;
    op.attr("function_type", Type::from(ty));
    if p.eat("vscale_range") {
        let &[min, max] = &p.list("(", ")", <i32 as Property>::parse)?[..] else {
            return Err(p.error("expected the least and the greatest vscale"));
        };
        op.attr("vscale_range", VScaleRange::new(min, max));
    }
    global::parse_comdat(p, op)?;
    p.function_rest(op, &args, &["sym_name", "function_type"])
}

fn print(op: Func, ir: &Ir, p: &mut Printer) {
    let linkage = Some(op.linkage(ir)).filter(|&it| it != Linkage::External);
    let convention = Some(op.convention(ir)).filter(|&it| it != CConv::C);
    let words = [
        linkage.map_or("", Enum::keyword),
        op.visibility(ir).keyword(),
        op.unnamed_addr(ir).map_or("", Enum::keyword),
        convention.map_or("", Enum::keyword),
    ];
    global::print_head(p, &words, op.sym_name(ir));
    p.function_signature(op.into(), ir, op.function_type(ir).variadic());
    if let Some(range) = op.vscale_range(ir) {
        p.text(" vscale_range(")
            .attr_without_type(range.min())
            .text(", ")
            .attr_without_type(range.max())
            .text(")");
    }
    global::print_comdat(p, op.comdat(ir));
    #[rustfmt::skip]
    p.attr_dict_with_keyword(op, &[
        "sym_name", "function_type", "arg_attrs", "res_attrs", "linkage", "CConv", "visibility_", "unnamed_addr",
        "comdat", "vscale_range",
    ]);
    if let Some(body) = ir.function_body(op) {
        p.text(" ").region(body, Show::Body);
    }
}

fn verify(op: Func, ir: &Ir) -> Result {
    let linkage = op.linkage(ir);
    let ty = op.function_type(ir);
    ensure!(ir, op, linkage != Linkage::Common, "functions cannot have 'common' linkage");
    verify_comdat(op.into(), ir, op.comdat(ir))?;
    parameters::verify(op.arg_attrs(ir).unwrap_or_default(), &ty.params(), false)
        .and_then(|()| {
            parameters::verify(op.res_attrs(ir).unwrap_or_default(), &[ty.returned()], true)
        })
        .map_err(|why| Diagnostic::error(ir.loc(op), why))?;
    let Some(body) = ir.function_body(op) else {
        let is_external = matches!(linkage, Linkage::External | Linkage::ExternWeak);
        ensure!(
            ir,
            op,
            is_external,
            "external functions must have 'external' or 'extern_weak' linkage"
        );
        return Ok(());
    };
    ensure!(
        ir,
        op,
        !(op.no_inline(ir) && op.always_inline(ir)),
        "no_inline and always_inline attributes are incompatible"
    );
    ensure!(
        ir,
        op,
        !op.optimize_none(ir) || op.no_inline(ir),
        "with optimize_none must also be no_inline"
    );
    if let Some(index) = ty.params().into_iter().position(|ty| !is_compatible(ty)) {
        return Err(ir.error(op, format_args!("entry block argument #{index} is not of LLVM type")));
    }
    let mut tags = FxHashSet::default();
    let mut thrown = None;
    for inner in ir.blocks(body).flat_map(|block| ir.ops(block)) {
        let ty = if let Some(tag) = ir.cast::<BlockTag>(inner).map(|it| it.tag(ir)) {
            ensure!(
                ir,
                inner,
                tags.insert(tag),
                "duplicate block tag '{}' in the same function",
                tag.id()
            );
            continue;
        } else if let Some(pad) = ir.cast::<LandingPad>(inner) {
            ir.ty(pad.result(ir))
        } else if let Some(resume) = ir.cast::<Resume>(inner) {
            ir.ty(resume.value(ir))
        } else {
            continue;
        };
        ensure!(
            ir,
            op,
            *thrown.get_or_insert(ty) == ty,
            "'{}' should have a consistent type inside a function",
            ir.name(inner)
        );
    }
    Ok(())
}

/// Marks its block, so that `llvm.blockaddress` can name it.
#[op(name = "llvm.blocktag", format = "$tag attr-dict")]
pub struct BlockTag {
    tag: BlockTagAttr,
}

/// Leaves a function, or gives the value of a global: `llvm.return %x : i32`.
#[op(
    name = "llvm.return",
    traits(Pure, ReturnLike),
    format = "attr-dict ($value^ `:` type($value))?",
    verify = verify_return
)]
pub struct Return {
    value: Option<Operand<Compatible>>,
}

#[interface]
impl Jump for Return {
    fn build_jump(&self, ir: &mut Ir, dest: Block, operands: &[Value]) {
        Br::build(ir, dest, operands);
    }
}

fn verify_return(op: Return, ir: &Ir) -> Result {
    let Some(func) = ir.enclosing::<Func>(op) else { return Ok(()) };
    let fault = match (op.value(ir), func.function_type(ir).result()) {
        (Some(_), None) => "expected no operands",
        (None, Some(_)) => "expected 1 operand",
        (Some(value), Some(ty)) if ir.ty(value) != ty => "mismatching result types",
        _ => return Ok(()),
    };
    Err(ir.error(op, fault).note(ir.loc(func), "when returning from function"))
}
