//! The macros behind xopt's definitions. Use them through the prelude, which they rely on.
//!
//! They emit static tables and small accessors; the core interprets the tables to parse, print
//! and verify, which keeps dialects quick to compile.
//!
//! ```
//! use xopt_ir::prelude::*;
//!
//! dialect!(name = "demo");
//!
//! /// Gives its operand back.
//! #[op(name = "demo.echo", traits(Pure, SameOperandsAndResultType))]
//! pub struct Echo {
//!     input: Operand<IntLike>,
//!     result: Output<IntLike>,
//! }
//!
//! #[fold]
//! fn echo_is_its_input(op: Echo, f: &Folder) -> Option<Fold> {
//!     Some(op.input(f).into())
//! }
//!
//! let mut ir: Ir = r#"%0 = builtin.unrealized_conversion_cast to i8
//!     %1 = "demo.echo"(%0) : (i8) -> i8"#.parse()?;
//! let echo: Echo = ir.walk(ir.root()).of_kind().next().unwrap();
//! let input = echo.input(&ir);
//! assert_eq!(ir.fold_now(echo)[..], [input]);
//! # Ok::<(), Diagnostic>(())
//! ```

mod enums;
mod fields;
mod format;
mod hooks;
mod kinds;
mod op;
mod pass;
mod syntax;

use proc_macro::TokenStream;

