//! Knows the values of a project's secret files again where they turn up.

use std::{collections::BTreeSet, ops::Range};

use super::files;

const MIN_VALUE: usize = 8;
/// A shorter word or number, such as `postgres`, is one of the project's code as well.
const MIN_WORD: usize = 12;
/// The least length of a line of a key, and of the part of an address that holds a token.
const MIN_RANDOM: usize = 20;

#[derive(Default)]
pub(super) struct Needles {
    /// Secret wherever they stand as a word.
    values: BTreeSet<String>,
    /// Secret where a command prints them as a line, each with where in it the secret begins.
    lines: BTreeSet<(String, usize)>,
}

impl Needles {
    /// `text` is a secret file's.
    pub fn learn(&mut self, text: &str) {
        for line in files::lines(text).map(|line| &text[line]) {
            let Some(start) = files::secret_from(line) else {
                continue;
            };
            // A heading or a remark could be anywhere else too.
            if start == 0 && (line.starts_with(['#', '[', '-', ';']) || line.len() < MIN_WORD) {
                continue;
            }
            self.lines.insert((line.to_owned(), start));
            let (name, value) = (line[..start].to_uppercase(), unquoted(&line[start..]));
            let is_secret = match start {
                0 => value.len() >= MIN_RANDOM && !value.contains(' '),
                _ => convene_process::is_secret(&name, value) && !is_plain_address(value),
            };
            let values = is_secret
                .then_some(value)
                .into_iter()
                .chain(password_in(value));
            self.values
                .extend(values.filter(|it| is_distinct(it)).map(str::to_owned));
        }
    }

    pub fn values_in(&self, text: &str) -> Vec<Range<usize>> {
        let is_letter = |c: char| c.is_ascii_alphanumeric();
        let stands_alone = |it: &Range<usize>| {
            it.len() >= MIN_WORD
                || !(text[..it.start].ends_with(is_letter) || text[it.end..].starts_with(is_letter))
        };
        let found = self
            .values
            .iter()
            .flat_map(|value| occurrences(text, value));
        found.filter(stands_alone).collect()
    }

    /// `grep`, `cat -n` and `diff` put something before a line.
    pub fn lines_in(&self, output: &str) -> Vec<Range<usize>> {
        let is_line = |it: &Range<usize>| {
            let after = output[it.end..].trim_start_matches([' ', '\t', '\r']);
            after.is_empty() || after.starts_with('\n')
        };
        let found = self.lines.iter().flat_map(|(line, start)| {
            let lines = occurrences(output, line).filter(is_line);
            lines.map(move |it| it.start + start..it.end)
        });
        found.collect()
    }
}

pub(super) fn occurrences(text: &str, needle: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(needle).map(|(at, it)| at..at + it.len())
}

/// A value without its quotes, and without a comment after it.
fn unquoted(value: &str) -> &str {
    let quoted = ['"', '\'']
        .into_iter()
        .find_map(|quote| value.strip_prefix(quote)?.split(quote).next());
    quoted.unwrap_or_else(|| {
        let value = value.split_once(" #").map_or(value, |it| it.0);
        value.trim_end_matches([' ', '\t', ',', ';'])
    })
}

fn is_distinct(value: &str) -> bool {
    let is_word = value.bytes().all(|it| it.is_ascii_lowercase())
        || value.bytes().all(|it| it.is_ascii_digit());
    value.len() >= if is_word { MIN_WORD } else { MIN_VALUE }
}

/// Such as that of `AUTH_URL=http://localhost:3000/api/auth`.
fn is_plain_address(value: &str) -> bool {
    value.split_once("://").is_some_and(|(_, rest)| {
        let path = rest.split_once('/').map_or("", |it| it.1);
        !rest.contains(['@', '?']) && path.len() < MIN_RANDOM
    })
}

fn password_in(address: &str) -> Option<&str> {
    let (user, _) = address.split_once("://")?.1.rsplit_once('@')?;
    Some(user.split_once(':')?.1)
}
