//! A piece of code as the tokens that a formatter would leave alone.

use std::borrow::Cow;

use super::{Language, Node};

pub struct Token<'a> {
    pub node: Node<'a>,
    pub text: Cow<'a, str>,
}

impl<'a> Node<'a> {
    /// Its tokens, without what `skip` picks. A Python block is between braces whose node is the block.
    pub fn tokens(self, skip: &dyn Fn(Node<'a>) -> bool) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        self.collect(skip, &mut tokens);
        tokens
    }

    /// Its tokens with one space between them.
    pub fn spelling(self, skip: &dyn Fn(Node<'a>) -> bool) -> String {
        let texts: Vec<_> = self
            .tokens(skip)
            .into_iter()
            .map(|token| token.text)
            .collect();
        texts.join(" ")
    }

    fn collect(self, skip: &dyn Fn(Node<'a>) -> bool, tokens: &mut Vec<Token<'a>>) {
        if self.is_comment() || self.is_layout() || skip(self) {
            return;
        }
        let whole = self.span().len() == 1
            || matches!(self.kind(), "string_content" | "regex")
            || self.is_string() && !self.is_interpolated();
        if whole {
            let text = self.normal_text();
            if !text.is_empty() {
                tokens.push(Token { node: self, text });
            }
            return;
        }
        let indented = self.language() == Language::Python && self.kind() == "block";
        let brace = |text: &'static str| {
            indented.then(|| Token {
                node: self,
                text: text.into(),
            })
        };
        tokens.extend(brace("{"));
        for child in self.children() {
            child.collect(skip, tokens);
        }
        tokens.extend(brace("}"));
    }

    fn normal_text(self) -> Cow<'a, str> {
        let text = self.text();
        match self.kind() {
            "jsx_text" => text.split_whitespace().collect::<Vec<_>>().join(" ").into(),
            "string_start" | "string_end" => text.replace('\'', "\"").into(),
            "string" => match self.string_content() {
                Some(content) => {
                    let prefix = text.split(['"', '\'']).next().unwrap_or("");
                    let content = self.syntax.text[content].replace("\r\n", "\n");
                    let content = content.replace("\\'", "'").replace("\\\"", "\"");
                    format!("{prefix}\"{content}\"").into()
                }
                None => text.into(),
            },
            _ if text.trim().is_empty() && !self.is_named() => "".into(),
            _ if text.contains('\r') => text.replace("\r\n", "\n").into(),
            _ => text.into(),
        }
    }

    /// Punctuation that formatters add and take away.
    fn is_layout(self) -> bool {
        let Some(parent) = self.parent() else {
            return false;
        };
        match self.kind() {
            "line_continuation" => true,
            ";" => !matches!(self.language(), Language::Rust | Language::Java),
            "," => {
                let single = matches!(parent.kind(), "tuple" | "tuple_expression" | "subscript")
                    && parent.parts().nth(2).is_none()
                    && parent.children().filter(|node| node.kind() == ",").count() == 1;
                let next = std::iter::successors(self.next(), |node| node.next())
                    .find(|node| !node.is_comment());
                parent.kind() == "match_arm"
                    || !single
                        && next.is_none_or(|next| matches!(next.kind(), ")" | "]" | "}" | ">"))
            }
            "(" | ")" => match parent.kind() {
                "formal_parameters" => {
                    parent.parent_kind() == "arrow_function" && parent.parts().count() == 1
                }
                "parenthesized_expression" => {
                    let outer = parent.parent_kind();
                    !(outer.ends_with("_operator")
                        || outer.ends_with("_expression")
                        || matches!(
                            outer,
                            "attribute"
                                | "call"
                                | "subscript"
                                | "await"
                                | "field_access"
                                | "method_invocation"
                        ))
                }
                _ => false,
            },
            _ => false,
        }
    }
}
