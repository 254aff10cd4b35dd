//! Parses a demangled name, as linkers print it in their errors.

mod types;

use std::sync::Arc;

use super::limits::{Extent, MAX_LENGTH};
use super::{Access, CxxName, Dispatch, Identifier, Mangling, MemberInfo, Path, SymbolRole, Type, Variant};

/// Lower than the limit for mangled names, as each level here takes more stack.
const MAX_TEXT_DEPTH: usize = 64;

#[rustfmt::skip]
const ITANIUM_PREFIXES: [(&str, SymbolRole); 10] = [
    ("vtable for ", SymbolRole::Vtable), ("typeinfo for ", SymbolRole::TypeInfo), ("typeinfo name for ", SymbolRole::TypeInfoName),
    ("VTT for ", SymbolRole::ClassTable("VTT")), ("guard variable for ", SymbolRole::Guard), ("non-virtual thunk to ", SymbolRole::Thunk),
    ("virtual thunk to ", SymbolRole::Thunk), ("covariant return thunk to ", SymbolRole::Thunk),
    ("TLS init function for ", SymbolRole::Helper("TLS init function")),
    ("TLS wrapper function for ", SymbolRole::Helper("TLS wrapper function")),
];

/// An operator comes before any shorter one that is a prefix of it.
#[rustfmt::skip]
const OPERATORS: [&str; 44] = [
    "new[]", "delete[]", "new", "delete", "co_await", "->*", "<=>", "<<=", ">>=", "()", "[]", "->", "++", "--", "<<", ">>",
    "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "+", "-", "*", "/", "%", "&", "|",
    "^", "~", "!", "=", "<", ">", ",",
];

impl CxxName {
    /// `None` for a C name, and for names whose text is too ambiguous: lambdas, local names, expressions.
    pub fn from_text(text: &str, mangling: Mangling) -> Option<Self> {
        if text.len() > MAX_LENGTH || !text.contains([' ', '(', '<', '[']) && !text.contains("::") {
            return None;
        }
        let mut reader = DemangledParser { rest: text, mangling, depth: 0 };
        let name = reader.symbol()?;
        (reader.rest.trim().is_empty() && Extent::of_name(&name).is_allowed()).then_some(name)
    }
}

#[derive(Clone, Copy)]
struct DemangledParser<'t> {
    rest: &'t str,
    mangling: Mangling,
    depth: usize,
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

