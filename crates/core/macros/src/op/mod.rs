//! `#[op]`: the table that describes an op.

mod methods;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, ItemStruct, Result, Type};

use xopt_format::{Arity, FieldRef};

use crate::fields::{Field, Fields, Role};
use crate::format::Literal;
use crate::syntax::{Args, doc_text, optional, variant};

/// What the arguments say about the types of the fields.
struct TypeRules {
    all_same: bool,
    same_operands: bool,
    same_types: Vec<Vec<Ident>>,
    infers_results: bool,
}

impl TypeRules {
    /// The rules by field number. Which fields have only one type is not known until later.
    fn numbered(&self, fields: &Fields) -> Result<xopt_format::TypeRules> {
        let number = |name: &Ident| fields.named(name).map(Field::field_ref);
        let mut rules =
            xopt_format::TypeRules { infers_results: self.infers_results, ..Default::default() };
        for group in &self.same_types {
            rules.same.push(group.iter().map(number).collect::<Result<_>>()?);
        }
        let is_alike = |field: &FieldRef| match field {
            FieldRef::Operand(_) => self.all_same || self.same_operands,
            FieldRef::Result(_) => self.all_same,
            FieldRef::Prop(_) => false,
        };
        rules.same.push(fields.0.iter().map(Field::field_ref).filter(is_alike).collect());
        for field in &fields.0 {
            if let Some(rule) = &field.ty {
                rules.derived.push((field.field_ref(), number(&rule.source)?));
            }
        }
        Ok(rules)
    }
}

pub(crate) fn expand(mut args: Args, item: ItemStruct) -> Result<TokenStream> {
    let ItemStruct { attrs, vis, ident, .. } = &item;
    let name = args.name()?;
    let doc = doc_text(attrs);
    let fields = Fields::new(&item)?;
    let traits: Vec<Ident> = args.list("traits")?.unwrap_or_default();
    let computes = args.value::<Expr>("computes")?.map(|operator| computes(ident, &operator));
    let infer = args.value::<Expr>("infer")?.map(|hook| infer(ident, &fields, &hook));
    let mut rules = TypeRules {
        all_same: traits.iter().any(|it| it == "SameOperandsAndResultType"),
        same_operands: traits.iter().any(|it| it == "SameTypeOperands"),
        same_types: Vec::new(),
        infers_results: infer.is_some(),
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
    let hooks = hooks(&mut args, ident, &fields, &rules)?;
    let segments = Segments {
        of_operands: args.flag("operand_segments")
            || !args.flag("equal_operand_groups") && fields.is_segmented(),
        of_results: args.flag("result_segments"),
    };
    if segments.of_results && rules.infers_results {
        return Err(syn::Error::new(
            ident.span(),
            "`infer` cannot say where `result_segments` end",
        ));
    }
    let methods = methods::expand(&fields, &rules, args.flag("custom_build"), vis)?;
    args.finish()?;
    let tables = tables(&fields, segments)?;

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
                #infer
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

fn infer(op: &Ident, fields: &Fields, hook: &Expr) -> TokenStream {
    let results = fields.0.iter().filter(|field| matches!(field.role, Role::Result(_)));
    let list = if results.map(|field| field.arity).eq([Arity::One]) {
        quote_spanned!(hook.span()=> |ty| __xopt::Types::from_slice(&[ty]))
    } else {
        quote_spanned!(hook.span()=> __xopt::Types::from_iter)
    };
    quote!(def.infer = Some(&|op, ir| (#hook)(#op(op).into(), ir).map(#list));)
}

fn hooks(args: &mut Args, op: &Ident, fields: &Fields, rules: &TypeRules) -> Result<TokenStream> {
    let format = args.value::<Expr>("format")?;
    let mut hooks: TokenStream =
        format.iter().map(|text| quote!(def.format = Some(#text);)).collect();
    if let Some(literal) = format.as_ref().and_then(Literal::of) {
        hooks.extend(literal.for_op(op, fields, &rules.numbered(fields)?)?);
    }
    // `.into()` lets one function that takes an `Op` serve several ops.
    let mut add = |key: &str, wrap: &dyn Fn(&Expr) -> TokenStream| {
        let Some(hook) = args.value::<Expr>(key)? else { return Ok(false) };
        let field = Ident::new(key, hook.span());
        let value = wrap(&hook);
        // A hook may come from another macro, in whose scope there is no `def`.
        let value = quote_spanned!(hook.span()=> Some(&#value));
        hooks.extend(quote!(def.#field = #value;));
        Result::Ok(true)
    };
    let has_parse = add("parse", &|hook| quote!(#hook))?;
    let has_print = add("print", &|hook| quote!(|op, ir, p| (#hook)(#op(op).into(), ir, p)))?;
    add("verify", &|hook| quote!(|op, ir| (#hook)(#op(op).into(), ir)))?;
    add("result_name", &|hook| quote!(|op, ir, index| (#hook)(#op(op).into(), ir, index)))?;
    add("argument_name", &|hook| quote!(|op, ir, value| (#hook)(#op(op).into(), ir, value)))?;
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

/// Which of its groups an op records the sizes of.
struct Segments {
    of_operands: bool,
    of_results: bool,
}

fn tables(fields: &Fields, segments: Segments) -> Result<TokenStream> {
    let (mut operands, mut results, mut regions, mut successors) = (vec![], vec![], vec![], vec![]);
    let (mut props, mut derived, mut effects) = (vec![], vec![], vec![]);
    for field in &fields.0 {
        let Field { name, .. } = field;
        let arity = variant(field.declared_arity());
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
            Role::Prop(..) => props.push(field.prop_entry()),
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
    let Segments { of_operands: segmented, of_results: result_segmented } = segments;
    if result_segmented {
        props.push(quote!(__xopt::PropField::RESULT_SEGMENT_SIZES));
    }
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
        def.result_segmented = #result_segmented;
        def.derived = const { &[#(#derived),*] };
        def.effects = &[#(#effects),*];
    })
}
