//! OpenClaw gateways and their tokens.
