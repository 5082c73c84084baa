//! Dense nests in random layouts: products, windows, transpositions and pipelines, of known and unknown sizes.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;
use xopt::prelude::*;

use super::engines::compare;
use super::setting;

pub(crate) const PASSES: &[&str] = &["tile-dense-nests"];

struct Axis {
    name: String,
    size: usize,
    /// The size, or the argument that has it.
    bound: String,
}

struct Writer<'a> {
    rng: &'a mut Rng,
    element: &'static str,
    buffers: String,
    count: usize,
}

impl Writer<'_> {
    fn name(&mut self) -> String {
        self.count += 1;
        format!("%v{}", self.count)
    }

    fn arith(&mut self, to: &mut String, op: &str, a: &str, b: &str) -> String {
        let (name, element) = (self.name(), self.element);
        _ = writeln!(to, "{name} = arith.{op}{} {a}, {b} : {element}", &element[..1]);
        name
    }

    /// A buffer of numbers that differ, perhaps of a size that its type does not show. Gives its name and type.
    fn buffer(&mut self, shape: &[usize], element: &str) -> (String, String) {
        let [whole, name] = [(); 2].map(|()| self.name());
        let (total, seed) = (shape.iter().product::<usize>(), self.rng.u8(1..));
        let dims = |open: bool| {
            String::from_iter(
                shape.iter().map(|size| if open { "?x".into() } else { format!("{size}x") }),
            )
        };
        let (fixed, ty) = (
            format!("memref<{}{element}>", dims(false)),
            format!("memref<{}{element}>", dims(self.rng.u8(..4) == 0)),
        );
        let subscript = |dim: usize| {
            format!(
                "(%p floordiv {}) mod {}",
                shape[dim + 1..].iter().product::<usize>(),
                shape[dim]
            )
        };
        let convert = if element.starts_with('f') {
            "sitofp"
        } else if element == "i8" {
            "trunci"
        } else {
            "extsi"
        };
        _ = writeln!(
            self.buffers,
            "{whole} = memref.alloc() : {fixed}
            affine.for %p = 0 to {total} {{
              %mixed = affine.apply affine_map<(p) -> ((p * 37 + {seed}) mod 1009 - 500)>(%p)
              %short = arith.index_cast %mixed : index to i16
              %number = arith.{convert} %short : i16 to {element}
              affine.store %number, {whole}[{}] : {fixed}
            }}
            {name} = memref.cast {whole} : {fixed} to {ty}",
            Vec::from_iter((0..shape.len()).map(subscript)).join(", ")
        );
        (name, ty)
    }

    /// Loads from a new buffer, along some of the axes.
    fn load(&mut self, to: &mut String, outer: &[Axis], inner: &[Axis]) -> String {
        let mut dims: Vec<(String, usize)> = Vec::new();
        for axis in outer {
            let stride = self.rng.choice([0, 1, 1, 1, 1, 2, 3]).unwrap();
            dims.extend(
                (stride > 0)
                    .then(|| (format!("{} * {stride}", axis.name), (axis.size - 1) * stride + 1)),
            );
        }
        let windowed = dims.len();
        for Axis { name, size, .. } in inner {
            match self.rng.u8(..6) {
                0 => {}
                1 if windowed > 0 => {
                    let dim = &mut dims[self.rng.usize(..windowed)];
                    *dim = (format!("{} + {name}", dim.0), dim.1 + size - 1);
                }
                2 => dims.push((format!("{} - {name}", size - 1), *size)),
                _ => dims.push((name.clone(), *size)),
            }
        }
        self.rng.shuffle(&mut dims);
        let element =
            if self.element == "i32" && self.rng.u8(..3) == 0 { "i8" } else { self.element };
        let (buffer, ty) = self.buffer(&Vec::from_iter(dims.iter().map(|it| it.1)), element);
        let name = self.name();
        _ = writeln!(
            to,
            "{name} = affine.load {buffer}[{}] : {ty}",
            Vec::from_iter(dims.into_iter().map(|it| it.0)).join(", ")
        );
        if element == self.element {
            return name;
        }
        _ = writeln!(to, "{name}w = arith.extsi {name} : i8 to i32");
        name + "w"
    }

    fn term(&mut self, to: &mut String, outer: &[Axis], inner: &[Axis]) -> String {
        let first = self.load(to, outer, inner);
        if self.rng.u8(..4) == 0 {
            return first;
        }
        let second = self.load(to, outer, inner);
        self.arith(to, "mul", &first, &second)
    }
}

