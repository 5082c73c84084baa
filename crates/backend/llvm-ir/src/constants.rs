//! Constants, and the constant expressions that the initializers of globals compute.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::attrs::{
    BlockAddressAttr, BlockTagAttr, DsoLocalAttr, PoisonAttr, UndefAttr, ZeroAttr,
};
use xopt_llvm_dialect::{self as llvm, ArrayType, BlockTag, Gep, GepFlag, Initializer, StructType};

use crate::syntax;
use crate::text::Text;

/// The number of each tagged block in its function.
#[derive(Default)]
pub(crate) struct Tags(OnceLock<FxHashMap<BlockAddressAttr, usize>>);

impl Tags {
    fn block(&self, ir: &Ir, address: BlockAddressAttr) -> Option<usize> {
        let find = || {
            let mut numbers = FxHashMap::default();
            for func in ir.walk(ir.root()).skip_isolated().of_kind::<llvm::Func>() {
                for (number, block) in ir.blocks(func.body(ir)).enumerate() {
                    let tags =
                        ir.ops(block).filter_map(|op| ir.cast::<BlockTag>(op)).map(|it| it.tag(ir));
                    numbers.extend(tags.map(|tag: BlockTagAttr| {
                        (BlockAddressAttr::new(func.sym_name(ir), tag), number)
                    }));
                }
            }
            numbers
        };
        self.0.get_or_init(find).get(&address).copied()
    }
}

/// The word for a constant that is the same throughout.
fn uniform(attr: Attr) -> Option<&'static str> {
    if ZeroAttr::of(attr).is_some() {
        Some("zeroinitializer")
    } else if UndefAttr::of(attr).is_some() {
        Some("undef")
    } else {
        (PoisonAttr::of(attr).is_some() || attr.is_poison()).then_some("poison")
    }
}

impl Text {
    pub(crate) fn typed_constant(
        &mut self,
        ir: &Ir,
        tags: &Tags,
        constant: &Initializer,
        ty: Type,
    ) -> &mut Text {
        self.ty(ty).text(" ").constant(ir, tags, constant, ty)
    }

    pub(crate) fn constant(
        &mut self,
        ir: &Ir,
        tags: &Tags,
        constant: &Initializer,
        ty: Type,
    ) -> &mut Text {
        match constant {
            Initializer::Attr(attr) => self.attribute(ir, tags, *attr, ty),
            Initializer::Members(members) => {
                self.members(ty, |text, index, ty| _ = text.constant(ir, tags, &members[index], ty))
            }
            Initializer::Expression(op, operands) => self.expression(ir, tags, *op, operands),
        }
        self
    }

    fn members(&mut self, ty: Type, mut each: impl FnMut(&mut Text, usize, Type)) {
        let Some(count) = Initializer::member_count(ty) else {
            return self.fail(format_args!("its constant does not suit '{ty}', or is too large"));
        };
        let (open, close) = match StructType::of(ty) {
            Some(fields) if fields.is_packed() => ("<{ ", " }>"),
            Some(_) => ("{ ", " }"),
            None if ty.is_vector() => ("<", ">"),
            None => ("[", "]"),
        };
        self.text(open).separated(0..count, |text, index| {
            let member = Initializer::member_type(ty, index).expect("it is below the count");
            each(text.ty(member).text(" "), index, member);
        });
        self.text(close);
    }

    fn expression(&mut self, ir: &Ir, tags: &Tags, op: Op, operands: &[Initializer]) {
        let mut operands = operands.iter().zip(ir.operand_types(op));
        let mut operand = |text: &mut Text| {
            let (constant, ty) = operands.next().expect("there is one for each operand");
            text.typed_constant(ir, tags, constant, ty);
        };
        self.text(&ir.name(op).as_str()["llvm.".len()..]);
        if let Some(gep) = ir.cast::<Gep>(op) {
            self.gep_flags(gep.flags(ir)).text(" (").ty(gep.elem_type(ir)).text(", ");
            operand(self);
            for index in gep.indices(ir) {
                match index {
                    Mixed::Constant(index) => _ = self.text(", i32 ").number(index),
                    Mixed::Value(_) => operand(self.text(", ")),
                }
            }
        } else if ir.operands(op).len() == 1 {
            operand(self.text(" ("));
            self.text(" to ").ty(ir.ty(ir.result(op, 0)));
        } else {
            operand(self.text(" ("));
            operand(self.text(", "));
        }
        self.text(")");
    }

