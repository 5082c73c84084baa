//! Structured ops on buffers, as loops.

use xopt_affine::{self as affine, ValueMap, is_valid_symbol};
use xopt_arith::{Builder, index, index_value};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_memref as memref;
use xopt_pass::prelude::*;
use xopt_scf as scf;

use crate::softmax::Softmax;
use crate::structured::{IteratorType, StructuredOp, as_dim, positions_of, size, sizes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Loops {
    Sequential,
    Affine,
    Parallel,
}

type Body<'a> = &'a mut dyn FnMut(&mut Ir, &[Value]);

impl Loops {
    /// Builds the loops after those of `ivs`, and calls `body` in the innermost.
    pub(super) fn nest(
        self,
        ir: &mut Ir,
        sizes: &[Mixed],
        iterators: &[IteratorType],
        ivs: &[Value],
        body: Body<'_>,
    ) {
        let depth = ivs.len();
        let Some(&size) = sizes.get(depth) else { return body(ir, ivs) };
        let mut inner = |ir: &mut Ir, more: &[Value]| {
            self.nest(ir, sizes, iterators, &[ivs, more].concat(), body);
            Values::new()
        };
        if self == Loops::Affine {
            affine::For::build(ir, 0, upper_bound(size), 1, &[], |ir, iv, _| inner(ir, &[iv]));
            return;
        }
        let [zero, one] = [0, 1].map(|it| index(ir, it));
        let parallel = iterators[depth..]
            .iter()
            .take_while(|&&it| it == IteratorType::Parallel && self == Loops::Parallel)
            .count();
        let upper = Values::from_iter(
            sizes[depth..][..parallel.max(1)].iter().map(|&it| index_value(ir, it)),
        );
        if parallel == 0 {
            scf::For::build(ir, zero, upper[0], one, &[], |ir, iv, _| inner(ir, &[iv]));
        } else {
            scf::Parallel::build(
                ir,
                &vec![zero; parallel],
                &upper,
                &vec![one; parallel],
                &[],
                |ir, ivs| {
                    inner(ir, ivs);
                    scf::Reduce::build(ir, &[], |_, _, total, _| total);
                },
            );
        }
    }

    fn subscripts(ir: &mut Ir, map: AffineMap, ivs: &[Value]) -> Values {
        let subscript = |&expr: &AffineExpr| match (as_dim(expr), expr.as_constant()) {
            (Some(dim), _) => ivs[dim],
            (_, Some(constant)) => index(ir, constant),
            _ => {
                let (map, used) = compressed(map.with_results([expr]), ivs);
                affine::Apply::build(ir, map, &used).result(ir)
            }
        };
        map.results().iter().map(subscript).collect()
    }

    pub(super) fn load(self, ir: &mut Ir, buffer: Value, map: AffineMap, ivs: &[Value]) -> Value {
        if self == Loops::Affine {
            let (map, used) = compressed(map, ivs);
            return affine::Load::build(ir, buffer, map, &used).into_value(ir);
        }
        let at = Loops::subscripts(ir, map, ivs);
        memref::Load::build(ir, buffer, &at).result(ir)
    }

    pub(super) fn store(
        self,
        ir: &mut Ir,
        value: Value,
        buffer: Value,
        map: AffineMap,
        ivs: &[Value],
    ) {
        if self == Loops::Affine {
            let (map, used) = compressed(map, ivs);
            affine::Store::build(ir, value, buffer, map, &used);
        } else {
            let at = Loops::subscripts(ir, map, ivs);
            memref::Store::build(ir, value, buffer, &at);
        }
    }

    /// Affine loops need their sizes to be symbols.
    pub(super) fn for_sizes(self, ir: &Ir, op: Op, sizes: &[Mixed]) -> Loops {
        let is_symbol =
            |size: &Mixed| !matches!(*size, Mixed::Value(it) if !is_valid_symbol(ir, it, op));
        if self == Loops::Affine && !sizes.iter().all(is_symbol) { Loops::Sequential } else { self }
    }
}

pub(super) fn upper_bound(size: Mixed) -> ValueMap {
    match size {
        Mixed::Constant(size) => ValueMap::from(size),
        Mixed::Value(size) => {
            ValueMap::new(AffineMap::new(0, 1, &[AffineExpr::symbol(0)]), &[size])
        }
    }
}

/// The map with only the dimensions that it uses, in the order of their first uses, and their values.
fn compressed(map: AffineMap, ivs: &[Value]) -> (AffineMap, Values) {
    let mut used = Vec::new();
    for expr in map.results() {
        expr.walk(&mut |part| used.extend(as_dim(part).filter(|dim| !used.contains(dim))));
    }
    let dims = Vec::from_iter(
        (0..ivs.len())
            .map(|dim| AffineExpr::dim(used.iter().position(|&it| it == dim).unwrap_or(0))),
    );
    let results = Vec::from_iter(map.results().iter().map(|expr| expr.substitute(&dims, &[])));
    (AffineMap::new(used.len(), 0, &results), used.into_iter().map(|dim| ivs[dim]).collect())
}

/// From the running value, an element and its subscripts to the next running value.
type Step<'a> = dyn Fn(&mut Ir, Value, Value, &[Value]) -> Value + 'a;

fn lower(ir: &mut Ir, op: &StructuredOp, loops: Loops, checks_sizes: bool) {
    let sizes = op.loop_sizes(ir);
    for (dim, &wanted) in sizes.iter().enumerate().filter(|_| checks_sizes) {
        for (operand, dim) in positions_of(&op.maps, dim) {
            let given = size(ir, op.operands[operand], dim);
            super::checks::require_equal(ir, wanted, given);
        }
    }
    let loops = loops.for_sizes(ir, op.op, &sizes);
    loops.nest(ir, &sizes, &op.iterators, &[], &mut |ir, ivs| {
        let element = |(index, &operand): (usize, &Value)| {
            if ir.ty(operand).is_memref() && op.reads(ir, index) {
                loops.load(ir, operand, op.maps[index], ivs)
            } else {
                operand
            }
        };
        let elements = Values::from_iter(op.operands.iter().enumerate().map(element));
        for (init, value) in
            (op.input_count..).zip(op.inline_copy(ir, &elements, |_, dim| ivs[dim]))
        {
            loops.store(ir, value, op.operands[init], op.maps[init], ivs);
        }
    });
}

fn lower_softmax(ir: &mut Ir, op: Softmax, loops: Loops, checks_sizes: bool) {
    let (input, output, dim) = (op.input(ir), op.output(ir), op.dimension(ir) as usize);
    let mut rows = sizes(ir, input);
    if checks_sizes {
        rows.clone()
            .into_iter()
            .zip(sizes(ir, output))
            .for_each(|(wanted, given)| super::checks::require_equal(ir, wanted, given));
    }
    let len = rows.remove(dim);
    let [zero, len, one] = [0.into(), len, 1.into()].map(|it| index_value(ir, it));
    let ty = ir.ty(input).element();
    loops.for_sizes(ir, op.into(), &rows).nest(
        ir,
        &rows,
        &vec![IteratorType::Parallel; rows.len()],
        &[],
        &mut |ir, ivs| {
            // Each pass over a row carries one number.
            let pass = |ir: &mut Ir, start: f64, from: Value, step: &Step<'_>| {
                let start = Builder::new(ir).value(start, ty);
                let each = scf::For::build(ir, zero, len, one, &[start], |ir, iv, carried| {
                    let at = [&ivs[..dim], &[iv], &ivs[dim..]].concat();
                    let element = memref::Load::build(ir, from, &at).result(ir);
                    smallvec![step(ir, carried[0], element, &at)]
                });
                ir.result(each, 0)
            };
            let max = pass(ir, f64::NEG_INFINITY, input, &|ir, max, x, _| {
                Builder::new(ir).max(max, x, Sign::Signed)
            });
            let sum = pass(ir, 0.0, input, &|ir, sum, x, at| {
                let shifted = Builder::new(ir).sub(x, max);
                let power = xopt_math::Exp::build(ir, shifted).into_value(ir);
                memref::Store::build(ir, power, output, at);
                Builder::new(ir).add(sum, power)
            });
            pass(ir, 0.0, output, &|ir, unused, power, at| {
                let share = Builder::new(ir).div(power, sum, Sign::Signed);
                memref::Store::build(ir, share, output, at);
                unused
            });
        },
    );
}

