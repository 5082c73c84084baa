//! How functions look from outside the module.
//!
//! A memref of static shape enters and leaves a module as one bare pointer. Inside, that would lose track
//! of what to free once a view has moved the pointer. So a module with such views holds all its
//! memrefs as descriptors, and its public functions get wrappers. MLIR's C interface, where a memref
//! is the address of its descriptor, is another kind of wrapper.

use rustc_hash::FxHashMap;
use xopt_func::{Call, Func};
use xopt_ir::Visibility;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{Linkage, ptr};
use xopt_pass::{Origin, Provenance};

use crate::services::Service;
use crate::{Bounds, library};

use crate::build::{field, load_words, stack_buffer, store_words};
use crate::calls::{define, fresh_name};
use crate::layout::{byte_size, descriptor_parts, is_bare};
use crate::view::View;
use crate::words::refusal;

const C_INTERFACE: &str = "llvm.emit_c_interface";
const NOALIAS: &str = "llvm.noalias";

/// That of descriptors and results in memory, which is enough for any vector.
const BUFFER_ALIGNMENT: i64 = 64;

/// Those of the attributes of an argument or a result that a wrapper keeps.
const HONOURED: &[&str] = &[NOALIAS, "llvm.signext", "llvm.zeroext"];
/// Those that only make a promise or give a hint, so that code without them is still right.
#[rustfmt::skip]
const PROMISES: &[&str] = &[
    "llvm.align", "llvm.dereferenceable", "llvm.dereferenceable_or_null", "llvm.ident",
    "llvm.nocapture", "llvm.nofree", "llvm.nonnull", "llvm.noundef", "llvm.range", "llvm.readnone",
    "llvm.readonly", "llvm.returned", "llvm.writeonly",
];

/// Refuses each attribute that would change the code that MLIR makes, and not ours. On a function or
/// a call that has no memrefs, all mean the same here.
pub(crate) fn check_attributes(ir: &Ir) -> Result {
    for address in ir.walk(ir.root()).of_kind::<xopt_func::Constant>() {
        let callee = ir.symbol_in(ir.root(), address.value(ir));
        let all = callee.and_then(|it| ir.attr(it, "arg_attrs")?.as_array()).unwrap_or_default();
        for name in ["llvm.signext", "llvm.zeroext"] {
            if all.iter().any(|it| it.get(name).is_some()) {
                return Err(refusal(ir, address, format!("a call through it would lose '{name}'")));
            }
        }
    }
    let has_memrefs = |op: Op| {
        let (inputs, results) = ir.cast::<Func>(op).map(|it| it.signature(ir)).unwrap_or_default();
        let types = [inputs, results, &ir.operand_types(op), &ir.result_types(op)].concat();
        types.into_iter().any(Type::is_memref)
    };
    let is_outer =
        |&op: &Op| match ir.is::<Func>(op) || ir.name(op).implements::<dyn xopt_ir::Call>() {
            true => has_memrefs(op) || ir.attr(op, C_INTERFACE).is_some(),
            false => ir.has_trait(op, Trait::Symbol) && ir.name(op).dialect_name() != "llvm",
        };
    for op in ir.walk(ir.root()).filter(is_outer) {
        let own =
            ir.discardable_attrs(op).iter().filter(|it| it.0 != C_INTERFACE || !ir.is::<Func>(op));
        let lists =
            ["arg_attrs", "res_attrs"].map(|name| ir.attr(op, name).and_then(Attr::as_array));
        let each =
            lists.into_iter().flatten().flatten().filter_map(|it| it.as_dictionary()).flatten();
        for &(name, value) in own.chain(each.filter(|it| HONOURED.iter().all(|name| it.0 != *name)))
        {
            let is_llvm = name.as_bytes().starts_with(b"llvm.")
                || name == "func.varargs" && value != false.into()
                || name == "section"
                || name == "dlti.dl_spec" && value.to_string().contains("\"big\"")
                || matches!(value.kind(), AttrKind::Dialect { kind, .. } if kind.name().starts_with("llvm."));
            let is_harmless = PROMISES.iter().any(|it| name == *it) || is_default(name, value);
            if is_llvm && !is_harmless {
                return Err(refusal(ir, op, format_args!("'{name}' is not supported")));
            }
        }
    }
    Ok(())
}

