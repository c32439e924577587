//! LaTeX's own marks for maths, which models often write and CommonMark takes for escaped brackets.

use std::borrow::Cow;

use pulldown_cmark::{Event, Parser, Tag};

/// Turns `\(x\)` into `$x$`, and `\[x\]` on lines of its own into `$$x$$`. Code stays as it is.
pub fn with_dollars(text: &str) -> Cow<'_, str> {
    if !text.contains("\\)") && !text.contains("\\]") {
        return text.into();
    }
    let code = Parser::new(text)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
    let (mut turned, mut at) = (String::with_capacity(text.len()), 0);
    for (_, range) in code {
        turned += &in_prose(&text[at..range.start]);
        turned += &text[range.clone()];
        at = range.end;
    }
    (turned + &in_prose(&text[at..])).into()
}

fn in_prose(text: &str) -> String {
    let is_alone = |before: &str, after: &str| {
        let ends = [before.rsplit('\n').next(), after.lines().next()];
        ends.into_iter().flatten().all(|it| it.trim().is_empty())
    };
    let blocks = replace(text, ["\\[", "\\]"], "$$", is_alone);
    replace(&blocks, ["\\(", "\\)"], "$", |_, _| true)
}

fn replace(
    text: &str,
    [open, close]: [&str; 2],
    mark: &str,
    fits: impl Fn(&str, &str) -> bool,
) -> String {
    let mut parts = text.split(open);
    let mut turned = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(close) {
            Some((math, after))
                if !turned.ends_with('\\') && !math.contains("\n\n") && fits(&turned, after) =>
            {
                turned.extend([mark, math.trim(), mark, after]);
            }
            _ => turned.extend([open, part]),
        }
    }
    turned
}
