//! Compares xopt with whichever of mlir-opt, clang and Polly are installed. See `USAGE`.

mod compile;
mod kernel;
mod pipelines;
mod race;
mod system;
mod twin;
mod workloads;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use compile::Job;
use system::{Result, find_llvm, run};

const USAGE: &str = "cargo run --example compare -- [FLAGS]

Times xopt's passes, bytecode and two whole pipelines beside mlir-opt's, and its code beside
that of clang and Polly on kernels. Every result is checked; the status is 1 if one of xopt's is wrong.

  --xopt PATH     The binary. By default a release build is made
  --kernels DIR   NAME.mlir files and an args.txt, as in benches/kernels (the default)
  --object        Race xopt's own machine code, and not what clang makes of its LLVM IR
  --only A,B      Only these workloads and kernels
  --size N        Ops in each generated module (300000)
  --runs N        Runs of each program (3)
  --threads N     Threads for the kernels (1)";

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

struct Settings {
    xopt: PathBuf,
    kernels: PathBuf,
    is_object: bool,
    only: Vec<String>,
    size: usize,
    runs: usize,
    threads: usize,
}

impl Settings {
    /// `None` asks for the usage.
    fn parse(mut args: pico_args::Arguments) -> Result<Option<Settings>> {
        if args.contains(["-h", "--help"]) {
            return Ok(None);
        }
        let mut count = |flag, default| -> Result<usize> {
            let given: Option<std::num::NonZeroUsize> = args.opt_value_from_str(flag)?;
            Ok(given.map_or(default, Into::into))
        };
        let (size, runs, threads) =
            (count("--size", 300_000)?, count("--runs", 3)?, count("--threads", 1)?);
        let (xopt, kernels) =
            (args.opt_value_from_str("--xopt")?, args.opt_value_from_str("--kernels")?);
        let is_object = args.contains("--object");
        let only: Option<String> = args.opt_value_from_str("--only")?;
        if let Some(unknown) = args.finish().first() {
            return Err(format!("unknown argument {unknown:?}; try --help").into());
        }
        Ok(Some(Settings {
            xopt: xopt.map_or_else(build_release, Ok)?,
            kernels: kernels.unwrap_or_else(|| Path::new(REPOSITORY).join("benches/kernels")),
            only: only.iter().flat_map(|names| names.split(',')).map(Into::into).collect(),
            is_object,
            size,
            runs,
            threads,
        }))
    }

    fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|it| it == name)
    }
}

fn build_release() -> Result<PathBuf> {
    eprintln!("Making a release build, which takes some minutes the first time");
    let target = Path::new(REPOSITORY).join("target");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "-p", "xopt-cli", "--target-dir"]).arg(&target);
    run(cargo.current_dir(REPOSITORY))?;
    Ok(target.join("release/xopt"))
}

fn compare(settings: &Settings) -> Result {
    let kernels = kernel::find(settings)?;
    let is_known = |name: &&String| {
        Job::ALL.iter().any(|job| job.workloads().contains(&name.as_str()))
            || kernels.iter().any(|it| it.name == **name)
    };
    if let Some(name) = settings.only.iter().find(|name| !is_known(name)) {
        return Err(format!("there is no workload or kernel '{name}'").into());
    }
    let work = tempfile::tempdir()?;
    for job in Job::ALL {
        compile::compare(settings, job, find_llvm("mlir-opt").as_deref(), work.path())?;
    }
    match find_llvm("clang") {
        Some(clang) => race::compare(settings, &kernels, &clang, work.path()),
        None => {
            println!("The kernels are left out: they need clang 22.");
            Ok(())
        }
    }
}

fn main() -> ExitCode {
    let outcome = Settings::parse(pico_args::Arguments::from_env()).and_then(|settings| {
        match settings {
            Some(settings) => compare(&settings)?,
            None => println!("{USAGE}"),
        }
        Ok(())
    });
    outcome.map_err(|fault| eprintln!("error: {fault}")).map_or(ExitCode::FAILURE, |()| 0.into())
}
