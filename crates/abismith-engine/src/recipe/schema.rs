//! The JSON Schema of a recipe, derived from the types that parse it. Types with custom parsers are described here.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use super::audit::Library;
use super::parsed::{DependencyValue, OptionValue, RecipeFile};
use crate::fetch::Addresses;
use crate::util::document::FormatVersion;

pub fn schema() -> Schema {
    // Draft 7 is what TOML editors read.
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(without_null));
    let mut schema = settings.into_generator().into_root_schema_for::<RecipeFile>();
    schema.insert("title".to_owned(), "abismith recipe".into());
    schema
}

/// TOML has no null: a key that is not wanted is left out.
fn without_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
}

macro_rules! described {
    ($($type:ty => $schema:tt)*) => {$(
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

described! {
    FormatVersion => { "description": "The version of this file's format.", "const": 1 }
    Addresses => { "type": ["string", "array"], "items": { "type": "string" } }
    OptionValue => { "type": ["boolean", "integer", "string", "array"], "items": { "type": ["integer", "string"] } }
    DependencyValue => {
        "description": "A version constraint such as `>=1.2`, or false to drop the dependency.",
        "anyOf": [{ "type": "string" }, { "const": false }]
    }
    Library => {
        "type": ["string", "object"],
        "properties": { "name": { "type": "string" }, "abi": { "description": "It exports no C++ name.", "enum": ["c"] } },
        "required": ["name"],
        "additionalProperties": false
    }
}
