//! Calls of functions, of intrinsics by name, and of inline assembly.

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_ir::{Branch, Effect, EffectKind, Effects, MemoryEffects};

use super::branch::{set_groups, verify_weights};
use super::bundles;
use super::exceptions::LandingPad;
use super::function::Func;
use super::global::Alias;
use super::linking::{IFunc, find_symbol};
use crate::attrs::MemoryEffectsAttr;
use crate::constraints::Compatible;
use crate::properties::ArrayAttr;
use crate::types::{FuncType, is_pointer, void};
use crate::{AsmDialect, CConv, FastMath, TailCallKind};

access_op! {
    /// Calls a function by name or through a pointer: `%r = llvm.call @f(%x) : (i32) -> i32`.
    #[op(name = "llvm.call", parse = parse_call, print = print_call, verify = verify_call, custom_build)]
    pub struct Call {
        callee: Option<SymbolRef>,
        /// The pointer to call, if it has no `callee`, and then the arguments.
        callee_operands: Operands<Compatible>,
        op_bundle_operands: Operands<Compatible>,
        op_bundle_sizes: I32Array,
        op_bundle_tags: Option<Vec<Ident>>,
        /// The type of the callee, if that is variadic.
        var_callee_type: Option<FuncType>,
        #[name = "fastmathFlags"]
        fastmath: Defaulted<Flags<FastMath>>,
        #[name = "CConv"]
        #[default(CConv::C)]
        convention: Defaulted<CConv>,
        #[name = "TailCallKind"]
        #[default(TailCallKind::None)]
        tail_call_kind: Defaulted<TailCallKind>,
        memory_effects: Option<MemoryEffectsAttr>,
        convergent: Flag,
        no_unwind: Flag,
        will_return: Flag,
        no_inline: Flag,
        always_inline: Flag,
        inline_hint: Flag,
        arg_attrs: Option<DictionaryArray>,
        res_attrs: Option<DictionaryArray>,
        result: Option<Output<Compatible>>,
    }
}

impl Call {
    fn of_type(ir: &mut Ir, ty: FuncType, operands: &[Value]) -> Call {
        Call::build_bare(ir, operands, &[], &[], ty.result())
            .set_var_callee_type(ir, ty.variadic().then_some(ty))
    }

    /// Builds, at the cursor, a call of a function.
    pub fn build(ir: &mut Ir, callee: Func, arguments: &[Value]) -> Call {
        Call::named(ir, callee.sym_name(ir), callee.function_type(ir), arguments)
            .set_convention(ir, callee.convention(ir))
    }

    /// Builds, at the cursor, a call of the function that has this name and type.
    pub fn named(ir: &mut Ir, name: Ident, ty: FuncType, arguments: &[Value]) -> Call {
        Call::of_type(ir, ty, arguments).set_callee(ir, Some(name))
    }

    /// Builds, at the cursor, a call through a pointer.
    pub fn indirect(ir: &mut Ir, pointer: Value, ty: FuncType, arguments: &[Value]) -> Call {
        Call::of_type(ir, ty, &[&[pointer], arguments].concat())
    }

    /// What is passed to the callee.
    pub fn arguments(self, ir: &Ir) -> Values {
        ir.operand_slice(self, argument_range(self.into(), ir))
    }
}

fn callee_of(op: Op, ir: &Ir) -> Option<Ident> {
    ir.attr(op, "callee").and_then(SymbolRef::from_attr)
}

/// Which operands of a [`Call`] or an [`Invoke`] are its arguments.
pub(crate) fn argument_range(op: Op, ir: &Ir) -> Range<usize> {
    usize::from(callee_of(op, ir).is_none())..ir.operand_group(op, 0).end
}

/// Reads `@f(%x)` or `%f(%x)`, and gives the operands.
fn parse_callee(p: &mut Parser, op: &mut OpState) -> Result<ValueNames> {
    let mut names = ValueNames::new();
    if p.at_value() {
        names.push(p.value()?);
    } else {
        op.attr("callee", Attr::symbol(p.symbol()?));
    }
    names.extend(p.value_list("(", ")")?);
    Ok(names)
}

/// Reads types that may each have a dictionary, and sets the attribute that holds those.
fn parse_types(p: &mut Parser, op: &mut OpState, attribute: &str) -> Result<Types> {
    let mut all = Vec::new();
    let types = p.list("(", ")", |p| {
        let ty = p.ty()?;
        all.push(if p.at("{") { p.attr()? } else { Attr::dictionary([]) });
        Ok(ty)
    })?;
    if all.iter().any(|it| it.as_dictionary() != Some(&[])) {
        op.attr(attribute, Attr::array(&all));
    }
    Ok(types.into_iter().collect())
}

