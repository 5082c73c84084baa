//! Globals, aliases and comdats, and the words that they share with functions.

use xopt_ir::prelude::*;

use crate::attrs::{DiGlobalVariableExpression, ZeroAttr};
use crate::properties::{ArrayAttr, SymbolPath};
use crate::types::{
    ArrayType, FuncType, PointerType, TargetType, array, is_compatible, is_loadable,
};
use crate::{ComdatKind, Linkage, UnnamedAddr, Visibility};

/// A variable or a constant, whose first value is an attribute or what its region returns:
/// `llvm.mlir.global internal constant @answer(42 : i32) : i32`.
#[op(name = "llvm.mlir.global", traits(Isolated, Symbol), parse = parse_global, print = print_global, verify = verify_global)]
pub struct Global {
    sym_name: SymbolName,
    global_type: Type,
    linkage: Linkage,
    constant: Flag,
    dso_local: Flag,
    #[name = "thread_local_"]
    thread_local: Flag,
    externally_initialized: Flag,
    value: Option<AnyAttr>,
    alignment: Option<i64>,
    addr_space: Defaulted<i32>,
    unnamed_addr: Option<UnnamedAddr>,
    section: Option<Ident>,
    comdat: Option<SymbolPath>,
    dbg_exprs: Option<Vec<DiGlobalVariableExpression>>,
    #[name = "visibility_"]
    #[default(Visibility::Default)]
    visibility: Defaulted<Visibility>,
    target_specific_attrs: Option<ArrayAttr>,
    initializer: Option<Body>,
}

impl Global {
    /// Builds, at the cursor, a private constant that holds these bytes. It adds no zero.
    pub fn string(ir: &mut Ir, name: Ident, bytes: &[u8]) -> Global {
        let global = Global::build(ir, name, array(bytes.len(), Type::I8), Linkage::Private);
        global.set_constant(ir, true).set_value(ir, Some(Attr::string(bytes)))
    }
}

impl Linkage {
    /// Whether the linker may choose another definition, which need not do the same.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::Weak | Linkage::Linkonce | Linkage::Common | Linkage::ExternWeak)
    }
}

/// Reads the linkage and the visibility, either of which may be left out.
pub(super) fn parse_linkage(p: &mut Parser, op: &mut OpState) {
    op.attr("linkage", Linkage::to_attr(p.eat_case().unwrap_or(Linkage::External)));
    if let Some(visibility) = p.eat_case::<Visibility>() {
        op.attr("visibility_", Visibility::to_attr(visibility));
    }
}

pub(super) fn parse_unnamed_addr(p: &mut Parser, op: &mut OpState) {
    op.attr("unnamed_addr", UnnamedAddr::to_attr(p.eat_case().unwrap_or(UnnamedAddr::None)));
}

fn parse_head(p: &mut Parser, op: &mut OpState) {
    parse_linkage(p, op);
    if p.eat("thread_local") {
        op.attr("thread_local_", Attr::UNIT);
    }
    parse_unnamed_addr(p, op);
}

/// Writes the words that are not empty, and the name.
pub(super) fn print_head(p: &mut Printer, words: &[&str], name: Ident) {
    for word in words.iter().filter(|word| !word.is_empty()) {
        p.text(" ").text(word);
    }
    p.text(" ").symbol(name);
}

pub(super) fn parse_comdat(p: &mut Parser, op: &mut OpState) -> Result {
    if p.eat("comdat") {
        p.expect("(")?;
        op.attr("comdat", p.attr()?);
        p.expect(")")?;
    }
    Ok(())
}

pub(super) fn print_comdat(p: &mut Printer, comdat: Option<Attr>) {
    if let Some(comdat) = comdat {
        p.text(" comdat(").attr(comdat).text(")");
    }
}

pub(super) fn verify_comdat(op: Op, ir: &Ir, comdat: Option<Attr>) -> Result {
    // While one symbol is worked on alone, the insides of the others are out of reach.
    if let Some(comdat) = comdat
        && op != ir.root()
    {
        let is_selector =
            ir.resolve_symbol(op, comdat).is_some_and(|it| ir.is::<ComdatSelector>(it));
        ensure!(ir, op, is_selector, "expected comdat symbol");
    }
    Ok(())
}

