//! Types and attributes. One whose syntax needs any C++ gets no definition, and so is kept as text.

use xopt_format::{Fields, Format, Prop};
use xopt_ir::define::{KindDef, PropField, keep};
use xopt_ir::{Attr, Kind};
use xopt_tablegen::Record;

use super::{Importer, Subject, documentation, kept, origin};
use crate::classes::KindClass;
use crate::gap::{Missing, one_line};

/// How deeply the classes of parameters may nest.
const MAX_DEPTH: usize = 64;

/// The C++ that stops a definition, and the field of the record that has it.
pub(super) struct Obstacle(pub(super) &'static str, pub(super) String);

impl<'r> Importer<'r> {
    /// The definition of a class, which is made if this is the first call.
    pub(super) fn define_kind(&mut self, class: KindClass<'r>, depth: usize) -> Option<Kind> {
        let key = (class.is_type, class.name);
        let known = self.classes.kind(class);
        let is_settled =
            known.is_some() || !class.name.is_empty() && self.classes.defined.contains_key(&key);
        let Some(record) = class.record else { return known };
        if is_settled || depth > MAX_DEPTH || !self.is_loaded(record.record("dialect")) {
            return known;
        }
        // If it is among its own parameters, it finds itself to be text.
        self.classes.defined.insert(key, None);
        let namespace = record.record("dialect").map_or("", |it| it.string("cppNamespace"));
        let mut subject = Subject { name: class.spelling(), record, namespace, gaps: Vec::new() };
        let kind = match self.kind_def(class, &mut subject, depth) {
            Ok(def) => Some(keep(def).kind()),
            Err(Obstacle(field, cpp)) => {
                subject.gaps.clear();
                subject.lacks_in(field, Missing::Definition, &cpp);
                None
            }
        };
        self.gaps.append(&mut subject.gaps);
        self.classes.defined.insert(key, kind);
        self.kinds.extend(kind.map(|kind| (class, kind)));
        kind
    }

    fn kind_def(
        &mut self,
        class: KindClass<'r>,
        subject: &mut Subject<'r>,
        depth: usize,
    ) -> Result<KindDef, Obstacle> {
        let record = subject.record;
        if record.flag("hasCustomAssemblyFormat") {
            return Err(Obstacle("hasCustomAssemblyFormat", "hasCustomAssemblyFormat".into()));
        }
        let format = kept(&one_line(record.string("assemblyFormat")));
        let has_parameters = record.arguments("parameters").next().is_some();
        if class.name.is_empty() || has_parameters && format.is_empty() {
            return Err(Obstacle("mnemonic", record.string("cppClassName").into()));
        }
        let params = record.arguments("parameters");
        let params = params.map(|(value, name)| self.parameter(value, name, subject, depth));
        let params = params.collect::<Result<Vec<_>, _>>()?;
        check_format(format, &params).map_err(|cpp| Obstacle("assemblyFormat", cpp))?;

        let mut def = KindDef::new(class.name, origin(record));
        def.doc = documentation(record).leak();
        def.params = params.leak();
        def.format = format;
        if record.flag("genMnemonicAlias") {
            let mnemonic = kept(record.string("mnemonic"));
            def.alias = Some(keep(move |_: &[Attr]| Some(mnemonic.into())));
        }
        note_unchecked(record, subject);
        Ok(def)
    }
}

/// Fails with the part of a format that needs C++.
fn check_format(text: &str, params: &[PropField]) -> Result<(), String> {
    let prop = |it: &PropField| Prop { name: it.name, presence: it.presence, is_flag: false };
    let fields = Fields { props: params.iter().map(prop).collect(), ..Fields::default() };
    let format = Format::compile(text, &fields).map_err(|_| text)?;
    format.customs.first().map_or(Ok(()), |custom| Err(text[custom.span.clone()].into()))
}

fn note_unchecked(record: Record<'_>, subject: &mut Subject<'_>) {
    if record.flag("genVerifyDecl") {
        subject.lacks_in("genVerifyDecl", Missing::Verifier, "genVerifyDecl");
    }
    for listed in record.records_in("traits") {
        let names = ["cppInterfaceName", "trait", "summary"].map(|field| listed.string(field));
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or(listed.name());
        subject.lacks(Missing::Trait, name, record.place());
    }
}
