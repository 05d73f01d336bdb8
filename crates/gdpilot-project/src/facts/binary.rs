//! The header of a binary resource, which has its class, its uid and what it depends on.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use ruzstd::decoding::StreamingDecoder;

use super::{Facts, Link, LinkKind};
use crate::{ResPath, uid};

const ZSTD: u32 = 2;
const HAS_UIDS: u32 = 2;
const HAS_SCRIPT_CLASS: u32 = 8;
const RESERVED_WORDS: usize = 11;
/// No name in a header is this long, nor any compressed block.
const MAX_PIECE: u32 = 1 << 20;

/// Little-endian values from a file, which is decompressed only as far as it is read.
pub(crate) struct Reader<R> {
    input: R,
    /// The sizes of the compressed blocks still to come, if it has blocks.
    blocks: Option<std::vec::IntoIter<u32>>,
    ready: Vec<u8>,
}

impl<R: Read> Reader<R> {
    pub fn new(input: R) -> Self {
        Self { input, blocks: None, ready: Vec::new() }
    }

    fn bytes(&mut self, count: u32) -> Option<Vec<u8>> {
        let count = (count <= MAX_PIECE).then_some(count as usize)?;
        let Some(blocks) = &mut self.blocks else {
            let mut bytes = vec![0; count];
            return self.input.read_exact(&mut bytes).ok().map(|()| bytes);
        };
        while self.ready.len() < count {
            let mut block = vec![0; blocks.next()?.min(MAX_PIECE) as usize];
            self.input.read_exact(&mut block).ok()?;
            let decoder = StreamingDecoder::new(&block[..]).ok()?;
            decoder.take(MAX_PIECE.into()).read_to_end(&mut self.ready).ok()?;
        }
        Some(self.ready.drain(..count).collect())
    }

    pub fn word(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.bytes(4)?.try_into().ok()?))
    }

    pub fn long(&mut self) -> Option<i64> {
        Some(i64::from_le_bytes(self.bytes(8)?.try_into().ok()?))
    }

    pub fn text(&mut self) -> Option<String> {
        let length = self.word()?;
        Some(String::from_utf8(self.bytes(length)?).ok()?.trim_end_matches('\0').to_owned())
    }

    fn skip_words(&mut self, count: usize) -> Option<()> {
        self.bytes(4 * count as u32).map(drop)
    }
}

/// `None` for a file that is damaged, big-endian or not a resource at all.
pub(super) fn read(file: &Path, path: &ResPath) -> Option<Facts> {
    // Opening a pipe would wait for ever.
    let file = file.is_file().then(|| File::open(file))?.ok()?;
    let mut reader = open(BufReader::new(file))?;
    reader.word().filter(|is_big_endian| *is_big_endian == 0)?;
    // The width of reals, and three version numbers.
    reader.skip_words(4)?;
    let mut facts = Facts { class: reader.text(), ..Facts::default() };
    reader.long()?;
    let flags = reader.word()?;
    facts.uid = uid::spell(reader.long()?).filter(|_| flags & HAS_UIDS != 0);
    if flags & HAS_SCRIPT_CLASS != 0 {
        facts.script_class = reader.text();
    }
    reader.skip_words(RESERVED_WORDS)?;
    for _ in 0..reader.word()? {
        // Built-in code may name any class or file, and lies far past the header.
        facts.is_opaque |= reader.text()? == "script/source";
    }
    for _ in 0..reader.word()? {
        let (_class, target) = (reader.text()?, reader.text()?);
        let uid = if flags & HAS_UIDS != 0 { uid::spell(reader.long()?) } else { None };
        let path = path.parent().join(&target).ok();
        facts.links.push(Link { kind: LinkKind::ExtResource, line: None, path, uid, span: None });
    }
    Some(facts)
}

fn open<R: Read>(file: R) -> Option<Reader<R>> {
    let mut reader = Reader::new(file);
    match &reader.bytes(4)?[..] {
        b"RSRC" => {}
        b"RSCC" => {
            reader.word().filter(|mode| *mode == ZSTD)?;
            let block_size = reader.word()?;
            let last = reader.word()?.checked_div(block_size)?;
            let sizes: Option<Vec<_>> = (0..=last).map(|_| reader.word()).collect();
            reader.blocks = Some(sizes?.into_iter());
        }
        _ => return None,
    }
    Some(reader)
}