fn parse_global(p: &mut Parser, op: &mut OpState) -> Result {
    let loc = p.loc();
    parse_head(p, op);
    if p.eat("constant") {
        op.attr("constant", Attr::UNIT);
    }
    op.attr("sym_name", Attr::string(p.symbol()?));
    p.expect("(")?;
    if !p.at(")") {
        op.attr("value", p.attr()?);
    }
    p.expect(")")?;
    parse_comdat(p, op)?;
    p.attr_dict(op)?;
    if p.at(":") {
        op.attr("global_type", p.colon_type()?);
        return if p.at("{") { p.region(op, &[]) } else { Ok(()) };
    }
    let text = op.get("value").and_then(Attr::as_string);
    let text =
        text.ok_or_else(|| p.error_at(loc, "type can only be omitted for string globals"))?;
    op.attr("global_type", array(text.as_bytes().len(), Type::I8));
    Ok(())
}

fn word(is_there: bool, word: &str) -> &str {
    if is_there { word } else { "" }
}

fn print_global(op: Global, ir: &Ir, p: &mut Printer) {
    let words = [
        op.linkage(ir).keyword(),
        op.visibility(ir).keyword(),
        word(op.thread_local(ir), "thread_local"),
        op.unnamed_addr(ir).map_or("", Enum::keyword),
        word(op.constant(ir), "constant"),
    ];
    print_head(p, &words, op.sym_name(ir));
    p.text("(");
    if let Some(value) = op.value(ir) {
        p.attr(value);
    }
    print_comdat(p.text(")"), op.comdat(ir));
    #[rustfmt::skip]
    let shown = [
        "sym_name", "global_type", "constant", "value", "linkage", "unnamed_addr", "thread_local_", "visibility_", "comdat",
        "addr_space",
    ];
    // The address space is written even where it is the default.
    let rest = ir.named_attrs(op).filter(|it| !shown.iter().any(|name| it.0 == *name));
    let space = (Ident::new("addr_space"), i32::to_attr(op.addr_space(ir)));
    p.text(" ").all_attrs(op, Attr::dictionary(rest.chain([space])));
    if op.value(ir).and_then(Attr::as_string).is_none() {
        p.text(" : ").ty(op.global_type(ir));
        if op.initializer(ir).is_some() {
            p.text(" ").region(ir.region(op, 0), Show::All);
        }
    }
}

/// The type that an initializer returns. Nothing in it may have an effect.
fn initial_type(op: Op, ir: &Ir, block: Block) -> Result<Option<Type>> {
    let Some(end) = ir.terminator(block) else { return Ok(None) };
    ensure!(
        ir,
        op,
        ir.name(end).as_str() == "llvm.return",
        "expects regions to end with 'llvm.return', found '{}'",
        ir.name(end)
    );
    ensure!(ir, op, ir.operands(end).len() == 1, "initializer region cannot return void");
    for inner in ir.ops(block) {
        ensure!(
            ir,
            inner,
            ir.has_no_effects(inner),
            "ops with side effects not allowed in global initializers"
        );
    }
    Ok(Some(ir.ty(ir.operand(end, 0))))
}

fn is_zero(value: Attr) -> bool {
    match (value.as_splat(), value.as_array()) {
        (Some(Scalar::Int(int)), _) => int.is_zero(),
        (Some(Scalar::Float(float)), _) => float.is_zero(),
        (_, Some(items)) => items.iter().all(|&it| is_zero(it)),
        _ => ZeroAttr::of(value).is_some(),
    }
}

