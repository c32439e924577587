//! Hands a turn to the runtime that its agent uses, with all that the runtime needs from the store.

mod acp;
mod built_in;
mod openclaw;
