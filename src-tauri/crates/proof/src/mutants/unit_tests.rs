use super::*;

/// Each mutant as the whole file, all of which must parse.
fn mutated(path: &str, old: &str, new: &str) -> Vec<String> {
    let hunks = hunks(path, old, new).unwrap();
    assert!(hunks.iter().all(|hunk| hunk.mutants.len() <= 3));
    let apply = |mutant: Mutant| {
        let mut text = new.to_owned();
        text.replace_range(mutant.range, &mutant.text);
        assert!(
            text != new && Language::of(path).unwrap().accepts(&text),
            "{text}"
        );
        text
    };
    hunks
        .into_iter()
        .flat_map(|hunk| hunk.mutants)
        .map(apply)
        .collect()
}

fn lines(path: &str, old: &str, new: &str) -> Vec<RangeInclusive<u32>> {
    hunks(path, old, new)
        .unwrap()
        .into_iter()
        .map(|hunk| hunk.lines)
        .collect()
}

/// In each frame, `old` at `@` becomes `new`, and one mutant has `expected` there.
#[track_caller]
fn breaks(path: &str, frame: &str, cases: &[[&str; 3]]) {
    for case in cases {
        let [old, new, expected] = case.map(|code| frame.replace('@', code));
        let all = mutated(path, &old, &new);
        assert!(all.contains(&expected), "{expected} is not in {all:#?}");
    }
}

#[test]
fn the_token_that_changed_is_broken_first() {
    let new = "\u{feff}# é\r\ndef add(a, b):\r\n    return f(1) * (a + b)\r\n";
    let old = "def add(a, b):\n    return f(1) * (a - b)\n";
    assert_eq!(mutated("a.py", old, new)[0], new.replace('+', "-"));
    assert_eq!(lines("a.py", old, new), [3..=3]);
}

#[test]
fn python_is_broken_where_it_changed() {
    breaks(
        "a.py",
        "def f(a, b):\n    @\n    g()\n",
        &[
            ["h(a)", "h(a, key=b)", "h(a, )"],
            ["h(a)", "h(b)", "h(a)"],
            ["x = a", "x = a.strip()", "x = a"],
            [
                "x = re.compile('a')",
                "x = re.compile('a+')",
                "x = re.compile('a+XX')",
            ],
            [
                "pass",
                "if a < 0: raise E('no')",
                "if (a < 0) and False: raise E('no')",
            ],
            ["if a and b: h()", "if a: h()", "if not (a): h()"],
            ["while a: h()", "while b: h()", "while (b) and False: h()"],
            ["return 'a' + a", "return 'b' + a", "return 'XX' + a"],
        ],
    );
    breaks(
        "a.py",
        "def f(a=@): g(a)\n",
        &[["True", "False", "True"], ["1", "255", "254"]],
    );
}

#[test]
fn scripts_are_broken_where_they_changed() {
    breaks(
        "a.jsx",
        "const f = (a, b) => @;",
        &[
            ["a", "a.b", "undefined"],
            ["/a/.test(a)", "/a|b/i.test(a)", "/(?!)(?:a|b)/i.test(a)"],
            ["a || b", "a ?? b", "a && b"],
            ["<p>a</p>", "<p>b</p>", "<p>XX</p>"],
        ],
    );
    breaks(
        "a.ts",
        "function f(a: A): boolean { @ }",
        &[
            ["", "return g(a);", "return !(g(a));"],
            ["", "g(a);", "{ if (false as boolean) { g(a); } }"],
        ],
    );
}

#[test]
fn compiled_languages_keep_their_types_and_uses() {
    breaks(
        "a.rs",
        "fn f(a: A) -> Option<u8> { @ }",
        &[
            ["None", "g(a)", "{ let _: Option<u8> = g(a); None }"],
            ["None", "g(a); None", "if false { g(a); } None"],
            [
                "match a { _ => x }",
                "match a { A::B => y, _ => x }",
                "match a { A::B if false => y, _ => x }",
            ],
            [
                "x",
                "if let Some(b) = g() { h(b); } x",
                "if let Some(b) = (g()).filter(|_| false) { h(b); } x",
            ],
            ["m!(a - b)", "m!(a + b)", "m!(a - b)"],
        ],
    );
    breaks(
        "a.go",
        "package a\nfunc f(a int) (int, error) {\n@\n}\n",
        &[
            ["", "return g(a), nil", "return (g(a)) + 1, nil"],
            ["", "g(a)", "if false { g(a) }"],
        ],
    );
    breaks(
        "A.java",
        "class A { String f(int a) { @ } }",
        &[
            ["", "return g(a);", "return \"XX\" + (g(a));"],
            ["", "if (a > 1) g();", "if (!(a > 1)) g();"],
        ],
    );
}

