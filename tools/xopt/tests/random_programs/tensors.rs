//! Random programs on tensors: slices that overlap, loops that carry tensors, branches and calls.

use std::collections::BTreeSet;

use fastrand::Rng;
use xopt::interp::{
    CheckOptions, Checker, Choices, Data, Datum, Host, Limits, Memory, Program, RunValue,
    find_function, parse_arguments, signature,
};
use xopt::pass::RunOptions;
use xopt::prelude::*;

use super::kit::Generator;
use super::setting;

const GRID: &str = "tensor<4x4xi32>";
const PART: &str = "tensor<2x2xi32>";
const MAX_DEPTH: usize = 2;

/// Each runs under the checker, a pass at a time, and each pass must change some program.
pub(crate) const PIPELINES: &[&str] = &[
    "canonicalize,fold-tensor-subset-ops,loop-invariant-subset-hoisting,resolve-shaped-type-result-dims,eliminate-empty-tensors,\
     convert-elementwise-to-linalg,one-shot-bufferize{bufferize-function-boundaries},drop-equivalent-buffer-results,\
     buffer-hoisting,buffer-loop-hoisting,promote-buffers-to-stack{max-alloc-size-in-bytes=16},buffer-deallocation-pipeline,\
     convert-bufferization-to-memref,convert-linalg-to-loops",
    "convert-tensor-to-linalg,convert-elementwise-to-linalg,linalg-generalize-named-ops,linalg-inline-scalar-operands,\
     linalg-fold-unit-extent-dims,linalg-fuse-elementwise-ops,linalg-specialize-generic-ops,empty-tensor-to-alloc-tensor,\
     one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},\
     buffer-results-to-out-params,ownership-based-buffer-deallocation,buffer-deallocation-simplification,\
     bufferization-lower-deallocations,optimize-allocation-liveness,convert-linalg-to-parallel-loops",
    "convert-elementwise-to-linalg,linalg-tile{tile-sizes=3,2,2 fuse-producers},resolve-ranked-shaped-type-result-dims,\
     canonicalize,one-shot-bufferize,convert-linalg-to-affine-loops",
    "lower-tensors{fuse},plan-buffers,outline-nests",
    "convert-elementwise-to-linalg,linalg-fuse-for-loops",
    "O3{vector-bits=128}",
];

struct Scope {
    /// The tensors in scope, and their types.
    values: Vec<(String, &'static str)>,
    /// The values in scope that are 0, 1 or 2.
    offsets: Vec<String>,
    depth: usize,
    may_call: bool,
}

impl Generator<Scope> {
    fn tensor(&mut self, ty: &'static str) -> String {
        let known =
            Vec::from_iter(self.state.values.iter().filter(|it| it.1 == ty).map(|it| it.0.clone()));
        known[self.rng.usize(..known.len()).max(self.rng.usize(..known.len()))].clone()
    }

    fn add(&mut self, ty: &'static str, op: String) -> String {
        let name = self.define(op);
        self.state.values.push((name.clone(), ty));
        name
    }

    fn offset(&mut self) -> String {
        self.pick(&self.state.offsets.clone())
    }

    fn slice(&mut self) -> String {
        match self.rng.u32(..6) {
            0 => "[0, 1] [2, 2] [2, 2]".into(),
            1 | 2 => format!("[{}, {}] [2, 2] [1, 1]", self.pick(&[0, 2]), self.pick(&[0, 1, 2])),
            _ => format!("[{}, {}] [2, 2] [1, 1]", self.offset(), self.offset()),
        }
    }

    /// A tensor to overwrite.
    fn init(&mut self, ty: &'static str) -> String {
        match (self.rng.u32(..3), ty) {
            (0, _) => self.tensor(ty),
            (1, GRID) => "%empty".into(),
            _ => self.define(format!("tensor.empty() : {ty}")),
        }
    }

