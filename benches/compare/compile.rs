//! The time and memory of whole processes, which run passes, or read and write bytecode.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use xopt::prelude::Ir;

use crate::system::{Result, cell, median, print_summary, run};
use crate::{Settings, pipelines, workloads};

const PIPELINE: &str = "--pass-pipeline=builtin.module(func.func(canonicalize,cse))";
/// The size of the module whose functions are run before and after the passes.
const CHECKED_SIZE: usize = 1000;
/// A function of the `loops` workload can take more steps than a check allows by default.
const CHECK: [&str; 3] = ["--check-passes", "--max-steps=20000000", "--check-inputs=32"];

/// What the tools are timed on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Job {
    /// From text to text, through the passes.
    Optimize,
    /// From bytecode to bytecode, through no pass.
    Bytecode,
    /// From text to text, through the passes that the workload is for.
    Pipeline,
}

impl Job {
    pub(crate) const ALL: [Job; 3] = [Job::Optimize, Job::Bytecode, Job::Pipeline];

    fn heading(self) -> &'static str {
        ["passes", "bytecode", "pipelines"][self as usize]
    }

    pub(crate) fn workloads(self) -> Vec<&'static str> {
        match self {
            Job::Pipeline => vec!["network", "c-program"],
            _ => workloads::ALL.iter().map(|it| it.0).collect(),
        }
    }

    /// Writes a workload to `input`, and gives the flags to time it with. `None` if a tool for that is missing.
    fn prepare(
        self,
        name: &str,
        settings: &Settings,
        peer: &Path,
        input: &Path,
    ) -> Result<Option<&'static [&'static str]>> {
        let work = input.parent().unwrap_or(input);
        let Some((_, generate)) = workloads::ALL.iter().find(|it| it.0 == name) else {
            let (text, flags) = match name {
                "network" => (Some(pipelines::network(settings.size)), pipelines::LOWERING),
                _ => (pipelines::c_program(work)?, pipelines::CLEANING),
            };
            return Ok(text.map(|text| fs::write(input, text)).transpose()?.map(|()| flags));
        };
        if self == Job::Bytecode {
            let text = work.join("text.mlir");
            fs::write(&text, generate(settings.size))?;
            run(Command::new(peer).arg(&text).args(["--emit-bytecode", "-o"]).arg(input))?;
            return Ok(Some(&["--emit-bytecode"]));
        }
        fs::write(input, generate(CHECKED_SIZE))?;
        run(Command::new(&settings.xopt).arg(input).arg(PIPELINE).args(CHECK))?;
        fs::write(input, generate(settings.size))?;
        Ok(Some(&[PIPELINE]))
    }
}

struct Cost {
    seconds: f64,
    megabytes: Option<f64>,
}

/// Only GNU `time` can tell the peak memory: a child of this process would inherit our own.
fn measure(
    tool: &Path,
    flags: &[&str],
    input: &Path,
    output: &Path,
    has_time: bool,
) -> Result<Cost> {
    let (mut command, peak) = (Command::new(tool), output.with_extension("peak"));
    if has_time {
        command = Command::new("time");
        command.args(["-f", "%M", "-o"]).arg(&peak).arg(tool);
    }
    let start = Instant::now();
    run(command.arg(input).args(flags).arg("-o").arg(output))?;
    let seconds = start.elapsed().as_secs_f64();
    let kilobytes = fs::read_to_string(peak).ok().and_then(|text| text.trim().parse::<f64>().ok());
    Ok(Cost { seconds, megabytes: kilobytes.map(|it| it / 1024.0) })
}

fn count_ops(file: &Path) -> Result<usize> {
    let ir: Ir = fs::read_to_string(file)?.parse()?;
    Ok(ir.walk(ir.root()).count())
}

/// Skipping work, or deleting the program, must not pass for speed.
fn check_op_counts(ours: usize, theirs: usize) -> Result {
    if !(theirs * 70..=theirs * 102).contains(&(ours * 100)) {
        return Err(format!("xopt leaves {ours} ops, and mlir-opt {theirs}").into());
    }
    Ok(())
}

/// What xopt wrote must be to `reader` what it was given.
fn check_same_text(reader: &Path, given: &Path, written: &Path) -> Result {
    let text = |file| run(Command::new(reader).arg(file).arg("--mlir-print-debuginfo"));
    if text(given)? != text(written)? {
        return Err("the bytecode that xopt writes is not the module that it read".into());
    }
    Ok(())
}

pub(crate) fn compare(
    settings: &Settings,
    job: Job,
    mlir_opt: Option<&Path>,
    work: &Path,
) -> Result {
    let has_time = run(Command::new("time").args(["-f", "%M", "true"])).is_ok();
    let tools = Vec::from_iter([Some(&*settings.xopt), mlir_opt].into_iter().flatten());
    let (input, outputs) = (work.join("in.mlir"), ["ours", "theirs"].map(|it| work.join(it)));
    let mut speedups = Vec::new();
    let titles = ["xopt s", "mlir-opt s", "speed-up", "xopt MB", "mlir-opt MB"];
    let peer = mlir_opt.unwrap_or(&settings.xopt);
    println!("{:16}{}", job.heading(), titles.map(|it| format!("{it:>12}")).concat());
    for name in job.workloads().into_iter().filter(|name| settings.wants(name)) {
        let Some(flags) = job.prepare(name, settings, peer, &input)? else {
            println!("{name:16}needs clang and mlir-translate 22");
            continue;
        };
        let mut costs = [Vec::new(), Vec::new()];
        // Taking turns spreads the machine's noise over both.
        for _ in 0..settings.runs {
            for (index, tool) in tools.iter().enumerate() {
                costs[index].push(measure(tool, flags, &input, &outputs[index], has_time)?);
            }
        }
        let checked = if job == Job::Bytecode {
            check_same_text(peer, &input, &outputs[0])
        } else {
            let left = count_ops(&outputs[0])?;
            if mlir_opt.is_some() { check_op_counts(left, count_ops(&outputs[1])?) } else { Ok(()) }
        };
        checked.map_err(|it| format!("{name}: {it}"))?;
        let middle = |part: fn(&Cost) -> Option<f64>| {
            costs.each_ref().map(|runs| {
                Some(Vec::from_iter(runs.iter().filter_map(part)))
                    .filter(|it| !it.is_empty())
                    .map(median)
            })
        };
        let (seconds, memory) = (middle(|it| Some(it.seconds)), middle(|it| it.megabytes));
        let speedup = seconds[0].zip(seconds[1]).map(|(ours, theirs)| theirs / ours);
        speedups.extend(speedup);
        let cells =
            [(seconds[0], 3), (seconds[1], 3), (speedup, 2), (memory[0], 0), (memory[1], 0)];
        println!("{name:16}{}", cells.map(|(value, decimals)| cell(value, decimals)).concat());
    }
    print_summary("mlir-opt", &speedups);
    println!();
    Ok(())
}

#[test]
fn too_many_or_too_few_ops_are_an_error() {
    let verdicts = [69, 70, 100, 102, 103].map(|ours| check_op_counts(ours, 100).is_ok());
    assert_eq!(verdicts, [false, true, true, true, false]);
}
