//! `--profile`: times each loop and call in the body of a function, by a closure that is called between them.

use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use xopt_func::{Call, Func};
use xopt_interp::{Environment, RunValue};
use xopt_ir::Loop;
use xopt_ir::prelude::*;

const MARK: &str = "xopt.profile";
/// Arithmetic is counted through so many levels of regions and calls, and in so many ops.
const MAX_DEPTH: usize = 64;
const MAX_OPS: usize = 1 << 20;

/// The parts of a function that come from one line.
struct Line {
    loc: Loc,
    time: Duration,
    runs: u64,
    /// Its operations on floats so far, if they are known.
    flops: Option<f64>,
}

#[derive(Default)]
struct Clock {
    lines: Vec<Line>,
    /// For each part, its line and its operations.
    parts: Vec<(usize, Option<f64>)>,
    running: Option<(usize, Instant)>,
}

pub(crate) struct Profile(Arc<Mutex<Clock>>);

/// The operations on floats that an op does, if its loops have known lengths. A condition counts as its first branch.
fn flops(ir: &Ir, op: Op, depth: usize, budget: &mut usize) -> Option<f64> {
    *budget = budget.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
    let each = match ir.operator(op) {
        Some(Operator::FAdd | Operator::FSub | Operator::FMul | Operator::FDiv) => 1,
        Some(Operator::Fma) => 2,
        _ => 0,
    };
    let Some(&region) = ir.regions(ir.called_function(op).unwrap_or(op)).first() else {
        return Some(
            (each * ir.results(op).map(|it| ir.ty(it).lane_count()).sum::<usize>()) as f64,
        );
    };
    let inner = ir
        .ops(ir.only_block(region)?)
        .map(|it| flops(ir, it, depth + 1, budget))
        .sum::<Option<f64>>()?;
    match ir.interface::<dyn Loop>(op) {
        Some(_) if inner == 0.0 => Some(0.0),
        Some(each) => Some(inner * each.trip_count(ir)? as f64),
        None => Some(inner),
    }
}

impl Profile {
    pub(crate) fn instrument(
        ir: &mut Ir,
        function: Op,
        environment: &mut Environment,
    ) -> Result<Profile> {
        let mark = Func::declare(ir, function, MARK, Type::function(&[Type::I64], &[]));
        ensure!(ir, function, mark.is_some() && ir.is::<Func>(function), "cannot be profiled");
        let ops = ir.blocks(ir.region(function, 0)).flat_map(|block| ir.ops(block));
        let is_part = |&op: &Op| {
            !ir.has_trait(op, Trait::Terminator)
                && (!ir.regions(op).is_empty() || ir.called_function(op).is_some())
        };
        let mut clock = Clock::default();
        let mut lines = rustc_hash::FxHashMap::default();
        for op in Vec::from_iter(ops.filter(is_part)) {
            let loc = ir.loc(op);
            let line = *lines.entry(loc.position().map(|it| (it.0, it.1))).or_insert_with(|| {
                clock.lines.push(Line { loc, time: Duration::ZERO, runs: 0, flops: Some(0.0) });
                clock.lines.len() - 1
            });
            for (point, number) in
                [(Point::Before(op), clock.parts.len() as i64), (Point::After(op), -1)]
            {
                ir.at(point, |ir| {
                    let number = xopt_arith::constant(ir, Type::I64, number);
                    Call::build(ir, MARK.into(), &[number], &[]);
                });
            }
            clock.parts.push((line, flops(ir, op, 0, &mut { MAX_OPS })));
        }
        let clock = Arc::new(Mutex::new(clock));
        let shared = clock.clone();
        environment.define(MARK, move |args: &mut [RunValue]| {
            let next = args[0].to_i64().and_then(|it| usize::try_from(it).ok());
            shared.lock().unwrap_or_else(PoisonError::into_inner).switch(next);
            Ok(Vec::new())
        });
        Ok(Profile(clock))
    }

    /// The slowest lines first, with the time for one of so many calls.
    pub(crate) fn report(&self, calls: u64) -> String {
        let mut lines =
            std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner).lines);
        lines.retain(|line| line.runs > 0);
        lines.sort_by_key(|line| std::cmp::Reverse(line.time));
        let total: f64 = lines.iter().map(|line| line.time.as_secs_f64()).sum();
        let mut text = String::from("        ms   share  GFLOP/s  line\n");
        for Line { loc, time, flops, .. } in lines {
            let seconds = time.as_secs_f64();
            let rate = flops
                .filter(|&it| it > 0.0)
                .map_or("-".into(), |it| format!("{:.1}", it / seconds / 1e9));
            let place = loc.position().map_or("unknown".into(), |(file, line, _)| {
                format!("{}:{line}", file.to_string().escape_debug())
            });
            _ = writeln!(
                text,
                "{:10.3} {:6.1}% {rate:>8}  {place}",
                1e3 * seconds / calls as f64,
                100.0 * seconds / total
            );
        }
        text
    }
}

impl Clock {
    fn switch(&mut self, next: Option<usize>) {
        if let Some((part, start)) = self.running.take()
            && let Some(&(line, flops)) = self.parts.get(part)
        {
            let line = &mut self.lines[line];
            line.time += start.elapsed();
            line.runs += 1;
            line.flops = line.flops.zip(flops).map(|(sum, more)| sum + more);
        }
        self.running = next.map(|part| (part, Instant::now()));
    }
}
