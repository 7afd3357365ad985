//! Dotted paths, the one way to name a setting.

use serde_json::{Map, Value};
use std::fmt::{self, Display};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KeyPath(pub Vec<String>);

impl KeyPath {
    pub fn of(keys: &[&str]) -> Self {
        Self(keys.iter().map(|key| key.to_string()).collect())
    }

    /// Parses `objects."Cube.001".scale`.
    pub fn parse(text: &str) -> Result<Self, String> {
        match Self::parse_start(text)? {
            (path, "") => Ok(path),
            _ => Err(format!("`{text}` is not a dotted path; put a name with `=` or `.` in double quotes")),
        }
    }

    /// Parses the path at the start of `text`, and returns it with the rest.
    pub fn parse_start(text: &str) -> Result<(Self, &str), String> {
        let (mut keys, mut rest) = (Vec::new(), text.trim());
        loop {
            let key;
            if rest.starts_with('"') {
                let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
                key = strings.next().and_then(Result::ok).ok_or(format!("`{text}` has an unclosed quote"))?;
                rest = &rest[strings.byte_offset()..];
            } else {
                let end = rest.find(['.', '=']).unwrap_or(rest.len());
                (key, rest) = (rest[..end].trim().to_string(), &rest[end..]);
            }
            if key.is_empty() {
                return Err(format!("`{text}` has an empty name in its path"));
            }
            keys.push(key);
            match rest.strip_prefix('.') {
                Some(more) if keys.len() < 32 => rest = more,
                _ => return Ok((Self(keys), rest.trim_start())),
            }
        }
    }

    pub fn child(&self, key: &str) -> Self {
        Self(self.0.iter().cloned().chain([key.to_string()]).collect())
    }

    /// The tree that holds `value` at this path and nothing else.
    pub fn wrap(&self, value: Value) -> Value {
        self.0.iter().rev().fold(value, |inner, key| Value::Object(Map::from_iter([(key.clone(), inner)])))
    }

    pub fn find<'a>(&self, tree: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(tree, |node, key| node.get(key))
    }
}

impl Display for KeyPath {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let quote = |key: &String| match key.contains(['.', '=', '"', ' ']) {
            true => Value::from(key.as_str()).to_string(),
            false => key.clone(),
        };
        write!(out, "{}", self.0.iter().map(quote).collect::<Vec<_>>().join("."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_names_keep_their_dots_and_print_back() {
        let (path, rest) = KeyPath::parse_start(r#"objects."Cube.0=1".scale=2"#).unwrap();
        assert_eq!((&path, rest), (&KeyPath::of(&["objects", "Cube.0=1", "scale"]), "=2"));
        assert_eq!(KeyPath::parse(&path.to_string()).unwrap(), path);
    }

    #[test]
    fn malformed_paths_are_refused() {
        for text in ["", "a..b", "a.", r#"a."b"#, "a=b", r#""a"b"#] {
            assert!(KeyPath::parse(text).is_err(), "{text}");
        }
    }
}