fn expand<T: syn::parse::Parse>(
    args: TokenStream,
    item: TokenStream,
    run: impl FnOnce(syntax::Args, T) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let expanded = syn::parse(args).and_then(|args| run(args, syn::parse(item)?));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Defines an op: a typed handle with accessors, `build`, a verifier, syntax and registration.
///
/// # Fields
///
/// | Field | Accessor gives | `build` takes |
/// |---|---|---|
/// | `Operand<C>`, `Option<Operand<C>>`, `Operands<C>` | `Value`, `Option<Value>`, `Values` | a value or op, `Option<Value>`, `&[Value]` |
/// | `Output<C>`, `Option<Output<C>>`, `Outputs<C>` | the same | their types, unless those follow from the rest |
/// | `T`, for any `Property` | its value | its value |
/// | `Option<T>`, `Defaulted<T>`, `Flag` | `Option`, the value or default, `bool` | nothing: use `set_name` |
/// | `Region`, `Regions` | `Region`, `Vec<Region>` | nothing, a count |
/// | `Body`, `Option<Body>`, `Bodies`: regions of one block | `Block`, `Option<Block>`, `Vec<Block>` | nothing, a count |
/// | `Successor`, `Successors` | `Block`, `Vec<Block>` | `Block`, `&[Block]` |
///
/// `C` is a type constraint. Operands and attributes also get `set_name`. `build` leaves regions
/// without blocks. A field may carry:
///
/// - `#[name = "lowerBound"]`: its name in MLIR, which formats use too.
/// - `#[default(value)]`: for `Defaulted<T>`, in place of `Default`; on `Option<T>`, the value
///   that the custom form leaves out.
/// - `#[ty(other)]` or `#[ty(function(other))]`: its type is that of another field, or what a
///   function from `Type` to `Type` or `Option<Type>` makes of it. A string may follow, to
///   complete the message "failed to verify that ...".
/// - `#[arithmetic]`: this `Flag` is the one of the `ArithFlags` that has its name, such as `exact`.
/// - `#[reads]`, `#[writes]`, `#[allocates]`, `#[frees]`: what the op does to this buffer.
///
/// # Arguments
///
/// | Argument | Meaning |
/// |---|---|
/// | `name = "dialect.op"` | Required. |
/// | `traits(...)` | Variants of `Trait`. |
/// | `same_type(a, b, ...)` | These fields have one type. May repeat. |
/// | `parents(A, B)` | It must be directly in one of these. |
/// | `terminator = T` | Its regions have one block, ending in a `T` that the custom form may leave out. |
/// | `format = "..."` | An MLIR assembly format. |
/// | `parse = f`, `print = g` | `fn(&mut Parser, &mut OpState) -> Result` and `fn(Self, &Ir, &mut Printer)`, in place of a format. |
/// | `verify = f` | `fn(Self, &Ir) -> Result`, run once every op is known to match its fields. |
/// | `computes = Operator::Add` | What it computes, if that is an `Operator`. It then has no effects, folds, runs and is understood by every analysis. A closure `\|op, ir\|` may choose the operator, or give `None`. |
/// | `eval = f` | What it computes in one lane, if that is no `Operator`: see `Scalar`. It then folds and runs. |
/// | `fold_if = f` | `fn(Self, &Ir, &[Scalar]) -> bool`: whether it may fold with these constant operands. For results that depend on the target. |
/// | `infer = f` | `fn(Self, &Ir) -> Result<Type>`, or any list of types unless it has just one result. It may read all but the results. `build` and the format then leave their types out, and there is a `try_build`. |
/// | `operand_segments` | It records the size of each operand field, even if just one is variadic. |
/// | `result_segments` | It records the size of each result field, in `resultSegmentSizes`. |
/// | `equal_operand_groups` | Its variadic operand fields have one size, so it records none. |
/// | `argument_name = f` | `fn(Self, &Ir, Value) -> Option<String>`: a name to print for an argument of one of its blocks. |
/// | `result_name = f` | `fn(Self, &Ir, usize) -> Option<String>`: a name to print for a result. |
/// | `default_dialect = "d"` | Ops of `d` directly in it are written without their prefix. |
/// | `custom_build` | The generated builder is the crate-private `build_bare`, for your own `build` to call. |
///
/// # Formats
///
/// A mistake in a string literal is a compile error. `Dialect::check_formats` finds those in any other format.
///
/// | Element | Meaning |
/// |---|---|
/// | `` `word` `` | A keyword or a mark. An empty one drops a space, a blank one adds one, and `\n` breaks the line. |
/// | `$field`, `type($field)` | A field, or its types. |
/// | `operands`, `regions`, `successors`, `type(operands)`, `type(results)` | All of them, as one list. |
/// | `functional-type(inputs, results)` | `(i32) -> f32`, of a `$field`, `operands` or `results` each. |
/// | `attr-dict`, `attr-dict-with-keyword` | The attributes that nothing else shows. One is required. |
/// | `prop-dict` | The inherent ones among those, as `<{...}>`. |
/// | `qualified(...)` | An attribute or a type, with its dialect's name. |
/// | `(... $anchor^ ...)?`, `(...):(...)?` | A group that is there if its anchor is, perhaps with an else. |
/// | ``oilist(`a` ... \| `b` ...)`` | Clauses in any order, each at most once. |
/// | `custom<DynamicIndexList>($operands, $constants)` | `[%i, 4]`, or `(%i, 4)` with `Paren` as a third argument. |
/// | `custom<Name>(arguments)` | Calls `Name::parse` and `Name::print`. |
///
/// An argument of `custom` is a `$field` or a `type($field)`, which it binds; `ref(...)` of one that has been
/// read; `attr-dict` or `prop-dict`; or a Rust constant, bare or in quotes.
///
/// - `parse` takes a `&mut Parser`; then the `&mut OpState`, if it has regions or a dictionary to read into that;
///   then the references and constants. It returns a `Result` of all else that it binds, as a tuple if there are
///   several. An operand is a `ValueName`.
/// - `print` takes a `&mut Printer` and every argument: a field as its accessor gives it, a variadic one as a
///   slice, a region as a `Region`, and a dictionary as the `Op`.
#[proc_macro_attribute]
pub fn op(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(args, item, op::expand)
}

/// Defines a type from a struct whose fields are its parameters, each a `Property`.
///
/// The struct becomes a handle with `new`, `of`, `at` and an accessor for each parameter. It converts
/// into a `Type`, and serves as a type constraint.
///
/// A parameter may be an `Option<T>`, a `Defaulted<T>` or a `Flag`, as an op's attribute may. A `Vec<T>` is a
/// list with commas, and `Dimensions` a shape such as `4x?x8`.
///
/// | Argument | Meaning |
/// |---|---|
/// | `name = "dialect.type"` | Required. |
/// | `format = "..."` | What follows the name. By default, the parameters in angle brackets: by name if some may be left out. |
/// | `verify = f` | `fn(Self) -> Result<(), String>` |
/// | `repr = f` | `fn(Self) -> Type`: the integer or float type that holds its values. Ops on the type then fold, run and are checked as ops on numbers are. |
/// | `alias = f` | `fn(Self) -> Option<impl Into<String>>`: a name to print it by, which is defined at the top of the file. |
/// | `stripped` | Where a format knows its kind, its name is left out, unless that is `qualified`. |
/// | `recursive` | Its first parameter is a name. Inside it, a type with that name alone stands for the whole. |
///
/// A format has the literals, `$fields`, groups, `qualified` and `custom` of an [`op`](macro@op)'s; `params`, for
/// all parameters in order; and `struct(params)` or `struct($a, $b)`, for `a = 1, b = 2` in any order.
#[proc_macro_attribute]
pub fn typedef(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(args, item, |args, item| kinds::expand(args, item, kinds::Family::Type))
}

/// Defines an attribute, which can then be the type of an op's field.
///
/// On a struct it works as [`typedef`](macro@typedef) does, with `name`, `format`, `verify` and `alias`.
/// A parameter named `ty` is the
/// attribute's type, and the argument `poison` makes it the attribute that stands for poison.
///
/// On an enum, each case is written as its name in snake case, or as its `#[name = "..."]`:
///
/// - With `name = "dialect.attr"` it is `#dialect.attr<case>`, and `<case>` in a format.
///   Adding `format = "$value"` makes those `#dialect<attr case>` and `case`.
/// - With `width = 32` or `64` it is stored as an integer, and is `case` in a format.
/// - With `flags = ","` the cases are bits, the field's type is `Flags<TheEnum>`, and the string
///   is what is printed between them. Adding `arithmetic` makes them the `ArithFlags` that have
///   their keywords, such as `nsw`.
///
/// `summary = "..."` completes the message "attribute failed to satisfy constraint: ...".
#[proc_macro_attribute]
pub fn attribute(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(args, item, |args, item: syn::Item| match item {
        syn::Item::Struct(item) => kinds::expand(args, item, kinds::Family::Attr),
        syn::Item::Enum(item) => enums::expand(args, item),
        other => Err(syn::Error::new_spanned(other, "an attribute is a struct or an enum")),
    })
}

/// Registers a fold hook, in any crate and for any op. There are two kinds:
///
/// - `fn(op: T, f: &Folder) -> Option<Fold>` answers with existing values, constants or an update.
/// - `fn(op: T, ir: &Ir, operands: &[Attr]) -> Option<R>` is asked only when every operand is
///   constant. `R` is any collection of the results, such as `[Attr; 1]`.
///
/// `#[fold(ops(A, B))]` registers it for several ops, and `#[fold(dialect = "d")]` for every op
/// whose name begins with `d.`, after their own hooks. Then `T` is `Op`.
#[proc_macro_attribute]
pub fn fold(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(args, item, hooks::fold)
}

/// Turns `fn(op: T, ir: &mut Ir) -> Option<Rewritten>` into a constant `Pattern` of that name.
///
/// It runs with the cursor just before `op`, and must not return `None` after a change.
/// `#[pattern(canonicalize)]` also adds it to `--canonicalize`. With `ops(A, B)` it starts from
/// several ops, and `T` is `Op`.
#[proc_macro_attribute]
pub fn pattern(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(args, item, hooks::pattern)
}

/// Attaches a trait implementation to an op, so that `ir.interface::<dyn Trait>(op)` finds it.
///
/// On a type or an attribute, `ty.interface::<dyn Trait>()` finds it. An implementation for `Type` or `Attr`
/// itself serves all builtin ones.
///
/// Any dyn-compatible trait will do. `#[interface(ops(A, B))] impl Trait for _ { ... }` gives
/// several ops one implementation. In place of `_` may stand a type of your own that is `From<Op>`, as it must
/// where both the trait and the ops are of other crates. With `implementing = dyn Other` in place of `ops`,
/// that goes to every op that has `Other` and no `Trait` of its own. Folds and patterns take `implementing` too.
#[proc_macro_attribute]
pub fn interface(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(args, item, hooks::interface)
}

/// Attaches `fn(Conversion) -> Conversion`, which adds rules and type mappings, to each conversion that
/// is `named` so, in any crate.
///
/// Arguments: `name = "pass-name"`; and `consumes(...)` and `produces(...)`, as for a
/// [`pass`](macro@pass). What it consumes must then be gone after the conversion.
#[proc_macro_attribute]
pub fn conversion(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(args, item, pass::conversion)
}

/// Registers `fn(op: T, ir: &mut Ir, cx: &mut PassCx) -> Result` as a pass.
///
/// The first line of its doc comment is its help. It runs on ops of kind `T`, or on any isolated
/// op if `T` is `Op`. Further parameters are its options, spelled with dashes, each with a doc
/// comment and perhaps a `#[default(value)]`.
///
/// | Argument | Meaning |
/// |---|---|
/// | `name = "flag-name"` | Required. |
/// | `title = "Name"` | What IR dumps call it, beside its flag. |
/// | `on = dyn Trait` | It runs on ops with this interface, such as `dyn Function`. |
/// | `consumes("d", ...)`, `produces("d", ...)` | It is a lowering of these dialects or ops into those, which `--lower-to` may choose. |
/// | `preference = 1` | Of the lowerings that lead as far, `--lower-to` chooses the one with the highest. The default is 0. |
/// | `per_scope` | It never looks inside isolated ops, and is run on each of them too, in parallel. |
#[proc_macro_attribute]
pub fn pass(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(args, item, pass::expand)
}
