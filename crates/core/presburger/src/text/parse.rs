//! Reads sets and relations.

use std::fmt;
use std::str::FromStr;

use crate::system::System;
use crate::{Budget, Conjunction, Fraction, Integer, Linear, Relation, Set};

const MAX_DEPTH: usize = 100;
const MAX_DISJUNCTS: usize = 10_000;
const COMPARISONS: [&str; 6] = ["<=", ">=", "!=", "<", ">", "="];
const KEYWORDS: [&str; 8] = ["and", "or", "mod", "exists", "floor", "ceil", "true", "false"];

/// Text that is not a set or a relation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    offset: usize,
    expected: String,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at byte {}: expected {}", self.offset, self.expected)
    }
}

impl std::error::Error for SyntaxError {}

type Result<T = ()> = std::result::Result<T, SyntaxError>;

impl FromStr for Set {
    type Err = SyntaxError;
    fn from_str(text: &str) -> Result<Set> {
        Parser::parse(text, 1).map(Relation::into_pairs)
    }
}

impl FromStr for Relation {
    type Err = SyntaxError;
    fn from_str(text: &str) -> Result<Relation> {
        Parser::parse(text, 2)
    }
}

/// Variables are numbered as they are met, and sorted into their kinds at the end of a disjunct.
#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    depth: usize,
    names: Vec<(&'a str, usize)>,
    vars: usize,
    /// What holds in every alternative: the meaning of tuple entries and of quotients.
    definitions: System,
}

impl<'a> Parser<'a> {
    fn parse(text: &'a str, tuples: usize) -> Result<Relation> {
        Parser { text, rest: text.trim_start(), ..Parser::default() }.whole(tuples)
    }

    fn whole(&mut self, tuples: usize) -> Result<Relation> {
        if self.eat("[") {
            self.list("]", Parser::declare)?;
            self.expect("->")?;
        }
        self.expect("{")?;
        let params = self.vars;
        let mut shape = None;
        let mut disjuncts = Vec::new();
        let (inputs, dims) = loop {
            self.names.truncate(params);
            self.vars = params;
            self.definitions = System::default();
            let mut dims = self.tuple()?;
            let inputs = dims.len();
            if tuples == 2 {
                self.expect("->")?;
                dims.extend(self.tuple()?);
            }
            if *shape.get_or_insert((inputs, dims.len())) != (inputs, dims.len()) {
                return self.fail("tuples as long as the first disjunct's");
            }
            let has_condition = self.eat(":") && !self.rest.starts_with(['}', ';']);
            let systems = if has_condition { self.disjunction()? } else { vec![System::default()] };
            for system in systems {
                disjuncts.extend(self.disjunct(system, params, &dims));
            }
            if !self.eat(";") {
                break (inputs, dims.len());
            }
        };
        self.expect("}")?;
        if !self.rest.is_empty() {
            return self.fail("the end");
        }
        Ok(Relation::new(inputs, Set::new(params, dims, disjuncts)))
    }

    fn disjunct(&self, mut system: System, params: usize, dims: &[usize]) -> Option<Conjunction> {
        system.append(self.definitions.clone());
        let vars = params + dims.len();
        let mut disjunct =
            Conjunction { hidden: self.vars - vars, system, ..Conjunction::universe(vars) };
        disjunct.rename_in_constraints(|var| match dims.binary_search(&var) {
            _ if var < params => var,
            Ok(dim) => params + dim,
            Err(dims_before) => var - dims_before + dims.len(),
        });
        disjunct.clone().simplify(&Budget::default()).unwrap_or(Some(disjunct))
    }

    /// The variable of each entry. A name before the tuple is skipped.
    fn tuple(&mut self) -> Result<Vec<usize>> {
        self.advance(self.word().len());
        self.expect("[")?;
        self.list("]", |parser| {
            let is_new = parser.is_name() && parser.lookup(parser.word()).is_none();
            if is_new {
                return parser.binding();
            }
            let value = parser.sum()?;
            let var = parser.fresh();
            parser.definitions.equalities.push(value - Linear::var(var));
            Ok(var)
        })
    }

