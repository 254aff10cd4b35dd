//! Sparse files in a pax tarball. The tar crate returns them as stored: without holes, and under a different name.
//!
//! GNU tar has three formats. 0.0 and 0.1 list the pieces in the entry's attributes, and 1.0 at the start of its data.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;

const BLOCK: usize = 512;
const MAX_PIECES: u64 = 1 << 20;

/// What an entry's attributes say of a sparse file.
#[derive(Default)]
pub(super) struct Attributes {
    pub(super) name: Option<Vec<u8>>,
    /// The size including the holes.
    pub(super) size: u64,
    format: u64,
    /// The offset and the length of each piece, in turn.
    map: Vec<u64>,
}

fn invalid(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("a sparse file {what}"))
}

fn number(digits: &[u8]) -> io::Result<u64> {
    str::from_utf8(digits).ok().and_then(|text| text.parse().ok()).ok_or_else(|| invalid("has an unreadable number"))
}

impl Attributes {
    /// `None` for an entry that is not sparse.
    pub(super) fn of(entry: &mut tar::Entry<'_, impl Read>) -> io::Result<Option<Self>> {
        let mut found = None::<Self>;
        // The tar crate cannot read a value with a line break, which only other attributes have.
        for attribute in entry.pax_extensions()?.into_iter().flatten().flatten() {
            let Some(key) = attribute.key_bytes().strip_prefix(b"GNU.sparse.") else { continue };
            let (sparse, value) = (found.get_or_insert_default(), attribute.value_bytes());
            match key {
                b"name" => sparse.name = Some(value.to_vec()),
                b"size" | b"realsize" => sparse.size = number(value)?,
                b"major" => sparse.format = number(value)?,
                b"offset" | b"numbytes" | b"map" => {
                    for digits in value.split(|byte| *byte == b',') {
                        sparse.map.push(number(digits)?);
                    }
                }
                _ => {}
            }
        }
        Ok(found)
    }

    /// The whole file, from the entry's data.
    pub(super) fn expand<R: Read>(self, mut stored: R) -> io::Result<Expanded<R>> {
        let map = match self.format {
            0 => self.map,
            1 => read_map(&mut stored)?,
            _ => return Err(invalid("is in a format newer than 1.0")),
        };
        let (pairs, []) = map.as_chunks() else { return Err(invalid("has a piece with no length")) };
        let (mut pieces, mut end) = (VecDeque::new(), 0);
        for &[offset, length] in pairs {
            let piece_end = offset.checked_add(length).filter(|it| offset >= end && *it <= self.size);
            end = piece_end.ok_or_else(|| invalid("has pieces that overlap or lie past its end"))?;
            pieces.push_back(offset..end);
        }
        Ok(Expanded { stored, pieces, position: 0, size: self.size })
    }
}

/// Numbers on lines of their own, padded to a whole block. The first counts the pieces.
fn read_map(stored: &mut impl Read) -> io::Result<Vec<u64>> {
    let (mut numbers, mut digits, mut block) = (Vec::new(), Vec::new(), [0; BLOCK]);
    loop {
        stored.read_exact(&mut block)?;
        for byte in block {
            if byte != b'\n' {
                digits.push(byte);
                continue;
            }
            numbers.push(number(&std::mem::take(&mut digits))?);
            if numbers[0] > MAX_PIECES {
                return Err(invalid(&format!("has more than the limit of {MAX_PIECES} pieces")));
            }
            if numbers.len() as u64 > 2 * numbers[0] {
                return Ok(numbers.split_off(1));
            }
        }
        if digits.len() >= BLOCK {
            return Err(invalid("has an unreadable number"));
        }
    }
}

pub(super) struct Expanded<R> {
    stored: R,
    /// Where the file has data that is still to be read.
    pieces: VecDeque<Range<u64>>,
    position: u64,
    size: u64,
}

impl<R: Read> Read for Expanded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.pieces.pop_front_if(|piece| piece.end <= self.position).is_some() {}
        let next = self.pieces.front().cloned().unwrap_or(self.size..self.size);
        let is_data = next.contains(&self.position);
        let left = if is_data { next.end } else { next.start } - self.position;
        let length = usize::try_from(left).map_or(buffer.len(), |left| left.min(buffer.len()));
        if is_data {
            self.stored.read_exact(&mut buffer[..length])?;
        } else {
            buffer[..length].fill(0);
        }
        self.position += length as u64;
        Ok(length)
    }
}
