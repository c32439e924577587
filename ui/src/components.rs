//! Parts that know nothing of any one page.

mod controls;
mod copy;
mod decisions;
mod dialog;
mod display;
mod fields;
mod focus;
mod icon;
mod ime;
mod keyed;
mod markdown;
mod menu;
mod model_input;
mod pairs;
mod roundtable;
pub mod server;
mod syntax;
mod usage;

pub use controls::*;
pub use copy::Copyable;
pub use decisions::Decisions;
pub use dialog::*;
pub use display::*;
pub use fields::*;
pub use focus::{enter_page, focus};
pub use icon::Icon;
pub use ime::Ime;
pub use keyed::*;
pub use markdown::{Markdown, plain_text};
pub use menu::{Menu, MenuItem};
pub use model_input::ModelInput;
pub use pairs::{PairTable, Pairs};
pub use roundtable::RoundtableFields;
pub use syntax::Syntax;
pub use usage::*;
