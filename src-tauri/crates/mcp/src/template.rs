//! `${NAME}` and `${NAME:-default}` in a server's settings.

use convene_protocol::Transport;

/// Stands for the server's own key.
pub const KEY: &str = "${KEY}";
pub const KEY_NAME: &str = "KEY";

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    Variable {
        name: &'a str,
        default: Option<&'a str>,
    },
}

/// What is not a whole, well-formed reference is text.
pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut read) = (Vec::new(), 0);
    for (at, _) in text.match_indices("${") {
        let Some((inside, _)) = text[at + 2..].split_once('}').filter(|_| at >= read) else {
            continue;
        };
        let (name, default) = match inside.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (inside, None),
        };
        // VS Code's spelling.
        let name = name.strip_prefix("env:").unwrap_or(name);
        if !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            pieces.extend([
                Piece::Text(&text[read..at]),
                Piece::Variable { name, default },
            ]);
            read = at + inside.len() + 3;
        }
    }
    pieces.push(Piece::Text(&text[read..]));
    pieces
}

pub fn has_variable(text: &str) -> bool {
    pieces(text).len() > 1
}

/// What `lookup` gives is not read for references. The error is the name that has no value.
pub fn expand(
    text: &str,
    mut lookup: impl FnMut(&str) -> Option<String>,
) -> Result<String, String> {
    let value = |piece| match piece {
        Piece::Text(text) => Ok(text.to_owned()),
        Piece::Variable { name, default } => lookup(name)
            .filter(|value| !value.is_empty() || default.is_none())
            .or(default.map(str::to_owned))
            .ok_or_else(|| name.to_owned()),
    };
    pieces(text).into_iter().map(value).collect()
}

/// All that may hold references.
pub fn values(transport: &mut Transport) -> Vec<&mut String> {
    match transport {
        Transport::Stdio {
            command,
            variables,
            folder,
            ..
        } => command
            .iter_mut()
            .chain(variables.values_mut())
            .chain(folder)
            .collect(),
        Transport::Http { url, headers } => [url].into_iter().chain(headers.values_mut()).collect(),
    }
}

pub fn uses_key(transport: &Transport) -> bool {
    let is_key = |piece: &Piece| matches!(piece, Piece::Variable { name: KEY_NAME, .. });
    let mut transport = transport.clone();
    let values = values(&mut transport);
    values.iter().any(|value| pieces(value).iter().any(is_key))
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn references_expand_once_and_the_rest_is_text() {
        let lookup = |name: &str| match name {
            "A" => Some("${B}".to_owned()),
            "EMPTY" => Some(String::new()),
            _ => None,
        };
        for (text, expanded) in [
            ("x${A}y${env:A}", Ok("x${B}y${B}")),
            ("${B:-http://h:1}/值", Ok("http://h:1/值")),
            ("${EMPTY}|${EMPTY:-d}|${B:-}", Ok("|d|")),
            ("$A ${} ${a b} ${A", Ok("$A ${} ${a b} ${A")),
            ("${B:-${A}", Ok("${A")),
            ("${A}${B}", Err("B")),
        ] {
            let expanded = expanded.map(str::to_owned).map_err(str::to_owned);
            assert_eq!(expand(text, lookup), expanded, "{text}");
        }
    }
}
