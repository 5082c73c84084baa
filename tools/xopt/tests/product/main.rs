//! The command, the engines, the text and the manual, in one binary so that linking stays quick.
//!
//! `authoring` stays apart, since it registers wrong passes on purpose.

mod approximations;
mod bytecode;
mod command;
mod editors;
mod engines;
mod large;
mod linking;
mod manual;
mod networks;
#[cfg(feature = "prove")]
mod proofs;
#[cfg(unix)]
mod reducing;
mod text;
