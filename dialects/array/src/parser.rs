//! Recursive descent, which builds ops as it goes. Each gets the place of its token.
//!
//! ```text
//! program = { "def" name "(" name, ... ")" "=" sum | "let" name "=" sum | "show" sum }
//! sum     = product { ("+" | "-") product }
//! product = member { ("*" | "/") member }
//! member  = atom { "." name }
//! atom    = literal | name | name "(" sum, ... ")" | "(" sum ")" | "{" name ":" sum, ... "}"
//! literal = number | "[" literal, ... "]"
//! ```

use std::collections::HashMap;

use xopt::func::{Func, Return};
use xopt::ir::Source;
use xopt::prelude::*;

use crate::lexer::Lexer;
use crate::ops::{Any, Arithmetic, Call, Constant, Flip, Get, Pack, ShowArray, Sum, Zip};

const MAX_DEPTH: usize = 100;

/// The operators, from the loosest to the tightest.
const LEVELS: [[(&str, Arithmetic); 2]; 2] = [
    [("+", Arithmetic::Add), ("-", Arithmetic::Sub)],
    [("*", Arithmetic::Mul), ("/", Arithmetic::Div)],
];

struct Reading<'a> {
    tokens: Lexer<'a>,
    ir: Ir,
    variables: HashMap<&'a str, Value>,
    /// How many arguments each function takes. One is known only after its body, so none recurses.
    arities: HashMap<&'a str, usize>,
    depth: usize,
}

/// Reads a program. Its statements become the function `main`.
pub fn read(source: &Source) -> Result<Ir> {
    let mut ir = Ir::new();
    ir.keep_source(source);
    ir.set_cursor_loc(source.loc(0));
    let main = Func::build(&mut ir, "main".into(), Type::function(&[], &[]));
    let body = ir.append_block(main.body(&ir), &[]);
    let mut reading = Reading {
        tokens: Lexer::new(source)?,
        ir,
        variables: HashMap::new(),
        arities: HashMap::from([("sum", 1), ("flip", 1)]),
        depth: 0,
    };
    loop {
        reading.ir.set_cursor(Point::End(body));
        if reading.tokens.peek().is_empty() {
            Return::build(&mut reading.ir, &[]);
            return Ok(reading.ir);
        }
        reading.statement(main)?;
    }
}

fn any() -> Type {
    Any::new().into()
}

impl<'a> Reading<'a> {
    /// The IR, ready to build an op that comes from `loc`.
    fn at(&mut self, loc: Loc) -> &mut Ir {
        self.ir.set_cursor_loc(loc);
        &mut self.ir
    }

