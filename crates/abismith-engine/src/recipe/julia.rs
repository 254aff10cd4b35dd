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
    /// For a library: false to leave it unopened, or the flags to open it with.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub dlopen: BTreeMap<InnerPath, DlopenSetting>,
    /// Whether Julia downloads the build when the package is first loaded, and not when it is installed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lazy: bool,
    /// Julia code to run when the package is loaded, after its libraries are open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub init: Option<String>,
    /// Julia code that defines `augment_platform!(platform)`, which adds the tags that choose a variant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub augment: Option<String>,
    /// Julia packages other than JLLs that it depends on, each with its UUID.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub packages: BTreeMap<JuliaIdentifier, String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "false, or a list of flags such as \"RTLD_GLOBAL\"")]
pub enum DlopenSetting {
    IsOpened(bool),
    Flags(Vec<DlopenFlag>),
}

checked_string!(
    /// One of the flags of Julia's `Libdl.dlopen`.
    DlopenFlag,
    |text: &str| {
        let known = "RTLD_LAZY RTLD_NOW RTLD_LOCAL RTLD_GLOBAL RTLD_DEEPBIND RTLD_NODELETE RTLD_NOLOAD RTLD_FIRST".split(' ');
        match known.clone().any(|flag| flag == text) {
            true => Ok(text.to_owned()),
            false => Err(Error::input(format!("`{text}` is not a flag of dlopen")).help(suggest::advice(text, known))),
        }
    }
);

checked_string!(
    /// A name in Julia.
    JuliaIdentifier,
    |text: &str| match text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && text.chars().any(|c| c != '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        true => Ok(text.to_owned()),
        false => Err(Error::input(format!("`{text}` cannot be a name in Julia"))
            .help("use letters, digits and `_`, and do not start with a digit")),
    }
);

impl JuliaNames {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Recipe {
    /// A misspelt product would keep its default settings, and nothing would say so.
    pub(super) fn check_product_names(&self) -> Result<()> {
        let (mut products, julia) = (Vec::<&str>::new(), &self.package().julia);
        let tables = || [&self.base].into_iter().chain(self.overrides.values()).flat_map(|layer| &layer.products);
        for table in tables() {
            products.extend(table.libraries.iter().flatten().map(|library| &*library.name));
            products.extend(table.executables.iter().flatten().map(|name| &**name));
            products.extend(table.files.iter().flatten().map(|path| &**path));
        }
        let of_julia = |what| move |name: &'_ InnerPath| (what, name.to_string(), self.package.span());
        let sought = tables().flat_map(|table| table.find.keys());
        let mut named = (julia.variables.keys().map(of_julia("[package.julia] gives a variable to")))
            .chain(julia.dlopen.keys().map(of_julia("[package.julia] says how to open")))
            .chain(sought.map(|name| ("`find` says where to look for", name.get_ref().to_string(), name.span())));
        match named.find(|(_, name, _)| !products.contains(&&**name)) {
            Some((what, name, span)) => Err(self.refuse(
                span,
                format!("{what} `{name}`, which is not under [products]"),
                suggest::advice(&name, products),
            )),
            None => Ok(()),
        }
    }
}
