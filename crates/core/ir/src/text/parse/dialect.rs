//! What begins with `#` or `!`: aliases, and the attributes and types of dialects.

use super::LINKING_HINT;
use std::sync::{Arc, PoisonError};

use rustc_hash::FxHashMap;

use super::{Parser, TokenKind, ascii, lexer};
use crate::builtin::{Part, unfold};
use crate::define::{Dialects, Params};
use crate::{Attr, AttrKind, Ident, Kind, Result, Type, TypeKind};

/// By name, sigil included: what each alias means, and where its definition ends.
pub(super) type Aliases<'a> = FxHashMap<&'a [u8], (Part, u32)>;

enum Named {
    Alias(Part),
    Defined(Kind, Params),
    Opaque { dialect: Ident, body: Ident },
}

impl<'a> Parser<'a> {
    pub(super) fn alias_definition(&mut self) -> Result {
        let name = self.spelling();
        let is_type = self.token.kind == TokenKind::Bang;
        let what = if is_type { "type" } else { "attribute" };
        if self.aliases.contains_key(name) {
            return Err(
                self.fail(format_args!("redefinition of {what} alias id '{}'", ascii(&name[1..])))
            );
        }
        if name.contains(&b'.') {
            return Err(self.fail(format_args!(
                "{what} names with a '.' are reserved for dialect-defined names"
            )));
        }
        self.advance();
        self.expect_in("=", &format!("in {what} alias definition"))?;
        let meaning = if is_type { Part::Type(self.ty()?) } else { Part::Attr(self.attr()?) };
        Arc::make_mut(&mut self.aliases).insert(name, (meaning, self.last_end));
        Ok(())
    }

    /// Whether an attribute that begins with `#` is next.
    #[doc(hidden)]
    pub fn at_dialect_attr(&self) -> bool {
        self.token.kind == TokenKind::Hash
    }

    /// Whether the next token, which begins with `#` or `!`, is an alias.
    pub(super) fn at_alias(&self) -> bool {
        !self.spelling().contains(&b'.') && self.text.get(self.token.end as usize) != Some(&b'<')
    }

    /// Reads an attribute of a known kind: in full, or just what follows its name.
    #[doc(hidden)]
    pub fn stripped_attr(&mut self, kind: Kind) -> Result<Attr> {
        if self.at_dialect_attr() {
            return self.attr();
        }
        Ok(Attr::new(AttrKind::Dialect {
            kind,
            params: &self.nested(|p| kind.def().parse_params(p))?,
        }))
    }

    /// Reads a type of a known kind: in full, or just what follows its name.
    #[doc(hidden)]
    pub fn stripped_type(&mut self, kind: Kind) -> Result<Type> {
        if self.token.kind == TokenKind::Bang || !kind.def().starts(self) && self.at_type() {
            return self.ty();
        }
        let start = self.token.start;
        let params = self.nested(|p| kind.def().parse_params(p))?;
        self.defined_type(kind, &params, start)
    }

    fn defined_type(&self, kind: Kind, params: &[Attr], start: u32) -> Result<Type> {
        let ty = Type::new(TypeKind::Dialect { kind, params });
        if kind.def().recursive
            && let TypeKind::Dialect { params: folded, .. } = *ty.kind()
            && unfold(kind, params, ty) != unfold(kind, folded, ty)
        {
            return Err(
                self.fail_at(start, format_args!("{} holds another type of its name", params[0]))
            );
        }
        self.check_depth(ty.extent()).map(|()| ty)
    }

    pub(super) fn dialect_attribute(&mut self, ty: Option<Type>) -> Result<Attr> {
        Ok(match self.named("attribute", |all, name| all.attr_kind(name))? {
            Named::Alias(Part::Attr(attr)) => match ty.zip(attr.ty()) {
                Some((wanted, found)) if wanted != found => {
                    let text = format!(
                        "attribute type different than expected: expected '{wanted}', but got '{found}'"
                    );
                    return Err(self.missing(text));
                }
                _ => attr,
            },
            Named::Alias(Part::Type(ty)) => ty.into(),
            Named::Defined(kind, params) => Attr::new(AttrKind::Dialect { kind, params: &params }),
            Named::Opaque { dialect, body } => {
                let ty = self.optional_type(ty)?.filter(|&ty| ty != Type::NONE);
                Attr::new(AttrKind::Opaque { dialect, body, ty })
            }
        })
    }

    pub(super) fn dialect_type(&mut self) -> Result<Type> {
        let start = self.token.start as usize;
        if self.text.get(self.token.end as usize) != Some(&b'<') {
            return self.unseen_dialect_type();
        }
        if let Some((ty, end)) = self.file.long_types.find(self.text, start)
            && self.depth + ty.extent().depth < crate::limits::NESTING
        {
            self.resume_at(end);
            return Ok(ty);
        }
        let ty = self.unseen_dialect_type()?;
        self.file.long_types.note(self.text, start..self.last_end as usize, ty);
        Ok(ty)
    }

    fn unseen_dialect_type(&mut self) -> Result<Type> {
        let start = self.token.start;
        let ty = match self.named("type", |all, name| all.type_kind(name))? {
            Named::Alias(Part::Type(ty)) => ty,
            Named::Alias(Part::Attr(_)) => unreachable!("a name that begins with `!` is a type's"),
            Named::Defined(kind, params) => return self.defined_type(kind, &params, start),
            Named::Opaque { dialect, body } => Type::new(TypeKind::Opaque { dialect, body }),
        };
        self.check_depth(ty.extent()).map(|()| ty)
    }

