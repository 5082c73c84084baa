//! The delay of language servers, from an edit in a file of 100,000 ops to its diagnostics.
//!
//! The arguments are the servers' command lines, as in `"target/release/xopt --lsp" mlir-lsp-server-22`.
//! `--ops N` sets the size of the file.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

const URI: &str = "file:///bench.mlir";
const EDITS: usize = 9;

struct Server {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Server {
    fn start(line: &str) -> Server {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().expect("a command has a program"));
        command.args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process =
            command.spawn().unwrap_or_else(|why| panic!("cannot start '{line}': {why}"));
        let replies = BufReader::new(process.stdout.take().unwrap());
        Server { process, replies }
    }

    /// The next message after this one, and the milliseconds that it took.
    fn exchange(&mut self, mut message: Value) -> (Value, f64) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let start = Instant::now();
        self.process.stdin.as_mut().unwrap().write_all(frame.as_bytes()).unwrap();
        let mut header = String::new();
        self.replies.read_line(&mut header).unwrap();
        let length: usize = header.trim_start_matches("Content-Length:").trim().parse().unwrap();
        let mut reply = vec![0; "\r\n".len() + length];
        self.replies.read_exact(&mut reply).unwrap();
        (serde_json::from_slice(&reply).unwrap(), start.elapsed().as_secs_f64() * 1e3)
    }
}

fn file(functions: usize, ops: usize) -> String {
    let mut text = String::new();
    for function in 0..functions {
        text += &format!("func.func @f{function}(%v0: i32) -> i32 {{\n");
        for op in 1..ops - 1 {
            text += &format!("  %v{op} = arith.addi %v{}, %v{} : i32\n", op - 1, op / 2);
        }
        text += &format!("  return %v{} : i32\n}}\n", ops - 2);
    }
    text
}

/// The delay after opening, and the median delays after a valid edit and after one that breaks the syntax.
fn measure(command: &str, text: &str) -> [f64; 3] {
    let mut server = Server::start(command);
    let (reply, _) =
        server.exchange(json!({"id": 1, "method": "initialize", "params": {"capabilities": {}}}));
    // A server that takes no ranges gets the whole text, as it would from an editor.
    let takes_ranges = reply["result"]["capabilities"]["textDocumentSync"]["change"] == 2;
    let document = json!({"uri": URI, "languageId": "mlir", "version": 0, "text": text});
    let (_, open) = server
        .exchange(json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}));
    let line = text.lines().count() / 2 + 5;
    let (before, after) = text.split_at(text.split_inclusive('\n').take(line).map(str::len).sum());
    let mut version = 0;
    let mut old_length = 0;
    let [valid, broken] = [false, true].map(|is_broken| {
        let mut delays = [0.0; EDITS].map(|_| {
            version += 1;
            let new = format!("  %new = arith.constant {version} : {} ", if is_broken { "?" } else { "i32" });
            let range = json!({"start": {"line": line, "character": 0}, "end": {"line": line, "character": old_length}});
            old_length = new.len();
            let change = if takes_ranges { json!({"range": range, "text": new}) } else { json!({"text": format!("{before}{new}{after}")}) };
            let params = json!({"textDocument": {"uri": URI, "version": version}, "contentChanges": [change]});
            let (report, delay) = server.exchange(json!({"method": "textDocument/didChange", "params": params}));
            assert_eq!(report["params"]["diagnostics"] != json!([]), is_broken, "{report}");
            delay
        });
        delays.sort_by(f64::total_cmp);
        delays[EDITS / 2]
    });
    server.process.wait().unwrap();
    [open, valid, broken]
}

fn main() {
    let mut args = pico_args::Arguments::from_env();
    args.contains("--bench");
    let ops: usize = args.opt_value_from_str("--ops").unwrap().unwrap_or(100_000);
    let servers = args.finish();
    // Cargo runs a benchmark in the folder of its package.
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap();
    println!(
        "| Functions | Server | Opening | A valid edit | An edit with an error |\n|---|---|---|---|---|"
    );
    for functions in [ops / 100, 1] {
        let text = file(functions, ops / functions);
        for server in servers.iter().map(|it| it.to_string_lossy()) {
            let [open, valid, broken] = measure(&server, &text);
            println!(
                "| {functions} | `{server}` | {open:.0} ms | {valid:.0} ms | {broken:.0} ms |"
            );
        }
    }
}
