//! Makes a name safe to hand to msvc-demangler, and respells what that crate does not know.
//!
//! The crate recurses without a bound, copies a tree for each back-reference, and overflows on some numbers. A stack
//! overflow cannot be caught, so this walks the same grammar first, builds nothing, and refuses what is too large.

use crate::symbol::CallingConvention;
use crate::symbol::limits::MAX_SIZE;

/// Lower than the model's limit, as the crate's stack frames are large.
const MAX_DEPTH: usize = 96;
/// The grammar's limit on each table of back-references.
const TABLE_LENGTH: usize = 10;

pub(super) struct Validated {
    pub(super) text: String,
    /// The symbol's own convention, where `text` has cdecl in its place.
    pub(super) convention: Option<CallingConvention>,
    /// The symbol's real operator, where `text` has a placeholder operator instead.
    pub(super) operator: Option<&'static str>,
}

pub(super) fn validate(mangled: &str) -> Option<Validated> {
    let result = Validated { text: String::with_capacity(mangled.len()), convention: None, operator: None };
    let mut validator = Validator {
        rest: mangled,
        result,
        names: Vec::new(),
        parameters: None,
        largest_type: 0,
        repeated: 0,
        depth: 0,
    };
    validator.symbol()?;
    validator.rest.is_empty().then_some(validator.result)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ThisPointer {
    Present,
    Absent,
}

/// Whether a signature belongs to a function's symbol or to a function type.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FunctionUse {
    Symbol,
    Type,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TypeList {
    Parameters,
    TemplateArguments,
}

/// Whether a name that is a template instance is added to the table of back-references. A plain name always is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TemplateBackReference {
    Record,
    Skip,
}

struct Validator<'a> {
    rest: &'a str,
    result: Validated,
    /// The text and size of each name that a back-reference digit can refer to.
    names: Vec<(&'a str, usize)>,
    /// Inside a template, the parameter types that a back-reference digit can refer to.
    parameters: Option<Vec<&'a str>>,
    /// An upper bound on the size of a type that a back-reference digit can refer to.
    largest_type: usize,
    repeated: usize,
    depth: usize,
}

impl<'a> Validator<'a> {
    fn symbol(&mut self) -> Option<()> {
        self.expect("?")?;
        if self.eat("?@") {
            return self.through_at_sign();
        }
        // The crate misreads a string literal's text.
        if self.rest.starts_with("?_C") {
            return None;
        }
        let is_numbered_guard = self.respell("$TSS", "?_B") || self.respell("$S", "?_B");
        let is_guard = is_numbered_guard || self.rest.starts_with("?_B") || self.rest.starts_with("?__J");
        if is_numbered_guard {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix('@')?;
        } else if self.rest.starts_with('$') {
            return None;
        } else {
            self.unqualified_name(TemplateBackReference::Skip)?;
        }
        self.scope()?;
        if is_guard {
            (self.eat("4IA") || self.respell("4HA", "4IA") || self.eat("5")).then_some(())?;
            return if self.rest.is_empty() { Some(()) } else { self.number().map(drop) };
        }
        // ARM64EC's mark.
        self.respell("$$h", "");
        // A vtordisp thunk, which the crate knows only as a plain one.
        if ["$0", "$2", "$4"].iter().any(|code| self.respell(code, "W")) {
            let length = self.result.text.len();
            self.number()?;
            self.result.text.truncate(length);
            return self.number().and_then(|_| self.function(ThisPointer::Present, FunctionUse::Symbol));
        }
        match self.next()? {
            b'0'..=b'4' => {
                self.any_type()?;
                self.respell("E", "");
                self.expect_one_of("ABCD")
            }
            b'6' | b'7' => self.expect_one_of("ABCD").and_then(|()| self.base_classes()),
            b'8' | b'9' => Some(()),
            b'$' => self
                .expect("B")
                .and_then(|()| self.number())
                .and_then(|_| self.expect("A"))
                .and_then(|()| self.expect_one_of("AE")),
            class => self.function_of_class(class),
        }
    }

    /// The crate reads only the first base class that a table is for, and ignores the rest.
    fn base_classes(&mut self) -> Option<()> {
        self.scope()?;
        if self.depth == 0 {
            self.rest = "";
        }
        Some(())
    }

    fn function_of_class(&mut self, class: u8) -> Option<()> {
        if b"GHOPWX".contains(&class) {
            self.number()?;
        }
        (class.is_ascii_uppercase() && class != b'Z').then_some(())?;
        let this = if b"CDKLSTY".contains(&class) { ThisPointer::Absent } else { ThisPointer::Present };
        self.function(this, FunctionUse::Symbol)
    }

