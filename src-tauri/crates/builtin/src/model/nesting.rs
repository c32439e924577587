//! How deep the JSON text of streamed tool calls goes. The client library mends arguments that
//! do not parse, in memory that grows with the square of their depth, so it must not see deep ones.

use std::collections::HashMap;

use serde_json::Value;

/// No parser here reads more.
const MAX_DEPTH: usize = 128;

/// How deeply each tool call's arguments are nested so far, by the call's index in the stream.
#[derive(Default)]
pub struct Nesting(HashMap<Option<u64>, Scan>);

#[derive(Default)]
struct Scan {
    id: String,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Nesting {
    /// Takes a stream's next chunk: of either of OpenAI's APIs, of Anthropic or of Ollama.
    pub fn too_deep(&mut self, chunk: &Value) -> bool {
        let lists = ["/choices/0/delta", "/choices/0/message", "/message"];
        let list = |at: &&str| chunk.pointer(at)?["tool_calls"].as_array();
        let mut calls = lists.iter().filter_map(list).flatten();
        calls.any(|call| self.add(call, &call["function"]["arguments"]))
            || self.add(chunk, &chunk["delta"]["partial_json"])
            || self.too_deep_in_responses(chunk)
    }

    /// The Responses API streams a call's arguments, and then repeats them whole.
    fn too_deep_in_responses(&mut self, chunk: &Value) -> bool {
        if chunk["type"] == "response.function_call_arguments.delta" {
            let scan = self.0.entry(chunk["output_index"].as_u64()).or_default();
            return chunk["delta"].as_str().is_some_and(|it| scan.too_deep(it));
        }
        let outputs = [&chunk["output"], &chunk["response"]["output"]];
        let items = outputs.into_iter().filter_map(Value::as_array).flatten();
        (items.chain([&chunk["item"]]))
            .filter_map(|item| item["arguments"].as_str())
            .any(|whole| Scan::default().too_deep(whole))
    }

    fn add(&mut self, call: &Value, fragment: &Value) -> bool {
        let Some(fragment) = fragment.as_str() else {
            return false;
        };
        let scan = self.0.entry(call["index"].as_u64()).or_default();
        // Some servers give every call the same index.
        let id = call["id"].as_str().unwrap_or_default();
        if !id.is_empty() && id != scan.id {
            *scan = Scan::default();
            scan.id = id.to_owned();
        }
        scan.too_deep(fragment)
    }
}

impl Scan {
    fn too_deep(&mut self, fragment: &str) -> bool {
        fragment.bytes().any(|byte| self.step(byte) > MAX_DEPTH)
    }

    fn step(&mut self, byte: u8) -> usize {
        match byte {
            _ if self.escaped => self.escaped = false,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => self.escaped = byte == b'\\',
            b'[' | b'{' => self.depth += 1,
            b']' | b'}' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self.depth
    }
}
