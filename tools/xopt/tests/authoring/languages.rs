//! Readers, emitters and engines, as a library sees them.

use xopt::driver::{Emitter, Reader, register};
use xopt::prelude::*;

use crate::{assert_says, xopt};

register!(Reader::binary("tally", b"\x01TALLY", |source, _| {
    let mut ir = Ir::new();
    ir.set_cursor_loc(source.loc(0));
    xopt::arith::index(&mut ir, source.text().len() as i64);
    Ok(ir)
}));

register!(Emitter::binary("tally", |ir, _, out| {
    Ok(out.write_all(&[1, ir.walk(ir.root()).count() as u8]))
}));

#[test]
fn a_reader_is_chosen_by_its_magic_number_and_an_emitter_writes_bytes() {
    let (_, out, _) = xopt(&["--mlir-print-debuginfo"], "\x01TALLY..");
    assert_says(&out, &["arith.constant 8 : index", "\"<stdin>\":1:1"]);
    assert_eq!(xopt(&["--emit=tally"], "module {}").1, "\x01\x01");
}

#[cfg(feature = "jit")]
#[test]
fn the_safe_entry_point_runs_no_machine_code() {
    let text = "func.func @f() -> i32 { %0 = ub.poison : i32 return %0 : i32 }";
    assert_eq!(xopt(&["--run=f"], text).1, "poison\n");
    let (status, _, err) = xopt(&["--run=f", "--engine=jit"], text);
    assert_eq!(status, 1);
    assert_says(&err, &["only `driver::run_native` allows"]);
}