    fn function(&mut self, this: ThisPointer, function_use: FunctionUse) -> Option<()> {
        if this == ThisPointer::Present {
            for modifier in ["E", "I", "F"] {
                self.eat(modifier);
            }
            let _ = self.eat("G") || self.eat("H");
            self.expect_one_of("ABCD")?;
        }
        let unknown = [("Q", CallingConvention::Vectorcall), ("w", CallingConvention::Regcall)];
        match unknown.into_iter().find(|(code, _)| self.respell(code, "A")) {
            Some((_, convention)) if function_use == FunctionUse::Symbol && self.depth == 0 => {
                self.result.convention = Some(convention)
            }
            Some(_) => {}
            None => self.expect_one_of("ABCEGI")?,
        }
        if self.eat("?") {
            self.expect_one_of("ABCD")?;
        }
        // Only constructors, destructors and lambdas have no return type.
        if !self.respell("@", "X") {
            self.any_type()?;
        }
        if !self.eat("X") {
            self.list(TypeList::Parameters)?;
        }
        (self.eat("Z") || self.respell("_E", "Z")).then_some(())
    }

    fn list(&mut self, kind: TypeList) -> Option<()> {
        while !self.eat("@") && !self.eat("Z") {
            let (start, before) = (self.rest, self.size());
            self.any_type()?;
            let text = &start[..start.len() - self.rest.len()];
            if let Some(known) = self.parameters.as_mut().filter(|known| known.len() < TABLE_LENGTH) {
                known
                    .extend((kind == TypeList::Parameters && text.len() > 1 && !known.contains(&text)).then_some(text));
            }
            self.largest_type = self.largest_type.max(self.size() - before);
        }
        Some(())
    }

    fn any_type(&mut self) -> Option<()> {
        self.nested(Self::type_body)
    }

    fn type_body(&mut self) -> Option<()> {
        // A deduced return type becomes a class of that name.
        if self.rest.starts_with("?<") || matches!(self.rest.as_bytes(), [b'?', b'0'..=b'9', b'@', ..]) {
            self.respell("?", "V");
            return self.qualified_name(TemplateBackReference::Record);
        }
        if self.eat("P6") || self.respell("Q6", "P6") || self.eat("A6") || self.eat("$$A6") {
            return self.function(ThisPointer::Absent, FunctionUse::Type);
        }
        if self.eat("P8") || self.respell("Q8", "P8") {
            self.qualified_name(TemplateBackReference::Skip)?;
            self.eat("E");
            self.expect_one_of("ABCD")?;
            return self.function(ThisPointer::Absent, FunctionUse::Type);
        }
        if self.peek()? == b'$' {
            return self.extended_type();
        }
        // The crate wrongly counts a template's own arguments among the parameters, so these are written out.
        if let (Some(known), digit @ b'0'..=b'9') = (&self.parameters, self.peek()?) {
            let (text, after) = (*known.get(usize::from(digit - b'0'))?, &self.rest[1..]);
            self.rest = text;
            self.repeat(text.len()).and_then(|()| self.any_type())?;
            self.rest = after;
            return Some(());
        }
        match self.next()? {
            b'0'..=b'9' => self.repeat(self.largest_type),
            b'T' | b'U' | b'V' => self.qualified_name(TemplateBackReference::Record),
            b'W' => self.expect("4").and_then(|()| self.qualified_name(TemplateBackReference::Record)),
            b'A' | b'B' | b'P' | b'Q' | b'R' | b'S' => self.pointee(),
            b'Y' => self.array(),
            b'_' => self.expect_one_of("NJKLMWQSU"),
            code => b"XDCEFGHIJKMNO".contains(&code).then_some(()),
        }
    }

    fn extended_type(&mut self) -> Option<()> {
        if self.eat("$0") {
            self.number().map(drop)
        } else if ["$S", "$$V", "$$Z", "$$$V", "$$T"].iter().any(|code| self.eat(code)) {
            Some(())
        } else if self.eat("$$BY") {
            self.array()
        } else if self.eat("$$Q") {
            self.pointee()
        } else if self.eat("$$A8@@") {
            self.function(ThisPointer::Present, FunctionUse::Type)
        } else if self.eat("$$Y") {
            self.qualified_name(TemplateBackReference::Skip)
        } else if self.eat("$$C") {
            self.expect_one_of("ABCD")?;
            // After a qualifier, the crate reads only one-letter codes.
            (!["W4", "P6", "P8", "A6", "$"].iter().any(|code| self.rest.starts_with(code))).then_some(())?;
            self.any_type()
        } else {
            None
        }
    }

    fn pointee(&mut self) -> Option<()> {
        self.eat("E");
        // `__restrict` and `__unaligned`.
        self.respell("I", "");
        self.respell("F", "");
        self.expect_one_of("ABCD")?;
        self.any_type()
    }

    fn array(&mut self) -> Option<()> {
        let dimensions = usize::try_from(self.number()?).ok().filter(|count| self.depth + count < MAX_DEPTH)?;
        (0..dimensions).try_for_each(|_| self.number().map(drop))?;
        if self.eat("$$C") {
            self.expect_one_of("ABCD")?;
        }
        self.depth += dimensions;
        self.any_type()?;
        self.depth -= dimensions;
        Some(())
    }

    fn qualified_name(&mut self, back_reference: TemplateBackReference) -> Option<()> {
        self.unqualified_name(back_reference)?;
        self.scope()
    }

