//! The text of types. Inside one of the dialect's types, the others go without `!llvm.`.

use xopt_ir::prelude::*;

use super::{
    ArrayType, FuncType, PLAIN, PointerType, StructType, TargetType, is_compatible, parts,
};

/// `ptr`, or any type in full.
pub(super) struct Nested;

impl Nested {
    pub(super) fn parse(p: &mut Parser) -> Result<Type> {
        if p.at_type() {
            return p.ty();
        }
        let loc = p.loc();
        Ok(match p.keyword()? {
            "ptr" if p.at("<") => {
                p.expect("<")?;
                let space = p.property::<u32>()?;
                p.expect(">")?;
                PointerType::new(space).into()
            }
            "ptr" => super::ptr(),
            "array" => p.property::<ArrayType>()?.into(),
            "struct" => p.property::<StructType>()?.into(),
            "func" => p.property::<FuncType>()?.into(),
            "target" => p.property::<TargetType>()?.into(),
            word => match PLAIN.iter().find(|it| it.0.strip_prefix("llvm.") == Some(word)) {
                Some((_, make)) => make(),
                None => return Err(p.error_at(loc, format_args!("unknown LLVM type: {word}"))),
            },
        })
    }

    pub(super) fn print(p: &mut Printer, ty: Type) {
        match (parts(ty), ty.kind()) {
            (Some((name, params)), TypeKind::Dialect { kind, .. }) if is_compatible(ty) => {
                kind.def().print_params(params, p.text(name));
            }
            _ => _ = p.ty(ty),
        }
    }
}

/// `4 x `
pub(super) struct Length;

impl Length {
    pub(super) fn parse(p: &mut Parser) -> Result<i64> {
        let loc = p.loc();
        let length = p.dimension()?;
        if length < 0 {
            return Err(p.error_at(loc, "expected a number of elements"));
        }
        p.expect_dimension_separator()?;
        Ok(length)
    }

    pub(super) fn print(p: &mut Printer, length: i64) {
        p.integer(length).text(" x ");
    }
}

/// `"name", packed (i32, ptr)`
pub(super) struct StructBody;

type Body = (Option<Ident>, Option<Vec<Type>>, bool, bool);

impl StructBody {
    pub(super) fn parse(p: &mut Parser) -> Result<Body> {
        let name = if p.at_string() { Some(p.string()?) } else { None };
        if name.is_some() {
            if p.at(">") {
                return Ok((name, None, false, false));
            }
            p.expect(",")?;
        }
        if p.at("opaque") {
            if name.is_none() {
                return Err(p.error("only identified structs can be opaque"));
            }
            p.expect("opaque")?;
            return Ok((name, None, false, true));
        }
        let packed = p.eat("packed");
        Ok((name, Some(p.list("(", ")", Nested::parse)?.into_vec()), packed, false))
    }

    pub(super) fn print(
        p: &mut Printer,
        name: Option<Ident>,
        body: Option<Vec<Type>>,
        packed: bool,
        opaque: bool,
    ) {
        if let Some(name) = name {
            p.string(name).text(if opaque { ", opaque" } else { "" });
        }
        if let Some(fields) = body {
            p.text(if name.is_some() { ", " } else { "" }).text(if packed {
                "packed ("
            } else {
                "("
            });
            p.separated(fields, Nested::print).text(")");
        }
    }
}

/// `i32 (ptr, ...)`
pub(super) struct Signature;

impl Signature {
    pub(super) fn parse(p: &mut Parser) -> Result<(Type, Vec<Type>, bool)> {
        let returned = Nested::parse(p)?;
        let mut params = Vec::new();
        let mut variadic = false;
        p.list("(", ")", |p| {
            if variadic {
                return Err(p.error("expected ')' after '...'"));
            }
            variadic = p.eat("...");
            if !variadic {
                params.push(Nested::parse(p)?);
            }
            Ok(())
        })?;
        Ok((returned, params, variadic))
    }

    pub(super) fn print(p: &mut Printer, returned: Type, params: Vec<Type>, variadic: bool) {
        Nested::print(p, returned);
        p.text(" (").separated(params.iter().copied(), Nested::print);
        if variadic {
            p.text(if params.is_empty() { "..." } else { ", ..." });
        }
        p.text(")");
    }
}

/// `, i32, 0, 1`
pub(super) struct TargetParams;

impl TargetParams {
    pub(super) fn parse(p: &mut Parser) -> Result<(Vec<Type>, Vec<u32>)> {
        let mut types = Vec::new();
        let mut integers = Vec::new();
        while p.eat(",") {
            if p.at_integer() || !integers.is_empty() {
                integers.push(p.property::<u32>()?);
            } else {
                types.push(Nested::parse(p)?);
            }
        }
        Ok((types, integers))
    }

    pub(super) fn print(p: &mut Printer, types: Vec<Type>, integers: Vec<u32>) {
        for ty in types {
            p.text(", ").ty(ty);
        }
        for integer in integers {
            p.text(", ").integer(integer.into());
        }
    }
}
