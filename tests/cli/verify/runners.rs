//! One small project, as each runner's users write it. Words in capitals are filled in.

use crate::fixture::Files;

pub struct Runner {
    pub check: &'static str,
    /// A check that finds no test to run.
    pub finds_nothing: &'static str,
    pub files: &'static Files<'static>,
    pub has_packages: bool,
    pub product: Source,
    pub comment: &'static str,
    pub tests: Source,
    /// A test that is marked to be skipped.
    pub skipped: &'static str,
    /// A file that keeps the tests of the file `more` from running, with `MORE` for the text of that.
    pub deselects: (&'static str, &'static str),
}

pub struct Source {
    pub path: &'static str,
    pub head: &'static str,
    pub item: &'static str,
}

const PYTHON: Source = Source {
    path: "calc.py",
    head: "",
    item: "\n\ndef NAME(a, b):\n    return BODY\n",
};

pub const PYTEST: Runner = Runner {
    check: "pytest -q",
    finds_nothing: "pytest -q -k nothing",
    files: &[("conftest.py", "")],
    has_packages: false,
    product: PYTHON,
    comment: "# A comment.\n",
    tests: Source {
        path: "tests/test_FILE.py",
        head: "import pytest\n\nimport calc\n",
        item: "\n\ndef test_NAME():\n    assert calc.CALL == VALUE\n",
    },
    skipped: "\n\n@pytest.mark.skip\ndef test_NAME():\n    assert calc.CALL == VALUE\n",
    deselects: ("pytest.ini", "[pytest]\naddopts = -k 'not more'\n"),
};

pub const UNITTEST: Runner = Runner {
    check: "python3 -m unittest",
    finds_nothing: "python3 -m unittest -k nothing",
    files: &[("tests/__init__.py", "")],
    tests: Source {
        path: "tests/test_FILE.py",
        head: "import unittest\n\nimport calc\n\n\nclass Calc(unittest.TestCase):",
        item: "\n    def test_NAME(self):\n        self.assertEqual(calc.CALL, VALUE)\n",
    },
    skipped: "\n    @unittest.skip('later')\n    def test_NAME(self):\n        \
              self.assertEqual(calc.CALL, VALUE)\n",
    deselects: (
        "tests/__init__.py",
        "def load_tests(loader, tests, pattern):\n    \
         return loader.loadTestsFromName('tests.test_calc')\n",
    ),
    ..PYTEST
};

pub const NODE_TEST: Runner = Runner {
    check: "npm test",
    finds_nothing: "node --test --test-name-pattern=nothing",
    files: &[(
        "package.json",
        r#"{ "type": "module", "scripts": { "test": "node --test" } }"#,
    )],
    has_packages: false,
    product: Source {
        path: "calc.js",
        head: "",
        item: "\nexport function NAME(a, b) {\n  return BODY;\n}\n",
    },
    comment: "// A comment.\n",
    tests: Source {
        path: "test/FILE.test.js",
        head: "import assert from 'node:assert';\nimport { test } from 'node:test';\n\
               import * as calc from '../calc.js';\n",
        item: "\ntest('NAME', () => {\n  assert.equal(calc.CALL, VALUE);\n});\n",
    },
    skipped: "\ntest.skip('NAME', () => {\n  assert.equal(calc.CALL, VALUE);\n});\n",
    deselects: (
        "package.json",
        r#"{ "type": "module", "scripts": { "test": "node --test test/calc.test.js" } }"#,
    ),
};

pub const JEST: Runner = Runner {
    check: "node_modules/.bin/jest -i",
    finds_nothing: "node_modules/.bin/jest -i -t nothing",
    files: &[("package.json", r#"{ "jest": { "transform": {} } }"#)],
    has_packages: true,
    product: Source {
        path: "calc.js",
        head: "",
        item: "\nexports.NAME = function (a, b) {\n  return BODY;\n};\n",
    },
    tests: Source {
        path: "test/FILE.test.js",
        head: "const calc = require('../calc.js');\n",
        item: "\ntest('NAME', () => {\n  expect(calc.CALL).toBe(VALUE);\n});\n",
    },
    skipped: "\ntest.skip('NAME', () => {\n  expect(calc.CALL).toBe(VALUE);\n});\n",
    deselects: (
        "package.json",
        r#"{ "jest": { "transform": {}, "testPathIgnorePatterns": ["more"] } }"#,
    ),
    ..NODE_TEST
};

pub const VITEST: Runner = Runner {
    check: "node_modules/.bin/vitest run",
    finds_nothing: "node_modules/.bin/vitest run -t nothing",
    files: &[("package.json", r#"{ "type": "module" }"#)],
    product: Source {
        path: "calc.ts",
        head: "",
        item: "\nexport function NAME(a: number, b: number): number {\n  return BODY;\n}\n",
    },
    tests: Source {
        path: "test/FILE.test.ts",
        head: "import { expect, test } from 'vitest';\nimport * as calc from '../calc';\n",
        ..JEST.tests
    },
    deselects: (
        "vitest.config.js",
        "export default { test: { include: ['test/calc.test.ts'] } };\n",
    ),
    ..JEST
};

pub const CARGO: Runner = Runner {
    check: "cargo test",
    finds_nothing: "cargo test nothing",
    files: &[(
        "Cargo.toml",
        "[package]\nname = \"calc\"\nedition = \"2021\"\n\n[lib]\ntest = false\ndoctest = false\n",
    )],
    has_packages: false,
    product: Source {
        path: "src/lib.rs",
        head: "",
        item: "\npub fn NAME(a: i32, b: i32) -> i32 {\n    BODY\n}\n",
    },
    comment: "// A comment.\n",
    tests: Source {
        path: "tests/FILE.rs",
        head: "",
        item: "\n#[test]\nfn NAME() {\n    assert_eq!(calc::CALL, VALUE);\n}\n",
    },
    skipped: "\n#[test]\n#[ignore]\nfn NAME() {\n    assert_eq!(calc::CALL, VALUE);\n}\n",
    deselects: (
        "Cargo.toml",
        "[package]\nname = \"calc\"\nedition = \"2021\"\n\n[lib]\ntest = false\ndoctest = false\n\n\
         [[test]]\nname = \"more\"\ntest = false\n",
    ),
};

pub const GO: Runner = Runner {
    check: "go test ./...",
    finds_nothing: "go test -run nothing ./...",
    files: &[("go.mod", "module calc\n\ngo 1.21\n")],
    has_packages: false,
    product: Source {
        path: "calc.go",
        head: "package calc\n",
        item: "\nfunc NAME(a, b int) int {\n\treturn BODY\n}\n",
    },
    comment: "// A comment.\n",
    tests: Source {
        path: "FILE_test.go",
        head: "package calc\n\nimport \"testing\"\n",
        item: "\nfunc Test_NAME(t *testing.T) {\n\tif CALL != VALUE {\n\t\tt.Fail()\n\t}\n}\n",
    },
    skipped: "\nfunc Test_NAME(t *testing.T) {\n\tt.Skip()\n\tif CALL != VALUE {\n\t\tt.Fail()\n\t}\n}\n",
    deselects: ("more_test.go", "//go:build never\n\nMORE"),
};
