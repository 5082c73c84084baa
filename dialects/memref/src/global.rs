//! Buffers that last as long as the program.

use xopt_ir::prelude::*;

use crate::Alignment;

/// The type of a ranked memref, as a [`Type`].
#[derive(Debug)]
pub enum MemRefType {}

impl Property for MemRefType {
    type Value<'a> = Type;
    const SUMMARY: &'static str = "memref type attribute";

    fn from_attr(attr: Attr) -> Option<Type> {
        Type::from_attr(attr).filter(|ty| ty.is_memref() && ty.rank().is_some())
    }

    fn to_attr(ty: Type) -> Attr {
        ty.into()
    }
}

/// A named buffer: `memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>`.
#[op(
    name = "memref.global",
    traits(Symbol),
    parse = parse_global,
    print = print_global,
    verify = verify_global
)]
pub struct Global {
    sym_name: SymbolName,
    sym_visibility: Option<Ident>,
    #[name = "type"]
    memref_type: MemRefType,
    /// Its elements; `unit` if they start undefined; `None` if it is defined elsewhere.
    initial_value: Option<AnyAttr>,
    constant: Flag,
    alignment: Option<Alignment>,
}

fn is_static_memref(ty: Type) -> bool {
    ty.is_memref() && ty.has_static_shape()
}

/// The type of an attribute that lists elements.
fn elements_type(attr: Attr) -> Option<Type> {
    use AttrKind::{Dense, DenseResource, DenseStrings, Sparse};
    let lists = matches!(
        attr.kind(),
        Dense { .. } | DenseStrings { .. } | DenseResource { .. } | Sparse { .. }
    );
    if lists { attr.ty() } else { None }
}

fn parse_global(p: &mut Parser, op: &mut OpState) -> Result {
    if p.at_string() {
        op.attr("sym_visibility", Attr::string(p.string()?));
    }
    if p.eat("constant") {
        op.attr("constant", Attr::UNIT);
    }
    op.attr("sym_name", Attr::string(p.symbol()?));
    let loc = p.loc();
    let ty = p.colon_type()?;
    if !is_static_memref(ty) {
        let text = format!("type should be static shaped memref, but got '{ty}'");
        return Err(p.error_at(loc, text));
    }
    let shape = ty.dims();
    op.attr("type", ty);
    if p.eat("=") {
        let is_undefined = p.eat("uninitialized");
        let value =
            if is_undefined { Attr::UNIT } else { p.attr_of(Type::tensor(shape, ty.element()))? };
        if !is_undefined && elements_type(value).is_none() {
            return Err(p.error_at(loc, "initial value should be a unit or elements attribute"));
        }
        op.attr("initial_value", value);
    }
    p.attr_dict(op)
}

fn print_global(op: Global, ir: &Ir, p: &mut Printer) {
    let ty = op.memref_type(ir);
    let implied = Type::tensor(ty.dims(), ty.element());
    if op.initial_value(ir).and_then(Attr::ty).is_some_and(|it| it != implied) {
        p.use_generic_form(op);
    }
    if let Some(visibility) = op.sym_visibility(ir) {
        p.text(" ").string(visibility);
    }
    p.text(if op.constant(ir) { " constant " } else { " " }).symbol(op.sym_name(ir));
    p.text(" : ").ty(op.memref_type(ir));
    match op.initial_value(ir) {
        Some(value) if value == Attr::UNIT => p.text(" = uninitialized"),
        Some(value) => p.text(" = ").attr_without_type(value),
        None => p,
    }
    .attr_dict(op, &["sym_name", "sym_visibility", "type", "initial_value", "constant"]);
}

fn verify_global(op: Global, ir: &Ir) -> Result {
    let ty = op.memref_type(ir);
    ensure!(ir, op, is_static_memref(ty), "type should be static shaped memref, but got '{ty}'");
    let Some(value) = op.initial_value(ir).filter(|&it| it != Attr::UNIT) else { return Ok(()) };
    let Some(given) = elements_type(value) else {
        let text = format!("initial value should be a unit or elements attribute, but got {value}");
        return Err(ir.error(op, text));
    };
    ensure!(
        ir,
        op,
        given.element() == ty.element(),
        "initial value element expected to be of type '{}', but was of type '{}'",
        ty.element(),
        given.element()
    );
    let sizes = |ty: Type| Vec::from_iter(ty.dims().iter().map(i64::to_string)).join(", ");
    ensure!(
        ir,
        op,
        given.shape() == ty.shape(),
        "initial value shape expected to be {} but was {}",
        sizes(ty),
        sizes(given)
    );
    Ok(())
}

constraint! {
    StaticMemRef = "statically shaped memref of any type values", |ty| is_static_memref(ty);
}

/// The buffer of a [`Global`]: `%a = memref.get_global @table : memref<2xi32>`.
#[op(
    name = "memref.get_global",
    traits(Pure),
    format = "$name `:` type($result) attr-dict",
    verify = verify_reference
)]
pub struct GetGlobal {
    #[name = "name"]
    symbol: SymbolRef,
    result: Output<StaticMemRef>,
}

impl GetGlobal {
    /// The global that it names.
    pub fn global(self, ir: &Ir) -> Option<Global> {
        ir.cast(ir.lookup_symbol(self, self.symbol(ir))?)
    }
}

fn verify_reference(op: GetGlobal, ir: &Ir) -> Result {
    let name = op.symbol(ir);
    let given = ir.ty(op.result(ir));
    let Some(global) = op.global(ir) else {
        // Inside an unregistered op that may be a symbol table, nothing can be said about a name.
        let is_hidden = ir.symbol_table_of(op).is_none();
        ensure!(ir, op, is_hidden, "'{name}' does not reference a valid global memref");
        return Ok(());
    };
    let wanted = global.memref_type(ir);
    ensure!(
        ir,
        op,
        given == wanted,
        "result type '{given}' does not match type '{wanted}' of the global memref @{name}"
    );
    Ok(())
}
