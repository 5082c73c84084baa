//! The run time of each kernel, as clang, Polly and xopt compile it. All must give clang's bits.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::kernel::Kernel;
use crate::system::{Result, cell, print_summary, run};
use crate::{Settings, twin};

/// `-fno-math-errno` changes no value: it makes C's `sqrt` as pure as `math.sqrt`.
const FLAGS: [&str; 5] = ["-O3", "-march=native", "-ffp-contract=off", "-fno-math-errno", "-w"];

const STRIPMINE: &str = "-polly-vectorizer=stripmine";
const NO_PATTERNS: &str = "-polly-pattern-matching-based-opts=false";
/// No one setting of Polly suits all kernels, so it gets the best of these.
const POLLY: [(&str, &[&str]); 5] = [
    ("fixed.c", &[]),
    ("fixed.c", &[STRIPMINE]),
    ("variable.c", &[]),
    ("variable.c", &[STRIPMINE, NO_PATTERNS]),
    ("variable.c", &[STRIPMINE, NO_PATTERNS, "-polly-position=early"]),
];

struct Timed {
    seconds: f64,
    hash: String,
}

struct Race<'a> {
    settings: &'a Settings,
    clang: &'a Path,
    work: &'a Path,
}

fn driver(kernel: &Kernel, runs: usize) -> Result<String> {
    let (mut arrays, mut types, mut values) = (String::new(), Vec::new(), Vec::new());
    for (index, (value, given)) in kernel.arguments.iter().enumerate() {
        let ty = kernel.ir.ty(*value);
        let element = twin::element(ty)?;
        let (c_type, text) = match ty.shape().zip(ty.element_count()) {
            None => (element, given.clone()),
            Some((shape, count)) => {
                let rows = shape.first().unwrap_or(&1);
                arrays += &format!(" X({element}, array{index}, {count}UL, {rows}UL, {given})");
                ("void *", format!("array{index}"))
            }
        };
        types.push(c_type);
        values.push(text);
    }
    let (name, types, values) = (kernel.symbol(), types.join(", "), values.join(", "));
    Ok(format!(
        "#define RUNS {runs}\n#define ARRAYS(X){arrays}\n#define CALL {name}({values})\n\
         void {name}({types});\n{}",
        include_str!("driver.c")
    ))
}

impl Race<'_> {
    fn clang(&self) -> Command {
        let mut command = Command::new(self.clang);
        command.args(FLAGS).current_dir(self.work);
        command
    }

    fn time(&self, source: &str, llvm_flags: &[&str]) -> Result<Timed> {
        let threads = self.settings.threads;
        let mut build = self.clang();
        build.args(llvm_flags.iter().map(|flag| format!("-mllvm={flag}")));
        build.args([source, "driver.o", "-lm", "-o", "kernel"]);
        run(build.args((threads > 1).then_some("-fopenmp")))?;
        // Polly packs matrices on the stack.
        let mut program = Command::new("sh");
        program.args(["-c", "ulimit -s 65536; exec ./kernel"]).current_dir(self.work);
        let line = run(program.env("OMP_NUM_THREADS", threads.to_string()))?;
        let (seconds, hash) = line.split_once(' ').ok_or("the kernel printed no result")?;
        Ok(Timed { seconds: seconds.parse()?, hash: hash.into() })
    }

    /// The seconds of clang, of Polly if it gives the right bits, and of xopt.
    fn kernel(&self, kernel: &Kernel) -> Result<(f64, Option<f64>, f64)> {
        let Race { settings, work, .. } = self;
        fs::write(work.join("fixed.c"), twin::write(kernel, false)?)?;
        fs::write(work.join("variable.c"), twin::write(kernel, true)?)?;
        fs::write(work.join("driver.c"), driver(kernel, settings.runs)?)?;
        run(self.clang().args(["-c", "driver.c"]))?;
        let clang = self.time("fixed.c", &[])?;

        let is_parallel = settings.threads > 1;
        let base: &[&str] = if is_parallel { &["-polly", "-polly-parallel"] } else { &["-polly"] };
        let polly =
            POLLY.iter().flat_map(|(source, flags)| self.time(source, &[base, flags].concat()));
        let polly = polly.filter(|it| it.hash == clang.hash).map(|it| it.seconds).reduce(f64::min);

        let mut xopt = Command::new(&settings.xopt);
        let (emit, output) = if settings.is_object {
            ("--emit=object", "xopt.o")
        } else {
            ("--emit=llvm", "xopt.ll")
        };
        xopt.arg(&kernel.path).args(["-O3", emit, "-o"]).arg(work.join(output));
        run(xopt.args(is_parallel.then_some("--parallel")))?;
        let xopt = self.time(output, &[])?;
        if xopt.hash != clang.hash {
            return Err("xopt's code gives other bits than clang's".into());
        }
        Ok((clang.seconds, polly, xopt.seconds))
    }
}

pub(crate) fn compare(
    settings: &Settings,
    kernels: &[Kernel],
    clang: &Path,
    work: &Path,
) -> Result {
    let (race, mut over_clang, mut over_polly) = (Race { settings, clang, work }, vec![], vec![]);
    let titles = ["xopt ms", "clang ms", "Polly ms", "over clang", "over Polly"];
    println!("{:16}{}", "kernel", titles.map(|it| format!("{it:>12}")).concat());
    for kernel in kernels {
        let name = &kernel.name;
        let (clang, polly, xopt) = race.kernel(kernel).map_err(|it| format!("{name}: {it}"))?;
        let times = [Some(xopt), Some(clang), polly].map(|it| cell(it.map(|it| it * 1e3), 1));
        let ratios = [Some(clang), polly].map(|peer| peer.map(|it| it / xopt));
        println!("{name:16}{}{}", times.concat(), ratios.map(|it| cell(it, 2)).concat());
        over_clang.extend(ratios[0]);
        over_polly.extend(ratios[1]);
    }
    print_summary("clang", &over_clang);
    print_summary("Polly", &over_polly);
    Ok(())
}
