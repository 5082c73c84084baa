//! Holds the README and `docs/` to the product. Their Rust and MLIR is run by `tests/docs`.

mod chart;
mod commands;

use std::fs;
use std::path::{Path, PathBuf};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// Each page, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|it| it.unwrap().path());
    let mut paths = Vec::from_iter(docs.filter(|it| it.extension().is_some_and(|it| it == "md")));
    paths.push(repository().join("README.md"));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn anchor(heading: &str) -> String {
    let kept = heading.trim_start_matches('#').trim().chars();
    let kept = kept.filter(|&it| it.is_alphanumeric() || " -_".contains(it));
    String::from_iter(kept).to_lowercase().replace(' ', "-")
}

#[test]
fn every_link_leads_somewhere() {
    for (page, text) in pages() {
        let prose = String::from_iter(text.split("\n```").step_by(2));
        let prose = String::from_iter(prose.split('`').step_by(2));
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: there is no {link}", page.display());
            let has_section = |text: String| {
                text.lines().any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(
                section.is_empty() || has_section(fs::read_to_string(target).unwrap()),
                "{}: there is no {link}",
                page.display()
            );
        }
    }
}