/// Whether an attribute asks for what the back ends do anyway.
fn is_default(name: Ident, value: Attr) -> bool {
    let text = value.as_string().map(|it| it.to_string());
    match (name.as_bytes(), text) {
        (b"llvm.data_layout", Some(layout)) => layout.split('-').all(|part| {
            let pointer_bits = part.strip_prefix("p:").or(part.strip_prefix("p0:"));
            part != "E" && pointer_bits.is_none_or(|it| it.starts_with("64:"))
        }),
        (b"llvm.target_triple", Some(triple)) => {
            triple.is_empty() || triple.starts_with(std::env::consts::ARCH)
        }
        _ => matches!(&*value.to_string(), "#llvm.linkage<external>" | "#llvm.cconv<ccc>"),
    }
}

/// Whether bare pointers will do for all the memrefs of static shape in a module.
pub(crate) fn allows_bare_pointers(ir: &Ir) -> bool {
    let loses_allocation = |op: Op| {
        let viewed = ir.interface::<dyn Provenance>(op).and_then(|it| it.origin(ir, 0));
        let Some(Origin::View(source)) = viewed else { return false };
        is_bare(ir.ty(ir.result(op, 0)))
            && (!is_bare(ir.ty(source)) || ir.is::<xopt_memref::View>(op))
    };
    let holds_memrefs = |op: Op| {
        ir.operands(op)
            .chain(ir.results(op))
            .any(|it| ir.ty(it).is_memref() && ir.ty(it).element().is_memref())
    };
    !ir.walk(ir.root())
        .any(|op| ir.attr(op, C_INTERFACE).is_some() || holds_memrefs(op) || loses_allocation(op))
}

/// A function as it was before its types were lowered.
pub(crate) struct Signature {
    func: Func,
    inputs: &'static [Type],
    results: &'static [Type],
    /// Of the arguments, and of the results.
    attrs: [Vec<Attr>; 2],
}

pub(crate) fn signatures(ir: &Ir) -> Vec<Signature> {
    let signature = |func: Func| {
        let (inputs, results) = func.signature(ir);
        let attrs = [(func.arg_attrs(ir), inputs), (func.res_attrs(ir), results)]
            .map(|(given, types)| given.map_or(vec![Attr::dictionary([]); types.len()], Vec::from));
        Signature { func, inputs, results, attrs }
    };
    ir.walk(ir.root()).of_kind().map(signature).collect()
}

/// Of the attributes of a memref, only `llvm.noalias` stays. Both pointers of a descriptor lead to one
/// buffer, so the second is the only way there just if the function makes no use of the first.
pub(crate) fn narrow_attributes(ir: &mut Ir, signature: &Signature, has_bare_pointers: bool) {
    let func = signature.func;
    if signature.results.iter().any(|ty| ty.is_memref()) {
        func.set_res_attrs(ir, None);
    }
    let Some(mut attrs) = func.arg_attrs(ir).map(Vec::from) else { return };
    let args = ir.entry_block(func.body(ir)).map_or(&[][..], |entry| ir.args(entry));
    let mut first = 0;
    for &ty in signature.inputs {
        let count = if has_bare_pointers && is_bare(ty) { 1 } else { descriptor_parts(ty).len() };
        let has_one_way = ty.rank().is_some() && args.get(first).is_some_and(|&it| !ir.is_used(it));
        for part in 0..count {
            let keeps = |entry: &(Ident, Attr)| match entry.0 == NOALIAS {
                true => count == 1 && (ty.is_memref() || ty == ptr()) || part == 1 && has_one_way,
                false => !ty.is_memref(),
            };
            let entries = attrs[first + part].as_dictionary().unwrap_or_default();
            attrs[first + part] = Attr::dictionary(entries.iter().copied().filter(keeps));
        }
        first += count;
    }
    func.set_arg_attrs(ir, Some(&attrs));
}

