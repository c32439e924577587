//! Parts that know nothing of any one page.

mod controls;
mod dialog;
mod display;
mod fields;
mod icon;
mod ime;
mod keyed;
mod markdown;
mod pairs;
mod roundtable;
pub mod server;
mod syntax;
mod usage;

pub use controls::*;
pub use dialog::*;
pub use display::*;
pub use fields::*;
pub use icon::Icon;
pub use ime::Ime;
pub use keyed::*;
pub use markdown::{Markdown, plain_text};
pub use pairs::{PairTable, Pairs};
pub use roundtable::RoundtableFields;
pub use syntax::Syntax;
pub use usage::*;
