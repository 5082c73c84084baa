//! Parses expressions, by precedence climbing. Each function gives nothing for what it does not
//! understand.

mod names;

use xopt_format::Slot;
use xopt_ir::Ident;

use super::tokens::{self, CLOSE_LEAF, OPEN_LEAF, is_name};
use super::{Expr, Value};
use crate::classes::{Classes, KindClass};
use crate::gap::one_line;
use crate::hooks::Hooks;

const MAX_DEPTH: usize = 120;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 9] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["+", "-"],
    &["*", "/", "%"],
];

/// What names mean in a piece of C++.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a, 'r> {
    pub(crate) classes: &'a Classes<'r>,
    pub(crate) hooks: &'a Hooks,
    pub(crate) namespace: &'a str,
    /// Those of the op, in one of its traits.
    pub(crate) fields: &'a [(&'a str, Slot)],
}

impl<'a, 'r> Scope<'a, 'r> {
    pub(crate) fn with_fields(self, fields: &'a [(&'a str, Slot)]) -> Scope<'a, 'r> {
        Scope { fields, ..self }
    }

    /// An expression in which `$_self` or `$_op` is the first variable.
    pub(crate) fn parse(&self, text: &str) -> Expr {
        let mut parser = Parser::new(*self, text, vec!["$_self"]);
        match parser.expression() {
            Some(expr) if parser.is_at_end() => expr,
            _ => unknown(text),
        }
    }
}

fn unknown(text: &str) -> Expr {
    Expr::Unknown(one_line(&text.replace(OPEN_LEAF, "(").replace(CLOSE_LEAF, ")")))
}

struct Parser<'a, 'r> {
    scope: Scope<'a, 'r>,
    text: &'a str,
    tokens: Vec<&'a str>,
    next: usize,
    variables: Vec<&'a str>,
    depth: usize,
    /// In the body of a builder, its class.
    building: Option<KindClass<'r>>,
}

impl<'a, 'r> Parser<'a, 'r> {
    fn new(scope: Scope<'a, 'r>, text: &'a str, variables: Vec<&'a str>) -> Self {
        let tokens = tokens::split(text);
        Parser { scope, text, tokens, next: 0, variables, depth: 0, building: None }
    }

