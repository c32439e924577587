//! Tells tests, and the settings that run them, from the product. Nothing here does I/O.

/// What a file is as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Tests, and their helpers, data and snapshots.
    Test,
    /// It decides which tests run, or how.
    Runner,
    /// All else. Parts of it may still be tests or their settings: see [`graft`].
    Product,
}

/// `text` is the file's before the change if it had one, and empty if it is binary or not at hand.
/// `checks` are the commands that judge the change.
pub fn role(_path: &str, _text: &str, _checks: &[String]) -> Role {
    unimplemented!()
}

/// Whether it is source code, in any language, as opposed to a document, data or settings.
pub fn is_program(_path: &str) -> bool {
    unimplemented!()
}

/// For a [`Role::Product`] file: `product` with the tests and test settings of `tests` in the place
/// of its own. It is `product` byte for byte where those are the same in both but for layout, and
/// for a kind of file that holds none. A version that does not exist is passed as empty.
pub fn graft(_path: &str, _product: &str, _tests: &str, _checks: &[String]) -> String {
    unimplemented!()
}

/// One test as its source has it.
#[derive(Clone, Debug, PartialEq)]
pub struct TestCase {
    /// As [`crate::report::TestId::function`] has it.
    pub function: String,
    /// The classes, modules or suites around it, outermost first.
    pub within: Vec<String>,
    /// All of it as written, with its attributes or decorators.
    pub text: String,
    /// Its tokens, with one space between them and without its name or comments. It is the same
    /// after the test has been moved, renamed or formatted.
    pub tokens: String,
}

/// The tests that a file defines. There are none in a language that has no parser here.
pub fn tests(_path: &str, _text: &str) -> Vec<TestCase> {
    unimplemented!()
}

/// The names by which a test would mention what changed in a product file: those of the functions,
/// types and constants that hold a changed line. Where none does, all that the file defines; and
/// in a language that has no parser here, the file's name.
pub fn changed_names(_path: &str, _old: &str, _new: &str) -> Vec<String> {
    unimplemented!()
}