    fn named(&mut self, what: &str, lookup: fn(&Dialects, &[u8]) -> Option<Kind>) -> Result<Named> {
        let dialects = self.dialects();
        let find = |name: &[u8]| lookup(dialects, name);
        let token = self.token;
        let name = &self.spelling()[1..];
        if self.at_alias() {
            return self.alias().map(Named::Alias);
        }
        let dot = name.iter().position(|&byte| byte == b'.');
        let dialect = &name[..dot.unwrap_or(name.len())];
        // `#dialect<name ...>` is another way to write `#dialect.name ...`.
        let inner = lexer::token_at(self.text, token.end as usize + usize::from(dot.is_none()));
        let spelled_out = || find(&[name, b".", self.slice(inner.start, inner.end)].concat());
        if let Some(kind) = if dot.is_some() { find(name) } else { spelled_out() } {
            self.resume_at(if dot.is_some() { token.end } else { inner.end } as usize);
            let params = kind.def().parse_params(self)?;
            return (if dot.is_some() { Ok(()) } else { self.expect(">") })
                .map(|()| Named::Defined(kind, params));
        }

        let known = dialects.dialect(dialect);
        let shown = ascii(dialect);
        let keeps_text = known.is_some_and(|it| it.keeps_text);
        if !keeps_text && known.is_some_and(|it| !it.partial) {
            let name = dot.map_or(self.slice(inner.start, inner.end), |dot| &name[dot + 1..]);
            return Err(
                self.fail(format_args!("unknown {what} `{}` in dialect `{shown}`", ascii(name)))
            );
        }
        if !keeps_text && !self.file.options.allow_unregistered {
            return Err(self.fail(format_args!(
                "{what} created with unregistered dialect '{shown}'. If this is intended, please use \
                 --allow-unregistered-dialect; {LINKING_HINT}"
            )));
        }
        if !lexer::is_word(dialect) {
            return Err(self.fail(format_args!("invalid dialect namespace '{shown}'")));
        }
        let has_body = self.text.get(token.end as usize) == Some(&b'<');
        let end = if has_body { self.balanced_end(token.end)? } else { token.end };
        let body = match dot {
            Some(dot) => self.slice(token.start + 2 + dot as u32, end),
            None => self.slice(token.end + 1, end - 1),
        };
        self.resume_at(end as usize);
        Ok(Named::Opaque { dialect: Ident::new(dialect), body: self.foreign_body(body) })
    }

    fn alias(&mut self) -> Result<Part> {
        let start = self.token.start;
        let name = self.take();
        // A body that is read late must not see what is defined after it.
        let Some(&(meaning, _)) = self.aliases.get(name).filter(|(_, defined)| *defined <= start)
        else {
            self.recovery.is_follow_on = self.recovery.lost_aliases.contains(&name);
            return Err(self.fail_at(
                start,
                format_args!("undefined symbol alias id '{}'", ascii(&name[1..])),
            ));
        };
        self.charge_for(meaning).map(|()| meaning)
    }

    pub(super) fn charge_for(&self, meaning: Part) -> Result {
        match meaning {
            // Locations share their parts heavily, and print through aliases, so only each one's
            // own size is held to the limit.
            Part::Attr(attr)
                if matches!(attr.kind(), AttrKind::Loc(_)) && attr.extent().size < 1 << 20 =>
            {
                Ok(())
            }
            _ => self.charge(u64::from(meaning.extent().size) * 8),
        }
    }

    /// The body of another dialect's attribute or type. It stays as it is written, so any alias
    /// in it must keep its name and its definition.
    fn foreign_body(&self, body: &'a [u8]) -> Ident {
        let mut at = 0;
        while let Some(len) = memchr::memchr3(b'#', b'!', b'"', &body[at..]) {
            let token = lexer::token_at(body, at + len);
            let name = &body[token.start as usize..token.end as usize];
            at = (token.end as usize).max(at + len + 1);
            if let Some(&(meaning, defined)) =
                self.aliases.get(name).filter(|it| it.1 <= self.last_end)
            {
                let mut pinned = self.file.pinned.lock().unwrap_or_else(PoisonError::into_inner);
                pinned.insert(defined, (Ident::new(name), meaning));
            }
        }
        // A file's line endings must not show in what is printed.
        Ident::new(Vec::from_iter(body.iter().copied().filter(|&byte| byte != b'\r')))
    }

    /// Just past the bracket that closes the one at `open`.
    fn balanced_end(&mut self, open: u32) -> Result<u32> {
        let mut at = open as usize;
        let mut closers = Vec::new();
        loop {
            let byte = self.text.get(at).copied().unwrap_or(0);
            at += 1;
            match byte {
                b'<' | b'[' | b'{' => closers.push((byte, byte + 2)),
                b'(' => closers.push((byte, b')')),
                b'-' if self.text.get(at) == Some(&b'>') => at += 1,
                b'"' => {
                    self.token = lexer::token_at(self.text, at - 1);
                    if !self.at_string() {
                        return Err(self.fail("expected string"));
                    }
                    at = self.token.end as usize;
                }
                b'>' | b']' | b'}' | b')' | 0 => match closers.pop() {
                    Some((_, closer)) if closer == byte && closers.is_empty() => {
                        return Ok(at as u32);
                    }
                    Some((_, closer)) if closer == byte => {}
                    opened => {
                        let opener = char::from(opened.map_or(byte, |it| it.0));
                        return Err(self.fail_at(
                            open,
                            format_args!("unbalanced '{opener}' character in pretty dialect name"),
                        ));
                    }
                },
                _ => {}
            }
        }
    }
}
