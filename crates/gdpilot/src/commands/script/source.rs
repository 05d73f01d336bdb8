//! A script's text as callers see it, with plain line feeds, and as its file spells it.

use std::ops::Range;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Source<'a> {
    file: &'a str,
    /// With no byte-order mark, and with line feeds alone.
    pub text: String,
    /// Where in `text` the line feeds are that follow a carriage return in the file.
    returns: Vec<usize>,
}

pub fn plain(text: &str) -> String {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).replace("\r\n", "\n")
}

impl<'a> Source<'a> {
    pub fn new(file: &'a str) -> Self {
        let body = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file);
        let returns = body.match_indices("\r\n").enumerate().map(|(earlier, (at, _))| at - earlier);
        Self { file, text: plain(file), returns: returns.collect() }
    }

    /// Other text, spelt as this file is.
    pub fn respell(&self, text: &str) -> String {
        format!("{}{}", self.mark(), self.spell_lines(text))
    }

    /// Where `part` is in `text`, from left to right and with no overlap.
    pub fn find(&self, part: &str) -> Vec<Range<usize>> {
        self.text.match_indices(part).map(|(at, _)| at..at + part.len()).collect()
    }

    /// The file with these parts of `text` replaced. Lines outside them keep their own endings.
    pub fn replace(&self, places: &[Range<usize>], new: &str) -> String {
        let (new, mut file, mut copied) = (self.spell_lines(new), String::new(), 0);
        for place in places {
            file.extend([&self.file[copied..self.offset_in_file(place.start)], &new]);
            copied = self.offset_in_file(place.end);
        }
        file + &self.file[copied..]
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }

    fn offset_in_file(&self, offset: usize) -> usize {
        self.mark().len() + offset + self.returns.partition_point(|at| *at < offset)
    }

    fn mark(&self) -> &'static str {
        if self.file.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" }
    }

    /// With the line ending that most of the file has.
    fn spell_lines(&self, text: &str) -> String {
        let is_crlf = self.returns.len() * 2 > self.text.matches('\n').count();
        if is_crlf { plain(text).replace('\n', "\r\n") } else { plain(text) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_lines_keep_their_own_endings() {
        let source = Source::new("\u{feff}a\r\nb\nc\r\nd\r\n");
        assert_eq!(
            source.replace(&source.find("\nd"), "\nx\ny"),
            "\u{feff}a\r\nb\nc\r\nx\r\ny\r\n"
        );
    }

    #[test]
    fn a_replacement_means_the_same_however_the_file_is_spelt() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |most| {
            let pieces =
                (0..random.usize(1..most)).map(|_| random.choice(["a", "é", "\n", "\r\n"]));
            pieces.flatten().collect::<String>()
        };
        for mark in ["", BYTE_ORDER_MARK].repeat(500) {
            let (file, old, new) = (mark.to_owned() + &text(30), plain(&text(4)), text(4));
            let source = Source::new(&file);
            let replaced = source.replace(&source.find(&old), &new);
            assert_eq!(plain(&replaced), source.text.replace(&old, &plain(&new)), "{file:?}");
            assert!(replaced.starts_with(mark));
        }
    }
}
