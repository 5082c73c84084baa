//! Reads all that looks like a call.

use xopt_facts::{Number, TermKind};
use xopt_func::{Call, Func};
use xopt_ir::prelude::*;

use super::lexer::Token;
use super::reader::Reader;
use super::{OVERLOAD, parse_type};
use crate::vocabulary::{INTRINSIC, REDUCTIONS, UNDEF, nameless};
use crate::{Alloca, Assert, If, Query, Read, Shuffle, Unreachable, intrinsics};

impl<'a> Reader<'a> {
    pub(super) fn call(&mut self, name: Token<'a>, stated: Option<Type>) -> Result<Value> {
        self.expect("(")?;
        let mut args = Vec::new();
        if matches!(name.text, "require" | "if_then_else") {
            args.push(self.expression()?);
            self.expect(",")?;
            match (name.text, self.ir.ty(args[0])) {
                ("require", _) => return self.require(name, args[0]),
                (_, ty) if ty == Type::I1 => return self.if_then_else(name, args[0]),
                _ => {}
            }
        }
        args.extend(self.list(")", Self::expression)?);
        let ty = stated.unwrap_or(Type::I32);
        if let Some(value) = self.built_in(name, ty, &args)? {
            return Ok(value);
        }
        Ok(match (name.text, &args[..]) {
            (array, _)
                if self.survey.arrays.contains(array)
                    || self.names.arguments.contains_key(array) =>
            {
                let array = self.memory(name)?;
                let element = stated.map_or_else(|| self.element(name, array), Ok)?;
                let count = args.first().map_or(1, |&it| self.ir.ty(it).lane_count());
                let ty = self.vector(name, element, count)?;
                self.access(array, args.len(), Some(element));
                Read::build(self.ir_at(name), array, &args, ty).result(&self.ir)
            }
            ("undef", []) => self.make(name, nameless(UNDEF), ty, &[]),
            ("unreachable", []) => Unreachable::build(self.ir_at(name), ty).result(&self.ir),
            ("alloca", &[bytes]) => Alloca::build(self.ir_at(name), bytes, ty).result(&self.ir),
            (callee, _) if intrinsics::is_pure(callee) => {
                self.make(name, TermKind::Apply(INTRINSIC, callee.into()), ty, &args)
            }
            (callee, _) if intrinsics::is_query(callee) => {
                Query::build(self.ir_at(name), callee.into(), &args, ty).result(&self.ir)
            }
            _ => self.external(name, &args, ty),
        })
    }

    /// An operator that is written as a call.
    fn built_in(&mut self, name: Token, stated: Type, args: &[Value]) -> Result<Option<Value>> {
        let first = args.first().map_or(Type::I32, |&it| self.ir.ty(it));
        let repeated =
            |count: usize| self.vector(name, first, first.lane_count().saturating_mul(count));
        let reduction = name.text.strip_prefix("vector_reduce_");
        let reduction = REDUCTIONS.iter().find(|it| Some(it.0.keyword()) == reduction);
        let (kind, ty, args) = match (name.text, args) {
            ("min", &[a, b]) => return self.binary(name, TermKind::Min, [a, b]).map(Some),
            ("max", &[a, b]) => return self.binary(name, TermKind::Max, [a, b]).map(Some),
            ("select", &[_, yes, _]) => (TermKind::Select, self.ir.ty(yes), args),
            ("likely", [_]) => (TermKind::Likely { innermost: false }, first, args),
            ("likely_if_innermost", [_]) => (TermKind::Likely { innermost: true }, first, args),
            ("ramp", &[_, _, count]) => {
                (TermKind::Ramp, repeated(self.count(name, count)?)?, &args[..2])
            }
            ("min" | "max" | "select" | "likely" | "likely_if_innermost" | "ramp", _) => {
                let text = format_args!("'{}' cannot take {} operands", name.text, args.len());
                return self.error(name, text);
            }
            ("concat_vectors" | "interleave_vectors" | "slice_vectors" | "extract_element", _)
            | ("shuffle", _) => return self.shuffle(name, args).map(Some),
            (_, [_]) if let Some(&(_, by)) = reduction => (TermKind::Reduce(by), stated, args),
            (text, [_]) if let Some(ty) = parse_type(text) => (TermKind::Cast, ty, args),
            (text, [_]) if let Some(Ok(count)) = text.strip_prefix('x').map(str::parse) => {
                (TermKind::Broadcast, repeated(count)?, args)
            }
            _ => return Ok(None),
        };
        Ok(Some(self.make(name, kind, ty, args)))
    }

