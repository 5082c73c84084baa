//! Running a test that may hang, or start programs of its own, and leaving nothing behind after Ctrl-C.

use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// A shell command that runs when this is dropped, or when this process ends in any other way.
/// It waits for the end of a pipe, in a process group of its own, which Ctrl-C does not reach.
pub(super) struct Cleanup(Option<Child>);

impl Cleanup {
    /// Removes a folder.
    pub(super) fn of_folder(folder: &Path) -> Cleanup {
        Cleanup::new("rm -rf -- \"$0\"", folder)
    }

    fn new(script: &str, argument: &Path) -> Cleanup {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("read line; {script}")]).arg(argument);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut shell, 0);
        Cleanup(
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok(),
        )
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            // Waiting closes the pipe.
            _ = shell.wait();
        }
    }
}

/// The status of a command, or `None` if it ran out of time. Whatever it started ends with it.
pub(super) fn run_with_timeout(
    command: &mut Command,
    limit: Duration,
) -> io::Result<Option<ExitStatus>> {
    // The command joins the group of the shell, which is all that `kill 0` reaches.
    #[cfg(unix)]
    let group = Cleanup::new("kill -s KILL 0", Path::new("sh"));
    #[cfg(unix)]
    if let Some(shell) = &group.0 {
        std::os::unix::process::CommandExt::process_group(command, shell.id() as i32);
    }
    let mut child = command.stdin(Stdio::null()).spawn()?;
    let start = Instant::now();
    while start.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(
            (start.elapsed() / 16).clamp(Duration::from_micros(200), Duration::from_millis(20)),
        );
    }
    _ = child.kill();
    child.wait().map(|_| None)
}
