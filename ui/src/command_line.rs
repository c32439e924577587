//! A program and its arguments, as one line of text.
//!
//! No shell reads the line. Quotes hold a word together and nothing else is special, so that a
//! Windows path or `${KEY}` is typed as it is.

pub fn split(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    let (mut word, mut quote) = (None::<String>, None);
    for c in line.chars() {
        match (quote, c) {
            (Some(open), _) if open == c => quote = None,
            (None, '"' | '\'') => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (None, _) if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

/// The line that [`split`] reads as exactly these words.
pub fn join(words: &[String]) -> String {
    let is_special = |c: char| c.is_whitespace() || matches!(c, '"' | '\'');
    let quoted = words.iter().map(|word| {
        if word.is_empty() || word.contains(is_special) {
            format!("'{}'", word.replace('\'', r#"'"'"'"#))
        } else {
            word.clone()
        }
    });
    quoted.collect::<Vec<_>>().join(" ")
}
