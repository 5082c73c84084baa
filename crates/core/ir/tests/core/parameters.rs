//! The parameters of types and attributes: their formats, aliases, recursion and interfaces.

use xopt_ir::prelude::*;

use crate::{assert_says, fault, find, parse, round_trip};

dialect!(name = "par");

fn holding(text: &str) -> String {
    format!("\"t.op\"() {{it = {text}}} : () -> ()")
}

/// What the text means. It must print as it is written.
#[track_caller]
fn read(text: &str) -> Attr {
    round_trip(&holding(text));
    meaning(text)
}

#[track_caller]
fn meaning(text: &str) -> Attr {
    let ir = parse(&holding(text)).unwrap();
    ir.attr(find(&ir, "t.op"), "it").unwrap()
}

fn of_type(ty: impl Into<Type>) -> Attr {
    ty.into().into()
}

#[track_caller]
fn refuse(text: &str, message: &str) {
    assert_says(&fault(&holding(text)), &[message]);
}

#[attribute(name = "par.layout")]
struct Layout {
    size: u32,
    name: Option<Ident>,
    #[default(8)]
    align: Defaulted<u32>,
}

#[test]
fn a_struct_takes_its_keys_in_any_order_and_leaves_out_defaults() {
    let full = read(r#"#par.layout<size = 4, name = "x", align = 2>"#);
    assert_eq!(full, Layout::new(4, Some("x".into()), 2).into());
    assert_eq!(meaning(r#"#par.layout<align = 2, name = "x", size = 4>"#), full);
    assert_eq!(read("#par.layout<size = 4>"), Layout::new(4, None, 8).into());
    assert_eq!(meaning("#par.layout<size = 4, align = 8>"), read("#par.layout<size = 4>"));
    refuse("#par.layout<align = 2>", "missing required parameter: size");
    refuse("#par.layout<size = 1, size = 2>", "duplicate or unknown struct parameter name: size");
    refuse("#par.layout<size = 1,>", "expected '>'");
}

#[typedef(name = "par.range", format = "`<` params `>`")]
struct Range {
    start: i64,
    end: Option<i64>,
}

#[test]
fn params_come_in_order() {
    assert_eq!(read("!par.range<1, 5>"), of_type(Range::new(1, Some(5))));
    assert_eq!(read("!par.range<-1>"), of_type(Range::new(-1, None)));
}

#[typedef(name = "par.ptr", format = "(`<` $to^ (`,` `volatile` $is_volatile^)? `>`)?")]
struct Pointer {
    to: Option<Type>,
    is_volatile: Flag,
}

#[attribute(name = "par.limit", format = "`<` (`at` $most^):(`none`)? `>`")]
struct Limit {
    most: Option<u32>,
}

#[test]
fn groups_nest_and_have_an_else() {
    assert_eq!(read("!par.ptr"), of_type(Pointer::new(None, false)));
    assert_eq!(read("!par.ptr<i32>"), of_type(Pointer::new(Some(Type::I32), false)));
    assert_eq!(read("!par.ptr<i32, volatile>"), of_type(Pointer::new(Some(Type::I32), true)));
    assert_eq!(read("#par.limit<at 3>"), Limit::new(Some(3)).into());
    assert_eq!(read("#par.limit<none>"), Limit::new(None).into());
}

#[typedef(name = "par.tuple")]
struct Tuple {
    items: Vec<Type>,
}

#[typedef(name = "par.map")]
struct Map {
    keys: Vec<i64>,
    values: Vec<Type>,
}

#[typedef(name = "par.grid", format = "`<` ($shape^ `` `x` ``)? $element `>`")]
struct Grid {
    shape: Dimensions,
    element: Type,
}

#[test]
fn lists_and_shapes() {
    assert_eq!(read("!par.tuple<>"), of_type(Tuple::new(vec![])));
    assert_eq!(read("!par.tuple<i1, f32>"), of_type(Tuple::new(vec![Type::I1, Type::F32])));
    assert_eq!(read("!par.map<[1, 2], [i1]>"), of_type(Map::new(vec![1, 2], vec![Type::I1])));
    assert_eq!(read("!par.map<[], []>"), of_type(Map::new(vec![], vec![])));
    assert_eq!(read("!par.grid<4x?x0xf32>"), of_type(Grid::new(&[4, DYNAMIC, 0], Type::F32)));
    assert_eq!(read("!par.grid<f32>"), of_type(Grid::new(&[], Type::F32)));
    assert_eq!(meaning("!par.grid<2 x 3 x i1>"), read("!par.grid<2x3xi1>"));
    refuse("!par.tuple<i1, 3>", "expected '>'");
    refuse("!par.grid<4f32>", "expected 'x'");
}

/// A number of steps past one that has been read: `+3`.
struct Beyond;

impl Beyond {
    fn parse(p: &mut Parser, start: u32) -> Result<i64> {
        p.expect("+")?;
        Ok(p.integer()?.wrapping_add(start.into()))
    }

    fn print(p: &mut Printer, start: u32, end: i64) {
        p.text("+").integer(end.wrapping_sub(start.into()));
    }
}

#[attribute(
    name = "par.span",
    format = "`<` $start custom<Beyond>(ref($start), $end) `,` $short `,` qualified($long) `>`"
)]
struct Span {
    start: u32,
    end: i64,
    short: Limit,
    long: Limit,
}

#[attribute(name = "par.version", format = "$number")]
struct Version {
    number: u32,
}

#[test]
fn custom_ref_and_qualified() {
    let span = Span::new(4, 7, Limit::new(None), Limit::new(Some(1)));
    assert_eq!(read("#par.span<4 +3, <none>, #par.limit<at 1>>"), span.into());
    assert_eq!(read("#par<version 2>"), Version::new(2).into());
}

#[typedef(name = "par.unit", alias = |it: Unit| it.is_short().then(|| it.name().to_string()))]
struct Unit {
    name: Ident,
    size: i64,
    is_short: bool,
}

#[attribute(name = "par.scope", alias = |_| Some("scope"))]
struct Scope {
    inner: Vec<AnyAttr>,
}

#[test]
fn aliases_are_legal_distinct_and_defined_before_their_uses() {
    let text = r#""t.op"() {it = #par.scope<#par.scope<>>} : () -> (!par.unit<"2 m", 1, true>,
        !par.unit<"2 m", 2, true>, !par.unit<"s", 1, false>)"#;
    let printed = parse(text).unwrap().to_string();
    let phrases = [
        "!_2_m = !par.unit<\"2 m\", 1, true>\n!_2_m1 = ",
        "#scope = #par.scope<>\n#scope1 = #par.scope<#scope>\n",
        "{it = #scope1} : () -> (!_2_m, !_2_m1, !par.unit<\"s\", 1, false>)",
    ];
    assert_says(&printed, &phrases);
    assert_eq!(parse(&printed).unwrap().to_string(), printed);
}

