//! `#[attribute]` on an enum.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, ItemEnum, Result};

use crate::fields::Fields;
use crate::format::Literal;
use crate::syntax::{Args, doc_text, optional, take_name};

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        snake.extend((letter.is_uppercase() && !snake.is_empty()).then_some('_'));
        snake.extend(letter.to_lowercase());
    }
    snake
}

pub(crate) fn expand(mut args: Args, mut item: ItemEnum) -> Result<TokenStream> {
    let words = item
        .variants
        .iter_mut()
        .map(|it| take_name(&mut it.attrs, snake_case(&it.ident.to_string())));
    let words = words.collect::<Result<Vec<_>>>()?;
    let ident = &item.ident;
    let doc = doc_text(&item.attrs);
    let cases: Vec<_> = item.variants.iter().map(|variant| &variant.ident).collect();

    let (name, width) = (args.value::<Expr>("name")?, args.value::<Expr>("width")?);
    if name.is_some() == width.is_some() {
        return Err(Error::new(
            ident.span(),
            "expected either `name = \"dialect.attr\"` or `width = 64`",
        ));
    }
    let width = width.map_or(quote!(64), |width| quote!(#width));
    let separator = args.value::<Expr>("flags")?;
    let arithmetic = args.flag("arithmetic");
    let format =
        args.value::<Expr>("format")?.unwrap_or_else(|| syn::parse_quote!("`<` $value `>`"));
    if let Some(literal) = Literal::of(&format) {
        literal.for_kind(&Fields::new(&syn::parse_quote!(
            struct Wrapper {
                value: Bare,
            }
        ))?)?;
    }
    let listed = format!("one of {}", words.join(", "));
    let summary = args.value::<Expr>("summary")?.map_or(quote!(#listed), |text| quote!(#text));
    args.finish()?;

    let wrapper = name.as_ref().map(|name| {
        quote! {
            /// The number inside the dialect attribute, which is written as keywords.
            enum Bare {}

            impl __xopt::Property for Bare {
                type Value<'a> = __xopt::Attr;
                const SUMMARY: &'static str = #summary;

                fn from_attr(attr: __xopt::Attr) -> Option<__xopt::Attr> {
                    Some(attr)
                }

                fn to_attr(attr: __xopt::Attr) -> __xopt::Attr {
                    attr
                }

                fn starts(p: &__xopt::Parser<'_>) -> bool {
                    <#ident as __xopt::Enum>::DEF.starts_bare(p)
                }
                fn parse(p: &mut __xopt::Parser<'_>) -> __xopt::Result<__xopt::Attr> {
                    <#ident as __xopt::Enum>::DEF.parse_bare(p)
                }

                fn print(attr: __xopt::Attr, p: &mut __xopt::Printer<'_>) {
                    <#ident as __xopt::Enum>::DEF.print_bare(attr, p);
                }
            }

            static KIND: __xopt::KindDef = {
                let mut def = __xopt::KindDef::new(#name, module_path!());
                def.doc = #doc;
                def.params = const { &[__xopt::PropField::new("value", __xopt::Presence::Required, __xopt::PropertyDef::of::<Bare>())] };
                def.format = #format;
                def
            };
            __xopt::submit!(__xopt::Entry::Attr(&KIND));
        }
    });
    // A set of flags is a property as `Flags<E>`.
    let property = separator.is_none().then(|| {
        quote! {
            impl __xopt::Property for #ident {
                type Value<'a> = Self;
                const SUMMARY: &'static str = #summary;

                const CASES: Option<&'static __xopt::EnumDef> = Some(<Self as __xopt::Enum>::DEF);
                fn from_attr(attr: __xopt::Attr) -> Option<Self> {
                    match <Self as __xopt::Enum>::DEF.number(attr)? {
                        #(number if number == Self::#cases as i64 => Some(Self::#cases),)*
                        _ => None,
                    }
                }

                fn to_attr(value: Self) -> __xopt::Attr {
                    <Self as __xopt::Enum>::DEF.attr(value as i64)
                }

                fn starts(p: &__xopt::Parser<'_>) -> bool {
                    <Self as __xopt::Enum>::DEF.starts(p)
                }

                fn parse(p: &mut __xopt::Parser<'_>) -> __xopt::Result<__xopt::Attr> {
                    <Self as __xopt::Enum>::DEF.parse(p)
                }

                fn print(attr: __xopt::Attr, p: &mut __xopt::Printer<'_>) {
                    <Self as __xopt::Enum>::DEF.print(attr, p);
                }
            }
        }
    });
    let kind = optional(name.map(|_| quote!(&|| KIND.kind())));
    let separator = optional(separator);

    Ok(quote! {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #item

        const _: () = {
            impl __xopt::Enum for #ident {
                const DEF: &'static __xopt::EnumDef = &__xopt::EnumDef {
                    cases: &[#((#words, #ident::#cases as i64)),*],
                    separator: #separator,
                    wrapper: #kind,
                    width: #width,
                    arithmetic: #arithmetic,
                };

                fn value(self) -> i64 {
                    self as i64
                }
            }

            #wrapper
            #property
        };
    })
}
