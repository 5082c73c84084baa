//! A whole file: its top level, its resources, and the spreading of bodies over threads.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::long_types::LongTypes;
use super::{Argument, LINKING_HINT, Parser, TokenKind, lexer};
use crate::builtin::{PERMANENT, Part};
use crate::{
    AffineMap, Attr, Diagnostic, Dialects, Ident, Ir, Module, OpName, Point, Region, Resource,
    Result, Source, Type, Workers, did_you_mean, limits,
};

/// How to read a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ParseOptions {
    /// Whether ops, types and attributes of dialects that are not linked in pass through.
    pub allow_unregistered: bool,
    /// Whether ops that are not one module are wrapped in one. If not, there must be just one op.
    pub implicit_module: bool,
    /// The definitions to read with.
    pub dialects: Dialects,
    /// How many errors are reported at most. After one, reading goes on with the next op.
    pub max_errors: usize,
}

impl Default for ParseOptions {
    fn default() -> ParseOptions {
        ParseOptions {
            allow_unregistered: false,
            implicit_module: true,
            dialects: Dialects::linked(),
            max_errors: 20,
        }
    }
}

impl ParseOptions {
    /// Fails with the reason, unless ops of this name may be read.
    #[doc(hidden)]
    #[inline]
    pub fn admit(&self, name: OpName) -> Result<(), String> {
        if name.is_registered() {
            return Ok(());
        }
        let dialect = name.dialect_name();
        let is_complete = self.dialects.dialect(dialect).is_some_and(|it| !it.partial);
        if self.allow_unregistered && !is_complete {
            return Ok(());
        }
        let hint = did_you_mean(name.as_str(), self.dialects.ops().iter().map(|op| op.as_str()));
        Err(if is_complete {
            format!(
                "unregistered operation '{name}' found in dialect ('{dialect}') that does not allow unknown operations{hint}"
            )
        } else {
            format!(
                "operation being parsed with an unregistered dialect. If this is intended, please use \
                 --allow-unregistered-dialect; {LINKING_HINT}{hint}"
            )
        })
    }
}

/// What the parsers of one file share.
pub(super) struct File {
    pub(super) source: u32,
    pub(super) options: ParseOptions,
    /// The bytes that aliases and wide constants have stood for so far.
    expansion: AtomicU64,
    /// What is added to the number of a `distinct` attribute, where a file has several texts.
    pub(super) first_distinct: u64,
    pub(super) distinct: Mutex<FxHashMap<u64, Attr>>,
    pub(super) long_types: LongTypes,
    /// The aliases that the text of other dialects mentions, by where they are defined.
    pub(super) pinned: Mutex<BTreeMap<u32, (Ident, Part)>>,
}

/// A body that another thread will read.
pub(super) struct Postponed {
    region: Region,
    args: Vec<Argument>,
    span: (usize, usize),
    depth: u32,
    default_dialect: &'static str,
}

impl Ir {
    /// Reads MLIR text, without verifying it. `text.parse::<Ir>()` does both, with the defaults.
    pub fn parse(source: &Source, options: &ParseOptions) -> Result<Ir> {
        if source.text().len() >= limits::SOURCE_BYTES {
            return Err(Diagnostic::error(
                crate::Loc::file(source.name(), 0, 0),
                "the file is past the limit of 4 GiB",
            ));
        }
        // Reading bodies apart guesses where they end, and meets errors in no fixed order. So
        // after any error the text is read again, from start to finish.
        Workers::enter(|| read(source, options, true).or_else(|_| read(source, options, false)))
    }

    /// Reads the text of an attribute that is stored at an offset of a file in another form.
    #[doc(hidden)]
    pub fn parse_stored(
        &mut self,
        source: &Source,
        offset: usize,
        text: &[u8],
        options: &ParseOptions,
    ) -> Result<Attr> {
        let file = File { first_distinct: (offset as u64) << 32, ..File::new(source, options) };
        Parser::new(text, self, &file, 0).whole(|p| p.attr())
    }

    /// Makes the one op that was read into this module the root, where the options ask for that.
    #[doc(hidden)]
    pub fn adopt_top_level(&mut self, options: &ParseOptions) -> Result {
        let module = Module::from_root(self);
        let ops: Vec<_> = self.ops(module.body(self)).take(2).collect();
        match ops[..] {
            [only] if !options.implicit_module || self.is::<Module>(only) => {
                self.promote_to_root(only)
            }
            _ if options.implicit_module => {}
            _ => {
                let count = self.ops(module.body(self)).count();
                let text =
                    format!("source must contain a single top-level operation, found: {count}");
                return Err(Diagnostic::error(self.loc(module), text));
            }
        }
        if let Some(module) = self.cast::<Module>(self.root())
            && let Some(body) =
                self.regions(module).first().and_then(|&region| self.entry_block(region))
        {
            self.set_cursor(Point::End(body));
        }
        Ok(())
    }
}

