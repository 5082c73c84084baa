//! Rust for what a TableGen file leaves to C++. `.ci/run` builds and tests what `--from-tablegen` writes.

use xopt::ir::{Dialects, Effects, ParseOptions, Source};
use xopt::ods::{Argument, Loaded, Loader, Slot};
use xopt::prelude::*;

use crate::{assert_says, xopt};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/tablegen");

fn shop() -> Loader {
    let mut loader = Loader::new();
    loader.file(format!("{FOLDER}/shop.td")).include_dir(FOLDER);
    loader
}

fn operand_groups<'a>(arguments: &'a [Argument<'_>]) -> impl Iterator<Item = usize> + 'a {
    arguments.iter().filter_map(|argument| match argument {
        Argument::Binds(Slot::Operands(group)) => Some(*group),
        _ => None,
    })
}

fn filled() -> Loaded {
    let mut loader = shop();
    loader.predicate("isFragile", |ty| ty == Type::I8);
    loader.directive(
        "Layers",
        |reader, arguments| {
            for group in operand_groups(arguments) {
                reader.parser.expect("with")?;
                let name = reader.parser.value()?;
                reader.set_operands(group, &[name]);
            }
            Ok(())
        },
        |op, ir, p, arguments| {
            p.text("with ").value(ir.operand(op, 0));
            for group in operand_groups(arguments).skip(1) {
                p.text(" with ").value(ir.operand(op, group));
            }
        },
    );
    loader.verifier("shop.wrap", |op, ir| {
        ensure!(ir, op, ir.attr(op, "torn").is_none(), "is torn");
        Ok(())
    });
    loader.effects("shop.wrap", |_, _| Effects::new());
    loader.inference("shop.open", |_, _| Ok(smallvec![Type::I8]));
    loader.pattern("shop.open", |op, ir| {
        let wrap = ir.defining_op(ir.operand(op, 0))?;
        Some(ir.replace_op(op, ir.operand(wrap, 0)))
    });
    loader.fold("shop.discount", |op, f| {
        let is_free = f.attr(op, "offer")?.param(0).as_i64() == Some(0);
        is_free.then(|| f.operand(op, 0).into())
    });
    loader.parser("shop.haggle", |p, _| p.expect("hard"), |_, _, p| _ = p.text(" hard"));
    loader.load(&Dialects::linked()).unwrap()
}

fn read(loaded: &Loaded, text: &str) -> Result<Ir> {
    let mut options = ParseOptions::default();
    options.dialects = loaded.dialects.clone();
    let ir = Ir::parse(&Source::new("shop.mlir", text), &options)?;
    ir.verify().map(|()| ir)
}

const PROGRAM: &str =
    "func.func @f(%x: i8, %paper: f32, %price: !shop.price<i8>) -> (i8, !shop.price<i8>) {
  %box = shop.wrap with %x with %paper : i8, f32 -> !shop.box<1>
  %item = shop.open %box : !shop.box<1>
  %same = shop.discount %price by <percent = 0> : <i8>
  shop.haggle hard
  return %item, %same : i8, !shop.price<i8>
}";

#[test]
fn each_hook_runs_and_closes_its_gap() {
    let loaded = filled();
    assert_eq!(Vec::from_iter(loaded.gaps.iter().map(|gap| &gap.subject)), ["!shop.box"]);
    let mut ir = read(&loaded, PROGRAM).unwrap();
    assert_says(&ir.to_string(), &["shop.wrap with %arg0 with %arg1 :", "shop.haggle hard"]);
    "canonicalize".parse::<Pipeline>().unwrap().run(&mut ir).unwrap();
    assert_says(&ir.to_string(), &["{\n    shop.haggle hard\n    return %arg0, %arg2"]);

    let error = |old, new| read(&loaded, &PROGRAM.replace(old, new)).unwrap_err().to_string();
    assert_says(&error("f32", "i8"), &["operand #1 must be sturdy"]);
    assert_says(&error("%paper :", "%paper {torn} :"), &["is torn"]);
}

#[test]
fn a_loaded_op_is_lowered_by_its_name() {
    let mut ir = read(&filled(), "shop.ring").unwrap();
    let ring = ir.dialects().op("shop.ring").unwrap();
    let rule = |_, ir: &mut Ir, _: &mut Converter<'_>| {
        xopt::arith::constant(ir, Type::I8, 7);
        Ok(Values::new())
    };
    Conversion::of(&["shop"]).rule_for(&[ring], rule).full(&mut ir).unwrap();
    assert_says(&ir.to_string(), &["{\n  %c7_i8 = arith.constant 7 : i8\n}"]);
}

#[test]
fn a_hook_that_matches_nothing_is_an_error() {
    let error = |loader: &mut Loader| loader.load(&Dialects::linked()).unwrap_err().to_string();
    assert_says(
        &error(shop().verifier("shop.warp", |_, _| Ok(()))),
        &["'shop.warp' matches no op"],
    );
    assert_says(
        &error(shop().predicate("Fragile", |_| true)),
        &["'Fragile' matches no C++ function"],
    );
}

#[test]
fn no_mutation_of_a_dialect_panics() {
    let text = std::fs::read_to_string(format!("{FOLDER}/shop.td")).unwrap();
    // Only strings change, so that the files still evaluate.
    let parts = Vec::from_iter(text.split('"'));
    let strings = Vec::from_iter(parts.iter().skip(3).step_by(2).copied());
    let mut rng = fastrand::Rng::with_seed(3);
    let mut loaded = 0;
    for _ in 0..20 {
        let mut parts = parts.clone();
        for _ in 0..4 {
            let other = strings[rng.usize(..strings.len())];
            let len = if rng.bool() { other.len() } else { rng.usize(..=other.len()) };
            parts[3 + 2 * rng.usize(..strings.len())] = &other[..len];
        }
        let mut loader = Loader::new();
        loader.text("shop.td", parts.join("\"")).include_dir(FOLDER);
        loaded += usize::from(loader.translate(&Dialects::linked()).is_ok());
    }
    assert!(loaded > 8, "{loaded}");
}

#[test]
fn a_new_crate_has_the_ops_their_docs_and_what_is_left() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("store");
    let origin = format!("--from-tablegen={FOLDER}/shop.td");
    let (status, _, errors) =
        xopt(&["--new-dialect", folder.to_str().unwrap(), &origin, "-I", FOLDER], "");
    assert_eq!((status, &*errors), (0, ""));
    let read = |name: &str| std::fs::read_to_string(folder.join(name)).unwrap();
    assert_says(&read("Cargo.toml"), &["crates/xopt\""]);
    assert_says(
        &read("src/ops.rs"),
        &["/// Lowers a price.", "    #[default(ShopRounding::Down)]\n"],
    );
    assert_says(&read("src/constraints.rs"), &["ty.is_tensor() && ty.element() == Type::I16"]);
    assert_says(
        &read("tests/round-trip.mlir"),
        &["// CHECK: shop.count %0 step 1 : tensor<1xi16>"],
    );
    assert_says(
        &read("TODO.md"),
        &["| `shop.wrap` | directive | `custom<Layers>($item, $paper)` |"],
    );
}
