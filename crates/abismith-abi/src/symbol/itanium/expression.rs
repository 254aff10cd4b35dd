//! Literals, and a walk over other expressions that finds their end and the substitutions inside them.

use std::sync::Arc;

use super::{ItaniumParser, NameUse, Nesting};
use crate::symbol::Type;

/// An operator's spelling and its number of operands.
#[rustfmt::skip]
pub(super) fn operator(code: &str) -> Option<(&'static str, usize)> {
    Some(match code {
        "nw" => ("new", 1), "na" => ("new[]", 1), "dl" => ("delete", 1), "da" => ("delete[]", 1),
        "aw" => ("co_await", 1), "ps" => ("+", 1), "ng" => ("-", 1), "ad" => ("&", 1), "de" => ("*", 1),
        "co" => ("~", 1), "nt" => ("!", 1), "pp" => ("++", 1), "mm" => ("--", 1), "pl" => ("+", 2), "mi" => ("-", 2),
        "ml" => ("*", 2), "dv" => ("/", 2), "rm" => ("%", 2), "an" => ("&", 2), "or" => ("|", 2), "eo" => ("^", 2),
        "aS" => ("=", 2), "pL" => ("+=", 2), "mI" => ("-=", 2), "mL" => ("*=", 2), "dV" => ("/=", 2),
        "rM" => ("%=", 2), "aN" => ("&=", 2), "oR" => ("|=", 2), "eO" => ("^=", 2), "ls" => ("<<", 2),
        "rs" => (">>", 2), "lS" => ("<<=", 2), "rS" => (">>=", 2), "eq" => ("==", 2), "ne" => ("!=", 2),
        "lt" => ("<", 2), "gt" => (">", 2), "le" => ("<=", 2), "ge" => (">=", 2), "ss" => ("<=>", 2),
        "aa" => ("&&", 2), "oo" => ("||", 2), "cm" => (",", 2), "pm" => ("->*", 2), "pt" => ("->", 2),
        "cl" => ("()", 2), "ix" => ("[]", 2), "qu" => ("?", 3),
        _ => return None,
    })
}

impl ItaniumParser<'_> {
    pub(super) fn literal(&mut self) -> Option<Type> {
        let start = self.rest;
        self.expect("L")?;
        if self.eat("_Z") || self.eat("Z") {
            let outer_arguments = self.template_arguments.clone();
            let entity = self.encoding(Nesting::Inner)?;
            self.template_arguments = outer_arguments;
            return self.expect("E").map(|()| Type::Entity(Arc::new(entity)));
        }
        // A floating literal is its bits, in hexadecimal.
        let is_floating = self.rest.starts_with(['f', 'd', 'e', 'g']) || self.rest.starts_with("DF");
        self.any_type()?;
        let sign = if self.eat("n") { -1 } else { 1 };
        let digits = self.take_while(|byte| byte.is_ascii_digit() || matches!(byte, b'a'..=b'f' | b'_'));
        self.expect("E")?;
        let value = digits.parse::<i128>().ok().filter(|_| !is_floating);
        Some(value.map_or_else(|| self.expression_since(start), |value| Type::Value(sign * value)))
    }

    /// What follows `X` in a template argument.
    pub(super) fn expression_argument(&mut self) -> Option<Type> {
        let start = self.rest;
        let argument = match self.rest.as_bytes() {
            [b'T', ..] => self.template_parameter()?,
            [b's', b'p', b'T', ..] => self.take(2).and_then(|_| self.template_parameter())?,
            [b'a', b'd', b'L', ..] => self.take(2).and_then(|_| self.literal())?,
            _ => self.expression().map(|()| self.expression_since(start))?,
        };
        self.optional_arguments()?;
        self.expect("E").map(|()| argument)
    }

    pub(super) fn expression(&mut self) -> Option<()> {
        self.nested(|this| match this.rest.as_bytes() {
            [b'L', ..] => this.literal().map(drop),
            [b'T', ..] => this.template_parameter().and_then(|_| this.optional_arguments()),
            [b'0'..=b'9', ..] => this.simple_id(),
            [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..] => this.function_parameter(),
            [b'u', ..] => {
                this.take(1).and_then(|_| this.source_name()).and_then(|_| this.until_end(Self::template_argument))
            }
            _ => this.operation(),
        })
    }

    fn function_parameter(&mut self) -> Option<()> {
        if self.eat("fpT") {
            return Some(());
        }
        self.take_while(|byte| byte.is_ascii_alphanumeric());
        self.expect("_")
    }

    fn operation(&mut self) -> Option<()> {
        let operands = match self.take(2)? {
            "sr" => return self.unresolved_name(),
            "on" => return self.identifier().and_then(|_| self.optional_arguments()),
            "dn" if self.peek()?.is_ascii_digit() => return self.simple_id(),
            "dn" | "st" | "at" | "ti" => return self.any_type().map(drop),
            "cl" | "il" => return self.until_end(Self::expression),
            "tl" => return self.any_type().and_then(|_| self.until_end(Self::expression)),
            "sP" => return self.until_end(Self::template_argument),
            "nw" | "na" => return self.new_expression(),
            "rq" => return self.until_end(Self::requirement),
            "rQ" => {
                while !self.eat("_") {
                    self.any_type()?;
                }
                return self.until_end(Self::requirement);
            }
            "cv" => {
                self.any_type()?;
                return if self.eat("_") { self.until_end(Self::expression) } else { self.expression() };
            }
            "dc" | "sc" | "cc" | "rc" => self.any_type().map(|_| 1)?,
            "pp" | "mm" if self.eat("_") => 1,
            "fl" | "fr" => self.take(2).map(|_| 1)?,
            "fL" | "fR" => self.take(2).map(|_| 2)?,
            "tr" => 0,
            "gs" | "sz" | "az" | "te" | "nx" | "sp" | "sZ" | "tw" => 1,
            "dt" | "ds" | "di" | "dx" => 2,
            "dX" => 3,
            code => operator(code)?.1,
        };
        (0..operands).try_for_each(|_| self.expression())
    }

    fn new_expression(&mut self) -> Option<()> {
        while !self.eat("_") {
            self.expression()?;
        }
        self.any_type()?;
        self.eat("pi");
        self.until_end(Self::expression)
    }

    fn requirement(&mut self) -> Option<()> {
        match self.take(1)? {
            "T" => self.any_type().map(drop),
            "X" | "Q" => self.expression(),
            "N" => Some(()),
            "R" => self.name(NameUse::Mention).map(drop),
            _ => None,
        }
    }

    /// What follows `sr`. GCC writes a type and a name. Clang writes plain qualifiers up to `E`, then a name.
    fn unresolved_name(&mut self) -> Option<()> {
        let has_qualifiers = self.is_from_clang && (self.eat("N") || self.peek()?.is_ascii_digit());
        if !has_qualifiers || !self.peek()?.is_ascii_digit() {
            self.any_type()?;
        }
        if has_qualifiers {
            self.until_end(Self::simple_id)?;
        }
        self.expression()
    }

    fn simple_id(&mut self) -> Option<()> {
        self.source_name()?;
        self.optional_arguments()
    }

    fn optional_arguments(&mut self) -> Option<()> {
        if self.peek() == Some(b'I') { self.template_arguments(NameUse::Mention).map(drop) } else { Some(()) }
    }
}
