//! Generated IR survives printing, and damaged text never panics.

use fastrand::Rng;
use xopt_ir::prelude::*;
use xopt_ir::{LocKind, PrintOptions, Source, TypeKind, Workers};

use crate::parse;

fn several<T>(rng: &mut Rng, mut item: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..rng.usize(..4)).map(|_| item(rng)).collect()
}

fn bytes(rng: &mut Rng) -> Ident {
    Ident::new([vec![b'n'], several(rng, |rng| rng.u8(1..))].concat())
}

fn scalar_type(rng: &mut Rng) -> Type {
    match rng.u8(..4) {
        0 => Type::INDEX,
        1 => Type::float(FloatFormat::ALL[rng.usize(..5)]),
        _ => Type::new(TypeKind::Int {
            width: [1, 3, 8, 64, 65, 200][rng.usize(..6)],
            sign: [None, Some(Sign::Signed), Some(Sign::Unsigned)][rng.usize(..3)],
        }),
    }
}

fn any_type(rng: &mut Rng) -> Type {
    let shape = several(rng, |rng| [0, 1, 7, DYNAMIC][rng.usize(..4)]);
    match rng.u8(..12) {
        0 => Type::tensor(&shape, scalar_type(rng)),
        1 => Type::memref(&shape, scalar_type(rng)),
        2 => Type::new(TypeKind::Tuple(&several(rng, any_type))),
        3 => Type::function(&several(rng, any_type), &several(rng, any_type)),
        _ => scalar_type(rng),
    }
}

fn scalar(rng: &mut Rng, ty: Type) -> Scalar {
    match ty.float_format() {
        Some(format) => Float::from_bits(format, rng.u128(..)).into(),
        None => Int::from_i128(ty.int_width().unwrap(), rng.i128(..) >> rng.u32(..128)).into(),
    }
}

fn any_loc(rng: &mut Rng) -> Loc {
    match rng.u8(..6) {
        0 => Loc::new(LocKind::Name { name: bytes(rng), child: any_loc(rng) }),
        1 => Loc::new(LocKind::CallSite { callee: any_loc(rng), caller: Loc::UNKNOWN }),
        2 => Loc::fused(&several(rng, any_loc), None),
        _ => Loc::file(bytes(rng), rng.u32(..9), rng.u32(..9)),
    }
}

fn any_attr(rng: &mut Rng) -> Attr {
    let ty = scalar_type(rng);
    match rng.u8(..10) {
        0 => Attr::array(&several(rng, any_attr)),
        1 => Attr::dictionary(several(rng, |rng| (bytes(rng), any_attr(rng)))),
        2 => Attr::string(bytes(rng)),
        3 => Attr::symbol(bytes(rng)),
        4 => any_type(rng).into(),
        5 => any_loc(rng).into(),
        6 => {
            let shaped = Type::tensor(&several(rng, |rng| [1, 2, 11][rng.usize(..3)]), ty);
            Dense::new(shaped, (0..shaped.element_count().unwrap()).map(|_| scalar(rng, ty))).into()
        }
        _ => Attr::splat(ty, scalar(rng, ty)),
    }
}

fn fill(ir: &mut Ir, rng: &mut Rng, mut visible: Vec<Value>, depth: u32) {
    for _ in 0..rng.usize(1..5) {
        ir.set_cursor_loc(any_loc(rng));
        if depth > 0 && rng.u8(..5) == 0 {
            let module = xopt_ir::Module::build(ir);
            ir.at(Point::End(module.body(ir)), |ir| fill(ir, rng, Vec::new(), depth - 1));
        }
        let mut state = OpState::new(OpName::new([b"t.", bytes(rng).as_bytes()].concat()));
        let operands: Vec<Value> = visible.iter().copied().filter(|_| rng.u8(..4) == 0).collect();
        state
            .operands(&operands)
            .results(&several(rng, any_type))
            .empty_regions(rng.usize(..=depth as usize));
        let op = ir.build(state.attr(bytes(rng), any_attr(rng)));
        for region in ir.regions(op).to_vec() {
            for _ in 0..rng.usize(..3) {
                let block = ir.append_block(region, &several(rng, any_type));
                ir.at(Point::End(block), |ir| {
                    fill(ir, rng, [&visible, ir.args(block)].concat(), depth - 1)
                });
            }
        }
        visible.extend(ir.results(op));
    }
}

fn generated(rng: &mut Rng) -> (Ir, String) {
    let (mut ir, mut options) = (Ir::new(), PrintOptions::default());
    fill(&mut ir, rng, Vec::new(), 2);
    (options.generic, options.local_scope, options.debug_info) = (rng.bool(), rng.bool(), true);
    let text = ir.to_text(ir.root(), &options);
    (ir, text)
}

#[test]
fn reading_undoes_printing() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..150 {
        let (ir, text) = generated(&mut rng);
        let again = parse(&text).unwrap_or_else(|fault| panic!("{fault}{text}"));
        again.verify().unwrap();
        let facts = |ir: &Ir| -> Vec<_> {
            let of = |op| {
                (
                    ir.fingerprint(op),
                    ir.loc(op),
                    ir.operand_types(op),
                    ir.result_types(op),
                    ir.regions(op).len(),
                )
            };
            ir.walk(ir.root()).map(of).collect()
        };
        assert!(facts(&ir) == facts(&again), "{text}");
        assert_eq!(Workers::new(1).run(|| again.to_string()), ir.to_string());
    }
}

#[test]
fn damaged_text_is_read_or_refused_with_a_location() {
    let mut rng = Rng::with_seed(8);
    let mut options = xopt_ir::ParseOptions::default();
    options.allow_unregistered = true;
    for _ in 0..60 {
        let text = generated(&mut rng).1.into_bytes();
        for _ in 0..30 {
            let (mut damaged, at) = (text.clone(), rng.usize(..text.len()));
            match rng.u8(..4) {
                0 => damaged.truncate(at),
                1 => drop(damaged.drain(at..rng.usize(at..text.len()).min(at + 9))),
                2 => damaged[at] = rng.u8(..),
                _ => damaged.insert(at, text[rng.usize(..text.len())]),
            }
            match Ir::parse(&Source::new("damaged", damaged), &options) {
                Ok(ir) => assert!(!ir.to_string().is_empty()),
                Err(fault) => assert!(fault.to_string().starts_with("damaged:"), "{fault}"),
            }
        }
    }
}