#[typedef(name = "par.named", recursive, format = "`<` $name (`,` ` ` `(` $fields^ `)`)? `>`")]
struct Named {
    name: Ident,
    fields: Vec<Type>,
}

fn pointee(ty: Type) -> Named {
    Named::of(Pointer::of(ty).unwrap().to().unwrap()).unwrap()
}

#[test]
fn a_named_type_holds_itself() {
    let named = |text| Named::from_attr(read(text)).unwrap();
    let list = named(r#"!par.named<"list", (i32, !par.ptr<!par.named<"list">>)>"#);
    assert_eq!(pointee(list.fields()[1]), list);
    assert_eq!(Named::new(list.name(), list.fields()), list);

    let even = named(
        r#"!par.named<"even", (!par.ptr<!par.named<"odd", (!par.ptr<!par.named<"even">>)>>)>"#,
    );
    let odd = pointee(even.fields()[0]);
    assert_eq!(pointee(odd.fields()[0]), even);
    assert_eq!(
        odd,
        named(
            r#"!par.named<"odd", (!par.ptr<!par.named<"even", (!par.ptr<!par.named<"odd">>)>>)>"#
        )
    );

    refuse(r#"!par.named<"a", (!par.named<"a", (i1)>)>"#, "holds another type of its name");
}

trait Bytes {
    fn bytes(&self) -> Option<u32>;
}

#[interface]
impl Bytes for Type {
    fn bytes(&self) -> Option<u32> {
        Some(self.width()?.div_ceil(8))
    }
}

#[interface]
impl Bytes for Tuple {
    fn bytes(&self) -> Option<u32> {
        self.items().into_iter().map(|ty| ty.interface::<dyn Bytes>()?.bytes()).sum()
    }
}

#[interface]
impl Bytes for Layout {
    fn bytes(&self) -> Option<u32> {
        Some(self.size())
    }
}

#[test]
fn types_and_attributes_have_interfaces() {
    let bytes = |text| Type::from_attr(meaning(text))?.interface::<dyn Bytes>()?.bytes();
    assert_eq!(bytes("!par.tuple<i1, !par.tuple<f32, i64>>"), Some(13));
    assert_eq!(bytes("!par.tuple<!par.ptr>"), None);
    assert_eq!(bytes("!t.unknown"), None);
    assert_eq!(meaning("#par.layout<size = 4>").interface::<dyn Bytes>().unwrap().bytes(), Some(4));
    assert!(Attr::UNIT.interface::<dyn Bytes>().is_none());
}
