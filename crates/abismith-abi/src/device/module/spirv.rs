//! Reads SPIR-V. Unknown instructions are skipped, as Intel's modules have private ones.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use spirv::{Decoration, LinkageType, Op, OpenclStd100Op, StorageClass};

use super::{Module, ModuleSymbol, opencl};
use crate::binary::{ParseResult, format_error};
use crate::device::builtin::{AddressSpace, DeviceBuiltin, ParameterType, Scalar};

const HEADER_WORDS: usize = 5;

pub(in crate::device) fn recognises(data: &[u8]) -> bool {
    let magic = spirv::MAGIC_NUMBER;
    data.starts_with(&magic.to_le_bytes()) || data.starts_with(&magic.to_be_bytes())
}

#[derive(Default)]
struct SpirvReader {
    module: Module,
    /// The id of OpenCL's set of extended instructions.
    opencl: Option<u32>,
    parameter_types: HashMap<u32, ParameterType>,
    type_of: HashMap<u32, u32>,
    imports: Vec<(u32, String)>,
    built_in_variables: HashSet<u32>,
    instructions: IndexSet<DeviceBuiltin>,
}

pub(super) fn read(data: &[u8]) -> ParseResult<Module> {
    let word =
        if data.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) { u32::from_le_bytes } else { u32::from_be_bytes };
    let words: Vec<u32> = data.as_chunks().0.iter().map(|bytes| word(*bytes)).collect();
    let cut_short = || format_error("the SPIR-V is cut short");
    let (mut rest, mut reader, mut is_in_function) =
        (words.get(HEADER_WORDS..).ok_or_else(cut_short)?, SpirvReader::default(), false);
    // Containers pad with zeros.
    while let Some(&first) = rest.first().filter(|first| **first != 0 || rest.iter().any(|word| *word != 0)) {
        let operands = rest.get(1..(first >> 16) as usize).ok_or_else(cut_short)?;
        rest = &rest[1 + operands.len()..];
        let Some(op) = Op::from_u32(first & 0xffff) else { continue };
        is_in_function = op == Op::Function || is_in_function && op != Op::FunctionEnd;
        reader.read_instruction(op, operands, is_in_function);
    }
    let SpirvReader { mut module, imports, built_in_variables, instructions, .. } = reader;
    if is_in_function || module.target.is_empty() {
        return Err(cut_short());
    }
    let functions =
        imports.into_iter().filter(|(id, name)| !built_in_variables.contains(id) && !name.starts_with("llvm."));
    module.imports = functions.map(|(_, name)| ModuleSymbol { name, convention: None }).collect();
    module.instructions = instructions.into_iter().collect();
    Ok(module)
}

impl SpirvReader {
    fn read_instruction(&mut self, op: Op, operands: &[u32], is_in_function: bool) {
        const LINKAGE: u32 = Decoration::LinkageAttributes as u32;
        const BUILT_IN: u32 = Decoration::BuiltIn as u32;
        match (op, operands) {
            (Op::MemoryModel, [addressing, ..]) => {
                self.module.target =
                    ["spirv", "spir", "spir64"].get(*addressing as usize).unwrap_or(&"spirv").to_string();
            }
            (Op::EntryPoint, [_, _, name @ ..]) => self.module.kernels.push(text(name)),
            (Op::ExtInstImport, [id, name @ ..]) if text(name) == "OpenCL.std" => self.opencl = Some(*id),
            (Op::Decorate, [id, LINKAGE, name @ .., kind]) if *kind == LinkageType::Import as u32 => {
                self.imports.push((*id, text(name)));
            }
            (Op::Decorate, [_, LINKAGE, name @ .., _]) => {
                self.module.exports.push(ModuleSymbol { name: text(name), convention: None });
            }
            (Op::Decorate, [id, BUILT_IN, which]) => {
                self.built_in_variables.insert(*id);
                self.instructions.extend(opencl::work_item_function(*which));
            }
            (Op::ExtInst, [_, _, set, number, arguments @ ..]) if Some(*set) == self.opencl => {
                let (parameter_types, last) =
                    (self.parameter_types_of(arguments), arguments.last().copied().unwrap_or(0));
                let builtin = OpenclStd100Op::from_u32(*number).map(|op| opencl::extended(op, parameter_types, last));
                self.instructions.extend(builtin);
            }
            (_, [_, _, pointer, ..]) if opencl::is_atomic(op) => {
                self.instructions.extend(opencl::atomic(op, self.parameter_types_of(&[*pointer]).remove(0)));
            }
            (Op::ControlBarrier, _) => drop(self.instructions.insert(opencl::barrier())),
            (_, [id, rest @ ..]) if op.is_type() => {
                let parsed_type = self.parse_type(op, rest);
                self.parameter_types.extend(parsed_type.map(|parsed_type| (*id, parsed_type)));
            }
            _ => {}
        }
        // An instruction that produces a value starts with the value's type. The only other instruction that starts
        // with a type's id is the one that defines the type.
        let is_value = is_in_function || op.is_constant() || matches!(op, Op::Variable | Op::Undef);
        if let [kind, id, ..] = operands
            && is_value
            && self.parameter_types.contains_key(kind)
        {
            self.type_of.insert(*id, *kind);
        }
    }

    fn parameter_types_of(&self, values: &[u32]) -> Vec<Option<ParameterType>> {
        values.iter().map(|value| self.parameter_types.get(self.type_of.get(value)?).cloned()).collect()
    }

    fn parse_type(&self, op: Op, operands: &[u32]) -> Option<ParameterType> {
        let number = |scalar| Some(ParameterType { scalar, lanes: 1, space: None });
        let plain = |id| self.parameter_types.get(id).filter(|parsed_type| parsed_type.space.is_none()).cloned();
        match (op, operands) {
            (Op::TypeInt, [bits, _]) => number(Scalar::Integer { bits: *bits, is_signed: None }),
            (Op::TypeFloat, [bits]) => number(Scalar::Float { bits: *bits }),
            (Op::TypeVector, [element, lanes]) => Some(ParameterType { lanes: (*lanes).into(), ..plain(element)? }),
            (Op::TypePointer, [class, pointee]) => {
                let space = match StorageClass::from_u32(*class)? {
                    StorageClass::Function => AddressSpace::Private,
                    StorageClass::CrossWorkgroup => AddressSpace::Global,
                    StorageClass::UniformConstant => AddressSpace::Constant,
                    StorageClass::Workgroup => AddressSpace::Local,
                    StorageClass::Generic => AddressSpace::Generic,
                    _ => return None,
                };
                Some(ParameterType { space: Some(space), ..plain(pointee)? })
            }
            _ => None,
        }
    }
}

fn text(words: &[u32]) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}