    fn peek(&self) -> &'a str {
        self.tokens.get(self.next).copied().unwrap_or_default()
    }

    fn take(&mut self) -> Option<&'a str> {
        self.next += 1;
        self.tokens.get(self.next - 1).copied()
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        if self.eat(token) { Some(()) } else { None }
    }

    fn is_at_end(&mut self) -> bool {
        self.eat(";");
        self.next >= self.tokens.len()
    }

    fn descend(&mut self) -> Option<()> {
        self.depth += 1;
        if self.depth < MAX_DEPTH { Some(()) } else { None }
    }

    fn expression(&mut self) -> Option<Expr> {
        let depth = self.depth;
        self.descend()?;
        let mut expr = self.binary(0)?;
        if self.eat("?") {
            let then = self.expression()?;
            self.expect(":")?;
            expr = Expr::Choice(Box::new([expr, then, self.expression()?]));
        }
        self.depth = depth;
        Some(expr)
    }

    /// Operands, and the operators between them that are at least as tight as `loosest`.
    fn binary(&mut self, loosest: usize) -> Option<Expr> {
        let mut left = self.unary()?;
        loop {
            let mut levels = OPERATORS.iter().enumerate().skip(loosest);
            let found = levels.find_map(|(level, operators)| {
                Some((level, *operators.iter().find(|it| **it == self.peek())?))
            });
            let Some((level, operator)) = found else { return Some(left) };
            self.take();
            let depth = self.depth;
            let right = self.binary(level + 1)?;
            self.depth = depth;
            left = match (operator, left) {
                ("&&", Expr::All(mut all)) => {
                    all.push(right);
                    Expr::All(all)
                }
                ("||", Expr::Any(mut any)) => {
                    any.push(right);
                    Expr::Any(any)
                }
                ("&&", left) => Expr::All(vec![left, right]),
                ("||", left) => Expr::Any(vec![left, right]),
                (_, left) => {
                    self.descend().map(|()| Expr::Binary(operator, Box::new([left, right])))?
                }
            };
        }
    }

    fn unary(&mut self) -> Option<Expr> {
        let with = |operator, number, operand| {
            Expr::Binary(operator, Box::new([Expr::Constant(Value::Int(number)), operand]))
        };
        if !["!", "-", "~"].contains(&self.peek()) {
            return self.postfix();
        }
        self.descend()?;
        Some(match (self.take()?, self.unary()?) {
            ("!", operand) => Expr::Not(Box::new(operand)),
            ("-", Expr::Constant(Value::Float(number))) => Expr::Constant(Value::Float(-number)),
            ("-", operand) => with("-", 0, operand),
            (_, operand) => with("^", -1, operand),
        })
    }

    fn postfix(&mut self) -> Option<Expr> {
        let mut expr = self.primary()?;
        loop {
            if self.eat(".") || self.eat("->") {
                expr = self.method(expr)?;
            } else if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                expr = Expr::Binary("[]", Box::new([expr, index]));
            } else {
                return Some(expr);
            }
            self.descend()?;
        }
    }

    fn primary(&mut self) -> Option<Expr> {
        if self.peek() == "[" {
            let (count, body) = self.lambda()?;
            let arguments = self.arguments().filter(|it| it.len() == count)?;
            return Some(Expr::Apply(arguments, Box::new(body)));
        }
        match self.take()? {
            OPEN_LEAF => self.leaf(),
            "(" => {
                let inside = self.expression()?;
                self.expect(")").map(|()| inside)
            }
            "{" => self.list("}").map(Expr::List),
            token if is_name(token) => self.name(token),
            token => literal(token).map(Expr::Constant),
        }
    }

    fn leaf(&mut self) -> Option<Expr> {
        let start = self.next;
        let variables = self.variables.len();
        let depth = self.depth;
        if let Some(expr) = self.expression()
            && self.eat(CLOSE_LEAF)
        {
            return Some(expr);
        }
        self.variables.truncate(variables);
        self.depth = depth;
        self.next = start;
        self.skip_balanced(OPEN_LEAF, CLOSE_LEAF)?;
        let offset =
            |index: usize| self.tokens[index].as_ptr() as usize - self.text.as_ptr() as usize;
        Some(unknown(&self.text[offset(start)..offset(self.next - 1)]))
    }

    /// Passes the `close` for an `open` that has been read, and gives the tokens before it.
    fn skip_balanced(&mut self, open: &str, close: &str) -> Option<Vec<&'a str>> {
        let start = self.next;
        let mut depth = 1;
        while depth > 0 {
            let token = self.take()?;
            depth += i32::from(token == open) - i32::from(token == close);
        }
        Some(self.tokens[start..self.next - 1].to_vec())
    }

    fn list(&mut self, close: &str) -> Option<Vec<Expr>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(self.expression()?);
        }
        Some(items)
    }

    fn arguments(&mut self) -> Option<Vec<Expr>> {
        self.expect("(")?;
        self.list(")")
    }

    /// `[...](T a, U b) { return body; }`: how many parameters it has, and its body.
    fn lambda(&mut self) -> Option<(usize, Expr)> {
        self.expect("[")?;
        self.skip_balanced("[", "]")?;
        self.expect("(")?;
        let parameters = self.skip_balanced("(", ")")?;
        let outer = self.variables.len();
        self.variables.extend(parameters.split(|it| *it == ",").filter_map(<[_]>::last));
        if self.eat("->") {
            self.take();
        }
        self.expect("{")?;
        self.expect("return")?;
        let body = self.expression()?;
        self.expect(";")?;
        self.expect("}")?;
        Some((self.variables.drain(outer..).len(), body))
    }
}

fn literal(token: &str) -> Option<Value> {
    if let Some(text) = token.strip_prefix('"') {
        let text = text.strip_suffix('"').filter(|text| !text.contains('\\'))?;
        return Some(Value::Text(Ident::new(text)));
    }
    let digits = token.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        _ if token.contains(['.', 'e', 'E']) => {
            return match token.strip_suffix(['f', 'F']) {
                Some(single) => single.parse::<f32>().ok().map(|it| Value::Float(it.into())),
                None => token.parse().ok().map(Value::Float),
            };
        }
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    i64::from_str_radix(digits, radix).ok().map(Value::Int)
}
