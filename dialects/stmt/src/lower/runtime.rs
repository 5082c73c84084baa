//! What needs a symbol or stack memory, and so comes before the conversion itself.

use rustc_hash::FxHashMap;
use xopt_facts::Kind;
use xopt_func::{Call, Func};
use xopt_ir::prelude::*;
use {xopt_arith as arith, xopt_memref as memref};

use super::{expand::expand, numbers, to_index};
use crate::vocabulary::{ADDRESS, INTRINSIC, REINTERPRET, STRING, build, describe, nameless};
use crate::*;

/// The alignment of stack memory, which suits any scalar.
const ALIGNMENT: i64 = 16;

struct Runtime {
    root: Op,
    functions: FxHashMap<(String, Type), Ident>,
    strings: FxHashMap<Ident, Ident>,
    /// The last number that was put after a name to make it unique.
    suffix: usize,
}

pub(super) fn prepare(ir: &mut Ir, root: Op) {
    let mut runtime =
        Runtime { root, functions: FxHashMap::default(), strings: FxHashMap::default(), suffix: 0 };
    let ops = Vec::from_iter(ir.walk(root).filter(|&it| ir.name(it).dialect_name() == "stmt"));
    // Users come first, as some look at the ops that their operands come from.
    for op in ops.into_iter().rev() {
        ir.focus(op);
        if let Some(value) = runtime.replacement(ir, op) {
            ir.replace_op(op, value);
        } else if let Some(store) = ir.cast::<Store>(op) {
            match ir.defined_by::<Undef>(store.value(ir)) {
                Some(_) => _ = ir.erase_op(op),
                None => runtime.give_buffer(ir, op, 1, store.value(ir)),
            }
        } else if let Some(load) = ir.cast::<Load>(op) {
            runtime.give_buffer(ir, op, 0, load.result(ir));
        } else if ir.is::<Atomic>(op) {
            serialize_loops(ir, op);
        }
    }
}

/// Keeps the loops around an op on one thread.
fn serialize_loops(ir: &mut Ir, op: Op) {
    for outer in Vec::from_iter(ir.ancestors(op).filter_map(|it| ir.cast::<For>(it))) {
        outer.set_schedule(ir, Schedule::Serial);
    }
}

/// Where each member of a C struct starts, and then its size.
fn layout(types: &[Type]) -> Vec<i64> {
    let size = |ty: &Type| i64::from(ty.lane().width().unwrap_or(64).div_ceil(8));
    let mut offsets = vec![0i64];
    for ty in types {
        let start = (offsets[offsets.len() - 1] + size(ty) - 1) / size(ty) * size(ty);
        offsets.pop();
        offsets.extend([start, start + size(ty)]);
    }
    offsets
}

