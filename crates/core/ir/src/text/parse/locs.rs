//! Locations.

use super::{Parser, TokenKind};
use crate::builtin::Part;
use crate::{Attr, AttrKind, Ident, Loc, LocKind, Op, Result, Value};

/// A trailing `loc(...)`. An alias there may be defined later in the file.
#[derive(Clone, Copy)]
pub(super) enum WrittenLoc {
    Known(Loc),
    Alias { start: u32, end: u32 },
}

#[derive(Clone, Copy)]
pub(super) enum LocTarget {
    Op(Op),
    Argument(Value),
}

pub(super) struct LateLoc {
    target: LocTarget,
    alias: (u32, u32),
}

impl Parser<'_> {
    #[inline]
    pub(super) fn trailing_loc(&mut self) -> Result<Option<WrittenLoc>> {
        if !self.eat("loc") {
            return Ok(None);
        }
        self.expect_in("(", "in location")?;
        let written = if self.token.kind == TokenKind::Hash && self.at_alias() {
            let alias = WrittenLoc::Alias { start: self.token.start, end: self.token.end };
            self.advance();
            alias
        } else {
            WrittenLoc::Known(self.location()?)
        };
        self.expect_in(")", "in location").map(|()| Some(written))
    }

    pub(super) fn place(&mut self, target: LocTarget, written: WrittenLoc) {
        match (written, target) {
            (WrittenLoc::Known(loc), LocTarget::Op(op)) => self.ir.set_loc(op, loc),
            (WrittenLoc::Known(loc), LocTarget::Argument(arg)) => self.ir.set_value_loc(arg, loc),
            (WrittenLoc::Alias { start, end }, _) => {
                self.late_locs.push(LateLoc { target, alias: (start, end) })
            }
        }
    }

    pub(super) fn resolve_late_locs(&mut self) -> Result {
        for LateLoc { target, alias: (start, end) } in std::mem::take(&mut self.late_locs) {
            let Some(&(Part::Attr(attr), _)) = self.aliases.get(self.slice(start, end)) else {
                return Err(self.fail_at(start, "operation location alias was never defined"));
            };
            let AttrKind::Loc(loc) = attr.kind() else {
                return Err(
                    self.fail_at(start, format_args!("expected location, but found '{attr}'"))
                );
            };
            self.charge_for(Part::Attr(attr))?;
            self.place(target, WrittenLoc::Known(*loc));
        }
        Ok(())
    }

    pub(super) fn loc_attribute(&mut self) -> Result<Attr> {
        self.advance();
        self.expect_in("(", "in inline location")?;
        let loc = self.location()?;
        self.expect_in(")", "in inline location").map(|()| loc.into())
    }

    fn location(&mut self) -> Result<Loc> {
        let loc = self.nested(|p| match (p.token.kind, p.spelling()) {
            (TokenKind::Hash, _) => {
                match p.dialect_attribute(None).map(|attr| (attr, attr.kind()))? {
                    (_, AttrKind::Loc(loc)) => Ok(*loc),
                    (other, _) => {
                        Err(p.missing(format_args!("expected location attribute, but got {other}")))
                    }
                }
            }
            (TokenKind::String, _) => p.named_location(),
            (_, b"callsite") => p.call_site(),
            (_, b"fused") => p.fused_location(),
            _ if p.eat("unknown") => Ok(Loc::UNKNOWN),
            _ => Err(p.missing("expected location instance")),
        })?;
        self.check_depth(loc.extent()).map(|()| loc)
    }

    fn call_site(&mut self) -> Result<Loc> {
        self.advance();
        self.expect_in("(", "in callsite location")?;
        let callee = self.location()?;
        self.expect_in("at", "in callsite location")?;
        let caller = self.location()?;
        self.expect_in(")", "in callsite location")?;
        Ok(Loc::new(LocKind::CallSite { callee, caller }))
    }

    fn fused_location(&mut self) -> Result<Loc> {
        self.advance();
        let mut metadata = None;
        if self.eat("<") {
            metadata = Some(self.attr()?);
            self.expect_in(">", "after fused location metadata")?;
        }
        Ok(Loc::fused(&self.list_in("[", "]", "in fused location", Self::location)?, metadata))
    }

    fn named_location(&mut self) -> Result<Loc> {
        let name = self.string()?;
        if self.eat(":") {
            return self.file_range(name);
        }
        let mut child = Loc::UNKNOWN;
        if self.eat("(") {
            child = self.location()?;
            self.expect_in(")", "after child location of NameLoc")?;
        }
        Ok(Loc::new(LocKind::Name { name, child }))
    }

    fn file_range(&mut self, name: Ident) -> Result<Loc> {
        let line = self.coordinate("line")?;
        let start = (line, if self.eat(":") { self.coordinate("column")? } else { 0 });
        let mut end = start;
        if self.eat("to") {
            if self.token.kind == TokenKind::Integer {
                end.0 = self.coordinate("line")?;
            }
            if !self.eat(":") {
                return Err(
                    self.missing("expected either integer or `:` post `to` in FileLineColRange")
                );
            }
            end.1 = self.coordinate("column")?;
        }
        Ok(Loc::new(LocKind::File { name, start, end }))
    }

    fn coordinate(&mut self, what: &str) -> Result<u32> {
        let number = self.small_number().and_then(|number| u32::try_from(number).ok());
        let number = number.ok_or_else(|| {
            self.missing(format_args!("expected integer {what} number in FileLineColRange"))
        })?;
        self.advance();
        Ok(number)
    }
}
