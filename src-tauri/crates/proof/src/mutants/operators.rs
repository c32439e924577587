//! Mutants of conditions and operators.

use super::{
    code::{self, callee},
    idea::{Idea, Kind},
};
use crate::syntax::{Language, Node, among};

pub fn ideas<'a>(node: Node<'a>, ideas: &mut Vec<Idea<'a>>) {
    ideas.extend(condition(node));
    ideas.extend(match node.kind() {
        "binary_operator"
        | "boolean_operator"
        | "comparison_operator"
        | "binary_expression"
        | "augmented_assignment"
        | "augmented_assignment_expression"
        | "compound_assignment_expr"
        | "assignment_statement"
        | "assignment_expression" => binary(node),
        "not_operator" | "unary_operator" | "unary_expression" => unary(node),
        "let_condition" => failed_match(node),
        "match_pattern" => skipped_arm(node),
        _ if !node.is_named() => symbol(node),
        _ => None,
    });
}

pub fn negated(node: Node) -> String {
    let not = if node.language() == Language::Python {
        "not "
    } else {
        "!"
    };
    format!("{not}({})", node.text())
}

/// The `if`, loop, guard or choice that `node` is the condition of.
pub fn decides(node: Node) -> Option<Node> {
    let parent = node
        .parent()
        .filter(|_| node.is_named() && !node.is_comment())?;
    // In these languages the brackets around a condition belong to its statement.
    let is_bracket = |node: Node| {
        node.kind() == "parenthesized_expression"
            && node.place() == "condition"
            && node.parent_kind() != "ternary_expression"
            && (node.language().is_script() || node.language() == Language::Java)
    };
    if is_bracket(parent) {
        return parent
            .parent()
            .filter(|owner| owner.kind() != "switch_expression");
    }
    let is_condition = match parent.kind() {
        "conditional_expression" => node.previous().is_some_and(|word| word.kind() == "if"),
        "if_clause" | "let_chain" => true,
        _ => node.place() == "condition" && !is_bracket(node),
    };
    let binds = matches!(
        node.kind(),
        "let_condition" | "let_chain" | "expression_statement" | "empty_statement"
    );
    (is_condition && !binds).then_some(parent)
}

/// Whether all that a condition does is to raise an error.
pub fn guards(owner: Node) -> bool {
    owner.field("consequence").is_some_and(code::only_throws)
}

fn condition(node: Node) -> Option<Idea> {
    let owner = decides(node)?;
    let language = node.language();
    if node.text().starts_with("__name__")
        || node.text().starts_with("require.main")
        || among(node.text(), "true True 1")
    {
        return None;
    }
    let looping = ["while", "for", "do"]
        .iter()
        .any(|word| owner.kind().starts_with(word));
    let logs = |block: Node| {
        let mut inner = block.descendants().take(4);
        block.parts().count() == 1 && inner.any(code::is_aside)
    };
    let worth =
        if owner.field("alternative").is_none() && owner.field("consequence").is_some_and(logs) {
            8
        } else if narrows(node) {
            35
        } else {
            90
        };
    // The opposite of a guard would throw on all good input, and that of a loop might never end.
    let text = match language {
        _ if !looping && !guards(owner) => negated(node),
        Language::Python => format!("({}) and False", node.text()),
        _ => format!("({}) && false", node.text()),
    };
    Some(Idea::new(Kind::Condition, worth, node, text))
}

/// Whether the compiler learns a type from this condition, so that its opposite may not build.
fn narrows(node: Node) -> bool {
    match node.language() {
        Language::TypeScript | Language::Tsx => {
            matches!(
                node.field("argument").unwrap_or(node).kind(),
                "identifier" | "member_expression"
            ) || node.descendants().any(|part| {
                matches!(
                    part.kind(),
                    "typeof" | "instanceof" | "null" | "undefined" | "in"
                )
            })
        }
        Language::Java => node
            .descendants()
            .any(|part| part.kind() == "instanceof_expression" && part.field("name").is_some()),
        _ => false,
    }
}

