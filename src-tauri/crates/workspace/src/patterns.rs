//! Patterns of a repository, as they read from a project that is a folder within it.

use globset::Glob;

/// A pattern as ignore files have them, from the folder `inside`. `None` if it matches nothing in there.
pub(crate) fn from_folder(pattern: &str, inside: &str) -> Option<String> {
    if inside.is_empty() || !pattern.trim_end_matches('/').contains('/') {
        return Some(pattern.to_owned());
    }
    let mut rest = pattern.trim_start_matches('/');
    for name in inside.split('/') {
        let (first, later) = rest.split_once('/').unwrap_or((rest, ""));
        if first == "**" || rest.is_empty() {
            break;
        } else if !Glob::new(first).ok()?.compile_matcher().is_match(name) {
            return None;
        }
        rest = later;
    }
    Some(format!("/{}", if rest.is_empty() { "**" } else { rest }))
}

/// The same for each line of an ignore or attributes file.
pub(crate) fn file_from_folder(text: &str, inside: &str) -> String {
    let line = |line: &str| {
        let (mark, line) = line.split_at(line.starts_with('!').into());
        let (pattern, rest) = line.split_at(line.find([' ', '\t']).unwrap_or(line.len()));
        Some(format!("{mark}{}{rest}\n", from_folder(pattern, inside)?))
    };
    let lines = text.lines().filter(|it| !it.starts_with('#'));
    lines.filter_map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_keeps_what_it_matches_within_the_folder() {
        for (pattern, expected) in [
            ("*.png", Some("*.png")),
            ("dist/", Some("dist/")),
            ("/packages/*/dist/", Some("/dist/")),
            ("packages/**/*.ts", Some("/**/*.ts")),
            ("packages/web", Some("/**")),
            ("packages/api/**", None),
            ("/README.md", None),
        ] {
            assert_eq!(
                from_folder(pattern, "packages/web").as_deref(),
                expected,
                "{pattern}"
            );
        }
    }
}
