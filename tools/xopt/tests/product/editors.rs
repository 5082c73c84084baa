//! `--lsp`: the real binary, driven as an editor drives it.

use std::io::{BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

const URI: &str = "file:///a.mlir";

const SAMPLE: &str = "\
#map = affine_map<(d0) -> (d0)>
func.func private @twice(%x: i32) -> i32 {
  %sum = arith.addi %x, %x : i32
  return %sum : i32
}
func.func @main(%x: i32, %n: index) -> i32 {
  %r = scf.for %i = %n to %n step %n iter_args(%acc = %x) -> i32 {
    %t = func.call @twice(%acc) : (i32) -> i32
    scf.yield %t : i32
  }
  cf.br ^exit(%r : i32)
^exit(%out: i32):
  return %out : i32
}
";

fn start(flags: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xopt"));
    command.arg("--lsp").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

struct Editor {
    server: Child,
    replies: BufReader<ChildStdout>,
    text: String,
}

impl Editor {
    fn new(flags: &[&str]) -> Editor {
        let mut server = start(flags);
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Editor { server, replies, text: String::new() };
        editor.request("initialize", json!({"capabilities": {}}));
        editor
    }

    fn with(text: &str) -> Editor {
        let mut editor = Editor::new(&[]);
        editor.open(text);
        editor
    }

    fn send(&mut self, body: &str) {
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        self.replies.read_line(&mut header).unwrap();
        let mut body =
            vec![0; header["Content-Length:".len()..].trim().parse::<usize>().unwrap() + 2];
        self.replies.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(
            &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string(),
        );
        self.receive()
    }

    /// Returns the lines that then have errors.
    fn notify(&mut self, method: &str, params: Value) -> Vec<u64> {
        self.send(&json!({"jsonrpc": "2.0", "method": format!("textDocument/{method}"), "params": params}).to_string());
        lines(&self.receive()["params"]["diagnostics"])
    }

    fn open(&mut self, text: &str) -> Vec<u64> {
        self.text = text.into();
        self.notify("didOpen", json!({"textDocument": {"uri": URI, "text": text}}))
    }

    fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        json!({"line": before.matches('\n').count(), "character": column})
    }

    fn splice(&mut self, span: std::ops::Range<usize>, new: &str) -> Vec<u64> {
        let range = json!({"start": self.position(span.start), "end": self.position(span.end)});
        self.text.replace_range(span, new);
        self.notify("didChange", json!({"textDocument": {"uri": URI}, "contentChanges": [{"range": range, "text": new}]}))
    }

    fn replace(&mut self, old: &str, new: &str) -> Vec<u64> {
        let start = self.text.find(old).unwrap();
        self.splice(start..start + old.len(), new)
    }

    /// Asks with the cursor at the `|` of a piece of the text.
    fn ask(&mut self, method: &str, place: &str, new_name: &str) -> Value {
        let offset =
            self.text.find(&place.replace('|', "")).unwrap() + place.find('|').unwrap_or(0);
        let params = json!({"textDocument": {"uri": URI}, "position": self.position(offset), "newName": new_name});
        let mut reply = self.request(&format!("textDocument/{method}"), params);
        if reply["error"].is_null() { reply["result"].take() } else { reply }
    }

    /// The text after a rename, which must have no errors.
    fn renamed(&mut self, place: &str, name: &str) -> String {
        let reply = self.ask("rename", place, name);
        let edits = reply["changes"][URI].as_array().unwrap_or_else(|| panic!("{reply}"));
        let mut text = self.text.clone();
        let offset = |position: &Value| {
            let mut offsets = self.text.char_indices().map(|it| it.0);
            offsets.find(|&it| self.position(it) == *position).unwrap()
        };
        for edit in edits.iter().rev() {
            let span = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
            text.replace_range(span, edit["newText"].as_str().unwrap());
        }
        assert!(self.open(&text).is_empty(), "{text}");
        text
    }

    fn hover(&mut self, place: &str) -> String {
        self.ask("hover", place, "")["contents"]["value"].as_str().unwrap().into()
    }

    fn completions(&mut self, place: &str) -> Vec<String> {
        let list = self.ask("completion", place, "");
        list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["label"].as_str().unwrap().into())
            .collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.wait().unwrap();
    }
}

fn lines(list: &Value) -> Vec<u64> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|it| it["range"]["start"]["line"].as_u64().unwrap())
        .collect()
}

