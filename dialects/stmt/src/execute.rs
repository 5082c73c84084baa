//! What the ops do when they run. `stmt.if` runs through `RegionFlow`.

use xopt_facts::{Class, Number, TermKind};
use xopt_interp::{Datum, Execute, Lifetime, Machine, MemRef, Stop};
use xopt_ir::Strides;
use xopt_ir::prelude::*;

use crate::vocabulary::{INTRINSIC, REINTERPRET, describe};
use crate::*;

fn number(ir: &Ir, m: &Machine, value: Value, lane: usize) -> Result<Number, Stop> {
    Number::of(&m.get(value).lane(lane)?, ir.ty(value)).ok_or_else(Stop::poison)
}

fn int(ir: &Ir, m: &Machine, value: Value, lane: usize) -> Result<i64, Stop> {
    Ok(number(ir, m, value, lane)?.to_int().clamp(i64::MIN.into(), i64::MAX.into()) as i64)
}

fn holds(ir: &Ir, m: &Machine, mask: Option<Value>, lane: usize) -> Result<bool, Stop> {
    mask.map_or(Ok(true), |mask| Ok(int(ir, m, mask, lane)? != 0))
}

/// One lane of a pure op, before it is fitted to its type.
fn compute(ir: &Ir, m: &Machine, op: Op, kind: TermKind, lane: usize) -> Result<Number, Stop> {
    let ty = ir.ty(ir.result(op, 0));
    let width = |index| ir.ty(ir.operand(op, index)).lane_count();
    let arg = |index, lane| number(ir, m, ir.operand(op, index), lane);
    let unknown = || Stop::unsupported("nothing defines what it does");
    let apply =
        |kind: TermKind, a, b| kind.evaluate(ir.ty(ir.operand(op, 0)), a, b).ok_or_else(unknown);
    match kind {
        TermKind::Cast => arg(0, lane),
        TermKind::Broadcast => arg(0, lane % width(0)),
        TermKind::Ramp => {
            let steps = Number::Int((lane / width(0)) as i128);
            let lane = lane % width(0);
            let steps = if ty.lane().is_float() { steps.fit(ty) } else { steps };
            apply(TermKind::Add, arg(0, lane)?, apply(TermKind::Mul, arg(1, lane)?, steps)?)
        }
        TermKind::Shuffle(indices) => {
            let mut source = 0;
            let mut lane = indices[lane] as usize;
            while lane >= width(source) {
                (source, lane) = (source + 1, lane - width(source));
            }
            arg(source, lane)
        }
        TermKind::Reduce(&by) => {
            let run = width(0) / ty.lane_count();
            (1..run)
                .try_fold(arg(0, lane * run)?, |sum, at| apply(by, sum, arg(0, lane * run + at)?))
        }
        TermKind::Apply(REINTERPRET, _) if width(0) == ty.lane_count() => {
            let bits = match m.get(ir.operand(op, 0)).lane(lane)? {
                Scalar::Float(float) => float.to_bits() as i128,
                _ => arg(0, lane)?.to_int(),
            };
            Ok(match ty.lane().float_format() {
                Some(format) => {
                    let bits = bits as u128 & ((1 << format.width()) - 1);
                    Number::Real(Float::from_bits(format, bits).to_f64())
                }
                None => Number::Int(bits).fit(ty),
            })
        }
        TermKind::Apply(INTRINSIC, name)
            if ir.operands(op).all(|it| intrinsics::is_lanewise(ir.ty(it), ty)) =>
        {
            let args = (0..ir.operands(op).len()).map(|index| arg(index, lane % width(index)));
            let args = args.collect::<Result<Vec<_>, _>>()?;
            intrinsics::evaluate(&name.to_string(), ty, &args).ok_or_else(unknown)
        }
        TermKind::Apply(..) => Err(unknown()),
        _ => apply(kind, arg(0, lane)?, arg(1, lane)?),
    }
}

