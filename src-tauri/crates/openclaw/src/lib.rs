//! Takes turns through an OpenClaw gateway.

pub struct Gateways;

impl Gateways {
    pub fn new(_home: &std::path::Path) -> Self {
        Self
    }

    pub async fn shutdown(&self) {}
}
