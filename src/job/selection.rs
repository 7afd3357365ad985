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

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.0.iter().flat_map(|(first, last, step)| (*first..=*last).step_by(*step as usize))
    }
}

/// From frames in rising order.
impl FromIterator<u64> for FrameSet {
    fn from_iter<I: IntoIterator<Item = u64>>(frames: I) -> Self {
        let frames: Vec<u64> = frames.into_iter().collect();
        Self(frames.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], run[run.len() - 1], 1)).collect())
    }
}

impl std::fmt::Display for FrameSet {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let range = |range: &(u64, u64, u64)| match *range {
            (first, last, _) if first == last => first.to_string(),
            (first, last, 1) => format!("{first}-{last}"),
            (first, last, step) => format!("{first}-{last}:{step}"),
        };
        write!(out, "{}", self.0.iter().map(range).collect::<Vec<_>>().join(","))
    }
}

/// One of `count` contiguous runs whose lengths differ by at most one. `index` counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub fn part_of<T>(self, all: &[T]) -> &[T] {
        let start = |index: u32| (all.len() * index as usize).div_ceil(self.count as usize);
        &all[start(self.index - 1)..start(self.index)]
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        shard.filter(|shard| (1..=shard.count).contains(&shard.index)).ok_or("expected I/N, with I from 1 to N")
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