#[interface(ops(
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Min,
    Max,
    Eq,
    Ne,
    Lt,
    Le,
    Cast,
    Reinterpret,
    Ramp,
    Broadcast,
    Shuffle,
    Reduce,
    Intrinsic
))]
impl Execute for _ {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let op = Op::from(*self);
        let result = self.result(ir);
        let kind = describe(ir, op).expect("it is an operator");
        let ty = ir.ty(result);
        for operand in ir.operands(op) {
            m.charge_lanes(ir.ty(operand))?;
        }
        let mut overflows = false;
        let (min, max) = Class::limits(ty);
        m.set_lanes(result, |m, lane| {
            let exact = compute(ir, m, op, kind, lane)?;
            let fits = (min..=max).contains(&exact.to_int());
            overflows |= match exact {
                Number::Real(real) => Class::of(ty).is_int() && (real.is_nan() || !fits),
                Number::Int(_) => Class::of(ty) == Class::Exact && kind != TermKind::Cast && !fits,
            };
            Ok(exact.to_scalar(ty))
        })?;
        if overflows {
            m.unspecified("a number overflows its type");
        }
        Ok(())
    }
}

/// Strings only matter to the outside, so each has a made-up address.
#[interface]
impl Execute for Text {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let mix = |hash: i64, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
        m.set(self.result(ir), Datum::index(self.text(ir).as_bytes().iter().fold(1, mix)))
    }
}

#[interface]
impl Execute for Undef {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        m.set(self.result(ir), Datum::POISON)
    }
}

#[interface]
impl Execute for Unreachable {
    fn execute(&self, _: &Ir, _: &mut Machine) -> Result<(), Stop> {
        Err(Stop::undefined("it is reached"))
    }
}

fn buffer(ir: &Ir, m: &Machine, value: Value) -> Result<std::rc::Rc<MemRef>, Stop> {
    if ir.ty(value).is_memref() {
        m.memref(value)
    } else {
        Err(Stop::unsupported("memory behind a handle"))
    }
}

/// The position of one lane's element. A realized array keeps the start of its box in the
/// arguments of its op.
fn position(ir: &Ir, m: &Machine, array: Value, at: &[Value], lane: usize) -> Result<i64, Stop> {
    let realize = match ir.definition(array) {
        Definition::Argument(block, _) => ir.cast::<Realize>(ir.block_owner(block)),
        _ => None,
    };
    let subscript = |(dim, &index): (usize, &Value)| {
        let start = realize.map_or(Ok(0), |it| int(ir, m, it.bounds(ir)[2 * dim], 0))?;
        Ok(int(ir, m, index, lane)?.saturating_sub(start))
    };
    let subscripts = at.iter().enumerate().map(subscript).collect::<Result<Vec<_>, Stop>>()?;
    buffer(ir, m, array)?.position(&subscripts)
}

fn check_alignment(ir: &Ir, m: &Machine, op: Op, index: Value) -> Result<(), Stop> {
    let Some(Alignment { modulus, remainder }) = alignment(ir, op) else { return Ok(()) };
    let distance = number(ir, m, index, 0)?.to_int() - i128::from(remainder);
    match distance.checked_rem(modulus.into()).unwrap_or(distance) {
        0 => Ok(()),
        _ => Err(Stop::undefined("its index is not aligned as it claims")),
    }
}

/// The elements that an op reads or writes, in the lanes where a mask holds.
struct Elements<'a> {
    array: Value,
    at: &'a [Value],
    mask: Option<Value>,
}

impl Elements<'_> {
    fn load(self, ir: &Ir, m: &mut Machine, result: Value) -> Result<(), Stop> {
        m.set_lanes(result, |m, lane| {
            if !holds(ir, m, self.mask, lane)? {
                return Ok(Number::Int(0).to_scalar(ir.ty(result)));
            }
            let memref = buffer(ir, m, self.array)?;
            m.memory().load(&memref, position(ir, m, self.array, self.at, lane)?)?.lane(0)
        })
    }

    fn store(self, ir: &Ir, m: &mut Machine, value: Value) -> Result<(), Stop> {
        let memref = buffer(ir, m, self.array)?;
        let is_undef = ir.defined_by::<Undef>(value).is_some();
        for lane in 0..m.charge_lanes(ir.ty(value))? {
            if !is_undef && holds(ir, m, self.mask, lane)? {
                let position = position(ir, m, self.array, self.at, lane)?;
                let element = m.get(value).lane(lane)?;
                m.memory_mut().store(&memref, position, &element.into())?;
            }
        }
        Ok(())
    }
}

