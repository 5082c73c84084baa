//! What other crates add to the command line, through [`register!`](crate::register).

use std::io::Write;
use std::path::Path;

use xopt_interp::{Limits, Seen};
use xopt_ir::{Attr, Ir, Result, Source, did_you_mean};

/// A language to read in place of MLIR: `--from=NAME`, or any file with its extension.
#[derive(Debug)]
pub struct Reader {
    name: &'static str,
    extension: &'static str,
    pub(crate) read: fn(&Source) -> Result<Ir>,
}

/// A language to write in place of MLIR: `--emit=NAME`.
#[derive(Debug)]
pub struct Emitter {
    name: &'static str,
    pub(crate) emit: fn(Ir) -> Result<String>,
}

type Run = fn(Ir, &str, &[Attr], Limits, &mut (dyn Write + Send)) -> Result<Vec<Seen>>;

/// A way to `--run` a function: `--engine=NAME`. The default is `jit`, if that is linked in.
#[derive(Debug)]
pub struct Engine {
    pub(crate) name: &'static str,
    pub(crate) run: Run,
}

inventory::collect!(Reader);
inventory::collect!(Emitter);
inventory::collect!(Engine);

pub(crate) static INTERPRETER: Engine = Engine::new("interp", |ir, name, args, limits, out| {
    xopt_interp::run(&ir, name, args, limits, out)
});

/// `None` for MLIR itself.
fn find<T: inventory::Collect>(
    what: &str,
    wanted: &str,
    name: fn(&T) -> &'static str,
) -> Result<Option<&'static T>, String> {
    let all = || inventory::iter::<T>.into_iter();
    match all().find(|it| name(it) == wanted) {
        None if wanted != "mlir" => Err(unknown(what, wanted, all().map(name).chain(["mlir"]))),
        found => Ok(found),
    }
}

fn unknown(what: &str, wanted: &str, known: impl Iterator<Item = &'static str>) -> String {
    let mut known = Vec::from_iter(known);
    known.sort_unstable();
    let hint = did_you_mean(wanted, known.iter().copied());
    format!("there is no {what} '{wanted}' among {}{hint}", known.join(", "))
}

impl Reader {
    /// `read` makes a module of a file, which is then verified.
    pub const fn new(
        name: &'static str,
        extension: &'static str,
        read: fn(&Source) -> Result<Ir>,
    ) -> Reader {
        Reader { name, extension, read }
    }

    pub(crate) fn named(name: &str) -> Result<Option<&'static Reader>, String> {
        find("language", name, |it: &Reader| it.name)
    }

    pub(crate) fn for_file(path: &Path) -> Option<&'static Reader> {
        let extension = path.extension()?;
        inventory::iter::<Reader>
            .into_iter()
            .find(|it| extension.eq_ignore_ascii_case(it.extension))
    }
}

impl Emitter {
    /// `emit` gets the IR as the passes have left it.
    pub const fn new(name: &'static str, emit: fn(Ir) -> Result<String>) -> Emitter {
        Emitter { name, emit }
    }

    pub(crate) fn named(name: &str) -> Result<Option<&'static Emitter>, String> {
        find("language", name, |it: &Emitter| it.name)
    }
}

impl Engine {
    /// `run` takes what [`xopt_interp::run`] does, and gives the same.
    pub const fn new(name: &'static str, run: Run) -> Engine {
        Engine { name, run }
    }

    fn linked() -> impl Iterator<Item = &'static Engine> {
        inventory::iter::<Engine>.into_iter()
    }

    pub(crate) fn preferred() -> &'static Engine {
        Engine::linked().find(|it| it.name == "jit").unwrap_or(&INTERPRETER)
    }

    pub(crate) fn named(name: &str) -> Result<&'static Engine, String> {
        let all = || Engine::linked().chain([&INTERPRETER]);
        all()
            .find(|it| it.name == name)
            .ok_or_else(|| unknown("engine", name, all().map(|it| it.name)))
    }
}
