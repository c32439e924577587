//! Enums that cross as `{code, args}`: the errors and the notices.
//!
//! Serde would derive 2 kB of code to read each of their variants, a quarter of what the window
//! loads at its start. Here all share one reader.

use serde::{
    Deserialize,
    de::{DeserializeOwned, Error as _},
};
use serde_json::{Error, Map, Value};

/// Defines such an enum. An argument that a stored value lacks must be an `Option`.
macro_rules! coded {
    (
        $(#[$about:meta])*
        pub enum $name:ident {$(
            $(#[$variant_about:meta])*
            $variant:ident $({$($(#[$field_about:meta])* $field:ident: $type:ty),* $(,)?})?,
        )*}
    ) => {
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, specta::Type, strum::VariantNames)]
        #[serde(tag = "code", content = "args", rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name {$(
            $(#[$variant_about])*
            $variant $({$($(#[$field_about])* $field: $type),*})?,
        )*}

        impl $name {
            fn from_coded(coded: &mut $crate::coded::Coded) -> serde_json::Result<Self> {
                match coded.variant().as_str() {
                    $(stringify!($variant) => {
                        Ok(Self::$variant $({$($field: coded.take(stringify!($field))?),*})?)
                    })*
                    _ => Err(coded.unknown()),
                }
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                Self::from_coded(&mut serde::Deserialize::deserialize(from)?)
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}

/// Any variant, before its arguments have their types.
#[derive(Deserialize)]
pub(crate) struct Coded {
    code: String,
    args: Option<Map<String, Value>>,
}

impl Coded {
    /// `TooLarge` for `too_large`.
    pub fn variant(&self) -> String {
        let mut name = String::new();
        for mut letters in self.code.split('_').map(str::chars) {
            name.extend(letters.next().map(|first| first.to_ascii_uppercase()));
            name.extend(letters);
        }
        name
    }

    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, Error> {
        let value = self.args.as_mut().and_then(|args| args.remove(name));
        T::deserialize(value.unwrap_or_default())
            .map_err(|error| Error::custom(format_args!("`{name}` of `{}`: {error}", self.code)))
    }

    pub fn unknown(&self) -> Error {
        Error::custom(format_args!("unknown code `{}`", self.code))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json, to_value};

    coded! {
        pub enum Sample {
            Plain,
            NotUtf8 { paths: Vec<String>, line: u32, branch: Option<String> },
            NoAPIKey,
        }
    }

    #[test]
    fn each_variant_is_read_as_it_was_written() {
        let with_arguments = Sample::NotUtf8 {
            paths: vec!["a".to_owned()],
            line: 3,
            branch: Some("main".to_owned()),
        };
        for sample in [Sample::Plain, with_arguments, Sample::NoAPIKey] {
            let written = to_value(&sample).expect("JSON");
            assert_eq!(from_value::<Sample>(written).expect("a sample"), sample);
        }
    }

    #[test]
    fn another_versions_arguments_are_read_in_any_order() {
        let stored = r#"{"args": {"later": 1, "line": 3, "paths": []}, "code": "not_utf8"}"#;
        let wanted = Sample::NotUtf8 {
            paths: Vec::new(),
            line: 3,
            branch: None,
        };
        let read = serde_json::from_str::<Sample>(stored);
        assert_eq!(read.expect("a sample"), wanted);
    }

    #[test]
    fn a_refusal_names_the_code_and_the_argument() {
        for (stored, cause) in [
            (json!({"code": "later"}), "unknown code `later`"),
            (json!({"code": "not_utf8"}), "`paths` of `not_utf8`"),
            (
                json!({"code": "not_utf8", "args": {"paths": [], "line": -1}}),
                "`line` of `not_utf8`",
            ),
        ] {
            let error = from_value::<Sample>(stored).expect_err(cause).to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
