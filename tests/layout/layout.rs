//! Dependencies point down the layers, and no two files of a crate import each other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex_lite::Regex;

/// From the top down. An example is built on the facade, so it comes first.
const LAYERS: [&str; 7] =
    ["examples", "tools", "crates/xopt", "crates/opt", "crates/backend", "dialects", "crates/core"];

const EXAMPLES: [&str; 2] = ["dialects/array", "dialects/fixed"];

struct Package {
    folder: PathBuf,
    layer: usize,
    /// The folders of those in the workspace, less what only its tests need.
    dependencies: Vec<PathBuf>,
}

/// The packages of the product: all but tests and benchmarks.
fn packages() -> Vec<Package> {
    let args = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(args).output().unwrap();
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let root = Path::new(metadata["workspace_root"].as_str().unwrap());
    let mut all = Vec::new();
    for package in metadata["packages"].as_array().unwrap() {
        let folder = Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap();
        let place = folder.strip_prefix(root).unwrap();
        if place.starts_with("tests") || place.starts_with("benches") {
            continue;
        }
        let is_example = EXAMPLES.iter().any(|example| place == Path::new(example));
        let layer = LAYERS.iter().position(|layer| is_example || place.starts_with(layer));
        let used = package["dependencies"].as_array().unwrap().iter();
        let used = used.filter(|it| it["kind"] != "dev").filter_map(|it| it["path"].as_str());
        all.push(Package {
            folder: folder.into(),
            layer: layer.unwrap_or_else(|| panic!("{} is in no layer", place.display())),
            dependencies: used.map(PathBuf::from).collect(),
        });
    }
    all
}

#[test]
fn dependencies_point_down() {
    let all = packages();
    assert!(all.iter().any(|package| !package.dependencies.is_empty()));
    for user in &all {
        for folder in &user.dependencies {
            let used = all.iter().find(|package| package.folder == *folder).unwrap();
            let is_allowed = used.layer >= user.layer && used.layer > 0;
            assert!(is_allowed, "{} depends on {}", user.folder.display(), folder.display());
        }
    }
}

type Module = Vec<String>;

/// The code of each module in a folder, without its comments and its tests.
fn read_modules(folder: &Path, module: &[String], all: &mut BTreeMap<Module, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let is_parent = ["lib", "main", "mod"].contains(&name.as_str());
        let inner = if is_parent { module.to_vec() } else { [module, &[name]].concat() };
        if path.is_dir() {
            read_modules(&path, &inner, all);
        } else if path.extension().is_some_and(|it| it == "rs") {
            let text = fs::read_to_string(path).unwrap();
            let code = text.split("#[cfg(test)]").next().unwrap().lines();
            all.insert(inner, code.filter(|line| !line.trim().starts_with("//")).collect());
        }
    }
}

/// The modules that some code names through `crate::` and `super::`.
fn imports(module: &Module, code: &str, all: &BTreeMap<Module, String>) -> BTreeSet<Module> {
    let paths = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^}]*)\})?").unwrap();
    let mut found = BTreeSet::new();
    for path in paths.captures_iter(code) {
        for tail in path.get(2).map_or("", |list| list.as_str()).split(',') {
            let mut at = module.clone();
            for step in path[1].split("::").chain(tail.trim().split("::")) {
                match step {
                    "crate" => at.clear(),
                    "super" => _ = at.pop(),
                    name => at.push(name.into()),
                }
            }
            while !all.contains_key(&at) {
                at.pop();
            }
            found.insert(at);
        }
    }
    found
}

fn cycles(all: &BTreeMap<Module, String>) -> Vec<String> {
    let graph = BTreeMap::from_iter(all.iter().map(|(at, code)| (at, imports(at, code, all))));
    let mut found = Vec::new();
    for (&user, used) in &graph {
        for other in used {
            if user < other && !other.starts_with(user) && graph[other].contains(user) {
                found.push(format!("{} and {}", user.join("::"), other.join("::")));
            }
        }
    }
    found
}

#[test]
fn no_two_files_import_each_other() {
    let mut found = Vec::new();
    for Package { folder, .. } in packages() {
        let mut all = BTreeMap::new();
        read_modules(&folder.join("src"), &[], &mut all);
        found.extend(cycles(&all).iter().map(|pair| format!("{}: {pair}", folder.display())));
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_cycle_is_found_unless_it_is_with_a_parent() {
    let files = [("", "use a::A;"), ("a", "use crate::{b::B, C};"), ("b", "super::a::f()")];
    let module = |name: &str| name.split_terminator("::").map(String::from).collect();
    let all = BTreeMap::from_iter(files.map(|(name, code)| (module(name), code.into())));
    assert_eq!(cycles(&all), ["a and b"]);
}
