//! `#[typedef]`, and `#[attribute]` on a struct.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, Ident, ItemStruct, Result, Visibility};

use crate::fields::{Field, Fields, Presence, Role};
use crate::format::Literal;
use crate::syntax::{Args, doc_text, head, optional};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Type,
    Attr,
}

fn is_list(field: &Field) -> bool {
    matches!(&field.role, Role::Prop(ty, _) if matches!(&*head(ty).0, "Vec" | "Dimensions"))
}

fn parameters(item: &ItemStruct) -> Result<Fields> {
    let mut fields = Fields::new(item)?;
    for field in &mut fields.0 {
        let is_list = is_list(field);
        match &mut field.role {
            // An empty list can be left out.
            Role::Prop(_, presence @ Presence::Required) if is_list => {
                *presence = Presence::Defaulted
            }
            Role::Prop(_, presence)
                if *presence != Presence::Defaulted && field.default.is_some() =>
            {
                return Err(Error::new(
                    field.ident.span(),
                    "a parameter with a default is `Defaulted`",
                ));
            }
            Role::Prop(..) => {}
            _ => return Err(Error::new(field.ident.span(), "only an op can have such a field")),
        }
    }
    Ok(fields)
}

/// The parameters in angle brackets: by name if some may be left out, and else in order.
fn default_format(fields: &Fields) -> String {
    let is_plain = |it: &Field| is_list(it) || matches!(it.role, Role::Prop(_, Presence::Required));
    let is_optional = |it: &Field| matches!(it.role, Role::Prop(_, Presence::Optional));
    let entry = |field: &Field| {
        if is_list(field) && fields.0.len() > 1 {
            format!("` ` `[` ${} `]`", field.name)
        } else {
            format!("${}", field.name)
        }
    };
    if fields.0.is_empty() {
        String::new()
    } else if fields.0.iter().all(|field| is_plain(field) && !is_optional(field)) {
        let entries = Vec::from_iter(fields.0.iter().map(entry)).join(" `,` ");
        format!("`<` {} `>`", entries.trim_start_matches("` ` "))
    } else {
        "`<` struct(params) `>`".into()
    }
}