    fn compute(&mut self, ty: &'static str, into: Option<String>) -> String {
        let [a, b] = [(); 2].map(|()| self.tensor(ty));
        let choice = self.rng.u32(..7);
        let init = into.unwrap_or_else(|| if choice < 2 { self.tensor(ty) } else { self.init(ty) });
        let op = match choice {
            0 => format!("linalg.matmul ins({a}, {b} : {ty}, {ty}) outs({init} : {ty}) -> {ty}"),
            2 => format!("linalg.fill ins(%x : i32) outs({init} : {ty}) -> {ty}"),
            3 => {
                format!("linalg.transpose ins({a} : {ty}) outs({init} : {ty}) permutation = [1, 0]")
            }
            4 => format!("linalg.sub ins({a}, {b} : {ty}, {ty}) outs({init} : {ty}) -> {ty}"),
            5 => format!("arith.xori {a}, {b} : {ty}"),
            _ => {
                let map = self.pick(&["(i, j)", "(j, i)", "(i, i)", "(1, 0)"]);
                let other = if choice == 1 { "%old" } else { "%q" };
                format!(
                    "linalg.generic {{indexing_maps = [affine_map<(i, j) -> {map}>, #same, #same], iterator_types = [\"parallel\", \"parallel\"]}}
                       ins({a}, {b} : {ty}, {ty}) outs({init} : {ty}) {{
                     ^bb0(%p: i32, %q: i32, %old: i32):
                       %row = linalg.index 0 : index
                       %weight = arith.index_cast %row : index to i32
                       %sum = arith.addi %p, %weight : i32
                       %new = arith.muli %sum, {other} : i32
                       linalg.yield %new : i32
                     }} -> {ty}"
                )
            }
        };
        self.add(ty, op)
    }

    /// Writes the ops of a region, and gives two grids that are then in scope.
    fn region(&mut self, args: &[&String], offset: Option<&String>) -> [String; 2] {
        let outer = (self.state.values.len(), self.state.offsets.len());
        self.state.values.extend(args.iter().map(|&it| (it.clone(), GRID)));
        self.state.offsets.extend(offset.cloned());
        self.state.depth += 1;
        if let Some(&carried) = args.first().filter(|_| self.rng.bool()) {
            self.update_part(carried.clone());
        }
        (0..self.rng.u32(..4)).for_each(|_| self.statement());
        let mut given = [(); 2].map(|()| self.tensor(GRID));
        if self.rng.u32(..3) == 0 && args.len() == 2 {
            given = [
                self.state.values.iter().rfind(|it| it.1 == GRID).unwrap().0.clone(),
                args[1].clone(),
            ];
        }
        self.state.depth -= 1;
        self.state.values.truncate(outer.0);
        self.state.offsets.truncate(outer.1);
        given
    }

    fn update_part(&mut self, grid: String) {
        let slice = self.slice();
        let part = self.define(format!("tensor.extract_slice {grid}{slice} : {GRID} to {PART}"));
        let new = self.compute(PART, Some(part));
        let slice = if self.rng.u32(..4) == 0 { self.slice() } else { slice };
        self.add(
            GRID,
            format!("tensor.insert_slice {new} into {grid}{slice} : {PART} into {GRID}"),
        );
    }

