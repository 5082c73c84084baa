//! A piece of the output, and how LLVM writes names and types.

use std::fmt::{Display, Write};

use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{ArrayType, FuncType, PointerType, StructType, TargetType};

use crate::syntax;

#[derive(Default)]
pub(crate) struct Text {
    pub(crate) out: String,
    /// The named structs that it uses.
    pub(crate) structs: Vec<StructType>,
    seen: FxHashSet<StructType>,
    /// Where the number of a metadata node goes, and the attribute that the node is for.
    pub(crate) nodes: Vec<(usize, Attr)>,
    /// The first thing that could not be written.
    fault: Option<String>,
}

impl Text {
    pub(crate) fn text(&mut self, text: &str) -> &mut Text {
        self.out.push_str(text);
        self
    }

    pub(crate) fn text_if(&mut self, holds: bool, text: &str) -> &mut Text {
        if holds { self.text(text) } else { self }
    }

    pub(crate) fn display(&mut self, value: impl Display) -> &mut Text {
        _ = write!(self.out, "{value}");
        self
    }

    pub(crate) fn number(&mut self, number: impl itoa::Integer) -> &mut Text {
        self.text(itoa::Buffer::new().format(number))
    }

    pub(crate) fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Text, T),
    ) -> &mut Text {
        for (index, item) in items.into_iter().enumerate() {
            each(self.text_if(index > 0, ", "), item);
        }
        self
    }

    pub(crate) fn string(&mut self, text: impl AsRef<[u8]>) -> &mut Text {
        self.text(&syntax::string(text.as_ref()))
    }

    pub(crate) fn symbol(&mut self, name: Ident) -> &mut Text {
        if name.as_bytes().is_empty() || name.as_bytes().contains(&0) {
            self.fail("LLVM does not allow its name");
        }
        self.text(&syntax::global(name))
    }

    /// A reference to the metadata for an attribute.
    pub(crate) fn node(&mut self, attr: impl Into<Attr>) -> &mut Text {
        self.text("!");
        self.nodes.push((self.out.len(), attr.into()));
        self
    }

    pub(crate) fn fail(&mut self, why: impl Display) {
        self.fault.get_or_insert_with(|| why.to_string());
    }

    /// Blames an op for what could not be written, if there is anything.
    pub(crate) fn check(&self, ir: &Ir, op: impl Into<Op>) -> Result {
        match &self.fault {
            Some(why) => Err(ir.error(op, format_args!("cannot be written as LLVM IR: {why}"))),
            None => Ok(()),
        }
    }

    pub(crate) fn address_space(&mut self, space: u32) -> &mut Text {
        if space == 0 { self } else { self.text(" addrspace(").number(space).text(")") }
    }

    pub(crate) fn ty(&mut self, ty: Type) -> &mut Text {
        match *ty.kind() {
            TypeKind::Int { width: width @ 1..=syntax::MAX_INTEGER_WIDTH, .. } => {
                self.text("i").number(width)
            }
            TypeKind::Float(format) if let Some(name) = syntax::float_type(format) => {
                self.text(name)
            }
            TypeKind::Vector { shape: &[lanes], element, .. } => self
                .text("<")
                .text_if(ty.is_scalable(), "vscale x ")
                .number(lanes)
                .text(" x ")
                .ty(element)
                .text(">"),
            TypeKind::Dialect { .. } if let Some(pointer) = PointerType::of(ty) => {
                self.text("ptr").address_space(pointer.address_space())
            }
            TypeKind::Dialect { kind, .. }
                if let Some(name) = kind.name().strip_prefix("llvm.") =>
            {
                self.own_type(ty, name)
            }
            _ => {
                self.fail(format_args!("LLVM has no type like '{ty}'"));
                self
            }
        }
    }

    fn own_type(&mut self, ty: Type, name: &str) -> &mut Text {
        if let Some(array) = ArrayType::of(ty) {
            self.text("[").number(array.length()).text(" x ").ty(array.element()).text("]")
        } else if let Some(fields) = StructType::of(ty) {
            let Some(name) = fields.stored_name() else { return self.struct_body(fields) };
            if self.seen.insert(fields) {
                self.structs.push(fields);
            }
            self.struct_name(name)
        } else if let Some(function) = FuncType::of(ty) {
            let params = function.params();
            self.ty(function.returned()).text(" (").separated(&params, |text, &ty| _ = text.ty(ty));
            self.ellipsis(function).text(")")
        } else if let Some(target) = TargetType::of(ty) {
            self.text("target(").string(target.name());
            for ty in target.types() {
                self.text(", ").ty(ty);
            }
            for integer in target.integers() {
                self.text(", ").number(integer);
            }
            self.text(")")
        } else {
            self.text(name)
        }
    }

    /// What follows the fixed parameters of a function.
    pub(crate) fn ellipsis(&mut self, ty: FuncType) -> &mut Text {
        if ty.variadic() { self.text_if(!ty.params().is_empty(), ", ").text("...") } else { self }
    }

    fn struct_name(&mut self, name: Ident) -> &mut Text {
        self.text("%").string(name)
    }

    fn struct_body(&mut self, ty: StructType) -> &mut Text {
        self.text_if(ty.is_packed(), "<")
            .text("{ ")
            .separated(ty.fields(), |text, ty| _ = text.ty(ty));
        self.text(" }").text_if(ty.is_packed(), ">")
    }

    pub(crate) fn struct_definition(&mut self, ty: StructType) {
        let Some(name) = ty.stored_name() else { return };
        self.struct_name(name).text(" = type ");
        if ty.has_body() { self.struct_body(ty) } else { self.text("opaque") }.text("\n");
    }
}
