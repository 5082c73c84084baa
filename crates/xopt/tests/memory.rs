//! xopt can live in a long-running process. This has a binary of its own, since it counts every byte.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use xopt::ir::Workers;
use xopt::prelude::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn live_bytes() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

/// A program with a call to inline, a large constant to fold, a distinct attribute and a resource.
fn program(seed: u32, lanes: u32) -> String {
    let digits = String::from_iter((0..lanes).map(|lane| format!("{:08X}", lane ^ seed)));
    let ty = format!("tensor<{lanes}xi32>");
    format!(
        r#"func.func private @twice(%x: {ty}) -> {ty} {{
          %sum = arith.addi %x, %x : {ty}
          return %sum : {ty}
        }}
        func.func @f() -> ({ty}, {ty}) attributes {{id = distinct[0]<>}} {{
          %c = arith.constant dense<"0x{digits}"> : {ty}
          %r = arith.constant dense_resource<data> : {ty}
          %0 = call @twice(%c) : ({ty}) -> {ty}
          return %0, %r : {ty}, {ty}
        }}
        {{-# dialect_resources: {{ builtin: {{ data: "0x04000000{digits}" }} }} #-}}"#
    )
}

/// How many bytes stay after each program has been parsed, optimized and dropped.
fn growth(programs: impl Iterator<Item = String>) -> usize {
    let pipeline: Pipeline = "inline,canonicalize,cse".parse().unwrap();
    let before = live_bytes();
    for text in programs {
        let mut ir: Ir = text.parse().unwrap();
        pipeline.run(&mut ir).unwrap();
        assert_eq!(ir.walk(ir.root()).of_kind::<xopt::arith::AddI>().count(), 0);
    }
    live_bytes().saturating_sub(before)
}

#[test]
fn memory_stays_flat() {
    Workers::new(1).run(|| {
        let text = program(0, 300);
        growth(std::iter::repeat_n(text.clone(), 10));
        let same = growth(std::iter::repeat_n(text, 10_000));
        assert!(same < 4096, "10,000 rounds of one file left {same} bytes");

        // Each has three constants of 16 KiB, of which only the handles may stay.
        let each = growth((1..=100).map(|seed| program(seed << 16, 4096))) / 100;
        assert!(each < 2048, "each new file left {each} bytes");
    });
}
