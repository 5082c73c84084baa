//! `xopt-beside-isl XOPT FOLDER`: times both libraries on the dependence queries of each `.mlir`
//! file in FOLDER, and checks that they agree. Both use the system's allocator.

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use xopt_presburger::{Budget, Linear, Relation, Set};

type Isl = *mut c_void;

const INPUT: c_int = 2;
const OUTPUT: c_int = 3;
const RUNS: usize = 5;

#[link(name = "isl")]
unsafe extern "C" {
    fn isl_ctx_alloc() -> Isl;
    fn isl_map_read_from_str(context: Isl, text: *const c_char) -> Isl;
    fn isl_map_copy(map: Isl) -> Isl;
    fn isl_map_free(map: Isl) -> Isl;
    fn isl_map_reverse(map: Isl) -> Isl;
    fn isl_map_apply_range(first: Isl, second: Isl) -> Isl;
    fn isl_map_equate(map: Isl, kind: c_int, at: c_int, other_kind: c_int, other: c_int) -> Isl;
    fn isl_map_order_lt(map: Isl, kind: c_int, at: c_int, other_kind: c_int, other: c_int) -> Isl;
    fn isl_map_is_empty(map: Isl) -> c_int;
    fn isl_map_lexmax(map: Isl) -> Isl;
    fn isl_map_is_equal(first: Isl, second: Isl) -> c_int;
}

struct Access {
    buffer: String,
    writes: bool,
    relation: Relation,
}

fn accesses(xopt: &str, file: &Path) -> Vec<Access> {
    let run = Command::new(xopt).arg(file).arg("--affine-print-dependences=relations").output();
    let remarks = String::from_utf8(run.expect("xopt should run").stderr).unwrap();
    let access = |line: &str| {
        let (what, relation) = line.split_once(" touches ")?;
        let buffer = what.rsplit_once('%')?.1.split(' ').next()?.into();
        Some(Access { buffer, writes: what.contains("the store"), relation: relation.parse().unwrap() })
    };
    remarks.lines().filter_map(access).collect()
}

/// For each depth, the pairs of iterations that first differ there and touch one element.
fn ours(source: &Relation, sink: &Relation, budget: &Budget) -> Vec<Relation> {
    let conflicts = source.then(&sink.inverse(), budget).unwrap();
    let (params, inputs) = (conflicts.params(), conflicts.inputs());
    let rise = |dim| Linear::var(params + inputs + dim) - Linear::var(params + dim);
    let at_depth = |depth| {
        let disjuncts = conflicts.pairs().disjuncts().iter().cloned().map(|mut disjunct| {
            (0..depth).for_each(|outer| disjunct.add_equality(rise(outer)));
            disjunct.add_inequality(rise(depth) - 1);
            disjunct
        });
        Relation::new(inputs, Set::new(params, conflicts.pairs().dims(), disjuncts))
    };
    (0..inputs.min(conflicts.outputs())).map(at_depth).collect()
}

/// As `ours`. It gives each relation to `query`, which must free it.
fn theirs<T>(source: Isl, sink: Isl, depths: usize, query: impl Fn(Isl) -> T) -> Vec<T> {
    unsafe {
        let conflicts =
            isl_map_apply_range(isl_map_copy(source), isl_map_reverse(isl_map_copy(sink)));
        let at_depth = |depth| {
            let same = (0..depth).fold(isl_map_copy(conflicts), |map, dim| {
                isl_map_equate(map, INPUT, dim, OUTPUT, dim)
            });
            query(isl_map_order_lt(same, INPUT, depth, OUTPUT, depth))
        };
        let answers = (0..depths as c_int).map(at_depth).collect();
        isl_map_free(conflicts);
        answers
    }
}

/// Adds the best of several runs to `total`.
fn timed<T>(total: &mut Duration, work: impl Fn() -> T) -> T {
    let once = |_| {
        let start = Instant::now();
        (work(), start.elapsed())
    };
    let (answer, time) = (0..RUNS).map(once).min_by_key(|run| run.1).unwrap();
    *total += time;
    answer
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let [_, xopt, folder] = &args[..] else { panic!("usage: xopt-beside-isl XOPT FOLDER") };
    let files = std::fs::read_dir(folder)
        .expect("the folder should exist")
        .map(|entry| entry.unwrap().path());
    let context = unsafe { isl_ctx_alloc() };
    let read = |it: &Relation| unsafe {
        isl_map_read_from_str(context, CString::new(it.to_string()).unwrap().as_ptr())
    };
    let (mut times, mut queries) = ([[Duration::ZERO; 2]; 2], 0);
    for file in files.filter(|path| path.extension().is_some_and(|it| it == "mlir")) {
        let all = accesses(xopt, &file);
        for (source, sink) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
            let (from, to) = (&source.relation, &sink.relation);
            let is_comparable = (from.params(), from.outputs()) == (to.params(), to.outputs());
            if source.buffer != sink.buffer || !(source.writes || sink.writes) || !is_comparable {
                continue;
            }
            let (first, second, budget) = (read(from), read(to), Budget::new(u64::MAX));
            let is_empty = |it: &Relation| it.pairs().is_empty(&budget).unwrap();
            let empty = timed(&mut times[0][0], || {
                Vec::from_iter(ours(from, to, &budget).iter().map(is_empty))
            });
            let is_empty = |map| unsafe { (isl_map_is_empty(map) == 1, isl_map_free(map)).0 };
            assert_eq!(
                empty,
                timed(&mut times[0][1], || theirs(first, second, empty.len(), is_empty)),
                "{from} {to}"
            );

            let last_source = |it: &Relation| it.inverse().lexmax(&budget).unwrap();
            let last = timed(&mut times[1][0], || {
                Vec::from_iter(ours(from, to, &budget).iter().map(last_source))
            });
            let last_source = |map| unsafe { isl_map_lexmax(isl_map_reverse(map)) };
            let expected =
                timed(&mut times[1][1], || theirs(first, second, empty.len(), last_source));
            for (found, expected) in last.iter().zip(expected) {
                assert_eq!(unsafe { isl_map_is_equal(read(found), expected) }, 1, "{from} {to}");
            }
            queries += empty.len();
        }
    }
    println!("{queries} queries of each kind, with the same answers");
    for (kind, [ours, theirs]) in
        ["is there a dependence", "its last source"].into_iter().zip(times)
    {
        println!(
            "{kind}: xopt {ours:.1?}, isl {theirs:.1?}, {:.1}x",
            theirs.div_duration_f64(ours)
        );
    }
}