fn opposite(operator: &str) -> Option<&'static str> {
    const PAIRS: [(&str, &str); 6] = [
        ("==", "!="),
        ("===", "!=="),
        ("<", ">="),
        (">", "<="),
        ("is", "is not"),
        ("in", "not in"),
    ];
    PAIRS.iter().find_map(|&(left, right)| {
        (operator == left)
            .then_some(right)
            .or((operator == right).then_some(left))
    })
}

fn binary(node: Node) -> Option<Idea> {
    let sign = node.field("operator").or(node.field("operators"))?;
    let language = node.language();
    let swap = |worth, text: &str| {
        let worth = if narrows(node) { worth / 2 } else { worth };
        Some(Idea::new(Kind::Operator, worth, node, text).at(sign.range()))
    };
    let operator = sign.kind();
    if language.is_script() && among(operator, "in instanceof") {
        return decides(node)
            .is_none()
            .then(|| Idea::new(Kind::Operator, 60, node, negated(node)));
    }
    if let Some(opposite) = opposite(operator) {
        if node.text().starts_with("__name__") || node.text().starts_with("require.main") {
            return None;
        }
        // A whole condition is negated already, so this one moves its boundary.
        if decides(node).is_some() {
            let moved = match operator {
                "<" => "<=",
                "<=" => "<",
                ">" => ">=",
                ">=" => ">",
                _ => return None,
            };
            return swap(45, moved);
        }
        let owner = code::surroundings(node).find_map(decides);
        return swap(if owner.is_some_and(guards) { 40 } else { 80 }, opposite);
    }
    let (base, assigns) = operator
        .strip_suffix('=')
        .map_or((operator, ""), |base| (base, "="));
    let is_sequence = || node.descendants().take(60).any(is_sequence);
    let (worth, other) = match base {
        "and" => (65, "or"),
        "or" => (65, "and"),
        "&&" => (65, "||"),
        "||" | "??" => (65, "&&"),
        "+" if is_sequence()
            || language == Language::Rust && node.field_text("right").starts_with('&') =>
        {
            let (left, right) = (node.field("left")?, node.field("right")?);
            let text = format!("({}) + ({})", right.text(), left.text());
            return (assigns.is_empty() && language != Language::Rust)
                .then(|| Idea::new(Kind::Operator, 55, node, text));
        }
        "%" | "*" | "/" if is_sequence() => return None,
        "+" | "-" | "*" | "/"
            if among(
                node.field_text("right"),
                if among(base, "+ -") { "0" } else { "1" },
            ) =>
        {
            return None;
        }
        "+" => (75, "-"),
        "-" => (75, "+"),
        "*" if language == Language::Python => (75, "+"),
        "*" => (75, "/"),
        "/" | "//" | "**" => (75, "*"),
        "%" if language == Language::Python => (70, "//"),
        "%" => (70, "/"),
        "<<" => (70, ">>"),
        ">>" | ">>>" => (70, "<<"),
        "&" => (70, "|"),
        "|" | "^" => (70, "&"),
        _ => return None,
    };
    let steps_loop = !assigns.is_empty() && in_open_loop(node);
    swap(
        if steps_loop { 30 } else { worth },
        &format!("{other}{assigns}"),
    )
}

/// Whether it is in a loop that ends only because of what its body does.
pub fn in_open_loop(node: Node) -> bool {
    let mut outer = node.lineage().take_while(|outer| !outer.is_function());
    outer.any(|outer| {
        matches!(
            outer.kind(),
            "while_statement"
                | "while_expression"
                | "loop_expression"
                | "do_statement"
                | "for_clause"
        ) || matches!(outer.place(), "increment" | "update")
    })
}

/// A sign that the sum it is in joins text or lists.
fn is_sequence(node: Node) -> bool {
    let operand = matches!(
        node.parent_kind(),
        "binary_operator" | "binary_expression" | "parenthesized_expression" | "expression_list"
    ) || node.place() == "right";
    operand
        && (node.is_string()
            || matches!(
                node.kind(),
                "list" | "tuple" | "list_comprehension" | "concatenated_string"
            )
            || node.kind() == "subscript"
                && node
                    .field("subscript")
                    .is_some_and(|index| index.kind() == "slice")
            || among(
                callee(node),
                "str repr list tuple join format String toString slice substring replace repeat to_string",
            ))
}

