//! MCP servers and skills for built-in agents.

pub struct Servers;

impl Servers {
    pub fn new(_home: &std::path::Path) -> Self {
        Self
    }

    pub async fn shutdown(&self) {}
}
