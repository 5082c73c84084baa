//! Globals, aliases and what else a module holds beside functions.

use xopt_ir::prelude::*;
use xopt_llvm_dialect::{
    self as llvm, Alias, Global, IFunc, Initializer, Linkage, UnnamedAddr, Visibility,
};

use crate::constants::Tags;
use crate::text::Text;

impl Text {
    fn word(&mut self, word: &str) -> &mut Text {
        self.text_if(!word.is_empty(), " ").text(word)
    }

    /// The words that begin any symbol, each with a space before it.
    pub(crate) fn linkage(
        &mut self,
        linkage: Linkage,
        is_dso_local: bool,
        visibility: Visibility,
    ) -> &mut Text {
        if linkage != Linkage::External {
            self.word(linkage.keyword());
        }
        let is_local = matches!(linkage, Linkage::Private | Linkage::Internal);
        if is_local {
            self
        } else {
            self.text_if(is_dso_local, " dso_local").word(visibility.keyword())
        }
    }

    pub(crate) fn unnamed_addr(&mut self, kind: Option<UnnamedAddr>) -> &mut Text {
        self.word(kind.map_or("", Enum::keyword))
    }

    /// The section, the comdat and the alignment, each after a `separator`.
    pub(crate) fn placement(
        &mut self,
        separator: &str,
        section: Option<Ident>,
        comdat: Option<Attr>,
        alignment: Option<i64>,
    ) {
        if let Some(section) = section {
            self.text(separator).text("section ").string(section);
        }
        if let Some(AttrKind::Symbol([.., name])) = comdat.map(Attr::kind) {
            self.text(separator).text("comdat($").string(name).text(")");
        }
        self.alignment(separator, alignment);
    }

    pub(crate) fn alignment(&mut self, separator: &str, bytes: Option<i64>) -> &mut Text {
        match bytes.unwrap_or(0) as u64 {
            0 => {}
            bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => {
                _ = self.text(separator).text("align ").number(bytes)
            }
            bytes => self.fail(format_args!("LLVM has no alignment of {}", bytes as i64)),
        }
        self
    }
}

pub(crate) fn write(ir: &Ir, op: Op, tags: &Tags, text: &mut Text) -> Result {
    if let Some(global) = ir.cast::<Global>(op) {
        write_global(ir, global, tags, text)?;
    } else if let Some(alias) = ir.cast::<Alias>(op) {
        let (target, ty) = Initializer::of_block(ir, alias.initializer(ir))?;
        text.symbol(alias.sym_name(ir)).text(" =").linkage(
            alias.linkage(ir),
            alias.dso_local(ir),
            alias.visibility(ir),
        );
        text.text_if(alias.thread_local(ir), " thread_local").unnamed_addr(alias.unnamed_addr(ir));
        text.text(" alias ").ty(alias.alias_type(ir)).text(", ");
        // LLVM takes the type of such an expression from its operands.
        if !matches!(target, Initializer::Expression(..)) {
            text.ty(ty).text(" ");
        }
        text.constant(ir, tags, &target, ty).text("\n");
    } else if let Some(ifunc) = ir.cast::<IFunc>(op) {
        text.symbol(ifunc.sym_name(ir)).text(" =").linkage(
            ifunc.linkage(ir),
            ifunc.dso_local(ir),
            ifunc.visibility(ir),
        );
        text.text(" ifunc ")
            .ty(ifunc.i_func_type(ir))
            .text(", ptr ")
            .symbol(ifunc.resolver(ir))
            .text("\n");
    } else if let Some(table) = ir.cast::<llvm::Comdat>(op) {
        for selector in ir.walk(table).of_kind::<llvm::ComdatSelector>() {
            text.text("$")
                .string(selector.sym_name(ir))
                .text(" = comdat ")
                .text(selector.comdat(ir).keyword())
                .text("\n");
        }
    } else if function_list(ir, op).is_none()
        && !ir.is::<llvm::ModuleFlags>(op)
        && !ir.is::<llvm::LinkerOptions>(op)
    {
        text.fail("it is not a symbol of the llvm dialect");
    }
    Ok(())
}

fn write_global(ir: &Ir, op: Global, tags: &Tags, text: &mut Text) -> Result {
    let ty = op.global_type(ir);
    let linkage = op.linkage(ir);
    let value = Initializer::of_global(ir, op)?;
    let is_declared =
        linkage == Linkage::ExternWeak || linkage == Linkage::External && value.is_none();
    text.symbol(op.sym_name(ir))
        .text(" =")
        .text_if(is_declared && linkage == Linkage::External, " external");
    text.linkage(linkage, op.dso_local(ir), op.visibility(ir))
        .text_if(op.thread_local(ir), " thread_local");
    text.unnamed_addr(op.unnamed_addr(ir)).address_space(op.addr_space(ir) as u32);
    text.text_if(op.externally_initialized(ir), " externally_initialized");
    text.text(if op.constant(ir) { " constant " } else { " global " }).ty(ty);
    match value {
        _ if is_declared => {}
        Some(value) => _ = text.text(" ").constant(ir, tags, &value, ty),
        None => {
            _ = text.text(if linkage == Linkage::Common { " zeroinitializer" } else { " undef" })
        }
    }
    text.placement(", ", op.section(ir), op.comdat(ir), op.alignment(ir));
    text.passthrough(op.target_specific_attrs(ir));
    text.text("\n");
    Ok(())
}

/// A priority and a function, and the datum that they go with.
type Entry = ((i32, Ident), Attr);

/// The name of LLVM's array that an op adds to, and what it adds.
fn function_list(ir: &Ir, op: Op) -> Option<(&'static str, Vec<Entry>)> {
    let (name, priorities, functions, data) = if let Some(list) = ir.cast::<llvm::GlobalCtors>(op) {
        ("llvm.global_ctors", list.priorities(ir), list.functions(ir), list.data(ir))
    } else {
        let list = ir.cast::<llvm::GlobalDtors>(op)?;
        ("llvm.global_dtors", list.priorities(ir), list.functions(ir), list.data(ir))
    };
    Some((name, priorities.into_iter().zip(functions).zip(data).collect()))
}

pub(crate) fn write_function_lists(ir: &Ir, ops: &[Op], text: &mut Text) {
    let lists = Vec::from_iter(ops.iter().filter_map(|&op| function_list(ir, op)));
    for name in ["llvm.global_ctors", "llvm.global_dtors"] {
        let entries = Vec::from_iter(lists.iter().filter(|it| it.0 == name).flat_map(|it| &it.1));
        if entries.is_empty() {
            continue;
        }
        text.text("@")
            .text(name)
            .text(" = appending global [")
            .number(entries.len())
            .text(" x { i32, ptr, ptr }] [");
        text.separated(entries, |text, &((priority, function), datum)| {
            text.text("{ i32, ptr, ptr } { i32 ")
                .number(priority)
                .text(", ptr ")
                .symbol(function)
                .text(", ptr ");
            text.attribute(ir, &Tags::default(), datum, llvm::ptr());
            text.text(" }");
        });
        text.text("]\n");
    }
}