/// Reads all from `vararg(...)` to the types. Adds the first group of operands, and gives those of the bundles.
fn parse_rest(
    p: &mut Parser,
    op: &mut OpState,
    names: &[ValueName],
    is_indirect: bool,
) -> Result<Values> {
    if p.eat("vararg") {
        p.expect("(")?;
        op.attr("var_callee_type", p.ty()?);
        p.expect(")")?;
    }
    let bundled = bundles::parse(p, op)?;
    p.attr_dict(op)?;
    p.expect(":")?;
    let loc = p.loc();
    let mut types = Types::new();
    if is_indirect {
        types.push(p.ty()?);
        p.expect(",")?;
    }
    types.extend(parse_types(p, op, "arg_attrs")?);
    p.expect("->")?;
    let results = if p.at("(") { parse_types(p, op, "res_attrs")? } else { smallvec![p.ty()?] };
    if results.len() > 1 {
        return Err(p.error_at(loc, "expected function with 0 or 1 result"));
    }
    if results.contains(&void()) {
        return Err(p.error_at(loc, "expected a non-void result type"));
    }
    p.typed_operands(op, names, &types)?;
    op.results(&results);
    Ok(bundled)
}

fn parse_convention(p: &mut Parser, op: &mut OpState) {
    if let Some(convention) = p.eat_case::<CConv>() {
        op.attr("CConv", CConv::to_attr(convention));
    }
}

fn parse_call(p: &mut Parser, op: &mut OpState) -> Result {
    parse_convention(p, op);
    if let Some(kind) = p.eat_case::<TailCallKind>() {
        op.attr("TailCallKind", TailCallKind::to_attr(kind));
    }
    let names = parse_callee(p, op)?;
    let bundled = parse_rest(p, op, &names, op.get("callee").is_none())?;
    op.operands(&bundled);
    Ok(())
}

fn print_callee(op: Op, ir: &Ir, convention: CConv, kind: TailCallKind, p: &mut Printer) {
    if convention != CConv::C {
        p.text(" ").text(convention.keyword());
    }
    if kind != TailCallKind::None {
        p.text(" ").text(kind.keyword());
    }
    match callee_of(op, ir) {
        Some(name) => p.text(" ").symbol(name),
        None => p.text(" ").value(ir.operand(op, 0)),
    };
    p.text("(").values(&ir.operand_slice(op, argument_range(op, ir))).text(")");
}

fn print_types(p: &mut Printer, types: &[Type], attrs: &[Attr]) {
    p.text("(").separated(types.iter().enumerate(), |p, (index, &ty)| {
        p.ty(ty);
        if let Some(&attrs) = attrs.get(index).filter(|it| it.as_dictionary() != Some(&[])) {
            p.text(" ").attr(attrs);
        }
    });
    p.text(")");
}

fn print_rest(op: Op, ir: &Ir, arguments: Range<usize>, p: &mut Printer) {
    #[rustfmt::skip]
    const SHOWN: &[&str] = &[
        "callee", "intrin", "var_callee_type", "CConv", "TailCallKind", "op_bundle_sizes", "op_bundle_tags", "arg_attrs",
        "res_attrs",
    ];
    if let Some(ty) = ir.attr(op, "var_callee_type") {
        p.text(" vararg(").attr(ty).text(")");
    }
    bundles::print(op, ir, p);
    p.attr_dict(op, SHOWN).text(" : ");
    if arguments.start > 0 {
        p.ty(ir.ty(ir.operand(op, 0))).text(", ");
    }
    let [arg_attrs, res_attrs] = ["arg_attrs", "res_attrs"]
        .map(|it| ir.attr(op, it).and_then(Attr::as_array).unwrap_or_default());
    print_types(p, &ir.types_of(&ir.operand_slice(op, arguments)), arg_attrs);
    match ir.result_types(op)[..] {
        [only] if res_attrs.iter().all(|it| it.as_dictionary() == Some(&[])) => {
            _ = p.text(" -> ").ty(only)
        }
        ref results => print_types(p.text(" -> "), results, res_attrs),
    }
}

fn print_call(op: Call, ir: &Ir, p: &mut Printer) {
    print_callee(op.into(), ir, op.convention(ir), op.tail_call_kind(ir), p);
    print_rest(op.into(), ir, argument_range(op.into(), ir), p);
}

