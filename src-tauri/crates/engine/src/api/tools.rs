//! MCP servers and skills.