/// The bytes of a string as Halide escapes it, and a zero.
fn unescape(text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut rest = text;
    let hex = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    loop {
        let (byte, length) = match *rest {
            [] => break,
            [b'\\', b'x', a, b, ..] if let Some(byte) = hex(&[a, b]) => (byte, 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes.push(0);
    bytes
}

/// The type in which a value is kept in a struct.
fn stored(ty: Type) -> Type {
    if ty == Type::I1 {
        Type::I8
    } else if is_pointer(ty) {
        Type::I64
    } else {
        ty
    }
}

fn recast(ir: &mut Ir, value: Value, ty: Type) -> Value {
    let kind =
        if is_pointer(ty) == is_pointer(ir.ty(value)) { Kind::Cast } else { nameless(REINTERPRET) };
    if ir.ty(value) == ty { value } else { build(ir, kind, ty, &[value]) }
}

impl Runtime {
    /// Builds a symbol with a name like `wish`.
    fn define(
        &mut self,
        ir: &mut Ir,
        wish: &str,
        build: impl FnOnce(&mut Ir, Ident) -> Op,
    ) -> Option<Ident> {
        let block = ir
            .entry_block(ir.region(self.root, 0))
            .filter(|_| ir.has_trait(self.root, Trait::SymbolTable))?;
        let mut name = Ident::new(wish);
        while ir.symbol_in(self.root, name).is_some() {
            self.suffix += 1;
            name = Ident::new(format!("{wish}#{}", self.suffix));
        }
        let symbol = ir.at(Point::End(block), |ir| build(ir, name));
        ir.set_attr(symbol, "sym_visibility", Attr::string("private"));
        Some(name)
    }

    fn call(&mut self, ir: &mut Ir, name: &str, args: &[Value], ty: Type) -> Option<Value> {
        let pointer = Handle::new("void *".into()).into();
        let by_address =
            |&it: &Value| if ir.ty(it).is_memref() { recast(ir, it, pointer) } else { it };
        let args = Values::from_iter(args.iter().map(by_address));
        let key = (name.to_string(), Type::function(&ir.types_of(&args), &[ty]));
        let callee = match self.functions.get(&key) {
            Some(&callee) => callee,
            None => self.define(ir, name, |ir, name| Func::build(ir, name, key.1).into())?,
        };
        self.functions.insert(key, callee);
        let call = Call::build(ir, callee, &args, &[ty]);
        Some(ir.result(call, 0))
    }

    /// A memref of the memory at an address, which no op makes.
    fn view(&mut self, ir: &mut Ir, address: Value, element: Type) -> Option<Value> {
        let element = if is_pointer(element) { element } else { element.lane() };
        let name = if is_pointer(element) { "i64".into() } else { element.to_string() };
        let address = recast(ir, address, Type::I64);
        self.call(ir, &format!("stmt_view_{name}"), &[address], Type::memref(&[DYNAMIC], element))
    }

    /// Makes an access through a handle one through a memref.
    fn give_buffer(&mut self, ir: &mut Ir, op: Op, operand: usize, value: Value) {
        let buffer = ir.operand(op, operand);
        let start = ir.value_block(buffer).map(Point::Start);
        let point = ir.defining_op(buffer).map(Point::After).or(start);
        if let Some(point) = point.filter(|_| !ir.ty(buffer).is_memref())
            && let Some(view) = ir.at(point, |ir| self.view(ir, buffer, ir.ty(value)))
        {
            ir.set_operand(op, operand, view);
        }
    }

    /// Stack memory. What has a constant size is taken once, so no loop around it is parallel.
    fn stack(&mut self, ir: &mut Ir, op: Op, size: Result<i64, Value>) -> Option<Value> {
        let entry = ir.entry_block(ir.enclosing::<Func>(op)?.body(ir))?;
        serialize_loops(ir, op);
        let bytes = |size| Type::memref(&[size], Type::I8);
        let alloca = match size {
            Ok(size) => ir.at(Point::Start(entry), |ir| {
                memref::Alloca::build(ir, &[], &[], bytes(size.max(1)))
            }),
            Err(size) => {
                let size = to_index(ir, size, Sign::Signed);
                memref::Alloca::build(ir, &[size], &[], bytes(DYNAMIC))
            }
        };
        ir.set_attr(alloca, "alignment", Attr::from_i64(Type::I64, ALIGNMENT));
        Some(alloca.into_value(ir))
    }

    fn make_struct(&mut self, ir: &mut Ir, op: Op, members: &[Value]) -> Option<Value> {
        let offsets = layout(&ir.types_of(members));
        let bytes = self.stack(ir, op, Ok(offsets[members.len()]))?;
        for (&member, &offset) in members.iter().zip(&offsets) {
            let value = recast(ir, member, stored(ir.ty(member)));
            let ty = super::signless(ir.ty(value)).unwrap_or(ir.ty(value));
            let value = recast(ir, value, ty);
            let shift = arith::constant(ir, Type::INDEX, offset);
            let slot =
                memref::View::build(ir, bytes, shift, &[], Type::memref(&[], ty)).into_value(ir);
            memref::Store::build(ir, value, slot, &[]);
        }
        Some(bytes)
    }

    /// `load_typed_struct_member(pointer, prototype, index)`
    fn member(&mut self, ir: &mut Ir, args: &[Value], ty: Type) -> Option<Value> {
        let &[pointer, prototype, index] = args else { return None };
        let prototype =
            ir.defined_by::<Intrinsic>(prototype).filter(|it| it.callee(ir) == "make_struct")?;
        let offset = *layout(&ir.operand_types(prototype))
            .get(usize::try_from(ir.const_i64(index)?).ok()?)?;
        let size = layout(&[ty])[1];
        if !is_pointer(ir.ty(pointer)) || ty.is_vector() || offset % size != 0 {
            return None;
        }
        let buffer = self.view(ir, pointer, stored(ty))?;
        let at = arith::constant(ir, Type::I64, offset / size);
        let value = Load::build(ir, buffer, at, None, stored(ty)).result(ir);
        Some(recast(ir, value, ty))
    }

    fn string(&mut self, ir: &mut Ir, text: Ident) -> Option<Value> {
        let bytes = unescape(text.as_bytes());
        let shape = [bytes.len() as i64];
        let known = self.strings.get(&text).copied();
        let ty = Type::memref(&shape, Type::I8);
        let contents = Dense::from_bytes(Type::tensor(&shape, Type::I8), bytes.clone())?;
        let global = |ir: &mut Ir, name| {
            let global = memref::Global::build(ir, name, ty).set_constant(ir, true);
            ir.set_attr(global, "initial_value", contents);
            global.into()
        };
        let name = known
            .or_else(|| self.define(ir, &format!("stmt_string_{}", self.strings.len()), global))?;
        self.strings.insert(text, name);
        Some(memref::GetGlobal::build(ir, name, ty).into_value(ir))
    }

    fn replacement(&mut self, ir: &mut Ir, op: Op) -> Option<Value> {
        let ty = ir.ty(ir.results(op).next()?);
        let args = Values::from_iter(ir.operands(op));
        let is_handle = Handle::of(ty).is_some();
        let memory = match describe(ir, op) {
            Some(kind) if let Some(value) = expand(ir, kind, ty, &args) => return Some(value),
            Some(Kind::Apply(STRING, text)) if is_handle => self.string(ir, text)?,
            Some(Kind::Apply(ADDRESS, name)) => {
                return self.call(ir, &format!("stmt_address_{name}"), &[], ty);
            }
            Some(Kind::Apply(INTRINSIC, name)) => match &*name.to_string() {
                "make_struct"
                    if is_handle && args.iter().all(|&it| ir.ty(it).lane_count() == 1) =>
                {
                    self.make_struct(ir, op, &args)?
                }
                name if numbers::is_native(name, &ir.types_of(&args), ty) => return None,
                name => return self.call(ir, name, &args, ty),
            },
            None if let Some(query) = ir.cast::<Query>(op) => {
                let name = query.callee(ir).to_string();
                let member =
                    (name == "load_typed_struct_member").then(|| self.member(ir, &args, ty));
                return member.flatten().or_else(|| self.call(ir, &name, &args, ty));
            }
            None if ir.is::<Alloca>(op) && is_handle => {
                let is_descriptor = |it: Intrinsic| it.callee(ir) == "size_of_halide_buffer_t";
                let fixed = ir
                    .defined_by(args[0])
                    .filter(|&it| is_descriptor(it))
                    .map(|_| super::DESCRIPTOR_BYTES);
                self.stack(ir, op, fixed.or(ir.const_i64(args[0])).ok_or(args[0]))?
            }
            _ => return None,
        };
        Some(recast(ir, memory, ty))
    }
}
