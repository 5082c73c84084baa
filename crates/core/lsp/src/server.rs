//! The protocol: its life cycle, the open documents, and which code answers which method.

use std::io::{self, BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::{Position, Range, TextEdit};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use xopt_ir::ParseOptions;

use crate::check::Cache;
use crate::document::Document;
use crate::names::Names;
use crate::navigation::Cursor;
use crate::worker::Worker;
use crate::{completion, format, symbols, transport};

type Reply<T = Value> = Result<T, (ErrorCode, String)>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    New,
    Running,
    ShutDown,
}

struct Server<'a> {
    out: &'a mut dyn Write,
    state: State,
    owns_process: bool,
    worker: Worker,
    /// By URI, as the editor spells it.
    documents: FxHashMap<String, (Document, Cache)>,
}

/// Serves an editor until it says `exit` or closes the input. Returns whether it asked for `shutdown` first.
///
/// `worker` starts a process that calls [`work`](crate::work) with the same options. Without it, files are parsed
/// in this process, which then grows with each new name and attribute. With it, the process is taken to be
/// the server's own, and exits if the editor's process is gone.
pub fn serve(
    input: &mut dyn Read,
    out: &mut dyn Write,
    options: &ParseOptions,
    worker: Option<Command>,
) -> io::Result<bool> {
    let mut input = BufReader::new(input);
    let owns_process = worker.is_some();
    let worker = Worker::new(worker, options);
    let mut server =
        Server { out, state: State::New, owns_process, worker, documents: FxHashMap::default() };
    while let Some(frame) = transport::read(&mut input)? {
        match decode(&frame) {
            Ok(Message::Request(request)) => server.answer(request)?,
            Ok(Message::Notification(it)) if it.method == "exit" => break,
            Ok(Message::Notification(it)) if server.state == State::Running => {
                server.take_note(it)?
            }
            Ok(_) => {}
            Err(refusal) => transport::write(server.out, &refusal)?,
        }
    }
    Ok(server.state == State::ShutDown)
}

/// The message in a frame, or else the response that says why there is none.
fn decode(frame: &[u8]) -> Result<Message, Value> {
    let refusal = |id: &Value, code: ErrorCode, text: &str| json!({"jsonrpc": "2.0", "id": id, "error": {"code": code as i32, "message": text}});
    let mut value: Value = serde_json::from_str(&String::from_utf8_lossy(frame))
        .map_err(|why| refusal(&Value::Null, ErrorCode::ParseError, &why.to_string()))?;
    let params = value.get_mut("params").map(Value::take).unwrap_or_default();
    let id = &value["id"];
    match (value["method"].as_str().map(String::from), serde_json::from_value(id.clone())) {
        (Some(method), Ok(id)) => Ok(Request { id, method, params }.into()),
        (Some(method), _) if id.is_null() => Ok(Notification { method, params }.into()),
        // The server asks nothing, so a response is passed over as an unknown notification is.
        (None, _) if value.get("result").or(value.get("error")).is_some() => {
            Ok(Notification::new(String::new(), ()).into())
        }
        _ => Err(refusal(
            id,
            ErrorCode::InvalidRequest,
            "expected a method, and an id that is a string or a 32-bit integer",
        )),
    }
}

/// Takes the field at a JSON pointer.
fn take<T: DeserializeOwned>(params: &mut Value, pointer: &str) -> Reply<T> {
    let field = params.pointer_mut(pointer).map(Value::take).unwrap_or_default();
    serde_json::from_value(field)
        .map_err(|why| (ErrorCode::InvalidParams, format!("{pointer}: {why}")))
}

fn capabilities() -> Value {
    json!({
        "serverInfo": {"name": "xopt", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::INCREMENTAL},
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "documentSymbolProvider": true,
            "documentFormattingProvider": true,
            "renameProvider": {"prepareProvider": true},
            "completionProvider": {"triggerCharacters": [".", "%", "^", "@"]},
        },
    })
}

/// The methods about a document, less their prefix.
#[rustfmt::skip]
const QUERIES: [&str; 9] = [
    "completion", "definition", "documentHighlight", "documentSymbol", "formatting", "hover", "prepareRename", "references", "rename",
];

