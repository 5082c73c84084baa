//! `#[fold]`, `#[pattern]` and `#[interface]`: what any crate may attach to an op.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, Expr, FnArg, ItemFn, ItemImpl, Result, Type};

use crate::syntax::{Args, head};

/// The op that a hook takes first: its type, unless that is `Op`, and how to make one of `op`.
pub(crate) fn subject(function: &ItemFn) -> Result<(Option<Type>, TokenStream)> {
    match function.sig.inputs.first() {
        Some(FnArg::Typed(first)) if head(&first.ty).0 == "Op" => Ok((None, quote!(op))),
        Some(FnArg::Typed(first)) => {
            let ty = &first.ty;
            Ok((Some((**ty).clone()), quote!(<#ty as __xopt::OpKind>::from_op_unchecked(op))))
        }
        _ => Err(Error::new_spanned(&function.sig, "expected the op as the first parameter")),
    }
}

/// The ops that a hook is for, from its first parameter or its `ops(...)`.
fn roots(args: &mut Args, typed: Option<Type>) -> Result<Vec<Type>> {
    match (args.list("ops")?, typed) {
        (Some(_), Some(ty)) => {
            Err(Error::new_spanned(ty, "with `ops(...)`, the first parameter is an `Op`"))
        }
        (listed, typed) => Ok(listed.unwrap_or_else(|| Vec::from_iter(typed))),
    }
}

fn names(ops: &[Type]) -> TokenStream {
    quote!(&[#(<#ops as __xopt::OpKind>::NAME),*])
}

fn attach(target: TokenStream, hook: TokenStream) -> TokenStream {
    quote! {
        __xopt::submit!(__xopt::Attachment {
            target: __xopt::HookTarget::#target,
            origin: (module_path!(), line!()),
            hook: __xopt::Hook::#hook,
        });
    }
}

fn implementing(args: &mut Args) -> Result<Option<TokenStream>> {
    let interface = args.value::<Type>("implementing")?;
    Ok(interface.map(|it| quote!(Implementing(std::any::TypeId::of::<__xopt::View<#it>>))))
}

fn target(args: &mut Args, ops: &[Type], function: &ItemFn) -> Result<TokenStream> {
    let names = names(ops);
    if let ([], Some(target)) = (ops, implementing(args)?) {
        return Ok(target);
    }
    match (args.value::<Expr>("dialect")?, ops) {
        (Some(dialect), []) => Ok(quote!(Dialect(#dialect))),
        (None, [_, ..]) => Ok(quote!(Named(#names))),
        _ => Err(Error::new_spanned(
            &function.sig.ident,
            "say what this is for in one way: a typed first parameter, `ops(...)`, `dialect = \"...\"` or `implementing = dyn Trait`",
        )),
    }
}

fn path_of(function: &ItemFn) -> TokenStream {
    let name = function.sig.ident.to_string();
    quote!(concat!(module_path!(), "::", #name))
}

pub(crate) fn fold(mut args: Args, function: ItemFn) -> Result<TokenStream> {
    let (typed, op) = subject(&function)?;
    let name = &function.sig.ident;
    let path = path_of(&function);
    let ops = roots(&mut args, typed)?;
    let hook = match function.sig.inputs.len() {
        3 => {
            quote!(ConstantFold(#path, &|op, ir, operands| Some(#name(#op, ir, operands)?.into_iter().collect())))
        }
        _ => quote!(Fold(#path, &|op, folder| #name(#op, folder))),
    };
    let attachment = attach(target(&mut args, &ops, &function)?, hook);
    args.finish().map(|()| quote!(#function #attachment))
}

pub(crate) fn pattern(mut args: Args, mut function: ItemFn) -> Result<TokenStream> {
    let (typed, op) = subject(&function)?;
    let name = function.sig.ident.clone();
    let path = path_of(&function);
    let ops = roots(&mut args, typed)?;
    let attachment = if args.flag("canonicalize") {
        Some(attach(target(&mut args, &ops, &function)?, quote!(Canonicalize(#name))))
    } else {
        None
    };
    args.finish()?;
    let vis = std::mem::replace(&mut function.vis, syn::Visibility::Inherited);
    let roots = names(&ops);
    let docs: Vec<_> = function.attrs.extract_if(.., |attr| attr.path().is_ident("doc")).collect();
    Ok(quote! {
        #(#docs)*
        #[allow(non_upper_case_globals)]
        #vis const #name: __xopt::Pattern = {
            #function
            __xopt::Pattern::new(#path, &|op, ir| #name(#op, ir)).on(#roots)
        };
        #attachment
    })
}

pub(crate) fn interface(mut args: Args, mut item: ItemImpl) -> Result<TokenStream> {
    let Some((_, interface, _)) = item.trait_.clone() else {
        return Err(Error::new_spanned(&item.self_ty, "expected `impl Trait for Op`"));
    };
    let name = interface.to_token_stream().to_string();
    let listed = args.list::<Type>("ops")?;
    let is_through_handle = !matches!(*item.self_ty, Type::Infer(_));
    let named = listed.as_deref().filter(|_| is_through_handle).map(names);
    if let Some(target) = implementing(&mut args)?.or(named.map(|names| quote!(Named(#names)))) {
        let handle = &item.self_ty;
        let view = quote!(__xopt::View::<dyn #interface>(&|op| Box::new(<#handle>::from(op))));
        let attachment = attach(target, quote!(Interface(#name, &#view)));
        return args.finish().map(|()| quote!(#item #attachment));
    }
    let ops = listed.unwrap_or_else(|| vec![(*item.self_ty).clone()]);
    args.finish()?;
    let each = ops.into_iter().map(|op| {
        let handle = quote!(<#op as __xopt::Handle>);
        let view = quote!(__xopt::View::<dyn #interface, #handle::General>(&|it| Box::new(#handle::from_general(it))));
        let attachment = attach(quote!(Named(&[#handle::TARGET])), quote!(Interface(#name, &#view)));
        *item.self_ty = op;
        quote!(#item #attachment)
    });
    Ok(each.collect())
}
