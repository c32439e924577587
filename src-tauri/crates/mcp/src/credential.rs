//! Finds credentials that are written out in a server's settings, so that none is stored.

use std::ops::Range;

use convene_protocol::{Secret, ServerSettings, ToolError, Transport};

use crate::{
    Result,
    template::{self, KEY, Piece},
};

/// Only the end of a name counts: `TOKEN_FILE` and `AUTH_MODE` hold no credential.
const NAME_ENDINGS: &[&str] = &[
    "key",
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "credentials",
    "authorization",
    "cookie",
];
const LAST_WORDS: &[&str] = &["auth", "pat", "pass", "pwd"];
const PREFIXES: &[&str] = &[
    "sk-",
    "sk_live_",
    "sk_test_",
    "ghp_",
    "gho_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "ntn_",
    "AIza",
];
const SHORTEST_PREFIXED: usize = 20;
const SCHEMES: &[&str] = &["bearer ", "basic ", "token "];

/// Replaces the credential by `${KEY}`, and returns it. There is room for one only.
pub fn take(settings: &mut ServerSettings) -> Result<Option<Secret>> {
    let key_is_used = template::uses_key(&settings.transport);
    let mut taken: Option<String> = None;
    for (place, name, value) in named_values(&mut settings.transport) {
        while let Some(range) = find(&name, value) {
            let found = &value[range.clone()];
            let is_another = key_is_used || taken.as_ref().is_some_and(|taken| taken != found);
            if is_another || template::has_variable(found) {
                let server = settings.name.clone();
                return Err(ToolError::LiteralCredential { server, place });
            }
            taken = Some(found.to_owned());
            value.replace_range(range, KEY);
        }
    }
    Ok(taken.as_deref().map(Secret::new))
}

/// Whether a variable's name says that it holds a credential.
pub fn is_one(name: &str, value: &str) -> bool {
    names_credential(name) && is_written_out(value)
}

/// Those of settings whose references have been expanded.
pub fn all(transport: &Transport) -> Vec<Secret> {
    let mut found = Vec::new();
    for (_, name, value) in named_values(&mut transport.clone()) {
        while let Some(range) = find(&name, value).filter(|range| value[range.clone()] != *KEY) {
            found.push(Secret::new(&value[range.clone()]));
            value.replace_range(range, KEY);
        }
    }
    found
}

/// Each value with where it is, for an error, and the name that says what it is.
fn named_values(transport: &mut Transport) -> Vec<(String, String, &mut String)> {
    let (mut values, named) = match transport {
        Transport::Http { url, headers } => (vec![("url".into(), String::new(), url)], headers),
        Transport::Stdio {
            command, variables, ..
        } => {
            let (mut values, mut flag) = (Vec::new(), String::new());
            for (at, argument) in command.iter_mut().enumerate() {
                let is_flag = argument.starts_with('-');
                let before = std::mem::take(&mut flag);
                if is_flag && !argument.contains('=') {
                    flag.clone_from(argument);
                }
                let name = if is_flag { String::new() } else { before };
                values.push((format!("args[{}]", at.saturating_sub(1)), name, argument));
            }
            (values, variables)
        }
    };
    let named = named.iter_mut();
    values.extend(named.map(|(name, value)| (name.clone(), name.clone(), value)));
    values
}

/// The place of the first credential in `value`.
fn find(name: &str, value: &str) -> Option<Range<usize>> {
    let is_literal = |part: &&str| is_written_out(part);
    let found = (names_credential(name).then(|| without_scheme(value)))
        .filter(is_literal)
        .or_else(|| password(value).filter(is_literal))
        .or_else(|| assigned(value).find(is_literal))
        .or_else(|| words(value).find(|word| is_prefixed(word)))?;
    let start = found.as_ptr().addr() - value.as_ptr().addr();
    Some(start..start + found.len())
}

fn names_credential(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    let last = name.rsplit(['_', '-', '.']).next().unwrap_or_default();
    let is_label = ["projectkey", "publickey", "primarykey", "spacekey"]
        .iter()
        .any(|end| name.replace(['_', '-'], "").ends_with(end));
    !is_label && (LAST_WORDS.contains(&last) || NAME_ENDINGS.iter().any(|end| last.ends_with(end)))
}

