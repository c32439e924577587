//! Errors cross to a client as a code with arguments, which it words as `<area>-errors.<code>`.

use serde::{Deserialize, Serialize};
use specta::Type;

mod acp;
mod app;
mod document;
mod eval;
mod file;
mod folder;
mod forge;
mod gateway;
mod model;
mod plan;
mod tool;

pub use acp::AcpError;
pub use app::{AppError, InDataFolder};
pub use document::DocumentError;
pub use eval::EvalError;
pub use file::FileError;
pub use folder::FolderError;
pub use forge::ForgeError;
pub use gateway::GatewayError;
pub use model::ModelError;
pub use plan::PlanError;
pub use tool::ToolError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! areas {
    ($($area:ident($error:ty)),* $(,)?) => {
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
        #[serde(tag = "area", content = "error", rename_all = "snake_case")]
        pub enum Error {
            $($area($error)),*
        }

        $(impl From<$error> for Error {
            fn from(error: $error) -> Self {
                Self::$area(error)
            }
        })*
    };
}

areas! {
    App(AppError),
    Document(DocumentError),
    File(FileError),
    Folder(FolderError),
    Model(ModelError),
    Plan(PlanError),
    Tool(ToolError),
    Gateway(GatewayError),
    Acp(AcpError),
    Forge(ForgeError),
    Eval(EvalError),
}

impl Error {
    /// The name of the provider whose key is missing or wrong, if that is the cause.
    pub fn wants_key_of(&self) -> Option<&str> {
        match self {
            Self::App(
                AppError::KeyMissing { provider } | AppError::KeyVariableMissing { provider, .. },
            )
            | Self::Model(
                ModelError::BadKey { provider } | ModelError::Unauthorized { provider },
            ) => Some(provider),
            _ => None,
        }
    }

    /// Whether the cause lies with a provider, and so with every agent that calls it.
    pub fn is_providers(&self) -> bool {
        use ModelError::{BadAddress, Silent, Unavailable, Unreachable, WrongService};
        self.wants_key_of().is_some()
            || matches!(self, Self::Model(error) if error.is_limit())
            || matches!(
                self,
                Self::Model(
                    BadAddress { .. }
                        | Silent { .. }
                        | Unavailable { .. }
                        | Unreachable { .. }
                        | WrongService { .. }
                )
            )
    }
}
