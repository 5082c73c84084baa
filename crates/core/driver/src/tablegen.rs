//! The flags that read TableGen files.

use std::path::{Path, PathBuf};

#[cfg(not(feature = "tablegen"))]
pub(crate) use absent::Loaded;
#[cfg(feature = "tablegen")]
use xopt_ir::Dialects;
use xopt_ir::Result;
#[cfg(feature = "tablegen")]
pub(crate) use xopt_ods::Loaded;
#[cfg(feature = "tablegen")]
use xopt_ods::Loader;

/// The files that the command line names.
#[derive(Default)]
pub(crate) struct Files {
    pub(crate) dialects: Vec<PathBuf>,
    pub(crate) include_dirs: Vec<PathBuf>,
    /// What a new crate is made from.
    pub(crate) origins: Vec<PathBuf>,
}

#[cfg(feature = "tablegen")]
impl Files {
    fn add_to(&self, mut loader: Loader, files: &[PathBuf]) -> Loader {
        for file in files {
            loader.file(file);
        }
        for folder in &self.include_dirs {
            loader.include_dir(folder);
        }
        loader
    }

    pub(crate) fn load(&self) -> Result<Loaded> {
        self.add_to(Loader::linked(), &self.dialects).load(&Dialects::linked())
    }

    pub(crate) fn dump_records(&self, file: &Path) -> Result<String> {
        self.add_to(Loader::new(), &[file.into()]).dump_records()
    }

    /// The path and the text of each source file of the new crate.
    pub(crate) fn translate(&self) -> Result<Vec<(&'static str, String)>> {
        self.add_to(Loader::new(), &self.origins).translate(&Dialects::linked())
    }
}

#[cfg(not(feature = "tablegen"))]
mod absent {
    use xopt_ir::{Diagnostic, Dialect, Dialects};

    use super::{Files, Path, Result};

    #[derive(Default)]
    pub(crate) struct Loaded {
        pub(crate) dialects: Dialects,
    }

    impl Loaded {
        pub(crate) fn reference(&self, dialect: &Dialect) -> String {
            self.dialects.reference(dialect)
        }

        pub(crate) fn remarks(&self) -> Vec<Diagnostic> {
            Vec::new()
        }
    }

    fn refuse<T>() -> Result<T> {
        Err(crate::error("reading TableGen needs xopt's cargo feature `tablegen`"))
    }

    impl Files {
        pub(crate) fn load(&self) -> Result<Loaded> {
            if self.dialects.is_empty() { Ok(Loaded::default()) } else { refuse() }
        }

        pub(crate) fn dump_records(&self, _: &Path) -> Result<String> {
            refuse()
        }

        pub(crate) fn translate(&self) -> Result<Vec<(&'static str, String)>> {
            refuse()
        }
    }
}
