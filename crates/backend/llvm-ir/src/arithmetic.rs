//! Ops on numbers and on vectors of them.

use std::cmp::Ordering;

use xopt_arith::{CmpF, CmpI, FastMath, Overflow, TruncF};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_vector::{Extract, Insert, Shuffle};

use crate::function::Writer;
use crate::module::unsupported;
use crate::spell::{self, list};

#[rustfmt::skip]
const BINARY: &[(&str, &str)] = &[
    ("addi", "add"), ("subi", "sub"), ("muli", "mul"), ("divsi", "sdiv"), ("divui", "udiv"),
    ("remsi", "srem"), ("remui", "urem"), ("andi", "and"), ("ori", "or"), ("xori", "xor"),
    ("shli", "shl"), ("shrsi", "ashr"), ("shrui", "lshr"),
    ("addf", "fadd"), ("subf", "fsub"), ("mulf", "fmul"), ("divf", "fdiv"), ("remf", "frem"),
];

#[rustfmt::skip]
const CASTS: &[(&str, &str)] = &[
    ("extsi", "sext"), ("extui", "zext"), ("trunci", "trunc"), ("extf", "fpext"), ("truncf", "fptrunc"),
    ("sitofp", "sitofp"), ("uitofp", "uitofp"), ("fptosi", "fptosi"), ("fptoui", "fptoui"),
    ("bitcast", "bitcast"),
];

#[rustfmt::skip]
const RENAMED_INTRINSICS: &[(&str, &str)] = &[
    ("maxsi", "smax"), ("minsi", "smin"), ("maxui", "umax"), ("minui", "umin"),
    ("maximumf", "maximum"), ("minimumf", "minimum"), ("maxnumf", "maxnum"), ("minnumf", "minnum"),
    ("absf", "fabs"), ("absi", "abs"), ("powf", "pow"),
];

const INTRINSICS: &[&str] = &[
    "acos",
    "asin",
    "atan",
    "atan2",
    "ceil",
    "copysign",
    "cos",
    "cosh",
    "ctlz",
    "ctpop",
    "cttz",
    "exp",
    "exp2",
    "floor",
    "fma",
    "log",
    "log10",
    "log2",
    "round",
    "roundeven",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
];

/// Functions of the C library that LLVM has no intrinsic for.
const LIBRARY: &[&str] = &["acosh", "asinh", "atanh", "cbrt", "erf", "erfc", "expm1", "log1p"];

/// For an op, the functions of the C library that LLVM may call, beside one of the op's own name.
#[rustfmt::skip]
const HIDDEN_CALLS: &[(&str, &str)] = &[
    ("remf", "fmod"), ("powf", "pow"), ("maxnumf", "fmax"), ("minnumf", "fmin"),
    ("sin", "sincos"), ("cos", "sincos"),
];

/// Intrinsics on floats that need no library.
const INLINE: &[&str] = &["copysign", "sqrt"];

/// What else the optimizer may rewrite loops and calls to.
#[rustfmt::skip]
const SUBSTITUTES: &[&str] = &[
    "bcmp", "calloc", "exp10", "ldexp", "memcmp", "memcpy", "memmove", "memset", "putchar", "puts",
    "strlen", "wcslen",
];

/// The masks of `llvm.is.fpclass`.
const CLASSES: &[(&str, &str)] =
    &[("isnan", "3"), ("isinf", "516"), ("isfinite", "504"), ("isnormal", "264")];

