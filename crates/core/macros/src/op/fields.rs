//! What the fields of an op's struct declare.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Expr, Ident, ItemStruct, LitStr, Path, Result, Token, Type};

use crate::syntax::{head, plain, take_attr, take_name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arity {
    One,
    Optional,
    Many,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Required,
    Optional,
    Defaulted,
    Flag,
}

pub(super) enum Role {
    Operand(Type),
    Result(Type),
    Prop(Type, Presence),
    Region { one_block: bool },
    Successor,
}

/// `#[ty(function(source), "message")]`
pub(super) struct TypeRule {
    pub(super) function: Option<Path>,
    pub(super) source: Ident,
    pub(super) message: Option<LitStr>,
}

pub(super) struct Field {
    pub(super) ident: Ident,
    /// Its name in MLIR.
    pub(super) name: String,
    pub(super) docs: Vec<Attribute>,
    pub(super) role: Role,
    pub(super) arity: Arity,
    /// Its number among the fields of its role.
    pub(super) index: usize,
    pub(super) default: Option<Expr>,
    pub(super) ty: Option<TypeRule>,
    pub(super) effects: Vec<TokenStream>,
    pub(super) is_arithmetic: bool,
}

pub(super) struct Fields(pub(super) Vec<Field>);

impl Parse for TypeRule {
    fn parse(input: ParseStream) -> Result<TypeRule> {
        let path: Path = input.parse()?;
        let (function, source) = if input.peek(syn::token::Paren) {
            let argument;
            syn::parenthesized!(argument in input);
            (Some(path), argument.parse()?)
        } else {
            (None, path.require_ident()?.clone())
        };
        input.parse::<Option<Token![,]>>()?;
        Ok(TypeRule { function, source, message: input.parse()? })
    }
}

impl TypeRule {
    /// A closure from the source's type to an `Option` of this field's.
    pub(super) fn function(&self) -> TokenStream {
        match &self.function {
            Some(function) => {
                quote!(|ty: __xopt::Type| Option::<__xopt::Type>::from(#function(ty)))
            }
            None => quote!(Some::<__xopt::Type>),
        }
    }
}

fn classify(ty: &Type) -> Result<(Role, Arity)> {
    let (name, argument) = head(ty);
    let inner = || {
        argument.cloned().ok_or_else(|| Error::new_spanned(ty, format!("expected `{name}<...>`")))
    };
    let arity = if matches!(&*name, "Operands" | "Outputs" | "Regions" | "Bodies" | "Successors") {
        Arity::Many
    } else {
        Arity::One
    };
    let role = match &*name {
        "Operand" | "Operands" => Role::Operand(inner()?),
        "Output" | "Outputs" => Role::Result(inner()?),
        "Region" | "Regions" => Role::Region { one_block: false },
        "Body" | "Bodies" => Role::Region { one_block: true },
        "Successor" | "Successors" => Role::Successor,
        "Defaulted" => Role::Prop(inner()?, Presence::Defaulted),
        "Flag" => Role::Prop(ty.clone(), Presence::Flag),
        "Option" => match classify(&inner()?)? {
            (Role::Prop(ty, Presence::Required), _) => Role::Prop(ty, Presence::Optional),
            (
                role @ (Role::Operand(_) | Role::Result(_) | Role::Region { one_block: true }),
                Arity::One,
            ) => {
                return Ok((role, Arity::Optional));
            }
            _ => {
                return Err(Error::new_spanned(
                    ty,
                    "only an operand, a result, an attribute or a body can be optional",
                ));
            }
        },
        _ => Role::Prop(ty.clone(), Presence::Required),
    };
    Ok((role, arity))
}

impl Fields {
    pub(super) fn new(item: &ItemStruct) -> Result<Fields> {
        let mut fields: Vec<Field> = Vec::new();
        for field in &item.fields {
            let ident = field
                .ident
                .clone()
                .ok_or_else(|| Error::new_spanned(field, "an op's fields need names"))?;
            let (role, arity) = classify(&field.ty)?;
            let mut attrs = field.attrs.clone();
            let effects = [
                ("reads", quote!(Read)),
                ("writes", quote!(Write)),
                ("allocates", quote!(Allocate)),
                ("frees", quote!(Free)),
            ];
            let effects = effects
                .into_iter()
                .filter_map(|(name, kind)| take_attr(&mut attrs, name).map(|_| kind))
                .collect();
            let default =
                take_attr(&mut attrs, "default").map(|attr| attr.parse_args()).transpose()?;
            let ty = take_attr(&mut attrs, "ty").map(|attr| attr.parse_args()).transpose()?;
            let is_arithmetic = take_attr(&mut attrs, "arithmetic").is_some();
            let name = take_name(&mut attrs, plain(&ident))?;
            if let Some(other) = attrs.iter().find(|attr| !attr.path().is_ident("doc")) {
                let known = "`name`, `default`, `ty`, `arithmetic`, `reads`, `writes`, `allocates` or `frees`";
                return Err(Error::new_spanned(other, format!("expected {known}")));
            }
            let index = fields
                .iter()
                .filter(|it| std::mem::discriminant(&it.role) == std::mem::discriminant(&role))
                .count();
            fields.push(Field {
                ident,
                name,
                docs: attrs,
                role,
                arity,
                index,
                default,
                ty,
                effects,
                is_arithmetic,
            });
        }
        Ok(Fields(fields))
    }

    /// The operand, result or attribute of this name.
    pub(super) fn named(&self, name: &Ident) -> Result<&Field> {
        let has_type =
            |field: &&Field| !matches!(field.role, Role::Region { .. } | Role::Successor);
        let found = self.0.iter().filter(has_type).find(|field| field.ident == *name);
        found.ok_or_else(|| {
            Error::new(
                name.span(),
                format!("`{name}` is no operand, result or attribute of this op"),
            )
        })
    }

    /// Whether the op must record the size of each operand group.
    pub(super) fn is_segmented(&self) -> bool {
        self.0
            .iter()
            .filter(|it| matches!(it.role, Role::Operand(_)) && it.arity != Arity::One)
            .count()
            > 1
    }

    /// The fields of the same role as `field`.
    pub(super) fn peers<'a>(&'a self, field: &'a Field) -> impl Iterator<Item = &'a Field> {
        self.0
            .iter()
            .filter(|it| std::mem::discriminant(&it.role) == std::mem::discriminant(&field.role))
    }
}

impl Field {
    pub(super) fn reference(&self) -> TokenStream {
        let index = self.index;
        match self.role {
            Role::Operand(_) => quote!(__xopt::FieldRef::Operand(#index)),
            Role::Result(_) => quote!(__xopt::FieldRef::Result(#index)),
            _ => quote!(__xopt::FieldRef::Prop(#index)),
        }
    }
}
