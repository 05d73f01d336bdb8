//! Between users' JSON and the engine's values.

mod expected;
mod hints;
mod keys;
mod literal;
mod names;
mod objects;
mod read;
mod shapes;
mod show;

pub use expected::{Declaration, Expected, items, type_name};
pub use hints::within_hint;
pub use keys::KEY_MASK;
pub use literal::show_literal;
pub use shapes::read_math;
pub use show::{is_bulk, is_close, plain_json};

const LISTED: usize = 5;

/// A list for a message: its first few items, and how many more there are.
pub fn abridged<'a>(items: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = items.len().saturating_sub(LISTED);
    let listed = items.take(LISTED).collect::<Vec<_>>().join(", ");
    if more == 0 { listed } else { format!("{listed} and {more} more") }
}