fn find(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// The endings of the C library's names for each size of float.
const ENDINGS: [&str; 4] = ["f", "", "l", "f128"];

/// Whether LLVM may call a function of this name where the module does not.
pub(crate) fn is_library_name(name: &str) -> bool {
    ENDINGS.iter().filter_map(|ending| name.strip_suffix(ending)).any(|stem| {
        [INTRINSICS, LIBRARY, SUBSTITUTES].iter().any(|names| names.contains(&stem))
            || HIDDEN_CALLS.iter().any(|entry| entry.1 == stem)
    })
}

/// The promises that an op makes, each after a space.
fn flags(ir: &Ir, op: Op) -> String {
    use FastMath::*;
    let wraps =
        ir.attr(op, "overflowFlags").and_then(Flags::<Overflow>::from_attr).unwrap_or_default();
    let fast = ir.attr(op, "fastmath").and_then(Flags::<FastMath>::from_attr).unwrap_or_default();
    // An attribute of the same name may have been put on an op that has no such flag.
    let is_own = |name: &str| ir.discardable_attrs(op).iter().all(|it| it.0 != name);
    let wraps = [Overflow::Nuw, Overflow::Nsw]
        .into_iter()
        .filter(|&it| wraps.contains(it) && is_own("overflowFlags"));
    let fast = [Reassoc, Nnan, Ninf, Nsz, Arcp, Contract, Afn]
        .into_iter()
        .filter(|&it| fast.contains(it) && is_own("fastmath"));
    let exact = ir.attr(op, "isExact").filter(|_| is_own("isExact")).map(|_| "exact");
    let words = wraps.map(Enum::keyword).chain(fast.map(Enum::keyword)).chain(exact);
    words.map(|word| format!(" {word}")).collect()
}

impl Writer<'_, '_> {
    pub(crate) fn arithmetic(&mut self, op: Op) -> Result<String> {
        let ir = self.ir;
        let name = ir.name(op).as_str().split_once('.').map_or("", |it| it.1);
        let operands = Values::from_iter(ir.operands(op));
        let flags = flags(ir, op);
        let from = ir.ty(operands[0]);
        let to = ir.ty(ir.result(op, 0));
        let first = self.typed(operands[0]);
        let result = spell::ty(to);
        let pair = |w: &Self| format!("{first}, {}", w.name(operands[1]));
        let mut args = Vec::from_iter(operands.iter().map(|&it| self.arg(it)));
        self.reserve_hidden_calls(op, name, to.lane())?;
        let instruction = match name {
            _ if ir
                .cast::<TruncF>(op)
                .and_then(|it| it.rounding(ir))
                .is_some_and(|it| Rounding::from(it) != Rounding::NearestEven) =>
            {
                return Err(unsupported(ir, op, "it has a rounding mode"));
            }
            // LLVM leaves the least integer over -1 undefined. Any remainder by 1 is the same zero.
            "remsi" if ir.const_int(operands[1]).is_none_or(|it| it.is_all_ones()) => {
                let [minus_one, one] = [-1, 1]
                    .map(|it| spell::constant(Attr::from_i64(to, it), to).unwrap_or_default());
                let divisor = self.typed(operands[1]);
                let bits = spell::ty(to.with_element(Type::I1));
                if to.lane() == Type::I1 {
                    return Ok(spell::constant(Attr::from_i64(to, 0), to).unwrap_or_default());
                }
                let overflows = self.compute(format_args!("icmp eq {divisor}, {minus_one}"));
                let divisor = self
                    .compute(format_args!("select {bits} {overflows}, {result} {one}, {divisor}"));
                format!("srem {first}, {divisor}")
            }
            _ if let Some(binary) = find(BINARY, name) => format!("{binary}{flags} {}", pair(self)),
            _ if let Some(cast) = find(CASTS, name) => format!("{cast}{flags} {first} to {result}"),
            "index_cast" | "index_castui" => match from.lane().width().cmp(&to.lane().width()) {
                Ordering::Equal => return Ok(self.name(operands[0]).into()),
                Ordering::Greater => format!("trunc {first} to {result}"),
                Ordering::Less if name == "index_cast" => format!("sext {first} to {result}"),
                Ordering::Less => format!("zext {first} to {result}"),
            },
            "cmpi" => format!(
                "icmp {} {}",
                CmpI::from_op_unchecked(op).predicate(ir).keyword(),
                pair(self)
            ),
            "cmpf" => format!(
                "fcmp{flags} {} {}",
                CmpF::from_op_unchecked(op).predicate(ir).keyword(),
                pair(self)
            ),
            "negf" => format!("fneg{flags} {first}"),
            "select" => format!("select {}", list(operands.iter().map(|&it| self.typed(it)))),
            _ if let Some(mask) = find(CLASSES, name) => {
                args.push(("i32".into(), mask.into()));
                return self.call(
                    op,
                    "",
                    &result,
                    &format!("llvm.is.fpclass.{}", spell::suffix(from)),
                    &args,
                );
            }
            _ if LIBRARY.contains(&name) => return self.library_call(op, name, &flags),
            _ => {
                let intrinsic =
                    find(RENAMED_INTRINSICS, name).or(INTRINSICS.contains(&name).then_some(name));
                let intrinsic =
                    intrinsic.ok_or_else(|| unsupported(ir, op, "LLVM has no such operation"))?;
                // These are defined on zero and on the least integer.
                args.extend(
                    ["abs", "ctlz", "cttz"]
                        .contains(&intrinsic)
                        .then(|| ("i1".into(), "false".into())),
                );
                return self.call(
                    op,
                    &flags,
                    &result,
                    &format!("llvm.{intrinsic}.{}", spell::suffix(to)),
                    &args,
                );
            }
        };
        Ok(self.compute(instruction))
    }

    /// A target that has no instruction for an op calls the C library, by name.
    fn reserve_hidden_calls(&self, op: Op, name: &str, lane: Type) -> Result {
        let endings = match lane.width().filter(|_| lane.is_float()) {
            None => return Ok(()),
            Some(..=32) => &ENDINGS[..1],
            Some(64) => &ENDINGS[1..2],
            Some(_) => &ENDINGS[2..],
        };
        let own = Some(name).filter(|it| INTRINSICS.contains(it) && !INLINE.contains(it));
        for stem in own.into_iter().chain(find(HIDDEN_CALLS, name)) {
            endings
                .iter()
                .try_for_each(|end| self.appendix.reserve(op, &format!("{stem}{end}")))?;
        }
        Ok(())
    }

    fn library_call(&mut self, op: Op, name: &str, flags: &str) -> Result<String> {
        let operand = self.ir.operand(op, 0);
        let ty = self.ir.ty(operand);
        let whole = self.typed(operand);
        let lane = spell::ty(ty.lane());
        let (wide, name) = match ty.lane().width() {
            Some(..=32) => ("float", format!("{name}f")),
            Some(64) => ("double", name.into()),
            _ => return Err(unsupported(self.ir, op, "the C library takes no float that wide")),
        };
        let apply = |w: &mut Self, x: String| {
            let x = if lane == wide {
                x
            } else {
                w.compute(format_args!("fpext {lane} {x} to {wide}"))
            };
            let y = w.call(op, flags, wide, &name, &[(wide.into(), x)])?;
            Ok(if lane == wide {
                y
            } else {
                w.compute(format_args!("fptrunc {wide} {y} to {lane}"))
            })
        };
        let Some(&[lanes]) = ty.shape() else { return apply(self, self.name(operand).into()) };
        (0..lanes).try_fold("poison".into(), |done: String, index| {
            let x = self.compute(format_args!("extractelement {whole}, i64 {index}"));
            let y = apply(self, x)?;
            Ok(self.compute(format_args!(
                "insertelement {} {done}, {lane} {y}, i64 {index}",
                spell::ty(ty)
            )))
        })
    }

    pub(crate) fn vector(&mut self, op: Op) -> Result<String> {
        let ir = self.ir;
        let position =
            |w: &Self, constants, values: Values| match Mixed::join(constants, &values)[0] {
                Mixed::Constant(lane) => format!("i64 {lane}"),
                Mixed::Value(lane) => w.typed(lane),
            };
        let instruction = if let Some(op) = ir.cast::<Extract>(op) {
            let lane = position(self, op.static_position(ir), op.dynamic_position(ir));
            format!("extractelement {}, {lane}", self.typed(op.source(ir)))
        } else if let Some(op) = ir.cast::<Insert>(op) {
            let lane = position(self, op.static_position(ir), op.dynamic_position(ir));
            format!(
                "insertelement {}, {}, {lane}",
                self.typed(op.dest(ir)),
                self.typed(op.value(ir))
            )
        } else if let Some(op) = ir.cast::<xopt_vector::Broadcast>(op) {
            let ty = self.ty(op.result(ir));
            let lanes = lanes(ir, op.result(ir));
            let first = self.compute(format!(
                "insertelement {ty} poison, {}, i64 0",
                self.typed(op.source(ir))
            ));
            format!("shufflevector {ty} {first}, {ty} poison, <{lanes} x i32> zeroinitializer")
        } else if let Some(op) = ir.cast::<Shuffle>(op) {
            // LLVM wants two vectors of one length.
            let first = lanes(ir, op.v1(ir));
            let length = lanes(ir, op.v1(ir)).max(lanes(ir, op.v2(ir)));
            let [a, b] = [op.v1(ir), op.v2(ir)].map(|it| self.lengthened(it, length));
            let picks = op
                .mask(ir)
                .iter()
                .map(|&lane| if lane < first { lane } else { lane - first + length });
            format!("shufflevector {a}, {b}, {}", mask(picks))
        } else {
            return Err(unsupported(ir, op, "no lowering has replaced it"));
        };
        Ok(self.compute(instruction))
    }

    fn lengthened(&mut self, vector: Value, length: i64) -> String {
        let own = lanes(self.ir, vector);
        if own == length {
            return self.typed(vector);
        }
        let picks = mask((0..length).map(|lane| if lane < own { lane } else { -1 }));
        let longer = self.compute(format!(
            "shufflevector {}, {} poison, {picks}",
            self.typed(vector),
            self.ty(vector)
        ));
        format!("{} {longer}", spell::ty(Type::vector(&[length], self.ir.ty(vector).element())))
    }
}

fn lanes(ir: &Ir, vector: Value) -> i64 {
    ir.ty(vector).shape().map_or(1, |shape| shape[0])
}

fn mask(picks: impl Iterator<Item = i64>) -> String {
    let picks = Vec::from_iter(
        picks.map(|lane| if lane < 0 { "i32 poison".into() } else { format!("i32 {lane}") }),
    );
    format!("<{} x i32> <{}>", picks.len(), picks.join(", "))
}