fn verify_against(op: Op, ir: &Ir, ty: FuncType) -> Result {
    let given = ir.types_of(&ir.operand_slice(op, argument_range(op, ir)));
    let wanted = ty.params();
    let is_counted = given.len() == wanted.len() || ty.variadic() && given.len() > wanted.len();
    ensure!(
        ir,
        op,
        is_counted,
        "incorrect number of operands ({}) for callee (expecting: {})",
        given.len(),
        wanted.len()
    );
    for (index, (given, wanted)) in given.iter().zip(&wanted).enumerate() {
        ensure!(
            ir,
            op,
            given == wanted,
            "operand type mismatch for operand {index}: '{given}' != '{wanted}'"
        );
    }
    let result = ir.results(op).next().map_or_else(void, |it| ir.ty(it));
    ensure!(
        ir,
        op,
        result == ty.returned(),
        "result type mismatch: '{result}' != '{}'",
        ty.returned()
    );
    Ok(())
}

/// Checks what needs no look at the callee.
fn verify_site(op: Op, ir: &Ir, variadic: Option<FuncType>) -> Result {
    if callee_of(op, ir).is_none() {
        ensure!(
            ir,
            op,
            !ir.operand_group(op, 0).is_empty(),
            "must have either a `callee` attribute or at least an operand"
        );
        let ty = ir.ty(ir.operand(op, 0));
        ensure!(ir, op, is_pointer(ty), "indirect call expects a pointer as callee: '{ty}'");
    }
    let Some(ty) = variadic else { return Ok(()) };
    ensure!(ir, op, ty.variadic(), "expected var_callee_type to be a variadic function type");
    verify_against(op, ir, ty)
}

fn verify_call(call: Call, ir: &Ir) -> Result {
    let op = Op::from(call);
    bundles::verify(op, ir, 1)?;
    verify_site(op, ir, call.var_callee_type(ir))?;
    let Some(name) = call.callee(ir) else { return Ok(()) };
    let Some(symbol) = find_symbol(op, ir, name)?.filter(|&it| !ir.is::<Alias>(it)) else {
        return Ok(());
    };
    let ty = match ir.cast::<IFunc>(symbol) {
        Some(ifunc) => FuncType::of(ifunc.i_func_type(ir)),
        None => ir.cast::<Func>(symbol).map(|it| it.function_type(ir)),
    };
    let ty = ty.ok_or_else(|| {
        ir.error(op, format_args!("'{name}' does not reference a valid LLVM function or IFunc"))
    })?;
    ensure!(
        ir,
        op,
        !ty.variadic() || call.var_callee_type(ir).is_some(),
        "missing var_callee_type attribute for vararg call"
    );
    verify_against(op, ir, ty)
}

/// A call that goes on in one block if it returns, and in another if it throws:
/// `%r = llvm.invoke @f(%x) to ^next unwind ^caught : (i32) -> i32`.
#[op(name = "llvm.invoke", traits(Terminator), parse = parse_invoke, print = print_invoke, verify = verify_invoke)]
pub struct Invoke {
    callee: Option<SymbolRef>,
    callee_operands: Operands<Compatible>,
    normal_dest: Successor,
    normal_operands: Operands<Compatible>,
    unwind_dest: Successor,
    unwind_operands: Operands<Compatible>,
    op_bundle_operands: Operands<Compatible>,
    op_bundle_sizes: I32Array,
    op_bundle_tags: Option<Vec<Ident>>,
    var_callee_type: Option<FuncType>,
    #[name = "CConv"]
    #[default(CConv::C)]
    convention: Defaulted<CConv>,
    branch_weights: Option<I32Array>,
    arg_attrs: Option<DictionaryArray>,
    res_attrs: Option<DictionaryArray>,
    result: Option<Output<Compatible>>,
}

fn parse_invoke(p: &mut Parser, op: &mut OpState) -> Result {
    parse_convention(p, op);
    let names = parse_callee(p, op)?;
    p.expect("to")?;
    let normal = p.successor_with_operands()?;
    p.expect("unwind")?;
    let unwind = p.successor_with_operands()?;
    let bundled = parse_rest(p, op, &names, op.get("callee").is_none())?;
    op.operands(&normal.1).operands(&unwind.1).operands(&bundled).successors(&[normal.0, unwind.0]);
    Ok(())
}

fn print_invoke(op: Invoke, ir: &Ir, p: &mut Printer) {
    print_callee(op.into(), ir, op.convention(ir), TailCallKind::None, p);
    p.text(" to ").successor_with_operands(op.normal_dest(ir), &op.normal_operands(ir));
    p.text(" unwind ").successor_with_operands(op.unwind_dest(ir), &op.unwind_operands(ir));
    print_rest(op.into(), ir, argument_range(op.into(), ir), p);
}

