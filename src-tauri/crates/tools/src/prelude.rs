//! What every tool's file needs.

pub use async_trait::async_trait;
pub use convene_agent::{
    Tool, Turn,
    step::Start,
    tool::{Arguments, Context, Output, Part},
};
pub use convene_protocol::{Access, Action, Result};
pub use schemars::JsonSchema;
pub use serde::Deserialize;
