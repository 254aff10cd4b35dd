//! Reads Microsoft's mangling, by turning msvc-demangler's syntax tree into the model.

mod types;
mod validate;

use std::sync::Arc;

use msvc_demangler::{self as ms, FuncClass, Name, Operator, VarStorageKind};

use super::{Access, CxxName, Dispatch, Identifier, Mangling, MemberInfo, Path, SymbolRole, Type, Variant};

pub(super) fn parse(mangled: &str) -> Option<CxxName> {
    let validated = validate::validate(mangled)?;
    let mut name = convert(&ms::parse(&validated.text).ok()?)?;
    if let (Some(signature), Some(convention)) = (&mut name.signature, validated.convention) {
        signature.convention = Some(convention);
    }
    if let Some(operator) = validated.operator {
        name.path = renamed(&name.path, Identifier::Operator(operator))?;
    }
    Some(name)
}

fn renamed(path: &Path, identifier: Identifier) -> Option<Arc<Path>> {
    Path::new(path.scope.clone(), identifier, path.arguments.clone(), Vec::new())
}

fn convert(parsed: &ms::ParseResult<'_>) -> Option<CxxName> {
    let new = |role, path| CxxName::new(Mangling::Microsoft, role, path);
    let scope = scope(&parsed.symbol.scope)?;
    let operator = match &parsed.symbol.name {
        Name::Operator(operator) => Some(operator),
        _ => None,
    };
    let mut name = match (operator, operator.and_then(role_for_scope)) {
        (Some(Operator::RTTITypeDescriptor(_, ty)), _) => {
            new(SymbolRole::TypeInfo, Path::of_type(types::convert(ty)?)?)
        }
        (_, Some(role)) => new(role, scope?),
        _ => new(SymbolRole::Data, part(scope, &parsed.symbol.name)?),
    };
    match &parsed.symbol_type {
        ms::Type::MemberFunction(class, convention, parameters, this, returns) => {
            name.signature = Some(types::signature(*convention, parameters, *this, returns)?);
            name.member = Some(method(class));
            if class.contains(FuncClass::THUNK) {
                name.role = SymbolRole::Thunk;
            }
        }
        ms::Type::NonMemberFunction(convention, parameters, this, returns) => {
            name.signature = Some(types::signature(*convention, parameters, *this, returns)?);
        }
        ms::Type::Var(ty, kind, storage) => {
            let ty = types::convert(ty)?;
            // After a pointer, the qualifiers repeat those of what it points to.
            let is_indirect = matches!(ty.unqualified(), Type::Pointer(_));
            name.data_type = Some(if is_indirect { ty } else { ty.qualified(types::qualifiers(*storage)) });
            name.member = static_member(*kind);
        }
        _ => {}
    }
    if name.role == SymbolRole::Data && name.signature.is_some() {
        name.role = SymbolRole::Function;
    }
    normalise_special_member(&mut name, operator)?;
    Some(name)
}

fn normalise_special_member(name: &mut CxxName, operator: Option<&Operator<'_>>) -> Option<()> {
    let Some(signature) = &mut name.signature else { return Some(()) };
    match name.path.identifier {
        Identifier::Conversion(_) => {
            name.path = renamed(&name.path, Identifier::Conversion(signature.returns.clone()?))?
        }
        Identifier::Constructor => (name.variant, signature.returns) = (Some(Variant::Complete), None),
        Identifier::Destructor => {
            // A deleting destructor's flags are a parameter of the ABI, not of the source.
            signature.parameters.clear();
            signature.returns = None;
            name.variant = Some(match operator? {
                Operator::Dtor => Variant::Base,
                Operator::VBaseDtor => Variant::Complete,
                _ => Variant::Deleting,
            });
        }
        _ => {}
    }
    Some(())
}

/// The role of a special name, such as a vtable, whose scope is the entity that it belongs to.
fn role_for_scope(operator: &Operator<'_>) -> Option<SymbolRole> {
    Some(match operator {
        Operator::VFTable => SymbolRole::Vtable,
        Operator::LocalVFTable => SymbolRole::ClassTable("local vtable"),
        Operator::VBTable => SymbolRole::ClassTable("virtual base table"),
        Operator::RTTIBaseClassDescriptor(..) => SymbolRole::ClassTable("RTTI base class descriptor"),
        Operator::RTTIBaseClassArray => SymbolRole::ClassTable("RTTI base class array"),
        Operator::RTTIClassHierarchyDescriptor => SymbolRole::ClassTable("RTTI class hierarchy descriptor"),
        Operator::RTTIClassCompleteObjectLocator => SymbolRole::ClassTable("RTTI complete object locator"),
        Operator::LocalStaticGuard(_) | Operator::LocalStaticThreadGuard(_) => SymbolRole::Guard,
        Operator::VCall => SymbolRole::Helper("virtual call thunk"),
        Operator::DefaultCtorClosure => SymbolRole::Helper("default constructor closure"),
        Operator::CopyCtorClosure => SymbolRole::Helper("copy constructor closure"),
        Operator::DynamicInitializer => SymbolRole::Helper("dynamic initializer"),
        Operator::DynamicAtexitDtor => SymbolRole::Helper("atexit destructor"),
        _ => return None,
    })
}

