//! Arguments and resources from files, and results to files.

use std::fs;
use std::path::Path;

use xopt_interp::RunValue;
use xopt_ir::prelude::*;
use xopt_ir::{LocKind, Resource};

use crate::args::Args;
use crate::arrays::{Array, Outcome, Tensors, to_npy};

/// That of a cache line.
const ALIGNMENT: u32 = 64;

fn read_weights(args: &Args) -> Result<Vec<Tensors>> {
    let read = |path: &std::path::PathBuf| {
        Tensors::read(path).map_err(|why| {
            Diagnostic::error(Loc::UNKNOWN, format_args!("cannot read '{}': {why}", path.display()))
        })
    };
    args.weights.iter().map(read).collect()
}

/// Gives each `dense_resource` that has no data the tensor of its name, if `--weights` has one.
pub(crate) fn fill_resources(args: &Args, ir: &mut Ir) -> Result {
    let files = read_weights(args)?;
    if files.is_empty() {
        return Ok(());
    }
    for op in Vec::from_iter(ir.walk(ir.root())) {
        for attr in Vec::from_iter(ir.attr_values(op)) {
            if let AttrKind::DenseResource { ty, key } = *attr.kind()
                && ir.resource(key).is_none()
                && let Some(array) = files.iter().find_map(|it| it.get(&key.to_string()))
            {
                let bytes = array.and_then(|it| it.as_type(ty).map(|_| it.bytes));
                let bytes = bytes.map_err(|why| {
                    ir.error(op, format_args!("cannot take '{key}' from --weights: {why}"))
                })?;
                ir.set_resource(key, Resource::Blob { alignment: ALIGNMENT, bytes });
            }
        }
    }
    Ok(())
}

/// That of its location, as in `%x: f32 loc("bias")`, or of an attribute such as `onnx.name`.
fn name_of(ir: &Ir, function: Op, index: usize) -> Option<String> {
    let all =
        ir.attr(function, "arg_attrs").and_then(|it| it.as_array()?.get(index)?.as_dictionary());
    let attr = all
        .into_iter()
        .flatten()
        .find(|it| it.0.as_bytes().ends_with(b".name"))
        .and_then(|it| it.1.as_string());
    let arg = *ir.args(ir.entry_block(ir.function_body(function)?)?).get(index)?;
    let located =
        if let LocKind::Name { name, .. } = ir.value_loc(arg).kind() { Some(name) } else { None };
    attr.or(located).map(|name| name.to_string())
}

/// What `--arg=@TEXT` names: a `.npy` file, or `FILE.safetensors:NAME`.
fn read_array(text: &str) -> Outcome<Array> {
    let Some((stem, name)) = text.split_once(".safetensors:") else {
        return Array::read_npy(text.as_ref());
    };
    Tensors::read(format!("{stem}.safetensors").as_ref())?
        .get(name)
        .ok_or("the file has no such tensor")?
}

/// The arguments that `--weights` has by their names, and the others from each `--arg` in turn.
pub(crate) fn arguments(args: &Args, ir: &Ir, function: Op) -> Result<Vec<Attr>> {
    let files = read_weights(args)?;
    let inputs = xopt_interp::signature(ir, function).0;
    let named = |index: usize| {
        name_of(ir, function, index)
            .and_then(|name| Some((files.iter().find_map(|it| it.get(&name))?, name)))
    };
    let named = Vec::from_iter((0..inputs.len()).map(named));
    let (wanted, given) = (named.iter().filter(|it| it.is_none()).count(), args.run_args.len());
    let beside = if files.is_empty() { "" } else { " that --weights lacks" };
    ensure!(
        ir,
        function,
        wanted == given,
        "takes {wanted} argument(s){beside}, but --arg gives {given}"
    );
    let mut texts = args.run_args.iter();
    let argument = |(index, (found, &ty)): (usize, (Option<_>, &Type))| {
        let (array, origin): (Outcome<Array>, String) = match found {
            Some(found) => found,
            None => {
                let text = texts.next().expect("they were counted");
                let Some(path) = text.strip_prefix('@').filter(|_| ty.signature().is_none()) else {
                    return xopt_interp::parse_argument(ir, function, text, ty);
                };
                (read_array(path), path.into())
            }
        };
        let dense = array.and_then(|it| it.as_type(ty)).map_err(|why| {
            ir.error(function, format_args!("cannot take '{origin}' as argument {index}: {why}"))
        })?;
        Ok(match dense.get(0).filter(|_| !ty.is_shaped()) {
            Some(number) => Attr::splat(ty, number),
            None => ir.dense_attr(dense),
        })
    };
    named.into_iter().zip(inputs).enumerate().map(argument).collect()
}

/// Writes `0.npy`, `1.npy` and so on.
pub(crate) fn save(folder: &Path, results: &[RunValue], types: &[Type]) -> Result {
    for (index, (result, &ty)) in results.iter().zip(types).enumerate() {
        let path = folder.join(format!("{index}.npy"));
        let written = to_npy(result, ty).and_then(|bytes| {
            Ok(fs::create_dir_all(folder).and_then(|()| fs::write(&path, bytes))?)
        });
        written.map_err(|why| {
            Diagnostic::error(
                Loc::UNKNOWN,
                format_args!("cannot save result {index} as '{}': {why}", path.display()),
            )
        })?;
    }
    Ok(())
}