fn verify_global(op: Global, ir: &Ir) -> Result {
    let ty = op.global_type(ir);
    let value = op.value(ir);
    let is_valid = is_loadable(ty) || crate::types::is_aggregate(ty) || FuncType::of(ty).is_some();
    ensure!(ir, op, is_valid, "expects type to be a valid element type for an LLVM global");
    ensure!(
        ir,
        op,
        op.addr_space(ir) >= 0,
        "attribute 'addr_space' failed to satisfy constraint: 32-bit signless integer attribute whose value is non-negative"
    );
    if let Some(text) = value.and_then(Attr::as_string) {
        let fits = ty == array(text.as_bytes().len(), Type::I8);
        ensure!(
            ir,
            op,
            fits,
            "requires an i8 array type of the length equal to that of the string attribute"
        );
    }
    if let Some(target) = TargetType::of(ty) {
        ensure!(
            ir,
            op,
            target.name().as_bytes().starts_with(b"spirv."),
            "this target extension type cannot be used in a global"
        );
        ensure!(
            ir,
            op,
            value.is_none(),
            "global with target extension type can only be initialized with zero-initializer"
        );
    }
    let linkage = op.linkage(ir);
    ensure!(
        ir,
        op,
        linkage != Linkage::Common || value.is_none_or(is_zero),
        "expected zero value for 'common' linkage"
    );
    ensure!(
        ir,
        op,
        linkage != Linkage::Appending || ArrayType::of(ty).is_some(),
        "expected array type for 'appending' linkage"
    );
    verify_comdat(op.into(), ir, op.comdat(ir))?;
    ensure!(
        ir,
        op,
        op.alignment(ir).is_none_or(|it| (it as u64).is_power_of_two()),
        "alignment attribute is not a power of 2"
    );
    let Some(block) = op.initializer(ir) else { return Ok(()) };
    if let Some(given) = initial_type(op.into(), ir, block)? {
        ensure!(
            ir,
            op,
            given == ty,
            "initializer region type '{given}' does not match global type '{ty}'"
        );
    }
    ensure!(ir, op, value.is_none(), "cannot have both initializer value and region");
    Ok(())
}

/// Another name for the address that its region returns.
#[op(name = "llvm.mlir.alias", traits(Isolated, Symbol), parse = parse_alias, print = print_alias, verify = verify_alias)]
pub struct Alias {
    sym_name: SymbolName,
    alias_type: Type,
    linkage: Linkage,
    dso_local: Flag,
    #[name = "thread_local_"]
    thread_local: Flag,
    unnamed_addr: Option<UnnamedAddr>,
    #[name = "visibility_"]
    #[default(Visibility::Default)]
    visibility: Defaulted<Visibility>,
    initializer: Body,
}

fn parse_alias(p: &mut Parser, op: &mut OpState) -> Result {
    parse_head(p, op);
    op.attr("sym_name", Attr::string(p.symbol()?));
    p.attr_dict(op)?;
    op.attr("alias_type", p.colon_type()?);
    p.region(op, &[])
}

fn print_alias(op: Alias, ir: &Ir, p: &mut Printer) {
    let words = [
        op.linkage(ir).keyword(),
        op.visibility(ir).keyword(),
        word(op.thread_local(ir), "thread_local"),
        op.unnamed_addr(ir).map_or("", Enum::keyword),
    ];
    print_head(p, &words, op.sym_name(ir));
    p.attr_dict(
        op,
        &["sym_name", "alias_type", "linkage", "thread_local_", "unnamed_addr", "visibility_"],
    );
    p.text(" : ").ty(op.alias_type(ir)).text(" ").region(ir.region(op, 0), Show::All);
}

fn verify_alias(op: Alias, ir: &Ir) -> Result {
    let ty = op.alias_type(ir);
    let is_valid = is_compatible(ty) && (is_loadable(ty) || FuncType::of(ty).is_some());
    ensure!(ir, op, is_valid, "expects type to be a valid element type for an LLVM global alias");
    let linkage = op.linkage(ir);
    let is_defined = !matches!(linkage, Linkage::Appending | Linkage::Common | Linkage::ExternWeak);
    ensure!(ir, op, is_defined, "'{}' linkage not supported in aliases", linkage.keyword());
    let given = initial_type(op.into(), ir, op.initializer(ir))?;
    ensure!(
        ir,
        op,
        given.is_none_or(|it| PointerType::of(it).is_some()),
        "initializer region must always return a pointer"
    );
    Ok(())
}

/// A table of [`ComdatSelector`]s.
#[op(
    name = "llvm.comdat",
    traits(NoTerminator, NoRegionArguments, SymbolTable, Symbol),
    format = "$sym_name $body attr-dict",
    verify = verify_comdats
)]
pub struct Comdat {
    sym_name: SymbolName,
    body: Body,
}

fn verify_comdats(op: Comdat, ir: &Ir) -> Result {
    for inner in ir.ops(op.body(ir)) {
        ensure!(
            ir,
            inner,
            ir.is::<ComdatSelector>(inner),
            "is in a comdat region, where only comdat selector symbols can appear"
        );
    }
    Ok(())
}

/// A group of symbols that the linker keeps or drops together.
#[op(name = "llvm.comdat_selector", traits(Symbol), format = "$sym_name $comdat attr-dict")]
pub struct ComdatSelector {
    sym_name: SymbolName,
    comdat: ComdatKind,
}