#[test]
fn what_is_not_code_gives_no_hunk() {
    for (path, old, new) in [
        (
            "a.py",
            "def f(a):\n  return g(a, 'x')\n",
            "import os\r\ndef f(a: int) -> int:\r\n    '''Why.'''\r\n    return g(\r\n        a,  # So.\r\n        \"x\",\r\n    )\r\n",
        ),
        ("a.py", "f()\ng()\nh()\n", "f()\nh()\n"),
        (
            "a.ts",
            "function f(a) { return a }",
            "import b from 'b';\ninterface I { a: 1 }\nexport function f<T>(a: T): T {\n  return a as T;\n}",
        ),
        ("a.rs", "fn f(a: u8) { g() }", "fn f(a: u16) { g() }"),
        ("a.js", "", "'use strict';\nconst { a } = require('a');"),
        (
            "a.rs",
            "fn f() {}",
            "use a::b;\nstruct S([u8; 2]);\n#[inline]\npub fn f() {}\n#[cfg(test)]\nmod tests { fn t() { g(1); } }",
        ),
        (
            "a.go",
            "package a\n",
            "package a\nimport \"b\"\ntype S struct { A int `c` }\n",
        ),
    ] {
        assert_eq!(hunks(path, old, new), Some(Vec::new()), "{new}");
    }
    assert_eq!(hunks("a.c", "", "int a = 1;"), None);
}

#[test]
fn a_statement_that_left_its_block_has_changed() {
    assert_eq!(
        lines("a.py", "if a:\n    f()\n    g()\n", "if a:\n    f()\ng()\n"),
        [3..=3]
    );
}

#[test]
fn new_code_has_a_hunk_for_each_function() {
    let python = "N = 1\nclass C:\n    def f(self):\n        # Why.\n\n        return 1\n    def g(self):\n        return 2\n";
    assert_eq!(lines("a.py", "", python), [1..=1, 3..=6, 7..=8]);
    let script = "module.exports = {\n  f() {\n    return 1;\n  },\n  g: () => 2,\n};\n";
    assert_eq!(lines("a.js", "", script), [1..=1, 2..=4, 5..=5]);
}

#[test]
fn logs_are_left_alone_where_there_is_better() {
    let all = mutated(
        "a.py",
        "",
        "def f(a):\n    log.info('at %s', a + 1)\n    return a * 2\n",
    );
    assert_eq!(all.len(), 3);
    assert!(
        all.iter()
            .all(|text| text.contains("log.info('at %s', a + 1)")),
        "{all:#?}"
    );
}

#[test]
fn a_statement_is_not_put_back_if_it_would_use_a_name_that_is_gone() {
    let old = "def f(d):\n    days = d.days\n    g(days)\n    h()\n    return 1 < days\n";
    let new = "def f(d):\n    h()\n    return 1 < d.days\n";
    let all = mutated("a.py", old, new);
    assert!(
        !all.is_empty() && all.iter().all(|text| !text.contains("< days")),
        "{all:#?}"
    );
}

#[test]
fn broken_and_deep_files_give_valid_ranges() {
    let indents: String = (0..600)
        .map(|depth| format!("{}if 'a':\n", " ".repeat(depth)))
        .collect();
    let texts = [
        format!("x = {}1{};", "(".repeat(5000), ")".repeat(5000)),
        format!("x = 1{};", " + 1".repeat(5000)),
        "é\"'`{[(\\\0 fn def if => #[".repeat(50),
        indents,
    ];
    for path in ["a.py", "a.js", "a.tsx", "a.rs", "a.go", "A.java"] {
        for text in &texts {
            let found = hunks(path, "x = 2;", text).unwrap_or_default();
            let mut mutants = found.iter().flat_map(|hunk| &hunk.mutants);
            assert!(mutants.all(|mutant| text.get(mutant.range.clone()).is_some()));
        }
    }
}