impl<'t> DemangledParser<'t> {
    /// Takes `token`, but not the start of a longer word.
    fn eat(&mut self, token: &str) -> bool {
        let whole = |rest: &&str| !(token.ends_with(is_word_part) && rest.starts_with(is_word_part));
        self.rest.trim_start().strip_prefix(token).filter(whole).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(token, _)| self.eat(token)).map(|(_, value)| *value)
    }

    fn word(&mut self) -> Option<&'t str> {
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(text.find(|c| !is_word_part(c)).unwrap_or(text.len()));
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }

    /// Runs `read`, and consumes no input if it fails.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    fn symbol(&mut self) -> Option<CxxName> {
        match self.one_of(&ITANIUM_PREFIXES) {
            Some(role) if role.describes_a_type() => {
                Some(CxxName::new(self.mangling, role, Path::of_type(self.any_type()?)?))
            }
            Some(role) => Some(CxxName { role, ..self.declaration()? }),
            None => self.attempt(Self::microsoft_table).or_else(|| self.declaration()),
        }
    }

    fn microsoft_table(&mut self) -> Option<CxxName> {
        let described = self.any_type()?.unqualified().clone();
        let role =
            self.one_of(&[("::`vftable'", SymbolRole::Vtable), ("`RTTI Type Descriptor'", SymbolRole::TypeInfo)])?;
        // The model does not record which base class a table is for.
        self.rest = "";
        Some(CxxName::new(self.mangling, role, Path::of_type(described)?))
    }

    fn declaration(&mut self) -> Option<CxxName> {
        let access = self.one_of(&[
            ("public:", Access::Public),
            ("protected:", Access::Protected),
            ("private:", Access::Private),
        ]);
        let dispatch =
            self.one_of(&[("static", Dispatch::Static), ("virtual", Dispatch::Virtual)]).unwrap_or(Dispatch::Direct);
        let name = self.attempt(|reader| reader.named(None)).or_else(|| {
            let leading = self.pointed_to_type()?;
            self.named(Some(leading))
        })?;
        Some(CxxName { member: access.map(|access| MemberInfo { access, dispatch }), ..name })
    }

    /// The name and all that follows it. `leading` is the type before it.
    fn named(&mut self, leading: Option<Type>) -> Option<CxxName> {
        let convention = self.convention();
        let mut name = CxxName::new(self.mangling, SymbolRole::Data, self.path()?);
        let is_microsoft = self.mangling == Mangling::Microsoft;
        if self.rest.trim().is_empty() {
            return Some(CxxName { data_type: leading, ..name });
        }
        name.role = SymbolRole::Function;
        name.signature = Some(self.signature(leading, convention)?);
        name.variant = match name.path.identifier {
            Identifier::Destructor if is_microsoft => Some(Variant::Base),
            Identifier::Constructor | Identifier::Destructor => Some(Variant::Complete),
            _ => None,
        };
        self.rest.trim().is_empty().then_some(name)
    }

    fn path(&mut self) -> Option<Arc<Path>> {
        let mut path = self.part(None)?;
        while let Some(inner) =
            self.attempt(|reader| reader.expect("::").and_then(|()| reader.part(Some(path.clone()))))
        {
            path = inner;
        }
        Some(path)
    }

    fn part(&mut self, scope: Option<Arc<Path>>) -> Option<Arc<Path>> {
        let scope_name = scope.as_ref().and_then(|scope| scope.identifier.as_str());
        let identifier = if self.eat("(anonymous namespace)") || self.eat("`anonymous namespace'") {
            Identifier::AnonymousNamespace
        } else if self.eat("~") {
            self.word().map(|_| Identifier::Destructor)?
        } else if self.eat("operator") {
            self.operator()?
        } else {
            Identifier::Source(self.word().filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()))?.into())
        };
        let mut abi_tags = Vec::new();
        while self.eat("[abi:") {
            abi_tags.push(self.word()?.into());
            self.expect("]")?;
        }
        let mut arguments = if self.eat("<") { Some(self.list(">", Self::template_argument)?) } else { None };

        let is_constructor =
            identifier.as_str().is_some() && identifier.as_str() == scope_name && self.rest.starts_with('(');
        let identifier = if is_constructor { Identifier::Constructor } else { identifier };
        if self.mangling == Mangling::Microsoft
            && matches!(identifier, Identifier::Constructor | Identifier::Destructor)
        {
            // Microsoft repeats the class's template arguments here.
            arguments =
                arguments.filter(|own| scope.as_ref().is_none_or(|class| class.arguments.as_ref() != Some(own)));
        }
        match identifier.as_str().filter(|_| scope_name == Some("std") && arguments.is_none()).and_then(abbreviated) {
            Some(long_form) => DemangledParser { rest: long_form, ..*self }.part(scope),
            None => Path::new(scope, identifier, arguments, abi_tags),
        }
    }

    fn operator(&mut self) -> Option<Identifier> {
        // `operator<<int>` is `<` with a template argument, unless parameters or more arguments follow.
        let is_whole = |reader: &mut Self, operator: &str| {
            reader.eat(operator) && (operator != "<<" || reader.rest.trim_start().starts_with(['(', '<', '[']))
        };
        let symbolic =
            OPERATORS.iter().find(|operator| self.attempt(|reader| is_whole(reader, operator).then_some(())).is_some());
        match symbolic {
            Some(operator) => Some(Identifier::Operator(operator)),
            None if self.eat("\"\"") => Some(Identifier::LiteralOperator(self.word()?.into())),
            None => Some(Identifier::Conversion(self.pointed_to_type()?)),
        }
    }

    /// Items with commas between them, up to and including `end`.
    fn list(&mut self, end: &str, item: fn(&mut Self) -> Option<Type>) -> Option<Vec<Type>> {
        self.depth += 1;
        let mut items = Vec::new();
        while !self.eat(end) {
            // An empty pack leaves a comma with nothing after it.
            if !self.eat(",") {
                items.push((self.depth <= MAX_TEXT_DEPTH).then(|| item(self))??);
            }
        }
        self.depth -= 1;
        Some(items)
    }
}

/// The long form of a name that Itanium demanglers abbreviate.
fn abbreviated(name: &str) -> Option<&'static str> {
    Some(match name {
        "string" => "basic_string<char, std::char_traits<char>, std::allocator<char>>",
        "istream" => "basic_istream<char, std::char_traits<char>>",
        "ostream" => "basic_ostream<char, std::char_traits<char>>",
        "iostream" => "basic_iostream<char, std::char_traits<char>>",
        _ => return None,
    })
}
