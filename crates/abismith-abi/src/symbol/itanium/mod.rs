//! Parses the Itanium C++ ABI's mangling, which GCC, Clang and MinGW use.

mod expression;
mod names;
mod types;

use std::rc::Rc;
use std::sync::Arc;

use super::limits::{Extent, MAX_DEPTH, MAX_SIZE};
use super::{BuiltinType, CName, CxxName, Identifier, Mangling, Path, Prefixing, Signature, SymbolRole, Type, Variant};

/// `symbol` is `mangled` with its prefixes, which tell i686's calling conventions apart.
pub(super) fn parse(mangled: &str, symbol: &str) -> Option<CxxName> {
    let mut name = in_either_dialect(mangled, ParameterParsing::Parse, ItaniumParser::symbol)?;
    let decorated = CName::parse(symbol, Prefixing::None);
    if let (Some(signature), Some(_)) = (&mut name.signature, decorated.argument_bytes) {
        signature.convention = Some(decorated.convention);
    }
    Some(name)
}

/// Reads only as far as the role and the path.
pub(super) fn parse_without_parameters(mangled: &str) -> Option<CxxName> {
    in_either_dialect(mangled, ParameterParsing::Skip, |mut parser| parser.encoding(Nesting::Outermost))
}

/// GCC and Clang spell a dependent name in an expression differently, and the only way to tell is to try both.
fn in_either_dialect<'a>(
    mangled: &'a str,
    parameter_parsing: ParameterParsing,
    read: fn(ItaniumParser<'a>) -> Option<CxxName>,
) -> Option<CxxName> {
    [true, false].into_iter().find_map(|is_from_clang| {
        read(ItaniumParser { is_from_clang, ..ItaniumParser::new(mangled, parameter_parsing)? })
    })
}

/// Renders a name with expressions in it, which the model keeps mangled.
pub(super) fn demangle_expressions(mangled: &str) -> Option<String> {
    cpp_demangle::Symbol::new(without_suffix(mangled)).ok()?.demangle().ok()
}

/// Drops an ELF version, a stdcall size, and a clone's suffix such as `.cold`.
fn without_suffix(mangled: &str) -> &str {
    &mangled[..memchr::memchr2(b'@', b'.', mangled.as_bytes()).unwrap_or(mangled.len())]
}

/// Whether to read the parameters of the outermost function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ParameterParsing {
    Parse,
    Skip,
}

/// Whether an encoding is the symbol's own, or is inside it as a local name's function or a template argument.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nesting {
    Outermost,
    Inner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum NameUse {
    /// The name of the entity itself. From here on, `T_` refers to its template arguments.
    Declaration,
    /// A name in a type or an expression, which does not change what `T_` refers to.
    Mention,
}

/// How a pack is added to a list of parameters or template arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PackHandling {
    Flatten,
    KeepWhole,
}

struct ItaniumParser<'a> {
    rest: &'a str,
    parameter_parsing: ParameterParsing,
    is_from_clang: bool,
    substitutions: Vec<Substitution<'a>>,
    /// What `T_` and its successors stand for.
    template_arguments: Option<Rc<[Type]>>,
    parameter_uses: usize,
    in_pack_expansion: bool,
    in_conversion: bool,
    depth: usize,
    /// The total size of what back-references have expanded to so far.
    repeated: usize,
}

#[derive(Clone)]
struct Substitution<'a> {
    meaning: Type,
    mentions_parameter: bool,
    /// For a type that mentions a template parameter: the mangled text from the type's start, and the template
    /// arguments that it was read with.
    origin: Option<(&'a str, Option<Rc<[Type]>>)>,
}

/// The meaning of a substitution for a C++20 module. The module goes before a name and is not kept in the model.
const MODULE: Type = Type::Builtin(BuiltinType("module"));

impl<'a> ItaniumParser<'a> {
    fn new(mangled: &'a str, parameter_parsing: ParameterParsing) -> Option<Self> {
        Some(Self {
            rest: without_suffix(mangled).strip_prefix("_Z")?,
            parameter_parsing,
            is_from_clang: false,
            substitutions: Vec::with_capacity(16),
            template_arguments: None,
            parameter_uses: 0,
            in_pack_expansion: false,
            in_conversion: false,
            depth: 0,
            repeated: 0,
        })
    }

    fn symbol(mut self) -> Option<CxxName> {
        self.encoding(Nesting::Outermost).filter(|_| self.rest.is_empty())
    }

    fn encoding(&mut self, nesting: Nesting) -> Option<CxxName> {
        self.nested(|this| match this.peek()? {
            b'T' | b'G' => this.special_name(nesting),
            _ => this.function_or_data(nesting),
        })
    }

    fn function_or_data(&mut self, nesting: Nesting) -> Option<CxxName> {
        let head = self.name(NameUse::Declaration)?;
        let has_return_type = head.has_return_type();
        let mut name =
            CxxName { variant: head.variant, ..CxxName::new(Mangling::Itanium, SymbolRole::Data, head.path) };
        if matches!(self.peek(), None | Some(b'E')) {
            return Some(name);
        }
        name.role = SymbolRole::Function;
        if nesting == Nesting::Outermost && self.parameter_parsing == ParameterParsing::Skip {
            return Some(name);
        }
        if self.eat("Ua9enable_ifI") {
            self.until_end(Self::template_argument)?;
        }
        let returns = if has_return_type { Some(self.any_type()?) } else { None };
        let parameters = self.parameters()?;
        if self.eat("Q") {
            self.expression()?;
        }
        let (this, this_reference) = (head.this, head.this_reference);
        name.signature = Some(Signature { parameters, returns, this, this_reference, ..Signature::default() });
        Some(name)
    }