    fn control(&mut self) {
        let ([a, b], [iv, p, q, r]) =
            ([(); 2].map(|()| self.tensor(GRID)), [(); 4].map(|()| self.name()));
        let pair = format!("{GRID}, {GRID}");
        let yields = |[a, b]: [String; 2]| format!("scf.yield {a}, {b} : {pair}");
        let end = self.pick(&["%c3", "%n"]);
        match self.rng.u32(..5) {
            0 | 1 => {
                self.line(format!("{r}:2 = scf.for {iv} = %c0 to {end} step %c1 iter_args({p} = {a}, {q} = {b}) -> ({pair}) {{"));
                let given = self.region(&[&p, &q], Some(&iv));
                self.line(yields(given));
            }
            2 => {
                self.line(format!("{r}:2 = scf.if %flag -> ({pair}) {{"));
                let given = self.region(&[], None);
                self.line(yields(given) + "\n} else {");
                let given = self.region(&[], None);
                self.line(yields(given));
            }
            3 => {
                self.line(format!("{r}:3 = scf.while ({p} = {a}, {q} = {b}, {iv} = %c0) : ({pair}, index) -> ({pair}, index) {{"));
                let [c, d] = self.region(&[&p, &q], None);
                let more = self.define(format!("arith.cmpi ult, {iv}, {end} : index"));
                self.line(format!("scf.condition({more}) {c}, {d}, {iv} : {pair}, index\n}} do {{\n^bb0({p}: {GRID}, {q}: {GRID}, {iv}: index):"));
                let [c, d] = self.region(&[&p, &q], Some(&iv));
                let next = self.define(format!("arith.addi {iv}, %c1 : index"));
                self.line(format!("scf.yield {c}, {d}, {next} : {pair}, index"));
            }
            _ => {
                self.line(format!("{r} = scf.forall ({iv}) = (0) to (4) step (2) shared_outs({p} = {a}) -> {GRID} {{"));
                let (outer, own) = (self.state.values.len(), format!("[{iv}, 1] [2, 2] [1, 1]"));
                let read = if self.rng.u32(..3) == 0 { self.slice() } else { own.clone() };
                let part =
                    self.add(PART, format!("tensor.extract_slice {p}{read} : {GRID} to {PART}"));
                let into = self.rng.bool().then_some(part);
                let new = self.compute(PART, into);
                self.line(format!("scf.forall.in_parallel {{ tensor.parallel_insert_slice {new} into {p}{own} : {PART} into {GRID} }}\n}}"));
                self.state.values.truncate(outer);
                return self.state.values.push((r, GRID));
            }
        }
        self.line("}");
        self.state.values.extend([0, 1].map(|index| (format!("{r}#{index}"), GRID)));
    }

    fn statement(&mut self) {
        let ([grid, other], part, slice) =
            ([(); 2].map(|()| self.tensor(GRID)), self.tensor(PART), self.slice());
        let at = format!("[{}, {}]", self.offset(), self.offset());
        match self.rng.u32(..18) {
            0..=2 => _ = self.compute(GRID, None),
            3 => _ = self.compute(PART, None),
            4 => {
                _ = self.add(PART, format!("tensor.extract_slice {grid}{slice} : {GRID} to {PART}"))
            }
            5 => {
                _ = self.add(
                    GRID,
                    format!("tensor.insert_slice {part} into {grid}{slice} : {PART} into {GRID}"),
                )
            }
            6 => self.update_part(grid),
            7 => {
                let element = self.define(format!("tensor.extract {other}{at} : {GRID}"));
                self.add(GRID, format!("tensor.insert {element} into {grid}[%c3, %n] : {GRID}"));
            }
            8 => _ = self.add(GRID, format!("arith.select %flag, {grid}, {other} : {GRID}")),
            9 => {
                let body = "{ ^bb0(%pi: index, %pj: index): tensor.yield %x : i32 }";
                self.add(
                    GRID,
                    format!("tensor.pad {part} low[1, 2] high[1, 0] {body} : {PART} to {GRID}"),
                );
            }
            10 => {
                let flat = self.define(format!(
                    "tensor.collapse_shape {part} [[0, 1]] : {PART} into tensor<4xi32>"
                ));
                let row = self.define(format!("tensor.expand_shape {flat} [[0, 1]] output_shape [1, 4] : tensor<4xi32> into tensor<1x4xi32>"));
                let twice = self.define(format!("arith.addi {row}, {row} : tensor<1x4xi32>"));
                self.add(GRID, format!("tensor.insert_slice {twice} into {grid}[%n, 0] [1, 4] [1, 1] : tensor<1x4xi32> into {GRID}"));
            }
            11 => {
                let rows = self.define(format!(
                    "tensor.extract_slice {grid}[1, 0] [%c3, 4] [1, 1] : {GRID} to tensor<?x4xi32>"
                ));
                let both = self.define(format!("tensor.concat dim(0) {rows}, {other} : (tensor<?x4xi32>, {GRID}) -> tensor<?x4xi32>"));
                self.add(PART, format!("tensor.extract_slice {rows}[1, 1] [2, 2] [1, 1] : tensor<?x4xi32> to {PART}"));
                let some = self.define(format!(
                    "tensor.extract_slice {other}[0, 0] [%n, 4] [1, 1] : {GRID} to tensor<?x4xi32>"
                ));
                let longer = self.define(format!("tensor.concat dim(0) {some}, {both} : (tensor<?x4xi32>, tensor<?x4xi32>) -> tensor<?x4xi32>"));
                let size = self.define(format!("tensor.dim {longer}, %c0 : tensor<?x4xi32>"));
                let last = self.define(format!("arith.subi {size}, %c3 : index"));
                self.add(PART, format!("tensor.extract_slice {longer}[{last}, 0] [2, 2] [1, 1] : tensor<?x4xi32> to {PART}"));
            }
            12 | 13 if self.state.may_call => {
                let r = self.name();
                self.line(format!("{r}:2 = func.call @g({grid}, {other}, %x, %n) : ({GRID}, {GRID}, i32, index) -> ({GRID}, {GRID})"));
                self.state.values.extend([0, 1].map(|index| (format!("{r}#{index}"), GRID)));
            }
            _ if self.state.depth < MAX_DEPTH => self.control(),
            _ => self.update_part(grid),
        }
    }

