//! The addresses of symbols, and what a module tells the linker and the loader.

use xopt_ir::ConstantValue;
use xopt_ir::prelude::*;

use super::function::{BlockTag, Func};
use super::global::{Alias, Global};
use crate::attrs::{BlockAddressAttr, DsoLocalAttr, ModuleFlag, ZeroAttr};
use crate::constraints::Pointer;
use crate::properties::InFull;
use crate::types::{PointerType, is_pointer};
use crate::{Linkage, UnnamedAddr, Visibility};

/// The address of a global or a function: `%p = llvm.mlir.addressof @g : !llvm.ptr`.
#[op(
    name = "llvm.mlir.addressof",
    traits(Pure, ConstantLike),
    format = "$global_name attr-dict `:` type($result)",
    verify = verify_address
)]
pub struct AddressOf {
    global_name: SymbolRef,
    result: Output<Pointer>,
}

/// The symbol that an op names. Inside an unregistered op that may be a symbol table, nothing can be said.
pub(super) fn find_symbol(op: Op, ir: &Ir, name: Ident) -> Result<Option<Op>> {
    let symbol = ir.lookup_symbol(op, name);
    ensure!(
        ir,
        op,
        symbol.is_some() || ir.symbol_table_of(op).is_none(),
        "'{name}' does not reference a symbol in the current scope"
    );
    Ok(symbol)
}

fn verify_address(op: AddressOf, ir: &Ir) -> Result {
    let text = "must reference a global defined by 'llvm.mlir.global', 'llvm.mlir.alias' or 'llvm.func' or 'llvm.mlir.ifunc'";
    let Some(symbol) =
        find_symbol(op.into(), ir, op.global_name(ir)).map_err(|_| ir.error(op, text))?
    else {
        return Ok(());
    };
    let Some(global) = ir.cast::<Global>(symbol) else {
        ensure!(
            ir,
            op,
            ir.is::<Func>(symbol) || ir.is::<Alias>(symbol) || ir.is::<IFunc>(symbol),
            "{text}"
        );
        return Ok(());
    };
    let is_there =
        global.addr_space(ir) as u32 == PointerType::at(ir, op.result(ir)).address_space();
    ensure!(
        ir,
        op,
        is_there,
        "pointer address space must match address space of the referenced global or alias"
    );
    Ok(())
}

/// A function that does the same as the named one, and is in this shared object.
#[op(
    name = "llvm.dso_local_equivalent",
    traits(Pure, ConstantLike),
    format = "$function_name attr-dict `:` type($result)",
    verify = verify_equivalent
)]
pub struct DsoLocalEquivalent {
    function_name: SymbolRef,
    result: Output<Pointer>,
}

fn verify_equivalent(op: DsoLocalEquivalent, ir: &Ir) -> Result {
    let Some(symbol) = find_symbol(op.into(), ir, op.function_name(ir))? else { return Ok(()) };
    ensure!(
        ir,
        op,
        ir.is::<Func>(symbol) || ir.is::<Alias>(symbol),
        "must reference a global defined by 'llvm.func' or 'llvm.mlir.alias'"
    );
    let is_weak = ir.cast::<Func>(symbol).is_some_and(|it| it.linkage(ir) == Linkage::ExternWeak);
    ensure!(ir, op, !is_weak, "target function with 'extern_weak' linkage not allowed");
    Ok(())
}

#[interface]
impl ConstantValue for DsoLocalEquivalent {
    fn value(&self, ir: &Ir) -> Option<Attr> {
        Some(DsoLocalAttr::new(self.function_name(ir)).into())
    }
}

/// The address of a block: `%p = llvm.blockaddress <function = @f, tag = <id = 0>> : !llvm.ptr`.
#[op(
    name = "llvm.blockaddress",
    traits(Pure, ConstantLike),
    format = "$block_addr attr-dict `:` type($result)",
    verify = verify_block
)]
pub struct BlockAddress {
    block_addr: BlockAddressAttr,
    result: Output<Pointer>,
}

fn verify_block(op: BlockAddress, ir: &Ir) -> Result {
    let address = op.block_addr(ir);
    let Some(function) = find_symbol(op.into(), ir, address.function())? else { return Ok(()) };
    ensure!(ir, op, ir.is::<Func>(function), "must reference a function defined by 'llvm.func'");
    // While one symbol is worked on alone, the insides of the others are out of reach.
    if ir.has_trait(ir.root(), Trait::SymbolTable) && ir.encloses(ir.root(), function) {
        let is_tagged =
            ir.walk(function).of_kind::<BlockTag>().any(|it| it.tag(ir) == address.tag());
        ensure!(
            ir,
            op,
            is_tagged,
            "expects an existing block label target in the referenced function"
        );
    }
    Ok(())
}

