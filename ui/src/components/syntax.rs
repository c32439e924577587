//! Light colouring of code, a line at a time: a diff seldom shows where a construct began.

use leptos::prelude::*;

/// Longer lines are minified or data, and not worth thousands of elements.
const LONGEST_LINE: usize = 500;

const KEYWORDS: &str = "and as async await break case catch class const continue def default defer \
    do elif else enum except export extends false False fi finally fn for from func function if \
    impl import in interface let loop match mod mut new nil None not null of or package private \
    pub public raise return self static struct switch then this throw trait true True try type \
    typeof undefined use var void where while with yield";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Syntax {
    comment: &'static str,
    quotes: &'static str,
}

impl Syntax {
    /// The syntax for a file's path, or for a fenced block's language.
    pub fn of(name: &str) -> Option<Self> {
        let kind = name.rsplit(['.', '/']).next()?.to_ascii_lowercase();
        let (comment, quotes) = match kind.as_str() {
            // An apostrophe there is mostly a lifetime.
            "rs" | "rust" => ("//", "\""),
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "tsx" | "javascript" | "typescript" | "json"
            | "go" | "c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "java" | "kt" | "swift" | "php"
            | "dart" | "scala" | "zig" => ("//", "\"'`"),
            "py" | "python" | "rb" | "ruby" | "sh" | "bash" | "zsh" | "shell" | "toml" | "yaml"
            | "yml" | "makefile" | "dockerfile" => ("#", "\"'"),
            "sql" | "lua" => ("--", "\"'"),
            "css" | "scss" => ("/*", "\"'"),
            _ => return None,
        };
        Some(Self { comment, quotes })
    }

    pub fn colour(syntax: Option<Self>, line: &str) -> AnyView {
        let Some(syntax) = syntax.filter(|_| line.len() <= LONGEST_LINE) else {
            return line.to_owned().into_any();
        };
        let token = |(class, text): (Option<&'static str>, String)| match class {
            Some(class) => view! { <span class=class>{text}</span> }.into_any(),
            None => text.into_any(),
        };
        syntax
            .tokens(line)
            .into_iter()
            .map(token)
            .collect_view()
            .into_any()
    }

    /// The same, with these byte ranges marked.
    pub fn colour_and_mark(syntax: Option<Self>, line: &str, marked: &[(u32, u32)]) -> AnyView {
        if marked.is_empty() {
            return Self::colour(syntax, line);
        }
        let tokens = syntax
            .filter(|_| line.len() <= LONGEST_LINE)
            .map_or_else(|| vec![(None, line.to_owned())], |it| it.tokens(line));
        let (mut pieces, mut at) = (Vec::<(_, bool, String)>::new(), 0);
        for (class, c) in tokens
            .iter()
            .flat_map(|(class, text)| text.chars().map(move |c| (*class, c)))
        {
            let is_marked = marked
                .iter()
                .any(|(start, end)| (*start..*end).contains(&at));
            match pieces.last_mut() {
                Some(last) if (last.0, last.1) == (class, is_marked) => last.2.push(c),
                _ => pieces.push((class, is_marked, c.into())),
            }
            at += c.len_utf8() as u32;
        }
        let piece = |(class, is_marked, text)| view! { <span class=class class:word=is_marked>{text}</span> };
        pieces.into_iter().map(piece).collect_view().into_any()
    }

    fn tokens(self, line: &str) -> Vec<(Option<&'static str>, String)> {
        let start = line.trim_start();
        let in_block = ["/*", "* ", "*/"]
            .iter()
            .any(|mark| start.starts_with(mark));
        if self.comment == "//" && in_block {
            return vec![(Some("comment"), line.to_owned())];
        }
        let mut tokens: Vec<(_, String)> = Vec::new();
        let mut rest = line;
        while let Some((class, length)) = self.first_token(rest) {
            let (text, after) = rest.split_at(length);
            match tokens.last_mut() {
                Some(last) if last.0 == class => last.1.push_str(text),
                _ => tokens.push((class, text.to_owned())),
            }
            rest = after;
        }
        tokens
    }

    /// The class of the first token, and its length in bytes.
    fn first_token(self, text: &str) -> Option<(Option<&'static str>, usize)> {
        let first = text.chars().next()?;
        if text.starts_with(self.comment) {
            return Some((Some("comment"), text.len()));
        }
        if self.quotes.contains(first)
            && let Some(length) = quoted_length(text, first)
        {
            return Some((Some("string"), length));
        }
        let end = text.find(|c: char| !c.is_alphanumeric() && c != '_');
        let (word, after) = text.split_at(end.unwrap_or(text.len()));
        let class = match word {
            "" => return Some((None, first.len_utf8())),
            _ if first.is_ascii_digit() => Some("number"),
            _ if KEYWORDS.split(' ').any(|keyword| keyword == word) => Some("keyword"),
            _ if after.starts_with('(') => Some("call"),
            _ => None,
        };
        Some((class, word.len()))
    }
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut chars = text.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        if c == quote {
            return Some(at + 1);
        }
        if c == '\\' {
            chars.next();
        }
    }
    None
}
