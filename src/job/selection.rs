//! Which frames a run takes.

use std::str::FromStr;

/// Inclusive ranges with steps: `0-9,20-40:2`.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameSet(Vec<(u64, u64, u64)>);

impl FrameSet {
    pub fn contains(&self, frame: u64) -> bool {
        self.0
            .iter()
            .any(|(first, last, step)| (*first..=*last).contains(&frame) && (frame - first).is_multiple_of(*step))
    }
}

impl FromStr for FrameSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let number =
                |text: &str| text.trim().parse::<u64>().map_err(|_| format!("`{part}` is not like 7, 0-9 or 20-40:2"));
            let (span, step) = part.split_once(':').unwrap_or((part, "1"));
            let (first, last) = span.split_once("..").or(span.split_once('-')).unwrap_or((span, span));
            match (number(first)?, number(last)?, number(step)?) {
                (first, last, _) if first > last => Err(format!("`{part}` runs backward")),
                (.., 0) => Err(format!("`{part}` has a step of 0")),
                range => Ok(range),
            }
        };
        text.split(',').map(|part| range(part.trim())).collect::<Result<_, _>>().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_inclusive_and_may_step() {
        let set: FrameSet = "1-3, 5,7..12:2".parse().unwrap();
        assert_eq!((0..20).filter(|frame| set.contains(*frame)).collect::<Vec<_>>(), [1, 2, 3, 5, 7, 9, 11]);
        for text in ["", "3-1", "1-", "-1", "1-5:0", "a", "1,,2"] {
            assert!(text.parse::<FrameSet>().is_err(), "{text}");
        }
    }
}