#[test]
fn a_client_library_gets_an_error_and_a_hover() {
    use async_lsp::lsp_types::notification::PublishDiagnostics;
    use async_lsp::lsp_types::*;
    use async_lsp::{LanguageServer, MainLoop, router::Router};
    use futures::{StreamExt, TryStreamExt, channel::mpsc};

    let mut child = start(&[]);
    let mut stdout = child.stdout.take().unwrap();
    let (bytes, input) = mpsc::unbounded();
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = stdout.read(&mut buffer) {
            _ = bytes.unbounded_send(Ok::<_, std::io::Error>(buffer[..length].to_vec()));
        }
    });
    let (sender, mut published) = mpsc::unbounded();
    let (main_loop, mut server) = MainLoop::new_client(|_| {
        let mut router = Router::new(sender);
        router.notification::<PublishDiagnostics>(|sender, params| {
            sender.unbounded_send(params).unwrap();
            ControlFlow::Continue(())
        });
        router
    });
    let session = async {
        let capabilities =
            server.initialize(InitializeParams::default()).await.unwrap().capabilities;
        assert_eq!(capabilities.hover_provider, Some(true.into()));
        let uri = Url::parse(URI).unwrap();
        let text_document =
            TextDocumentItem::new(uri.clone(), "mlir".into(), 7, SAMPLE.replace("%t :", "%u :"));
        server.did_open(DidOpenTextDocumentParams { text_document }).unwrap();
        let report = published.next().await.unwrap();
        assert_eq!(
            (report.version, report.diagnostics[0].range.start),
            (Some(7), Position::new(8, 14))
        );
        let text_document_position_params =
            TextDocumentPositionParams::new(TextDocumentIdentifier::new(uri), Position::new(2, 3));
        let hover = server.hover(HoverParams {
            text_document_position_params,
            work_done_progress_params: Default::default(),
        });
        assert!(format!("{:?}", hover.await.unwrap()).contains("%sum : i32"));
        server.shutdown(()).await.unwrap();
        server.exit(()).unwrap();
    };
    let output = futures::io::AllowStdIo::new(child.stdin.take().unwrap());
    _ = futures::executor::block_on(futures::future::join(
        main_loop.run(input.into_async_read(), output),
        session,
    ));
    assert!(child.wait().unwrap().success());
}

#[test]
fn all_errors_are_shown_until_they_are_mended() {
    let mut editor = Editor::new(&[]);
    let text = "func.func @f(%x: f32) {\n  %a = arith.addi %x, %x : f32\n  %b = arith.muli %x, %x : f32 loc(\"b\":9:9)\n  %c = arith.nope\n  return\n}\n\
                func.func @g() {\n  call @h() : () -> ()\n  call @f() : () -> ()\n  return\n}\n";
    assert_eq!(editor.open(text), [1, 2, 3, 7, 8]);
    assert_eq!(editor.replace("%c = arith.nope", ""), [1, 2, 7, 8]);
    assert_eq!(editor.replace("addi", "addf"), [2, 7, 8]);
    assert_eq!(editor.replace("@f(", "@h(%y: f32) {\n  return\n}\nfunc.func @h("), [3, 5, 10, 11]);
    assert!(editor.notify("didClose", json!({"textDocument": {"uri": URI}})).is_empty());
}

#[test]
fn an_edit_reaches_the_users_of_a_signature_or_an_alias() {
    let mut editor = Editor::with(&format!(
        "!t = i32\nmodule {{\n{}}}",
        SAMPLE.replace("%out: i32", "%out: !t").split_once('\n').unwrap().1
    ));
    assert_eq!(editor.replace("@twice(%x: i32", "@twice(%x: i32, %y: i32"), [8]);
    assert!(editor.replace(", %y: i32", "").is_empty());
    assert_eq!(editor.replace("!t = i32", "!t = i64"), [13]);
}