fn verify_invoke(op: Invoke, ir: &Ir) -> Result {
    bundles::verify(op.into(), ir, 3)?;
    verify_site(op.into(), ir, op.var_callee_type(ir))?;
    let lands = ir.first_op(op.unwind_dest(ir)).is_some_and(|it| ir.is::<LandingPad>(it));
    ensure!(
        ir,
        op,
        lands,
        "first operation in unwind destination should be a llvm.landingpad operation"
    );
    verify_weights(op.into(), ir)
}

#[interface]
impl Branch for Invoke {
    fn forwarded(&self, ir: &Ir, successor: usize) -> Range<usize> {
        ir.operand_group(*self, 1 + successor)
    }

    fn set_forwarded(&self, ir: &mut Ir, changes: &[(usize, Values)]) {
        set_groups(ir, (*self).into(), 1, changes);
    }

    fn taken(&self, _: &Ir, _: &dyn Fn(Value) -> Option<Attr>) -> Option<usize> {
        None
    }
}

/// Calls any intrinsic by its name: `%r = llvm.call_intrinsic "llvm.smax.i32"(%a, %b) : (i32, i32) -> i32`.
#[op(name = "llvm.call_intrinsic", parse = parse_intrinsic, print = print_intrinsic, verify = verify_intrinsic)]
pub struct CallIntrinsic {
    intrin: Ident,
    args: Operands<Compatible>,
    op_bundle_operands: Operands<Compatible>,
    op_bundle_sizes: I32Array,
    op_bundle_tags: Option<Vec<Ident>>,
    #[name = "fastmathFlags"]
    fastmath: Defaulted<Flags<FastMath>>,
    arg_attrs: Option<DictionaryArray>,
    res_attrs: Option<DictionaryArray>,
    result: Option<Output<Compatible>>,
}

fn parse_intrinsic(p: &mut Parser, op: &mut OpState) -> Result {
    op.attr("intrin", Attr::string(p.string()?));
    let names = p.value_list("(", ")")?;
    let bundled = parse_rest(p, op, &names, false)?;
    op.operands(&bundled);
    Ok(())
}

fn print_intrinsic(op: CallIntrinsic, ir: &Ir, p: &mut Printer) {
    p.text(" ").string(op.intrin(ir)).text("(").values(&op.args(ir)).text(")");
    print_rest(op.into(), ir, ir.operand_group(op, 0), p);
}

fn verify_intrinsic(op: CallIntrinsic, ir: &Ir) -> Result {
    ensure!(
        ir,
        op,
        op.intrin(ir).as_bytes().starts_with(b"llvm."),
        "intrinsic name must start with 'llvm.'"
    );
    bundles::verify(op.into(), ir, 1)
}

/// Inline assembly: `%r = llvm.inline_asm "bswap $0", "=r,0" %x : (i32) -> i32`.
#[op(
    name = "llvm.inline_asm",
    format = "(`has_side_effects` $has_side_effects^)? (`is_align_stack` $is_align_stack^)?
              (`tail_call_kind` `=` $tail_call_kind^)? (`asm_dialect` `=` $asm_dialect^)?
              (`operand_attrs` `=` $operand_attrs^)? attr-dict $asm_string `,` $constraints
              operands `:` functional-type(operands, results)",
    verify = verify_asm
)]
pub struct InlineAsm {
    inputs: Operands<Compatible>,
    asm_string: Ident,
    constraints: Ident,
    has_side_effects: Flag,
    is_align_stack: Flag,
    #[default(TailCallKind::None)]
    tail_call_kind: Defaulted<TailCallKind>,
    asm_dialect: Option<AsmDialect>,
    operand_attrs: Option<ArrayAttr>,
    result: Option<Output<Compatible>>,
}

fn verify_asm(op: InlineAsm, ir: &Ir) -> Result {
    ensure!(
        ir,
        op,
        op.tail_call_kind(ir) != TailCallKind::Musttail,
        "tail call kind 'musttail' is not supported by this operation"
    );
    Ok(())
}

#[interface]
impl MemoryEffects for InlineAsm {
    fn effects(&self, ir: &Ir) -> Effects {
        // An operand in memory, or a clobber of it, is an effect too.
        let constraints = self.constraints(ir).to_string();
        if self.has_side_effects(ir)
            || constraints.contains('*')
            || constraints.contains("{memory}")
        {
            smallvec![Effect::anywhere(EffectKind::Read), Effect::anywhere(EffectKind::Write)]
        } else {
            Effects::new()
        }
    }
}
