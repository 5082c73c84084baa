//! Checks a format as the definition is compiled, and makes the code for its `custom` directives.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Error, Expr, Ident, LitStr, Result};
use xopt_format::{Argument, Arity, Custom, FieldRef, Format, Prop, Slot, TypeRules};

use crate::fields::{Field, Fields, Presence, Role};
use crate::syntax::local;

/// A format that the macro can see. One that another macro puts together is checked by a test.
pub(crate) struct Literal {
    token: LitStr,
    text: String,
}

impl Literal {
    pub(crate) fn of(format: &Expr) -> Option<Literal> {
        let token: LitStr = syn::parse2(format.to_token_stream()).ok()?;
        Some(Literal { text: token.value(), token })
    }

    /// The compiler can point only at the whole string, so the message points into it.
    fn error(&self, error: &xopt_format::Error) -> Error {
        Error::new(self.token.span(), error.show(&self.text))
    }

    /// Sets the `directives` of an op's `def`, and asserts what only its constraints can tell.
    pub(crate) fn for_op(
        &self,
        op: &Ident,
        fields: &Fields,
        rules: &TypeRules,
    ) -> Result<TokenStream> {
        let described = describe(fields, true);
        let format = Format::compile(&self.text, &described).map_err(|error| self.error(&error))?;
        let mut code = TokenStream::new();
        let unknown = format.infer(&described, rules).1;
        for &field in &unknown {
            // Its type is known if it, or one that it follows from, can have only one.
            let helps = |&&fixed: &&FieldRef| {
                let rules = TypeRules { fixed: vec![fixed], ..rules.clone() };
                !format.infer(&described, &rules).1.contains(&field)
            };
            let constraints =
                unknown.iter().filter(helps).map(|&it| match &fields.at(Slot::Types(it)).role {
                    Role::Operand(constraint) | Role::Result(constraint) => constraint,
                    _ => unreachable!("only values have types to infer"),
                });
            let message =
                xopt_format::Error::unknown_type(&self.text, &described, field).show(&self.text);
            code.extend(quote_spanned! {self.token.span()=>
                const _: () = assert!(false #(|| <#constraints as __xopt::TypeConstraint>::ONLY.is_some())*, "{}", #message);
            });
        }
        let directives = format.customs.iter().map(|custom| self.op_directive(op, fields, custom));
        let directives = directives.collect::<Result<Vec<_>>>()?;
        Ok(quote!(#code def.directives = &[#(#directives),*];))
    }

    /// Sets the `directives` of the `def` of a type or an attribute.
    pub(crate) fn for_kind(&self, fields: &Fields) -> Result<TokenStream> {
        let described = describe(fields, false);
        let format = Format::compile(&self.text, &described).map_err(|error| self.error(&error))?;
        let directives = format.customs.iter().map(|custom| self.kind_directive(fields, custom));
        let directives = directives.collect::<Result<Vec<_>>>()?;
        Ok(quote!(def.directives = &[#(#directives),*];))
    }

    fn rust<T: syn::parse::Parse>(&self, text: &str, custom: &Custom<'_>) -> Result<T> {
        LitStr::new(text, self.token.span()).parse().map_err(|_| {
            let text = format!("`{text}` is not valid in Rust");
            self.error(&xopt_format::Error { span: custom.span.clone(), text })
        })
    }

    fn op_directive(
        &self,
        op: &Ident,
        fields: &Fields,
        custom: &Custom<'_>,
    ) -> Result<TokenStream> {
        let [reader, handle, ir, printer] = ["reader", "handle", "ir", "printer"].map(local);
        let span = self.token.span();
        let mut call = Call::default();
        let mut needs_state = false;
        for argument in &custom.arguments {
            match *argument {
                Argument::Binds(slot) | Argument::Refers(slot) => {
                    call.written.push(written(fields.at(slot), slot, quote!(#op(#handle)), &ir));
                }
                Argument::Dictionary => call.written.push(quote!(#handle)),
                Argument::Constant(text) => call.constant(self.rust(text, custom)?),
            }
            match *argument {
                Argument::Binds(Slot::Regions(_)) | Argument::Dictionary => needs_state = true,
                Argument::Binds(slot) => {
                    let output = call.output();
                    call.stores.push(store(fields.at(slot), slot, &output, &reader, span));
                }
                Argument::Refers(slot) => {
                    call.input(fields.at(slot), read(fields.at(slot), slot, &reader))
                }
                Argument::Constant(_) => {}
            }
        }
        let name: Ident = self.rust(custom.name, custom)?;
        let state = needs_state.then(|| quote!(#reader.op,));
        let Call { loads, inputs, outputs, stores, written } = call;
        Ok(quote_spanned! {span=>
            __xopt::Directive {
                parse: &|#reader| {
                    #(#loads)*
                    #[allow(unused_parens)]
                    let (#(#outputs),*) = #name::parse(#reader.parser, #state #(#inputs),*)?;
                    #(#stores)*
                    Ok(())
                },
                print: &|#handle, #ir, #printer| {
                    _ = (#handle, #ir);
                    #name::print(#printer, #(#written),*);
                },
            }
        })
    }

    fn kind_directive(&self, fields: &Fields, custom: &Custom<'_>) -> Result<TokenStream> {
        let [params, p] = ["params", "p"].map(local);
        let span = self.token.span();
        let mut call = Call::default();
        for argument in &custom.arguments {
            let slot = match *argument {
                Argument::Binds(slot) | Argument::Refers(slot) => slot,
                Argument::Constant(text) => {
                    call.constant(self.rust(text, custom)?);
                    continue;
                }
                Argument::Dictionary => unreachable!("only an op has a dictionary"),
            };
            let field = fields.at(slot);
            let index = field.index;
            let value = field.value_of(quote!(#params[#index].present()));
            call.written.push(value.clone());
            if let Argument::Binds(_) = argument {
                let output = call.output();
                let attr = field.attr_of(quote_spanned!(span=> __xopt::Lend::lend(&#output)));
                call.stores.push(quote!(#params[#index] = #attr.unwrap_or(__xopt::Attr::ABSENT);));
            } else {
                call.input(field, value);
            }
        }
        let name: Ident = self.rust(custom.name, custom)?;
        let Call { loads, inputs, outputs, stores, written } = call;
        Ok(quote_spanned! {span=>
            __xopt::ParamDirective {
                parse: &|#p, #params| {
                    #(#loads)*
                    #[allow(unused_parens)]
                    let (#(#outputs),*) = #name::parse(#p, #(#inputs),*)?;
                    #(#stores)*
                    Ok(())
                },
                print: &|#params, #p| {
                    #name::print(#p, #(#written),*);
                },
            }
        })
    }
}

/// The code around the calls of a directive's `parse` and `print`.
#[derive(Default)]
struct Call {
    loads: Vec<TokenStream>,
    /// The arguments of `parse`.
    inputs: Vec<TokenStream>,
    /// What it returns.
    outputs: Vec<Ident>,
    stores: Vec<TokenStream>,
    /// The arguments of `print`.
    written: Vec<TokenStream>,
}

impl Call {
    fn constant(&mut self, value: Expr) {
        self.inputs.push(quote!(#value));
        self.written.push(quote!(#value));
    }

    fn input(&mut self, field: &Field, value: TokenStream) {
        let name = local(&format!("input{}", self.inputs.len()));
        self.loads.push(quote!(let #name = #value;));
        self.inputs.push(if field.arity == Arity::Many { quote!(&#name) } else { quote!(#name) });
    }

    fn output(&mut self) -> Ident {
        let name = format_ident!("{}{}", local("output"), self.outputs.len());
        self.outputs.push(name.clone());
        name
    }
}

fn describe(fields: &Fields, is_op: bool) -> xopt_format::Fields<'_> {
    let mut all = xopt_format::Fields { is_op, ..Default::default() };
    for field in &fields.0 {
        let entry = (&*field.name, field.declared_arity());
        match field.role {
            Role::Operand(_) => all.operands.push(entry),
            Role::Result(_) => all.results.push(entry),
            Role::Region { .. } => all.regions.push(entry),
            Role::Successor => all.successors.push(entry),
            Role::Prop(_, presence) => all.props.push(Prop {
                name: &field.name,
                presence: presence.declared(),
                is_flag: presence == Presence::Flag,
            }),
        }
    }
    all
}

/// What `print` is given for a slot of `op`.
fn written(field: &Field, slot: Slot, op: TokenStream, ir: &Ident) -> TokenStream {
    let Field { ident, index, .. } = field;
    let value = quote!(#op.#ident(#ir));
    match (slot, field.arity) {
        (Slot::Regions(_), Arity::Many) => quote!(&#ir.regions(#op)[#index..]),
        (Slot::Regions(_), _) => quote!(#ir.region(#op, #index)),
        (Slot::Types(_), Arity::One) => quote!(#ir.ty(#value)),
        (Slot::Types(_), Arity::Optional) => quote!(#value.map(|it| #ir.ty(it))),
        (Slot::Types(_), Arity::Many) => quote!(&#ir.types_of(&#value)),
        (_, Arity::Many) => quote!(&#value),
        _ => value,
    }
}

/// What `parse` is given for a slot that has been read.
fn read(field: &Field, slot: Slot, reader: &Ident) -> TokenStream {
    let Field { index, name, .. } = field;
    let reference = field.reference();
    let missing = format!("needs '{name}' to be given first");
    let missing = quote!(ok_or_else(|| #reader.parser.error(#missing))?);
    let list = match (slot, &field.role) {
        (_, Role::Prop(_, Presence::Required)) => {
            return field.value_of(quote!(Some(#reader.prop(#index).#missing)));
        }
        (Slot::Prop(_), _) => return field.value_of(quote!(#reader.prop(#index))),
        (Slot::Operands(_), _) => quote!(#reader.operands(#index)),
        (Slot::Types(_), _) => quote!(#reader.types(#reference)),
        (Slot::Regions(_), _) => quote!(#reader.regions(#index)),
        (Slot::Successors(_), _) => quote!(#reader.successors(#index)),
    };
    match field.arity {
        Arity::One => quote!(#list.first().copied().#missing),
        Arity::Optional => quote!(#list.first().copied()),
        Arity::Many => quote!(#list.to_vec()),
    }
}

/// Hands over what `parse` has returned for a slot.
fn store(
    field: &Field,
    slot: Slot,
    output: &Ident,
    reader: &Ident,
    span: proc_macro2::Span,
) -> TokenStream {
    let index = field.index;
    let reference = field.reference();
    let list = match field.arity {
        Arity::One => quote_spanned!(span=> &[#output]),
        Arity::Optional => quote_spanned!(span=> Option::as_slice(&#output)),
        Arity::Many => quote_spanned!(span=> &#output),
    };
    match slot {
        Slot::Operands(_) => quote!(#reader.set_operands(#index, #list);),
        Slot::Types(_) => quote!(#reader.set_types(#reference, #list);),
        Slot::Successors(_) => quote!(#reader.set_successors(#index, #list);),
        Slot::Regions(_) => unreachable!("a directive adds its regions to the op itself"),
        Slot::Prop(_) => {
            let attr = field.attr_of(quote_spanned!(span=> __xopt::Lend::lend(&#output)));
            quote!(#reader.set_prop(#index, #attr)?;)
        }
    }
}