#[test]
fn edits_give_the_errors_that_a_fresh_reading_gives() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut editor = Editor::with(SAMPLE);
    let mut fresh = Editor::new(&[]);
    for _ in 0..60 {
        let start = random.usize(..SAMPLE.len());
        let end = SAMPLE.len().min(start + random.usize(..12));
        let new =
            random.choice(["", "{", "}", "%", "\"", "(", "\n", "é", "@", "^b", " = "]).unwrap();
        let found = editor.splice(start..end, new);
        assert_eq!(found, fresh.open(&editor.text), "{}", editor.text);
        let mut command = Command::new(env!("CARGO_BIN_EXE_xopt"));
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(editor.text.as_bytes()).unwrap();
        let is_valid = command
            .arg("--allow-unregistered-dialect")
            .arg(file.path())
            .output()
            .unwrap()
            .status
            .success();
        assert_eq!(found.is_empty(), is_valid, "{}", editor.text);
        let place = format!("{}|", &SAMPLE[..start]);
        for method in ["hover", "completion", "references", "documentSymbol", "formatting"] {
            assert!(editor.ask(method, &place, "")["error"].is_null(), "{method}: {}", editor.text);
        }
        assert!(editor.splice(start..start + new.len(), &SAMPLE[start..end]).is_empty());
    }
}

#[test]
fn names_lead_to_their_definitions_and_uses() {
    let mut editor = Editor::with(SAMPLE);
    assert!(editor.hover("%|i =").contains("%i : index"));
    assert!(editor.hover("(%|acc)").contains("%acc : i32"));
    assert!(editor.hover("arith.|addi").contains("| `lhs` | operand"));
    for (place, definition, all) in [
        ("= %|x)", 5, vec![5, 6]),
        ("addi %|x", 1, vec![1, 2, 2]),
        ("br ^|exit", 11, vec![10, 11]),
        ("call @|twice", 1, vec![1, 7]),
        ("(%|acc)", 6, vec![6, 7]),
    ] {
        assert_eq!(lines(&editor.ask("definition", place, "")), [definition]);
        assert_eq!(lines(&editor.ask("references", place, "")), all);
    }
    let symbols = editor.ask("documentSymbol", "", "");
    assert_eq!((lines(&symbols), &symbols[1]["name"]), (vec![1, 5], &json!("main")));
}

#[test]
fn half_typed_text_has_completions_and_types() {
    let mut editor = Editor::with(SAMPLE);
    assert_eq!(editor.replace("  cf.br", "  %new = arith.subi %\n  cf.br"), [10]);
    assert_eq!(editor.completions("subi %|"), ["%r", "%n", "%x"]);
    assert_eq!(editor.completions("@twice(%|acc"), ["%acc", "%i", "%n", "%x"]);
    assert!(editor.completions("arith.|subi").contains(&"arith.muli".into()));
    assert!(editor.hover("%|r =").contains("%r : i32"));
}

#[test]
fn rename_takes_a_free_name_with_or_without_its_sigil() {
    let mut editor = Editor::with(SAMPLE);
    for (place, name, written) in [
        ("%|acc", "sum", "%sum"),
        ("%|acc", "%a", "%a"),
        ("^|exit", "end", "^end"),
        ("@|twice", "@g", "@g"),
    ] {
        let edits = editor.ask("rename", place, name)["changes"][URI].take();
        assert_eq!((lines(&edits).len(), &edits[1]["newText"]), (2, &json!(written)));
    }
    for (place, name) in
        [("%|acc", "n"), ("%|acc", "%t"), ("@|twice", "main"), ("%|acc", "a b"), ("%|acc", "@a")]
    {
        assert!(editor.ask("rename", place, name)["error"].is_object(), "{name}");
    }
}

#[test]
fn the_edits_of_a_rename_apply_to_text_with_wide_characters_and_crlf() {
    let text = "func.func @\"f😀\"(%a: i32) -> i32 {\r\n  \"t.o\"() {s = \"é😀\"} : () -> () %b = call @\"f😀\"(%a) : (i32) -> i32\r\n  return %a : i32\r\n}\r\n";
    assert_eq!(Editor::with(text).renamed("(%|a:", "long"), text.replace("%a", "%long"));
    assert_eq!(Editor::with(text).renamed("call @|", "g"), text.replace("\"f😀\"", "g"));
}

#[test]
fn rename_follows_a_symbol_through_aliases_and_generic_modules() {
    for text in [
        "#a = @f\nmodule {\n  func.func private @f()\n  \"t.o\"() {a = #a} : () -> ()\n}\n",
        "#a = @f\n#b = [#a]\nmodule @x {}\nmodule @y {\n  func.func private @f()\n  \"t.o\"() {a = #b} : () -> ()\n}\n",
        "\"builtin.module\"() <{sym_name = \"m\"}> ({\n  func.func private @f()\n}) {x.y} : () -> ()\n\"t.o\"() {a = @m::@f} : () -> ()\n",
    ] {
        assert_eq!(Editor::with(text).renamed("private @|f", "h"), text.replace("@f", "@h"));
    }
}

