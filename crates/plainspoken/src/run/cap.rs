//! Cuts oversized data down to a limit, keeping it valid JSON of the same shape.

use std::io;

use serde_json::Value;

/// Data made of many middling parts needs several cuts; past this many it is dropped.
const MAX_CUTS: usize = 16;

/// One list, text or object that was shortened.
pub(super) struct Cut {
    pub field: String,
    pub total: usize,
    pub returned: usize,
    pub unit: &'static str,
}

pub(super) fn shrink(data: &mut Value, limit: usize) -> Vec<Cut> {
    let mut cuts = Vec::new();
    loop {
        let bytes = size(data);
        if bytes <= limit || data.is_null() {
            return cuts;
        }
        match cut(data, bytes, bytes - limit, "data".into()).filter(|_| cuts.len() < MAX_CUTS) {
            Some(cut) => cuts.push(cut),
            None => {
                *data = Value::Null;
                return vec![Cut {
                    field: "data".into(),
                    total: bytes,
                    returned: 0,
                    unit: "bytes",
                }];
            }
        }
    }
}

/// Removes up to `excess` bytes from the part of `value`, which has `bytes`, that is most to blame.
fn cut(value: &mut Value, bytes: usize, excess: usize, field: String) -> Option<Cut> {
    let budget = bytes.saturating_sub(excess);
    let (total, returned, unit) = match value {
        Value::String(text) => {
            let total = text.len();
            // Escapes make text longer in JSON than in memory, so cut in proportion.
            let share = budget as f64 / (budget + excess) as f64;
            text.truncate(text.floor_char_boundary((total as f64 * share * 0.99) as usize));
            (total, text.len(), "bytes")
        }
        Value::Array(items) => {
            let total = items.len();
            if total == 1 {
                return cut(&mut items[0], bytes - "[]".len(), excess, format!("{field}[0]"));
            }
            items.truncate(fitting(items.iter().map(size), budget).max(1));
            (total, items.len(), "items")
        }
        Value::Object(entries) => {
            let total = entries.len();
            let sizes: Vec<_> = entries.values().map(size).collect();
            let weighed = entries.iter_mut().zip(&sizes);
            let ((key, heaviest), &weight) = weighed.max_by_key(|(_, weight)| **weight)?;
            if weight * MAX_CUTS >= budget + excess {
                return cut(heaviest, weight, excess, format!("{field}.{key}"));
            }
            let sizes = entries.keys().zip(sizes).map(|(key, size)| key.len() + 3 + size);
            let kept = fitting(sizes, budget);
            *entries = std::mem::take(entries).into_iter().take(kept).collect();
            (total, kept, "entries")
        }
        _ => return None,
    };
    (returned < total).then_some(Cut { field, total, returned, unit })
}

/// How many leading members fit in `budget`, with their commas and brackets.
fn fitting(sizes: impl Iterator<Item = usize>, budget: usize) -> usize {
    let running = sizes.scan(1, |used, size| {
        *used += size + 1;
        Some(*used)
    });
    running.take_while(|used| *used <= budget).count()
}

fn size(value: &Value) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(0, |()| counter.0)
}
