//! Arguments on their way into compiled code, and results on their way out.

use std::io::Write;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use xopt_interp::RunValue;
use xopt_ir::prelude::*;
use xopt_ir::{Indices, Strides, points};
use xopt_native::{byte_size, descriptor_parts, lane_bytes, storage_bytes};

use crate::Jit;
use crate::buffer::Borrowed;
use crate::heap::{BufferKind, Handle, Heap};
use crate::machine_code::{self, Slot};
use crate::runtime;
use crate::utility::{from_slot, to_slot};

/// An argument of [`Jit::call`]. Make one with `.into()`, from:
///
/// - a number or a `bool`, where `i64` also serves for `index`;
/// - a mutable slice of numbers, for a memref that has at most one dynamic size;
/// - a dense [`Attr`], for a vector, or for a memref that gets a copy of it.
#[derive(Debug)]
pub struct Arg<'a>(Given<'a>);

#[derive(Debug)]
enum Given<'a> {
    Number(Scalar),
    Constant(Attr),
    Slice(Type, Borrowed<'a>),
}

impl From<Attr> for Arg<'_> {
    fn from(constant: Attr) -> Self {
        match constant.as_splat() {
            Some(number) if constant.as_dense().is_none() => Arg(Given::Number(number)),
            _ => Arg(Given::Constant(constant)),
        }
    }
}

impl From<bool> for Arg<'_> {
    fn from(bit: bool) -> Self {
        Arg(Given::Number(bit.into()))
    }
}

macro_rules! numbers {
    ($($number:ty: $ty:ident, $convert:expr;)*) => {$(
        impl From<$number> for Arg<'_> {
            fn from(number: $number) -> Self {
                Arg(Given::Number($convert(number).into()))
            }
        }

        impl<'a> From<&'a mut [$number]> for Arg<'a> {
            fn from(numbers: &'a mut [$number]) -> Self {
                Arg(Given::Slice(Type::$ty, Borrowed::new(numbers)))
            }
        }
    )*};
}

numbers! {
    i8: I8, |it: i8| Int::new(8, it.into());
    u8: I8, |it: u8| Int::new(8, it.into());
    i16: I16, |it: i16| Int::new(16, it.into());
    i32: I32, |it: i32| Int::new(32, it.into());
    i64: I64, |it: i64| Int::new(64, it);
    f32: F32, Float::from;
    f64: F64, Float::from;
}

fn is_alike(a: Type, b: Type) -> bool {
    a == b || a.int_width().is_some() && a.int_width() == b.int_width()
}

fn slot_count(ty: Type) -> usize {
    if ty.is_memref() { descriptor_parts(ty).len() } else { ty.lane_count() }
}

