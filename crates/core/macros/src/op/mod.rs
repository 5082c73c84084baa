//! `#[op]`: the table that describes an op.

mod fields;
mod methods;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, ItemStruct, Result, Type};

use crate::syntax::{Args, doc_text, optional, plain};
use fields::{Arity, Field, Fields, Presence, Role};

/// What the arguments say about the types of the fields.
struct TypeRules {
    all_same: bool,
    same_types: Vec<Vec<Ident>>,
}

pub(crate) fn expand(mut args: Args, item: ItemStruct) -> Result<TokenStream> {
    let ItemStruct { attrs, vis, ident, .. } = &item;
    let name = args.name()?;
    let doc = doc_text(attrs);
    let fields = Fields::new(&item)?;
    let traits: Vec<Ident> = args.list("traits")?.unwrap_or_default();
    let computes = args.value::<Expr>("computes")?.map(|operator| computes(ident, &operator));
    let mut rules = TypeRules {
        all_same: traits.iter().any(|it| it == "SameOperandsAndResultType"),
        same_types: Vec::new(),
    };
    while let Some(group) = args.list("same_type")? {
        rules.same_types.push(group);
    }
    let same_types = rules.same_types.iter().map(|group| {
        let refs = group
            .iter()
            .map(|name| Ok(fields.named(name)?.reference()))
            .collect::<Result<Vec<_>>>()?;
        Ok(quote!(&[#(#refs),*]))
    });
    let same_types = same_types.collect::<Result<Vec<_>>>()?;
    let parents: Vec<Type> = args.list("parents")?.unwrap_or_default();
    let terminator =
        optional(args.value::<Type>("terminator")?.map(|ty| quote!(<#ty as __xopt::OpKind>::NAME)));
    let default_dialect =
        args.value::<Expr>("default_dialect")?.map_or(quote!(""), |name| quote!(#name));
    let hooks = hooks(&mut args, ident, &fields)?;
    let methods = methods::expand(&fields, &rules, args.flag("custom_build"), vis)?;
    args.finish()?;
    let tables = tables(&fields)?;

    Ok(quote! {
        #(#attrs)*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #vis struct #ident(__xopt::Op);

        const _: () = {
            static DEF: __xopt::OpDef = {
                let mut def = __xopt::OpDef::new(#name, module_path!());
                def.doc = #doc;
                def.traits = 0 #(| __xopt::Trait::#traits as u32)*;
                def.same_types = &[#(#same_types),*];
                def.parents = &[#(<#parents as __xopt::OpKind>::NAME),*];
                def.terminator = #terminator;
                def.default_dialect = #default_dialect;
                #tables
                #hooks
                #computes
                def
            };
            __xopt::submit!(__xopt::Entry::Op(&DEF));

            impl __xopt::OpKind for #ident {
                const NAME: &'static str = #name;
                #[inline]
                fn name() -> __xopt::OpName {
                    DEF.op_name()
                }

                #[inline]
                fn from_op_unchecked(op: __xopt::Op) -> Self {
                    #ident(op)
                }
            }

            impl From<#ident> for __xopt::Op {
                #[inline]
                fn from(op: #ident) -> __xopt::Op {
                    op.0
                }
            }

            #[allow(dead_code, clippy::too_many_arguments, clippy::wrong_self_convention)]
            impl #ident {
                #methods
            }
        };
    })
}

fn computes(op: &Ident, operator: &Expr) -> TokenStream {
    let mut bare = operator;
    while let Expr::Group(group) = bare {
        bare = &group.expr;
    }
    let computes = match bare {
        Expr::Closure(_) => quote!(Depends(&|op, ir| {
            let find: fn(#op, &__xopt::Ir) -> _ = #operator;
            find(#op(op), ir).into()
        })),
        _ => quote!(Always(#operator)),
    };
    quote! {
        def.computes = Some(__xopt::Computes::#computes);
        def.traits |= __xopt::Trait::NoMemoryEffect as u32;
    }
}

fn hooks(args: &mut Args, op: &Ident, fields: &Fields) -> Result<TokenStream> {
    let format = args.format(&Vec::from_iter(fields.0.iter().map(|it| it.name.clone())))?;
    let mut hooks: TokenStream =
        format.iter().map(|text| quote!(def.format = Some(#text);)).collect();
    // `.into()` lets one function that takes an `Op` serve several ops.
    let mut add = |key: &str, wrap: &dyn Fn(&Expr) -> TokenStream| {
        let Some(hook) = args.value::<Expr>(key)? else { return Ok(false) };
        let field = Ident::new(key, hook.span());
        let value = wrap(&hook);
        hooks.extend(quote_spanned!(hook.span()=> def.#field = Some(&#value);));
        Result::Ok(true)
    };
    let has_parse = add("parse", &|hook| quote!(#hook))?;
    let has_print = add("print", &|hook| quote!(|op, ir, p| (#hook)(#op(op).into(), ir, p)))?;
    add("verify", &|hook| quote!(|op, ir| (#hook)(#op(op).into(), ir)))?;
    add("result_name", &|hook| quote!(|op, ir, index| (#hook)(#op(op).into(), ir, index)))?;
    add(
        "eval",
        &|hook| quote!(|op, ir, operands| __xopt::LaneFn::call(#hook, #op(op), ir, operands)),
    )?;
    add("fold_if", &|hook| quote!(|op, ir, operands| (#hook)(#op(op).into(), ir, operands)))?;
    if has_parse != has_print || format.is_some() && has_parse {
        return Err(syn::Error::new(
            op.span(),
            "give either a `format`, or both `parse` and `print`",
        ));
    }
    Ok(hooks)
}

fn tables(fields: &Fields) -> Result<TokenStream> {
    let (mut operands, mut results, mut regions, mut successors) = (vec![], vec![], vec![], vec![]);
    let (mut props, mut derived, mut effects) = (vec![], vec![], vec![]);
    for field in &fields.0 {
        let Field { name, .. } = field;
        let arity = match field.arity {
            Arity::One => quote!(One),
            Arity::Optional if matches!(field.role, Role::Region { .. }) => quote!(One),
            Arity::Optional => quote!(Optional),
            Arity::Many => quote!(Many),
        };
        let entry = |constraint| quote!(__xopt::Field { name: #name, arity: __xopt::Arity::#arity, constraint: #constraint });
        match &field.role {
            Role::Operand(ty) => operands.push(entry(quote!(__xopt::Constraint::of::<#ty>()))),
            Role::Result(ty) => results.push(entry(quote!(__xopt::Constraint::of::<#ty>()))),
            Role::Region { one_block: false } => regions.push(entry(quote!(__xopt::Blocks::Any))),
            Role::Region { .. } if field.arity == Arity::Optional => {
                regions.push(entry(quote!(__xopt::Blocks::AtMostOne)))
            }
            Role::Region { .. } => regions.push(entry(quote!(__xopt::Blocks::One))),
            Role::Successor => successors.push(entry(quote!(()))),
            Role::Prop(ty, presence) => props.push(prop_entry(field, ty, *presence)),
        }
        let target = field.reference();
        effects
            .extend(field.effects.iter().map(|kind| quote!((__xopt::EffectKind::#kind, #target))));
        if let Some(rule) = &field.ty {
            let source = fields.named(&rule.source)?;
            let function = rule.function();
            let fallback = match rule.function {
                Some(_) => format!("type of '{name}' follows from that of '{}'", source.name),
                None => format!("all of {{{}, {name}}} have same type", source.name),
            };
            let source = source.reference();
            let text = rule.message.as_ref().map_or(fallback, syn::LitStr::value);
            derived.push(quote!(__xopt::Derived { target: #target, source: #source, derive: &#function, rule: #text }));
        }
    }
    let segmented = fields.is_segmented();
    if segmented {
        props.push(quote!(__xopt::PropField::SEGMENT_SIZES));
    }
    Ok(quote! {
        def.operands = const { &[#(#operands),*] };
        def.results = const { &[#(#results),*] };
        def.regions = &[#(#regions),*];
        def.successors = &[#(#successors),*];
        def.props = const { &[#(#props),*] };
        def.segmented = #segmented;
        def.derived = const { &[#(#derived),*] };
        def.effects = &[#(#effects),*];
    })
}

fn prop_entry(field: &Field, ty: &Type, presence: Presence) -> TokenStream {
    let Field { ident, name, default, .. } = field;
    let (presence, fallback) = match presence {
        Presence::Required => (quote!(Required), None),
        Presence::Optional | Presence::Flag => (quote!(Optional), None),
        Presence::Defaulted => (quote!(Implied), Some(quote!(Default::default()))),
    };
    let default = default.as_ref().map(|value| quote!(#value)).or(fallback);
    let default =
        optional(default.map(|value| quote!(&|| <#ty as __xopt::Property>::to_attr(#value))));
    let flag = Ident::new(&plain(ident).to_uppercase(), ident.span());
    let flag = field.is_arithmetic.then(|| quote!(prop.arith_flags = __xopt::ArithFlags::#flag;));
    quote!({
        let property = __xopt::PropertyDef::of::<#ty>();
        let mut prop = __xopt::PropField::new(#name, __xopt::Presence::#presence, property);
        prop.default = #default;
        #flag
        prop
    })
}