/// A function, and its arguments.
fn program(rng: &mut Rng) -> (String, Vec<String>) {
    let (mut args, mut points) = (Vec::new(), 1);
    let mut axes = |stem: &str, count: usize, sizes: &[usize], rng: &mut Rng| {
        Vec::from_iter((0..count).map(|index| {
            let size = (*rng.choice(sizes).unwrap()).min(2500 / points).max(1);
            points *= size;
            let is_open = rng.u8(..4) == 0;
            args.extend(is_open.then_some(size.to_string()));
            let bound = if is_open { format!("%n{}", args.len() - 1) } else { size.to_string() };
            Axis { name: format!("%{stem}{index}"), size, bound }
        }))
    };
    let inner = axes("k", rng.usize(..3), &[1, 2, 3, 5, 9], rng);
    let mut outer = axes("i", rng.usize(1..4), &[1, 2, 7, 8, 16, 19, 33, 40], rng);
    rng.shuffle(&mut outer);
    let element = rng.choice(["f32", "f32", "f64", "i32"]).unwrap();
    let mut it = Writer { rng, element, buffers: String::new(), count: 0 };
    let mut stored = Vec::from_iter(&outer);
    it.rng.shuffle(&mut stored);
    let (out, ty) = it.buffer(&Vec::from_iter(stored.iter().map(|it| it.size)), element);
    let place = Vec::from_iter(stored.iter().map(|it| &*it.name)).join(", ");
    let cell = format!("{out}[{place}] : {ty}");
    let open = |axes: &[&Axis]| {
        String::from_iter(
            axes.iter().map(|it| format!("affine.for {} = 0 to {} {{\n", it.name, it.bound)),
        )
    };

    let mut nest = String::new();
    let mut closing = outer.len();
    match it.rng.u8(..4) {
        // The sum is in memory, and the loops are in any order.
        0 => {
            let mut all = Vec::from_iter(outer.iter().chain(&inner));
            it.rng.shuffle(&mut all);
            nest += &open(&all);
            closing = all.len();
            let term = it.term(&mut nest, &outer, &inner);
            _ = writeln!(nest, "%old = affine.load {cell}");
            let new = it.arith(&mut nest, "sub", &term, "%old");
            _ = writeln!(nest, "affine.store {new}, {cell}");
        }
        // Two stages, through a temporary.
        1 if inner.is_empty() => {
            let fixed = format!(
                "memref<{}{element}>",
                String::from_iter(stored.iter().map(|it| format!("{}x", it.size + 1)))
            );
            let wider = Vec::from_iter(stored.iter().map(|it| Axis {
                name: it.name.clone(),
                size: it.size + 1,
                bound: (it.size + 1).to_string(),
            }));
            nest +=
                &format!("%stage = memref.alloc() : {fixed}\n{}", open(&Vec::from_iter(&wider)));
            let term = it.term(&mut nest, &wider, &[]);
            nest += &format!(
                "affine.store {term}, %stage[{place}] : {fixed}\n{}\n{}",
                "}".repeat(wider.len()),
                open(&Vec::from_iter(&outer))
            );
            let next = Vec::from_iter(
                stored.iter().map(|axis| format!("{} + {}", axis.name, it.rng.u8(..2))),
            )
            .join(", ");
            _ = writeln!(
                nest,
                "%here = affine.load %stage[{place}] : {fixed}\n%next = affine.load %stage[{next}] : {fixed}"
            );
            let new = it.arith(&mut nest, "sub", "%here", "%next");
            _ = writeln!(nest, "affine.store {new}, {cell}");
        }
        _ => {
            nest += &open(&Vec::from_iter(&outer));
            let mut sum =
                if it.rng.bool() { "%one".into() } else { it.load(&mut nest, &outer, &[]) };
            for Axis { name, bound, .. } in &inner {
                _ = writeln!(
                    nest,
                    "{name}r = affine.for {name} = 0 to {bound} iter_args({name}s = {sum}) -> {element} {{"
                );
                sum = format!("{name}s");
            }
            let term = it.term(&mut nest, &outer, &inner);
            sum = it.arith(&mut nest, "sub", &term, &sum);
            for Axis { name, .. } in inner.iter().rev() {
                _ = writeln!(nest, "affine.yield {sum} : {element} }}");
                sum = format!("{name}r");
            }
            if it.rng.bool() {
                let last = it.load(&mut nest, &outer, &[]);
                sum = it.arith(&mut nest, "add", &sum, &last);
            }
            _ = writeln!(nest, "affine.store {sum}, {cell}");
        }
    }
    let params =
        Vec::from_iter((0..args.len()).map(|index| format!("%n{index}: index"))).join(", ");
    let one = if element == "i32" { "1" } else { "0.1" };
    let text = format!(
        "func.func @f({params}) -> {ty} {{\n{}%one = arith.constant {one} : {element}\n{nest}{}\nreturn {out} : {ty}\n}}",
        it.buffers,
        "}".repeat(closing)
    );
    (text, args)
}

#[test]
fn dense_nests_give_the_same_bits() {
    const MECHANISMS: [&str; 8] = [
        "arith.cmpi eq",
        "alignment = 64",
        "vector.shuffle",
        "vector.create_mask",
        "vector.constant_mask",
        "vector.from_elements",
        "scf.parallel",
        "memref.prefetch",
    ];
    let (first, count) = (setting("XOPT_RANDOM_SEED", 0), setting("XOPT_RANDOM_PROGRAMS", 16));
    let mut reached = BTreeMap::<&str, u64>::new();
    xopt::ir::Workers::enter(|| {
        for seed in first..first + count {
            let rng = &mut Rng::with_seed(seed);
            let (text, args) = program(rng);
            let passes = format!(
                "tile-dense-nests{{vector-bits={} l1-bytes=256 l2-bytes=512 parallel={}}}",
                128 << rng.u8(..3),
                rng.bool()
            );
            let shorter = Vec::from_iter(
                args.iter().map(|it| rng.usize(..=it.parse::<usize>().unwrap()).to_string()),
            );
            assert_eq!(compare(&text, &passes, &[args, shorter]), 2, "seed {seed}:\n{text}");
            let mut ir: Ir = text.parse().unwrap();
            passes.parse::<Pipeline>().unwrap().run(&mut ir).unwrap();
            let after = ir.to_string();
            let inlined = (text.contains("%stage")
                && after.matches("memref.alloc(").count() < text.matches("memref.alloc(").count())
            .then_some("stages");
            MECHANISMS
                .into_iter()
                .filter(|it| after.contains(it))
                .chain(inlined)
                .for_each(|it| *reached.entry(it).or_default() += 1);
        }
    });
    println!("of {count} nests: {reached:?}");
    assert!(reached.len() >= 5, "too few mechanisms were reached: {reached:?}");
}
