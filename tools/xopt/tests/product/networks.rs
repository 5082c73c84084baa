//! A network from files to files: weights, arguments, results and a profile.

#![cfg(feature = "jit")]

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const NETWORK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/networks/small.mlir");

fn numbers(count: usize) -> Vec<u8> {
    (0..count)
        .flat_map(|index| (((index * 37 % 101) as f32 - 50.0) / 200.0).to_le_bytes())
        .collect()
}

fn npy(dtype: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!(
        "{:117}\n",
        format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': ({shape}), }}")
    );
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

fn safetensors(tensors: &[(&str, &[usize])]) -> Vec<u8> {
    let (mut entries, mut data) = (Vec::new(), Vec::new());
    for (name, shape) in tensors {
        let start = data.len();
        data.extend(numbers(shape.iter().product()));
        entries.push(format!(
            r#""{name}":{{"dtype":"F32","shape":{shape:?},"data_offsets":[{start},{}]}}"#,
            data.len()
        ));
    }
    let header = format!("{{{}}}", entries.join(","));
    [&(header.len() as u64).to_le_bytes()[..], header.as_bytes(), &data].concat()
}

fn folder(files: &[(&str, Vec<u8>)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

/// Both streams, if it succeeds or else as the error.
fn run(folder: &TempDir, file: &str, flags: &str) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_xopt"))
        .arg(file)
        .args(flags.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    if output.status.success() { Ok(text) } else { Err(text) }
}

#[test]
fn a_network_runs_from_files_to_files() {
    let weights = safetensors(&[("filters", &[8, 3, 3, 3]), ("bias", &[8]), ("layer", &[10, 128])]);
    let folder = folder(&[
        ("x.npy", npy("<f4", false, "2, 3, 4, 4", &numbers(96))),
        ("w.safetensors", weights),
    ]);
    let saved = |flags: &str| {
        let report = run(
            &folder,
            NETWORK,
            &format!(
                "--run=forward --arg=@x.npy --weights=w.safetensors --save-results=out {flags}"
            ),
        )
        .unwrap();
        let file = fs::read(folder.path().join("out/0.npy")).unwrap();
        assert!(String::from_utf8_lossy(&file).contains("'<f4'"));
        (
            report,
            Vec::from_iter(
                file[file.len() - 80..]
                    .chunks(4)
                    .map(|it| f32::from_le_bytes(it.try_into().unwrap())),
            ),
        )
    };
    let (_, exact) = saved("--engine=interp");
    let (report, fast) = saved("-O3 --fast-math --profile");
    assert!((exact[..10].iter().sum::<f32>() - 1.0).abs() < 1e-5 && exact[0] != exact[1]);
    assert!(exact.iter().zip(&fast).all(|(a, b)| (a - b).abs() < 1e-5), "{exact:?} {fast:?}");
    assert!(report.contains("GFLOP/s") && report.contains("small.mlir:27"), "{report}");
}

#[test]
fn arrays_are_read_in_either_order_or_refused_by_name() {
    let module =
        "func.func @same(%x: tensor<2x3xi8>) -> tensor<2x3xi8> { return %x : tensor<2x3xi8> }
    func.func @stored() -> tensor<2xf32> {
      %pair = arith.constant dense_resource<pair> : tensor<2xf32>
      return %pair : tensor<2xf32>
    }";
    let data = [1, 2, 3, 4, 5, 6];
    let folder = folder(&[
        ("m.mlir", module.into()),
        ("c.npy", npy("|i1", false, "2, 3", &data)),
        ("fortran.npy", npy("|u1", true, "2, 3", &data)),
        ("shape.npy", npy("|i1", false, "3, 2", &data)),
        ("big.npy", npy(">i2", false, "3,", &data)),
        ("short.npy", npy("|i1", false, "2, 3", &data[..4])),
        ("w.safetensors", safetensors(&[("pair", &[2])])),
        ("long.safetensors", safetensors(&[("pair", &[3])])),
    ]);
    let same = |file: &str| run(&folder, "m.mlir", &format!("--run=same --arg=@{file}"));
    assert_eq!(same("c.npy").unwrap(), "[[1, 2, 3], [4, 5, 6]]\n");
    assert_eq!(same("fortran.npy").unwrap(), "[[1, 3, 5], [2, 4, 6]]\n");
    for (file, words) in [
        (
            "shape.npy",
            "'shape.npy' as argument 0: it is a 'tensor<3x2xi8>', but a 'tensor<2x3xi8>' is needed",
        ),
        ("big.npy", "big-endian"),
        ("short.npy", "4 bytes of data"),
        ("m.mlir", "'m.mlir' as argument 0"),
        ("w.safetensors:pair", "it is a 'tensor<2xf32>'"),
        ("w.safetensors:other", "no such tensor"),
    ] {
        let message = same(file).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
    let stored = |file: &str| run(&folder, "m.mlir", &format!("--run=stored --weights={file}"));
    assert_eq!(stored("w.safetensors").unwrap(), "[-0.25, -0.065]\n");
    assert!(stored("long.safetensors").unwrap_err().contains("cannot take 'pair'"));
}
