//! Each directive of an op's format, read and written.

use xopt_ir::prelude::*;

use crate::{assert_says, fault, find, parse, round_trip};

dialect!(name = "form");

/// What the ops under test use.
const VALUES: &str = r#"%0 = "t.def"() : () -> i32
%1 = "t.def"() : () -> f32
%2 = "t.def"() : () -> index
"#;

/// The text prints as it is written, and means what the phrases of its generic form say.
#[track_caller]
fn check(text: &str, generic: &[&str]) {
    assert_says(&round_trip(&format!("{VALUES}{text}")), generic);
}

#[track_caller]
fn refuse(text: &str, message: &str) {
    assert_says(&fault(&format!("{VALUES}{text}")), &[message]);
}

#[track_caller]
fn prints_as(text: &str, printed: &str) {
    assert_says(&parse(&format!("{VALUES}{text}")).unwrap().to_string(), &[printed]);
}

#[typedef(name = "form.cell", stripped)]
struct Cell {
    width: u32,
}

#[attribute(name = "form.tag")]
struct Tag {
    number: u32,
}

#[op(
    name = "form.qualified",
    format = "$short `and` qualified($long) attr-dict `:` type($a) `,` qualified(type($b))"
)]
struct Qualified {
    short: Tag,
    long: Tag,
    a: Output<Cell>,
    b: Output<Cell>,
}

#[test]
fn qualified_keeps_the_names_that_are_otherwise_stripped() {
    let usual = "%3:2 = form.qualified <1> and #form.tag<2> : <8>, !form.cell<16>";
    check(usual, &["long = #form.tag<2>, short = #form.tag<1>", "(!form.cell<8>, !form.cell<16>)"]);
    prints_as("%3:2 = form.qualified #form.tag<1> and <2> : !form.cell<8>, <16>", usual);
    refuse("form.qualified <1> and <2> : i32, <16>", "result #0 must be !form.cell");
}

#[op(name = "form.lists", format = "operands attr-dict `:` type(operands) `->` type(results)")]
struct Lists {
    first: Operand<AnyType>,
    rest: Operands<AnyType>,
    some: Outputs<AnyType>,
    last: Output<AnyType>,
}

#[op(name = "form.signature", format = "operands attr-dict `:` functional-type(operands, results)")]
struct Signature {
    left: Operands<AnyType>,
    right: Operands<AnyType>,
    results: Outputs<AnyType>,
}

#[test]
fn operands_and_results_are_shared_out_among_their_fields() {
    let text = "%3:2 = form.lists %0, %1, %2 : i32, f32, index -> i1, i8";
    check(text, &["\"form.lists\"(%0, %1, %2) : (i32, f32, index) -> (i1, i8)"]);
    check("%3 = form.lists %0 : i32 -> i1", &["(%0) : (i32) -> i1"]);
    refuse("form.lists %0, %1 : i32 -> i1", "cannot take 1 types here");
    refuse("form.lists : i32 -> i1", "error");

    let text = "form.signature %0, %1, %2 {operandSegmentSizes = array<i32: 1, 2>} : (i32, f32, index) -> ()";
    check(text, &["<{operandSegmentSizes = array<i32: 1, 2>}>"]);
    refuse(&text.replace("1, 2>", "1, 1>"), "cannot take 3 operands here");
}

#[op(name = "form.regions", traits(NoTerminator), format = "regions attr-dict")]
struct AllRegions {
    first: Region,
    rest: Regions,
}

#[op(name = "form.jump", traits(Terminator), format = "successors attr-dict")]
struct Jump {
    first: Successor,
    rest: Successors,
}

#[op(name = "form.fork", traits(Terminator), format = "`[` $rest `]` `else` $first attr-dict")]
struct Fork {
    first: Successor,
    rest: Successors,
}

#[op(
    name = "form.swapped",
    traits(NoTerminator),
    format = "$second (`after` $first^)? attr-dict-with-keyword"
)]
struct Swapped {
    first: Region,
    second: Region,
}

#[test]
fn regions_and_successors_come_as_lists_or_in_any_order() {
    let (a, b) = ("{\n  \"t.a\"() : () -> ()\n}", "{\n  \"t.b\"() : () -> ()\n}");
    check(&format!("form.regions {a}, {b} {{t.note}}"), &[&format!("({a}, {b}) {{t.note}}")]);
    check(&format!("form.swapped {b} after {a} attributes {{t.note}}"), &[&format!("({a}, {b})")]);
    check(&format!("form.swapped {b}"), &[&format!("({{\n}}, {b})")]);

    let text = r#""t.graph"() ({
  form.jump ^bb1, ^bb2
^bb1:  // 2 preds: ^bb0, ^bb2
  form.fork[] else ^bb2
^bb2:  // 3 preds: ^bb0, ^bb1, ^bb2
  form.fork[^bb1] else ^bb2
}) : () -> ()"#;
    check(text, &["\"form.jump\"()[^bb1, ^bb2]", "\"form.fork\"()[^bb2, ^bb1]"]);
}

