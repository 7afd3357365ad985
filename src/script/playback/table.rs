//! The rows of a CSV or JSON Lines file, as people save them.

use crate::error::{Error, Origin, Result};
use serde_json::{Map, Value};
use std::path::Path;

/// Lines that may come before the header.
const MOST_TITLE_LINES: usize = 200;
const DELIMITERS: [u8; 5] = *b",;\t| ";

#[derive(Default)]
pub struct Table {
    pub columns: indexmap::IndexSet<String>,
    /// Each with its line, and the column and the value of each cell that is not empty.
    pub rows: Vec<(usize, Vec<(usize, Value)>)>,
}

/// A spreadsheet's error, such as `#REF!`, does not start one.
fn is_comment(line: &str) -> bool {
    let first = line.trim_start().split(DELIMITERS.map(char::from)).next().unwrap_or_default();
    let is_error = first == "#N/A" || first.ends_with(['!', '?']) && first == first.to_uppercase();
    first.starts_with('#') && !is_error || first.starts_with('%') || first.starts_with("//")
}

fn cells(line: &str, delimiter: u8) -> Vec<String> {
    if delimiter == b' ' {
        return line.split_whitespace().map(String::from).collect();
    }
    let plain = || line.split(char::from(delimiter)).map(|cell| cell.trim().to_string()).collect();
    let quoted = || {
        let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).from_reader(line.as_bytes());
        Some(reader.records().next()?.ok()?.iter().map(|cell| cell.trim().trim_matches('"').to_string()).collect())
    };
    line.contains('"').then(quoted).flatten().unwrap_or_else(plain)
}

/// Text that is no number stays text.
fn value(cell: &str) -> Option<Value> {
    let plain = cell.trim_start_matches('\'').replace('\u{2212}', "-");
    match plain.parse::<f64>().or_else(|_| plain.replacen(',', ".", 1).parse()) {
        // Stamps in nanoseconds have more digits than a float.
        Ok(_) if let Ok(whole) = plain.parse::<i64>() => Some(whole.into()),
        Ok(number) if number.is_finite() => Some(number.into()),
        _ => (!cell.is_empty()).then(|| cell.into()),
    }
}

impl Table {
    /// `is_time` tells the column that marks the header.
    pub fn read(path: &Path, is_time: impl Fn(&str) -> bool) -> Result<Self> {
        let text = crate::text::read(path)?;
        let lines: Vec<_> = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).collect();
        let fault = |line: usize, message: String| Error::input(message).at(Origin::Line(path.into(), line));
        let mut table = Self::default();
        if lines
            .iter()
            .find(|(_, line)| !is_comment(line))
            .is_some_and(|(_, line)| line.trim_start().starts_with(['{', '[']))
        {
            for (number, line) in lines.into_iter().filter(|(_, line)| !is_comment(line)) {
                let row = serde_json::from_str(line.trim().trim_end_matches(','));
                let row =
                    row.map_err(|cause| fault(number, format!("expected one JSON object on each line: {cause}")))?;
                table.rows.push((number, Vec::new()));
                table.flatten("", row);
            }
            return Ok(table);
        }
        let header_in = |(index, (_, line)): (usize, &(usize, &str))| {
            let split =
                DELIMITERS.map(|delimiter| (delimiter, cells(line.trim_start_matches(['#', '%', ' ']), delimiter)));
            // A title may mention the time, but the next row will not have as many words.
            let next = lines[index + 1..].iter().find(|(_, line)| !is_comment(line)).map_or("", |(_, line)| line);
            let fits = |delimiter: u8, names: &[String]| delimiter != b' ' || cells(next, b' ').len() == names.len();
            let is_header = |(delimiter, names): &(u8, Vec<String>)| {
                names.iter().filter(|name| !name.is_empty()).count() > 1
                    && names.iter().any(|name| is_time(name))
                    && fits(*delimiter, names)
            };
            split.into_iter().find(is_header).map(|(delimiter, names)| (index, delimiter, names))
        };
        let header = lines.iter().enumerate().take(MOST_TITLE_LINES).find_map(header_in);
        let (first, delimiter, names) =
            header.ok_or_else(|| Error::in_file(path, "found no header with a `time` column and another beside it"))?;
        if let Some(name) = names.iter().find(|name| !name.is_empty() && !table.columns.insert(name.to_string())) {
            return Err(fault(lines[first].0, format!("two columns are named `{name}`")));
        }
        let places: Vec<_> = names.iter().map(|name| table.columns.get_index_of(name)).collect();
        // The first line with a decimal point, and with a decimal comma.
        let mut marks = [None; 2];
        for (number, line) in lines[first + 1..].iter().filter(|(_, line)| !is_comment(line)) {
            let (cells, mut row) = (cells(line, delimiter), Vec::new());
            if cells.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
                let hint = if delimiter == b',' { "; numbers with decimal commas need quotes" } else { "" };
                return Err(fault(
                    *number,
                    format!("the row has {} cells, and the header {}{hint}", cells.len(), names.len()),
                ));
            }
            for (cell, column) in cells.iter().zip(&places).filter(|_| cells != names) {
                let Some((column, value)) = column.zip(value(cell)) else { continue };
                for (mark, first) in ['.', ','].into_iter().zip(&mut marks).filter(|_| value.is_number()) {
                    *first = first.or(cell.contains(mark).then_some(*number));
                }
                let may_be_thousands = delimiter == b','
                    && value.is_number()
                    && cell.split_once(',').is_some_and(|(_, rest)| rest.len() == 3);
                if may_be_thousands {
                    return Err(fault(
                        *number,
                        format!("the comma in `{cell}` may mark thousands or decimals; write it with a point or none"),
                    ));
                }
                row.push((column, value));
            }
            table.rows.extend((!row.is_empty()).then_some((*number, row)));
        }
        match marks {
            [Some(point), Some(comma)] => Err(fault(
                comma,
                format!(
                    "a number has a comma, and one on line {point} a point; use one decimal mark, and none for thousands"
                ),
            )),
            _ => Ok(table),
        }
    }

    /// Adds a map's values to the last row, with the keys above each joined by dots.
    fn flatten(&mut self, above: &str, map: Map<String, Value>) {
        for (key, value) in map {
            let name = match above {
                "" => key,
                _ if key.contains('.') => format!("{above}.{}", Value::from(key)),
                _ => format!("{above}.{key}"),
            };
            match value {
                Value::Object(inner) => self.flatten(&name, inner),
                Value::Null => {}
                value => {
                    let column = self.columns.insert_full(name).0;
                    self.rows.last_mut().expect("a row is begun").1.push((column, value));
                }
            }
        }
    }
}
