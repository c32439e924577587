//! Pushes with the user's own git, and talks to GitHub, GitLab and Gitea through `gh`, `glab` and `tea`.
//!
//! Those programs hold the credentials, and Convene never sees one. Only the hosts of the project's own remotes are asked.

mod address;
mod api;
mod forge;
mod git;
mod program;

pub use address::{Link, LinkKind, Repository};
pub use forge::{Forge, Issue};
pub use git::Git;

pub type Result<T> = std::result::Result<T, convene_protocol::ForgeError>;
