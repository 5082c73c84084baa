//! Shorter lists of passes, for a failure that needs only some of them.

use xopt_pass::Pass;

use crate::args::Word;

/// Each command line that has one pass less, whether that is a flag or a step of `--pass-pipeline`.
pub(super) fn with_one_pass_less(words: &[Word]) -> Vec<Vec<Word>> {
    let mut all = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let replaced =
            |new: Option<Word>| [&words[..index], new.as_slice(), &words[index + 1..]].concat();
        if Pass::find(&word.flag).is_some() {
            all.push(replaced(None));
        } else if ["p", "pass-pipeline"].contains(&word.flag.as_str()) {
            let last = word.written[word.written.len() - 1].to_string_lossy();
            let text = if word.written.len() == 1 {
                last.split_once('=').map_or("", |it| it.1)
            } else {
                &last
            };
            for shorter in with_one_step_less(text) {
                let written = vec![format!("--pass-pipeline={shorter}").into()];
                all.push(replaced(Some(Word { flag: word.flag.clone(), written })));
            }
        }
    }
    all
}

/// Each pipeline that lacks one pass or one nested list, lists first.
fn with_one_step_less(text: &str) -> Vec<String> {
    let mut steps = Vec::new();
    // Where the current step of each open list begins.
    let mut starts = vec![0];
    let mut braces = 0;
    for (at, c) in text.char_indices().chain([(text.len(), ')')]) {
        match c {
            '{' => braces += 1,
            '}' => braces -= 1,
            '(' if braces == 0 => starts.push(at + 1),
            ',' | ')' if braces == 0 => {
                steps.extend(starts.pop().map(|start| start..at));
                if c == ',' {
                    starts.push(at + 1);
                }
            }
            _ => {}
        }
    }
    steps.retain(|it| it.len() < text.len() && !text[it.clone()].trim().is_empty());
    steps.sort_by_key(|it| it.start);
    let without = |step: std::ops::Range<usize>| match text[step.end..].strip_prefix(',') {
        Some(after) => format!("{}{after}", &text[..step.start]),
        None => format!("{}{}", text[..step.start].trim_end_matches(','), &text[step.end..]),
    };
    steps.into_iter().map(without).collect()
}
