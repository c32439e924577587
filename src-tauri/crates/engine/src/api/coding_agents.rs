//! Finding, installing and trying coding agents.
