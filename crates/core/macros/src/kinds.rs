//! `#[typedef]`, and `#[attribute]` on a struct.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, ItemStruct, Result};

use crate::syntax::{Args, doc_text, optional, plain};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Type,
    Attr,
}

pub(crate) fn expand(mut args: Args, item: ItemStruct, family: Family) -> Result<TokenStream> {
    let ItemStruct { attrs, vis, ident, fields, .. } = &item;
    let idents = fields
        .iter()
        .map(|it| it.ident.as_ref().ok_or_else(|| Error::new_spanned(it, "parameters need names")));
    let idents = idents.collect::<Result<Vec<_>>>()?;
    let names: Vec<String> = idents.iter().map(|ident| plain(ident)).collect();
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    let indices = 0..names.len();
    let docs = names.iter().map(|name| format!("Its `{name}`."));

    let name = args.name()?;
    let doc = doc_text(attrs);
    let listed =
        if names.is_empty() { String::new() } else { format!("`<` ${} `>`", names.join(" `,` $")) };
    let format = args.format(&names)?.map_or(quote!(#listed), |text| quote!(#text));
    let (handle, kind) = match family {
        Family::Type => (quote!(Type), quote!(TypeKind)),
        Family::Attr => (quote!(Attr), quote!(AttrKind)),
    };
    let make =
        quote!(#ident(__xopt::#handle::new(__xopt::#kind::Dialect { kind: DEF.kind(), params })));
    let verify =
        optional(args.value::<Expr>("verify")?.map(|hook| quote!(&|params| (#hook)(#make))));
    let repr = if family == Family::Type { args.value::<Expr>("repr")? } else { None };
    let repr = optional(repr.map(|hook| quote!(&|params| (#hook)(#make))));
    let poison = family == Family::Attr && args.flag("poison");
    args.finish()?;
    let role = match family {
        Family::Type => quote! {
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

                fn admits(ty: __xopt::Type) -> bool {
                    Self::of(ty).is_some()
                }
            }
        },
        Family::Attr => quote! {
            impl __xopt::Property for #ident {
                type Value<'a> = Self;
                const SUMMARY: &'static str = concat!("#", #name);

                fn from_attr(attr: __xopt::Attr) -> Option<Self> {
                    Self::of(attr)
                }

                fn to_attr(value: Self) -> __xopt::Attr {
                    value.0
                }

                fn parse(p: &mut __xopt::Parser<'_>) -> __xopt::Result<__xopt::Attr> {
                    p.stripped_attr(DEF.kind())
                }

                fn starts(p: &__xopt::Parser<'_>) -> bool {
                    p.at("<") || p.at_dialect_attr()
                }

                fn print(attr: __xopt::Attr, p: &mut __xopt::Printer<'_>) {
                    p.stripped_attr(attr);
                }
            }
        },
    };

    Ok(quote! {
        #(#attrs)*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #vis struct #ident(__xopt::#handle);

        const _: () = {
            static DEF: __xopt::KindDef = {
                let mut def = __xopt::KindDef::new(#name, module_path!());
                def.doc = #doc;
                def.params = const { &[#(__xopt::Param { name: #names, property: __xopt::PropertyDef::of::<#types>() }),*] };
                def.format = #format;
                def.verify = #verify;
                def.repr = #repr;
                def.poison = #poison;
                def
            };
            __xopt::submit!(__xopt::Entry::#handle(&DEF));

            #[allow(dead_code, clippy::new_without_default)]
            impl #ident {
                /// The one with these parameters.
                #vis fn new(#(#idents: <#types as __xopt::Property>::Value<'_>),*) -> Self {
                    let params: &[__xopt::Attr] = &[#(<#types as __xopt::Property>::to_attr(#idents)),*];
                    #make
                }

                /// Views the general form as this one, if it is.
                #vis fn of(general: __xopt::#handle) -> Option<Self> {
                    matches!(general.kind(), __xopt::#kind::Dialect { kind, .. } if *kind == DEF.kind()).then_some(Self(general))
                }

                #(
                    #[doc = #docs]
                    #vis fn #idents(self) -> <#types as __xopt::Property>::Value<'static> {
                        let __xopt::#kind::Dialect { params, .. } = self.0.kind() else { unreachable!() };
                        <#types as __xopt::Property>::from_attr(params[#indices]).expect("a parameter is of the wrong form")
                    }
                )*
            }

            impl From<#ident> for __xopt::#handle {
                fn from(specific: #ident) -> Self {
                    specific.0
                }
            }

            #role
        };
    })
}