fn read(source: &Source, options: &ParseOptions, apart: bool) -> Result<Ir> {
    let file = File::new(source, options);
    let mut ir = Ir::with_dialects(options.dialects.clone());
    ir.keep_source(source);
    let module = Module::from_root(&ir);
    ir.set_loc(module, crate::Loc::file(source.name(), 0, 0));
    let mut parser = Parser::new(source.text(), &mut ir, &file, 0);
    parser.postponed = apart.then(Vec::new);
    parser.recovery.max_errors = if apart { 1 } else { options.max_errors };
    let outcome = parser.top_level();
    parser.recovery.finish(outcome)?;
    parser.read_postponed()?;
    let pinned = file.pinned.into_inner().unwrap_or_else(PoisonError::into_inner);
    ir.shared_mut().pinned.extend(pinned.into_values());

    ir.adopt_top_level(options).map(|()| ir)
}

impl File {
    fn new(source: &Source, options: &ParseOptions) -> File {
        File {
            source: source.id(),
            options: options.clone(),
            expansion: AtomicU64::new(0),
            first_distinct: 0,
            distinct: Mutex::default(),
            long_types: LongTypes::default(),
            pinned: Mutex::default(),
        }
    }
}

impl<'a> Parser<'a> {
    fn new(text: &'a [u8], ir: &'a mut Ir, file: &'a File, offset: usize) -> Parser<'a> {
        Parser {
            text,
            token: lexer::token_at(text, offset),
            last_end: offset as u32,
            unit: ir.region(ir.root(), 0).unit,
            ir,
            file,
            aliases: Default::default(),
            names: Default::default(),
            depth: 0,
            default_dialect: "builtin",
            custom: None,
            op_start: 0,
            recovery: Default::default(),
            late_locs: Vec::new(),
            postponed: None,
            recent_types: Default::default(),
            recent_ops: [(&[], None); 64],
        }
    }

    /// The definitions that the file is read with.
    pub(super) fn dialects(&self) -> &'a Dialects {
        &self.file.options.dialects
    }

