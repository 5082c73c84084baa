//! Declaring passes, arranging them in pipelines, and running those.

mod blame;
mod context;
mod pipeline;
mod registry;
mod run;
mod settings;

pub(crate) use blame::{Culprit, catch_panic};
pub use context::{Analysis, PassCx};
pub use pipeline::Pipeline;
pub use registry::{Anchor, OptionValue, Pass, PassOption};
pub(crate) use run::verify_or_repair;
pub use run::{Observer, Outcome, RunOptions, Stage};
pub(crate) use settings::Settings;
pub use settings::{Applied, RewriteLimit};