#[op(
    name = "form.clauses",
    format = "oilist(`when` $when | `over` `(` $over `:` type($over) `)` | `eager` $eager | `rank` $rank)
        attr-dict"
)]
struct Clauses {
    when: Option<Operand<Index>>,
    over: Operands<AnyType>,
    eager: Flag,
    rank: Option<i64>,
}

#[test]
fn clauses_come_in_any_order_and_once() {
    let usual = "form.clauses when %2 over(%0, %1 : i32, f32) eager rank 3";
    check(
        usual,
        &["(%2, %0, %1) <{eager, operandSegmentSizes = array<i32: 1, 2>, rank = 3 : i64}>"],
    );
    check("form.clauses", &["<{operandSegmentSizes = array<i32: 0, 0>}>"]);
    check("form.clauses eager", &["<{eager, "]);
    prints_as("form.clauses rank 3 eager over(%0, %1 : i32, f32) when %2", usual);
    refuse("form.clauses eager rank 1 eager", "`eager` clause can appear at most once");
}

#[op(name = "form.props", format = "$shown prop-dict attr-dict")]
struct Props {
    shown: i64,
    hidden: Option<i64>,
}

#[test]
fn prop_dict_holds_the_inherent_attributes_that_are_not_shown() {
    check(
        "form.props 1 <{hidden = 2 : i64}> {t.note}",
        &["<{hidden = 2 : i64, shown = 1 : i64}> {t.note}"],
    );
    refuse("form.props 1 <{shown = 2}>", "has both 1 : i64 and 2 : i64 for 'shown'");
    refuse("form.props 1 <{hiden = 2}>", "did you mean 'hidden'");
}

#[op(
    name = "form.either",
    format = "(`by` $step^):(`once`)? (`cold`):(`hot` $is_hot^)? `\\n` `` `end` attr-dict"
)]
struct Either {
    step: Option<Operand<Index>>,
    is_hot: Flag,
}

#[test]
fn a_group_has_an_else_and_its_anchor_in_either_branch() {
    check("form.either by %2 cold\nend", &["\"form.either\"(%2) : "]);
    check("form.either once hot\nend", &["\"form.either\"() <{is_hot}>"]);
    refuse("form.either cold end", "expected 'once'");
}

/// `[a = %x, b = %y]`
struct Named;

impl Named {
    fn parse(p: &mut Parser, open: &str, close: &str) -> Result<(Vec<Ident>, ValueNames)> {
        let entry = |p: &mut Parser| {
            let name = Ident::new(p.keyword()?);
            p.expect("=")?;
            Ok((name, p.value()?))
        };
        Ok(p.list(open, close, entry)?.into_iter().unzip())
    }

    fn print(p: &mut Printer, names: Vec<Ident>, values: &[Value], open: &str, close: &str) {
        let entries = names.into_iter().zip(values);
        p.text(open).separated(entries, |p, (name, &it)| _ = p.display(name).text(" = ").value(it));
        p.text(close);
    }
}

/// One type for each value that has been read, written once.
struct Repeated;

impl Repeated {
    fn parse(p: &mut Parser, values: &[ValueName]) -> Result<Vec<Type>> {
        Ok(vec![p.ty()?; values.len()])
    }

    fn print(p: &mut Printer, _: &[Value], types: &[Type]) {
        p.ty(types.first().copied().unwrap_or(Type::NONE));
    }
}

#[op(
    name = "form.record",
    format = r#"custom<Named>($names, $values, "OPEN", CLOSE) attr-dict
        `:` custom<Repeated>(ref($values), type($values))"#
)]
struct Record {
    names: Vec<Ident>,
    values: Operands<AnyType>,
}

const OPEN: &str = "[";
const CLOSE: &str = "]";

#[test]
fn a_custom_directive_binds_fields_and_is_told_earlier_ones() {
    let generic = r#"(%0, %0) <{names = ["a", "b"]}> : (i32, i32) -> ()"#;
    check("form.record [a = %0, b = %0] : i32", &[generic]);
    check("form.record [] : none", &["() <{names = []}>"]);
    refuse("form.record [a %0] : i32", "4:15: error: expected '='");
}

/// `+3`, or nothing.
struct Offset;

impl Offset {
    fn parse(p: &mut Parser) -> Result<Option<i64>> {
        if p.eat("+") { p.integer().map(Some) } else { Ok(None) }
    }

    fn print(p: &mut Printer, offset: Option<i64>) {
        p.text("+").integer(offset.unwrap_or(0));
    }
}

/// A region whose argument has a type that has been read: `%x { ... }`.
struct Lambda;

impl Lambda {
    fn parse(p: &mut Parser, op: &mut OpState, ty: Type) -> Result {
        let argument = p.argument_of(ty)?;
        p.region(op, &[argument])
    }

