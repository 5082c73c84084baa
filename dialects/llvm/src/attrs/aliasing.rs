//! What says that two accesses do not overlap.

use xopt_ir::prelude::*;

use crate::properties::DistinctAttr;

records! {
    /// Accesses that a loop may declare to be parallel.
    AccessGroup = "llvm.access_group" as "access_group" { id: DistinctAttr }
    /// A family of [`AliasScope`]s.
    AliasScopeDomain = "llvm.alias_scope_domain" as "alias_scope_domain" { id: AnyAttr, description: Option<Ident> }
    /// Accesses that others may declare not to overlap.
    AliasScope = "llvm.alias_scope" as "alias_scope" { id: AnyAttr, domain: AliasScopeDomain, description: Option<Ident> }
    /// The type of an access: a field at some offset in a base type.
    TbaaTag = "llvm.tbaa_tag" as "tbaa_tag" {
        base_type: TbaaType,
        access_type: TbaaType,
        offset: i64,
        constant: Defaulted<bool>,
    }
    /// A type of the source language.
    TbaaType = "llvm.tbaa_type_desc" as "tbaa_type_desc" { id: Ident, members: TbaaMembers }
}

/// The root of a tree of [`TbaaType`]s.
#[attribute(name = "llvm.tbaa_root", format = "(`<` custom<RootId>($id)^ `>`)?", alias = |_| Some("tbaa_root"))]
pub struct TbaaRoot {
    id: Option<Ident>,
}

struct RootId;

impl RootId {
    fn parse(p: &mut Parser) -> Result<Option<Ident>> {
        if !p.eat("id") {
            return Ok(None);
        }
        p.expect("=")?;
        p.string().map(Some)
    }

    fn print(p: &mut Printer, id: Option<Ident>) {
        if let Some(id) = id {
            p.text("id = ").string(id);
        }
    }
}

/// A field of a [`TbaaType`], or the parent of a scalar one.
#[attribute(name = "llvm.tbaa_member")]
pub struct TbaaMember {
    /// A [`TbaaType`] or a [`TbaaRoot`].
    node: AnyAttr,
    offset: i64,
}

/// `{<#type, 0>, <#type, 8>}`
pub enum TbaaMembers {}

impl Property for TbaaMembers {
    type Value<'a> = Vec<TbaaMember>;
    const SUMMARY: &'static str = "members of a type";

    fn from_attr(attr: Attr) -> Option<Vec<TbaaMember>> {
        Vec::<TbaaMember>::from_attr(attr)
    }

    fn to_attr(members: Vec<TbaaMember>) -> Attr {
        Vec::<TbaaMember>::to_attr(members)
    }

    fn parse(p: &mut Parser<'_>) -> Result<Attr> {
        Ok(Attr::array(&p.list("{", "}", TbaaMember::parse)?))
    }

    fn print(attr: Attr, p: &mut Printer<'_>) {
        let members = attr.as_array().unwrap_or_default();
        p.text("{").separated(members, |p, &it| TbaaMember::print(it, p)).text("}");
    }
}

/// Relaxes the memory model between accesses whose tags differ.
#[attribute(name = "llvm.mmra_tag", format = "`<` $prefix `` `:` `` $suffix `>`", alias = |_| Some("mmra_tag"))]
pub struct MmraTag {
    prefix: Ident,
    suffix: Ident,
}
