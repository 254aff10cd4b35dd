//! A bitcode module's own records. The linker's symbol table would not do: it has no calling conventions.

use super::bitstream::{Block, Item};
use super::{Convention, Module, ModuleSymbol};
use crate::binary::{ParseResult, bare_bitcode, bytes, format_error};
use crate::device::image::is_sycl_kernel;

const MODULE_BLOCK: u64 = 8;
const STRING_TABLE_BLOCK: u64 = 23;

const TRIPLE: u64 = 2;
const VARIABLE: u64 = 7;
const FUNCTION: u64 = 8;
const ALIAS: u64 = 14;

const INTERNAL: u64 = 3;
const PRIVATE: u64 = 9;

pub(super) fn read(data: &[u8]) -> ParseResult<Module> {
    let (mut records, strings) = first_module(bare_bitcode(data)?)?;
    let (mut module, mut named) = (Module::default(), 0);
    while let Some(item) = records.next()? {
        let Item::Record(fields, _) = item else { continue };
        let (offset, length, convention, is_defined, linkage) = match fields[..] {
            [TRIPLE, ref text @ ..] => {
                module.target = text.iter().map(|c| char::from(*c as u8)).take_while(|c| *c != '-').collect();
                continue;
            }
            [FUNCTION, offset, length, _, convention, is_prototype, linkage, ..] => {
                (offset, length, Some(convention_numbered(convention)), is_prototype == 0, linkage)
            }
            [VARIABLE, offset, length, _, _, first_value, linkage, ..] => {
                (offset, length, None, first_value != 0, linkage)
            }
            [ALIAS, offset, length, _, _, _, linkage, ..] => (offset, length, None, true, linkage),
            _ => continue,
        };
        let name = String::from_utf8_lossy(bytes::slice(strings, offset, length)?).into_owned();
        named += name.len();
        if named > 4 * data.len() {
            return Err(format_error("its names overlap"));
        }
        if is_defined && is_kernel(&name, convention, &module.target) {
            module.kernels.push(name.clone());
        }
        match linkage {
            INTERNAL | PRIVATE => {}
            _ if name.starts_with("llvm.") => {}
            _ if is_defined => module.exports.push(ModuleSymbol { name, convention }),
            // A weak one too, as SPIR-V has no such thing.
            _ => module.imports.push(ModuleSymbol { name, convention }),
        }
    }
    Ok(module)
}

/// The module's block, and the table that has its names.
fn first_module(data: &[u8]) -> ParseResult<(Block<'_>, &[u8])> {
    let (mut top, mut module) = (Block::top(data), None);
    while let Some(item) = top.next()? {
        match item {
            Item::Block(MODULE_BLOCK, block) => module = module.or(Some(block)),
            Item::Block(STRING_TABLE_BLOCK, mut block) => {
                if let Some((module, Item::Record(_, strings))) = module.zip(block.next()?) {
                    return Ok((module, strings));
                }
                break;
            }
            _ => {}
        }
    }
    Err(format_error("the bitcode has no table of names: it is cut short, or older than LLVM 5"))
}

fn convention_numbered(number: u64) -> Convention {
    match number {
        75 => Convention::SpirFunction,
        // PTX's, SPIR's and AMD's.
        71 | 76 | 91 => Convention::Kernel,
        _ => Convention::Native,
    }
}

/// Before LLVM 20 only metadata marks a kernel for NVIDIA, but SYCL and OpenMP give theirs telling names.
fn is_kernel(name: &str, convention: Option<Convention>, target: &str) -> bool {
    let is_named_so = target.starts_with("nvptx") && (is_sycl_kernel(name) || name.starts_with("__omp_offloading_"));
    convention.is_some_and(|convention| convention == Convention::Kernel || is_named_so)
}
