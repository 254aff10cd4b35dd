//! Types, template arguments and packs.

use std::sync::Arc;

use super::{ItaniumParser, MODULE, NameUse, PackHandling, Substitution};
use crate::symbol::{BuiltinType, Identifier, Path, Qualifiers, Reference, Signature, Type};

impl ItaniumParser<'_> {
    pub(super) fn any_type(&mut self) -> Option<Type> {
        if let Some((length, name)) = builtin(self.rest.as_bytes()) {
            self.take(length)?;
            return Some(Type::Builtin(BuiltinType(name)));
        }
        let (start, uses_before) = (self.rest, self.parameter_uses);
        let parsed = if self.peek()? == b'S' && !self.rest.starts_with("St") {
            match self.substitution()? {
                known if known == MODULE => self.nested(Self::class_type)?,
                known if self.peek() == Some(b'I') => self.instance_of(known)?,
                known => return Some(known),
            }
        } else {
            self.nested(Self::compound_type)?
        };
        let mentions_parameter = self.parameter_uses != uses_before;
        // The arguments that follow a conversion's target are not its own.
        let is_whole = self.peek() != Some(b'I');
        let origin = (mentions_parameter && is_whole).then(|| (start, self.template_arguments.clone()));
        self.substitutions.push(Substitution { meaning: parsed.clone(), mentions_parameter, origin });
        Some(parsed)
    }

    fn instance_of(&mut self, template: Type) -> Option<Type> {
        let is_dependent = matches!(template, Type::Dependent(_));
        let path = Path::of_type(template)?.with_arguments(self.template_arguments(NameUse::Mention)?)?;
        Some(if is_dependent { Type::Dependent(path) } else { Type::Named(None, path) })
    }

    fn compound_type(&mut self) -> Option<Type> {
        match self.rest.as_bytes() {
            [b'r' | b'V' | b'K', ..] => {
                let qualifiers = self.qualifiers();
                // A method's qualifiers and its type are one substitution, not two.
                if self.at_function_type() {
                    self.function_type(qualifiers)
                } else {
                    Some(self.any_type()?.qualified(qualifiers))
                }
            }
            _ if self.at_function_type() => self.function_type(Qualifiers::default()),
            [b'P', ..] => self.type_after(1).map(|inner| Type::Pointer(Arc::new(inner))),
            [b'R', ..] => self.type_after(1).map(|inner| inner.referenced(Reference::Lvalue)),
            [b'O', ..] => self.type_after(1).map(|inner| inner.referenced(Reference::Rvalue)),
            [b'T', b's' | b'u' | b'e', ..] => self.take(2).and_then(|_| self.class_type()),
            [b'T', ..] => self.parameter_type(),
            [b'D', b't' | b'T', ..] => self.decltype(),
            [b'D', b'p', ..] => self.pack_expansion(),
            [b'A' | b'M' | b'C' | b'G' | b'D' | b'u', ..] | [b'U', b'0'..=b'9', ..] => self.uncommon_type(),
            [b'N' | b'Z' | b'S' | b'U' | b'L' | b'W' | b'0'..=b'9', ..] => self.class_type(),
            _ => None,
        }
    }

    fn type_after(&mut self, skipped: usize) -> Option<Type> {
        self.take(skipped)?;
        self.any_type()
    }

    fn class_type(&mut self) -> Option<Type> {
        let head = self.name(NameUse::Mention)?;
        Some(if head.is_dependent { Type::Dependent(head.path) } else { Type::Named(None, head.path) })
    }

    fn parameter_type(&mut self) -> Option<Type> {
        let parameter = self.template_parameter()?;
        if self.peek() != Some(b'I') || self.in_conversion {
            return Some(parameter);
        }
        self.substitutions.push(Substitution { meaning: parameter.clone(), mentions_parameter: true, origin: None });
        self.instance_of(parameter)
    }

    fn uncommon_type(&mut self) -> Option<Type> {
        let start = self.rest;
        let words = match self.take(1)? {
            "A" => return Some(Type::Array(self.dimension()?, Arc::new(self.any_type()?))),
            "M" => return Some(Type::MemberPointer(Path::of_type(self.any_type()?)?, Arc::new(self.any_type()?))),
            "C" => "_Complex".into(),
            "G" => "_Imaginary".into(),
            "D" if self.eat("v") => format!("__vector({})", self.dimension()?.unwrap_or_default()).into(),
            "D" if self.eat("B") || self.eat("U") => return self.dimension().map(|_| self.expression_since(start)),
            "D" if self.eat("k") || self.eat("K") => {
                return self.name(NameUse::Mention).map(|_| Type::Builtin(BuiltinType("auto")));
            }
            code @ ("u" | "U") => {
                let name = self.source_name()?.into();
                let arguments =
                    if self.peek() == Some(b'I') { Some(self.template_arguments(NameUse::Mention)?) } else { None };
                if code == "u" {
                    let path = Path::new(None, Identifier::Source(name), arguments, Vec::new())?;
                    return Some(if path.arguments.is_some() {
                        Type::Dependent(path)
                    } else {
                        Type::Named(None, path)
                    });
                }
                // A vendor's qualifier and any `const` after it are one substitution.
                let qualifiers = self.qualifiers();
                return Some(Type::Extended(name, Arc::new(self.any_type()?.qualified(qualifiers))));
            }
            _ => return None,
        };
        Some(Type::Extended(words, Arc::new(self.any_type()?)))
    }

    /// The inner `None` is a length that is absent or still to be computed.
    fn dimension(&mut self) -> Option<Option<u64>> {
        let length = match self.peek()? {
            b'_' => None,
            b'0'..=b'9' => Some(self.number()? as u64),
            b'T' => match self.template_parameter()? {
                Type::Value(length) => u64::try_from(length).ok(),
                _ => None,
            },
            _ => self.expression().map(|()| None)?,
        };
        self.expect("_").map(|()| length)
    }

    pub(super) fn decltype(&mut self) -> Option<Type> {
        let start = self.rest;
        self.take(2)?;
        self.expression()?;
        self.expect("E").map(|()| self.expression_since(start))
    }

    fn at_function_type(&self) -> bool {
        matches!(self.rest.as_bytes(), [b'F', ..] | [b'D', b'o' | b'O' | b'w' | b'x', ..])
    }

    fn function_type(&mut self, this: Qualifiers) -> Option<Type> {
        let is_noexcept = self.eat("Do");
        if self.eat("DO") {
            self.until_end(Self::expression)?;
        } else if self.eat("Dw") {
            self.until_end(Self::any_type)?;
        }
        self.eat("Dx");
        self.expect("F")?;
        self.eat("Y");
        let (returns, parameters) = (Some(self.any_type()?), self.parameters()?);
        let this_reference = self.reference_qualifier();
        self.expect("E")?;
        Some(Type::Function(Arc::new(Signature {
            parameters,
            returns,
            this,
            this_reference,
            convention: None,
            is_noexcept,
        })))
    }

    pub(super) fn qualifiers(&mut self) -> Qualifiers {
        self.eat("r");
        let is_volatile = self.eat("V");
        Qualifiers { is_const: self.eat("K"), is_volatile }
    }

    pub(super) fn reference_qualifier(&mut self) -> Option<Reference> {
        if self.eat("R") { Some(Reference::Lvalue) } else { self.eat("O").then_some(Reference::Rvalue) }
    }

    pub(super) fn template_parameter(&mut self) -> Option<Type> {
        self.expect("T")?;
        let is_other_level = self.eat("L");
        if is_other_level {
            self.index(10)?;
        }
        let index = self.index(10)?;
        self.parameter_uses += 1;
        let argument = self.template_arguments.as_ref().and_then(|all| all.get(index)).filter(|_| !is_other_level);
        self.repeat(argument.cloned().unwrap_or(Type::Parameter(index)))
    }

    pub(super) fn template_arguments(&mut self, name_use: NameUse) -> Option<Vec<Type>> {
        self.expect("I")?;
        let (mut spread, mut as_written) = (Vec::new(), Vec::new());
        self.until_end(|this| {
            if this.eat("Q") {
                return this.expression();
            }
            let pack_handling = this.pack_handling();
            let argument = this.template_argument()?;
            as_written.extend((name_use == NameUse::Declaration).then(|| argument.clone()));
            Self::spread(argument, pack_handling, &mut spread);
            Some(())
        })?;
        if name_use == NameUse::Declaration {
            self.template_arguments = Some(as_written.into());
        }
        Some(spread)
    }

    /// How to handle a pack that comes next. It is kept whole if an enclosing expansion will take it apart.
    pub(super) fn pack_handling(&self) -> PackHandling {
        let awaits_expansion = self.in_pack_expansion && matches!(self.peek(), Some(b'T' | b'S'));
        if awaits_expansion { PackHandling::KeepWhole } else { PackHandling::Flatten }
    }

    pub(super) fn spread(item: Type, pack_handling: PackHandling, list: &mut Vec<Type>) {
        match item {
            Type::Pack(items) if pack_handling == PackHandling::Flatten => list.extend_from_slice(&items),
            other => list.push(other),
        }
    }

    pub(super) fn template_argument(&mut self) -> Option<Type> {
        self.nested(|this| {
            while this.at_parameter_declaration() {
                this.parameter_declaration()?;
            }
            if this.peek()? == b'L' {
                this.literal()
            } else if this.eat("X") {
                this.expression_argument()
            } else if this.eat("J") || this.eat("I") {
                let mut items = Vec::new();
                this.until_end(|this| {
                    this.template_argument().map(|item| Self::spread(item, PackHandling::Flatten, &mut items))
                })?;
                Some(Type::Pack(items.into()))
            } else {
                this.any_type()
            }
        })
    }

    pub(super) fn at_parameter_declaration(&self) -> bool {
        matches!(self.rest.as_bytes(), [b'T', b'y' | b'k' | b'n' | b't' | b'p', ..])
    }

    pub(super) fn parameter_declaration(&mut self) -> Option<()> {
        self.nested(|this| match this.take(2)? {
            "Ty" => Some(()),
            "Tk" => this.name(NameUse::Mention).map(drop),
            "Tn" => this.any_type().map(drop),
            "Tt" => this.until_end(Self::parameter_declaration),
            "Tp" => this.parameter_declaration(),
            _ => None,
        })
    }

    fn pack_expansion(&mut self) -> Option<Type> {
        let was_in_expansion = std::mem::replace(&mut self.in_pack_expansion, true);
        let pattern = self.type_after(2)?;
        self.in_pack_expansion = was_in_expansion;
        let mut length = None;
        pattern.visit(&mut |inner| {
            if let Type::Pack(items) = inner {
                length.get_or_insert(items.len());
            }
        });
        let Some(length) = length else { return Some(pattern) };
        let item = |ty: &Type, index| match ty {
            Type::Pack(items) => Some(items.get(index).unwrap_or(&Type::Parameter(index)).clone()),
            _ => None,
        };
        let items = (0..length).map(|index| self.repeat(replaced(&pattern, &|ty| item(ty, index))?));
        Some(Type::Pack(items.collect::<Option<_>>()?))
    }
}

