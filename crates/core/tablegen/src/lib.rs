//! An evaluator of LLVM's TableGen language. It gives records, and knows nothing of what they mean.
//!
//! ```
//! use xopt_tablegen::Records;
//!
//! let text = r#"
//!     class Register<int number> { string name = "r" # number; }
//!     foreach i = 0...3 in def R#i : Register<i>;
//! "#;
//! let records = Records::parse("registers.td", text, &[])?;
//! assert_eq!(records.derived_from("Register").count(), 4);
//! assert_eq!(records.get("R2").unwrap().string("name"), "r2");
//! # Ok::<(), xopt_tablegen::Error>(())
//! ```

mod eval;
mod json;
mod lexer;
mod parse;
mod records;
mod source;
mod symbol;
mod syntax;
mod value;

use std::path::{Path, PathBuf};

pub use records::{Record, Records};
pub use source::{Error, Place};
pub use value::{Dag, RecordId, Value};

/// Holds the deepest nesting that the parser and the evaluator allow.
const STACK_BYTES: usize = 128 << 20;

impl Records {
    /// Evaluates a file. What it includes is looked for in the working folder, then in each of
    /// `include_dirs`.
    pub fn read(path: impl AsRef<Path>, include_dirs: &[PathBuf]) -> Result<Records, Error> {
        let name = path.as_ref().display().to_string();
        let text = source::read(path.as_ref())
            .map_err(|why| Error::unplaced(format!("cannot read '{name}': {why}")))?;
        Records::parse(&name, &text, include_dirs)
    }

    /// Evaluates a text, which errors call `name`.
    pub fn parse(name: &str, text: &str, include_dirs: &[PathBuf]) -> Result<Records, Error> {
        let evaluate = || {
            let mut sources = source::Sources::default();
            let mut symbols = symbol::Symbols::default();
            let tokens = lexer::split(name, text, include_dirs, &mut sources, &mut symbols)?;
            let program = parse::program(&tokens, &sources, &mut symbols)?;
            eval::run(&program, sources, symbols)
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let running = thread
                .spawn_scoped(scope, evaluate)
                .map_err(|why| Error::unplaced(format!("cannot start a thread: {why}")))?;
            running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
