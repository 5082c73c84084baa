//! `outline-nests`: a function of many nests becomes calls, so that they compile in parallel, and equal ones once.

use rustc_hash::FxHashMap;
use xopt_affine::For;
use xopt_func::{Call, Func};
use xopt_ir::Module;
use xopt_ir::prelude::*;
use xopt_loops::used_values;
use xopt_pass::prelude::*;
use xopt_pass::{Base, MemoryUse};

/// Moves each outermost affine nest into a private function. Nests that are alike share one.
#[pass(name = "outline-nests")]
fn outline_nests(module: Module, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let mut kernels = FxHashMap::default();
    for function in ir.isolated_children(module) {
        let Some(function) = ir.cast::<Func>(function) else { continue };
        let ops = ir.blocks(function.body(ir)).flat_map(|block| ir.ops(block));
        let is_movable = |&op: &Op| ir.is::<For>(op) && ir.results(op).len() == 0;
        let nests = Vec::from_iter(ops.filter(is_movable));
        for &nest in nests.iter().filter(|_| nests.len() > 1) {
            let used = indexmap::IndexSet::<Value>::from_iter(used_values(ir, nest));
            let (constants, args): (Vec<Value>, Vec<Value>) =
                used.into_iter().partition(|&it| ir.constant(it).is_some());
            if args.iter().any(|&it| ir.ty(it).is_shaped() && ir.ty(it).rank().is_none()) {
                continue;
            }
            let are_alone = unaliased(ir, nest, &args);
            let key = (shape(ir, nest, &constants, &args), ir.types_of(&args), are_alone.clone());
            let number = kernels.len();
            let kernel = *kernels.entry(key).or_insert_with(|| {
                define(ir, function, nest, [&constants, &args], &are_alone, number)
            });
            ir.focus(nest);
            Call::build(ir, kernel, &args, &[]);
            ir.erase_op(nest);
            cx.count("outlined", 1);
        }
    }
    Ok(())
}

/// For each argument, whether it is a buffer that the nest reaches in no other way, or that it only reads
/// and none of whose aliases it writes.
fn unaliased(ir: &Ir, nest: Op, args: &[Value]) -> Vec<bool> {
    let used = MemoryUse::of(ir, nest);
    let bases =
        Vec::from_iter(args.iter().map(|&it| ir.ty(it).is_memref().then(|| Base::of(ir, it))));
    let is_closed = !used.is_opaque()
        && used.reads().iter().chain(used.writes()).all(|&it| bases.contains(&Some(it)));
    let is_alone = |own: Base| bases.iter().flatten().filter(|it| it.may_alias(own)).count() == 1;
    bases.iter().map(|base| is_closed && base.is_some_and(is_alone)).collect()
}

/// The same for two nests if, and only if, one is the other with other arguments.
fn shape(
    ir: &Ir,
    nest: Op,
    constants: &[Value],
    args: &[Value],
) -> impl Eq + std::hash::Hash + use<> {
    let mut numbers: FxHashMap<Value, usize> = args.iter().copied().zip(0..).collect();
    let mut ops = Vec::new();
    for op in constants.iter().filter_map(|&it| ir.defining_op(it)).chain(ir.walk(nest)) {
        let blocks =
            Vec::from_iter(ir.regions(op).iter().map(|&region| Vec::from_iter(ir.blocks(region))));
        let made = Values::from_iter(
            ir.results(op)
                .chain(blocks.iter().flatten().flat_map(|&block| ir.args(block).to_vec())),
        );
        let mut number = |value: Value| {
            let next = numbers.len();
            *numbers.entry(value).or_insert(next)
        };
        let values = Vec::from_iter(ir.operands(op).chain(made.iter().copied()).map(&mut number));
        let layout = Vec::from_iter(blocks.iter().map(|region| {
            Vec::from_iter(
                region.iter().map(|&block| (ir.args(block).len(), ir.ops(block).count())),
            )
        }));
        // Branches are rare in a nest, and keep it to itself.
        let own = ir.successors(op).next().map(|_| nest);
        ops.push((ir.fingerprint(op), values, ir.types_of(&made), layout, own));
    }
    ops
}

fn define(
    ir: &mut Ir,
    user: Func,
    nest: Op,
    [constants, args]: [&[Value]; 2],
    are_alone: &[bool],
    number: usize,
) -> Ident {
    let module = ir.parent_op(user).expect("it is in the module");
    let names = (number..).map(|it| Ident::new(format!("{}.nest{it}", user.sym_name(ir))));
    let name = { names }
        .find(|&name| ir.symbol_in(module, name).is_none())
        .expect("there is no end to them");
    ir.set_cursor(Point::before(user));
    ir.set_cursor_loc(ir.loc(nest));
    let kernel = Func::define(ir, &name.to_string(), &ir.types_of(args), |ir, own| {
        let mut mapping: Mapping = args.iter().copied().zip(own.iter().copied()).collect();
        for op in
            Vec::from_iter(constants.iter().filter_map(|&it| ir.defining_op(it)).chain([nest]))
        {
            ir.clone_op(op, &mut mapping);
        }
        Values::new()
    });
    ir.set_attr(kernel, "sym_visibility", Attr::string("private"));
    let noalias = (Ident::new("llvm.noalias"), Attr::UNIT);
    kernel.set_arg_attrs(
        ir,
        Some(&Vec::from_iter(are_alone.iter().map(|it| Attr::dictionary(it.then_some(noalias))))),
    );
    name
}
