//! Records in the layout of `llvm-tblgen --dump-json`.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value as Json, json};

use crate::records::{Record, Records};
use crate::value::{RecordId, Value};

impl Records {
    /// What `llvm-tblgen --dump-json` prints, but that anonymous records have other numbers.
    pub fn to_json(&self) -> String {
        let classes = self.classes.iter().map(|&class| (&*self.symbols[class], Vec::new()));
        let mut instances = BTreeMap::from_iter(classes);
        let mut records = Vec::from_iter(self.iter());
        records.sort_by_key(|record| record.name());
        let mut entries = String::new();
        for record in records {
            for class in record.classes() {
                instances.entry(class).or_default().push(record.name());
            }
            entries += &format!(",{}:{}", json!(record.name()), self.record_json(record));
        }
        format!("{{\"!instanceof\":{},\"!tablegen_json_version\":1{entries}}}\n", json!(instances))
    }

    fn record_json(&self, record: Record<'_>) -> Json {
        let fields = &record.data().fields;
        let marked = fields.iter().filter(|it| it.has_keyword).map(|it| &*self.symbols[it.name]);
        let place = record.place();
        let file = Path::new(&*place.file).file_name().unwrap_or_default().display();
        let mut object = json!({
            "!anonymous": record.is_anonymous(),
            "!fields": Vec::from_iter(marked),
            "!locs": [format!("{file}:{}", place.line)],
            "!name": record.name(),
            "!superclasses": Vec::from_iter(record.classes()),
        });
        for field in fields {
            object[&*self.symbols[field.name]] = self.value_json(&field.value);
        }
        object
    }

    fn value_json(&self, value: &Value) -> Json {
        let printable = || value.spelling(&|id: RecordId| self.all[id.0 as usize].name.clone());
        match value {
            Value::Unset => Json::Null,
            Value::Int(number) => json!(number),
            Value::String(text) => json!(**text),
            Value::Bits(items) | Value::List(items) => {
                items.iter().map(|item| self.value_json(item)).collect()
            }
            Value::FieldBit(field, index) => {
                json!({"index": index, "kind": "varbit", "printable": printable(), "var": **field})
            }
            Value::Record(_) => {
                json!({"def": printable(), "kind": "def", "printable": printable()})
            }
            Value::Dag(dag) => {
                let arguments = dag.arguments.iter();
                let arguments =
                    arguments.map(|it| json!([self.value_json(&it.0), it.1.as_deref()]));
                let mut object = json!({
                    "args": Json::from_iter(arguments),
                    "kind": "dag",
                    "operator": self.value_json(&dag.operator),
                    "printable": printable(),
                });
                if let Some(name) = &dag.name {
                    object["name"] = json!(**name);
                }
                object
            }
        }
    }
}