/// A copy of `pattern` in which each part is replaced by the type that `by` returns for it, if any.
pub(super) fn replaced(pattern: &Type, by: &dyn Fn(&Type) -> Option<Type>) -> Option<Type> {
    if let Some(other) = by(pattern) {
        return Some(other);
    }
    let inside = |inner: &Type| replaced(inner, by);
    Some(match pattern {
        Type::Qualified(qualifiers, inner) => inside(inner)?.qualified(*qualifiers),
        Type::Pointer(inner) => Type::Pointer(inside(inner)?.into()),
        Type::Reference(kind, inner) => inside(inner)?.referenced(*kind),
        Type::Array(length, inner) => Type::Array(*length, inside(inner)?.into()),
        Type::Extended(words, inner) => Type::Extended(words.clone(), inside(inner)?.into()),
        Type::Named(keyword, path) => Type::Named(*keyword, replaced_in(path, by)?),
        Type::Dependent(path) => Type::Dependent(replaced_in(path, by)?),
        Type::MemberPointer(class, member) => Type::MemberPointer(replaced_in(class, by)?, inside(member)?.into()),
        Type::Function(signature) => Type::Function(Arc::new(Signature {
            parameters: signature.parameters.iter().map(inside).collect::<Option<_>>()?,
            returns: signature.returns.as_ref().map_or(Some(None), |it| inside(it).map(Some))?,
            ..**signature
        })),
        other => other.clone(),
    })
}

