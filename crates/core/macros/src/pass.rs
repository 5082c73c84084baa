//! `#[pass]` and `#[conversion]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, FnArg, ItemFn, LitStr, Pat, Result, Type};

use crate::hooks::subject;
use crate::syntax::{Args, doc_text, plain, take_attr};

pub(crate) fn conversion(mut args: Args, function: ItemFn) -> Result<TokenStream> {
    let name = args.name()?;
    let consumes = args.list::<LitStr>("consumes")?.unwrap_or_default();
    let produces = args.list::<LitStr>("produces")?.unwrap_or_default();
    args.finish()?;
    let add = &function.sig.ident;
    Ok(quote! {
        #function
        __xopt::submit!(__xopt_pass::AttachedRules {
            conversion: #name,
            origin: (module_path!(), line!()),
            consumes: &[#(#consumes),*],
            produces: &[#(#produces),*],
            add: #add,
        });
    })
}

pub(crate) fn expand(mut args: Args, mut function: ItemFn) -> Result<TokenStream> {
    let (typed, op) = subject(&function)?;
    let name = args.name()?;
    let doc = doc_text(&function.attrs);
    let anchor = match (typed, args.value::<Type>("on")?, args.flag("per_scope")) {
        (Some(ty), None, false) => quote!(Only(&|name| name == <#ty as __xopt::OpKind>::name())),
        (None, Some(interface), false) => quote!(Only(&|name| name.implements::<#interface>())),
        (None, None, true) => quote!(EveryScope),
        (None, None, false) => quote!(Any),
        _ => {
            return Err(Error::new_spanned(
                &function.sig.ident,
                "use one of: a typed first parameter, `on`, `per_scope`",
            ));
        }
    };
    let title = args.value::<Expr>("title")?.unwrap_or_else(|| name.clone());
    let mut consumes = Vec::<LitStr>::new();
    while let Some(names) = args.list("consumes")? {
        consumes.extend::<Vec<_>>(names);
    }
    let produces = args.list::<LitStr>("produces")?.unwrap_or_default();
    let preference = args.value::<Expr>("preference")?.map_or(quote!(0), |it| quote!(#it));
    args.finish()?;

    let (mut options, mut values) = (Vec::new(), Vec::new());
    for (index, input) in function.sig.inputs.iter_mut().skip(3).enumerate() {
        let FnArg::Typed(input) = input else { continue };
        let Pat::Ident(pattern) = &*input.pat else {
            return Err(Error::new_spanned(&input.pat, "an option needs a plain name"));
        };
        let name = plain(&pattern.ident).trim_start_matches('_').replace('_', "-");
        let ty = &input.ty;
        let default = take_attr(&mut input.attrs, "default")
            .map(|attr| attr.parse_args::<Expr>())
            .transpose()?;
        let default = default.map_or(quote!(Default::default()), |value| quote!(#value));
        let doc = doc_text(&std::mem::take(&mut input.attrs));
        options.push(quote!(__xopt_pass::PassOption {
            name: #name,
            doc: #doc,
            default: &|| <#ty as __xopt_pass::OptionValue>::to_text(&#default),
            check: &|text| <#ty as __xopt_pass::OptionValue>::from_text(text).map(drop),
        }));
        values.push(quote!(cx.option::<#ty>(#index).unwrap_or_else(|| #default)));
    }
    let ident = &function.sig.ident;
    Ok(quote! {
        #[allow(clippy::too_many_arguments)]
        #function

        __xopt::submit!({
            let mut pass = __xopt_pass::Pass::new(#name, &|op, ir, cx| #ident(#op, ir, cx, #(#values),*));
            pass.title = #title;
            pass.doc = #doc;
            pass.module = module_path!();
            pass.anchor = __xopt_pass::Anchor::#anchor;
            pass.consumes = &[#(#consumes),*];
            pass.produces = &[#(#produces),*];
            pass.preference = #preference;
            pass.options = const { &[#(#options),*] };
            pass
        });
    })
}