/// A function whose address a resolver gives when the program is loaded.
#[op(
    name = "llvm.mlir.ifunc",
    traits(Symbol),
    format = "custom<Head>($linkage, $visibility_, $unnamed_addr) $sym_name `:` $i_func_type `,` $resolver_type $resolver attr-dict",
    verify = verify_ifunc
)]
pub struct IFunc {
    sym_name: SymbolName,
    i_func_type: Type,
    resolver: SymbolRef,
    resolver_type: Type,
    linkage: Linkage,
    dso_local: Flag,
    address_space: Defaulted<i32>,
    #[default(UnnamedAddr::None)]
    unnamed_addr: Defaulted<UnnamedAddr>,
    #[name = "visibility_"]
    #[default(Visibility::Default)]
    visibility: Defaulted<Visibility>,
}

struct Head;

impl Head {
    fn parse(p: &mut Parser) -> Result<(Linkage, Visibility, UnnamedAddr)> {
        let linkage = p.eat_case().unwrap_or(Linkage::External);
        Ok((
            linkage,
            p.eat_case().unwrap_or(Visibility::Default),
            p.eat_case().unwrap_or(UnnamedAddr::None),
        ))
    }

    fn print(p: &mut Printer, linkage: Linkage, visibility: Visibility, unnamed_addr: UnnamedAddr) {
        p.text(linkage.keyword());
        for word in [visibility.keyword(), unnamed_addr.keyword()] {
            p.text(if word.is_empty() { "" } else { " " }).text(word);
        }
    }
}

fn verify_ifunc(op: IFunc, ir: &Ir) -> Result {
    let linkage = op.linkage(ir);
    let is_defined = !matches!(
        linkage,
        Linkage::Appending | Linkage::Common | Linkage::ExternWeak | Linkage::AvailableExternally
    );
    ensure!(ir, op, is_defined, "'{}' linkage not supported in ifuncs", linkage.keyword());
    match find_symbol(op.into(), ir, op.resolver(ir))? {
        Some(symbol) if !ir.is::<Alias>(symbol) => {
            let resolver = ir
                .cast::<Func>(symbol)
                .ok_or_else(|| ir.error(op, "must have a function resolver"))?;
            ensure!(
                ir,
                op,
                is_pointer(resolver.function_type(ir).returned()),
                "resolver must return a pointer"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

macro_rules! function_lists {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $list:literal, $format:literal;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            format = $format,
            verify = |op: $op, ir: &Ir| verify_list(op.into(), ir, &op.functions(ir), op.priorities(ir).len(), &op.data(ir))
        )]
        pub struct $op {
            #[name = $list]
            functions: Vec<SymbolRef>,
            priorities: InFull<i32>,
            /// For each, `#llvm.zero` or a global without which it does not run.
            data: Vec<AnyAttr>,
        }
    )*};
}

function_lists! {
    /// Functions that run before `main`, by rising priority.
    GlobalCtors = "llvm.mlir.global_ctors", "ctors",
        "`ctors` `=` $ctors `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict";
    /// Functions that run at exit, by falling priority.
    GlobalDtors = "llvm.mlir.global_dtors", "dtors",
        "`dtors` `=` $dtors `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict";
}

fn verify_list(op: Op, ir: &Ir, functions: &[Ident], priorities: usize, data: &[Attr]) -> Result {
    let is_counted = functions.len() == priorities && priorities == data.len();
    ensure!(
        ir,
        op,
        is_counted,
        "functions, priorities, and data must have the same number of elements"
    );
    let is_datum = |&it: &Attr| SymbolRef::from_attr(it).is_some() || ZeroAttr::of(it).is_some();
    ensure!(ir, op, data.iter().all(is_datum), "data element must be symbol or #llvm.zero");
    for &name in functions {
        let is_function = find_symbol(op, ir, name)?.is_none_or(|it| ir.is::<Func>(it));
        ensure!(ir, op, is_function, "'{name}' does not reference a valid LLVM function");
    }
    Ok(())
}

/// Options for the linker.
#[op(name = "llvm.linker_options", format = "$options attr-dict", verify = verify_in_module)]
pub struct LinkerOptions {
    options: Vec<Ident>,
}

/// Settings that must agree among the modules that are linked.
#[op(name = "llvm.module_flags", format = "$flags attr-dict", verify = verify_in_module)]
pub struct ModuleFlags {
    flags: InFull<ModuleFlag>,
}

fn verify_in_module(op: Op, ir: &Ir) -> Result {
    let is_outermost =
        ir.parent_op(op).is_none_or(|it| ir.name(it).may_have_trait(Trait::SymbolTable));
    ensure!(ir, op, is_outermost, "must appear at the module level");
    Ok(())
}
