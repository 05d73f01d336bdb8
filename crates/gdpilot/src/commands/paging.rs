//! Lists that are read by `offset` and `limit`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Window {
    /// The previous reply's next_offset.
    offset: Option<usize>,
    /// Most items to return, up to 200.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Page {
    offset: usize,
    /// The limit that was applied.
    limit: usize,
    returned: usize,
    has_more: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    limit_clamped: bool,
}

impl Window {
    const MAX_LIMIT: usize = 200;

    /// Cuts a list down to the page, adds that to `page`, and returns its whole length.
    pub fn cut<T>(self, items: &mut Vec<T>, default_limit: usize, page: &mut Page) -> usize {
        let (total, offset) = (items.len(), self.offset.unwrap_or(0));
        let limit = self.limit.unwrap_or(default_limit);
        items.drain(..offset.min(total));
        (page.offset, page.limit) = (offset, limit.min(Self::MAX_LIMIT));
        items.truncate(page.limit);
        page.returned += items.len();
        page.limit_clamped = limit > Self::MAX_LIMIT;
        if offset + items.len() < total {
            (page.has_more, page.next_offset) = (true, Some(offset + items.len()));
        }
        total
    }
}
