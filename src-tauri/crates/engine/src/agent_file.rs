//! Reads the agent definitions of Claude Code and OpenCode.
