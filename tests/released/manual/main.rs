//! The code of the released manual, and the released example dialect. Never edit the files beside this.

macro_rules! pages {
    ($($name:ident),*) => {$(
        pub mod $name {
            include!(concat!(stringify!($name), ".rs.in"));
        }
    )*};
}

pages!(tutorial, patterns, passes, analyses, conversion, library, running, loops, scev);
#[rustfmt::skip]
pub mod fixed;

fn main() -> std::process::ExitCode {
    library::build_and_run().expect("the library page's example should run");
    assert!(loops::are_independent().expect("the loops page's example should run"));
    xopt::test::run_folder(concat!(env!("CARGO_MANIFEST_DIR"), "/manual"))
}
