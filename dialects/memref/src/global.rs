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
    format = "($sym_visibility^)? (`constant` $constant^)? $sym_name `:`
        custom<Contents>($type, $initial_value) attr-dict",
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

#[interface]
impl xopt_ir::Linkage for Global {
    fn is_declaration(&self, ir: &Ir) -> bool {
        self.initial_value(ir).is_none()
    }

    fn linked_type(&self, ir: &Ir) -> Type {
        self.memref_type(ir)
    }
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

/// `memref<2xi32> = dense<[1, 2]>`, where the elements take their type from the memref.
struct Contents;

impl Contents {
    fn parse(p: &mut Parser) -> Result<(Type, Option<Attr>)> {
        let loc = p.loc();
        let ty = p.ty()?;
        if !is_static_memref(ty) {
            let text = format!("type should be static shaped memref, but got '{ty}'");
            return Err(p.error_at(loc, text));
        }
        if !p.eat("=") {
            return Ok((ty, None));
        }
        if p.eat("uninitialized") {
            return Ok((ty, Some(Attr::UNIT)));
        }
        let value = p.attr_of(Type::tensor(ty.dims(), ty.element()))?;
        if elements_type(value).is_none() {
            return Err(p.error_at(loc, "initial value should be a unit or elements attribute"));
        }
        Ok((ty, Some(value)))
    }

    fn print(p: &mut Printer, ty: Type, value: Option<Attr>) {
        p.ty(ty);
        let Some(value) = value else { return };
        if value == Attr::UNIT {
            p.text(" = uninitialized");
        } else if value.ty() == Some(Type::tensor(ty.dims(), ty.element())) {
            p.text(" = ").attr_without_type(value);
        } else {
            p.use_generic_form(p.current_op());
        }
    }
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
