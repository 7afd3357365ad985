//! Pasted text as upper-case words, and messages that point back into it.

use super::groups::fits;

pub struct Word {
    pub text: String,
    /// Bytes from the start of the text.
    pub offset: usize,
    pub starts_line: bool,
}

const LINE_ENDS: [char; 2] = ['\n', '\r'];
/// What archives put before a report: NOAA's date and time, and Ogimet's.
const STAMPS: [&str; 3] = ["####/##/##", "##:##", "############"];

/// `=` is a word of its own.
pub fn split(text: &str) -> Vec<Word> {
    let is_gap = |c: char| c.is_whitespace() || "=,\"'`‘’“”\u{feff}\u{200b}".contains(c);
    let (mut words, mut offset, mut starts_line) = (Vec::new(), 0, true);
    for piece in text.split_inclusive(is_gap) {
        let word = piece.trim_end_matches(is_gap);
        if !word.is_empty() && !STAMPS.iter().any(|stamp| fits(word, stamp)) {
            // Word processors turn the sign of light weather into a dash.
            words.push(Word { text: word.to_ascii_uppercase().replace(['–', '−'], "-"), offset, starts_line });
            starts_line = false;
        }
        if piece.ends_with('=') {
            words.push(Word { text: "=".into(), offset: offset + word.len(), starts_line });
        }
        starts_line |= piece.ends_with(LINE_ENDS);
        offset += piece.len();
    }
    words
}

/// The message with its line and column, then that line with a caret under the place.
pub fn point_at(text: &str, offset: usize, message: &str) -> String {
    const WIDTH: usize = 100;
    let start = text[..offset].rfind(LINE_ENDS).map_or(0, |at| at + 1);
    let (number, column) = (text[..offset].matches('\n').count() + 1, text[start..offset].chars().count());
    let line = text[start..].chars().take_while(|c| !LINE_ENDS.contains(c));
    let line: Vec<_> = line.map(|c| if c.is_control() { ' ' } else { c }).collect();
    let first = column.saturating_sub(WIDTH / 2).min(line.len().saturating_sub(WIDTH));
    let end = line.len().min(first + WIDTH);
    let [before, after] = [first > 0, end < line.len()].map(|cut| if cut { "..." } else { "" });
    let (shown, indent) = (String::from_iter(&line[first..end]), " ".repeat(before.len() + column - first));
    format!("line {number}, column {}: {message}\n{before}{shown}{after}\n{indent}^", column + 1)
}
