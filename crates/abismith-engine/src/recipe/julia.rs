//! A recipe's `[package.julia]` table. The manifest keeps it, as an export reads no recipe.

use std::collections::BTreeMap;

use abismith_common::{Error, Result, suggest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Recipe;
use crate::util::names::InnerPath;
use crate::util::string_types::checked_string;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct JuliaNames {
    /// The name of the JLL package. `_jll` may be left off.
    pub name: Option<JuliaIdentifier>,
    /// The variable for each product, by the product's name or path.
    pub variables: BTreeMap<InnerPath, JuliaIdentifier>,
}

checked_string!(
    /// A name in Julia.
    JuliaIdentifier,
    |text: &str| match text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        true => Ok(text.to_owned()),
        false => Err(Error::input(format!("`{text}` cannot be a name in Julia"))
            .help("use letters, digits and `_`, starting with a letter")),
    }
);

impl JuliaNames {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Recipe {
    /// A misspelt product would keep its default variable, and nothing would say so.
    pub(super) fn check_julia_variables(&self) -> Result<()> {
        let mut products: Vec<&str> = Vec::new();
        for table in [&self.base].into_iter().chain(self.overrides.values()).flat_map(|layer| &layer.products) {
            products.extend(table.libraries.iter().flatten().map(|library| &*library.name));
            products.extend(table.executables.iter().flatten().map(|name| &**name));
            products.extend(table.files.iter().flatten().map(|path| &**path));
        }
        match self.package().julia.variables.keys().find(|product| !products.contains(&&***product)) {
            Some(product) => Err(self.refuse(
                self.package.span(),
                format!("[package.julia] gives a variable to `{product}`, which is not under [products]"),
                suggest::advice(product, products),
            )),
            None => Ok(()),
        }
    }
}