/// Neither a reference, a switch nor the path of a file. A reference's default is written out.
fn is_written_out(value: &str) -> bool {
    if template::has_variable(value) {
        let has_default = |piece: &Piece| matches!(piece, Piece::Variable { default: Some(default), .. } if is_written_out(default));
        return template::pieces(value).iter().any(has_default);
    }
    let is_switch = ["", "0", "1", "true", "false", "yes", "no", "none", "oauth"]
        .contains(&&*value.to_ascii_lowercase());
    let is_path = ["./", "../", "~/"].iter().any(|it| value.starts_with(it))
        || [".json", ".pem"].iter().any(|it| value.ends_with(it))
        || std::path::Path::new(value).is_absolute() && std::path::Path::new(value).exists();
    !is_switch && !is_path
}

fn without_scheme(value: &str) -> &str {
    let value = value.trim();
    let begins = |scheme: &&&str| {
        let start = value.get(..scheme.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    let scheme = SCHEMES.iter().find(begins);
    value[scheme.map_or(0, |scheme| scheme.len())..].trim_start()
}

/// The password in `scheme://user:password@host`.
fn password(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split(['/', '?']).next()?;
    let user = authority.rsplit_once('@')?.0;
    // The user's name may be a reference, with a colon of its own.
    let name_end = match user.starts_with("${") {
        true => user.find('}')?,
        false => 0,
    };
    Some(user[name_end..].split_once(':')?.1)
}

/// The values in `--token=…`, `?api_key=…`, `Password=…;`, `Authorization: Bearer …` and `{"apiKey": "…"}`.
fn assigned(value: &str) -> impl Iterator<Item = &str> {
    let is_name = |name: &str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_. ".contains(c);
        name.chars().all(is_plain) && names_credential(name)
    };
    let (between, around): (&[char], &[char]) = match value.trim_start().starts_with('{') {
        true => (&[','], &['{', '}', '"', ' ']),
        false => (&['?', '&', ';'], &[]),
    };
    value.split(between).filter_map(move |part| {
        let (name, value) = part.split_once(['=', ':'])?;
        // A reference keeps its own closing brace.
        let value = value
            .split('"')
            .nth(1)
            .filter(|_| !around.is_empty())
            .unwrap_or(value);
        is_name(name.trim_matches(around)).then(|| without_scheme(value))
    })
}

fn words(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| !(c.is_ascii_alphanumeric() || c == '-' || c == '_'))
}

fn is_prefixed(word: &str) -> bool {
    word.len() >= SHORTEST_PREFIXED
        && word.contains(|c: char| c.is_ascii_digit())
        && PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn credentials_are_told_from_other_values() {
        let prefixed = "ghp_0123456789abcdefghij";
        for (name, value, credential) in [
            ("Authorization", "Bearer abc", Some("abc")),
            ("X-Api-Key", " abc ", Some("abc")),
            ("GITHUB_PAT", "abc", Some("abc")),
            ("--token", "abc", Some("abc")),
            ("", "--api-key=abc", Some("abc")),
            ("", "Authorization: Bearer abc", Some("abc")),
            ("", "https://h/mcp?x=1&apiKey=abc&y=2", Some("abc")),
            ("DB", "postgres://me:a@c@h:1/db", Some("a@c")),
            ("DB", "Host=h;Password=abc", Some("abc")),
            (
                "CFG",
                r#"{"a": 1, "Authorization": "Bearer abc"}"#,
                Some("abc"),
            ),
            ("CFG", r#"{"apiKey":"${KEY}"}"#, None),
            ("GH", prefixed, Some(prefixed)),
            ("TOKEN", "${TOKEN:-abc}", Some("${TOKEN:-abc}")),
            ("Authorization", "Bearer ${TOKEN}", None),
            ("TOKEN", "${TOKEN:-}", None),
            ("DB", "postgres://${USER:-me}:${PASS}@h:1/db", None),
            ("", "http://h:8080/mcp", None),
            ("MAX_TOKENS", "4096", None),
            ("AUTH_MODE", "basic", None),
            ("USE_AUTH", "true", None),
            ("JIRA_PROJECT_KEY", "ABC", None),
            ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/app.json", None),
        ] {
            let found = find(name, value).map(|range| &value[range]);
            assert_eq!(found, credential, "{name} {value}");
        }
    }
}
