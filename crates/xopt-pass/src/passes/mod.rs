//! The passes that work on any dialect.

mod canonicalize;
mod cse;
