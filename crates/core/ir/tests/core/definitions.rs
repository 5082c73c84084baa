//! A small dialect, defined as an outside crate would define it.

use xopt_ir::prelude::*;

use crate::{find, parse};

dialect!(name = "demo", constant = materialize, partial = true);

#[typedef(name = "demo.bits", verify = |it: Bits| if it.count() > 0 { Ok(()) } else { Err("needs a bit".into()) })]
struct Bits {
    count: i64,
    unit: Type,
}

#[attribute(name = "demo.label", format = "`<` $text `at` $place `>`")]
struct Label {
    text: Ident,
    place: i64,
}

#[attribute(name = "demo.mood", flags = ", ")]
enum Mood {
    Calm = 1,
    WideAwake = 2,
}

#[op(
    name = "demo.number",
    traits(Pure, ConstantLike),
    same_type(value, result),
    format = "$value attr-dict"
)]
struct Number {
    value: TypedAttr,
    result: Output<AnyType>,
}

fn materialize(ir: &mut Ir, value: Attr, _: Type) -> Option<Value> {
    Some(Number::build(ir, value).result(ir))
}

#[op(
    name = "demo.divide",
    traits(NoMemoryEffect, SameOperandsAndResultType),
    format = "$lhs `by` $rhs attr-dict `:` type($result)",
    eval = |a: &Int, b: &Int| a.checked_div(b, Sign::Signed, Quotient::Floor).ok_or(Undefined("no quotient"))
)]
struct Divide {
    lhs: Operand<IntLike>,
    rhs: Operand<IntLike>,
    result: Output<IntLike>,
}

#[fold]
fn divide_by_one(op: Divide, f: &Folder) -> Option<Fold> {
    (f.const_i64(op.rhs(f))? == 1).then(|| op.lhs(f).into())
}

#[fold(dialect = "demo")]
fn last_operand_if_marked(op: Op, f: &Folder) -> Option<Fold> {
    f.attr(op, "marked").and(f.operands(op).next_back()).map(Fold::from)
}

#[fold(dialect = "demo")]
fn count_constants(op: Op, ir: &Ir, operands: &[Attr]) -> Option<[Attr; 1]> {
    ir.attr(op, "counted").map(|_| [Attr::from_i64(Type::I32, operands.len() as i64)])
}

#[op(
    name = "demo.gather",
    format = "`[` $left `]` `[` $right `]` (`as` $label^)? (`feeling` `` $mood^)? attr-dict `:` type($result)"
)]
struct Gather {
    left: Operands<Index>,
    right: Operands<Index>,
    label: Option<Label>,
    mood: Defaulted<Flags<Mood>>,
    result: Output<Bits>,
}

trait Weighty {
    fn weight(&self, ir: &Ir) -> usize;
}

#[interface(ops(Gather, xopt_ir::UnrealizedCast))]
impl Weighty for _ {
    fn weight(&self, ir: &Ir) -> usize {
        ir.operands(*self).len()
    }
}

#[test]
fn a_built_op_prints_and_reads_back() {
    let mut ir = Ir::new();
    let index = Number::build(&mut ir, Attr::index(3)).result(&ir);
    let gather = Gather::build(&mut ir, &[index], &[], Bits::new(4, Type::I8).into());
    assert!(gather.mood(&ir).is_empty());
    gather.set_right(&mut ir, &[index, index]).set_label(&mut ir, Some(Label::new("x".into(), 2)));
    gather.set_mood(&mut ir, Flags::from(Mood::Calm) | Mood::WideAwake);
    let text = ir.to_string();
    let line = r#"%1 = demo.gather[%0] [%0, %0] as <"x" at 2> feeling<calm, wide_awake> : !demo.bits<4, i8>"#;
    assert!(text.contains(line), "{text}");
    assert_eq!(text.parse::<Ir>().unwrap().to_string(), text);
    assert_eq!(ir.interface::<dyn Weighty>(gather).unwrap().weight(&ir), 3);
    assert!(ir.interface::<dyn Weighty>(ir.root()).is_none());
}

#[test]
fn definitions_reject_what_they_do_not_describe() {
    for (text, fault) in [
        ("%0 = demo.gather[] [] : i32", "result #0 must be !demo.bits, but got 'i32'"),
        ("%0 = demo.gather[] [] : !demo.bits<0, i8>", "needs a bit"),
        ("%0 = demo.gather[] [] feeling<sad> : !demo.bits<1, i8>", "[calm, wide_awake]"),
        (r#"%0 = "demo.divide"(%0) : (i8) -> i8"#, "expected 2 operands, but found 1"),
        (r#"%0 = "demo.number"() : () -> i8"#, "requires attribute 'value'"),
    ] {
        let error = text.parse::<Ir>().err().unwrap().to_string();
        assert!(error.contains(fault), "{error}");
    }
}

#[test]
fn folds_ask_the_op_and_then_its_dialect() {
    let fold = |line: &str| {
        let text = format!(
            r#"%x = "t.x"() : () -> i32 %0 = demo.number 0 : i32 %1 = demo.number 1 : i32 %7 = demo.number -7 : i32 {line}"#
        );
        let ir = parse(&text).unwrap();
        let (fold, hook) = ir.fold(ir.walk(ir.root()).last().unwrap())?;
        let is_x = fold == ir.result(find(&ir, "t.x"), 0).into();
        let constant = (-9..9).find(|&value| fold == Attr::from_i64(Type::I32, value).into());
        Some((hook.rsplit("::").next().unwrap(), is_x, constant))
    };
    assert_eq!(fold("%r = demo.divide %1 by %7 : i32"), Some(("eval", false, Some(-1))));
    assert_eq!(fold("%r = demo.divide %7 by %0 : i32"), None);
    assert_eq!(
        fold("%r = demo.divide %x by %1 {marked} : i32"),
        Some(("divide_by_one", true, None))
    );
    assert_eq!(
        fold("%r = demo.divide %7 by %x {marked} : i32"),
        Some(("last_operand_if_marked", true, None))
    );
    assert_eq!(
        fold(r#"%r = "demo.unknown"(%0, %1) {counted} : (i32, i32) -> i32"#),
        Some(("count_constants", false, Some(2)))
    );
    assert_eq!(fold(r#"%r = "demo.unknown"(%0, %x) {counted} : (i32, i32) -> i32"#), None);
    assert_eq!(fold(r#"%r = "other.unknown"(%x) {marked} : (i32) -> i32"#), None);
}

#[test]
fn eval_folds_lane_by_lane() {
    let mut ir = Ir::new();
    let [a, b] = ["dense<[6, -7]> : vector<2xi8>", "dense<2> : vector<2xi8>"]
        .map(|it| Number::build(&mut ir, it.parse().unwrap()));
    let quotient = Divide::build(&mut ir, a, b);
    let folded = ir.fold_now(quotient)[0];
    assert_eq!(ir.constant(folded).unwrap().to_string(), "dense<[3, -4]> : vector<2xi8>");
}
