//! Finds `@name` in a message, so that the window, the rules and evaluations agree on whom it addresses.

/// What begins a mention. Input methods type the full-width form.
pub const AT: [char; 2] = ['@', '＠'];

const EVERYONE: &str = "team";

pub struct Mention<T> {
    /// The offset of the name, after its mark.
    pub at: usize,
    /// `None` for `@team`.
    pub who: Option<T>,
}

/// The mentions of these names, in any letter case. Each name comes with whom it stands for.
pub fn mentions<T: Copy>(text: &str, names: &[(&str, T)]) -> impl Iterator<Item = Mention<T>> {
    let marks = text.match_indices(AT);
    let marks = marks.filter(|(at, _)| !text[..*at].ends_with(in_name));
    marks.filter_map(|(at, mark)| {
        let at = at + mark.len();
        let who = name_at_start(&text[at..], names).map(|(who, _)| who);
        (who.is_some() || past(EVERYONE, &text[at..]).is_some()).then_some(Mention { at, who })
    })
}

/// Whose name the text starts with, and the rest. The longest name wins, and then the earlier one.
pub fn name_at_start<'a, T: Copy>(text: &'a str, names: &[(&str, T)]) -> Option<(T, &'a str)> {
    let fitting = names
        .iter()
        .filter_map(|(name, who)| Some((*who, past(name, text)?)));
    fitting.min_by_key(|(_, rest)| rest.len())
}

fn past<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(name.len())?;
    // `@team.toml` names a file.
    let has_ending = rest
        .strip_prefix('.')
        .is_some_and(|it| it.starts_with(|c: char| c.is_ascii_lowercase() || c.is_ascii_digit()));
    (start.to_lowercase() == name.to_lowercase() && !rest.starts_with(in_name) && !has_ending)
        .then_some(rest)
}

/// Whether a character continues a name. Only ASCII does, because Chinese and Japanese put no space after one.
fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '/')
}