fn lower_all(root: Op, ir: &mut Ir, loops: Loops, checks_sizes: bool) -> Result {
    let mut has_lowered = false;
    for op in Vec::from_iter(
        ir.walk_post(root).skip_isolated().filter(|&op| op != root && ir.results(op).len() == 0),
    ) {
        ir.focus(op);
        let is_lowerable = |it: &Softmax| {
            ir.ty(it.input(ir)).is_memref() && ir.ty(it.input(ir)).element().is_float()
        };
        if let Some(softmax) = ir.cast::<Softmax>(op).filter(is_lowerable) {
            lower_softmax(ir, softmax, loops, checks_sizes);
        } else if let Some(view) = StructuredOp::of(ir, op).filter(|it| it.is_on_buffers(ir)) {
            lower(ir, &view, loops, checks_sizes);
        } else {
            continue;
        }
        ir.erase_op(op);
        has_lowered = true;
    }
    if has_lowered { Rewrite::new(&[]).run(ir, root).map(drop) } else { Ok(()) }
}

/// Replaces each structured op on buffers by `scf.for` loops.
#[pass(
    name = "convert-linalg-to-loops",
    per_scope,
    consumes("linalg"),
    produces("affine", "arith", "math", "memref", "scf"),
    preference = 1
)]
fn to_loops(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    lower_all(root, ir, Loops::Sequential, false)
}

/// Replaces each structured op on buffers by `affine.for` loops, where its sizes allow.
#[pass(
    name = "convert-linalg-to-affine-loops",
    per_scope,
    consumes("linalg"),
    produces("affine", "arith", "math", "memref", "scf")
)]
fn to_affine_loops(
    root: Op,
    ir: &mut Ir,
    _: &mut PassCx,
    /// Whether the program fails where the sizes of an op's operands do not fit one another.
    check_sizes: bool,
) -> Result {
    lower_all(root, ir, Loops::Affine, check_sizes)
}

/// Replaces each structured op on buffers by `scf.parallel` loops, and `scf.for` for its reductions.
#[pass(name = "convert-linalg-to-parallel-loops", per_scope)]
fn to_parallel_loops(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    lower_all(root, ir, Loops::Parallel, false)
}
