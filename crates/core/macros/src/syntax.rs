//! Reading the arguments of the macros, and the attributes inside their items.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Ident, LitStr, Meta, Result, Token, Type};

/// `key`, `key = value` and `key(list)`, with commas between. Each is taken once by its key.
pub(crate) struct Args(Vec<(Ident, TokenStream)>);

impl Parse for Args {
    fn parse(input: ParseStream) -> Result<Args> {
        let argument = |input: ParseStream| {
            let key: Ident = input.parse()?;
            let value = if input.peek(syn::token::Paren) {
                let list;
                syn::parenthesized!(list in input);
                list.parse()?
            } else if input.parse::<Option<Token![=]>>()?.is_none() {
                TokenStream::new()
            } else if input.peek(Token![dyn]) {
                input.parse::<Type>()?.into_token_stream()
            } else {
                input.parse::<Expr>()?.into_token_stream()
            };
            Ok((key, value))
        };
        Ok(Args(input.parse_terminated(argument, Token![,])?.into_iter().collect()))
    }
}

impl Args {
    fn take(&mut self, key: &str) -> Option<TokenStream> {
        self.0.iter().position(|arg| arg.0 == key).map(|index| self.0.remove(index).1)
    }

    pub(crate) fn flag(&mut self, key: &str) -> bool {
        self.take(key).is_some()
    }

    pub(crate) fn value<T: Parse>(&mut self, key: &str) -> Result<Option<T>> {
        self.take(key).map(syn::parse2).transpose()
    }

    pub(crate) fn list<T: Parse>(&mut self, key: &str) -> Result<Option<Vec<T>>> {
        let parse = |tokens| {
            syn::parse::Parser::parse2(Punctuated::<T, Token![,]>::parse_terminated, tokens)
        };
        Ok(self.take(key).map(parse).transpose()?.map(Vec::from_iter))
    }

    /// The `name`, which may come from `concat!` in another macro.
    pub(crate) fn name(&mut self) -> Result<Expr> {
        self.value("name")?
            .ok_or_else(|| Error::new(Span::call_site(), "expected `name = \"...\"`"))
    }

    /// Fails if an argument has not been taken.
    pub(crate) fn finish(self) -> Result<()> {
        match self.0.first() {
            Some((key, _)) => {
                Err(Error::new(key.span(), format!("unknown or repeated argument `{key}`")))
            }
            None => Ok(()),
        }
    }
}

/// Removes and returns the attribute of this name.
pub(crate) fn take_attr(attrs: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    attrs.iter().position(|attr| attr.path().is_ident(name)).map(|index| attrs.remove(index))
}

/// Removes `#[name = "..."]` and gives its text, or else `fallback`.
pub(crate) fn take_name(attrs: &mut Vec<Attribute>, fallback: String) -> Result<String> {
    let Some(attr) = take_attr(attrs, "name") else { return Ok(fallback) };
    Ok(syn::parse2::<LitStr>(attr.meta.require_name_value()?.value.to_token_stream())?.value())
}

/// The doc comments among `attrs`, as one string expression.
pub(crate) fn doc_text(attrs: &[Attribute]) -> TokenStream {
    let lines = attrs.iter().filter_map(|attr| match &attr.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(&doc.value),
        _ => None,
    });
    quote!(concat!(#(#lines, "\n"),*))
}

/// The last name in a type's path, and its first generic argument.
pub(crate) fn head(ty: &Type) -> (String, Option<&Type>) {
    let path = match ty {
        Type::Group(group) => return head(&group.elem),
        Type::Path(path) => &path.path,
        _ => return (String::new(), None),
    };
    let Some(last) = path.segments.last() else { return (String::new(), None) };
    let argument = match &last.arguments {
        syn::PathArguments::AngleBracketed(list) => list.args.iter().find_map(|arg| match arg {
            syn::GenericArgument::Type(ty) => Some(ty),
            _ => None,
        }),
        _ => None,
    };
    (last.ident.to_string(), argument)
}

/// `Some(value)` or `None`, as tokens.
pub(crate) fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

/// A variant of one of the enums that the core has too, as tokens.
pub(crate) fn variant(value: impl std::fmt::Debug) -> TokenStream {
    format!("{value:?}").parse().expect("a variant shows as it is written")
}

/// A name that the fields, which become parameters, cannot clash with.
pub(crate) fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// An identifier without its `r#`.
pub(crate) fn plain(ident: &Ident) -> String {
    syn::ext::IdentExt::unraw(ident).to_string()
}