    fn function(&mut self, header: &str, statements: u32) {
        self.text += &format!(
            "func.func {header}(%a: {GRID}, %b: {GRID}, %x: i32, %any: index) -> ({GRID}, {GRID}) {{
               %c0 = arith.constant 0 : index
               %c1 = arith.constant 1 : index
               %c3 = arith.constant 3 : index
               %n = arith.remui %any, %c3 : index
               %zero = arith.constant 0 : i32
               %flag = arith.cmpi sgt, %x, %zero : i32
               %empty = tensor.empty() : {GRID}
               %fixed = arith.constant dense<[[2, 3], [5, 7]]> : {PART}\n"
        );
        self.state.values = vec![("%fixed".into(), PART), ("%a".into(), GRID), ("%b".into(), GRID)];
        (0..statements).for_each(|_| self.statement());
        if self.rng.u32(..5) == 0 {
            let [a, b] = [(); 2].map(|()| self.tensor(GRID));
            self.line(format!(
                "cf.br ^again({a}, %c0 : {GRID}, index)\n^again(%carried: {GRID}, %count: index):"
            ));
            self.state.values.push(("%carried".into(), GRID));
            let next = self.compute(GRID, None);
            self.line("%step = arith.addi %count, %c1 : index\n%more = arith.cmpi ult, %count, %n : index");
            self.line(format!("cf.cond_br %more, ^again({next}, %step : {GRID}, index), ^done({b} : {GRID})\n^done(%last: {GRID}):"));
            self.state.values.push(("%last".into(), GRID));
        }
        let [a, b] = [(); 2].map(|()| self.tensor(GRID));
        self.line(format!("return {a}, {b} : {GRID}, {GRID}\n}}"));
    }
}

fn program(seed: u64) -> String {
    let scope = Scope {
        values: Vec::new(),
        offsets: ["%c0", "%c1", "%n"].map(String::from).into(),
        depth: 0,
        may_call: false,
    };
    let mut generator = Generator::new(
        Rng::with_seed(seed),
        "#same = affine_map<(i, j) -> (i, j)>\n".into(),
        scope,
    );
    generator.function("private @g", seed as u32 % 4);
    generator.state.may_call = true;
    generator.function("@f", 7);
    generator.text
}

fn seeds() -> std::ops::Range<u64> {
    let first = setting("XOPT_RANDOM_SEED", 0);
    first..first + 4 * setting("XOPT_RANDOM_PROGRAMS", 10)
}

#[test]
fn no_pass_changes_what_a_tensor_program_does() {
    let mut options = CheckOptions::default();
    options.inputs = 4;
    let mut checker = Checker::new(options);
    let passes = |pipeline: &'static str| {
        pipeline.split(',').scan(0, |start, piece| {
            Some((std::mem::replace(start, *start + piece.len() + 1), piece))
        })
    };
    let mut idle = BTreeSet::new();
    let mut fired = BTreeSet::new();
    for (seed, &pipeline) in seeds().flat_map(|seed| PIPELINES.iter().map(move |it| (seed, it))) {
        let text = program(seed);
        let mut ir: Ir =
            text.parse().unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{text}"));
        let starts = Vec::from_iter(
            passes(pipeline)
                .filter(|it| it.1.starts_with(char::is_alphabetic))
                .map(|it| it.0)
                .chain([pipeline.len() + 1]),
        );
        for pass in starts.windows(2).map(|it| &pipeline[it[0]..it[1] - 1]) {
            let revision = ir.revision();
            match checker.run_pipeline(&pass.parse().unwrap(), &mut ir, RunOptions::default()) {
                Ok(None) => {}
                Ok(Some(it)) => {
                    panic!("seed {seed}: {}\n{}", it.report, it.reproducer.unwrap_or_default())
                }
                Err(fault) => panic!("seed {seed}, {pass}: {fault}\n{text}"),
            }
            if ir.revision() == revision { &mut idle } else { &mut fired }.insert(pass);
        }
    }
    let idle = Vec::from_iter(idle.difference(&fired));
    assert!(idle.is_empty() || seeds() != (0..40), "never changed anything: {idle:?}");
    assert!(checker.checked() > 10 * seeds().count(), "too little was checked: {checker}");
}

