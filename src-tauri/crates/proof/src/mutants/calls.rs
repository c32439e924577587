//! Mutants of calls and of what they are given.

use super::{
    code,
    idea::{Idea, Kind, counterpart},
    operators::{decides, negated},
};
use crate::syntax::{Language, Node, among};

fn pairs(language: Language) -> &'static str {
    match language {
        Language::Python => {
            "min=max any=all startswith=endswith lower=upper lstrip=rstrip strip>lstrip find=rfind \
            split=rsplit partition=rpartition ljust=rjust floor=ceil removeprefix=removesuffix sorted>list \
            reversed>iter union=intersection fullmatch>match"
        }
        Language::Rust => {
            "min=max any=all starts_with=ends_with is_some=is_none is_ok=is_err first=last \
            trim_start=trim_end trim>trim_start to_lowercase=to_uppercase to_ascii_lowercase=to_ascii_uppercase \
            strip_prefix=strip_suffix trim_start_matches=trim_end_matches floor=ceil round>floor \
            checked_add=checked_sub saturating_add=saturating_sub wrapping_add=wrapping_sub \
            overflowing_add=overflowing_sub checked_mul=checked_div saturating_mul>saturating_add \
            wrapping_mul>wrapping_add push_back=push_front pop_back=pop_front take_while=skip_while \
            min_by_key=max_by_key min_by=max_by split_once=rsplit_once rfind>find to_le_bytes=to_be_bytes \
            from_le_bytes=from_be_bytes leading_zeros=trailing_zeros rotate_left=rotate_right sum=product"
        }
        Language::Go => {
            "min=max Min=Max HasPrefix=HasSuffix ToLower=ToUpper TrimPrefix=TrimSuffix \
            TrimLeft=TrimRight Index=LastIndex Floor=Ceil Before=After"
        }
        Language::Java => {
            "min=max startsWith=endsWith toLowerCase=toUpperCase indexOf=lastIndexOf floor=ceil \
            anyMatch=noneMatch allMatch>noneMatch isBefore=isAfter trim>stripLeading strip>stripLeading"
        }
        _ => {
            "min=max some=every startsWith=endsWith toLowerCase=toUpperCase trimStart=trimEnd trim>trimStart \
            indexOf=lastIndexOf floor=ceil round>floor padStart=padEnd push=unshift pop=shift find=findLast \
            keys=values replaceAll>replace"
        }
    }
}

/// Methods that give back a changed value of the type that they are called on.
const REFINERS: &str = "strip lstrip rstrip lower upper casefold title replace replaceAll trim trimStart trimEnd \
    toLowerCase toUpperCase normalize slice substring filter concat sort reverse copy expanduser resolve \
    trim_start trim_end trim_matches trim_start_matches trim_end_matches abs rev skip take clamp pow \
    saturating_add saturating_sub saturating_mul wrapping_add wrapping_sub min max or or_else";
const PREDICATES: &str = "contains contains_key includes has test equals isinstance hasattr callable matches \
    eq ne eq_ignore_ascii_case Contains isArray isEmpty";

pub fn ideas<'a>(node: Node<'a>, ideas: &mut Vec<Idea<'a>>) {
    let language = node.language();
    match node.kind() {
        "optional_chain"
            if language == Language::JavaScript && node.parent_kind() == "member_expression" =>
        {
            ideas.push(Idea::new(Kind::Operator, 35, node, "."));
        }
        "decorator"
            if language == Language::Python
                && !among(node.text(), "@staticmethod @classmethod @property") =>
        {
            ideas.push(Idea::new(Kind::Removal, 35, node, "@(lambda same: same)"));
        }
        _ if node.parent_kind() == "except_clause" && node.place() == "value" => {
            let caught = if node.kind() == "as_pattern" {
                node.parts().next()
            } else {
                Some(node)
            };
            ideas.extend(caught.map(|caught| Idea::new(Kind::Condition, 75, caught, "()")));
        }
        _ => {}
    }
    let Some((name, receiver)) = code::target(node) else {
        return;
    };
    let call = |worth, text: String| Idea::new(Kind::Call, worth, node, text);
    let arguments: Vec<_> = node
        .field("arguments")
        .filter(|list| list.kind() != "generator_expression")
        .into_iter()
        .flat_map(Node::parts)
        .take(4)
        .collect();
    let plain = |argument: &Node| {
        !argument.kind().contains("splat")
            && !among(argument.kind(), "keyword_argument spread_element")
            && !argument.is_function()
    };
    let is_used = node.parent_kind() != "expression_statement";
    let called = name.text();
    let predicate =
        among(called, PREDICATES) || called.starts_with("is_") || called.starts_with("has_");
    let is_negated = among(node.parent_kind(), "not_operator unary_expression");
    if predicate && is_used && !is_negated && decides(node).is_none() {
        // Rust warns of brackets that are not needed.
        let bare = language == Language::Rust && node.parent_kind() != "field_expression";
        let text = if bare {
            negated(node)
        } else {
            format!("({})", negated(node))
        };
        ideas.push(call(70, text));
    }
    if let Some(receiver) = receiver.filter(|receiver| {
        let is_module = among(receiver.text(), "Math re os.path path copy self this")
            || receiver.next().is_some_and(|sign| sign.kind() == "::");
        let reduces = among(called, "min max") && arguments.is_empty();
        is_used
            && !is_module
            && !reduces
            && among(called, REFINERS)
            && !(language == Language::Rust && called == "replace")
    }) {
        let worth = if language == Language::Rust && !arguments.is_empty() {
            58
        } else {
            68
        };
        let start = name
            .previous()
            .map_or(receiver.range().end, |dot| dot.range().start);
        ideas.push(call(worth, String::new()).at(start..node.range().end));
    } else if let Some(first) = arguments
        .first()
        .filter(|first| language.is_dynamic() && is_used && plain(first))
    {
        // These give an equal value often enough, or one that only their own type can stand for.
        let is_class = called.starts_with(char::is_uppercase);
        if !is_class
            && !predicate
            && !among(
                called,
                "len range cast type super enumerate zip getattr require open iter compile",
            )
        {
            let worth = if arguments.len() == 1 && receiver.is_none() {
                50
            } else {
                36
            };
            ideas.push(call(worth, format!("({})", first.text())));
        }
    }
    if language == Language::Rust && called == "Some" && node.kind() == "call_expression" {
        ideas.push(call(62, format!("{}.filter(|_| false)", node.text())));
    }
    if let [first, second, ..] = arguments[..]
        && plain(&first)
        && plain(&second)
        && first.text() != second.text()
        && !among(
            called,
            "min max Min Max isinstance getattr hasattr setattr cast",
        )
    {
        let between = &node.syntax.text[first.range().end..second.range().start];
        let text = format!("{}{between}{}", second.text(), first.text());
        let worth = if language.is_dynamic() { 34 } else { 22 };
        ideas.push(call(worth, text).at(first.range().start..second.range().end));
    }
    if let Some(other) = counterpart(called, pairs(language)) {
        // A bare name may be one that was imported alone.
        if receiver.is_some()
            || among(called, "min max any all sorted reversed")
                && matches!(language, Language::Python | Language::Go)
        {
            ideas.push(Idea::new(Kind::Call, 72, node, other).at(name.range()));
        }
    }
}
