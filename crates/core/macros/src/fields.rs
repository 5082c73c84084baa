//! What the fields of a definition's struct declare.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Expr, Ident, ItemStruct, LitStr, Path, Result, Token, Type};

use xopt_format::{Arity, FieldRef, Slot};

use crate::syntax::{head, optional, plain, take_attr, take_name, variant};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    Required,
    Optional,
    Defaulted,
    Flag,
}

impl Presence {
    pub(crate) fn declared(self) -> xopt_format::Presence {
        match self {
            Presence::Required => xopt_format::Presence::Required,
            Presence::Optional | Presence::Flag => xopt_format::Presence::Optional,
            Presence::Defaulted => xopt_format::Presence::Implied,
        }
    }
}

pub(crate) enum Role {
    Operand(Type),
    Result(Type),
    Prop(Type, Presence),
    Region { one_block: bool },
    Successor,
}

/// `#[ty(function(source), "message")]`
pub(crate) struct TypeRule {
    pub(crate) function: Option<Path>,
    pub(crate) source: Ident,
    pub(crate) message: Option<LitStr>,
}

pub(crate) struct Field {
    pub(crate) ident: Ident,
    /// Its name in MLIR.
    pub(crate) name: String,
    docs: Vec<Attribute>,
    pub(crate) role: Role,
    pub(crate) arity: Arity,
    /// Its number among the fields of its role.
    pub(crate) index: usize,
    pub(crate) default: Option<Expr>,
    pub(crate) ty: Option<TypeRule>,
    pub(crate) effects: Vec<TokenStream>,
    pub(crate) is_arithmetic: bool,
}

pub(crate) struct Fields(pub(crate) Vec<Field>);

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
    pub(crate) fn function(&self) -> TokenStream {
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
    pub(crate) fn new(item: &ItemStruct) -> Result<Fields> {
        let mut fields: Vec<Field> = Vec::new();
        for field in &item.fields {
            let ident = field
                .ident
                .clone()
                .ok_or_else(|| Error::new_spanned(field, "fields need names"))?;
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
    pub(crate) fn named(&self, name: &Ident) -> Result<&Field> {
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

    /// The field that a format means.
    pub(crate) fn at(&self, slot: Slot) -> &Field {
        let is_meant = |field: &&Field| match (&field.role, slot) {
            (Role::Operand(_), Slot::Operands(index) | Slot::Types(FieldRef::Operand(index)))
            | (Role::Result(_), Slot::Types(FieldRef::Result(index)))
            | (Role::Prop(..), Slot::Prop(index))
            | (Role::Region { .. }, Slot::Regions(index))
            | (Role::Successor, Slot::Successors(index)) => field.index == index,
            _ => false,
        };
        self.0.iter().find(is_meant).expect("the format was compiled against these fields")
    }

    /// Whether the op must record the size of each operand group.
    pub(crate) fn is_segmented(&self) -> bool {
        self.0
            .iter()
            .filter(|it| matches!(it.role, Role::Operand(_)) && it.arity != Arity::One)
            .count()
            > 1
    }

    /// The fields of the same role as `field`.
    pub(crate) fn peers<'a>(&'a self, field: &'a Field) -> impl Iterator<Item = &'a Field> {
        self.0
            .iter()
            .filter(|it| std::mem::discriminant(&it.role) == std::mem::discriminant(&field.role))
    }
}

impl Field {
    pub(crate) fn field_ref(&self) -> FieldRef {
        match self.role {
            Role::Operand(_) => FieldRef::Operand(self.index),
            Role::Result(_) => FieldRef::Result(self.index),
            _ => FieldRef::Prop(self.index),
        }
    }

    pub(crate) fn reference(&self) -> TokenStream {
        let variant = variant(self.field_ref());
        quote!(__xopt::FieldRef::#variant)
    }

    /// An optional body is one region, which may have no block.
    pub(crate) fn declared_arity(&self) -> Arity {
        match (&self.role, self.arity) {
            (Role::Region { .. }, Arity::Optional) => Arity::One,
            (_, arity) => arity,
        }
    }

    /// The doc comment of its accessor.
    pub(crate) fn docs(&self) -> TokenStream {
        let docs = &self.docs;
        let fallback = format!("Its `{}`.", self.name);
        if docs.is_empty() { quote!(#[doc = #fallback]) } else { quote!(#(#docs)*) }
    }

    fn property(&self) -> (TokenStream, Presence) {
        let Role::Prop(ty, presence) = &self.role else { unreachable!("it is no attribute") };
        (quote!(<#ty as __xopt::Property>), *presence)
    }

    /// The Rust type of an attribute's value.
    pub(crate) fn value_type(&self, lifetime: TokenStream) -> TokenStream {
        match self.property() {
            (_, Presence::Flag) => quote!(bool),
            (property, Presence::Optional) => quote!(Option<#property::Value<#lifetime>>),
            (property, _) => quote!(#property::Value<#lifetime>),
        }
    }

    /// From an `Option<Attr>` to that value.
    pub(crate) fn value_of(&self, attr: TokenStream) -> TokenStream {
        let fault = format!("`{}` is of the wrong form", self.name);
        match self.property() {
            (_, Presence::Flag) => quote!(#attr.is_some()),
            (property, Presence::Optional) => quote!(#attr.and_then(#property::from_attr)),
            (property, _) => quote!(#attr.and_then(#property::from_attr).expect(#fault)),
        }
    }

    /// From that value to an `Option<Attr>`.
    pub(crate) fn attr_of(&self, value: TokenStream) -> TokenStream {
        match self.property() {
            (_, Presence::Flag) => quote!(bool::then_some(#value, __xopt::Attr::UNIT)),
            (property, Presence::Optional) => quote!(Option::map(#value, #property::to_attr)),
            (property, _) => quote!(Some(#property::to_attr(#value))),
        }
    }

    /// An attribute's entry in its definition.
    pub(crate) fn prop_entry(&self) -> TokenStream {
        let Field { ident, name, default, .. } = self;
        let Role::Prop(ty, presence) = &self.role else { unreachable!("it is no attribute") };
        let fallback = (*presence == Presence::Defaulted).then(|| quote!(Default::default()));
        let default = default.as_ref().map(|value| quote!(#value)).or(fallback);
        let default =
            optional(default.map(|value| quote!(&|| <#ty as __xopt::Property>::to_attr(#value))));
        let presence = variant(presence.declared());
        let flag = Ident::new(&plain(ident).to_uppercase(), ident.span());
        let flag =
            self.is_arithmetic.then(|| quote!(prop.arith_flags = __xopt::ArithFlags::#flag;));
        quote!({
            let property = __xopt::PropertyDef::of::<#ty>();
            let mut prop = __xopt::PropField::new(#name, __xopt::Presence::#presence, property);
            prop.default = #default;
            #flag
            prop
        })
    }
}
