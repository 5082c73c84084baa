//! `--run`: calls a function, and writes its results.

use std::io::{self, Write};

use xopt_interp::{Limits, RunValue, Runner};
use xopt_ir::{Diagnostic, Ir, Result, Type, ensure};

use crate::args::{Args, EntryResult};
use crate::observer::Reporter;

/// Each takes tens of bytes on its way to the file.
const MAX_SAVED_NUMBERS: usize = 1 << 26;

pub(crate) fn run(
    args: &Args,
    ir: Ir,
    name: &str,
    out: &mut (dyn Write + Send),
    reporter: &Reporter<'_>,
) -> Result<io::Result<()>> {
    let function = xopt_interp::find_function(&ir, name)?;
    #[cfg(feature = "arrays")]
    let values = crate::weights::arguments(args, &ir, function)?;
    #[cfg(not(feature = "arrays"))]
    let values = xopt_interp::parse_arguments(&ir, name, &args.run_args)?;
    let loc = ir.loc(function);
    let types = xopt_interp::signature(&ir, function).1;
    if let Some(EntryResult::Of(ty)) = args.entry_result {
        ensure!(
            ir,
            function,
            types == [ty],
            "does not return one '{ty}', as --entry-point-result says"
        );
    }
    let mut environment = args.environment.clone();
    environment.limits = args.limits(Limits::default());
    if args.results_folder.is_some() {
        environment.limits.result_numbers = MAX_SAVED_NUMBERS;
    }
    environment.cpu = args.print.cpu;
    let finished = match args.engine().runner {
        Runner::Safe(run) => run(ir, name, &values, &environment, out),
        // SAFETY: `Args::parse` refuses a native engine unless the caller answers for it.
        #[allow(unsafe_code)]
        Runner::Native(run) => unsafe { run(ir, name, &values, &environment, out) },
    }?;
    let is_lost = |(ty, result): (&Type, &RunValue)| ty.is_memref() && !result.is_whole();
    if let Some(index) = types.iter().zip(&finished.results).position(is_lost) {
        let text = format_args!("result {index} is not inside a buffer that is still live");
        return Err(Diagnostic::error(loc, text));
    }
    #[cfg(feature = "arrays")]
    if let Some(folder) = &args.results_folder {
        crate::weights::save(folder, &finished.results, types)?;
    }
    let write = |result: &RunValue| match (args.entry_result, result.to_f64()) {
        _ if args.results_folder.is_some() => Ok(()),
        (Some(EntryResult::Ignored), _) => Ok(()),
        (Some(_), Some(float)) => writeln!(out, "{}", scientific(float)),
        _ => writeln!(out, "{result}"),
    };
    let written = finished.results.iter().try_for_each(write).and_then(|()| out.flush());
    reporter.say(&finished.report);
    Ok(written)
}

/// As `mlir-runner` writes a float.
fn scientific(float: f64) -> String {
    match format!("{float:.6e}").split_once('e') {
        Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse().unwrap_or(0)),
        None if float.is_nan() => "nan".into(),
        None => float.to_string().to_uppercase(),
    }
}
