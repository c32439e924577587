//! What the end-to-end tests share: a model that answers from a script, over real HTTP.

mod model;

pub use model::{Answer, Call, Caller, Exchange, Format, Gate, ModelServer, Service, Switchboard};
