//! The manual's snippets: its dialect and passes are linked in, and its MLIR is run.

macro_rules! pages {
    ($($name:ident),*) => {$(
        pub mod $name {
            include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs"));
        }
    )*};
}

pages!(tutorial, patterns, passes, analyses, conversion, library, running, loops, scev);

fn main() -> std::process::ExitCode {
    library::build_and_run().expect("the library page's example should run");
    assert!(loops::are_independent().expect("the loops page's example should run"));
    xopt::test::run_folder(concat!(env!("OUT_DIR"), "/files"))
}
