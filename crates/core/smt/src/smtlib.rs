//! Writes a question for an outside solver.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use xopt_num::Sign;

use crate::terms::Node;
use crate::{Floats, Kind, Term, Terms};

/// A script in SMT-LIB's logic `QF_UFBV` that asks whether a condition can hold. Floats are spelled
/// out in bits, and conditions are bit vectors too.
pub fn smtlib(t: &Terms, condition: Term) -> String {
    let mut text = String::from("(set-logic QF_UFBV)\n");
    let mut written = FxHashSet::default();
    define(t, condition, &mut written, &mut FxHashSet::default(), &mut text);
    _ = writeln!(text, "(assert (= t{} #b1))\n(check-sat)\n(reset)", condition.index());
    text
}

fn sort(width: u32) -> String {
    format!("(_ BitVec {width})")
}

fn define(
    t: &Terms,
    root: Term,
    written: &mut FxHashSet<Term>,
    functions: &mut FxHashSet<u32>,
    text: &mut String,
) {
    for term in t.cone(&[root], |it| written.contains(&it)) {
        if written.contains(&term) {
            continue;
        }
        let node = t.node(term);
        let head = format!("t{} () {}", term.index(), sort(node.width));
        if let Kind::Apply(function) = node.kind
            && functions.insert(function)
        {
            let sorts = Vec::from_iter(node.args.iter().map(|&arg| sort(t.width(arg))));
            _ = writeln!(
                text,
                "(declare-fun f{function} ({}) {})",
                sorts.join(" "),
                sort(node.width)
            );
        }
        _ = match node.kind {
            Kind::Variable(_) => writeln!(text, "(declare-fun {head})"),
            Kind::Float(op, format) => {
                let expanded =
                    Floats::new(t, format).expect("it is supported").expand(op, &node.args);
                define(t, expanded, written, functions, text);
                writeln!(text, "(define-fun {head} t{})", expanded.index())
            }
            _ => writeln!(text, "(define-fun {head} {})", expression(t, &node)),
        };
        written.insert(term);
    }
}

fn expression(t: &Terms, node: &Node) -> String {
    let names = Vec::from_iter(node.args.iter().map(|arg| format!("t{}", arg.index())));
    let args = names.join(" ");
    let by_sign = |sign, signed, unsigned| if sign == Sign::Signed { signed } else { unsigned };
    let less = |sign| format!("({} {args})", by_sign(sign, "bvslt", "bvult"));
    let operator = match node.kind {
        Kind::Constant(ref value) => {
            return format!("(_ bv{} {})", value.to_bigint(Sign::Unsigned), node.width);
        }
        Kind::Eq => return format!("(ite (= {args}) #b1 #b0)"),
        Kind::Less(sign) => return format!("(ite {} #b1 #b0)", less(sign)),
        Kind::Min(sign) => return format!("(ite {} {args})", less(sign)),
        Kind::Max(sign) => return format!("(ite (not {}) {args})", less(sign)),
        Kind::Ite => return format!("(ite (= {} #b1) {} {})", names[0], names[1], names[2]),
        Kind::Apply(function) => &format!("f{function}"),
        Kind::Extract(low) => &format!("(_ extract {} {low})", low + node.width - 1),
        Kind::Extend(sign) => &format!(
            "(_ {}_extend {})",
            by_sign(sign, "sign", "zero"),
            node.width - t.width(node.args[0])
        ),
        Kind::Add => "bvadd",
        Kind::Sub => "bvsub",
        Kind::Mul => "bvmul",
        Kind::Div => "bvudiv",
        Kind::Rem => "bvurem",
        Kind::And => "bvand",
        Kind::Or => "bvor",
        Kind::Xor => "bvxor",
        Kind::Shl => "bvshl",
        Kind::Shr(sign) => by_sign(sign, "bvashr", "bvlshr"),
        Kind::Concat => "concat",
        Kind::Variable(_) | Kind::Float(..) => unreachable!("these are no expressions"),
    };
    format!("({operator} {args})")
}
