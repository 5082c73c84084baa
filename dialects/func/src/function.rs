//! `func.func` and `func.return`.

use xopt_ir::prelude::*;
use xopt_ir::{Function, Jump};

/// A named function, or with no body a declaration: `func.func @f(%x: i32) -> i32 { ... }`.
#[op(
    name = "func.func",
    traits(Isolated, Symbol, AffineScope, AllocationScope),
    default_dialect = "func",
    parse = |p, op| p.function(op),
    print = print_func
)]
pub struct Func {
    sym_name: SymbolName,
    function_type: FunctionType,
    sym_visibility: Option<Ident>,
    arg_attrs: Option<DictionaryArray>,
    res_attrs: Option<DictionaryArray>,
    no_inline: Flag,
    body: Region,
}

fn print_func(func: Func, ir: &Ir, p: &mut Printer) {
    p.function(func, ir);
}

impl Func {
    /// Builds a function at the cursor. `body` gets its arguments, and gives what it returns.
    pub fn define(
        ir: &mut Ir,
        name: &str,
        inputs: &[Type],
        body: impl FnOnce(&mut Ir, &[Value]) -> Values,
    ) -> Func {
        let func = Func::build(ir, name.into(), Type::function(inputs, &[]));
        let results = ir.build_block(func.body(ir), inputs, |ir, args| {
            let returned = body(ir, args);
            Return::build(ir, &returned);
            ir.types_of(&returned)
        });
        func.set_function_type(ir, Type::function(inputs, &results))
    }

    /// The function that `@name` means in `user`, which is [declared](Ir::declare_symbol) if there is none.
    /// It gives nothing if the name means something of another type.
    pub fn declare(ir: &mut Ir, user: impl Into<Op>, name: &str, ty: Type) -> Option<Func> {
        let name = Ident::new(name);
        let symbol =
            ir.declare_symbol(user, name, |ir| Func::build(ir, name, ty).make_private(ir))?;
        ir.cast::<Func>(symbol).filter(|it| it.function_type(ir) == ty)
    }

    pub(crate) fn make_private(self, ir: &mut Ir) -> Func {
        self.set_sym_visibility(ir, Some("private".into()))
    }

    /// The types of its arguments and of its results.
    pub fn signature(self, ir: &Ir) -> (&'static [Type], &'static [Type]) {
        self.function_type(ir).signature().unwrap_or_default()
    }
}

#[interface]
impl Function for Func {
    fn function_type(&self, ir: &Ir) -> Type {
        Func::function_type(*self, ir)
    }

    fn may_inline(&self, ir: &Ir) -> bool {
        !self.no_inline(ir)
    }
}

/// Leaves a function with its results: `return %x : i32`.
#[op(
    name = "func.return",
    traits(Pure, ReturnLike),
    parents(Func),
    format = "attr-dict ($operands^ `:` type($operands))?",
    verify = verify_return
)]
pub struct Return {
    operands: Operands<AnyType>,
}

#[interface]
impl Jump for Return {
    fn build_jump(&self, ir: &mut Ir, dest: Block, operands: &[Value]) {
        xopt_cf::Br::build(ir, dest, operands);
    }
}

fn verify_return(op: Return, ir: &Ir) -> Result {
    let Some(func) = ir.enclosing::<Func>(op) else { return Ok(()) };
    let name = func.sym_name(ir);
    let given = ir.operand_types(op);
    let wanted = func.signature(ir).1;
    ensure!(
        ir,
        op,
        given.len() == wanted.len(),
        "has {} operands, but enclosing function (@{name}) returns {}",
        given.len(),
        wanted.len()
    );
    let Some(index) = given.iter().zip(wanted).position(|(a, b)| a != b) else { return Ok(()) };
    let text = format!(
        "type of return operand {index} ('{}') doesn't match function result type ('{}') in function @{name}",
        given[index], wanted[index]
    );
    Err(Diagnostic::error(ir.loc(op), text))
}