#[test]
fn rename_takes_a_name_that_is_defined_later_unless_it_is_used_earlier() {
    let inner = "  scf.if %c {\n    %a = arith.constant 1 : i32\n  }\n";
    let later = "  %b = arith.constant 2 : i32\n";
    let text = format!("func.func @f(%c: i1) {{\n{inner}{later}  return\n}}\n");
    assert_eq!(Editor::with(&text).renamed("%|a", "b"), text.replace("%a", "%b"));
    for body in [
        format!("{later}{inner}  return"),
        format!(
            "  cf.br ^y\n^x:\n  vector.print %b : i32\n{inner}  return\n^y:\n{later}  cf.br ^x"
        ),
    ] {
        let mut editor = Editor::with(&format!("func.func @f(%c: i1) {{\n{body}\n}}\n"));
        assert!(editor.ask("rename", "%|a", "b")["error"].is_object(), "{body}");
    }
}

#[test]
fn escapes_spell_the_same_symbol() {
    let text = "func.func private @\"f\\C3\\A9\"()\nfunc.func @g() {\n  call @\"fé\"() : () -> ()\n  return\n}\n";
    let mut editor = Editor::with(text);
    assert!(editor.replace("  return", "   return").is_empty());
    assert!(editor.ask("rename", "@|g", "\"fé\"")["error"].is_object());
    assert_eq!(editor.renamed("private @|", "h").matches("@h(").count(), 2);
}

#[test]
fn a_comment_with_dashes_is_no_marker() {
    let text = "// RUN: xopt %s --split-input-file='// -----'\n// ----- a title\nfunc.func @f(%a: i32) -> i32 {\n  // ------ the sum ------\n  // ------------\n  return %a : i32\n}\n";
    let mut editor = Editor::new(&[]);
    assert!(editor.open(text).is_empty());
    assert_eq!(editor.ask("formatting", "", ""), json!([]));
    assert_eq!(editor.renamed("(%|a", "z"), text.replace("%a", "%z"));
    assert!(editor.open(&format!("{text}  // -------- \n{text}")).is_empty());
}

#[test]
fn a_syntax_error_hides_only_the_uses_of_symbols_that_it_takes_away() {
    let mut editor = Editor::new(&[]);
    let text = "func.func @f(%x: f32) {\n  %a = arith.nope\n  call @f(%a) : (f32) -> ()\n  call @absent() : () -> ()\n  call @f() : () -> ()\n  return\n}\n";
    assert_eq!(editor.open(text), [1, 3, 4]);
    for wrong in ["func.fun private @g()", "func.func private @g(nope) // a comment"] {
        let text = format!("{wrong}\nfunc.func @f() {{\n  call @g() : () -> ()\n  return\n}}\n");
        assert_eq!(editor.open(&text), [0], "{wrong}");
    }
}

#[test]
fn an_edit_reaches_those_who_name_a_symbol_through_an_alias() {
    let mut editor = Editor::with(
        "#a = @g\nfunc.func private @g()\nfunc.func @f() {\n  \"func.call\"() <{callee = #a}> : () -> ()\n  return\n}\n",
    );
    assert_eq!(editor.replace("@g()", "@g(i32)"), [3]);
    assert_eq!(editor.replace("@g(i32)", "@g(nope)"), [1]);
    assert!(editor.replace("@g(nope)", "@g()").is_empty());
}

#[test]
fn blocks_and_symbols_are_completed() {
    let mut editor = Editor::with(SAMPLE);
    assert_eq!(editor.completions("br ^|"), ["^exit"]);
    assert_eq!(editor.completions("call @|"), ["@main", "@twice"]);
}

#[test]
fn the_program_is_never_run() {
    // A run would print into the replies, and then fail.
    let text = "func.func @main() {\n  %z = arith.constant 0 : i32\n  vector.print %z : i32\n  %no = arith.constant false\n  cf.assert %no, \"ran\"\n  return\n}\n";
    let mut editor = Editor::new(&[]);
    assert!(editor.open(text).is_empty());
    assert!(editor.hover("%|z").contains("i32"));
    assert_eq!(editor.ask("formatting", "", ""), json!([]));
    editor.request("shutdown", Value::Null);
    assert!(editor.server.wait().unwrap().success());
    assert!(editor.replies.fill_buf().unwrap().is_empty());
}

