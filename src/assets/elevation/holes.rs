//! Fills holes by push and pull (Gortler et al. 1996, "The Lumigraph").

/// Passes of averaging at each level, which take out the step at a hole's rim.
const SWEEPS: usize = 8;

/// Replaces all that is not finite. At least one value must be.
pub fn fill(values: &mut [f32], width: usize) {
    let height = values.len() / width;
    let holes: Vec<_> = (0..values.len() as u32).filter(|&at| !values[at as usize].is_finite()).collect();
    if holes.is_empty() || holes.len() == values.len() {
        return;
    }
    let holes = holes.iter().map(|&at| (at as usize % width, at as usize / width));
    let (half_width, half_height) = (width.div_ceil(2), height.div_ceil(2));
    let mean_under = |at: usize| {
        let (x, y) = (at % half_width * 2, at / half_width * 2);
        let block = (y..height.min(y + 2)).flat_map(|y| &values[y * width..][x..width.min(x + 2)]);
        let (sum, count) = block.filter(|v| v.is_finite()).fold((0.0, 0.0), |(sum, n), &v| (sum + v as f64, n + 1.0));
        (sum / count) as f32
    };
    let mut half: Vec<_> = (0..half_width * half_height).map(mean_under).collect();
    fill(&mut half, half_width);
    // Bilinear: a sample lies a quarter of the way from its parent to the next one.
    let parents = |at: usize, side: usize| [(at.saturating_sub(1) / 2, at), (at.div_ceil(2).min(side - 1), at + 1)];
    let weight = |parity: usize| if parity % 2 == 1 { 0.75 } else { 0.25 };
    for (x, y) in holes.clone() {
        let row = |y: usize| parents(x, half_width).map(|(x, parity)| half[y * half_width + x] * weight(parity));
        let rows = parents(y, half_height).map(|(y, parity)| row(y).iter().sum::<f32>() * weight(parity));
        values[y * width + x] = rows[0] + rows[1];
    }
    for (x, y) in std::iter::repeat_n(holes, SWEEPS).flatten() {
        let around = [
            (x.saturating_sub(1), y),
            ((x + 1).min(width - 1), y),
            (x, y.saturating_sub(1)),
            (x, (y + 1).min(height - 1)),
        ];
        values[y * width + x] = around.iter().map(|(x, y)| values[y * width + x] / 4.0).sum();
    }
}