    fn whole<T>(&mut self, parse: fn(&mut Parser<'_>) -> Result<T>) -> Result<T> {
        let parsed = parse(self)?;
        if self.token.kind == TokenKind::End {
            Ok(parsed)
        } else {
            Err(self.fail("expected the end of the text"))
        }
    }

    fn top_level(&mut self) -> Result {
        let body = Module::from_root(self.ir).body(self.ir);
        let scope = self.open_scope();
        let start = self.token.start;
        loop {
            let from = self.resume_point(start);
            let outcome = match self.token.kind {
                TokenKind::End => break,
                TokenKind::Hash | TokenKind::Bang => self.alias_definition(),
                _ if self.at("{-#") => self.metadata(),
                _ => self.op(body),
            };
            outcome.or_else(|error| self.recover(error, from))?;
        }
        self.check_values_defined()?;
        if !self.recovery.has_errors() {
            self.resolve_late_locs()?;
        }
        self.close_scope(scope)
    }

    /// Counts bytes that the text stands for but does not hold.
    pub(super) fn charge(&self, bytes: u64) -> Result {
        let limit = limits::expansion(self.text.len());
        // Small charges cannot outgrow the text, and would have threads fight over the counter.
        if bytes > 128 && self.file.expansion.fetch_add(bytes, Ordering::Relaxed) + bytes > limit {
            return Err(self.missing(format_args!(
                "aliases and wide constants expand past the limit of {limit} bytes for a file of this size"
            )));
        }
        Ok(())
    }

    /// Leaves the body of an isolated op for later, if nothing in it can depend on what is around.
    pub(super) fn try_postpone(&mut self, region: Region, args: &[Argument]) -> bool {
        let start = self.token.start as usize;
        if self.postponed.is_none() || !self.at("{") || !self.names.is_empty() {
            return false;
        }
        let Some(end) = lexer::guess_region_end(self.text, start) else { return false };
        if lexer::skip_blank(self.text, start + 1) + 1 == end {
            return false;
        }
        let (depth, default_dialect) = (self.depth, self.default_dialect);
        let body =
            Postponed { region, args: args.to_vec(), span: (start, end), depth, default_dialect };
        self.postponed.get_or_insert_default().push(body);
        self.resume_at(end);
        true
    }

    fn read_postponed(self) -> Result {
        let Parser { text, ir, file, aliases, postponed, .. } = self;
        let bodies = postponed.unwrap_or_default();
        let owners: Vec<_> = bodies.iter().map(|body| ir.region_owner(body.region)).collect();
        let results = ir.for_each_isolated(&owners, |ir, index| {
            let body = &bodies[index];
            // There is about an op to a line, and no op is shorter than a few bytes.
            let stretch = &text[body.span.0..body.span.1];
            let ops = memchr::memchr_iter(b'\n', stretch).count().min(stretch.len() / 24);
            ir.reserve(ops);
            let mut p = Parser::new(text, ir, file, body.span.0);
            p.names.reserve(ops);
            (p.aliases, p.depth, p.default_dialect) =
                (aliases.clone(), body.depth, body.default_dialect);
            p.region_body(body.region, &body.args)?;
            p.check_values_defined()?;
            p.resolve_late_locs()?;
            if p.last_end as usize != body.span.1 {
                return Err(p.fail("the body ends elsewhere"));
            }
            p.ir.trim();
            Ok(())
        });
        results.into_iter().collect()
    }

    fn metadata(&mut self) -> Result {
        self.advance();
        if !self.at("#-}") {
            self.separated(Self::metadata_section)?;
        }
        if self.eat("#-}") { Ok(()) } else { Err(self.missing("expected ',' or '#-}'")) }
    }

    fn metadata_section(&mut self) -> Result {
        let start = self.token.start;
        let key = self
            .keyword()
            .map_err(|_| self.fail("expected identifier key in file metadata dictionary"))?;
        self.expect(":")?;
        if !matches!(key, "dialect_resources" | "external_resources") {
            return Err(self
                .fail_at(start, format_args!("unknown key '{key}' in file metadata dictionary")));
        }
        self.list("{", "}", |p| p.resource_group(key == "dialect_resources")).map(drop)
    }

    fn resource_group(&mut self, of_dialect: bool) -> Result {
        let start = self.token.start;
        let group = self
            .keyword()
            .map_err(|_| self.fail("expected identifier key for 'resource' entry"))?;
        self.expect(":")?;
        let is_known = self.dialects().dialect(group).is_some();
        if of_dialect && !is_known && !self.file.options.allow_unregistered {
            return Err(self.fail_at(start, format_args!("dialect '{group}' is unknown")));
        }
        let entries = self.list("{", "}", |p| {
            if of_dialect && is_known && group != "builtin" {
                return Err(
                    p.fail(format_args!("unexpected 'resource' section for dialect '{group}'"))
                );
            }
            p.resource(of_dialect && is_known)
        })?;
        let shared = self.ir.shared_mut();
        let groups =
            if of_dialect { &mut shared.dialect_resources } else { &mut shared.external_resources };
        groups.entry(Ident::new(group)).or_default().extend(entries);
        Ok(())
    }

    fn resource(&mut self, must_be_blob: bool) -> Result<(Ident, Resource)> {
        let key = self.resource_key()?;
        self.expect(":")?;
        let text = self.spelling();
        let is_hex = self.at_string() && text.starts_with(b"\"0x");
        if !must_be_blob && !is_hex && self.at_string() {
            return Ok((key, Resource::String(lexer::unescape(self.take()).into())));
        }
        if !must_be_blob && (self.at("true") || self.at("false")) {
            return Ok((key, Resource::Bool(self.take() == b"true")));
        }
        let fail = |why| self.fail(format_args!("expected hex string blob for key '{key}'{why}"));
        if !is_hex {
            return Err(fail(""));
        }
        let data = const_hex::decode(&text[1..text.len() - 1]).map_err(|_| fail(""))?;
        let head =
            data.first_chunk().ok_or_else(|| fail(" to encode alignment in first 4 bytes"))?;
        let alignment = u32::from_le_bytes(*head);
        if alignment.count_ones() > 1 {
            return Err(fail(
                " to encode alignment in first 4 bytes, but got non-power-of-2 value",
            ));
        }
        self.advance();
        Ok((key, Resource::Blob { alignment, bytes: Bytes::from(data).slice(4..) }))
    }

    pub(super) fn resource_key(&mut self) -> Result<Ident> {
        match self.token.kind {
            TokenKind::Word => Ok(Ident::new(self.take())),
            TokenKind::String => self.string(),
            _ => Err(self.fail("expected identifier key for 'resource' entry")),
        }
    }
}

impl Module {
    fn from_root(ir: &Ir) -> Module {
        ir.cast(ir.root()).expect("a new Ir is a module")
    }
}

/// Reads and verifies MLIR text.
impl FromStr for Ir {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Ir> {
        let ir = Ir::parse(&Source::new("<text>", text), &ParseOptions::default())?;
        ir.verify().map(|()| ir)
    }
}

/// What is read has no `Ir` to belong to, so its large constants are kept for good.
fn parse_alone<T>(text: &str, parse: fn(&mut Parser<'_>) -> Result<T>) -> Result<T>
where
    T: Copy + Into<Attr> + Send,
{
    let source = Source::new("<text>", text);
    Workers::enter(|| {
        let mut ir = Ir::new();
        let file = File::new(&source, &ParseOptions::default());
        let parsed = Parser::new(source.text(), &mut ir, &file, 0).whole(parse)?;
        parsed.into().hold_blobs(&PERMANENT);
        Ok(parsed)
    })
}

impl FromStr for Type {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Type> {
        parse_alone(text, |p| p.ty())
    }
}

impl FromStr for Attr {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Attr> {
        parse_alone(text, |p| p.attr())
    }
}

/// Reads `(d0)[s0] -> (d0 + s0)`.
impl FromStr for AffineMap {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<AffineMap> {
        parse_alone(text, |p| p.affine_map())
    }
}
