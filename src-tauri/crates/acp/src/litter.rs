//! Empty files that a program's own sandbox makes in a copy to mount over, and may leave there.

/// From the project's root.
pub const LITTER: [&str; 25] = [
    // Gemini CLI, with `security.toolSandboxing`.
    ".geminiignore",
    ".gitignore",
    // Claude Code, with `sandbox.enabled`, when it is ended during a command.
    ".bash_profile",
    ".bashrc",
    ".claude/agents",
    ".claude/commands",
    ".claude/hooks",
    ".claude/launch.json",
    ".claude/loop.md",
    ".claude/output-styles",
    ".claude/routines",
    ".claude/scheduled_tasks.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/skills",
    ".claude/workflows",
    ".gitconfig",
    ".gitmodules",
    ".idea",
    ".mcp.json",
    ".profile",
    ".ripgreprc",
    ".vscode",
    ".zprofile",
    ".zshrc",
];