    /// Reads one or more items with commas between them, and the closing bracket.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.tokens.expected("less nesting"));
        }
        let mut items = vec![item(self)?];
        while self.tokens.eat(",") {
            items.push(item(self)?);
        }
        self.depth -= 1;
        self.tokens.expect(close).map(|()| items)
    }

    /// Reads a name that is not among `taken`, and adds it.
    fn new_name(&mut self, taken: &mut Vec<&'a str>) -> Result {
        if taken.contains(&self.tokens.peek()) {
            return Err(self.tokens.expected("a name that is not in this list yet"));
        }
        taken.push(self.tokens.name()?);
        Ok(())
    }

    fn statement(&mut self, main: Func) -> Result {
        let loc = self.tokens.loc();
        if self.tokens.eat("def") {
            self.ir.set_cursor(Point::before(main));
            self.function()?;
        } else if self.tokens.eat("let") {
            let name = self.tokens.name()?;
            self.tokens.expect("=")?;
            let value = self.expression(0)?;
            self.variables.insert(name, value);
        } else if self.tokens.eat("show") {
            let value = self.expression(0)?;
            ShowArray::build(self.at(loc), value);
        } else {
            return Err(self.tokens.expected("'def', 'let' or 'show'"));
        }
        Ok(())
    }

    fn function(&mut self) -> Result {
        let loc = self.tokens.loc();
        let name = self.tokens.name()?;
        if name == "main" || self.arities.contains_key(name) {
            return Err(Diagnostic::error(loc, format_args!("there is a '{name}' already")));
        }
        let mut parameters = Vec::new();
        self.tokens.expect("(")?;
        self.list(")", |this| this.new_name(&mut parameters))?;
        self.tokens.expect("=")?;

        let inputs = vec![any(); parameters.len()];
        let function = Func::build(self.at(loc), name.into(), Type::function(&inputs, &[]));
        let body = self.ir.append_block(function.body(&self.ir), &inputs);
        let own = parameters.into_iter().zip(self.ir.args(body).iter().copied()).collect();
        let outer = std::mem::replace(&mut self.variables, own);
        self.ir.set_cursor(Point::End(body));
        let result = self.expression(0)?;
        self.variables = outer;
        self.arities.insert(name, inputs.len());

        let ir = self.at(loc);
        Return::build(ir, &[result]);
        function.set_function_type(ir, Type::function(&inputs, &[ir.ty(result)]));
        function.set_sym_visibility(ir, Some("private".into()));
        Ok(())
    }

    fn expression(&mut self, level: usize) -> Result<Value> {
        let Some(operators) = LEVELS.get(level) else { return self.member() };
        let mut lhs = self.expression(level + 1)?;
        loop {
            let loc = self.tokens.loc();
            let Some(&(_, arithmetic)) = operators.iter().find(|it| self.tokens.eat(it.0)) else {
                return Ok(lhs);
            };
            let rhs = self.expression(level + 1)?;
            lhs = Zip::build(self.at(loc), arithmetic, lhs, rhs, any()).result(&self.ir);
        }
    }

    fn member(&mut self) -> Result<Value> {
        let mut value = self.atom()?;
        while self.tokens.eat(".") {
            let loc = self.tokens.loc();
            let name = self.tokens.name()?;
            value = Get::build(self.at(loc), value, name.into(), any()).result(&self.ir);
        }
        Ok(value)
    }

    fn atom(&mut self) -> Result<Value> {
        let loc = self.tokens.loc();
        if self.tokens.eat("(") {
            let [value] = self.list(")", |this| this.expression(0))?[..] else {
                return Err(Diagnostic::error(loc, "expected one value in these parentheses"));
            };
            Ok(value)
        } else if self.tokens.eat("{") {
            let mut names = Vec::new();
            let values = self.list("}", |this| {
                this.new_name(&mut names)?;
                this.tokens.expect(":")?;
                this.expression(0)
            })?;
            let names = names.into_iter().map(Ident::new).collect();
            Ok(Pack::build(self.at(loc), names, &values, any()).result(&self.ir))
        } else if self.tokens.peek().starts_with(char::is_alphabetic) {
            self.variable_or_call()
        } else {
            let mut numbers = Vec::new();
            let ty = Type::tensor(&self.literal(&mut numbers)?, Type::F64);
            let value = self.ir.dense_attr(Dense::new(ty, numbers));
            Ok(Constant::build(self.at(loc), value).result(&self.ir))
        }
    }

    fn variable_or_call(&mut self) -> Result<Value> {
        let loc = self.tokens.loc();
        let name = self.tokens.name()?;
        let unknown = || Diagnostic::error(loc, format_args!("'{name}' is not defined"));
        if !self.tokens.eat("(") {
            return self.variables.get(name).copied().ok_or_else(unknown);
        }
        let arity = *self.arities.get(name).ok_or_else(unknown)?;
        let inputs = self.list(")", |this| this.expression(0))?;
        if inputs.len() != arity {
            let text = format_args!("'{name}' takes {arity}, but is given {}", inputs.len());
            return Err(Diagnostic::error(loc, text));
        }
        let ir = self.at(loc);
        Ok(match name {
            "sum" => Sum::build(ir, inputs[0], any()).result(ir),
            "flip" => Flip::build(ir, inputs[0], any()).result(ir),
            _ => Call::build(ir, name.into(), &inputs, any()).result(ir),
        })
    }

    /// Adds a literal's numbers to those before it, and gives its shape.
    fn literal(&mut self, numbers: &mut Vec<Scalar>) -> Result<Vec<i64>> {
        let loc = self.tokens.loc();
        if !self.tokens.eat("[") {
            numbers.push(Float::from(self.tokens.number()?).into());
            return Ok(Vec::new());
        }
        let rows = self.list("]", |this| this.literal(numbers))?;
        if rows.iter().any(|row| *row != rows[0]) {
            return Err(Diagnostic::error(loc, "these rows differ in shape"));
        }
        Ok([&[rows.len() as i64], &rows[0][..]].concat())
    }
}
