//! `--lsp`, and the worker that it starts with the same flags.

use crate::args::{Args, Command};
use crate::{Failure, Streams, write_failure};

pub(crate) fn serve(
    args: &Args,
    streams: &mut Streams<'_>,
    owns_process: bool,
) -> Result<(), Failure> {
    if matches!(args.command, Command::ServeJobs) {
        return xopt_lsp::work(streams.input, streams.out, &args.parse).map_err(write_failure);
    }
    let mut worker = crate::this_program();
    worker.arg("--lsp=worker");
    worker.args(args.words.iter().filter(|it| it.flag != "lsp").flat_map(|it| &it.written));
    // A library's caller may be any program, which would not know that flag.
    let worker = owns_process.then_some(worker);
    let has_shut_down =
        xopt_lsp::serve(streams.input, streams.out, &args.parse, worker).map_err(write_failure)?;
    if has_shut_down { Ok(()) } else { Err(Failure::Reported) }
}
