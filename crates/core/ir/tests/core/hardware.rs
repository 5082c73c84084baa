//! A dialect in the style of hardware IR: modules with named ports, graphs, instances and aggregates.

use xopt_ir::prelude::*;

use crate::{assert_says, fault, find, parse, round_trip};

dialect!(name = "chip");

/// `name: type`
#[attribute(name = "chip.field", format = "`` custom<Word>($name) `` `:` $holds")]
struct Field {
    name: Ident,
    holds: Type,
}

#[typedef(name = "chip.struct", format = "`<` $fields `>`")]
struct Struct {
    fields: Vec<Field>,
}

#[typedef(name = "chip.array", format = "`<` $size `` `x` `` $element `>`")]
struct Array {
    size: Dimension,
    element: Type,
}

/// An integer whose width is a parameter of its module.
#[typedef(name = "chip.int")]
struct Parametric {
    width: Ident,
}

/// A name with no quotes.
struct Word;

impl Word {
    fn parse(p: &mut Parser) -> Result<Ident> {
        if p.at_string() { p.string() } else { p.keyword().map(Ident::new) }
    }

    fn print(p: &mut Printer, name: Ident) {
        p.keyword_or_string(name);
    }
}

#[op(
    name = "chip.module",
    traits(Isolated, Symbol, GraphRegions),
    terminator = Drive,
    parse = parse_module,
    print = print_module,
    argument_name = |op: Module, ir: &Ir, port| {
        let index = ir.args(op.body(ir)).iter().position(|&it| it == port)?;
        Some(op.inputs(ir).get(index)?.to_string())
    }
)]
struct Module {
    sym_name: SymbolName,
    inputs: Vec<Ident>,
    outputs: Vec<Field>,
    body: Body,
}

fn parse_module(p: &mut Parser, op: &mut OpState) -> Result {
    op.attr("sym_name", Attr::string(p.symbol()?));
    let (mut names, mut ports, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
    p.list("(", ")", |p| {
        if p.eat("out") {
            outputs.push(p.property::<Field>()?);
            return Ok(());
        }
        p.expect("in")?;
        let name = p.new_value()?;
        names.push(Ident::new(p.name_of(name)));
        ports.push(Argument::new(name, p.colon_type()?));
        Ok(())
    })?;
    op.attr("inputs", Vec::<Ident>::to_attr(names)).attr("outputs", Vec::<Field>::to_attr(outputs));
    p.attr_dict_with_keyword(op)?;
    p.region(op, &ports)
}

fn print_module(op: Module, ir: &Ir, p: &mut Printer) {
    let ports = ir.args(op.body(ir));
    let outputs = op.outputs(ir);
    p.text(" ").symbol(op.sym_name(ir)).text("(");
    p.separated(ports, |p, &port| _ = p.text("in ").argument(port));
    p.text(if ports.is_empty() || outputs.is_empty() { "" } else { ", " });
    p.separated(outputs, |p, port| _ = p.text("out ").property::<Field>(port));
    p.text(")").attr_dict_with_keyword(op, &["sym_name", "inputs", "outputs"]);
    p.text(" ").region(ir.region(op, 0), Show::Body);
}

#[op(
    name = "chip.output",
    traits(ReturnLike),
    parents(Module),
    format = "attr-dict ($values^ `:` type($values))?"
)]
struct Drive {
    values: Operands<AnyType>,
}

/// `(a: %x: i1, b: %y: i8)`
struct Connections;

impl Connections {
    fn parse(p: &mut Parser) -> Result<(Vec<Ident>, ValueNames, Types)> {
        let connection = |p: &mut Parser| {
            let port = Word::parse(p)?;
            p.expect(":")?;
            Ok((port, p.value()?, p.colon_type()?))
        };
        Ok(p.list("(", ")", connection)?.into_iter().collect())
    }

    fn print(p: &mut Printer, ports: Vec<Ident>, values: &[Value], _: &[Type]) {
        p.text("(").separated(ports.into_iter().zip(values), |p, (port, &value)| {
            p.keyword_or_string(port).text(": ").value(value).text(": ").types_of(&[value]);
        });
        p.text(")");
    }
}

#[op(
    name = "chip.instance",
    format = "$label $module `` custom<Connections>($ports, $inputs, type($inputs))
        `->` $outputs attr-dict",
    infer = |op: Instance, ir: &Ir| Ok(op.outputs(ir).into_iter().map(Field::holds)),
    result_name = |op: Instance, ir: &Ir, index: usize| {
        Some(format!("{}.{}", op.label(ir), op.outputs(ir).get(index)?.name()))
    },
    verify = verify_instance
)]
struct Instance {
    label: Ident,
    module: SymbolRef,
    ports: Vec<Ident>,
    inputs: Operands<AnyType>,
    outputs: Vec<Field>,
    results: Outputs<AnyType>,
}

