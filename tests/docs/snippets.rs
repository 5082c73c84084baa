//! The manual's snippets: its dialect and passes are linked in, and its MLIR is run.

macro_rules! pages {
    ($($name:ident),*) => {$(
        pub mod $name {
            include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs"));
        }
    )*};
}

pages!(
    tutorial, patterns, passes, analyses, conversion, syntax, modules, library, running, loops,
    scev, tablegen, tensors
);

/// The array language's page has no code of its own: it quotes the example, which has its tests.
fn check_quotations() -> std::io::Result<()> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut example = std::fs::read_to_string(root.join("dialects/array/tests/fit.arr"))?;
    for file in std::fs::read_dir(root.join("dialects/array/src"))? {
        example += &std::fs::read_to_string(file?.path())?;
    }
    let page = std::fs::read_to_string(root.join("docs/array.md"))?;
    for block in page.split("\n```").skip(1).step_by(2) {
        let (language, code) = block.split_once('\n').unwrap_or_default();
        assert!(language == "text" || example.contains(code), "the example has no:\n{code}");
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    check_quotations().expect("the array page and its example should be readable");
    library::build_and_run().expect("the library page's example should run");
    library::call_back().expect("the library page's closure should be called");
    assert!(loops::are_independent().expect("the loops page's example should run"));
    let shop = tablegen::load_shop(concat!(env!("CARGO_MANIFEST_DIR"), "/../tablegen"));
    assert!(shop.expect("the TableGen page's example should run").op("shop.wrap").is_some());
    xopt::test::run_folder(concat!(env!("OUT_DIR"), "/files"))
}
