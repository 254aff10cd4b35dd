//! Writes names and types as C++. The alternate form, `{:#}`, leaves nothing out.

use std::fmt::{self, Display, Formatter, Write};

use super::key::stable_parts;
use super::standard_library::standard_member;
use super::{
    Access, BuiltinType, CallingConvention, CxxName, Dispatch, Identifier, Keyword, Mangling, MemberInfo, Path,
    Qualifiers, Reference, Signature, SignatureDifference, SignaturePosition, SymbolRole, Type, itanium,
};

/// The short rendering that is the same for both manglings. What does not parse as C++ comes back as it is.
pub fn readable(symbol: &str) -> String {
    CxxName::parse(symbol).map_or_else(|| symbol.to_owned(), |name| name.to_string())
}

/// The full rendering, for listings. What does not parse as C++ comes back as it is.
pub fn demangle(symbol: &str) -> String {
    let Some(name) = CxxName::parse(symbol) else { return symbol.to_owned() };
    let import = if super::strip_import(symbol).1 { "__declspec(dllimport) " } else { "" };
    let mut has_expression = false;
    name.visit_types(&mut |inner| has_expression |= matches!(inner, Type::Expression(_)));
    let mangled = Mangling::split(symbol).filter(|_| has_expression);
    match mangled.and_then(|(_, mangled)| itanium::demangle_expressions(mangled)) {
        Some(text) => format!("{import}{text}"),
        None => format!("{import}{name:#}"),
    }
}

impl Display for CxxName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.role {
            SymbolRole::Function | SymbolRole::Data => {}
            SymbolRole::Guard => f.write_str("guard variable for ")?,
            SymbolRole::Thunk => f.write_str("thunk to ")?,
            SymbolRole::Vtable => f.write_str("vtable for ")?,
            SymbolRole::TypeInfo => f.write_str("typeinfo for ")?,
            SymbolRole::TypeInfoName => f.write_str("typeinfo name for ")?,
            SymbolRole::ClassTable(what) | SymbolRole::Helper(what) => write!(f, "{what} for ")?,
        }
        let returns = self.signature.as_ref().and_then(|signature| signature.returns.as_ref());
        let is_conversion = matches!(self.path.identifier, Identifier::Conversion(_));
        let declared = returns.or(self.data_type.as_ref()).filter(|_| f.alternate() && !is_conversion);
        if let Some(member) = self.member.filter(|_| f.alternate()) {
            write!(f, "{member} ")?;
        }
        if let Some(declared) = declared {
            write_before(declared, f)?;
            f.write_char(' ')?;
        }
        if let Some(convention) = self.signature.as_ref().and_then(|it| it.convention).filter(|_| f.alternate()) {
            write!(f, "{convention} ")?;
        }
        self.path.fmt(f)?;
        self.signature.iter().try_for_each(|signature| write_parameters(signature, f))?;
        declared.into_iter().try_for_each(|declared| write_after(declared, f))
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let abbreviates = !f.alternate() && standard_member(self).is_some();
        let scope = if abbreviates { stable_parts(self).nth(1).map(|(part, _)| part) } else { self.scope.as_deref() };
        if let Some(scope) = scope {
            scope.fmt(f)?;
            f.write_str("::")?;
        }
        let mut arguments = self.arguments.as_deref();
        if abbreviates {
            arguments = arguments.map(|all| without_defaults(self, all));
            let alias = self.identifier.as_str().and_then(|name| name.strip_prefix("basic_"));
            match (alias, arguments) {
                (Some(alias), Some([Type::Builtin(BuiltinType("char"))])) => return f.write_str(alias),
                (Some(alias), Some([Type::Builtin(BuiltinType("wchar_t"))])) => return write!(f, "w{alias}"),
                _ => {}
            }
        }
        write_identifier(self, f)?;
        if f.alternate() {
            self.abi_tags.iter().try_for_each(|tag| write!(f, "[abi:{tag}]"))?;
        }
        let Some(arguments) = arguments else { return Ok(()) };
        f.write_str(if matches!(self.identifier, Identifier::Operator("<" | "<<")) { " <" } else { "<" })?;
        write_list(arguments, f)?;
        f.write_char('>')
    }
}