#[interface]
impl Execute for Load {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        check_alignment(ir, m, (*self).into(), self.index(ir))?;
        let at = &[self.index(ir)];
        Elements { array: self.buffer(ir), at, mask: self.mask(ir) }.load(ir, m, self.result(ir))
    }
}

#[interface]
impl Execute for Store {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        check_alignment(ir, m, (*self).into(), self.index(ir))?;
        let at = &[self.index(ir)];
        Elements { array: self.buffer(ir), at, mask: self.mask(ir) }.store(ir, m, self.value(ir))
    }
}

#[interface]
impl Execute for Read {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let at = &self.indices(ir);
        Elements { array: self.array(ir), at, mask: None }.load(ir, m, self.result(ir))
    }
}

#[interface]
impl Execute for Provide {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let items = self.items(ir);
        let (at, values) = items.split_at(self.rank(ir) as usize);
        Elements { array: self.array(ir), at, mask: Some(self.mask(ir)) }.store(ir, m, values[0])
    }
}

/// New memory holds zeros and not poison, since `&&` and `select` may be exchanged.
fn allocate(m: &mut Machine, ty: Type, sizes: &[i64]) -> Result<MemRef, Stop> {
    let element = ty.element();
    let layout = Strides::row_major(sizes);
    let memref = m.memory_mut().allocate(element, sizes, &layout, Lifetime::Heap)?;
    m.charge(memref.element_count())?;
    let zero = Datum::from(Number::Int(0).to_scalar(element));
    for position in 0..memref.element_count() as i64 {
        m.memory_mut().store(&memref, position, &zero)?;
    }
    Ok(memref)
}

#[interface]
impl Execute for Allocate {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        if self.custom_new(ir).is_some() {
            return Err(Stop::unsupported("memory behind a handle"));
        }
        // What the last iteration of a loop allocated here has gone out of scope.
        if let Datum::MemRef(last) = m.get(self.result(ir)).clone() {
            _ = m.memory_mut().free(&last);
        }
        let count = int(ir, m, self.count(ir), 0)?.max(0) * int(ir, m, self.condition(ir), 0)?;
        let memref = allocate(m, ir.ty(self.result(ir)), &[count])?;
        m.set(self.result(ir), memref)
    }
}

#[interface]
impl Execute for Free {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let memref = buffer(ir, m, self.buffer(ir))?;
        m.memory_mut().free(&memref)
    }
}

#[interface]
impl Execute for Realize {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let body = self.body(ir);
        let is_wanted = int(ir, m, self.condition(ir), 0)?;
        let ty = ir.ty(ir.args(body)[0]);
        if !ty.is_memref() {
            return m.run(body, [Datum::POISON]).map(drop);
        }
        let size = |pair: &[Value]| Ok(int(ir, m, pair[1], 0)?.max(0) * is_wanted);
        let sizes = self.bounds(ir).chunks(2).map(size).collect::<Result<Vec<_>, Stop>>()?;
        let memref = allocate(m, ty, &sizes)?;
        m.run(body, [memref.clone().into()])?;
        m.memory_mut().free(&memref)
    }
}

#[interface]
impl Execute for Assert {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        if holds(ir, m, Some(self.condition(ir)), 0)? {
            return Ok(());
        }
        let error = m.run(self.message(ir), [])?[0].int(0);
        Err(Stop::aborted(error.map_or("error".into(), |code| format!("error {code}"))))
    }
}

#[interface]
impl Execute for For {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let min = int(ir, m, self.min(ir), 0)?;
        let extent = int(ir, m, self.extent(ir), 0)?;
        if min + extent - 1 > i32::MAX.into() {
            m.unspecified("a loop's variable overflows");
        }
        (min..min + extent)
            .try_for_each(|at| m.run(self.body(ir), [Int::new(32, at).into()]).map(drop))
    }
}

/// Bodies run in order, on one thread, so nothing has to be waited for.
#[interface(ops(Produce, Consume, HoistedStorage, Atomic, Fork, Acquire, Prefetch, Let))]
impl Execute for _ {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let mut bodies = ir.regions(*self).iter().filter_map(|&it| ir.entry_block(it));
        bodies.try_for_each(|body| m.run(body, []).map(drop))
    }
}
