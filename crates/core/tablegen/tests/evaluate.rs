//! The language, its errors and its limits.

use serde_json::json;
use xopt_tablegen::Records;

const LANGUAGE: &str = include_str!("language.td");

fn error(text: &str) -> String {
    Records::parse("in.td", text, &[]).unwrap_err().to_string()
}

#[test]
fn the_language_meets_its_assertions_and_is_dumped() {
    let records = Records::parse("language.td", LANGUAGE, &[]).unwrap();
    let dump: serde_json::Value = serde_json::from_str(&records.to_json()).unwrap();
    assert_eq!(
        dump["!instanceof"]["Tagged"],
        json!(["HighP", "HighP_more", "P_low", "P_more_low"])
    );
    assert_eq!(dump["HighP"]["!superclasses"], json!(["Sized", "Tagged"]));
    assert_eq!(dump["Encoding"]["!fields"], json!(["code8"]));
    assert_eq!(dump["Encoding"]["code8"][1]["printable"], "register{1}");
    assert_eq!(dump["Encoding"]["register"], json!([null, null]));
    assert_eq!(dump["Call"]["arguments"]["args"][1][0]["def"], "Byte");
    assert_eq!(records.get("Word").unwrap().place_of("width").line, 21);
}

#[test]
fn each_mistake_has_a_place_and_a_reason() {
    for (text, wanted) in [
        ("def A : B;", "1:9: error: 'B' is no class"),
        ("def A; def A;", "1:12: error: 'A' is defined twice"),
        ("def A;\r// a note\rdef A;", "3:5: error: 'A' is defined twice"),
        ("def\u{a0}A;", "1:4: error: unexpected character U+00A0"),
        ("def A { int x = \"s\"; }", "1:17: error: expected `int`, found \"s\""),
        ("def A { bits<2> x = 4; }", "1:21: error: expected `bits<2>`, found 4"),
        ("def A { let x = 1; }", "1:13: error: 'A' has no field 'x'"),
        ("def A { int x = y; }", "1:17: error: 'y' is not defined"),
        ("def A { int x = 1; int y = x; let x = y; }", "error: 'x' depends on itself"),
        ("class A<int x>; def B : A;", "1:25: error: 'x' needs an argument"),
        ("defvar x = !div(1, 0);", "1:12: error: `!div(1, 0)` is undefined"),
        ("defvar x = [1][1];", "1:15: error: the index 1 is not below 1"),
        ("assert 0, \"no\" # 1;", "1:8: error: assertion failed: no1"),
        ("#ifdef A\n", "1:1: error: this has no #endif"),
        ("def A { string s = \"; }", "1:20: error: this string has no end"),
        ("include \"absent.td\"", "1:9: error: cannot find 'absent.td'"),
    ] {
        assert!(error(text).contains(wanted), "{text}: {}", error(text));
    }
}

#[test]
fn an_error_shows_its_includes_and_instantiations() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let error = |text: &str| {
        let error = Records::parse("in.td", text, &[folder.path().into()]).unwrap_err();
        error.to_string().replace(&folder.path().join("").display().to_string(), "")
    };
    write("base.td", "class A<list<int> l> { int x = !head(l); }\nclass B : A<[]>;");
    assert_eq!(
        error("include \"base.td\"\ndef C : B;"),
        "base.td:1:32: error: `!head` of an empty list
in.td:1:9: note: included from here
base.td:2:11: note: in this instantiation of 'A'
in.td:2:9: note: in this instantiation of 'B'
in.td:2:5: note: in this definition"
    );
    write("ping.td", "include \"pong.td\"");
    write("pong.td", "include \"ping.td\"");
    assert!(
        error("include \"ping.td\"").starts_with("pong.td:1:9: error: 'ping.td' includes itself")
    );
    for level in 0..40 {
        write(&format!("{level}.td"), &format!("include \"{}.td\"\n", level + 1).repeat(2));
    }
    write("40.td", "");
    assert!(error("include \"0.td\"").contains("exceed 64 MiB"));
}

#[test]
fn what_would_not_end_is_refused() {
    let deep = "the recursion is too deep";
    let large = "the file expands to too much";
    for (text, wanted) in [
        ("class A<int n> { int x = A<!add(n, 1)>.x; } def B : A<0>;", deep),
        ("class A : A; def B : A;", deep),
        ("def d; defvar x = !foldl((d), !range(5000), all, i, (d all));", deep),
        ("defvar x = !foldl(\"a\", !range(64), all, i, all # all);", large),
        ("def d; defvar x = !foldl((d), !range(64), all, i, (d all, all));", large),
        ("defvar x = !listsplat(0, 1000000000000);", large),
        ("foreach i = 0...1000000000000 in def;", large),
        (&format!("defvar x = {};", "[".repeat(100_000)), "nested too deeply"),
    ] {
        assert!(error(text).contains(wanted), "{text:.80}: {}", error(text));
    }
}

#[test]
fn no_mutation_of_a_file_panics() {
    let mut rng = fastrand::Rng::with_seed(7);
    let is_word = |it: char| it.is_alphanumeric() || it == '!';
    let mut pieces = Vec::new();
    for piece in LANGUAGE.split_inclusive(|it| !is_word(it)) {
        let (word, mark) = piece.split_at(piece.len() - 1);
        pieces.extend([word, mark].into_iter().filter(|it| !it.is_empty()));
    }
    let odd = ["?", "-9223372036854775808", "é", "[]", "\"\"", "{}", "NAME", "0b1", "64", "[{"];
    let mut accepted = 0;
    for _ in 0..1000 {
        let mut text = pieces.clone();
        for _ in 0..rng.usize(1..3) {
            let at = rng.usize(..text.len());
            match rng.u8(..4) {
                0 => _ = text.remove(at),
                1 => text[at] = rng.choice(odd).unwrap(),
                2 => text[at] = pieces[rng.usize(..pieces.len())],
                _ => text.insert(at, pieces[rng.usize(..pieces.len())]),
            }
        }
        match Records::parse("in.td", &text.concat(), &[]) {
            Ok(records) => accepted += usize::from(!records.to_json().is_empty()),
            Err(error) => assert!(error.place().is_some(), "{error}"),
        }
    }
    assert!((30..970).contains(&accepted), "{accepted}");
}
