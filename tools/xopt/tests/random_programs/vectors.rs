//! Random chains of vector ops, through their rewrites and lowerings, on each engine.

use fastrand::Rng;

use super::engines::{compare, for_each_seed};

pub(crate) const PIPELINES: [&str; 9] = [
    "fold-tensor-subset-ops,convert-vector-to-scf{lower-tensors}",
    "one-shot-bufferize",
    "O0",
    "canonicalize,cse",
    "lower-vector-ops,canonicalize",
    "lower-vector-mask,convert-vector-to-scf,lower-vector-multi-reduction",
    "convert-vector-to-scf{full-unroll},lower-vector-multi-reduction{lowering-strategy=inner-reduction}",
    "fold-memref-alias-ops,convert-vector-to-scf{target-rank=2}",
    "expand-strided-metadata,O2",
];

type Shape = Vec<usize>;

/// Writes `@f(%i, %j: index)`, which returns each vector that it makes, its buffer and its last tensor.
struct Generator<'a> {
    rng: &'a mut Rng,
    element: &'static str,
    text: String,
    names: usize,
    vectors: Vec<(String, Shape)>,
    /// The versions of a tensor of the buffer's shape.
    tensors: Vec<String>,
}

fn vector(shape: &[usize], element: &str) -> String {
    format!("vector<{}{element}>", String::from_iter(shape.iter().map(|size| format!("{size}x"))))
}

fn picked(items: &[usize], positions: &[usize]) -> Shape {
    positions.iter().map(|&position| items[position]).collect()
}

fn map(rank: usize, results: impl IntoIterator<Item = Option<usize>>) -> String {
    let name = |dim: Option<usize>| dim.map_or("0".into(), |dim| format!("d{dim}"));
    let inputs = Vec::from_iter((0..rank).map(Some).map(name)).join(", ");
    format!(
        "affine_map<({inputs}) -> ({})>",
        Vec::from_iter(results.into_iter().map(name)).join(", ")
    )
}