fn replaced_in(path: &Arc<Path>, by: &dyn Fn(&Type) -> Option<Type>) -> Option<Arc<Path>> {
    if let (Identifier::Type(inner), None) = (&path.identifier, &path.arguments) {
        return Path::of_type(replaced(inner, by)?);
    }
    let each = |all: &Vec<Type>| all.iter().map(|it| replaced(it, by)).collect::<Option<_>>().map(Some);
    let scope = path.scope.as_ref().map_or(Some(None), |scope| replaced_in(scope, by).map(Some))?;
    Path::new(scope, path.identifier.clone(), path.arguments.as_ref().map_or(Some(None), each)?, path.abi_tags.clone())
}

/// The length of a fundamental type's code, and its spelling.
#[rustfmt::skip]
fn builtin(code: &[u8]) -> Option<(usize, &'static str)> {
    const LETTERS: [&str; 26] = [
        "signed char", "bool", "char", "double", "long double", "float", "__float128", "unsigned char", "int",
        "unsigned int", "", "long", "unsigned long", "__int128", "unsigned __int128", "", "", "", "short",
        "unsigned short", "", "void", "wchar_t", "long long", "unsigned long long", "...",
    ];
    const LONGER: [(&str, &str); 17] = [
        ("Dn", "std::nullptr_t"), ("Da", "auto"), ("Dc", "decltype(auto)"), ("Du", "char8_t"), ("Ds", "char16_t"),
        ("Di", "char32_t"), ("Dh", "half"), ("Df", "decimal32"), ("Dd", "decimal64"), ("De", "decimal128"),
        ("DF16_", "_Float16"), ("DF32_", "_Float32"), ("DF64_", "_Float64"), ("DF128_", "_Float128"),
        ("DF32x", "_Float32x"), ("DF64x", "_Float64x"), ("DF16b", "std::bfloat16_t"),
    ];
    match *code.first()? {
        letter @ b'a'..=b'z' => Some((1, LETTERS[usize::from(letter - b'a')])).filter(|(_, name)| !name.is_empty()),
        b'D' => LONGER.iter().find(|(own, _)| code.starts_with(own.as_bytes())).map(|(own, name)| (own.len(), *name)),
        _ => None,
    }
}