/// Gives the results, and how long the compiled code ran.
///
/// # Safety
///
/// As for [`Jit::call`].
#[allow(unsafe_code)]
pub(crate) unsafe fn call(
    jit: &Jit,
    name: &str,
    args: Vec<Arg<'_>>,
    out: &mut (dyn Write + Send),
) -> Result<(Vec<RunValue>, Duration)> {
    let ir = &jit.ir;
    // The search takes time for each function in the module.
    let named = ir
        .symbol_in(ir.root(), Ident::new(name))
        .filter(|&it| ir.is::<xopt_llvm_dialect::Func>(it));
    let function = named.map_or_else(|| xopt_interp::find_function(ir, name), Ok)?;
    let known = ir.symbol_name(function).and_then(|it| {
        Some((jit.signatures.get(&it)?.signature()?, jit.prepared.entries.get(&it)?))
    });
    let fail = |text: &dyn std::fmt::Display| {
        Diagnostic::error(ir.loc(function), format_args!("this function {text}"))
    };
    let ((inputs, outputs), &(entry, slot_counts)) =
        known.ok_or_else(|| fail(&"is private, so it cannot be called from outside"))?;
    let [inputs, outputs] =
        [inputs, outputs].map(|types| Types::from_iter(types.iter().map(|ty| ty.repr())));
    if inputs.len() != args.len() {
        return Err(fail(&format_args!("takes {} argument(s), not {}", inputs.len(), args.len())));
    }
    let counts = |types: &[Type]| types.iter().map(|&ty| slot_count(ty)).sum::<usize>();
    let is_plain = |ty: &Type| ty.lane().width().is_some() || ty.is_memref() && ty.rank().is_some();
    if !inputs.iter().chain(&outputs).all(is_plain)
        || [counts(&inputs), counts(&outputs)] != slot_counts
    {
        return Err(fail(&"has a type that cannot be passed to native code; try --engine=interp"));
    }
    // The buffers of the arguments, which end with the call.
    let mut handles = Vec::new();
    let release =
        |heap: &mut Heap, handles: &[Handle]| handles.iter().for_each(|&it| _ = heap.release(it));
    let mut slots = Vec::new();
    for (index, (arg, &ty)) in args.iter().zip(&inputs).enumerate() {
        let mut heap = jit.heap();
        let misfit = || format!("cannot take argument {index} as a '{ty}'");
        match pass(&arg.0, ty, &mut heap, &mut handles).and_then(|it| it.ok_or_else(misfit)) {
            Ok(passed) => slots.extend(passed),
            Err(text) => {
                release(&mut heap, &handles);
                return Err(fail(&text));
            }
        }
    }
    slots.resize(slots.len().max(counts(&outputs)), 0);

    let out = Mutex::new(out);
    let print = |text: &[u8]| {
        let mut out = out.lock().unwrap_or_else(PoisonError::into_inner);
        if !jit.is_unchecked {
            return out.write_all(text);
        }
        // Outside code may print to the same place, or end the process.
        machine_code::flush_c_streams();
        out.write_all(text).and_then(|()| out.flush())
    };
    if jit.is_unchecked {
        machine_code::catch_crashes();
    }
    let entry = jit.code.address(entry).expect("it was compiled");
    let start = Instant::now();
    // SAFETY: `jit` owns the code, and the slots suit the signature. The caller rules out races.
    let outcome = unsafe {
        runtime::call(
            jit,
            &print,
            ir.loc(function),
            entry,
            [slots.as_mut_ptr().expose_provenance(), 0, 0],
        )
    };
    let time = start.elapsed();
    if jit.is_unchecked {
        machine_code::flush_c_streams();
    }
    let mut heap = jit.heap();
    let mut rest = &slots[..];
    let read = |handle: Handle, address: usize, count: usize| heap.read(handle, address, count);
    let result = |&ty: &Type| {
        receive(
            ty,
            rest.split_off(..slot_count(ty)).unwrap_or_default(),
            &read,
            jit.limits.result_numbers,
        )
    };
    let results = outcome.map(|()| (outputs.iter().map(result).collect(), time));
    release(&mut heap, &handles);
    results.map_err(|failure| failure.report(ir))
}

/// The layout of a memref type for some sizes. What the type leaves open is packed.
fn lay_out(ty: Type, sizes: &[i64]) -> Option<Strides> {
    let mut layout = ty.strides()?;
    layout.offset = if layout.offset == DYNAMIC { 0 } else { layout.offset };
    for dim in (0..sizes.len()).rev() {
        if layout.strides[dim] == DYNAMIC {
            layout.strides[dim] =
                layout.strides.get(dim + 1).map_or(Some(1), |it| it.checked_mul(sizes[dim + 1]))?;
        }
    }
    Some(layout)
}

fn position(layout: &Strides, point: &[i64]) -> Option<usize> {
    let step =
        |sum: i64, (index, &stride): (&i64, &i64)| sum.checked_add(index.checked_mul(stride)?);
    point.iter().zip(&layout.strides).try_fold(layout.offset, step)?.try_into().ok()
}

/// How many elements a buffer needs for this layout, unless it runs backwards.
fn span(layout: &Strides, sizes: &[i64]) -> Option<usize> {
    if sizes.contains(&0) {
        return Some(0);
    }
    if layout.offset < 0 || layout.strides.iter().any(|&stride| stride < 0) {
        return None;
    }
    Some(position(layout, &Indices::from_iter(sizes.iter().map(|size| size - 1)))? + 1)
}

fn descriptor(handle: Handle, address: usize, layout: &Strides, sizes: &[i64]) -> Vec<Slot> {
    let numbers =
        [&layout.offset].into_iter().chain(sizes).chain(&layout.strides).map(|&it| it as Slot);
    [handle.into(), address as Slot].into_iter().chain(numbers).collect()
}