#[test]
fn formatting_keeps_comments_and_names() {
    let mut editor = Editor::with(SAMPLE);
    assert_eq!(editor.ask("formatting", "", ""), json!([]));
    editor.open("// top\r\n  func.func @f( %a: i32 )->i32{ %b=arith.addi   %a,%a:i32 // sum  \r\n\r\n\r\n// last\r\nreturn %b:i32 }");
    let clean = "// top\r\nfunc.func @f(%a: i32) -> i32 {\r\n  %b = arith.addi %a, %a : i32 // sum\r\n\r\n  // last\r\n  return %b : i32\r\n}\r\n";
    assert_eq!(editor.ask("formatting", "", "")[0]["newText"], clean);
    for unchanged in [clean, "   func.func @f( {"] {
        editor.open(unchanged);
        assert_eq!(editor.ask("formatting", "", ""), json!([]));
    }
}

#[test]
fn parts_are_apart_and_columns_count_utf16() {
    let part = "func.func @f() {\r\n  \"t.op\"() {a = \"😀é\"} : () -> () %v = arith.constant 1 : i8\r\n  return\r\n}\r\n";
    let mut editor = Editor::new(&[]);
    assert!(editor.open(&format!("{part}// -----\r\n{}", part.replace("%v", "%w"))).is_empty());
    assert_eq!(
        editor.ask("definition", "%|w", "")[0]["range"]["start"],
        json!({"line": 6, "character": 34})
    );
    assert_eq!(editor.replace("%w = arith.constant 1", "%w = arith.constant x"), [6]);
}

#[cfg(feature = "tablegen")]
#[test]
fn a_loaded_dialect_is_known() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/tablegen");
    let mut editor = Editor::new(&["--load-dialect", &format!("{folder}/shop.td"), "-I", folder]);
    assert_eq!(editor.open("\"shop.discount\"() : () -> ()"), [0]);
    assert!(editor.hover("shop.|discount").contains("Lowers a price."));
}

#[test]
fn wrong_messages_are_refused_and_the_exit_status_tells_of_shutdown() {
    let mut editor = Editor::with(SAMPLE);
    for (body, code) in [
        ("{", -32700),
        ("[]", -32600),
        (r#"{"id":2,"method":"no"}"#, -32601),
        (r#"{"id":2,"method":"textDocument/hover"}"#, -32602),
    ] {
        editor.server.stdin.as_mut().unwrap().write_all(b"Content-Length: many\r\n\r\n{}").unwrap();
        editor.send(r#"{"method":"textDocument/didChange","params":7}"#);
        editor.send(body);
        assert_eq!(editor.receive()["error"]["code"], code);
    }
    assert!(editor.hover("%|sum").contains("i32"));
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));

    let mut editor = Editor::new(&[]);
    editor.request("shutdown", Value::Null);
    assert_eq!(editor.request("textDocument/hover", Value::Null)["error"]["code"], -32600);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}

#[cfg(target_os = "linux")]
#[test]
fn the_server_ends_with_the_process_of_its_editor() {
    let mut editor = start(&[]);
    let mut server = start(&[]);
    let mut input = server.stdin.take().unwrap();
    let body =
        json!({"id": 1, "method": "initialize", "params": {"processId": editor.id()}}).to_string();
    write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    server.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    editor.wait().unwrap();
    assert_eq!(server.wait().unwrap().code(), Some(1));
}

#[cfg(target_os = "linux")]
#[test]
fn memory_stays_flat_under_new_names_and_attributes() {
    // Of a process and its children.
    fn kilobytes(process: &str) -> u64 {
        let read = |file: &str| {
            std::fs::read_to_string(format!("/proc/{process}/{file}")).unwrap_or_default()
        };
        let status = read("status");
        let own = status
            .split("RssAnon:")
            .nth(1)
            .and_then(|it| it.split_whitespace().next()?.parse().ok());
        own.unwrap_or(0)
            + read(&format!("task/{process}/children"))
                .split_whitespace()
                .map(kilobytes)
                .sum::<u64>()
    }
    let mut editor = Editor::with("");
    let mut peaks = [0; 3];
    for edit in 0..600 {
        let text = format!(
            "func.func private @f{edit}() attributes {{a = \"{edit}{}\"}}",
            "x".repeat(32 << 10)
        );
        assert!(editor.splice(0..editor.text.len(), &text).is_empty());
        peaks[edit / 200] = peaks[edit / 200].max(kilobytes(&editor.server.id().to_string()));
    }
    assert!(peaks[2] < peaks[0] + 4000, "{peaks:?}");
}
