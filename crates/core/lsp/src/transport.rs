//! JSON-RPC frames. The reader of `lsp_server` gives up at a wrong header; this one finds the next frame.

use std::io::{self, BufRead, Read, Write};

use serde_json::Value;

const LENGTH_HEADER: &str = "content-length:";
const MAX_FRAME_BYTES: u64 = 1 << 32;

/// The body of the next frame, or `None` at the end of the input.
pub(crate) fn read(input: &mut dyn BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // What is left of a frame with a wrong length comes ahead of the next header, on its line.
        if let Some((_, number)) = line.rsplit_once(LENGTH_HEADER) {
            length = number.trim().parse().ok().filter(|&it| it < MAX_FRAME_BYTES);
        } else if let Some(length) = length
            && line.trim().is_empty()
        {
            let mut body = Vec::new();
            let is_whole = input.take(length).read_to_end(&mut body)? as u64 == length;
            return Ok(is_whole.then_some(body));
        }
    }
}

/// Writes a message that `lsp_server` has no type for, such as an error with no id.
pub(crate) fn write(out: &mut dyn Write, message: &Value) -> io::Result<()> {
    let body = message.to_string();
    write!(out, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    out.flush()
}