    fn count(&self, name: Token, value: Value) -> Result<usize> {
        let count = self.ir.const_i64(value).and_then(|it| usize::try_from(it).ok());
        let text = format_args!("'{}' needs a constant that is not negative", name.text);
        count.map_or_else(|| self.error(name, text), Ok)
    }

    fn shuffle(&mut self, name: Token, args: &[Value]) -> Result<Value> {
        let width = |&value: &Value| self.ir.ty(value).lane_count();
        let sources = match name.text {
            "slice_vectors" => args.len().saturating_sub(3),
            "extract_element" => args.len().saturating_sub(1),
            "shuffle" => args.iter().take_while(|it| width(it) > 1).count(),
            _ => args.len(),
        };
        let (sources, numbers) = args.split_at(sources);
        let Some(&first) = sources.first() else { return self.error(name, "expected a vector") };
        let numbers = numbers.iter().map(|&it| self.ir.const_i64(it)).collect::<Option<Vec<_>>>();
        let Some(numbers) = numbers else { return self.error(name, "its lanes must be constants") };
        let each = width(&first);
        let total = sources.iter().map(width).sum();
        let count = match (name.text, &numbers[..]) {
            ("slice_vectors", &[.., count]) => count.max(0) as usize,
            ("shuffle" | "extract_element", _) => numbers.len(),
            ("interleave_vectors", _) if sources.iter().any(|it| width(it) != each) => {
                return self.error(name, "its operands must have the same lanes");
            }
            _ => total,
        };
        let ty = self.vector(name, self.ir.ty(first), count)?;
        let index = |lane: usize| match name.text {
            "concat_vectors" => lane as i64,
            "interleave_vectors" => (lane % sources.len() * each + lane / sources.len()) as i64,
            "slice_vectors" => numbers[0].saturating_add(numbers[1].saturating_mul(lane as i64)),
            _ => numbers[lane],
        };
        let indices = Vec::from_iter((0..count).map(index));
        Ok(Shuffle::build(self.ir_at(name), sources, &indices, ty).result(&self.ir))
    }

    /// Reads the message of an assertion, and the parenthesis after it.
    pub(super) fn message(&mut self, assert: Assert) -> Result {
        self.fill(self.ir.region(assert, 0), &[], |it, _| it.expression().map(Some))?;
        self.expect(")").map(drop)
    }

    fn require(&mut self, name: Token, condition: Value) -> Result<Value> {
        let assert = Assert::build(self.ir_at(name), condition);
        let value = self.expression()?;
        self.expect(",")?.message(assert)?;
        Ok(value)
    }

    fn if_then_else(&mut self, name: Token, condition: Value) -> Result<Value> {
        let op = If::build(self.ir_at(name), condition, Some(Type::I32));
        let result = self.ir.result(op, 0);
        self.fill(self.ir.region(op, 0), &[], |reader, _| {
            let value = reader.expression()?;
            reader.ir.set_type(result, reader.ir.ty(value));
            Ok(Some(value))
        })?;
        let ty = self.ir.ty(result);
        self.fill(self.ir.region(op, 1), &[], |reader, _| {
            if crate::Numbers::admits(ty) && reader.peek(0).text == ")" {
                return Ok(Some(reader.constant(Number::Int(0).fit(ty).kind(), ty)));
            }
            reader.expect(",")?.typed(ty).map(Some)
        })?;
        self.expect(")").map(|_| result)
    }

    /// A call with effects. Each signature that a name is called with gets a declaration.
    fn external(&mut self, name: Token<'a>, args: &[Value], ty: Type) -> Value {
        // The type of a buffer may still change, and a callee only gets its address.
        let args = Vec::from_iter(args.iter().map(|&arg| {
            if self.ir.ty(arg).is_memref() {
                self.make(Token { text: "", ..name }, TermKind::Cast, super::void_pointer(), &[arg])
            } else {
                arg
            }
        }));
        let signature = Type::function(&self.ir.types_of(&args), &[ty]);
        let top = Point::End(self.top_block());
        let loc = self.loc(name);
        let symbols = &mut self.survey.symbols;
        let ir = &mut self.ir;
        ir.set_cursor_loc(loc);
        let callee = *self.callees.entry((name.text, signature)).or_insert_with(|| {
            let taken = symbols.entry(name.text).or_default();
            let suffix = if *taken == 0 { String::new() } else { format!("{OVERLOAD}{taken}") };
            *taken += 1;
            let symbol = Ident::new(format!("{}{suffix}", name.text));
            let func = ir.at(top, |ir| Func::build(ir, symbol, signature));
            ir.set_attr(func, "sym_visibility", Attr::string("private"));
            func
        });
        let call = Call::build(ir, callee.sym_name(ir), &args, &[ty]);
        ir.result(call, 0)
    }
}