    /// `name` or `name = value`.
    fn binding(&mut self) -> Result<usize> {
        let var = self.declare()?;
        if self.eat("=") {
            let value = self.sum()?;
            self.definitions.equalities.push(value - Linear::var(var));
        }
        Ok(var)
    }

    fn disjunction(&mut self) -> Result<Vec<System>> {
        let mut alternatives = self.conjunction()?;
        while self.eat("or") {
            alternatives.extend(self.conjunction()?);
        }
        Ok(alternatives)
    }

    fn conjunction(&mut self) -> Result<Vec<System>> {
        let mut all = self.nested(Parser::condition)?;
        while self.eat("and") {
            let next = self.nested(Parser::condition)?;
            all = self.both(&all, &next)?;
        }
        Ok(all)
    }

    fn both(&self, left: &[System], right: &[System]) -> Result<Vec<System>> {
        if left.len() * right.len() > MAX_DISJUNCTS {
            return self.fail("fewer alternatives");
        }
        let join = |a: &System, b: &System| {
            let mut joined = a.clone();
            joined.append(b.clone());
            joined
        };
        Ok(left.iter().flat_map(|a| right.iter().map(move |b| join(a, b))).collect())
    }

    fn condition(&mut self) -> Result<Vec<System>> {
        if self.eat("true") {
            return Ok(vec![System::default()]);
        }
        if self.eat("false") {
            return Ok(Vec::new());
        }
        if self.eat("exists") {
            let outer = self.names.len();
            let is_enclosed = self.eat("(");
            self.list(":", Parser::binding)?;
            let body = self.disjunction()?;
            self.names.truncate(outer);
            return if is_enclosed { self.expect(")").map(|()| body) } else { Ok(body) };
        }
        if self.encloses_condition() {
            self.expect("(")?;
            let body = self.disjunction()?;
            return self.expect(")").map(|()| body);
        }
        self.comparisons()
    }

