//! The accessors and the builder of an op.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, Result, Visibility};
use xopt_format::Arity;

use super::TypeRules;
use crate::fields::{Field, Fields, Presence, Role};
use crate::syntax::{head, local, plain};

pub(super) fn expand(
    fields: &Fields,
    rules: &TypeRules,
    custom_build: bool,
    vis: &Visibility,
) -> Result<TokenStream> {
    let mut methods = TokenStream::new();
    for field in &fields.0 {
        let ident = &field.ident;
        let docs = field.docs();
        let (ty, body) = getter(fields, field);
        methods.extend(quote! {
            #docs
            #[inline]
            #[track_caller]
            #vis fn #ident(self, ir: &__xopt::Ir) -> #ty { #body }
        });
        if let Some((ty, body)) = setter(field) {
            let name = format_ident!("set_{}", plain(ident));
            let doc = format!("Replaces its `{}`.", field.name);
            methods.extend(quote! {
                #[doc = #doc]
                #[inline]
                #[track_caller]
                #vis fn #name(self, ir: &mut __xopt::Ir, value: #ty) -> Self { #body; self }
            });
        }
    }
    methods.extend(builder(fields, rules, custom_build, vis)?);
    Ok(methods)
}

fn getter(fields: &Fields, field: &Field) -> (TokenStream, TokenStream) {
    let Field { index, name, .. } = field;
    let is_fixed = fields.peers(field).take(*index).all(|it| it.arity == Arity::One);
    let values = |single: TokenStream, group: TokenStream| match field.arity {
        Arity::One if is_fixed => (quote!(__xopt::Value), single),
        Arity::One => (quote!(__xopt::Value), quote!(#group[0])),
        Arity::Optional => (quote!(Option<__xopt::Value>), quote!(#group.first().copied())),
        Arity::Many => (quote!(__xopt::Values), group),
    };
    let malformed = quote!(ir.malformed(self.0, #name));
    match (&field.role, field.arity) {
        (Role::Operand(_), _) => values(
            quote!(ir.operand(self.0, #index)),
            quote!(ir.operand_slice(self.0, ir.operand_group(self.0, #index))),
        ),
        (Role::Result(_), _) => {
            values(quote!(ir.result(self.0, #index)), quote!(ir.result_group(self.0, #index)))
        }
        (Role::Prop(ty, presence), _) => {
            let found = quote!(ir.typed_prop::<#ty>(self.0, #index));
            let value = match presence {
                Presence::Flag => quote!(#found.is_some()),
                Presence::Optional => found,
                _ => quote!(match #found { Some(value) => value, None => #malformed }),
            };
            (field.value_type(quote!('static)), value)
        }
        (Role::Region { one_block: false }, Arity::Many) => {
            (quote!(Vec<__xopt::Region>), quote!(ir.regions(self.0)[#index..].to_vec()))
        }
        (Role::Region { one_block: false }, _) => {
            (quote!(__xopt::Region), quote!(ir.region(self.0, #index)))
        }
        (Role::Region { .. }, Arity::One) => (
            quote!(__xopt::Block),
            quote!(match ir.entry_block(ir.region(self.0, #index)) { Some(block) => block, None => #malformed }),
        ),
        (Role::Region { .. }, Arity::Optional) => {
            (quote!(Option<__xopt::Block>), quote!(ir.entry_block(ir.region(self.0, #index))))
        }
        (Role::Region { .. }, Arity::Many) => (
            quote!(Vec<__xopt::Block>),
            quote!(ir.regions(self.0)[#index..].iter().filter_map(|&region| ir.entry_block(region)).collect()),
        ),
        (Role::Successor, Arity::Many) => {
            (quote!(Vec<__xopt::Block>), quote!(ir.successors(self.0).skip(#index).collect()))
        }
        (Role::Successor, _) => (quote!(__xopt::Block), quote!(ir.successor(self.0, #index))),
    }
}

fn setter(field: &Field) -> Option<(TokenStream, TokenStream)> {
    let index = field.index;
    Some(match (&field.role, field.arity) {
        (Role::Operand(_), Arity::One) => (
            quote!(__xopt::Value),
            quote!(ir.set_operand(self.0, ir.operand_group(self.0, #index).start, value)),
        ),
        (Role::Operand(_), Arity::Optional) => (
            quote!(Option<__xopt::Value>),
            quote!(ir.set_operand_group(self.0, #index, value.as_slice())),
        ),
        (Role::Operand(_), Arity::Many) => {
            (quote!(&[__xopt::Value]), quote!(ir.set_operand_group(self.0, #index, value)))
        }
        (Role::Prop(..), _) => {
            let attr = field.attr_of(quote!(value));
            (field.value_type(quote!('_)), quote!(ir.set_prop(self.0, #index, #attr)))
        }
        _ => return None,
    })
}

fn builder(
    fields: &Fields,
    rules: &TypeRules,
    custom_build: bool,
    vis: &Visibility,
) -> Result<TokenStream> {
    let (ir, state) = (local("context"), local("state"));
    let (mut params, mut resolve, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    for field in &fields.0 {
        let Field { ident, index, .. } = field;
        let slice = match field.arity {
            Arity::One => quote!(&[#ident]),
            Arity::Optional => quote!(#ident.as_slice()),
            Arity::Many => quote!(#ident),
        };
        let of = |item: TokenStream| match field.arity {
            Arity::One => item,
            Arity::Optional => quote!(Option<#item>),
            Arity::Many => quote!(&[#item]),
        };
        let (param, step) = match &field.role {
            Role::Operand(_) if field.arity == Arity::One => {
                resolve.push(quote!(let #ident = __xopt::IntoValue::into_value(#ident, #ir);));
                (Some(quote!(impl __xopt::IntoValue)), quote!(operands(#slice)))
            }
            Role::Operand(_) => (Some(of(quote!(__xopt::Value))), quote!(operands(#slice))),
            Role::Result(_) if rules.infers_results => continue,
            Role::Result(_) if let Some(ty) = result_type(fields, rules, field, &ir)? => {
                (None, quote!(results(&[#ty])))
            }
            Role::Result(_) => (Some(of(quote!(__xopt::Type))), quote!(results(#slice))),
            Role::Prop(ty, Presence::Required) => {
                resolve.push(quote!(let #ident = <#ty as __xopt::Property>::to_attr(#ident);));
                (Some(quote!(<#ty as __xopt::Property>::Value<'_>)), quote!(prop(#index, #ident)))
            }
            Role::Prop(..) => continue,
            Role::Region { .. } if field.arity == Arity::Many => {
                (Some(quote!(usize)), quote!(empty_regions(#ident)))
            }
            Role::Region { .. } => (None, quote!(empty_regions(1))),
            Role::Successor => (Some(of(quote!(__xopt::Block))), quote!(successors(#slice))),
        };
        params.extend(param.map(|ty| quote!(#ident: #ty)));
        steps.push(quote!(#state.#step;));
    }
    let fill = quote! {
        #(#resolve)*
        let mut #state = __xopt::OpState::new(<Self as __xopt::OpKind>::name());
        #(#steps)*
    };
    let signature =
        if custom_build { quote!(pub(crate) fn build_bare) } else { quote!(#vis fn build) };
    let fallible = rules.infers_results.then(|| {
        quote! {
            /// Builds one at the cursor, unless the types of its results cannot be inferred.
            #[track_caller]
            #vis fn try_build(#ir: &mut __xopt::Ir, #(#params),*) -> __xopt::Result<Self> {
                #fill
                #ir.try_build(&mut #state).map(Self)
            }
        }
    });
    Ok(quote! {
        /// Builds one at the cursor.
        #[track_caller]
        #signature(#ir: &mut __xopt::Ir, #(#params),*) -> Self {
            #fill
            Self(#ir.build(&mut #state))
        }

        #fallible
    })
}

/// The expression for a result's type, if it follows from the builder's other parameters.
fn result_type(
    fields: &Fields,
    rules: &TypeRules,
    field: &Field,
    ir: &Ident,
) -> Result<Option<TokenStream>> {
    let Role::Result(constraint) = &field.role else { return Ok(None) };
    let type_of = |source: &Field| match (&source.role, source.arity, &source.ident) {
        (Role::Operand(_), Arity::One, ident) => Some(quote!(#ir.ty(#ident))),
        (Role::Prop(_, Presence::Required), _, ident) => {
            Some(quote!(#ident.ty().expect("the attribute must have a type")))
        }
        _ => None,
    };
    if field.arity != Arity::One {
        return Ok(None);
    }
    if matches!(&*head(constraint).0, "Index" | "I1" | "I32" | "I64") {
        return Ok(Some(
            quote!((const { <#constraint as __xopt::TypeConstraint>::ONLY.unwrap() })()),
        ));
    }
    if let Some(rule) = &field.ty {
        let function = rule.function();
        let fault = format!("`{}` has a type that this op cannot take", rule.source);
        return Ok(type_of(fields.named(&rule.source)?)
            .map(|source| quote!((#function)(#source).expect(#fault))));
    }
    let is_peer = |other: &&Field| {
        let shares_group =
            |group: &Vec<Ident>| group.contains(&field.ident) && group.contains(&other.ident);
        rules.all_same && matches!(other.role, Role::Operand(_))
            || rules.same_types.iter().any(shares_group)
    };
    Ok(fields.0.iter().filter(is_peer).find_map(type_of))
}