    fn scope(&mut self) -> Option<()> {
        while !self.eat("@") {
            match self.rest.as_bytes() {
                [b'?', b'?', ..] => self.expect("?").and_then(|()| self.nested(Self::symbol))?,
                [b'?', b'A', b'0', b'x', ..] => self.record_name(Self::through_at_sign)?,
                [b'?', b'A', ..] => self.expect("?A@")?,
                [b'?', b'0'..=b'9' | b'B'..=b'P', ..] => self.expect("?").and_then(|()| self.number()).map(drop)?,
                [b'?', code, ..] if *code != b'$' => return None,
                _ => self.unqualified_name(TemplateBackReference::Record)?,
            }
        }
        Some(())
    }

    fn unqualified_name(&mut self, back_reference: TemplateBackReference) -> Option<()> {
        match self.rest.as_bytes() {
            [digit @ b'0'..=b'9', ..] => {
                let index = usize::from(digit - b'0');
                self.next()?;
                // The crate keeps one of two equal templates that are spelled differently, which shifts its table.
                let may_shift =
                    self.names.iter().take(index + 1).filter(|(text, _)| text.starts_with("?$")).count() > 1;
                let candidates = self.names.get(index..)?.iter().take(if may_shift { usize::MAX } else { 1 });
                self.repeat(candidates.map(|(_, size)| *size).max()?)
            }
            [b'?', b'$', ..] if back_reference == TemplateBackReference::Record => self.record_name(Self::template),
            [b'?', b'$', ..] => self.template(),
            [b'?', ..] => self.operator(),
            _ => self.record_name(Self::through_at_sign),
        }
    }

    fn template(&mut self) -> Option<()> {
        self.expect("?$")?;
        let outer = (std::mem::take(&mut self.names), std::mem::take(&mut self.largest_type));
        let parameters = self.parameters.replace(Vec::new());
        self.nested(|this| this.unqualified_name(TemplateBackReference::Record))?;
        self.list(TypeList::TemplateArguments)?;
        ((self.names, self.largest_type), self.parameters) = (outer, parameters);
        Some(())
    }

    fn operator(&mut self) -> Option<()> {
        if self.result.text.len() <= "??$".len() && self.respell("?__M", "?M") {
            self.result.operator = Some("<=>");
            return Some(());
        }
        if self.eat("?_R0?") {
            return self.expect_one_of("ABCD").and_then(|()| self.any_type());
        }
        if self.respell("?_R0", "?_R0?A") {
            return self.any_type();
        }
        if self.eat("?_R1") {
            return (0..4).try_for_each(|_| self.number().map(drop));
        }
        let _ = self.eat("?_R") || self.eat("?__") || self.eat("?_") || self.eat("?");
        self.next().map(drop)
    }

    fn record_name(&mut self, read: fn(&mut Self) -> Option<()>) -> Option<()> {
        let (start, before) = (self.rest, self.size());
        read(self)?;
        let text = &start[..start.len() - self.rest.len()];
        let is_full = self.names.iter().filter(|(known, _)| !known.starts_with("?$")).count() >= TABLE_LENGTH;
        if !is_full && self.names.iter().all(|(known, _)| *known != text) {
            self.names.push((text, self.size() - before));
        }
        Some(())
    }

    fn number(&mut self) -> Option<i64> {
        let sign = if self.eat("?") { -1 } else { 1 };
        let mut value = 0i64;
        if self.peek()?.is_ascii_digit() {
            return Some(sign * i64::from(self.next()? - b'0' + 1));
        }
        while !self.eat("@") {
            value = value << 4 | i64::from(self.next().filter(|digit| (b'A'..=b'P').contains(digit))? - b'A');
        }
        Some(value.wrapping_mul(sign))
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.depth += 1;
        (self.depth <= MAX_DEPTH).then(|| read(self))??;
        self.depth -= 1;
        Some(())
    }

    fn size(&self) -> usize {
        self.result.text.len() + self.repeated
    }

    fn repeat(&mut self, size: usize) -> Option<()> {
        self.repeated += size;
        (self.repeated <= MAX_SIZE).then_some(())
    }

    fn through_at_sign(&mut self) -> Option<()> {
        let (name, _) = self.rest.split_at(self.rest.find('@')? + 1);
        self.expect(name)
    }

    fn peek(&self) -> Option<u8> {
        self.rest.bytes().next()
    }

    fn next(&mut self) -> Option<u8> {
        let code = self.peek()?;
        self.expect(self.rest.get(..1)?).map(|()| code)
    }

    fn respell(&mut self, from: &str, to: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(from) else { return false };
        self.rest = rest;
        self.result.text.push_str(to);
        true
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.respell(prefix, prefix)
    }

    fn expect(&mut self, prefix: &str) -> Option<()> {
        self.eat(prefix).then_some(())
    }

    fn expect_one_of(&mut self, codes: &str) -> Option<()> {
        self.next().filter(|code| codes.as_bytes().contains(code)).map(drop)
    }
}