    fn parameters(&mut self) -> Option<Vec<Type>> {
        let mut parameters = Vec::new();
        loop {
            let pack_handling = self.pack_handling();
            let parameter = self.any_type()?;
            Self::spread(parameter, pack_handling, &mut parameters);
            if matches!(self.rest.as_bytes(), [] | [b'E' | b'Q', ..] | [b'R' | b'O', b'E', ..]) {
                parameters.retain(|parameter| *parameter != Type::Builtin(BuiltinType::VOID));
                return Some(parameters);
            }
        }
    }

    fn special_name(&mut self, nesting: Nesting) -> Option<CxxName> {
        let of_type = |role, ty| Some(CxxName::new(Mangling::Itanium, role, Path::of_type(ty)?));
        let (role, wraps_function) = match self.take(2)? {
            "TV" => return of_type(SymbolRole::Vtable, self.any_type()?),
            "TI" => return of_type(SymbolRole::TypeInfo, self.any_type()?),
            "TS" => return of_type(SymbolRole::TypeInfoName, self.any_type()?),
            "TT" => return of_type(SymbolRole::ClassTable("VTT"), self.any_type()?),
            "TA" => return of_type(SymbolRole::Helper("template parameter object"), self.template_argument()?),
            "TC" => {
                let class = self.any_type()?;
                self.offsets(1)?;
                self.any_type()?;
                return of_type(SymbolRole::ClassTable("construction vtable"), class);
            }
            "Th" => self.offsets(1).map(|()| (SymbolRole::Thunk, true))?,
            "Tv" => self.offsets(2).map(|()| (SymbolRole::Thunk, true))?,
            "Tc" => {
                for _ in 0..2 {
                    let count = if self.take(1)? == "v" { 2 } else { 1 };
                    self.offsets(count)?;
                }
                (SymbolRole::Thunk, true)
            }
            "GT" => self.take(1).map(|_| (SymbolRole::Helper("transaction clone"), true))?,
            "GI" => {
                let mut name = String::new();
                while let Some(separator) = [("WP", ":"), ("W", ".")].into_iter().find(|(code, _)| self.eat(code)) {
                    name.extend([separator.1, self.source_name()?]);
                }
                let path = Path::plain(None, Identifier::Source(name.get(1..)?.into()))?;
                return Some(CxxName::new(Mangling::Itanium, SymbolRole::Helper("initializer"), path));
            }
            "GA" => (SymbolRole::Helper("hidden alias"), true),
            "GV" => (SymbolRole::Guard, false),
            "TH" => (SymbolRole::Helper("TLS init function"), false),
            "TW" => (SymbolRole::Helper("TLS wrapper function"), false),
            "GR" => {
                let path = self.name(NameUse::Declaration)?.path;
                self.take_while(|byte| byte.is_ascii_alphanumeric());
                self.eat("_");
                return Some(CxxName::new(Mangling::Itanium, SymbolRole::Helper("reference temporary"), path));
            }
            _ => return None,
        };
        if wraps_function {
            return Some(CxxName { role, ..self.encoding(nesting)? });
        }
        Some(CxxName::new(Mangling::Itanium, role, self.name(NameUse::Declaration)?.path))
    }

    fn offsets(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| {
            self.eat("n");
            self.number()?;
            self.expect("_")
        })
    }

    /// Every cycle of the grammar passes through here, which bounds the stack.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Charges one more use of a type against the size limits.
    fn repeat(&mut self, ty: Type) -> Option<Type> {
        let extent = Extent::of_type(&ty);
        self.repeated += extent.size;
        (extent.is_allowed() && self.repeated <= MAX_SIZE).then_some(ty)
    }

    fn until_end<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<()> {
        while !self.eat("E") {
            item(self)?;
        }
        Some(())
    }

    fn peek(&self) -> Option<u8> {
        self.rest.bytes().next()
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, prefix: &str) -> Option<()> {
        self.eat(prefix).then_some(())
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn take_while(&mut self, accepts: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().take_while(|byte| accepts(*byte)).count()).unwrap_or_default()
    }

    fn number(&mut self) -> Option<usize> {
        self.take_while(|byte| byte.is_ascii_digit()).parse().ok()
    }

    /// `_` is 0, `0_` is 1, and so on.
    fn index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.take_while(|byte| char::from(byte).is_digit(radix));
        self.expect("_")?;
        if digits.is_empty() { Some(0) } else { Some(usize::from(u16::from_str_radix(digits, radix).ok()?) + 1) }
    }

    fn source_name(&mut self) -> Option<&'a str> {
        self.number().filter(|length| *length > 0).and_then(|length| self.take(length))
    }

    /// The text consumed since `self.rest` was `start`, as an expression.
    fn expression_since(&self, start: &str) -> Type {
        Type::Expression(Arc::from(&start[..start.len() - self.rest.len()]))
    }
}

fn variant_of(code: &str) -> Variant {
    match code {
        "0" => Variant::Deleting,
        "1" => Variant::Complete,
        "2" => Variant::Base,
        _ => Variant::Other,
    }
}
