//! Reduction of text that cannot be parsed or printed: by lines, each with the region that it opens.

use rustc_hash::FxHashSet;
use xopt_ir::Result;

use crate::search::{Judge, fingerprint};

/// Removes lines from an interesting text. The judge keeps what is left.
pub fn reduce_lines(text: &str, judge: &mut dyn Judge) -> Result {
    let mut lines = Vec::from_iter(text.split_inclusive('\n'));
    let mut seen = FxHashSet::default();
    let mut size = lines.len().div_ceil(2);
    while size > 0 {
        let before = lines.len();
        let mut end = lines.len();
        while end > 0 {
            let start = end.saturating_sub(size);
            let rest = [&lines[..start], &lines[region_end(&lines, start, end)..]].concat();
            let candidate = rest.concat();
            if seen.insert(fingerprint(&candidate)) && judge.is_interesting(&candidate)? {
                judge.keep(&candidate, None)?;
                lines = rest;
            }
            end = start;
        }
        if size > 1 || lines.len() == before {
            size /= 2;
        }
    }
    Ok(())
}

/// The first line from `end` on where the braces opened since `start` are closed, or else `end`.
fn region_end(lines: &[&str], start: usize, end: usize) -> usize {
    let mut open = 0;
    for (index, line) in lines.iter().enumerate().skip(start) {
        open += line.matches('{').count() as isize - line.matches('}').count() as isize;
        if index + 1 >= end && open <= 0 {
            return index + 1;
        }
    }
    end
}
