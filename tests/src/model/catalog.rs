//! The models that a server has.

#[derive(Clone, Copy)]
pub(super) struct Model<'a> {
    pub name: &'a str,
    /// The most tokens that it reads.
    pub context: u64,
    /// The most tokens that it writes.
    pub output: u64,
}

impl<'a> Model<'a> {
    /// A lenient server lists this one, and answers to any name.
    pub const SCRIPTED: Model<'static> = Model::any("scripted");

    pub const fn any(name: &'a str) -> Self {
        Self {
            name,
            context: 200_000,
            output: 64_000,
        }
    }
}
