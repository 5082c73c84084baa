//! Bytecode comes back whole, in every version, and a damaged file is an error.

use std::fs;
use std::path::Path;

use xopt::bytecode::{VERSION, encode};
use xopt::ir::{ParseOptions, Source};
use xopt::prelude::*;

use crate::text::{TESTS, files, generic, parse, parts};

fn write(ir: &Ir, version: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    encode(ir, version)?.write_to(&mut bytes).unwrap();
    Ok(bytes)
}

fn read(bytes: &[u8]) -> Result<Ir> {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    let ir = xopt::bytecode::read(&Source::new("test", bytes), &options)?;
    ir.verify().map(|()| ir)
}

/// For each value, the place of each use among all ops, in the order of its list.
fn use_lists(ir: &Ir) -> Vec<Vec<(usize, usize)>> {
    let places = std::collections::HashMap::<_, _>::from_iter(ir.walk(ir.root()).zip(0..));
    let blocks = |op| ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
    let values = ir
        .walk(ir.root())
        .flat_map(|op| ir.results(op).chain(blocks(op).flat_map(|it| ir.args(it)).copied()));
    values.map(|value| ir.uses(value).map(|it| (places[&it.op], it.index)).collect()).collect()
}

#[test]
fn every_file_test_comes_back() {
    let (mut kept, mut refused) = (0, 0);
    for path in files(TESTS, ".mlir") {
        for ir in parts(&path).iter().filter_map(|text| parse(text).ok()) {
            for version in [VERSION, (kept + refused) % VERSION] {
                let bytes = match write(&ir, version) {
                    Ok(bytes) => bytes,
                    Err(fault) => {
                        assert!(
                            fault.to_string().contains("write text instead"),
                            "{path:?}: {fault}"
                        );
                        refused += 1;
                        continue;
                    }
                };
                let again = read(&bytes)
                    .unwrap_or_else(|fault| panic!("{path:?}, version {version}: {fault}"));
                assert_eq!(
                    generic(&again, true),
                    generic(&ir, true),
                    "{path:?}, version {version}"
                );
                assert!(version < 3 || use_lists(&again) == use_lists(&ir), "{path:?}");
                kept += 1;
            }
        }
    }
    assert!(kept > 20 * refused, "{kept} were written, and {refused} refused");
}

/// The files are as each release wrote them, or as mlir-opt wrote the same text, and must never be changed.
#[test]
fn stored_bytecode_opens_whole() {
    let stored = files(Path::new(TESTS).join("released"), ".mlirbc");
    assert!(stored.len() > 3);
    for path in stored {
        let expected =
            parse(&fs::read_to_string(path.with_file_name("sample.ir")).unwrap()).unwrap();
        let found =
            read(&fs::read(&path).unwrap()).unwrap_or_else(|fault| panic!("{path:?}: {fault}"));
        assert_eq!(generic(&found, false), generic(&expected, false), "{path:?}");
    }
}

#[test]
fn a_damaged_file_is_an_error_or_other_ir() {
    let mut rng = fastrand::Rng::with_seed(1);
    for path in files(Path::new(TESTS).join("released"), ".mlirbc") {
        let whole = fs::read(path).unwrap();
        for _ in 0..100 {
            let cut = read(&whole[..rng.usize(..whole.len())]);
            assert!(
                cut.is_err_and(|fault| fault.to_string().contains("in the bytecode at offset"))
            );
            let mut damaged = whole.clone();
            damaged[rng.usize(..whole.len())] = rng.u8(..);
            if let Ok(ir) = read(&damaged) {
                parse(&ir.to_string()).unwrap();
            }
        }
    }
}

#[test]
fn a_null_in_the_name_of_an_op_is_an_error() {
    let mut bytes = write(&parse("\"some.marker\"() : () -> ()").unwrap(), VERSION).unwrap();
    let name = bytes.windows(6).position(|it| it == b"marker").unwrap();
    bytes[name + 2] = 0;
    assert!(read(&bytes).is_err_and(|fault| fault.to_string().contains("has a null character")));
}

#[test]
fn a_resource_is_not_copied() {
    let data = "00".repeat(1 << 16);
    let text = format!(
        "\"a.b\"() {{w = dense_resource<w> : tensor<65536xi8>}} : () -> ()
         {{-# dialect_resources: {{ builtin: {{ w: \"0x40000000{data}\" }} }} #-}}"
    );
    let source = Source::new("test", write(&parse(&text).unwrap(), VERSION).unwrap());
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    let ir = xopt::bytecode::read(&source, &options).unwrap();
    let Some(xopt::ir::Resource::Blob { alignment: 64, bytes }) = ir.resource(Ident::new("w"))
    else {
        panic!("it is lost")
    };
    let offset = (bytes.as_ptr() as usize).wrapping_sub(source.text().as_ptr() as usize);
    assert!(offset < source.text().len() && offset.is_multiple_of(64));
}