fn verify_instance(op: Instance, ir: &Ir) -> Result {
    let module = ir.lookup_symbol(op, op.module(ir)).and_then(|it| ir.cast::<Module>(it));
    let module = module.ok_or_else(|| ir.error(op, "refers to no module"))?;
    let fits = op.ports(ir) == module.inputs(ir) && op.outputs(ir) == module.outputs(ir);
    ensure!(ir, op, fits, "has other ports than its module");
    Ok(())
}

#[op(
    name = "chip.register",
    same_type(next, reset, result),
    format = "$next oilist(`clock` $clock | `reset` $reset) attr-dict `:` type($result)"
)]
struct Register {
    next: Operand<AnyType>,
    clock: Option<Operand<I1>>,
    reset: Option<Operand<AnyType>>,
    result: Output<AnyType>,
}

#[op(
    name = "chip.extract",
    traits(Pure),
    format = "$input `[` $field `]` attr-dict `:` type($input)",
    infer = |op: Extract, ir: &Ir| {
        let fields = Struct::at(ir, op.input(ir)).fields();
        let field = fields.into_iter().find(|it| it.name() == op.field(ir));
        field.map(Field::holds).ok_or_else(|| ir.error(op, "names no field"))
    }
)]
struct Extract {
    input: Operand<Struct>,
    field: Ident,
    result: Output<AnyType>,
}

#[op(
    name = "chip.get",
    traits(Pure),
    format = "$array `[` $index `]` attr-dict `:` type($array) `,` type($index)"
)]
struct Get {
    array: Operand<Array>,
    index: Operand<AnyInt>,
    #[ty(element_of(array))]
    result: Output<AnyType>,
}

fn element_of(ty: Type) -> Option<Type> {
    Array::of(ty).map(Array::element)
}

const DESIGN: &str = r#"chip.module @pick(in %bus: !chip.struct<valid: i1, "the data": !chip.array<4xi8>>, in %lane: i2, out byte: i8, out valid: i1) {
  %0 = chip.extract %bus["the data"] : !chip.struct<valid: i1, "the data": !chip.array<4xi8>>
  %1 = chip.get %0[%lane] : !chip.array<4xi8>, i2
  %2 = chip.extract %bus["valid"] : !chip.struct<valid: i1, "the data": !chip.array<4xi8>>
  chip.output %1, %2 : i8, i1
}
chip.module @delay(in %clock: i1, in %d: !chip.array<2x!chip.int<"W">>, out q: !chip.array<2x!chip.int<"W">>) attributes {chip.keep} {
  %0 = chip.register %d clock %clock : !chip.array<2x!chip.int<"W">>
  chip.output %0 : !chip.array<2x!chip.int<"W">>
}
chip.module @ring(in %clock: i1) {
  %first.q = chip.instance "first" @delay(clock: %clock: i1, d: %second.q: !chip.array<2x!chip.int<"W">>) -> [q: !chip.array<2x!chip.int<"W">>]
  %second.q = chip.instance "second" @delay(clock: %clock: i1, d: %first.q: !chip.array<2x!chip.int<"W">>) -> [q: !chip.array<2x!chip.int<"W">>]
}
chip.module @empty() {
}"#;

#[test]
fn a_design_reads_back() {
    assert_says(&round_trip(DESIGN), &["inputs = [\"bus\", \"lane\"]", "module = @delay"]);
}

#[test]
fn one_module_prints_alone_with_the_names_of_its_ports() {
    let ir = parse(DESIGN).unwrap();
    let text = ir.to_text(find(&ir, "chip.module"), &Default::default());
    assert_eq!(Vec::from_iter(text.lines()), Vec::from_iter(DESIGN.lines().take(6)));
}

#[test]
fn wrong_designs_are_refused() {
    assert_says(
        &fault(&DESIGN.replace("\"valid\"", "\"ready\"")),
        &["4:8: error", "names no field"],
    );
    assert_says(
        &fault(&DESIGN.replace("d: %first", "e: %first")),
        &["13:15: error", "other ports"],
    );
    assert_says(&fault(&DESIGN.replace("module @delay", "module @wait")), &["refers to no module"]);
}

#[test]
fn instances_follow_a_renamed_module() {
    let mut ir = parse(DESIGN).unwrap();
    let delay = ir.symbol_in(ir.root(), "delay".into()).unwrap();
    assert_eq!(ir.symbol_users(delay).len(), 2);
    ir.rename_symbol(delay, "wait".into()).unwrap();
    assert_eq!(ir.to_string(), parse(&DESIGN.replace("@delay", "@wait")).unwrap().to_string());
}