    fn print(p: &mut Printer, _: Type, body: Region) {
        let ir = p.ir();
        let argument = ir.args(ir.entry_block(body).unwrap())[0];
        p.value(argument).text(" ").region(body, Show::Body);
    }
}

/// `with {...}`
struct With;

impl With {
    fn parse(p: &mut Parser, op: &mut OpState) -> Result {
        p.expect("with")?;
        p.attr_dict(op)
    }

    fn print(p: &mut Printer, op: Op) {
        p.text("with").attr_dict(op, &["offset"]);
    }
}

#[op(
    name = "form.map",
    traits(Isolated, NoTerminator),
    format = "$input (custom<Offset>($offset)^ `items`)? `:` type($input)
        custom<Lambda>(ref(type($input)), $body) custom<With>(attr-dict)",
    argument_name = |_: Map, _, _| Some("item".into())
)]
struct Map {
    input: Operand<AnyType>,
    offset: Option<i64>,
    body: Region,
}

#[test]
fn a_custom_directive_anchors_a_group_and_reads_regions_and_dictionaries() {
    let body = "%item {\n  \"t.use\"(%item) : (f32) -> ()\n}";
    let generic = ["<{offset = 3 : i64}>", "^bb0(%arg0: f32):", "{t.note}"];
    check(&format!("form.map %1 +3 items : f32 {body} with {{t.note}}"), &generic);
    check(&format!("form.map %1 : f32 {body} with"), &["\"form.map\"(%1) ({"]);
}

#[op(name = "form.slice", format = "`` custom<DynamicIndexList>($values, $constants) attr-dict")]
struct Slice {
    values: Operands<Index>,
    constants: I64Array,
}

#[test]
fn an_index_list_mixes_values_and_constants() {
    check("form.slice[4, %2]", &["(%2) <{constants = array<i64: 4, -9223372036854775808>}>"]);
}

#[op(
    name = "form.split",
    result_segments,
    format = "attr-dict (`left` type($left)^)? (`right` type($right)^)?"
)]
struct Split {
    left: Outputs<AnyType>,
    right: Outputs<AnyType>,
}

#[op(name = "form.pairs", equal_operand_groups, format = "$keys `to` $values attr-dict")]
struct Pairs {
    keys: Operands<Index>,
    values: Operands<I32>,
}

#[test]
fn results_are_grouped_by_their_segments() {
    check("%3:3 = form.split left i1 right i8, i16", &["resultSegmentSizes = array<i32: 1, 2>"]);
    check("%3 = form.split right i8", &["resultSegmentSizes = array<i32: 0, 1>"]);
    refuse(
        r#""form.split"() <{resultSegmentSizes = array<i32: 1, 1>}> : () -> i1"#,
        "resultSegmentSizes",
    );
    let mut ir = Ir::new();
    let split = Split::build(&mut ir, &[Type::I1, Type::I16], &[Type::I32]);
    assert_eq!(ir.types_of(&split.left(&ir))[..], [Type::I1, Type::I16]);
    assert_eq!(ir.types_of(&split.right(&ir))[..], [Type::I32]);
    ir.verify().unwrap();
}

#[test]
fn operand_groups_of_one_size_need_no_segments() {
    check("form.pairs %2, %2 to %0, %0", &["(%2, %2, %0, %0) : "]);
    refuse("form.pairs %2, %2 to %0", "error");
    refuse("form.pairs %2, %2, %2 to %0", "error");
}

#[op(
    name = "form.concat",
    format = "$parts attr-dict `:` type($parts)",
    infer = |op: Concat, ir: &Ir| {
        let width: u32 = ir.operand_types(op).iter().filter_map(|ty| ty.width()).sum();
        ensure!(ir, op, width > 0, "needs some bits");
        Ok(Type::int(width))
    }
)]
struct Concat {
    parts: Operands<AnyInt>,
    result: Output<AnyInt>,
}

#[test]
fn result_types_are_inferred_when_reading_building_and_verifying() {
    check("%3 = form.concat %0, %0 : i32, i32", &["(i32, i32) -> i64"]);
    refuse("form.concat %1 : f32", "operand #0 must be");
    refuse(r#""form.concat"(%0) : (i32) -> i8"#, "inferred type(s) 'i32' are incompatible");

    let mut ir = parse(VALUES).unwrap();
    let def = find(&ir, "t.def");
    let word = ir.result(def, 0);
    ir.set_cursor(Point::After(def));
    let concat = Concat::build(&mut ir, &[word; 3]);
    assert_eq!(ir.ty(concat.result(&ir)), Type::int(96));
    let before = ir.to_string();
    assert_says(&Concat::try_build(&mut ir, &[]).unwrap_err().to_string(), &["needs some bits"]);
    assert_eq!(ir.to_string(), before);
}
