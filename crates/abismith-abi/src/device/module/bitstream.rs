//! LLVM's bitstream container. The llvm-bitcode crate is not used, as it lets a file dictate how much it allocates and
//! how deep it recurses.

use crate::binary::{ParseResult, bytes, format_error};

const MAX_ABBREVIATION_LENGTH: u64 = 256;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Clone, Copy)]
enum Operand {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Array,
    Char6,
    Blob,
}

pub(super) enum Item<'a> {
    Block(u64, Block<'a>),
    /// The code, then the fields.
    Record(Vec<u64>, &'a [u8]),
}

/// The abbreviations that other blocks define for this one are not read. A module and a string table have none.
pub(super) struct Block<'a> {
    data: &'a [u8],
    bit: u64,
    width: u32,
    abbreviations: Vec<Vec<Operand>>,
}

impl<'a> Block<'a> {
    /// The top level of the stream, which starts after the magic number.
    pub(super) fn top(data: &'a [u8]) -> Self {
        Self { data, bit: 32, width: 2, abbreviations: Vec::new() }
    }

    pub(super) fn next(&mut self) -> ParseResult<Option<Item<'a>>> {
        while self.bit < self.data.len() as u64 * 8 {
            match self.fixed(self.width)? {
                0 => break,
                1 => {
                    let (id, width) = (self.variable(8)?, self.width(4)?);
                    self.bit = self.bit.next_multiple_of(32);
                    let words = self.fixed(32)?;
                    let block = Self { data: self.aligned(words * 4)?, bit: 0, width, abbreviations: Vec::new() };
                    return Ok(Some(Item::Block(id, block)));
                }
                2 => self.define_abbreviation()?,
                3 => {
                    let mut fields = vec![self.variable(6)?];
                    self.array(Operand::Variable(6), &mut fields)?;
                    return Ok(Some(Item::Record(fields, &[])));
                }
                number => return self.abbreviated(number as usize - 4).map(Some),
            }
        }
        Ok(None)
    }

    fn define_abbreviation(&mut self) -> ParseResult<()> {
        let count = self.variable(5)?;
        if count > MAX_ABBREVIATION_LENGTH {
            return Err(format_error("a bitcode abbreviation is too long"));
        }
        let mut operand = || {
            if self.fixed(1)? == 1 {
                return Ok(Operand::Literal(self.variable(8)?));
            }
            Ok(match self.fixed(3)? {
                1 => Operand::Fixed(self.width(5)?),
                2 => Operand::Variable(self.width(5)?),
                3 => Operand::Array,
                4 => Operand::Char6,
                5 => Operand::Blob,
                _ => return Err(format_error("a bitcode abbreviation has an unknown operand")),
            })
        };
        let operands = (0..count).map(|_| operand()).collect::<ParseResult<_>>()?;
        self.abbreviations.push(operands);
        Ok(())
    }

    fn abbreviated(&mut self, number: usize) -> ParseResult<Item<'a>> {
        let operands =
            self.abbreviations.get(number).ok_or_else(|| format_error("a bitcode record has no abbreviation"))?;
        let (mut operands, mut fields, mut blob) = (operands.clone().into_iter(), Vec::new(), &[][..]);
        while let Some(operand) = operands.next() {
            match operand {
                Operand::Array => self.array(operands.next().unwrap_or(Operand::Array), &mut fields)?,
                Operand::Blob => {
                    let length = self.variable(6)?;
                    blob = self.aligned(length)?;
                }
                scalar => fields.push(self.scalar(scalar)?),
            }
        }
        Ok(Item::Record(fields, blob))
    }

    /// Keeps the first few elements, which are all that a caller needs.
    fn array(&mut self, element: Operand, fields: &mut Vec<u64>) -> ParseResult<()> {
        for _ in 0..self.variable(6)? {
            let (before, value) = (self.bit, self.scalar(element)?);
            if self.bit == before {
                return Err(format_error("a bitcode array has empty elements"));
            }
            fields.extend((fields.len() < 256).then_some(value));
        }
        Ok(())
    }

    fn scalar(&mut self, operand: Operand) -> ParseResult<u64> {
        match operand {
            Operand::Literal(value) => Ok(value),
            Operand::Fixed(width) | Operand::Variable(width @ 0) => self.fixed(width),
            Operand::Variable(width) => self.variable(width),
            Operand::Char6 => Ok(CHAR6[self.fixed(6)? as usize].into()),
            Operand::Array | Operand::Blob => Err(format_error("a bitcode array has no type of element")),
        }
    }

    fn aligned(&mut self, length: u64) -> ParseResult<&'a [u8]> {
        let start = self.bit.next_multiple_of(32);
        let taken = bytes::slice(self.data, start / 8, length)?;
        self.bit = (start + length * 8).next_multiple_of(32);
        Ok(taken)
    }

    fn width(&mut self, bits: u32) -> ParseResult<u32> {
        u32::try_from(self.variable(bits)?)
            .ok()
            .filter(|width| *width <= 32)
            .ok_or_else(|| format_error("a bitcode field is too wide"))
    }

    fn fixed(&mut self, width: u32) -> ParseResult<u64> {
        let (skipped, first) = (self.bit % 8, self.bit / 8);
        let covering = bytes::slice(self.data, first, (skipped + u64::from(width)).div_ceil(8))?;
        self.bit += u64::from(width);
        let value = covering.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte));
        Ok(value >> skipped & ((1 << width) - 1))
    }

    /// Each chunk's top bit says that another follows.
    fn variable(&mut self, width: u32) -> ParseResult<u64> {
        let (mut value, more) = (0, 1 << (width - 1));
        for shift in (0..64).step_by((width as usize - 1).max(1)) {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
        }
        Err(format_error("a bitcode number has no end"))
    }
}
