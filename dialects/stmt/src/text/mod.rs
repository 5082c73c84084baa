//! Halide's text.

mod calls;
mod expressions;
mod lexer;
mod names;
mod print;
mod print_expressions;
mod reader;
mod statements;

pub use print::emit;
pub use reader::read;

use xopt_facts::{Class, with_lanes};
use xopt_ir::LocKind;
use xopt_ir::prelude::*;

use crate::{Handle, MAX_LANES, Schedule};

/// Follows the name of a function that is called with several signatures, before a number.
const OVERLOAD: char = '#';

const LOOPS: [(&str, Schedule); 8] = [
    ("for", Schedule::Serial),
    ("parallel", Schedule::Parallel),
    ("vectorized", Schedule::Vectorized),
    ("unrolled", Schedule::Unrolled),
    ("extern", Schedule::Extern),
    ("gpu_block", Schedule::GpuBlock),
    ("gpu_thread", Schedule::GpuThread),
    ("gpu_lane", Schedule::GpuLane),
];

fn void_pointer() -> Type {
    Handle::new("void *".into()).into()
}

fn scalar_type(code: &str, width: u32) -> Option<Type> {
    Some(match (code, width) {
        ("uint", 1) => Type::I1,
        ("int", 8 | 16 | 32 | 64) => Type::int(width),
        ("uint", 8 | 16 | 32 | 64) => {
            Type::new(TypeKind::Int { width, sign: Some(Sign::Unsigned) })
        }
        ("float", 16) => Type::float(FloatFormat::F16),
        ("bfloat", 16) => Type::float(FloatFormat::BF16),
        ("float", 32) => Type::F32,
        ("float", 64) => Type::F64,
        _ => return None,
    })
}

/// The type that `uint8`, `float32x4` or `(void *)` names.
fn parse_type(text: &str) -> Option<Type> {
    if let Some(inner) = text.strip_prefix('(') {
        let inner = inner.strip_suffix(')')?;
        let is_handle =
            inner.ends_with('*') || inner.starts_with("halide_") && inner.ends_with("_t");
        return if is_handle { Some(Handle::new(inner.into()).into()) } else { parse_type(inner) };
    }
    let (code, size) = text.split_at(text.find(|it: char| it.is_ascii_digit())?);
    let (width, count) = size.split_once('x').unwrap_or((size, "1"));
    let lane = scalar_type(code, width.parse().ok()?)?;
    Some(with_lanes(lane, count.parse().ok().filter(|it| (1..=MAX_LANES).contains(it))?))
}

/// The converse of [`parse_type`].
fn syntax(ty: Type) -> String {
    let code = match ty.lane().float_format() {
        _ if ty.is_memref() => return "(void *)".into(),
        _ if let Some(handle) = Handle::of(ty) => return format!("({})", handle.c_type()),
        Some(FloatFormat::BF16) => "bfloat",
        Some(_) => "float",
        None if Class::sign(ty) == Sign::Signed => "int",
        None => "uint",
    };
    let width = ty.lane().width().unwrap_or(0);
    match ty.lane_count() {
        1 => format!("{code}{width}"),
        count => format!("{code}{width}x{count}"),
    }
}

/// The name of the `let` that an op came from, which its location keeps.
pub(crate) fn let_name(loc: Loc) -> Option<Ident> {
    if let LocKind::Name { name, .. } = loc.kind() { Some(name) } else { None }
}
