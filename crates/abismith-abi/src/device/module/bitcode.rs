//! Reads a bitcode module's records. The linker's symbol table is not enough, as it has no calling conventions.

use super::bitstream::{Block, Item};
use super::{Convention, Module, ModuleSymbol};
use crate::binary::{ParseResult, bitcode_without_wrapper, bytes, format_error};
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
    let (mut records, strings) = first_module(bitcode_without_wrapper(data)?)?;
    let (mut module, mut name_bytes) = (Module::default(), 0);
    while let Some(item) = records.next()? {
        let Item::Record(fields, _) = item else { continue };
        let (offset, length, convention, is_defined, linkage) = match fields[..] {
            [TRIPLE, ref text @ ..] => {
                module.target = text.iter().map(|c| char::from(*c as u8)).take_while(|c| *c != '-').collect();
                continue;
            }
            [FUNCTION, offset, length, _, convention, is_prototype, linkage, ..] => {
                (offset, length, Some(convention_from_number(convention)), is_prototype == 0, linkage)
            }
            [VARIABLE, offset, length, _, _, initializer, linkage, ..] => {
                (offset, length, None, initializer != 0, linkage)
            }
            [ALIAS, offset, length, _, _, _, linkage, ..] => (offset, length, None, true, linkage),
            _ => continue,
        };
        let name = String::from_utf8_lossy(bytes::slice(strings, offset, length)?).into_owned();
        name_bytes += name.len();
        if name_bytes > 4 * data.len() {
            return Err(format_error("its names overlap"));
        }
        if is_defined && is_kernel(&name, convention, &module.target) {
            module.kernels.push(name.clone());
        }
        match linkage {
            INTERNAL | PRIVATE => {}
            _ if name.starts_with("llvm.") => {}
            _ if is_defined => module.exports.push(ModuleSymbol { name, convention }),
            // A weak reference counts as an import too, as SPIR-V has no weak references.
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

fn convention_from_number(number: u64) -> Convention {
    match number {
        75 => Convention::SpirFunction,
        // The kernel conventions of PTX, SPIR and AMD.
        71 | 76 | 91 => Convention::Kernel,
        _ => Convention::Native,
    }
}

/// Before LLVM 20 only metadata marks a kernel for NVIDIA, but SYCL and OpenMP kernels are recognisable by name.
fn is_kernel(name: &str, convention: Option<Convention>, target: &str) -> bool {
    let has_kernel_name =
        target.starts_with("nvptx") && (is_sycl_kernel(name) || name.starts_with("__omp_offloading_"));
    convention.is_some_and(|convention| convention == Convention::Kernel || has_kernel_name)
}