struct Silent;

impl Host for Silent {
    fn print(&mut self, _: &[u8]) -> Result<(), Stop> {
        Ok(())
    }
}

/// The results and the arguments after a call of `@f`, and how many heap buffers are then live.
fn outcome(ir: &Ir, args: &[Attr]) -> Result<(Vec<String>, usize)> {
    xopt::ir::Workers::enter(|| {
        let (program, function) = (Program::new(ir), find_function(ir, "f")?);
        let (inputs, results) = signature(ir, function);
        let mut host = Silent;
        let mut machine =
            Machine::new(&program, &mut host, Memory::new(Limits::default()), Choices::default());
        let held: Data = args
            .iter()
            .zip(inputs)
            .map(|(&arg, &ty)| Datum::from(arg).held_as(ty, machine.memory_mut()).unwrap())
            .collect();
        let returned =
            machine.call(function, held.clone()).map_err(|stop| stop.diagnostic(ir, function))?;
        let shown = results.iter().chain(inputs).zip(returned.iter().chain(&held));
        Ok((
            shown.map(|(&ty, it)| RunValue::new(ty, it, machine.memory()).to_string()).collect(),
            machine.memory().live_heap_buffers(),
        ))
    })
}

#[test]
fn lowered_tensor_programs_keep_their_arguments_and_free_the_rest() {
    for seed in seeds() {
        let text = program(seed);
        let before: Ir = text.parse().unwrap();
        let mut after = before.clone();
        let pipeline =
            ["lower-tensors", "lower-tensors{fuse}", "linalg-tile{tile-sizes=2,3},lower-tensors"]
                [seed as usize % 3];
        pipeline
            .parse::<Pipeline>()
            .unwrap()
            .run(&mut after)
            .unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{text}"));
        #[cfg(feature = "jit")]
        let jit = xopt::jit::Jit::new(before.clone()).unwrap();
        let mut rng = Rng::with_seed(!seed);
        for n in 0..3 {
            let mut grid = || format!("{:?}", [(); 4].map(|()| [(); 4].map(|()| rng.i32(-9..10))));
            let args = parse_arguments(
                &before,
                "f",
                &[grid(), grid(), (1 - (n + seed) as i32 % 2 * 3).to_string(), n.to_string()],
            )
            .unwrap();
            let expected = outcome(&before, &args).unwrap().0;
            let found = outcome(&after, &args)
                .unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{text}\n{after}"));
            // Two arguments and two results.
            assert_eq!(found, (expected.clone(), 4), "seed {seed}, n = {n}\n{text}\n{after}");
            #[cfg(feature = "jit")]
            {
                // SAFETY: the interpreter has just found that this run is defined.
                #[allow(unsafe_code)]
                let results =
                    unsafe { jit.call("f", args.iter().copied().map(Into::into), &mut Vec::new()) }
                        .unwrap();
                assert_eq!(
                    Vec::from_iter(results.iter().map(ToString::to_string)),
                    expected[..2],
                    "seed {seed}\n{text}"
                );
            }
        }
    }
}