impl Generator<'_> {
    fn define(&mut self, op: String) -> String {
        self.names += 1;
        self.text += &format!("  %v{} = {op}\n", self.names);
        format!("%v{}", self.names)
    }

    fn keep(&mut self, op: String, shape: Shape) {
        let name = self.define(op);
        self.vectors.push((name, shape));
    }

    fn ty(&self, shape: &[usize]) -> String {
        vector(shape, self.element)
    }

    fn shape(&mut self, rank: usize) -> Shape {
        (0..rank).map(|_| self.rng.usize(1..=3)).collect()
    }

    fn permutation(&mut self, rank: usize) -> Shape {
        let mut order = Vec::from_iter(0..rank);
        self.rng.shuffle(&mut order);
        order
    }

    fn literal(&mut self, shape: &[usize]) -> String {
        match shape {
            [] if self.element == "f32" => format!("{:.2}", self.rng.f32() * 4.0 - 2.0),
            [] => self.rng.i32(-99..99).to_string(),
            [size, rest @ ..] => {
                format!("[{}]", Vec::from_iter((0..*size).map(|_| self.literal(rest))).join(", "))
            }
        }
    }

    /// A vector of this shape: an earlier one, or else a constant, which is often hidden from folds.
    fn value(&mut self, shape: &[usize]) -> String {
        if let Some(known) = self.vectors.iter().rfind(|it| it.1 == shape)
            && self.rng.bool()
        {
            return known.0.clone();
        }
        let ty = self.ty(shape);
        let [yes, no] = [(); 2].map(|()| {
            let literal = self.literal(shape);
            self.define(format!("arith.constant dense<{literal}> : {ty}"))
        });
        if self.rng.u8(..4) == 0 {
            yes
        } else {
            self.define(format!("arith.select %less, {yes}, {no} : {ty}"))
        }
    }

    /// Most often the last vector, so that chains form.
    fn recent(&mut self) -> (String, Shape) {
        match self.vectors.last() {
            Some(last) if !last.1.is_empty() && last.1.len() < 5 && self.rng.u8(..4) > 0 => {
                last.clone()
            }
            _ => {
                let rank = self.rng.usize(1..=3);
                let shape = self.shape(rank);
                (self.value(&shape), shape)
            }
        }
    }

    fn index(&mut self) -> &'static str {
        self.rng.choice(["%i", "%j", "%c0", "%c1", "%c2"]).unwrap()
    }

    fn mask(&mut self, shape: &[usize]) -> String {
        let bounds = Vec::from_iter(shape.iter().map(|_| self.index())).join(", ");
        let ty = vector(shape, "i1");
        let mask = self.define(format!("vector.create_mask {bounds} : {ty}"));
        if self.rng.bool() {
            return mask;
        }
        let ones = self.define(format!("arith.constant dense<true> : {ty}"));
        self.define(format!("arith.xori {mask}, {ones} : {ty}"))
    }

    /// An op, now and then in a `vector.mask`.
    fn masked(&mut self, op: String, space: &[usize], result: &str) -> String {
        if space.is_empty() || self.rng.bool() {
            return op;
        }
        let arrow = if result.is_empty() { "" } else { "->" };
        format!(
            "vector.mask {} {{ {op} }} : {} {arrow} {result}",
            self.mask(space),
            vector(space, "i1")
        )
    }

    fn kind(&mut self) -> &'static str {
        let last = if self.element == "f32" { "maximumf" } else { "minsi" };
        self.rng.choice(["add", "add", "mul", last]).unwrap()
    }

    fn movement(&mut self) {
        let (x, from) = self.recent();
        let ty = self.ty(&from);
        let (op, to) = match self.rng.u8(..7) {
            0 | 1 => {
                let order = self.permutation(from.len());
                (format!("transpose {x}, {order:?}"), picked(&from, &order))
            }
            2 => {
                let mut to = picked(&from, &self.permutation(from.len()));
                match self.rng.bool() && to.len() > 1 {
                    true => to[0] *= to.pop().unwrap(),
                    false => to.insert(self.rng.usize(..=to.len()), 1),
                }
                (format!("shape_cast {x}"), to)
            }
            3 => {
                let stretched = from.iter().map(|&size| size.max(self.rng.usize(1..=2)));
                let mut to = Vec::from_iter(stretched);
                to.insert(0, self.rng.usize(1..=2));
                (format!("broadcast {x}"), to)
            }
            4 if from.len() > 1 => {
                let row = self.rng.usize(..from[0]);
                let op = format!("vector.extract {x}[{row}] : {} from {ty}", self.ty(&from[1..]));
                return self.keep(op, from[1..].into());
            }
            choice => {
                let offsets = Vec::from_iter(from.iter().map(|&size| self.rng.usize(..size)));
                let room = from.iter().zip(&offsets).map(|(size, offset)| size - offset);
                let sizes = Vec::from_iter(room.map(|room| self.rng.usize(1..=room)));
                let lists = format!("offsets = {offsets:?}, strides = {:?}", vec![1; from.len()]);
                if choice == 5 {
                    let part = self.value(&sizes);
                    let types = format!("{} into {ty}", self.ty(&sizes));
                    let op =
                        format!("vector.insert_strided_slice {part}, {x} {{{lists}}} : {types}");
                    return self.keep(op, from);
                }
                (format!("extract_strided_slice {x} {{{lists}, sizes = {sizes:?}}}"), sizes)
            }
        };
        self.keep(format!("vector.{op} : {ty} to {}", self.ty(&to)), to);
    }

    fn reduction(&mut self) {
        let (x, from) = self.recent();
        let ty = self.ty(&from);
        let kind = self.kind();
        let dim = self.rng.usize(..from.len());
        let is_scan = self.rng.u8(..3) == 0;
        let (reduced, kept): (Shape, Shape) =
            (0..from.len()).partition(|&it| it == dim || !is_scan && it > 0 && self.rng.bool());
        let to = picked(&from, &kept);
        let acc = self.value(&to);
        let result = self.ty(&to);
        if is_scan || to.is_empty() && from.len() > 1 {
            let rest = [&from[..dim], &from[dim + 1..]].concat();
            let start = self.value(&rest);
            let attrs = format!("inclusive = {}, reduction_dim = {dim}", self.rng.bool());
            let name = format!("%scan{}", self.vectors.len());
            let types = format!("{ty}, {}", self.ty(&rest));
            self.text +=
                &format!("  {name}:2 = vector.scan <{kind}>, {x}, {start} {{{attrs}}} : {types}\n");
            self.vectors.extend([(format!("{name}#1"), rest), (format!("{name}#0"), from)]);
        } else if to.is_empty() {
            let element = self.element;
            let op = self.masked(
                format!("vector.reduction <{kind}>, {x} : {ty} into {element}"),
                &from,
                element,
            );
            let total = self.define(op);
            self.keep(format!("vector.broadcast {total} : {element} to {result}"), to);
        } else {
            let op = format!(
                "vector.multi_reduction <{kind}>, {x}, {acc} {reduced:?} : {ty} to {result}"
            );
            let op = self.masked(op, &from, &result);
            self.keep(op, to);
        }
    }

    /// The iterators are a batch, one of each factor, and two that are summed over.
    fn product(&mut self) {
        let space = self.shape(5);
        let kind = format!("kind = #vector.kind<{}>", self.kind());
        let lists = [&[0, 1, 3, 4][..], &[0, 2, 3, 4], &[0, 1, 2]];
        let is_outer = self.rng.bool();
        let lists = if is_outer { [&[1][..], &[2], &[1, 2]] } else { lists };
        let lists = lists.map(|list| {
            if is_outer { list.into() } else { picked(list, &self.permutation(list.len())) }
        });
        let shapes = lists.each_ref().map(|list| picked(&space, list));
        let operands = shapes.each_ref().map(|shape| self.value(shape)).join(", ");
        let [a, b, c] = shapes.each_ref().map(|shape| self.ty(shape));
        let op = if is_outer {
            self.masked(
                format!("vector.outerproduct {operands} {{{kind}}} : {a}, {b}"),
                &shapes[2],
                &c,
            )
        } else {
            let maps = lists.map(|list| map(5, list.into_iter().map(Some))).join(", ");
            let kinds = ["parallel", "parallel", "parallel", "reduction", "reduction"];
            let traits = format!("indexing_maps = [{maps}], iterator_types = {kinds:?}, {kind}");
            self.masked(
                format!("vector.contract {{{traits}}} {operands} : {a}, {b} into {c}"),
                &space,
                &c,
            )
        };
        self.keep(op, shapes[2].clone());
    }

    /// The buffer, or a view of it with at least three elements in each of three dimensions.
    fn view(&mut self) -> (String, String) {
        let e = self.element;
        let whole = format!("memref<4x4x6x{e}>");
        let (op, ty) = match self.rng.u8(..4) {
            0 => return ("%m".into(), whole),
            1 => ("cast %m", format!("memref<?x?x?x{e}>")),
            2 => (
                "subview %m[1, 0, 1] [3, 3, 4] [1, 1, 1]",
                format!("memref<3x3x4x{e}, strided<[24, 6, 1], offset: 25>>"),
            ),
            _ => (
                "subview %m[0, 1, 0] [4, 3, 3] [1, 1, 2]",
                format!("memref<4x3x3x{e}, strided<[24, 6, 2], offset: 6>>"),
            ),
        };
        (self.define(format!("memref.{op} : {whole} to {ty}")), ty)
    }

    /// One of the last tensors or a slice of it, its type, and the words that put a slice back.
    fn tensor(&mut self) -> (String, String, Option<String>) {
        let age = self.rng.usize(..self.tensors.len().min(3)) / 2;
        let tensor = self.tensors[self.tensors.len() - 1 - age].clone();
        let whole = format!("tensor<4x4x6x{}>", self.element);
        if self.rng.bool() {
            return (tensor, whole, None);
        }
        let ty = format!("tensor<3x3x3x{}>", self.element);
        let slice = format!("{tensor}[1, 0, 1] [3, 3, 3] [1, 1, {}]", self.rng.u8(1..=2));
        let part = self.define(format!("tensor.extract_slice {slice} : {whole} to {ty}"));
        let back = format!("into {slice} : {ty} into {whole}");
        (part, ty, Some(back))
    }

    fn transfer(&mut self) {
        let is_tensor = self.rng.bool();
        let (base, base_type, back) = if is_tensor {
            self.tensor()
        } else {
            let (view, ty) = self.view();
            (view, ty, None)
        };
        let is_read = self.rng.bool();
        let rank = self.rng.usize(..=3);
        let shape = self.shape(rank);
        let order = self.permutation(3);
        let axis = |dim: usize| (!is_read || self.rng.u8(..5) > 0).then_some(order[dim]);
        let axes = Vec::from_iter((0..rank).map(axis));
        let mut indices = [(); 3].map(|()| self.index());
        let mut flags = vec![false; rank];
        for (flag, axis) in flags.iter_mut().zip(&axes) {
            if let Some(axis) = *axis
                && self.rng.bool()
            {
                *flag = true;
                indices[axis] = "%c0";
            }
        }
        let along = |axis| axes.iter().position(|&it| it == Some(axis));
        let lanes = picked(&shape, &Vec::from_iter((0..3).filter_map(along)));
        let has_mask = !lanes.is_empty() && self.rng.u8(..3) == 0;
        let mask = if has_mask { format!(", {}", self.mask(&lanes)) } else { String::new() };
        let place = format!("{base}[{}]", indices.join(", "));
        let attrs = format!("{mask} {{in_bounds = {flags:?}, permutation_map = {}}}", map(3, axes));
        let ty = self.ty(&shape);
        if is_read {
            let op = format!("vector.transfer_read {place}, %pad{attrs} : {base_type}, {ty}");
            let op = self.masked(op, &lanes, &ty);
            return self.keep(op, shape);
        }
        let value = self.value(&shape);
        let op = format!("vector.transfer_write {value}, {place}{attrs} : {ty}, {base_type}");
        if is_tensor {
            let op = self.masked(op, &lanes, &base_type);
            let mut new = self.define(op);
            if let Some(back) = back {
                new = self.define(format!("tensor.insert_slice {new} {back}"));
            }
            return self.tensors.push(new);
        }
        let op = self.masked(op, &lanes, "");
        self.text += &format!("  {op}\n");
    }
}

