//! What a SPIR-V or LLVM module defines and calls, read without LLVM.

mod bitcode;
mod bitstream;
pub(super) mod opencl;
pub(super) mod spirv;

use super::builtin::DeviceBuiltin;
use crate::binary::ParseResult;

#[derive(Default)]
pub struct Module {
    /// The first part of its triple.
    pub(super) target: String,
    pub(super) kernels: Vec<String>,
    pub(super) exports: Vec<ModuleSymbol>,
    pub(super) imports: Vec<ModuleSymbol>,
    /// SPIR-V's instructions that become calls, under the names that OpenCL C has for them.
    pub(super) instructions: Vec<DeviceBuiltin>,
}

pub(super) struct ModuleSymbol {
    pub(super) name: String,
    /// `None` for a variable, and in SPIR-V, where the consumer chooses the convention.
    pub(super) convention: Option<Convention>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Convention {
    Native,
    SpirFunction,
    Kernel,
}

impl Module {
    pub(super) fn read(data: &[u8]) -> ParseResult<Self> {
        if spirv::recognises(data) { spirv::read(data) } else { bitcode::read(data) }
    }

    /// A CPU's kernel library has the host's triple, so it is recognised by its calling conventions.
    pub(super) fn is_for_a_device(&self) -> bool {
        let is_special = |symbol: &ModuleSymbol| symbol.convention.is_some_and(|it| it != Convention::Native);
        ["spir", "nvptx", "amdgcn"].iter().any(|start| self.target.starts_with(start))
            || self.exports.iter().chain(&self.imports).any(is_special)
    }

    pub fn exported_names(&self) -> impl Iterator<Item = &str> {
        self.exports.iter().map(|symbol| &*symbol.name)
    }
}
