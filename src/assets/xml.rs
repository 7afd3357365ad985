//! What the readers of URDF and COLLADA share.

use roxmltree::{Document, Node};

/// Parsing takes a frame of the stack for each level.
const MAX_DEPTH: usize = 200;

/// Text in UTF-8, or in whichever encoding a byte-order mark names.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn parse(text: &str) -> Result<Document<'_>, String> {
    let mut depth = 0_usize;
    for tag in text.split('<').skip(1).filter(|tag| !tag.starts_with(['!', '?'])) {
        let is_empty = tag.split_once('>').is_some_and(|(inside, _)| inside.ends_with('/'));
        depth = if tag.starts_with('/') { depth.saturating_sub(1) } else { depth + usize::from(!is_empty) };
        if depth > MAX_DEPTH {
            return Err(format!("its elements are nested more than {MAX_DEPTH} deep"));
        }
    }
    // Editors leave blank lines before the declaration.
    let text = if text.trim_start().starts_with("<?xml") { text.trim_start() } else { text };
    Document::parse(text).map_err(|cause| format!("it is not valid XML: {cause}"))
}

pub fn children<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

/// The first element at a path of names.
pub fn find<'a, 'i>(node: Node<'a, 'i>, path: &[&'static str]) -> Option<Node<'a, 'i>> {
    path.iter().try_fold(node, |node, name| children(node, name).next())
}

pub fn fault(node: Node, message: impl std::fmt::Display) -> String {
    let line = node.document().text_pos_at(node.range().start).row;
    format!("line {line}: <{}> {message}", node.tag_name().name())
}

pub fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Result<&'a str, String> {
    node.attribute(name).ok_or_else(|| fault(node, format!("has no `{name}`")))
}

/// `text` is the node's own, or one of its attributes.
pub fn list<T: std::str::FromStr>(node: Node, text: &str) -> Result<Vec<T>, String> {
    let number = |word: &str| word.parse().map_err(|_| fault(node, format!("has `{word:.40}` in place of a number")));
    text.split_ascii_whitespace().map(number).collect()
}

pub fn numbers<const N: usize>(node: Node, text: &str) -> Result<[f64; N], String> {
    let found = <[f64; N]>::try_from(list(node, text)?).ok().filter(|all| all.iter().all(|each| each.is_finite()));
    found.ok_or_else(|| fault(node, format!("needs {N} finite numbers, and has `{:.60}`", text.trim())))
}