fn program(rng: &mut Rng) -> String {
    let element = rng.choice(["i32", "f32"]).unwrap();
    let tensors = vec!["%t".into()];
    let mut g =
        Generator { rng, element, text: String::new(), names: 0, vectors: Vec::new(), tensors };
    let padding = g.literal(&[]);
    let contents = g.literal(&[4, 4, 6]);
    for _ in 0..16 {
        match g.rng.u8(..10) {
            0..4 => g.movement(),
            4 => g.reduction(),
            5 => g.product(),
            _ => g.transfer(),
        }
    }
    let tensor = format!("tensor<4x4x6x{element}>");
    let last = g.tensors.pop().unwrap();
    let types = format!("{tensor}, {}", g.ty(&[4, 4, 6]));
    g.keep(format!("vector.transfer_read {last}[%c0, %c0, %c0], %pad : {types}"), vec![4, 4, 6]);
    let names = String::from_iter(g.vectors.iter().map(|it| format!("{}, ", it.0)));
    let types = String::from_iter(g.vectors.iter().map(|it| format!("{}, ", g.ty(&it.1))));
    let all = g.ty(&[4, 4, 6]);
    let whole = format!("%m[%c0, %c0, %c0] : memref<4x4x6x{element}>, {all}");
    format!(
        "func.func @f(%i: index, %j: index) -> ({types}{all}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %less = arith.cmpi slt, %i, %j : index
  %pad = arith.constant {padding} : {element}
  %first = arith.constant dense<{contents}> : {all}
  %t = arith.constant dense<{contents}> : {tensor}
  %m = memref.alloca() : memref<4x4x6x{element}>
  vector.store %first, {whole}
{}  %last = vector.load {whole}
  return {names}%last : {types}{all}
}}\n",
        g.text
    )
}

#[test]
fn vector_ops_keep_their_bits() {
    for_each_seed(|_, rng| {
        let text = program(rng);
        let inputs =
            [[0, 2], [2, 1], [1, 3], [5, 2]].map(|pair| pair.map(|it| it.to_string()).to_vec());
        PIPELINES.iter().map(|passes| compare(&text, passes, &inputs)).sum()
    });
}
