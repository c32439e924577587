//! Takes turns through coding agents that speak the Agent Client Protocol.

pub struct CodingAgents;

impl CodingAgents {
    pub fn new(_home: &std::path::Path) -> Self {
        Self
    }

    pub async fn shutdown(&self) {}
}
