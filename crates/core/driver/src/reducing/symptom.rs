//! What makes two failures of xopt the same.

use std::process::ExitStatus;

/// How a run of xopt ended.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Symptom {
    pub(super) status: ExitStatus,
    first_error: Option<String>,
    panic_place: Option<String>,
}

impl Symptom {
    pub(super) fn new(status: ExitStatus, errors: &str) -> Symptom {
        let mut gists = errors.lines().filter_map(gist);
        let first_error = gists.clone().next();
        Symptom { status, first_error, panic_place: gists.find(|it| is_panic_place(it)) }
    }
}

fn is_panic_place(line: &str) -> bool {
    line.starts_with("the panic is at ") || line.starts_with("panicked at ")
}

/// What a line of xopt's errors says, less its location and its numbers, which change as the input shrinks.
fn gist(line: &str) -> Option<String> {
    if let Some((_, text)) = line.split_once("error: ") {
        return Some(text.chars().filter(|it| !it.is_ascii_digit()).collect());
    }
    let start = line.find("the panic is at ").or_else(|| line.find("panicked at "))?;
    Some(line[start..].into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_error_and_the_place_of_a_panic_count() {
        let of = |errors| Symptom::new(ExitStatus::default(), errors);
        let known = of("a:1:2: error: index 7\nnote: the panic is at p.rs:3:4");
        assert_eq!(
            known,
            of("b:9:9: error: index 12\nnote: the panic is at p.rs:3:4\nerror: more")
        );
        assert_ne!(known, of("a:1:2: error: index 7\nnote: the panic is at p.rs:5:4"));
        assert_ne!(known, of("error: other\nerror: index 7\nnote: the panic is at p.rs:3:4"));
    }
}
