//! Claude's thinking is signed, and from Fable 5.1 on is bound to all that came before it.
//!
//! The rules are those of platform.claude.com/docs/en/build-with-claude/preserved-thinking, for a
//! new account. Cache marks may move, and thinking may be left out at the start but not in between.

use serde_json::Value;

use super::{digest, seal, unseal};
use crate::model::{
    Call, Model, Reply,
    format::{anthropic::blocks, items, text},
};

const BETA: &str = "thinking-binding-controls-2026-08-01";
const FIRST_TO_BIND: (u8, u8) = (5, 1);

pub fn has_beta(call: &Call) -> bool {
    let headers = call.headers.get_all("anthropic-beta").iter();
    let mut betas = headers.flat_map(|it| it.to_str().unwrap_or_default().split(','));
    betas.any(|beta| beta.trim() == BETA)
}

/// What came before a place in a request, as digests.
struct Prefix {
    system: String,
    tools: String,
    /// Without their thinking.
    messages: String,
    /// Of the latest valid thinking block's signature.
    thinking: Option<String>,
}

impl Prefix {
    fn content(&self) -> String {
        let thinking = self.thinking.clone().unwrap_or_else(|| digest(""));
        format!("{}{}{}{thinking}", self.system, self.tools, self.messages)
    }

    /// How it differs from the prefix that was signed.
    fn difference(&self, signed: &str) -> Option<&'static str> {
        let differs = |at: usize, now: &str| signed.get(at * 16..(at + 1) * 16) != Some(now);
        if differs(0, &self.system) {
            Some("The `system` prompt differs from the one this block was created with.")
        } else if differs(1, &self.tools) || differs(2, &self.messages) {
            Some("Content before this block differs from when it was created.")
        } else if self.thinking.as_ref().is_some_and(|it| differs(3, it)) {
            Some(
                "The `thinking` block that preceded this one when it was created is missing from this request.",
            )
        } else {
            None
        }
    }
}

/// A thinking block that does not pass.
struct Fault {
    place: String,
    /// `None` if the block itself was altered.
    difference: Option<&'static str>,
}

/// Goes through the conversation to its end.
fn walk(body: &Value) -> (Prefix, Vec<Fault>) {
    let all = |blocks: &[Value]| digest(Vec::from_iter(blocks.iter().map(unmarked)));
    let mut prefix = Prefix {
        system: all(&blocks(&body["system"])),
        tools: all(items(&body["tools"])),
        messages: digest(""),
        thinking: None,
    };
    let mut faults = Vec::new();
    for (at, message) in items(&body["messages"]).iter().enumerate() {
        for (index, block) in blocks(&message["content"]).iter().enumerate() {
            if block["type"] != "thinking" {
                let role = text(&message["role"]);
                prefix.messages = digest((&prefix.messages, role, unmarked(block)));
                continue;
            }
            let signature = text(&block["signature"]);
            let signed = unseal(signature).filter(|_| block["thinking"] == Reply::REASONING);
            match signed.map(|signed| prefix.difference(signed)) {
                Some(None) => prefix.thinking = Some(digest(signature)),
                difference => faults.push(Fault {
                    place: format!("messages.{at}.content.{index}"),
                    difference: difference.flatten(),
                }),
            }
        }
    }
    (prefix, faults)
}

fn unmarked(block: &Value) -> String {
    let mut block = block.clone();
    if let Some(fields) = block.as_object_mut() {
        fields.remove("cache_control");
    }
    block.sort_all_objects();
    block.to_string()
}

/// For thinking that answers this request.
pub fn sign(body: &Value) -> String {
    seal(&walk(body).0.content())
}

pub fn check(call: &Call, model: &Model) -> Result<(), String> {
    let behavior = &call.body["thinking"]["block_binding"]["prefix_mismatch_behavior"];
    let binds = model.version >= FIRST_TO_BIND && behavior != "drop_block";
    for Fault { place, difference } in walk(&call.body).1 {
        let invalid = format!("{place}: Invalid `signature` in `thinking` block");
        let Some(difference) = difference else {
            return Err(invalid);
        };
        if binds {
            let header = match has_beta(call) {
                true => String::new(),
                false => format!(
                    " That setting requires the `{BETA}` value in the `anthropic-beta` header."
                ),
            };
            return Err(format!(
                r#"{invalid}. The block is bound to a different conversation. Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".{header} {difference}"#
            ));
        }
    }
    Ok(())
}
