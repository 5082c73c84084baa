//! A language server for MLIR text, in whatever dialects it is given. `xopt --lsp` runs it.
//!
//! The server itself works on text alone: it finds names by their tokens, so navigation goes on in a
//! file that does not parse. All that needs the parser is a job for a worker process, because what
//! the parser interns is freed only when its process ends.

mod check;
mod completion;
mod document;
mod excerpt;
mod format;
mod hover;
mod jobs;
mod names;
mod navigation;
mod outline;
mod rename;
mod server;
mod symbols;
mod tokens;
mod transport;
mod worker;

pub use server::serve;
pub use worker::work;
