//! Qualified, local and unqualified names, and the substitutions that stand for them.

use std::rc::Rc;
use std::sync::Arc;

use super::expression::operator;
use super::types::replaced;
use super::{ItaniumParser, MODULE, NameUse, Nesting, Substitution, variant_of};
use crate::symbol::{BuiltinType, Identifier, Path, Qualifiers, Reference, Type, Variant};

/// A name, with the properties of the function that the grammar encodes inside the name.
pub(super) struct Head {
    pub(super) path: Arc<Path>,
    pub(super) this: Qualifiers,
    pub(super) this_reference: Option<Reference>,
    pub(super) variant: Option<Variant>,
    /// Whether the name is looked up in a scope that depends on a template parameter.
    pub(super) is_dependent: bool,
}

impl Head {
    pub(super) fn has_return_type(&self) -> bool {
        let is_conversion = matches!(self.path.identifier, Identifier::Conversion(_));
        self.path.arguments.is_some() && self.variant.is_none() && !is_conversion
    }
}

impl ItaniumParser<'_> {
    pub(super) fn name(&mut self, name_use: NameUse) -> Option<Head> {
        self.name_in(None, name_use)
    }

    fn name_in(&mut self, mut path: Option<Arc<Path>>, name_use: NameUse) -> Option<Head> {
        if self.eat("Z") {
            return self.nested(|this| this.local_name(name_use));
        }
        let is_nested = self.eat("N");
        let (mut this, mut this_reference, mut variant) = (Qualifiers::default(), None, None);
        if is_nested {
            self.eat("H");
            this = self.qualifiers();
            this_reference = self.reference_qualifier();
        }
        let (uses_before, mut is_dependent) = (self.parameter_uses, false);
        loop {
            match self.rest.as_bytes() {
                [b'S', b't', ..] => {
                    self.take(2)?;
                    path = Some(std_namespace()?);
                    continue;
                }
                [b'S', ..] => {
                    let known = self.substitution()?;
                    if known != MODULE {
                        path = Some(Path::of_type(known)?);
                    }
                    continue;
                }
                [b'M', ..] if is_nested => {
                    self.take(1)?;
                    continue;
                }
                [b'T', ..] => path = Some(Path::of_type(self.template_parameter()?)?),
                [b'D', b't' | b'T', ..] => path = Some(Path::of_type(self.decltype()?)?),
                [b'I', ..] => path = Some(self.instantiate(&*path?, name_use)?),
                _ => {
                    is_dependent |= self.parameter_uses != uses_before;
                    let identifier;
                    (identifier, variant) = self.identifier()?;
                    path = Some(Path::new(path, identifier, None, self.abi_tags()?)?);
                }
            }
            let so_far = path.clone()?;
            if if is_nested { self.eat("E") } else { self.peek() != Some(b'I') || so_far.arguments.is_some() } {
                return Some(Head { path: so_far, this, this_reference, variant, is_dependent });
            }
            let prefix = if is_dependent { Type::Dependent(so_far) } else { Type::Named(None, so_far) };
            self.substitutions.push(Substitution {
                meaning: prefix,
                mentions_parameter: self.parameter_uses != uses_before,
                origin: None,
            });
        }
    }

    fn instantiate(&mut self, template: &Path, name_use: NameUse) -> Option<Arc<Path>> {
        let arguments = self.template_arguments(name_use)?;
        // A conversion template names its target before the arguments that say what it is.
        if let Identifier::Conversion(target) = &template.identifier {
            let argument =
                |ty: &Type| if let Type::Parameter(index) = ty { arguments.get(*index).cloned() } else { None };
            let identifier = Identifier::Conversion(replaced(target, &argument)?);
            return Path::new(template.scope.clone(), identifier, Some(arguments), template.abi_tags.clone());
        }
        template.with_arguments(arguments)
    }

    fn local_name(&mut self, name_use: NameUse) -> Option<Head> {
        let (outer_arguments, outer_uses) = (self.template_arguments.clone(), self.parameter_uses);
        let mut function = self.encoding(Nesting::Inner)?;
        self.expect("E")?;
        self.parameter_uses = outer_uses;
        if name_use == NameUse::Mention {
            self.template_arguments = outer_arguments;
        }
        function.variant = None;
        let scope = Path::plain(None, Identifier::Enclosing(Arc::new(function)))?;
        let head = if self.eat("s") {
            let path = Path::plain(Some(scope), Identifier::Unnamed("string literal".into()))?;
            Head { path, this: Qualifiers::default(), this_reference: None, variant: None, is_dependent: false }
        } else {
            if matches!(self.rest.as_bytes(), [b'd', b'_' | b'0'..=b'9', ..]) {
                self.take(1)?;
                self.index(10)?;
            }
            self.name_in(Some(scope), name_use)?
        };
        // The discriminator, which tells apart locals of one name.
        match self.rest.as_bytes() {
            [b'_', b'0'..=b'9', ..] => self.take(2).map(drop)?,
            [b'_', b'_', b'0'..=b'9', ..] => self.take(2).and_then(|_| self.index(10)).map(drop)?,
            _ => {}
        }
        Some(head)
    }

    pub(super) fn identifier(&mut self) -> Option<(Identifier, Option<Variant>)> {
        // A module's name, then the marks of a friend and of internal linkage.
        while self.eat("WP") || self.eat("W") {
            self.source_name()?;
            self.substitutions.push(Substitution { meaning: MODULE, mentions_parameter: false, origin: None });
        }
        self.eat("F");
        self.eat("L");
        if self.peek()?.is_ascii_digit() {
            let name = self.source_name()?;
            let is_anonymous = name.starts_with("_GLOBAL__N");
            return Some((
                if is_anonymous { Identifier::AnonymousNamespace } else { Identifier::Source(name.into()) },
                None,
            ));
        }
        let code = self.take(2)?;
        let identifier = match code {
            "C1" | "C2" | "C3" | "C4" | "C5" => return Some((Identifier::Constructor, Some(variant_of(&code[1..])))),
            "D0" | "D1" | "D2" | "D4" | "D5" => return Some((Identifier::Destructor, Some(variant_of(&code[1..])))),
            "CI" => {
                let variant = variant_of(self.take(1)?);
                self.any_type()?;
                return Some((Identifier::Constructor, Some(variant)));
            }
            "DC" => self.until_end(Self::source_name).map(|()| Identifier::Unnamed("structured binding".into()))?,
            "Ut" => Identifier::Unnamed(format!("unnamed type#{}", self.index(10)? + 1).into()),
            "Ul" => self.lambda()?,
            "li" => Identifier::LiteralOperator(self.source_name()?.into()),
            "cv" => {
                let was_in_conversion = std::mem::replace(&mut self.in_conversion, true);
                let target = self.with_unknown_parameters(Self::any_type);
                self.in_conversion = was_in_conversion;
                Identifier::Conversion(target?)
            }
            _ => Identifier::Operator(operator(code)?.0),
        };
        Some((identifier, None))
    }

    fn lambda(&mut self) -> Option<Identifier> {
        self.with_unknown_parameters(|this| {
            while this.at_parameter_declaration() {
                this.parameter_declaration()?;
            }
            this.until_end(|this| if this.eat("Q") { this.expression() } else { this.any_type().map(drop) })
        })?;
        Some(Identifier::Lambda((self.index(10)? + 1).to_string().into()))
    }

    fn with_unknown_parameters<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let (arguments, uses) = (std::mem::take(&mut self.template_arguments), self.parameter_uses);
        let parsed = parse(self);
        (self.template_arguments, self.parameter_uses) = (arguments, uses);
        parsed
    }

    fn abi_tags(&mut self) -> Option<Vec<Arc<str>>> {
        let mut tags = Vec::new();
        while self.eat("B") {
            tags.push(self.source_name()?.into());
        }
        Some(tags)
    }

    pub(super) fn substitution(&mut self) -> Option<Type> {
        self.expect("S")?;
        if !self.peek()?.is_ascii_lowercase() {
            let index = self.index(36)?;
            let Substitution { meaning, mentions_parameter, origin } = self.substitutions.get(index)?.clone();
            self.parameter_uses += usize::from(mentions_parameter);
            let identity = |arguments: &Option<Rc<[Type]>>| arguments.as_ref().map(Rc::as_ptr);
            return match origin.filter(|(_, arguments)| identity(arguments) != identity(&self.template_arguments)) {
                None => self.repeat(meaning),
                // A substitution stands for mangled text, and the `T_` in this text now refers to a different template.
                Some((text, _)) => {
                    let (rest, count) = (std::mem::replace(&mut self.rest, text), self.substitutions.len());
                    let meaning = self.nested(Self::any_type)?;
                    self.repeated += text.len() - self.rest.len();
                    self.rest = rest;
                    self.substitutions.truncate(count);
                    self.repeat(meaning)
                }
            };
        }
        let in_std = |name: &str, arguments| {
            Some(Type::Named(None, Path::new(std_namespace(), Identifier::Source(name.into()), arguments, Vec::new())?))
        };
        let char = || Type::Builtin(BuiltinType("char"));
        let of_char = |name| in_std(name, Some(vec![char()]));
        let stream = |name| in_std(name, Some(vec![char(), of_char("char_traits")?]));
        match self.take(1)? {
            "a" => in_std("allocator", None),
            "b" => in_std("basic_string", None),
            "s" => in_std("basic_string", Some(vec![char(), of_char("char_traits")?, of_char("allocator")?])),
            "i" => stream("basic_istream"),
            "o" => stream("basic_ostream"),
            "d" => stream("basic_iostream"),
            _ => None,
        }
    }
}

fn std_namespace() -> Option<Arc<Path>> {
    Path::plain(None, Identifier::Source("std".into()))
}