fn method(class: &FuncClass) -> MemberInfo {
    let access = if class.contains(FuncClass::PRIVATE) {
        Access::Private
    } else if class.contains(FuncClass::PROTECTED) {
        Access::Protected
    } else {
        Access::Public
    };
    let dispatch = if class.contains(FuncClass::STATIC) {
        Dispatch::Static
    } else if class.contains(FuncClass::VIRTUAL) {
        Dispatch::Virtual
    } else {
        Dispatch::Direct
    };
    MemberInfo { access, dispatch }
}

fn static_member(kind: VarStorageKind) -> Option<MemberInfo> {
    let access = match kind {
        VarStorageKind::PrivateStatic => Access::Private,
        VarStorageKind::ProtectedStatic => Access::Protected,
        VarStorageKind::PublicStatic => Access::Public,
        VarStorageKind::Global | VarStorageKind::FunctionLocalStatic => return None,
    };
    Some(MemberInfo { access, dispatch: Dispatch::Static })
}

fn path(symbol: &ms::Symbol<'_>) -> Option<Arc<Path>> {
    part(scope(&symbol.scope)?, &symbol.name)
}

/// The inner `None` is the global namespace.
fn scope(scope: &ms::NameSequence<'_>) -> Option<Option<Arc<Path>>> {
    let mut named = scope.names.iter().rev().filter(|name| !matches!(name, Name::Discriminator(_)));
    named.try_fold(None, |outer, name| part(outer, name).map(Some))
}

fn part(scope: Option<Arc<Path>>, name: &Name<'_>) -> Option<Arc<Path>> {
    match name {
        Name::Template(name, arguments) => {
            Path::new(scope, identifier(name)?, Some(types::list(arguments)?), Vec::new())
        }
        _ => Path::plain(scope, identifier(name)?),
    }
}

fn identifier(name: &Name<'_>) -> Option<Identifier> {
    Some(match name {
        Name::NonTemplate(bytes) => {
            let text = std::str::from_utf8(bytes).ok()?;
            match text.strip_prefix("<lambda_").and_then(|rest| rest.strip_suffix('>')) {
                Some(number) => Identifier::Lambda(number.into()),
                None => Identifier::Source(text.into()),
            }
        }
        Name::AnonymousNamespace(_) => Identifier::AnonymousNamespace,
        Name::ParsedName(function) => Identifier::Enclosing(Arc::new(CxxName { variant: None, ..convert(function)? })),
        Name::Operator(Operator::Ctor) => Identifier::Constructor,
        Name::Operator(
            Operator::Dtor | Operator::VBaseDtor | Operator::ScalarDeletingDtor | Operator::VectorDeletingDtor,
        ) => Identifier::Destructor,
        // The target is the return type, which comes later.
        Name::Operator(Operator::Conversion) => Identifier::Conversion(Type::Parameter(0)),
        Name::Operator(operator) => Identifier::Operator(spelling(operator)?),
        _ => return None,
    })
}

#[rustfmt::skip]
fn spelling(operator: &Operator<'_>) -> Option<&'static str> {
    use Operator::*;
    Some(match operator {
        New => "new", Delete => "delete", ArrayNew => "new[]", ArrayDelete => "delete[]", CoroutineAwait => "co_await",
        Equal => "=", RShift => ">>", LShift => "<<", Bang => "!", EqualEqual => "==", BangEqual => "!=",
        Subscript => "[]", Arrow => "->", Star => "*", PlusPlus => "++", MinusMinus => "--", Minus => "-", Plus => "+",
        Amp => "&", ArrowStar => "->*", Slash => "/", Percent => "%", Less => "<", LessEqual => "<=", Greater => ">",
        GreaterEqual => ">=", Comma => ",", Call => "()", Tilde => "~", Caret => "^", Pipe => "|", AmpAmp => "&&",
        PipePipe => "||", StarEqual => "*=", PlusEqual => "+=", MinusEqual => "-=", SlashEqual => "/=",
        PercentEqual => "%=", GreaterGreaterEqual => ">>=", LessLessEqual => "<<=", AmpEqual => "&=",
        PipeEqual => "|=", CaretEqual => "^=",
        _ => return None,
    })
}