/// The arguments of a standard template, without the trailing default allocators and comparisons.
fn without_defaults<'a>(template: &Path, mut arguments: &'a [Type]) -> &'a [Type] {
    const DEFAULTS: [&str; 6] = ["allocator", "char_traits", "default_delete", "less", "hash", "equal_to"];
    if matches!(template.identifier.as_str(), Some("pair" | "tuple" | "variant")) {
        return arguments;
    }
    while let [rest @ .., Type::Named(_, last)] = arguments
        && !rest.is_empty()
        && standard_member(last).is_some()
        && last.identifier.as_str().is_some_and(|name| DEFAULTS.contains(&name))
    {
        arguments = rest;
    }
    arguments
}

fn write_identifier(path: &Path, f: &mut Formatter<'_>) -> fmt::Result {
    let class = path.scope.as_ref().and_then(|scope| scope.identifier.as_str()).unwrap_or("{unnamed}");
    match &path.identifier {
        Identifier::Source(name) => f.write_str(name),
        Identifier::Constructor => f.write_str(class),
        Identifier::Destructor => write!(f, "~{class}"),
        Identifier::Operator(word) if word.starts_with(char::is_alphabetic) => write!(f, "operator {word}"),
        Identifier::Operator(sign) => write!(f, "operator{sign}"),
        Identifier::LiteralOperator(suffix) => write!(f, "operator\"\" {suffix}"),
        Identifier::Conversion(target) => f.write_str("operator ").and_then(|()| target.fmt(f)),
        Identifier::AnonymousNamespace => f.write_str("(anonymous namespace)"),
        Identifier::Lambda(number) => write!(f, "{{lambda#{number}}}"),
        Identifier::Unnamed(what) => write!(f, "{{{what}}}"),
        Identifier::Enclosing(function) => {
            function.path.fmt(f)?;
            function.signature.iter().try_for_each(|signature| write_parameters(signature, f))
        }
        Identifier::Type(inner) => inner.fmt(f),
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_before(self, f)?;
        if matches!(self, Self::Function(_) | Self::Array(..)) {
            f.write_char(' ')?;
        }
        write_after(self, f)
    }
}

fn needs_parentheses(pointee: &Type) -> bool {
    matches!(pointee, Type::Function(_) | Type::Array(..))
}

/// The part of a declaration that comes before the declared name.
fn write_before(ty: &Type, f: &mut Formatter<'_>) -> fmt::Result {
    let open = |inner: &Type, otherwise: &str, f: &mut Formatter<'_>| {
        write_before(inner, f)?;
        f.write_str(if needs_parentheses(inner) { " (" } else { otherwise })?;
        match inner {
            Type::Function(signature) if f.alternate() => {
                signature.convention.iter().try_for_each(|it| write!(f, "{it} "))
            }
            _ => Ok(()),
        }
    };
    match ty {
        Type::Builtin(BuiltinType(name)) => f.write_str(name),
        Type::Named(Some(keyword), path) if f.alternate() => write!(f, "{keyword} {path:#}"),
        Type::Named(_, path) | Type::Dependent(path) => path.fmt(f),
        Type::Qualified(qualifiers, inner) => write_before(inner, f).and_then(|()| write_qualifiers(*qualifiers, f)),
        Type::Pointer(inner) => open(inner, "", f).and_then(|()| f.write_char('*')),
        Type::Reference(kind, inner) => open(inner, "", f).and_then(|()| kind.fmt(f)),
        Type::MemberPointer(class, inner) => {
            open(inner, " ", f)?;
            class.fmt(f)?;
            f.write_str("::*")
        }
        Type::Array(_, inner) => write_before(inner, f),
        Type::Function(signature) => signature.returns.iter().try_for_each(|returns| write_before(returns, f)),
        Type::Extended(words, inner) => inner.fmt(f).and_then(|()| write!(f, " {words}")),
        Type::Value(value) => write!(f, "{value}"),
        Type::Entity(name) => f.write_char('&').and_then(|()| name.path.fmt(f)),
        Type::Expression(_) => f.write_str("{expression}"),
        Type::Parameter(index) => write!(f, "auto:{}", index.saturating_add(1)),
        Type::Pack(items) => write_list(items.iter(), f),
    }
}

