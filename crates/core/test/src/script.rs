//! The `RUN:` lines of a test file.

use std::path::Path;

use xopt_driver::Streams;

use crate::filecheck;

pub(crate) fn run(path: &Path) -> Result<(), String> {
    let text = std::fs::read(path).map_err(|fault| fault.to_string())?;
    let text = String::from_utf8_lossy(&text);
    let lines: Vec<&str> =
        text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim())).collect();
    if lines.is_empty() {
        return Err("the file has no RUN: line".into());
    }
    let script = lines.join("\n").replace("\\\n", " ");
    script
        .lines()
        .try_for_each(|line| pipeline(line, path).map_err(|why| format!("RUN: {line}\n{why}")))
}

fn pipeline(line: &str, path: &Path) -> Result<(), String> {
    let words = shlex::split(line).ok_or("a quote is not closed")?;
    let folder = path.parent().unwrap_or(path).to_string_lossy();
    let words: Vec<String> = words
        .iter()
        .map(|word| word.replace("%s", &path.to_string_lossy()).replace("%S", &folder))
        .collect();
    words.split(|word| word == "|").try_fold(Vec::new(), command).map(drop)
}

#[allow(unsafe_code)]
fn xopt(args: &[&str], streams: Streams<'_>) -> u8 {
    // SAFETY: the programs are the author's own tests, and so is the process.
    unsafe { xopt_driver::run_native(args, streams) }
}

/// Runs one command on an input, and returns its output.
fn command(mut input: Vec<u8>, words: &[String]) -> Result<Vec<u8>, String> {
    let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
    let must_fail = words.first() == Some(&"not");
    let joins_streams = words.extract_if(.., |word| *word == "2>&1").count() > 0;
    if let Some(at) = words.iter().position(|word| *word == "<").filter(|at| at + 1 < words.len()) {
        input = std::fs::read(words[at + 1]).map_err(|fault| fault.to_string())?;
        words.drain(at..at + 2);
    }
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let outcome = match &words[usize::from(must_fail)..] {
        ["xopt", args @ ..] => {
            match xopt(args, Streams { input: &mut &input[..], out: &mut out, err: &mut err }) {
                0 => Ok(()),
                status => Err(format!(
                    "xopt ended with status {status}:\n{}",
                    String::from_utf8_lossy(&err)
                )),
            }
        }
        ["FileCheck", args @ ..] => filecheck::command(args, &String::from_utf8_lossy(&input))?,
        _ => return Err("only xopt and FileCheck can be run".into()),
    };
    match (outcome, must_fail) {
        (Ok(()), true) => Err("the command should have failed".into()),
        (Err(why), false) => Err(why),
        _ if joins_streams => Ok([err, out].concat()),
        _ => Ok(out),
    }
}
