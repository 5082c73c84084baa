//! The solvers.

pub(crate) mod lexmin;
mod sample;
mod simplex;

pub(crate) use sample::sample;
pub(crate) use simplex::Simplex;
