//! What an error or an export may repeat. People paste API keys anywhere, and both get shared.

const MAX_CHARS: usize = 80;
const SHORTEST_KEY: usize = 20;
const SHORTEST_JUMBLE: usize = 12;
const KEY_STARTS: &[&str] = &[
    "sk-",
    "sk_",
    "gsk_",
    "hf_",
    "AIza",
    "ghp_",
    "gho_",
    "github_pat_",
    "glpat-",
    "xai-",
    "xox",
];
const KEY_NAMES: &[&str] = &["key", "token", "secret", "password", "bearer"];

/// The start of `text`, with anything that could be a key left out.
pub fn quote(text: &str) -> String {
    let pieces = text.split_inclusive(|c| !is_in_key(c)).flat_map(|piece| {
        let (word, end) = piece.split_at(piece.trim_end_matches(|c| !is_in_key(c)).len());
        [if could_be_key(word) { "…" } else { word }, end]
    });
    let mut chars = pieces.flat_map(str::chars);
    let mut shown: String = chars.by_ref().take(MAX_CHARS).collect();
    shown.extend(chars.next().map(|_| '…'));
    shown
}

/// Names of models and variables are long too, but they are made of short or plain words.
pub fn could_be_key(word: &str) -> bool {
    let is_jumble = |part: &str| {
        let is_plain = part.bytes().all(|byte| byte.is_ascii_lowercase())
            || part.bytes().all(|byte| byte.is_ascii_uppercase());
        part.len() >= SHORTEST_JUMBLE && !is_plain
    };
    word.len() >= SHORTEST_KEY && word.split(['-', '_']).any(is_jumble)
}

/// Hashes and ids look like keys too, so it takes a vendor's prefix, a name such as `--token`
/// before it, or the place of a password in an address.
pub fn holds_key(text: &str) -> bool {
    let words = Vec::from_iter(text.split(|c| !is_in_key(c)).filter(|it| !it.is_empty()));
    let is_named = |at: usize| {
        let before = at.checked_sub(1).map(|at| words[at].to_lowercase());
        before.is_some_and(|name| KEY_NAMES.iter().any(|it| name.ends_with(it)))
    };
    let is_key = |(at, word): (usize, &&str)| {
        could_be_key(word) && (is_named(at) || KEY_STARTS.iter().any(|it| word.starts_with(it)))
    };
    let has_password = |rest: &str| {
        let host = rest.split(['/', ' ', '"', '\'', '\n']).next();
        let login = host.and_then(|it| it.rsplit_once('@')?.0.split_once(':'));
        login.is_some_and(|(_, password)| !password.starts_with('$'))
    };
    words.iter().enumerate().any(is_key) || text.split("://").skip(1).any(has_password)
}

fn is_in_key(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_')
}
