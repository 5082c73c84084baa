//! Predicates, in Rust. A test that has no translation becomes a call of `unchecked`, negated where
//! that is needed to let everything pass.

use xopt_format::Slot;
use xopt_ir::{FloatFormat, Type};

use crate::cpp::{Class, Expr, Value};
use crate::gap::one_line;

const LINE_WIDTH: usize = 92;

/// A Rust expression, by its type.
#[derive(Clone)]
pub(super) enum Term {
    Type(String),
    Attr(String),
    /// A `Value`, by the expression for its type.
    Ssa(String),
    /// An `i64`.
    Number(String),
    /// An `Option<i64>`.
    MaybeNumber(String),
    /// An `Option<usize>`.
    Count(String),
    /// A `&[i64]`.
    Sizes(String),
    Other,
}

/// A condition, before it is laid out.
#[derive(PartialEq)]
enum Condition {
    Plain(String),
    Unchecked {
        cpp: String,
        is_negated: bool,
    },
    /// Parts with `&&` or `||` between them.
    Chain(&'static str, Vec<Condition>),
    /// Text before and after a condition.
    Around(String, Box<Condition>, &'static str),
}

#[derive(Default)]
pub(super) struct Writer {
    pub(super) variables: Vec<Term>,
    pub(super) fields: Vec<(Slot, Term)>,
    /// Whether the loader checks something that the Rust does not.
    pub(super) is_weaker: bool,
    /// The bodies of the functions `is_element1` and so on, which hold the long tests of element types.
    pub(super) helpers: Vec<String>,
}

/// The Rust for a type.
pub(super) fn type_text(ty: Type) -> String {
    match ty.to_string().as_str() {
        name @ ("i1" | "i8" | "i16" | "i32" | "i64" | "index" | "f32" | "f64") => {
            format!("Type::{}", name.to_uppercase())
        }
        _ if let Some(format) = ty.float_format() => float_text(format),
        _ if ty.is_signless() => format!("Type::int({})", ty.width().unwrap_or_default()),
        text => format!("parsed_type({text:?})"),
    }
}

fn float_text(format: FloatFormat) -> String {
    format!("Type::float(FloatFormat::{format:?})")
}

/// A test from the tables of classes, about `subject`.
fn applied(test: &str, subject: &str) -> Condition {
    let test = one_line(test)
        .replace("it.", &format!("{subject}."))
        .replace("it ==", &format!("{subject} =="));
    if test.contains(" || ") {
        Condition::Chain("||", test.split(" || ").map(|it| Condition::Plain(it.into())).collect())
    } else {
        Condition::Plain(test)
    }
}

impl Writer {
    pub(super) fn about(this: Term) -> Writer {
        Writer { variables: vec![this], ..Writer::default() }
    }

    /// A `bool` expression, whose further lines begin at `indent`.
    pub(super) fn predicate(&mut self, expr: &Expr, indent: usize) -> String {
        self.condition(expr, false).lay_out(indent, false)
    }

    fn condition(&mut self, expr: &Expr, is_negated: bool) -> Condition {
        if let Some(condition) = self.known_condition(expr, is_negated) {
            return condition;
        }
        self.is_weaker |= !matches!(expr, Expr::Unknown(_));
        let cpp = expr.unknowns().first().map_or("a part of the summary", |cpp| cpp).into();
        Condition::Unchecked { cpp, is_negated }
    }

    fn chain(&mut self, operator: &'static str, parts: &[Expr], is_negated: bool) -> Condition {
        let mut all = Vec::new();
        for part in parts {
            let more = match self.condition(part, is_negated) {
                Condition::Chain(inner, more) if inner == operator => more,
                Condition::Plain(text) if operator == "&&" && text == "true" => Vec::new(),
                one => vec![one],
            };
            for condition in more {
                if !all.contains(&condition) {
                    all.push(condition);
                }
            }
        }
        match all.len() {
            0 => Condition::Plain((operator == "&&").to_string()),
            1 => all.remove(0),
            _ if operator == "&&"
                && all.iter().all(|it| matches!(it, Condition::Unchecked { .. })) =>
            {
                all.remove(0)
            }
            _ => Condition::Chain(operator, all),
        }
    }

    fn with(&mut self, variables: Vec<Term>, body: &Expr, is_negated: bool) -> Condition {
        let outer = self.variables.len();
        self.variables.extend(variables);
        let condition = self.condition(body, is_negated);
        self.variables.truncate(outer);
        condition
    }

    /// The number of the function for a test of one more variable.
    fn helper(&mut self, body: &Expr) -> usize {
        let hidden = vec![Term::Other; self.variables.len()];
        let outer = std::mem::replace(&mut self.variables, hidden);
        let fields = std::mem::take(&mut self.fields);
        let text = self.with(vec![Term::Type("ty".into())], body, false).lay_out(8, false);
        self.fields = fields;
        self.variables = outer;
        if !self.helpers.contains(&text) {
            self.helpers.push(text.clone());
        }
        1 + self.helpers.iter().take_while(|it| **it != text).count()
    }

    fn known_condition(&mut self, expr: &Expr, is_negated: bool) -> Option<Condition> {
        Some(match expr {
            Expr::Constant(Value::Bool(holds)) => Condition::Plain(holds.to_string()),
            Expr::All(parts) => self.chain("&&", parts, is_negated),
            Expr::Any(parts) => self.chain("||", parts, is_negated),
            Expr::Not(operand) => {
                Condition::Around("!(".into(), Box::new(self.condition(operand, !is_negated)), ")")
            }
            Expr::Apply(arguments, body) => {
                let arguments =
                    Vec::from_iter(arguments.iter().map(|it| self.term(it).unwrap_or(Term::Other)));
                match (&arguments[..], &**body) {
                    ([Term::Type(ty)], Expr::Any(_)) if !is_negated => {
                        Condition::Plain(format!("is_element{}({ty})", self.helper(body)))
                    }
                    _ => self.with(arguments, body, is_negated),
                }
            }
            Expr::ForAll { list, body } => {
                let (head, item) = match self.term(list)? {
                    Term::Sizes(sizes) => {
                        (format!("{sizes}.iter().all(|&size| "), Term::Number("size".into()))
                    }
                    Term::Attr(array) => (
                        format!("{array}.as_array().unwrap_or_default().iter().all(|&item| "),
                        Term::Attr("item".into()),
                    ),
                    _ => return None,
                };
                Condition::Around(head, Box::new(self.with(vec![item], body, is_negated)), ")")
            }
            // An item of an array is never null.
            Expr::Variable(index @ 1..) if matches!(self.variables.get(*index)?, Term::Attr(_)) => {
                Condition::Plain("true".into())
            }
            Expr::Isa(class, operand) => isa(class, &self.term(operand)?)?,
            Expr::Test(test, operand) => applied(test.rust, &self.type_term(operand)?),
            Expr::Binary(operator, parts) => {
                Condition::Plain(self.comparison(operator, &parts[0], &parts[1])?)
            }
            Expr::Call(builtin, arguments) => Condition::Plain(self.test(builtin.name, arguments)?),
            _ => return None,
        })
    }

    fn test(&self, name: &str, arguments: &[Expr]) -> Option<String> {
        let constant = || arguments.get(1)?.evaluate(Value::Null)?.int();
        Some(match (name, self.term(arguments.first()?)?) {
            ("equal_to", _) => self.comparison("==", &arguments[0], &arguments[1])?,
            (".hasRank", Term::Type(ty)) => format!("{ty}.rank().is_some()"),
            (".hasStaticShape", Term::Type(ty)) => format!("{ty}.has_static_shape()"),
            (".isScalable", Term::Type(ty)) => format!("{ty}.is_scalable()"),
            (".isStrided", Term::Type(ty)) => format!("{ty}.strides().is_some()"),
            (".isSignlessInteger", Term::Type(ty)) => {
                format!("{ty} == {}", type_text(Type::int(u16::try_from(constant()?).ok()?.into())))
            }
            (".isInteger", Term::Type(ty)) => {
                format!("{ty}.is_int() && {ty}.width() == Some({})", constant()?)
            }
            (".isSignedInteger" | ".isUnsignedInteger", Term::Type(ty)) => {
                let sign = &name[".is".len()..name.len() - "Integer".len()];
                format!(
                    "*{ty}.kind() == (TypeKind::Int {{ width: {}, sign: Some(Sign::{sign}) }})",
                    constant()?
                )
            }
            (".isNegative", Term::MaybeNumber(number)) => format!("{number} < Some(0)"),
            (".isStrictlyPositive", Term::MaybeNumber(number)) => format!("{number} > Some(0)"),
            (".isPowerOf2", Term::MaybeNumber(number)) => {
                format!("{number}.is_some_and(|it| it.count_ones() == 1)")
            }
            _ => return None,
        })
    }

    fn comparison(&self, operator: &str, left: &Expr, right: &Expr) -> Option<String> {
        let is_equality = ["==", "!="].contains(&operator);
        if !is_equality && !["<", "<=", ">", ">="].contains(&operator) {
            return None;
        }
        let (left, right) = match (self.term(left)?, self.term(right)?) {
            (Term::Type(a), Term::Type(b)) | (Term::Sizes(a), Term::Sizes(b)) if is_equality => {
                (a, b)
            }
            (Term::Number(a), Term::Number(b))
            | (Term::Count(a), Term::Count(b))
            | (Term::MaybeNumber(a), Term::MaybeNumber(b)) => (a, b),
            (Term::MaybeNumber(a), Term::Number(b)) => (a, format!("Some({b})")),
            (Term::Count(a), Term::Number(b)) if b.parse::<usize>().is_ok() => {
                (a, format!("Some({b})"))
            }
            _ => return None,
        };
        Some(format!("{left} {operator} {right}"))
    }

    pub(super) fn type_term(&self, expr: &Expr) -> Option<String> {
        if let Term::Type(ty) = self.term(expr)? { Some(ty) } else { None }
    }

    fn term(&self, expr: &Expr) -> Option<Term> {
        // What does not depend on the subject is computed here.
        if expr.is_constant() {
            return match expr.evaluate(Value::Null)? {
                Value::Type(ty) => Some(Term::Type(type_text(ty))),
                list @ Value::List(_) => {
                    Some(Term::Sizes(format!("{:?}", list.list_of(Value::int)?)))
                }
                other => other.int().map(|number| Term::Number(number.to_string())),
            };
        }
        let (builtin, arguments) = match expr {
            Expr::Variable(index) => return self.variables.get(*index).cloned(),
            Expr::Field(slot) => {
                return self.fields.iter().find(|it| it.0 == *slot).map(|it| it.1.clone());
            }
            Expr::Cast(_, operand) => return self.term(operand),
            Expr::Call(builtin, arguments) => (builtin, arguments),
            _ => return None,
        };
        let is_of = |class: &str| matches!(&arguments[0], Expr::Cast(Class::Attr(test), _) if test.cpp == class);
        Some(match (builtin.name, self.term(arguments.first()?)?) {
            (".getType", Term::Ssa(ty)) => Term::Type(ty),
            (".getType", Term::Attr(attr)) => Term::Type(format!("type_of({attr})")),
            (".getElementType", Term::Type(ty)) if is_complex(&arguments[0]) => {
                Term::Type(format!("element_of({ty})"))
            }
            (".getElementType" | "getElementTypeOrSelf", Term::Type(ty) | Term::Ssa(ty)) => {
                Term::Type(format!("{ty}.element()"))
            }
            (".clone", Term::Type(ty)) => {
                Term::Type(format!("{ty}.with_element({})", self.type_term(&arguments[1])?))
            }
            (".getRank", Term::Type(ty)) => Term::Count(format!("{ty}.rank()")),
            (".getNumElements", Term::Type(ty)) => Term::Count(format!("{ty}.element_count()")),
            (".getShape", Term::Type(ty)) => Term::Sizes(format!("{ty}.dims()")),
            (".getValue", Term::Attr(attr)) if is_of("TypeAttr") => {
                Term::Type(format!("type_in({attr})"))
            }
            (".getInt" | ".getValue", Term::Attr(attr)) if is_of("IntegerAttr") => {
                Term::MaybeNumber(format!("{attr}.as_i64()"))
            }
            (".size", Term::Attr(attr)) if is_of("ArrayAttr") || is_of("DenseArrayAttr") => {
                Term::Count(format!("len({attr})"))
            }
            _ => return None,
        })
    }
}

fn is_complex(expr: &Expr) -> bool {
    matches!(expr, Expr::Cast(Class::Type(test, _), _) if test.cpp == "ComplexType")
}

fn isa(class: &Class, subject: &Term) -> Option<Condition> {
    Some(match (class, subject) {
        (Class::Everything, _) => Condition::Plain("true".into()),
        (Class::Type(test, others), Term::Type(ty))
            if others.as_ref().is_none_or(Vec::is_empty) =>
        {
            applied(test.rust, ty)
        }
        (Class::Float(format), Term::Type(ty)) => {
            Condition::Plain(format!("{ty} == {}", float_text(*format)))
        }
        (Class::Attr(test), Term::Attr(attr)) => applied(test.rust, attr),
        (Class::Dialect { name, .. }, Term::Type(it) | Term::Attr(it)) => {
            Condition::Plain(format!("is_named({it}, {name:?})"))
        }
        _ => return None,
    })
}

impl Condition {
    /// On one line if it fits there, and else with a line for each part.
    fn lay_out(&self, indent: usize, is_in_chain: bool) -> String {
        match self {
            Condition::Plain(text) => text.clone(),
            Condition::Unchecked { cpp, is_negated } => {
                format!("{}unchecked({cpp:?})", if *is_negated { "!" } else { "" })
            }
            Condition::Around(head, inside, tail) => {
                format!("{head}{}{tail}", inside.lay_out(indent + 4, false))
            }
            Condition::Chain(operator, parts) => {
                let parts = Vec::from_iter(parts.iter().map(|part| part.lay_out(indent + 4, true)));
                let mut text = parts.join(&format!(" {operator} "));
                if indent + text.len() > LINE_WIDTH {
                    text = parts.join(&format!("\n{:indent$}{operator} ", ""));
                }
                if is_in_chain && *operator == "||" { format!("({text})") } else { text }
            }
        }
    }
}