fn unary(node: Node) -> Option<Idea> {
    let operand = node.parts().next()?;
    let worth = match node.children().next()?.kind() {
        "!" | "not" if decides(node).is_none() && !narrows(node) => 70,
        "-" | "~" if operand.text() != "0" => 60,
        _ => return None,
    };
    Some(Idea::new(Kind::Operator, worth, node, operand.text()))
}

/// An operator that is a token by itself, as it also is among the arguments of a Rust macro.
fn symbol(node: Node) -> Option<Idea> {
    let parent = node.parent()?;
    let spaced = || {
        let text = node.syntax.text.as_bytes();
        text.get(node.range().end) == Some(&b' ')
            && text.get(node.range().start.wrapping_sub(1)) == Some(&b' ')
            && node.previous().is_some_and(Node::is_named)
    };
    let (worth, text) = match (parent.kind(), node.kind()) {
        (_, "++") => (if in_open_loop(node) { 25 } else { 70 }, "--"),
        (_, "--") => (if in_open_loop(node) { 25 } else { 70 }, "++"),
        ("range_expression" | "range_pattern", "..=") => (55, ".."),
        ("range_expression", "..")
            if node.next().is_some() && parent.parent_kind() == "for_expression" =>
        {
            (45, "..=")
        }
        ("token_tree" | "token_repetition", sign) if spaced() => match sign {
            "&&" => (55, "||"),
            "||" => (55, "&&"),
            "+" => (55, "-"),
            "-" => (55, "+"),
            "*" => (55, "/"),
            "/" => (55, "*"),
            _ => (60, opposite(sign).filter(|_| sign != "in")?),
        },
        _ => return None,
    };
    let asserted = code::surroundings(node).any(|outer| callee(outer).starts_with("assert"));
    (!asserted).then(|| Idea::new(Kind::Operator, worth, node, text))
}

/// `if let` that never matches.
fn failed_match(node: Node) -> Option<Idea> {
    let value = node.field("value")?;
    let borrowed = if code::is_call(value) { 80 } else { 45 };
    let text = match node.field_text("pattern").split('(').next()? {
        "Some" if value.kind() == "reference_expression" && !value.text().starts_with("&mut") => {
            format!("({}).as_ref().filter(|_| false)", value.field_text("value"))
        }
        "Some" if value.kind() != "reference_expression" => {
            format!("({}).filter(|_| false)", value.text())
        }
        _ => {
            // Any other pattern is turned off by a match of its own, which moves nothing.
            let owner = node
                .parent()
                .filter(|owner| owner.kind() == "if_expression")?;
            let otherwise = owner
                .field("alternative")
                .and_then(|clause| clause.parts().next());
            let text = format!(
                "match {} {{ {} if false => {}, _ => {} }}",
                value.text(),
                node.field_text("pattern"),
                owner.field_text("consequence"),
                otherwise.map_or("{}", Node::text),
            );
            let fits = owner.parent_kind() != "else_clause" && owner.range().len() < 2000;
            return fits.then(|| Idea::new(Kind::Condition, 70, node, text).at(owner.range()));
        }
    };
    Some(Idea::new(Kind::Condition, borrowed, node, text).at(value.range()))
}

/// An arm that leaves its values to the one that takes all others.
fn skipped_arm(pattern: Node) -> Option<Idea> {
    let arm = pattern.parent()?;
    let rest = std::iter::successors(arm.next(), |arm| arm.next()).take(200);
    let last = rest.filter(|arm| arm.kind() == "match_arm").last()?;
    let takes_all = last
        .field_text("pattern")
        .chars()
        .all(|c| c == '_' || c.is_ascii_lowercase());
    let throws = last.field("value").is_some_and(code::only_throws);
    (takes_all && !throws && pattern.field("condition").is_none()).then(|| {
        Idea::new(
            Kind::Condition,
            80,
            pattern,
            format!("{} if false", pattern.text()),
        )
    })
}
