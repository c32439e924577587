//! The only module that talks to Tauri. Values cross as JSON, by serde's rules at both ends.

use convene_protocol::{
    AppError, Error, Result, Update,
    command::{Command, SUBSCRIBE},
};
use js_sys::{JSON, Reflect};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = ["window", "__TAURI__", "core"])]
extern "C" {
    #[wasm_bindgen(catch)]
    async fn invoke(command: &str, arguments: JsValue) -> Result<JsValue, JsValue>;

    /// Puts messages back in order, which a bare callback would not.
    type Channel;

    #[wasm_bindgen(constructor)]
    fn new() -> Channel;

    #[wasm_bindgen(method, setter)]
    fn set_onmessage(this: &Channel, handler: &JsValue);
}

pub async fn call<C: Command>(request: C) -> Result<C::Reply> {
    let arguments = encode(&json!({ "request": request }))?;
    decode(&invoke(C::NAME, arguments).await.map_err(refusal)?)
}

/// Hands each batch of updates after `cursor` to `receive`, for as long as the page lives.
pub async fn subscribe(
    cursor: Option<u64>,
    receive: impl Fn(Result<Vec<Update>>) + 'static,
) -> Result<()> {
    let handler = Closure::<dyn Fn(JsValue)>::new(move |batch| receive(decode(&batch)));
    let channel = Channel::new();
    channel.set_onmessage(&handler.into_js_value());

    let arguments = encode(&json!({ "cursor": cursor }))?;
    Reflect::set(&arguments, &"channel".into(), &channel).map_err(fault)?;
    invoke(SUBSCRIBE, arguments).await.map_err(refusal)?;
    Ok(())
}

fn encode(value: &Value) -> Result<JsValue> {
    JSON::parse(&value.to_string()).map_err(fault)
}

fn decode<T: DeserializeOwned>(value: &JsValue) -> Result<T> {
    // `undefined` has no JSON.
    let text = JSON::stringify(value).map_err(fault)?.as_string();
    let text = format!(
        r#"{{"tag":"Of","value":{}}}"#,
        text.as_deref().unwrap_or("null")
    );
    match serde_json::from_str(&text) {
        Ok(Buffered::Of { value }) => Ok(value),
        Err(error) => {
            let cause = error.to_string();
            Err(AppError::Internal { cause }.into())
        }
    }
}

/// Serde reads what is in a tagged enum from a buffer, and so compiles each of our types twice: for
/// that buffer, and for JSON. Within this one, only the first is needed. A map's keys must be strings.
#[derive(Deserialize)]
#[serde(tag = "tag")]
enum Buffered<T> {
    Of { value: T },
}

/// The engine refuses with an [`Error`]; Tauri itself does so with a string.
fn refusal(value: JsValue) -> Error {
    decode(&value).unwrap_or_else(|_| fault(value))
}

fn fault(value: JsValue) -> Error {
    let cause = value.as_string().unwrap_or_else(|| format!("{value:?}"));
    AppError::Internal { cause }.into()
}