impl Server<'_> {
    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.out)
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        let reply = catch_unwind(AssertUnwindSafe(|| self.reply(&method, params)));
        match reply
            .unwrap_or_else(|_| Err((ErrorCode::InternalError, "the server panicked".into())))
        {
            Ok(result) => self.send(Response { id, response_result: Ok(result) }),
            Err((code, text)) => self.send(Response::new_err(id, code as i32, text)),
        }
    }

    fn reply(&mut self, method: &str, params: Value) -> Reply {
        match (self.state, method) {
            (State::New, "initialize") => {
                self.state = State::Running;
                if let Some(editor) = params["processId"].as_u64()
                    && self.owns_process
                {
                    exit_with(editor);
                }
                Ok(capabilities())
            }
            (State::New, _) => {
                Err((ErrorCode::ServerNotInitialized, "expected 'initialize'".into()))
            }
            (State::ShutDown, _) => {
                Err((ErrorCode::InvalidRequest, "the server has shut down".into()))
            }
            (_, "initialize") => {
                Err((ErrorCode::InvalidRequest, "the server is initialized".into()))
            }
            (_, "shutdown") => {
                self.state = State::ShutDown;
                Ok(Value::Null)
            }
            _ => match method.strip_prefix("textDocument/").filter(|it| QUERIES.contains(it)) {
                Some(query) => self.query(query, params),
                None => Err((ErrorCode::MethodNotFound, format!("there is no method '{method}'"))),
            },
        }
    }

    fn query(&mut self, query: &str, mut params: Value) -> Reply {
        let uri: String = take(&mut params, "/textDocument/uri")?;
        let Some((document, _)) = self.documents.get(&uri) else { return Ok(Value::Null) };
        let worker = &mut self.worker;
        let parts = document.parts();
        if query == "documentSymbol" {
            let symbols =
                parts.iter().flat_map(|&it| symbols::symbols(it, &worker.options.dialects));
            return Ok(json!(Vec::from_iter(symbols)));
        }
        if query == "formatting" {
            let all = Range::new(Position::new(0, 0), document.position(document.text().len()));
            let text = format::format(document, worker).filter(|it| it != document.text());
            return Ok(json!(Vec::from_iter(text.map(|it| TextEdit::new(all, it)))));
        }
        let offset = document.offset(take(&mut params, "/position")?);
        let part = *parts.iter().rfind(|it| it.start <= offset).unwrap_or(&parts[0]);
        let names = Names::new(part.text, &worker.options.dialects);
        let cursor = Cursor { part, names, offset: offset.saturating_sub(part.start) };
        let location = |range: Range| json!({"uri": uri, "range": range});
        Ok(match query {
            "hover" => json!(cursor.hover(worker)),
            "definition" => cursor.definition().into_iter().map(location).collect(),
            "references" => {
                let with_definition =
                    params["context"]["includeDeclaration"].as_bool().unwrap_or(true);
                cursor.references(with_definition).into_iter().map(location).collect()
            }
            "documentHighlight" => {
                cursor.references(true).iter().map(|it| json!({"range": it})).collect()
            }
            "prepareRename" => json!(cursor.renamed_range()),
            "rename" => {
                let edits = cursor.rename(&take::<String>(&mut params, "/newName")?);
                json!({"changes": {uri: edits.map_err(|why| (ErrorCode::RequestFailed, why))?}})
            }
            _ => {
                let items = completion::complete(&cursor, worker);
                json!({"isIncomplete": items.len() == completion::MAX_NAMES, "items": items})
            }
        })
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        // A notification gets no response, even if it is malformed.
        match catch_unwind(AssertUnwindSafe(|| self.update(&method, params))) {
            Ok(Ok(Some(report))) => {
                self.send(Notification::new("textDocument/publishDiagnostics".into(), report))
            }
            _ => Ok(()),
        }
    }

    /// Follows the editor's text, and gives the diagnostics that are then due.
    fn update(&mut self, method: &str, mut params: Value) -> Reply<Option<Value>> {
        let uri: String = take(&mut params, "/textDocument/uri")?;
        match method {
            "textDocument/didOpen" => {
                let document = Document::new(take(&mut params, "/textDocument/text")?);
                self.documents.insert(uri.clone(), (document, Cache::default()));
            }
            "textDocument/didChange" => {}
            "textDocument/didClose" => {
                return Ok(self
                    .documents
                    .remove(&uri)
                    .map(|_| json!({"uri": uri, "diagnostics": []})));
            }
            _ => return Ok(None),
        }
        let Some((document, cache)) = self.documents.get_mut(&uri) else { return Ok(None) };
        for change in take::<Option<Vec<_>>>(&mut params, "/contentChanges")?.unwrap_or_default() {
            document.apply(change);
        }
        let diagnostics = cache.check(document, uri.parse().ok().as_ref(), &mut self.worker);
        let mut report = json!({"uri": uri, "diagnostics": diagnostics});
        if let Some(version) = params["textDocument"]["version"].as_i64() {
            report["version"] = version.into();
        }
        Ok(Some(report))
    }
}

/// Ends this process when another one ends, since a child of the editor may hold the input open.
/// A process that cannot be seen from here, as from a container, is not watched.
fn exit_with(process: u64) {
    let is_alive = move || {
        let status = std::fs::read_to_string(format!("/proc/{process}/status"));
        status.is_ok_and(|it| !it.contains("(zombie)"))
    };
    if is_alive() {
        std::thread::spawn(move || {
            while is_alive() {
                std::thread::sleep(std::time::Duration::from_millis(500));
            }
            std::process::exit(1);
        });
    }
}