/// Says of each function and call, in the attributes that `convert-to-llvm` reads, what is meant here.
pub(crate) fn mark_functions(ir: &mut Ir) {
    // Without `nobuiltin`, a function named like one of the C library would be taken for that.
    let words = [Attr::string("nobuiltin"), Attr::string("no-builtins")];
    let words = Attr::array(&words[..1 + usize::from(library::is_hidden(ir))]);
    for op in Vec::from_iter(ir.walk(ir.root())) {
        if ir.is::<Call>(op) {
            // LLVM widens as the call says, so it has to repeat what its callee does.
            let wanted = ir.called_function(op).and_then(|it| ir.attr(it, "arg_attrs"));
            match wanted.or(ir.attr(op, "arg_attrs")) {
                Some(attrs)
                    if attrs.as_array().is_some_and(|it| it.len() == ir.operands(op).len()) =>
                {
                    ir.set_attr(op, "arg_attrs", attrs)
                }
                _ => _ = ir.remove_attr(op, "arg_attrs"),
            }
        } else if ir.is::<Func>(op) {
            ir.remove_attr(op, C_INTERFACE);
            if ir.function_body(op).is_none() {
                continue;
            }
            if ir.attr(op, "passthrough").is_none() {
                ir.set_attr(op, "passthrough", words);
            }
            if ir.visibility(op) == Visibility::Private && ir.attr(op, "llvm.linkage").is_none() {
                ir.set_attr(op, "llvm.linkage", Linkage::to_attr(Linkage::Internal));
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Convention {
    Descriptors,
    BarePointers,
    CInterface,
}

impl Convention {
    fn parts(self, ty: Type) -> Types {
        match self {
            Convention::BarePointers if is_bare(ty) => smallvec![ptr()],
            Convention::CInterface if ty.is_memref() => smallvec![ptr()],
            _ => descriptor_parts(ty),
        }
    }

    /// The values that stand for one in this convention, from its descriptor.
    fn pack(self, ir: &mut Ir, ty: Type, parts: &[Value]) -> Values {
        match self {
            Convention::BarePointers if is_bare(ty) => smallvec![parts[1]],
            Convention::CInterface if ty.is_memref() => {
                let buffer = stack_buffer(ir, byte_size(ty), BUFFER_ALIGNMENT);
                store_words(ir, parts, buffer);
                smallvec![buffer]
            }
            _ => parts.into(),
        }
    }

    fn unpack(self, ir: &mut Ir, ty: Type, values: &[Value]) -> Values {
        match self {
            Convention::BarePointers if is_bare(ty) => {
                View::whole(ir, ty, [values[0]; 2]).descriptor(ir)
            }
            Convention::CInterface if ty.is_memref() => {
                load_words(ir, values[0], &descriptor_parts(ty))
            }
            _ => values.into(),
        }
    }

    /// Whether results go to a structure whose address is the first argument.
    fn returns_in_memory(self, results: &[Type]) -> bool {
        self == Convention::CInterface
            && (results.len() > 1 || results.iter().any(|it| it.is_memref()))
    }

    /// How the results are held, wherever they go.
    fn for_results(self) -> Convention {
        if self == Convention::CInterface { Convention::Descriptors } else { self }
    }

    fn function_type(self, of: &Signature) -> (Types, Types) {
        let mut inputs = Types::from_iter(of.inputs.iter().flat_map(|&ty| self.parts(ty)));
        if self.returns_in_memory(of.results) {
            inputs.insert(0, ptr());
            return (inputs, Types::new());
        }
        (inputs, of.results.iter().flat_map(|&ty| self.parts(ty)).collect())
    }

    /// Gives a function the attributes of those arguments and results that are still one value.
    fn set_attrs(self, ir: &mut Ir, func: Func, of: &Signature) {
        let none = Attr::dictionary([]);
        let in_memory = self.returns_in_memory(of.results);
        let spread = |types: &[Type], attrs: &[Attr]| {
            let each = |(&ty, &attrs): (&Type, &Attr)| {
                let is_whole = !ty.is_memref() || self == Convention::BarePointers && is_bare(ty);
                vec![if is_whole { attrs } else { none }; self.parts(ty).len()]
            };
            Vec::from_iter(types.iter().zip(attrs).flat_map(each))
        };
        let first = vec![none; usize::from(in_memory)];
        func.set_arg_attrs(ir, Some(&[first, spread(of.inputs, &of.attrs[0])].concat()));
        func.set_res_attrs(ir, (!in_memory).then_some(&spread(of.results, &of.attrs[1])));
    }
}

/// The offset of each field of a C structure, and a size that it fits in.
fn fields(types: &[Type]) -> (Vec<i64>, usize) {
    let mut end = 0usize;
    let place = |&ty: &Type| {
        let alignment = if ty.is_memref() { 8 } else { ty.row_layout().map_or(8, |it| it.1) };
        let start = end.next_multiple_of(alignment);
        end = start + byte_size(ty);
        start as i64
    };
    (types.iter().map(place).collect(), end.next_multiple_of(64))
}

fn translate(
    ir: &mut Ir,
    types: &[Type],
    mut values: &[Value],
    [from, to]: [Convention; 2],
) -> Values {
    let mut all = Values::new();
    for &ty in types {
        let own = values.split_off(..from.parts(ty).len()).unwrap_or_default();
        let parts = from.unpack(ir, ty, own);
        all.extend(to.pack(ir, ty, &parts));
    }
    all
}

/// Visits the parts of each ranked memref, among descriptors and other values.
fn for_each_ranked(
    types: &[Type],
    mut values: &mut [Value],
    mut visit: impl FnMut(Type, &mut [Value]),
) {
    for &ty in types {
        let parts = values.split_off_mut(..descriptor_parts(ty).len()).unwrap_or_default();
        if ty.is_memref() && ty.rank().is_some() {
            visit(ty, parts);
        }
    }
}

/// Defines a private function that has one convention, and calls `callee` in another.
fn bridge(
    ir: &mut Ir,
    of: &Signature,
    [name, callee]: [Ident; 2],
    [own, theirs]: [Convention; 2],
    bounds: Bounds,
) -> Func {
    let (places, size) = fields(of.results);
    let func = define(ir, of.func, name, &own.function_type(of).0, |ir, mut args| {
        let own_buffer =
            own.returns_in_memory(of.results).then(|| *args.split_off_first().expect("it has one"));
        let their_buffer =
            theirs.returns_in_memory(of.results).then(|| stack_buffer(ir, size, BUFFER_ALIGNMENT));
        if bounds == Bounds::Checked {
            for_each_ranked(of.inputs, &mut Values::from(args), |_, parts| {
                _ = Service::Share.call(ir, &parts[..1])
            });
        }
        let mut passed = translate(ir, of.inputs, args, [own, theirs]);
        passed.insert_many(0, their_buffer);
        let mut results =
            Call::build(ir, callee, &passed, &theirs.function_type(of).1).into_values(ir);
        for (&ty, &place) in of.results.iter().zip(&places) {
            let parts = descriptor_parts(ty);
            if let Some(buffer) = their_buffer {
                let address = field(ir, buffer, place);
                results.extend(load_words(ir, address, &parts));
            } else if let Some(buffer) = own_buffer {
                let address = field(ir, buffer, place);
                store_words(ir, &Values::from_iter(results.drain(..parts.len())), address);
            }
        }
        if own_buffer.is_some() {
            return results;
        }
        results = translate(ir, of.results, &results, [theirs.for_results(), own.for_results()]);
        if bounds == Bounds::Checked {
            for_each_ranked(of.results, &mut results, |ty, parts| {
                let [start, bytes] = View::from_parts(ty, parts).span(ir);
                parts[0] = Service::Adopt.value(ir, &[parts[0], start, bytes]);
            });
        }
        results
    });
    own.set_attrs(ir, func, of);
    func
}

fn takes_bare_pointers(ty: Type) -> bool {
    let (inputs, results) = ty.signature().unwrap_or_default();
    inputs.iter().chain(results).any(|&it| is_bare(it) || takes_bare_pointers(it))
}

/// Gives the functions of a module that holds descriptors the conventions that they have outside.
/// Checked code is entered with descriptors, so only what it calls needs them.
pub(crate) fn add_wrappers(
    ir: &mut Ir,
    signatures: &[Signature],
    bounds: Bounds,
    served: &[Ident],
) -> Result {
    use Convention::{BarePointers, CInterface, Descriptors};
    let mut inner_names = FxHashMap::default();
    for of in signatures {
        let func = of.func;
        let name = of.func.sym_name(ir);
        let types = || of.inputs.iter().chain(of.results);
        let is_defined = ir.function_body(func).is_some();
        if bounds == Bounds::Checked && (is_defined || served.contains(&name)) {
            continue;
        }
        let has_c_interface = ir.attr(func, C_INTERFACE).is_some();
        let is_visible = !is_defined || ir.visibility(func) != Visibility::Private;
        if (is_visible || has_c_interface) && types().any(|&ty| takes_bare_pointers(ty)) {
            let why = "it shares a function that takes memrefs of static shape with other modules";
            return Err(refusal(ir, func, why));
        }
        let c_name = Ident::new([b"_mlir_ciface_", name.as_bytes()].concat());
        if has_c_interface {
            if types().any(|ty| ty.is_vector() && ty.rank() > Some(1)) {
                return Err(refusal(ir, func, format!("'{C_INTERFACE}' takes only flat vectors")));
            }
            let is_free = ir.lookup_symbol(func, c_name).is_none();
            ensure!(ir, func, is_free, "needs the name '{c_name}', which is taken");
        }
        ir.set_cursor_loc(ir.loc(func));
        let needs_wrapper = is_visible
            && types().any(|&ty| is_bare(ty) || bounds == Bounds::Checked && ty.is_memref());
        let inner = if needs_wrapper { fresh_name(ir, func, "inner") } else { name };
        if is_defined {
            if needs_wrapper {
                func.set_sym_name(ir, inner).set_sym_visibility(ir, Some(Ident::new("private")));
                bridge(ir, of, [name, inner], [BarePointers, Descriptors], bounds)
                    .set_sym_visibility(ir, None);
            }
            if has_c_interface {
                bridge(ir, of, [c_name, inner], [CInterface, Descriptors], bounds)
                    .set_sym_visibility(ir, None);
            }
        } else if has_c_interface || needs_wrapper {
            let (outer, convention) =
                if has_c_interface { (c_name, CInterface) } else { (name, BarePointers) };
            let (inputs, results) = convention.function_type(of);
            func.set_sym_name(ir, outer).set_function_type(ir, Type::function(&inputs, &results));
            convention.set_attrs(ir, func, of);
            bridge(ir, of, [inner, outer], [Descriptors, convention], bounds);
        }
        inner_names.insert(name, inner);
    }
    // The bridges are not among these, and already call what they should.
    for of in signatures {
        for op in Vec::from_iter(ir.walk(of.func)) {
            let inner = |name| inner_names.get(&name).copied().unwrap_or(name);
            if let Some(call) = ir.cast::<Call>(op) {
                call.set_callee(ir, inner(call.callee(ir)));
            } else if let Some(address) = ir.cast::<xopt_func::Constant>(op) {
                address.set_value(ir, inner(address.value(ir)));
            }
        }
    }
    Ok(())
}