/// `None` if the argument is no value of the type.
fn pass(
    arg: &Given<'_>,
    ty: Type,
    heap: &mut Heap,
    handles: &mut Vec<Handle>,
) -> Result<Option<Vec<Slot>>, String> {
    let dense = match arg {
        Given::Number(number) => {
            let fits = match number {
                Scalar::Int(int) => ty.int_width() == Some(int.width()),
                Scalar::Float(float) => ty.float_format() == Some(float.format()),
                Scalar::Poison => false,
            };
            return Ok(fits.then(|| vec![to_slot(number)]));
        }
        Given::Slice(element, slice) => {
            let Some((layout, sizes)) = slice_shape(*element, slice, ty) else { return Ok(None) };
            let handle = heap.lend(slice.address, slice.size as u64);
            handles.push(handle);
            return Ok(Some(descriptor(handle, slice.address, &layout, &sizes)));
        }
        Given::Constant(constant) => constant.as_dense(),
    };
    let suits = |it: &Dense| {
        ty.is_shaped()
            && is_alike(it.ty().element(), ty.element())
            && it.ty().has_compatible_shape(ty)
    };
    let Some(dense) = dense.filter(suits) else { return Ok(None) };
    if ty.is_vector() {
        return Ok((0..ty.lane_count())
            .map(|lane| dense.get(lane).as_ref().map(to_slot))
            .collect());
    }
    let sizes = dense.ty().dims();
    let size = byte_size(ty.element());
    let Some((span, layout)) = lay_out(ty, sizes).and_then(|it| Some((span(&it, sizes)?, it)))
    else {
        return Ok(None);
    };
    let (handle, buffer) =
        heap.allocate((span as u64).saturating_mul(size as u64), 64, BufferKind::Heap)?;
    handles.push(handle);
    for (index, point) in points(sizes).enumerate() {
        if let Some((position, number)) = position(&layout, &point).zip(dense.get(index)) {
            buffer.write(position * size, &storage_bytes(ty.element(), &number));
        }
    }
    Ok(Some(descriptor(handle, buffer.address(), &layout, sizes)))
}

fn slice_shape(element: Type, slice: &Borrowed<'_>, ty: Type) -> Option<(Strides, Indices)> {
    if !ty.is_memref() || !is_alike(element, ty.element()) {
        return None;
    }
    let mut sizes = Indices::from_slice(ty.shape()?);
    let count = slice.size / byte_size(element);
    let fixed = sizes.iter().copied().filter(|&it| it != DYNAMIC).try_fold(1, i64::checked_mul)?;
    if let Some(open) = sizes.iter_mut().find(|size| **size == DYNAMIC) {
        *open = (count as i64).checked_div(fixed).unwrap_or(0);
    }
    let layout = lay_out(ty, &sizes)?;
    (!sizes.contains(&DYNAMIC) && span(&layout, &sizes)? == count).then_some((layout, sizes))
}

type Read<'a> = dyn Fn(Handle, usize, usize) -> Option<Vec<u8>> + 'a;

fn receive(ty: Type, slots: &[Slot], read: &Read<'_>, limit: usize) -> RunValue {
    let lane = |&slot: &Slot| RunValue::Lane(ty.lane(), from_slot(ty.lane(), slot));
    let Some(shape) = ty.shape() else { return lane(&slots[0]) };
    if ty.is_vector() {
        return RunValue::Array(shape.into(), slots.iter().map(lane).collect());
    }
    let words = Vec::from_iter(slots.iter().map(|&slot| slot as i64));
    let handle = words[0] as Handle;
    let base = words[1] as usize;
    let (sizes, strides) = words[3..].split_at(shape.len());
    let layout = Strides { offset: words[2], strides: strides.into() };
    let element = ty.element();
    let count = slot_count(ty.element());
    let at = |point: Indices| {
        let address =
            base.checked_add(position(&layout, &point)?.checked_mul(byte_size(element))?)?;
        let bytes = read(handle, address, byte_size(element))?;
        let slot = |index: usize| {
            let start = if element.is_memref() { 8 * index } else { element.lane_offset(index) };
            let own = bytes[start..][..lane_bytes(element)].iter().rev();
            own.fold(0, |slot, &byte| slot << 8 | Slot::from(byte))
        };
        Some(receive(element, &Vec::from_iter((0..count).map(slot)), read, limit))
    };
    let elements = Vec::from_iter(points(sizes).map_while(at).take(limit / count));
    if elements.is_empty() && !sizes.contains(&0) {
        RunValue::Lane(ty, Scalar::Poison)
    } else {
        RunValue::Array(sizes.into(), elements)
    }
}
