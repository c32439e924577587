//! OpenCode adds a `$schema` line to a project's config as it opens it. That is no agent's work.

/// From the project's root.
pub const STAMPED_FILES: [&str; 4] = [
    "opencode.json",
    "opencode.jsonc",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
];

const STAMP: &str = r#""$schema":"https://opencode.ai/config.json","#;

pub fn is_only_stamped(before: &str, after: &str) -> bool {
    let squeezed = |text: &str| text.replace(char::is_whitespace, "");
    let (before, after) = (squeezed(before), squeezed(after));
    before != after && after.replacen(STAMP, "", 1) == before
}
