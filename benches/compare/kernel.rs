//! A kernel: the one function of `NAME.mlir`, and the row of `args.txt` that gives its arguments.
//!
//! A row is the name, then `ARGUMENT=NUMBER` for each scalar. An array may name its fill:
//!
//! | Fill | Floats | Integers |
//! |---|---|---|
//! | `uniform`, the default | 0.5 to 1.5 | 1 to 100 |
//! | `small` | The same, over four times the count of elements | 0 to 3 |
//! | `dominant`, for a square matrix | `uniform`, plus twice its order on the diagonal | The same |

use std::fs;
use std::path::{Path, PathBuf};

use xopt::ir::{ParseOptions, Source};
use xopt::prelude::{Ir, Op, Value};

use crate::Settings;
use crate::system::Result;

const FILLS: [&str; 3] = ["uniform", "small", "dominant"];

pub(crate) struct Kernel {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) ir: Ir,
    pub(crate) function: Op,
    /// Each with its number, or with its fill if it is an array.
    pub(crate) arguments: Vec<(Value, String)>,
}

/// The kernels that the settings ask for, sorted by name.
pub(crate) fn find(settings: &Settings) -> Result<Vec<Kernel>> {
    let table = settings.kernels.join("args.txt");
    let table = fs::read_to_string(&table).map_err(|it| format!("{}: {it}", table.display()))?;
    let mut kernels = Vec::new();
    for entry in fs::read_dir(&settings.kernels)? {
        let path = entry?.path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if path.extension().is_some_and(|it| it == "mlir") && settings.wants(&name) {
            let kernel = Kernel::load(&name, &path, &table);
            kernels.push(kernel.map_err(|fault| format!("{}: {fault}", path.display()))?);
        }
    }
    kernels.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(kernels)
}

/// What the source text calls a block argument.
fn written_name(ir: &Ir, argument: Value) -> Option<String> {
    let (source, offset) = ir.value_loc(argument).text()?;
    let name = source.text()[offset + 1..].split(|&byte| byte == b':').next()?;
    Some(String::from_utf8_lossy(name).trim().into())
}

impl Kernel {
    fn load(name: &str, path: &Path, table: &str) -> Result<Kernel> {
        let ir = Ir::parse(&Source::new(name, fs::read(path)?), &ParseOptions::default())?;
        ir.verify()?;
        let [function] = ir.isolated_children(ir.root())[..] else {
            return Err("expected exactly one function".into());
        };
        let entry = ir.function_body(function).and_then(|body| ir.only_block(body));
        let mut rows =
            table.lines().map(|line| line.split('#').next().unwrap_or(line).split_whitespace());
        let row =
            Vec::from_iter(rows.find(|row| row.clone().next() == Some(name)).into_iter().flatten());
        let argument = |&value: &Value| -> Result<(Value, String)> {
            let name = written_name(&ir, value).unwrap_or_default();
            let given = row.iter().find_map(|word| word.strip_prefix(&name)?.strip_prefix('='));
            let text = match ir.ty(value).shape() {
                None => given.filter(|it| it.parse::<f64>().is_ok_and(f64::is_finite)),
                Some(shape) => Some(given.unwrap_or(FILLS[0])).filter(|&fill| {
                    FILLS.contains(&fill)
                        && (fill != "dominant" || matches!(shape, [a, b] if a == b))
                }),
            };
            let fault = || format!("args.txt gives no number or fill that suits '{name}'");
            Ok((value, text.ok_or_else(fault)?.into()))
        };
        let arguments = ir.args(entry.ok_or("expected a body of one block")?).iter().map(argument);
        let arguments = arguments.collect::<Result<_>>()?;
        Ok(Kernel { name: name.into(), path: path.into(), ir, function, arguments })
    }

    pub(crate) fn symbol(&self) -> String {
        self.ir.symbol_name(self.function).map(|it| it.to_string()).unwrap_or_default()
    }
}

#[test]
fn a_kernel_needs_its_numbers_and_has_a_twin() {
    let path = Path::new(crate::REPOSITORY).join("benches/kernels/filter.mlir");
    let kernel =
        Kernel::load("filter", &path, "other n=1\r\nfilter taps=2 n=30 # few\r\n").unwrap();
    let given = Vec::from_iter(kernel.arguments.iter().map(|it| &*it.1));
    assert_eq!(given, ["30", "2", "uniform", "uniform", "uniform"]);
    let twin = crate::twin::write(&kernel, false).unwrap();
    assert!(twin.contains("void filter(long v0, long v1, float v2[restrict 400512]"), "{twin}");

    let fault = Kernel::load("filter", &path, "filter n=30").err().unwrap();
    assert!(fault.to_string().contains("'taps'"));
}
