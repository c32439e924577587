//! Mutants of the values that are written out.

use super::{
    code::{self, callee},
    idea::{Idea, Kind},
    operators::decides,
};
use crate::syntax::{Language, Node, among};

pub fn ideas<'a>(node: Node<'a>, ideas: &mut Vec<Idea<'a>>) {
    ideas.extend(element(node));
    let text = node.text();
    let found = match node.kind() {
        "true" | "false" | "boolean_literal" if node.is_named() && decides(node).is_none() => {
            super::idea::counterpart(text, "true=false True=False")
                .map(|other| (70, other.to_owned()))
        }
        "integer"
        | "float"
        | "number"
        | "integer_literal"
        | "float_literal"
        | "int_literal"
        | "decimal_integer_literal"
        | "hex_integer_literal"
        | "decimal_floating_point_literal"
            if node.is_named() =>
        {
            number(node)
        }
        "char_literal" | "rune_literal" | "character_literal" => {
            let prefix = if text.starts_with('b') { "b" } else { "" };
            Some((
                60,
                format!("{prefix}'{}'", if text.contains('X') { 'Y' } else { 'X' }),
            ))
        }
        "regex" => Some((
            75,
            format!(
                "/(?!)(?:{})/{}",
                node.field_text("pattern"),
                node.field_text("flags")
            ),
        )),
        "none" | "null"
            if node.language().is_dynamic()
                && node.parent_kind() != "comparison_operator"
                && node.parent_kind() != "binary_expression" =>
        {
            Some((40, "1".to_owned()))
        }
        "jsx_text" if !text.trim().is_empty() => Some((55, "XX".to_owned())),
        _ if node.is_string() => string(node),
        _ => None,
    };
    let Some((worth, text)) = found else { return };
    // These must be what they are for the code to build.
    let fixed = code::surroundings(node).any(|outer| {
        outer.kind().ends_with("_type")
            || outer.place() == "length"
            || among(
                callee(outer),
                "cfg env include include_str include_bytes require import compile_error",
            )
    });
    if !fixed {
        ideas.push(Idea::new(Kind::Literal, worth, node, text));
    }
}

fn number(node: Node) -> Option<(i32, String)> {
    let text = node.text();
    let is_field = node.place() == "field" || node.previous().is_some_and(|dot| dot.kind() == ".");
    if is_field || decides(node).is_some() {
        return None;
    }
    let (prefix, radix) = match text.get(..2) {
        Some(prefix @ ("0x" | "0X")) => (prefix, 16),
        Some(prefix @ ("0o" | "0O")) => (prefix, 8),
        Some(prefix @ ("0b" | "0B")) => (prefix, 2),
        _ => ("", 10),
    };
    let rest = &text[prefix.len()..];
    let (digits, suffix) = rest.split_at(
        rest.find(|c: char| !c.is_digit(radix) && c != '_')
            .unwrap_or(rest.len()),
    );
    let value = if digits.is_empty() {
        0
    } else {
        u128::from_str_radix(&digits.replace('_', ""), radix).ok()?
    };
    let divides = node
        .previous()
        .is_some_and(|sign| among(sign.kind(), "/ % //"));
    // The largest value of a type has no next one.
    let other = match value.checked_add(1) {
        Some(2) if !divides && suffix.is_empty() => 0,
        Some(next) if next < 128 || !next.is_power_of_two() => next,
        _ => value - 1,
    };
    let digits = match radix {
        16 => format!("{other:x}"),
        8 => format!("{other:o}"),
        2 => format!("{other:b}"),
        _ => other.to_string(),
    };
    // A limit or a size that is one more is seldom told apart.
    Some((
        if value > 16 && radix == 10 { 50 } else { 58 },
        format!("{prefix}{digits}{suffix}"),
    ))
}

fn string(node: Node) -> Option<(i32, String)> {
    let range = node.string_content()?;
    let text = node.syntax.text;
    let open = &text[node.range().start..range.start];
    let content = &text[range.clone()];
    let close = &text[range.end..node.range().end];
    let language = node.language();
    let is_pattern = code::surroundings(node)
        .take(4)
        .filter_map(code::target)
        .any(|(name, receiver)| {
            name.text() == "RegExp"
                || receiver
                    .is_some_and(|receiver| among(receiver.text(), "re regex Regex regexp Pattern"))
        })
        && node.previous().is_some_and(|before| before.kind() == "(");
    let holds_values = node.is_interpolated() || content.contains(['{', '%']);
    let changed = if content.starts_with("(?") || is_pattern && !content.contains('|') {
        format!("{content}XX")
    } else if holds_values || is_pattern || content.contains(['(', '\n']) {
        let lead = if language == Language::Java && open.len() == 3 {
            "\n"
        } else {
            ""
        };
        format!("{lead}XX{content}XX")
    } else {
        if content == "XX" { "YY" } else { "XX" }.to_owned()
    };
    // A key, a mode or an encoding that does not exist only throws.
    let is_name = node.place() == "subscript"
        && node.parent().is_some_and(|access| access.place() != "left")
        || among(
            &content.to_ascii_lowercase(),
            "utf-8 utf8 ascii latin-1 latin1 rb wb",
        )
        || node
            .parent()
            .and_then(Node::parent)
            .is_some_and(|call| among(callee(call), "getattr open"));
    let is_type = !language.is_dynamic()
        && node
            .parent()
            .is_some_and(|outer| outer.field_text("left").starts_with("typeof"));
    let worth = match () {
        () if is_name || is_type || content == "__main__" => return None,

        () if code::is_message(node) => 20,
        () if is_pattern => 75,
        () => 57,
    };
    Some((worth, format!("{open}{changed}{close}")))
}

/// A list, a table or a call without one of its entries.
fn element(node: Node) -> Option<Idea> {
    let parent = node
        .parent()
        .filter(|parent| node.is_named() && parent.place() != "left")?;
    let worth = match (node.language(), parent.kind()) {
        (Language::Python, "argument_list")
            if matches!(node.kind(), "keyword_argument" | "dictionary_splat") =>
        {
            60
        }
        (Language::Python, "list" | "set" | "dictionary")
        | (Language::JavaScript, "array" | "object") => 52,
        (Language::Python, "tuple")
            if parent.parts().nth(2).is_some()
                || among(
                    parent.parent_kind(),
                    "comparison_operator argument_list except_clause as_pattern",
                ) =>
        {
            52
        }
        (Language::TypeScript | Language::Tsx, "array" | "object")
        | (Language::Java, "array_initializer") => 40,
        (Language::Rust, "array_expression") if parent.parent_kind() == "reference_expression" => {
            50
        }
        _ => return None,
    };
    let range = match (node.previous(), node.next()) {
        (_, Some(comma)) if comma.kind() == "," => node.range().start..comma.range().end,
        _ => node.range(),
    };
    Some(Idea::new(Kind::Removal, worth, node, "").at(range))
}