fn write_after(ty: &Type, f: &mut Formatter<'_>) -> fmt::Result {
    match ty {
        Type::Qualified(_, inner) => write_after(inner, f),
        Type::Pointer(inner) | Type::Reference(_, inner) | Type::MemberPointer(_, inner) => {
            f.write_str(if needs_parentheses(inner) { ")" } else { "" })?;
            write_after(inner, f)
        }
        Type::Array(Some(length), inner) => write!(f, "[{length}]").and_then(|()| write_after(inner, f)),
        Type::Array(None, inner) => f.write_str("[]").and_then(|()| write_after(inner, f)),
        Type::Function(signature) => {
            write_parameters(signature, f)?;
            signature.returns.iter().try_for_each(|returns| write_after(returns, f))
        }
        _ => Ok(()),
    }
}

fn write_parameters(signature: &Signature, f: &mut Formatter<'_>) -> fmt::Result {
    let is_full = f.alternate();
    f.write_char('(')?;
    write_list(signature.parameters.iter().map(|ty| if is_full { ty } else { ty.unqualified() }), f)?;
    f.write_char(')')?;
    write_qualifiers(signature.this, f)?;
    signature.this_reference.iter().try_for_each(|kind| write!(f, " {kind}"))?;
    f.write_str(if signature.is_noexcept && is_full { " noexcept" } else { "" })
}

fn write_list<'a>(items: impl IntoIterator<Item = &'a Type>, f: &mut Formatter<'_>) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        f.write_str(if index > 0 { ", " } else { "" })?;
        item.fmt(f)
    })
}

fn write_qualifiers(qualifiers: Qualifiers, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str(if qualifiers.is_const { " const" } else { "" })?;
    f.write_str(if qualifiers.is_volatile { " volatile" } else { "" })
}

impl Display for Reference {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Lvalue { "&" } else { "&&" })
    }
}

impl Display for Keyword {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Class => "class",
            Self::Struct => "struct",
            Self::Union => "union",
            Self::Enum => "enum",
        })
    }
}

impl Display for CallingConvention {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cdecl => "__cdecl",
            Self::Stdcall => "__stdcall",
            Self::Fastcall => "__fastcall",
            Self::Thiscall => "__thiscall",
            Self::Vectorcall => "__vectorcall",
            Self::Regcall => "__regcall",
            Self::Pascal => "__pascal",
        })
    }
}

impl Display for MemberInfo {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self.access {
            Access::Public => "public:",
            Access::Protected => "protected:",
            Access::Private => "private:",
        })?;
        f.write_str(match self.dispatch {
            Dispatch::Direct => "",
            Dispatch::Static => " static",
            Dispatch::Virtual => " virtual",
        })
    }
}

impl Display for SignatureDifference {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type { place, wanted, offered, .. } => {
                match place {
                    SignaturePosition::Parameter(index) => write!(f, "parameter {}", index + 1)?,
                    SignaturePosition::Return => f.write_str("the return type")?,
                    SignaturePosition::Variable => f.write_str("the variable")?,
                }
                if wanted.to_string() == offered.to_string() {
                    write!(f, " is wanted as `{wanted:#}` but offered as `{offered:#}`")
                } else {
                    write!(f, " is wanted as `{wanted}` but offered as `{offered}`")
                }
            }
            Self::TemplateArgument(_) => f.write_str("a template argument differs"),
            Self::ParameterCount { wanted, offered } => {
                write!(f, "the number of parameters is wanted as {wanted} but offered as {offered}")
            }
            Self::MethodQualifiers => f.write_str("the method's `const`, `volatile` or reference qualifier differs"),
            Self::Membership { wanted, offered } => {
                let describe = |member: &Option<MemberInfo>| {
                    member.map_or("a member of a namespace".to_owned(), |it| it.to_string().replace(':', ""))
                };
                write!(f, "it is wanted as {} but offered as {}", describe(wanted), describe(offered))
            }
        }
    }
}
