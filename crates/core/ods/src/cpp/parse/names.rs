//! Gives meaning to names: variables, constants, functions, methods and classes.

use xopt_ir::{DYNAMIC, Kind, Type};
use xopt_tablegen::Record;

use super::Parser;
use crate::classes::{KindClass, Meaning, short_path};
use crate::cpp::classes::{TYPE_METHODS, float_class};
use crate::cpp::{Builtin, Class, Expr, Value, builtin_class};

/// Whether a method is the accessor of a field: `getFooBar` for `foo_bar` or `fooBar`.
fn is_getter(method: &str, field: &str) -> bool {
    let letters = |name: &str| name.replace('_', "").to_ascii_lowercase();
    method.strip_prefix("get").is_some_and(|rest| letters(rest) == letters(field))
}

fn only(arguments: Vec<Expr>) -> Option<Expr> {
    <[Expr; 1]>::try_from(arguments).ok().map(|[only]| only)
}

/// Takes the context out of a call's arguments, and tells whether it was there.
fn remove_context(arguments: &mut Vec<Expr>) -> bool {
    arguments.extract_if(.., |it| matches!(it, Expr::Context)).count() > 0
}

impl<'a, 'r> Parser<'a, 'r> {
    fn find(&self, path: &str) -> Option<Meaning<'r>> {
        self.scope.classes.find(path, self.scope.namespace)
    }

    /// What begins with a name, which has been read.
    pub(super) fn name(&mut self, path: &'a str) -> Option<Expr> {
        if let Some(index) = self.variables.iter().rposition(|it| *it == path) {
            return Some(Expr::Variable(index));
        }
        let constant = match short_path(path) {
            "$_op" | "this" => return Some(Expr::Variable(0)),
            "$_builder" | "$_ctxt" => return Some(Expr::Context),
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            "nullptr" | "nullopt" => Value::Null,
            "ShapedType::kDynamic" => Value::Int(DYNAMIC),
            _ if let Some(name) = path.strip_prefix('$').filter(|it| *it != "_get") => {
                return self
                    .scope
                    .fields
                    .iter()
                    .find(|it| it.0 == name)
                    .map(|it| Expr::Field(it.1));
            }
            _ if let Some((owner, symbol)) = path.rsplit_once("::")
                && let Some(Meaning::Enum(cases, _)) = self.find(owner) =>
            {
                Value::Int(cases.cases.iter().find(|case| case.symbol == symbol)?.value)
            }
            _ => return self.call(path),
        };
        Some(Expr::Constant(constant))
    }

    fn template_arguments(&mut self) -> Option<Vec<&'a str>> {
        if !self.eat("<") {
            return Some(Vec::new());
        }
        let mut tokens = self.skip_balanced("<", ">")?;
        tokens.retain(|it| *it != ",");
        Some(tokens)
    }

    fn call(&mut self, path: &'a str) -> Option<Expr> {
        let name = short_path(path);
        let classes = self.template_arguments()?;
        match name {
            "all_of" | "any_of" | "none_of" => return self.quantifier(name),
            // The object is made, and then called.
            "equal_to" => self.arguments().map(drop)?,
            "ArrayRef" | "SmallVector" if self.eat("{") => return self.list("}").map(Expr::List),
            _ => {}
        }
        let mut arguments = self.arguments()?;
        let has_context = remove_context(&mut arguments);
        if let Some(function) = self.scope.hooks.function(path) {
            return Some(Expr::Supplied(function, arguments));
        }
        if let Some(Meaning::Function(function)) = self.find(path) {
            return Some(Expr::Supplied(function, arguments));
        }
        match name {
            "isa" | "isa_and_nonnull" | "isa_and_present" | "cast" | "dyn_cast" => {
                return self.class_test(name, &classes, only(arguments)?);
            }
            "static_cast" if matches!(classes[..], ["int64_t" | "size_t" | "uint64_t"]) => {
                return only(arguments);
            }
            "getContext" => return Some(Expr::Context),
            "$_get" | "Base::get" => return self.default_builder(self.building?, arguments),
            _ => {}
        }
        if let Some(owner) = path.strip_suffix("::get")
            && let Some(built) = self.get(owner, has_context, &mut arguments)
        {
            return built;
        }
        if let Some(builtin) = Builtin::find(name, arguments.len()) {
            return Some(Expr::Call(builtin, arguments));
        }
        if let Some(Meaning::Enum(..)) = self.find(path) {
            return only(arguments);
        }
        // In a trait, the op's own methods need no receiver.
        if self.scope.fields.is_empty() { None } else { self.op_method(name, arguments) }
    }

    fn op_method(&self, name: &str, mut arguments: Vec<Expr>) -> Option<Expr> {
        let name_alone = name.strip_suffix("Attr").unwrap_or(name);
        let is_field = |field: &str| is_getter(name, field) || is_getter(name_alone, field);
        if let Some(&(_, slot)) = self.scope.fields.iter().find(|it| is_field(it.0)) {
            return Some(Expr::Field(slot));
        }
        arguments.insert(0, Expr::Variable(0));
        Some(Expr::Call(Builtin::find(&format!(".{name}"), arguments.len())?, arguments))
    }

    /// `all_of(list, lambda)` and its like.
    fn quantifier(&mut self, name: &str) -> Option<Expr> {
        self.expect("(")?;
        let list = Box::new(self.expression()?);
        self.expect(",")?;
        let (1, body) = self.lambda()? else { return None };
        self.expect(")")?;
        let not = |expr| Expr::Not(Box::new(expr));
        let body = Box::new(if name == "all_of" { body } else { not(body) });
        let all = Expr::ForAll { list, body };
        Some(if name == "any_of" { not(all) } else { all })
    }

    fn class(&self, path: &str) -> Option<Class> {
        if let Some(function) = self.scope.hooks.function(path) {
            return Some(Class::Supplied(function));
        }
        match self.find(path) {
            Some(Meaning::Kind(class)) if !class.name.is_empty() => Some(Class::Dialect {
                is_type: class.is_type,
                name: class.name,
                kind: self.scope.classes.kind(class),
            }),
            Some(Meaning::EnumAttr(cases)) => Some(Class::Enum(cases)),
            Some(Meaning::Interface { .. }) | None => {
                builtin_class(short_path(path), self.scope.classes)
            }
            Some(_) => None,
        }
    }

    fn class_test(&mut self, name: &str, classes: &[&str], operand: Expr) -> Option<Expr> {
        match (name, classes) {
            // A cast changes no value, even if its class is not known.
            ("cast", [class]) => {
                let class = self.class(class).unwrap_or(Class::Supplied(&|_| None));
                return Some(Expr::Cast(class, Box::new(operand)));
            }
            ("isa", [class]) => return Some(Expr::Isa(self.class(class)?, Box::new(operand))),
            _ => {}
        }
        let it = || Expr::Variable(self.variables.len());
        let tests = classes.iter().map(|class| Some(Expr::Isa(self.class(class)?, Box::new(it()))));
        let mut body = Expr::Any(tests.collect::<Option<_>>()?);
        if name == "dyn_cast" {
            body = Expr::Choice(Box::new([body, it(), Expr::Constant(Value::Null)]));
        }
        Some(Expr::Apply(vec![operand], Box::new(body)))
    }

    /// What follows a `.`.
    pub(super) fn method(&mut self, receiver: Expr) -> Option<Expr> {
        let name = self.take()?;
        let classes = self.template_arguments()?;
        let mut arguments = self.arguments()?;
        remove_context(&mut arguments);
        match (&receiver, name, &classes[..]) {
            (_, "getContext", []) => return Some(Expr::Context),
            (Expr::Context, "getType" | "getAttr", [class]) => {
                return self.get(class, true, &mut arguments)?;
            }
            (Expr::Context, _, []) => {
                let builtin = Builtin::find(&format!("Builder::{name}"), arguments.len())?;
                return Some(Expr::Call(builtin, arguments));
            }
            (_, "isa" | "cast" | "dyn_cast", _) => {
                return self.class_test(name, &classes, receiver);
            }
            (_, _, [_, ..]) => return None,
            (Expr::Variable(0), ..) if !self.scope.fields.is_empty() => {
                return self.op_method(name, arguments);
            }
            // Any other method of a dialect's class is its own C++.
            (&Expr::Cast(Class::Dialect { kind, .. }, _), ..) => {
                let index = kind?.def().params.iter().position(|it| is_getter(name, it.name))?;
                return Some(Expr::Parameter(index, Box::new(receiver)));
            }
            (Expr::Cast(Class::Supplied(_), _), ..) => return None,
            _ => {}
        }
        if arguments.is_empty()
            && let Some(test) = TYPE_METHODS.iter().find(|it| it.cpp == name)
        {
            return Some(Expr::Test(test, Box::new(receiver)));
        }
        arguments.insert(0, receiver);
        Some(Expr::Call(Builtin::find(&format!(".{name}"), arguments.len())?, arguments))
    }

    /// `Class::get(arguments)`. The outer option says whether the class is known.
    fn get(
        &self,
        path: &str,
        has_context: bool,
        arguments: &mut Vec<Expr>,
    ) -> Option<Option<Expr>> {
        let count = arguments.len();
        let name = short_path(path);
        let mut take = || std::mem::take(arguments);
        Some(match self.find(path) {
            Some(Meaning::Kind(class)) => self.build(class, has_context, take()),
            Some(Meaning::EnumAttr(cases)) => {
                let ty = Expr::Constant(Value::Type(Type::int(cases.width)));
                let arguments = [ty].into_iter().chain(take()).collect();
                Builtin::find("IntegerAttr::get", count + 1).map(|it| Expr::Call(it, arguments))
            }
            Some(_) => None,
            None if let Some(format) = float_class(name) => {
                Some(Expr::Constant(Value::Type(Type::float(format))))
            }
            None => Some(Expr::Call(Builtin::find(&format!("{name}::get"), count)?, take())),
        })
    }

    fn build(&self, class: KindClass<'r>, has_context: bool, arguments: Vec<Expr>) -> Option<Expr> {
        let kind = self.scope.classes.kind(class)?;
        let Some(record) = class.record else { return self.default_builder(class, arguments) };
        let is_whole = has_context && arguments.len() == kind.def().params.len();
        if is_whole && !record.flag("skipDefaultBuilders") {
            return self.default_builder(class, arguments);
        }
        let mut builders = record.records_in("builders").filter(|builder| {
            builder.flag("hasInferredContextParam") != has_context
                && builder.arguments("dagParams").count() == arguments.len()
        });
        // To choose among overloads would take C++'s types.
        let (Some(builder), None) = (builders.next(), builders.next()) else { return None };
        self.inline(class, builder, arguments)
    }

    /// A builder whose body is one `return`.
    fn inline(
        &self,
        class: KindClass<'r>,
        builder: Record<'r>,
        arguments: Vec<Expr>,
    ) -> Option<Expr> {
        if self.building.is_some() {
            return None;
        }
        let hidden = self.variables.iter().map(|_| "");
        let variables = hidden.chain(builder.arguments("dagParams").map(|it| it.1)).collect();
        let mut parser = Parser::new(self.scope, builder.string("body"), variables);
        parser.depth = self.depth;
        parser.building = Some(class);
        parser.expect("return")?;
        let body = parser.expression()?;
        parser.is_at_end().then(|| Expr::Apply(arguments, Box::new(body)))
    }

    fn default_builder(&self, class: KindClass<'r>, arguments: Vec<Expr>) -> Option<Expr> {
        let kind: Kind = self.scope.classes.kind(class)?;
        let left_out = kind.def().params.get(arguments.len()..)?;
        let is_whole = left_out.iter().all(|parameter| parameter.default.is_some());
        is_whole.then_some(Expr::Build { is_type: class.is_type, kind, arguments })
    }
}
