//! The services of trusted code, from the C library and the OpenMP runtime.

use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, Call, intrinsics as intr, ptr};

use crate::library;
use crate::services::{Service, call_system, function_type, print_format};
use crate::words::word;

/// What `malloc` gives on 64-bit targets.
const MALLOC_ALIGNMENT: i64 = 16;

/// What `Service::Parallel` does. Iterations are numbered from 1 here, so that a count of 0 makes an empty
/// range. Schedule 36 is the guided one: large parts first and small ones last, which evens out triangular loops.
const OPENMP: &str = include_str!("openmp.mlir");
const FORK: &str = "xopt.fork";

fn call(ir: &mut Ir, name: &str, (params, result): (&str, &str), args: &[Value]) -> Values {
    call_system(ir, name, function_type(params, result), args).into_values(ir)
}

/// Replaces each service in a module of the `llvm` dialect.
pub(crate) fn provide_services(ir: &mut Ir) -> Result {
    let declared = ir.isolated_children(ir.root());
    let service = |ir: &Ir, op| Service::named(ir.symbol_name(op)?);
    if declared.iter().any(|&op| service(ir, op) == Some(Service::Parallel)) {
        ir.link(OPENMP.parse()?)?;
    }
    let outcomes = ir.for_each_isolated(&declared, |ir, _| {
        let calls =
            Vec::from_iter(ir.walk(ir.root()).filter_map(|op| Some((op, Service::of(ir, op)?))));
        // An assertion splits its block, which from the last to the first moves no op twice.
        for (op, service) in calls.into_iter().rev() {
            ir.focus(op);
            let results = provide(ir, op, service)?;
            ir.replace_op(op, results);
        }
        Ok(())
    });
    Diagnostic::collect(outcomes)?;
    for op in declared {
        if service(ir, op).is_some() {
            ir.erase_op(op);
        }
    }
    library::resolve_names(ir)
}

fn provide(ir: &mut Ir, op: Op, service: Service) -> Result<Values> {
    let args = Values::from_iter(ir.operands(op));
    Ok(match service {
        Service::Allocate => allocate(ir, args[0], args[1]),
        Service::Free => call(ir, "free", ("p", ""), &args),
        Service::StackAllocate => {
            let alignment = ir.const_i64(args[1]);
            llvm::Alloca::build(ir, args[0], Type::I8).set_alignment(ir, alignment).into_values(ir)
        }
        Service::StackSave => intr::StackSave::build(ir, ptr()).into_values(ir),
        Service::StackRestore => intr::StackRestore::build(ir, args[0]).into_values(ir),
        Service::GlobalHandle | Service::Start => args,
        Service::Assert => assertion(ir, op, args[0]),
        Service::Print => print(ir, op, &args)?,
        Service::Parallel => {
            Call::named(ir, FORK.into(), function_type("ppi", ""), &args).into_values(ir)
        }
        _ => unreachable!("only checked code has {service:?}"),
    })
}

fn allocate(ir: &mut Ir, bytes: Value, alignment: Value) -> Values {
    let wanted = ir.const_i64(alignment).unwrap_or(1);
    if wanted <= MALLOC_ALIGNMENT {
        return call(ir, "malloc", ("i", "p"), &[bytes]);
    }
    // `aligned_alloc` takes only multiples of the alignment.
    let [spare, mask] = [wanted - 1, -wanted].map(|it| word(ir, it));
    let padded = llvm::Add::build(ir, bytes, spare);
    let bytes = llvm::And::build(ir, padded, mask).result(ir);
    call(ir, "aligned_alloc", ("ii", "p"), &[alignment, bytes])
}

/// The address of a C string.
fn string(ir: &mut Ir, user: Op, text: &[u8]) -> Value {
    let bytes = [text, b"\0"].concat();
    let global =
        ir.add_symbol(user, "xopt.text".into(), |ir, name| llvm::Global::string(ir, name, &bytes));
    let name = global.and_then(|it| ir.symbol_name(it)).expect("the op is in a module");
    llvm::AddressOf::build(ir, name, ptr()).result(ir)
}

fn assertion(ir: &mut Ir, op: Op, condition: Value) -> Values {
    let message = Service::detail(ir, op).as_string().map_or(&[][..], Ident::as_bytes);
    let message = [message, b"\n"].concat();
    unless(ir, op, condition, |ir| {
        let all = llvm::Zero::build(ir, ptr()).result(ir);
        call(ir, "fflush", ("p", "n"), &[all]);
        let args = [
            llvm::constant(ir, Type::I32, 2),
            string(ir, op, &message),
            word(ir, message.len() as i64),
        ];
        call(ir, "write", ("npi", "i"), &args);
        call(ir, "abort", ("", ""), &[]);
    });
    Values::new()
}

/// Before an op of an `llvm.func`, branches to what `failure` builds unless a condition holds. That never returns.
pub fn unless(ir: &mut Ir, op: Op, condition: Value, failure: impl FnOnce(&mut Ir)) {
    let head = ir.point_block(Point::Before(op));
    let rest = ir.split_block(Point::Before(op));
    let failed = ir.append_block(ir.block_region(head), &[]);
    ir.at(Point::End(head), |ir| llvm::CondBr::build(ir, condition, rest, &[], failed, &[]));
    ir.at(Point::End(failed), |ir| {
        failure(ir);
        llvm::Unreachable::build(ir);
    });
}

fn print(ir: &mut Ir, op: Op, numbers: &[Value]) -> Result<Values> {
    let (ty, texts) = print_format(Service::detail(ir, op));
    let mut format = Vec::new();
    let mut args = Values::new();
    let mut numbers = numbers.iter();
    for text in texts {
        for &byte in text {
            match byte {
                b'%' => format.extend(b"%%"),
                0 => {
                    format.extend(b"%c");
                    args.push(llvm::constant(ir, Type::I32, 0));
                }
                _ => format.push(byte),
            }
        }
        let Some(&number) = numbers.next() else { break };
        let refuse = |why| {
            Err(Diagnostic::error(
                ir.loc(op),
                format_args!("'vector.print' op cannot be compiled: {why}"),
            ))
        };
        let (specifier, cast) = match (ty.is_float(), ty.width(), xopt_vector::printed_sign(ty)) {
            (true, ..) if !llvm::is_float(ty) => return refuse(format!("LLVM has no type '{ty}'")),
            (true, Some(..=64), _) => ("%g", llvm::FPExt::name()),
            (true, ..) => ("%g", llvm::FPTrunc::name()),
            (false, Some(..=64), Sign::Signed) => ("%lld", llvm::SExt::name()),
            (false, Some(..=64), Sign::Unsigned) => ("%llu", llvm::ZExt::name()),
            _ => return refuse("C prints no integer of over 64 bits".into()),
        };
        format.extend(specifier.as_bytes());
        let wide = if ty.is_float() { Type::F64 } else { Type::I64 };
        args.push(if ir.ty(number) == wide {
            number
        } else {
            ir.build(OpState::new(cast).operands(&[number]).results(&[wide])).into_value(ir)
        });
    }
    args.insert(0, string(ir, op, &format));
    call(ir, "printf", ("p...", "n"), &args);
    Ok(Values::new())
}
