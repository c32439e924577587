//! Coding agents, OpenClaw and MCP servers, against the real programs.