pub(crate) fn expand(mut args: Args, item: ItemStruct, family: Family) -> Result<TokenStream> {
    let ItemStruct { attrs, vis, ident, .. } = &item;
    let fields = parameters(&item)?;
    let name = args.name()?;
    let doc = doc_text(attrs);
    let listed = default_format(&fields);
    let format = args.value::<Expr>("format")?.unwrap_or_else(|| syn::parse_quote!(#listed));
    let directives = Literal::of(&format).map(|it| it.for_kind(&fields)).transpose()?;
    let (handle, kind) = match family {
        Family::Type => (quote!(Type), quote!(TypeKind)),
        Family::Attr => (quote!(Attr), quote!(AttrKind)),
    };
    let make =
        quote!(#ident(__xopt::#handle::new(__xopt::#kind::Dialect { kind: DEF.kind(), params })));
    let mut hook = |key| Result::Ok(args.value::<Expr>(key)?.map(|hook| quote!((#hook)(#make))));
    let verify = optional(hook("verify")?.map(|call| quote!(&|params| #call)));
    let alias = optional(hook("alias")?.map(|call| quote!(&|params| #call.map(Into::into))));
    let repr = if family == Family::Type { hook("repr")? } else { None };
    let repr = optional(repr.map(|call| quote!(&|params| #call)));
    let poison = family == Family::Attr && args.flag("poison");
    let recursive = family == Family::Type && args.flag("recursive");
    let is_required = |field: &Field| matches!(field.role, Role::Prop(_, Presence::Required));
    if recursive && (fields.0.len() < 2 || fields.0[1..].iter().any(is_required)) {
        let text = "a recursive type has its name first, and then parameters that can be left out";
        return Err(Error::new(ident.span(), text));
    }
    let role = match family {
        Family::Type => type_role(ident, vis, &name, fields.0.is_empty(), args.flag("stripped")),
        Family::Attr => attr_role(ident, &name),
    };
    args.finish()?;

    let params = fields.0.iter().map(Field::prop_entry);
    let idents = Vec::from_iter(fields.0.iter().map(|field| &field.ident));
    let taken = fields.0.iter().map(|field| field.value_type(quote!('_)));
    let stored = fields.0.iter().zip(&idents).map(|(field, ident)| field.attr_of(quote!(#ident)));
    let accessors = fields.0.iter().map(|field| {
        let Field { ident, index, .. } = field;
        let docs = field.docs();
        let ty = field.value_type(quote!('static));
        let value = field.value_of(quote!(self.0.param(#index).present()));
        quote!(#docs #vis fn #ident(self) -> #ty { #value })
    });
    Ok(quote! {
        #(#attrs)*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #vis struct #ident(__xopt::#handle);

        const _: () = {
            static DEF: __xopt::KindDef = {
                let mut def = __xopt::KindDef::new(#name, module_path!());
                def.doc = #doc;
                def.params = const { &[#(#params),*] };
                def.format = #format;
                #directives
                def.verify = #verify;
                def.alias = #alias;
                def.repr = #repr;
                def.poison = #poison;
                def.recursive = #recursive;
                def
            };
            __xopt::submit!(__xopt::Entry::#handle(&DEF));

            #[allow(dead_code, clippy::new_without_default, clippy::too_many_arguments, clippy::wrong_self_convention)]
            impl #ident {
                /// The one with these parameters.
                #vis fn new(#(#idents: #taken),*) -> Self {
                    let params: &[__xopt::Attr] = &[#(#stored.unwrap_or(__xopt::Attr::ABSENT)),*];
                    #make
                }

                /// Views the general form as this one, if it is.
                #vis fn of(general: __xopt::#handle) -> Option<Self> {
                    matches!(general.kind(), __xopt::#kind::Dialect { kind, .. } if *kind == DEF.kind()).then_some(Self(general))
                }

                #(#accessors)*
            }

            impl From<#ident> for __xopt::#handle {
                fn from(specific: #ident) -> Self {
                    specific.0
                }
            }

            impl __xopt::Handle for #ident {
                type General = __xopt::#handle;
                const TARGET: &'static str = #name;

                fn from_general(general: __xopt::#handle) -> Self {
                    Self(general)
                }
            }

            #role
        };
    })
}

/// A type is a constraint, and can be an attribute or a parameter.
fn type_role(
    ident: &Ident,
    vis: &Visibility,
    name: &Expr,
    is_single: bool,
    is_stripped: bool,
) -> TokenStream {
    let only = optional(is_single.then(|| quote!(&|| Self::new().0)));
    let stripped = optional(is_stripped.then(|| quote!(&|| DEF.kind())));
    let syntax = if is_stripped {
        quote! {
            fn starts(p: &__xopt::Parser<'_>) -> bool {
                p.at_type() || DEF.starts(p)
            }

            fn parse(p: &mut __xopt::Parser<'_>) -> __xopt::Result<__xopt::Attr> {
                p.stripped_type(DEF.kind()).map(Into::into)
            }

            fn print(attr: __xopt::Attr, p: &mut __xopt::Printer<'_>) {
                if let Some(specific) = Self::from_attr(attr) {
                    p.stripped_type(specific.0);
                }
            }
        }
    } else {
        quote! {
            fn starts(p: &__xopt::Parser<'_>) -> bool {
                p.at_type()
            }
        }
    };
    quote! {
        #[allow(dead_code)]
        impl #ident {
            /// The type of a value. Panics unless that is one of these, as a verifier may ensure.
            #[track_caller]
            #vis fn at(ir: &__xopt::Ir, value: __xopt::Value) -> Self {
                Self::of(ir.ty(value)).expect(concat!("the value's type must be a !", #name))
            }
        }

        impl __xopt::TypeConstraint for #ident {
            const SUMMARY: &'static str = concat!("!", #name);
            const ONLY: Option<&'static (dyn Fn() -> __xopt::Type + Sync)> = #only;
            const STRIPPED: Option<&'static (dyn Fn() -> __xopt::Kind + Sync)> = #stripped;

            fn admits(ty: __xopt::Type) -> bool {
                Self::of(ty).is_some()
            }
        }

        impl __xopt::Property for #ident {
            type Value<'a> = Self;
            const SUMMARY: &'static str = concat!("!", #name);

            fn from_attr(attr: __xopt::Attr) -> Option<Self> {
                Self::of(<__xopt::Type as __xopt::Property>::from_attr(attr)?)
            }

            fn to_attr(value: Self) -> __xopt::Attr {
                value.0.into()
            }

            #syntax
        }
    }
}

fn attr_role(ident: &Ident, name: &Expr) -> TokenStream {
    quote! {
        impl __xopt::Property for #ident {
            type Value<'a> = Self;
            const SUMMARY: &'static str = concat!("#", #name);

            fn from_attr(attr: __xopt::Attr) -> Option<Self> {
                Self::of(attr)
            }

            fn to_attr(value: Self) -> __xopt::Attr {
                value.0
            }

            fn starts(p: &__xopt::Parser<'_>) -> bool {
                p.at_dialect_attr() || DEF.starts(p)
            }

            fn parse(p: &mut __xopt::Parser<'_>) -> __xopt::Result<__xopt::Attr> {
                p.stripped_attr(DEF.kind())
            }

            fn print(attr: __xopt::Attr, p: &mut __xopt::Printer<'_>) {
                p.stripped_attr(attr);
            }
        }
    }
}