    pub(crate) fn gep_flags(&mut self, flags: Flags<GepFlag>) -> &mut Text {
        let is_inbounds = flags.contains(GepFlag::Inbounds);
        self.text_if(is_inbounds, " inbounds")
            .text_if(!is_inbounds && flags.contains(GepFlag::Nusw), " nusw");
        self.text_if(flags.contains(GepFlag::Nuw), " nuw")
    }

    fn scalar(&mut self, number: Option<Scalar>, ty: Type) {
        match number.and_then(|number| llvm::scalar_as(number, Sign::Signed, ty)) {
            Some(Scalar::Int(int)) if let (2.., Some(small)) = (int.width(), int.to_i64()) => {
                _ = self.number(small)
            }
            Some(number) => _ = self.text(&syntax::scalar(number)),
            None => self.fail(format_args!("its constant does not suit '{ty}'")),
        }
    }

    /// Nested arrays and vectors, with the numbers that `next` gives in order.
    fn numbers(&mut self, ty: Type, next: &mut dyn FnMut() -> Option<Scalar>) {
        if ty.is_vector() || llvm::is_aggregate(ty) {
            self.members(ty, |text, _, ty| text.numbers(ty, next));
        } else {
            self.scalar(next(), ty);
        }
    }

    fn elements(&mut self, dense: &Dense, ty: Type) {
        let (element, count) = llvm::flattened(ty);
        if dense.bytes().iter().all(|&byte| byte == 0) {
            self.text("zeroinitializer");
        } else if ArrayType::of(ty).is_some_and(|it| it.element() == Type::I8)
            && dense.bytes().len() == count
        {
            self.text("c").string(dense.bytes());
        } else if dense.is_splat() && ty.is_vector() {
            self.text("splat (").ty(element).text(" ").scalar(dense.splat(), element);
            self.text(")");
        } else if count > Initializer::MAX_MEMBERS
            || !dense.is_splat() && dense.ty().element_count() != Some(count)
        {
            self.fail(format_args!("its constant does not suit '{ty}', or is too large"));
        } else {
            let mut indices = 0..;
            self.numbers(ty, &mut || dense.splat().or_else(|| dense.get(indices.next()?)));
        }
    }

    pub(crate) fn attribute(&mut self, ir: &Ir, tags: &Tags, attr: Attr, ty: Type) {
        match *attr.kind() {
            AttrKind::Int { .. } | AttrKind::Float(_)
                if ty.is_vector() || llvm::is_aggregate(ty) =>
            {
                let element = llvm::flattened(ty).0;
                match llvm::number_as(attr, element) {
                    Some(number) => {
                        self.elements(&Dense::new(Type::vector(&[1], element), [number]), ty)
                    }
                    None => self.scalar(None, ty),
                }
            }
            AttrKind::Int { .. } | AttrKind::Float(_) => self.scalar(llvm::number_as(attr, ty), ty),
            AttrKind::Symbol(&[name]) if llvm::is_pointer(ty) => _ = self.symbol(name),
            AttrKind::String { text, .. } if ArrayType::of(ty).is_some() => {
                _ = self.text("c").string(text)
            }
            AttrKind::Array(items) if Initializer::member_count(ty) == Some(items.len()) => {
                self.members(ty, |text, index, ty| text.attribute(ir, tags, items[index], ty));
            }
            _ if let Some(word) = uniform(attr) => {
                let is_zero = ZeroAttr::of(attr).is_some();
                self.text(match ty {
                    _ if is_zero && llvm::is_pointer(ty) => "null",
                    _ if is_zero && llvm::TokenType::of(ty).is_some() => "none",
                    _ => word,
                });
            }
            _ if let Some(function) = DsoLocalAttr::of(attr) => {
                _ = self.text("dso_local_equivalent ").symbol(function.sym())
            }
            _ if let Some(address) = BlockAddressAttr::of(attr) => match tags.block(ir, address) {
                Some(block) => {
                    _ = self
                        .text("blockaddress(")
                        .symbol(address.function())
                        .text(", %b")
                        .number(block)
                        .text(")")
                }
                None => self.fail("its block is gone"),
            },
            _ if let Some(dense) = ir.elements(attr) => self.elements(&dense, ty),
            _ => self.fail(format_args!("LLVM has no constant like {attr} of type '{ty}'")),
        }
    }
}