    /// Whether a parenthesis opens here that holds more than a sum.
    fn encloses_condition(&self) -> bool {
        let mut depth = 0;
        let closes = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        };
        let inside = &self.rest[..self.rest.find(closes).unwrap_or(self.rest.len())];
        inside.contains(['<', '>', '=']) || inside.contains("true") || inside.contains("false")
    }

    /// A chain such as `0 <= i, j < n`.
    fn comparisons(&mut self) -> Result<Vec<System>> {
        let mut left = self.sums()?;
        let mut all = vec![System::default()];
        let start = self.rest.len();
        while let Some(sign) = COMPARISONS.into_iter().find(|sign| self.eat(sign)) {
            let right = self.sums()?;
            for rise in left.iter().flat_map(|a| right.iter().map(move |b| b - a)) {
                let at_least_zero = |expr| System::default().with(expr);
                let alternatives = match sign {
                    "<=" => vec![at_least_zero(rise)],
                    ">=" => vec![at_least_zero(-rise)],
                    "<" => vec![at_least_zero(rise - 1)],
                    ">" => vec![at_least_zero(rise.negate())],
                    "!=" => vec![at_least_zero(rise.negate()), at_least_zero(rise - 1)],
                    _ => vec![System { equalities: vec![rise], inequalities: Vec::new() }],
                };
                all = self.both(&all, &alternatives)?;
            }
            left = right;
        }
        if self.rest.len() == start { self.fail("a comparison") } else { Ok(all) }
    }

    fn sums(&mut self) -> Result<Vec<Linear>> {
        let mut sums = vec![self.sum()?];
        while self.eat(",") {
            sums.push(self.sum()?);
        }
        Ok(sums)
    }

    fn sum(&mut self) -> Result<Linear> {
        let mut sum = self.product()?;
        loop {
            if self.eat("+") {
                sum = sum + self.product()?;
            } else if self.eat("-") {
                sum = sum - self.product()?;
            } else {
                return Ok(sum);
            }
        }
    }

    fn product(&mut self) -> Result<Linear> {
        let mut product = self.nested(Parser::factor)?;
        loop {
            if self.eat("mod") || self.eat("%") {
                let denominator = self.denominator()?;
                product = &product - self.quotient(product.clone(), &denominator) * denominator;
            } else if self.eat("*") || product.is_constant() && self.is_name() {
                product = match self.nested(Parser::factor)? {
                    factor if factor.is_constant() => product * factor.constant,
                    factor if product.is_constant() => factor * product.constant,
                    _ => return self.fail("a constant factor"),
                };
            } else {
                return Ok(product);
            }
        }
    }

    fn factor(&mut self) -> Result<Linear> {
        if self.eat("-") {
            return Ok(-self.nested(Parser::factor)?);
        }
        if self.eat("(") {
            let sum = self.sum()?;
            return self.expect(")").map(|()| sum);
        }
        if let Some((_, sign)) = [("floor", 1), ("ceil", -1)].into_iter().find(|it| self.eat(it.0))
        {
            self.expect("(")?;
            let numerator = self.product()?;
            self.expect("/")?;
            let denominator = self.denominator()?;
            self.expect(")")?;
            return Ok(self.quotient(numerator * sign, &denominator) * sign);
        }
        if let Some(var) = self.lookup(self.word()) {
            self.advance(self.word().len());
            return Ok(Linear::var(var));
        }
        self.number().map_or_else(|| self.fail("a number or a known name"), |it| Ok(it.into()))
    }

    fn quotient(&mut self, numerator: Linear, denominator: &Integer) -> Linear {
        let var = self.fresh();
        let fraction = Fraction { numerator, denominator: denominator.clone() };
        self.definitions.inequalities.extend(fraction.floor_constraints(var));
        Linear::var(var)
    }

    fn denominator(&mut self) -> Result<Integer> {
        self.number().filter(|it| !it.is_zero()).map_or_else(|| self.fail("a positive number"), Ok)
    }

    fn number(&mut self) -> Option<Integer> {
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let number = Integer::from_big(self.rest[..digits].parse().ok()?);
        self.advance(digits);
        Some(number)
    }

    fn declare(&mut self) -> Result<usize> {
        if !self.is_name() {
            return self.fail("a name");
        }
        let name = self.word();
        let var = self.fresh();
        self.names.push((name, var));
        self.advance(name.len());
        Ok(var)
    }

    fn fresh(&mut self) -> usize {
        self.vars += 1;
        self.vars - 1
    }

    fn lookup(&self, name: &str) -> Option<usize> {
        self.names.iter().rfind(|known| known.0 == name).map(|known| known.1)
    }

    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let result = if self.depth > MAX_DEPTH { self.fail("less nesting") } else { rule(self) };
        self.depth -= 1;
        result
    }

    /// The name or keyword that comes next, or nothing.
    fn word(&self) -> &'a str {
        let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '\'';
        let word = &self.rest[..self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len())];
        if word.starts_with(|c: char| c.is_ascii_digit()) { "" } else { word }
    }

    fn is_name(&self) -> bool {
        !self.word().is_empty() && !KEYWORDS.contains(&self.word())
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_word = KEYWORDS.contains(&token);
        let is_next = if is_word { self.word() == token } else { self.rest.starts_with(token) };
        if is_next {
            self.advance(token.len());
        }
        is_next
    }

    fn expect(&mut self, token: &str) -> Result {
        if self.eat(token) { Ok(()) } else { self.fail(&format!("'{token}'")) }
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    fn fail<T>(&self, expected: &str) -> Result<T> {
        Err(SyntaxError { offset: self.text.len() - self.rest.len(), expected: expected.into() })
    }
}
