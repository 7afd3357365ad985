//! Rasterises the ids and depth of a draw list.

use super::coverage::Coverage;
use super::culling;
use super::materials::Features;
use super::sieve::{self, sieve};
use super::stage::Stage;
use super::visibility::{Bin, DrawList, Item};
use crate::error::Result;
use crate::gpu::{Bindings, Call, DepthUse, Draw, Frame, Targets};
use crate::world::{CLUMP_BITS, Feature, View};
use rayon::prelude::*;

/// Once about this many triangles are kept in one pass, further meshes are drawn whole.
const MAX_SIEVED_TRIANGLES: i64 = 10 << 20;
/// The share of the clumps' triangles that is drawn in the first phase.
const OCCLUDERS: f64 = 0.3;
/// A second phase pays from one of their triangles to so many samples.
const WORTH_CULLING: u64 = 25;

impl DrawList {
    /// The depth past which clumps wait for the second phase.
    fn second_phase(&self, stage: &Stage, samples: u32) -> f64 {
        let clumps = self
            .items
            .iter()
            .filter(|item| !item.unseen && item.coverage != Coverage::Blended && is_clump(stage, item));
        let mut clumps: Vec<_> = clumps.map(|item| (item.depth, u64::from(item.triangles(stage)))).collect();
        clumps.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (total, mut nearer) = (clumps.iter().map(|(_, triangles)| triangles).sum::<u64>(), 0);
        let past = clumps.into_iter().find(|(_, triangles)| {
            nearer += triangles;
            nearer as f64 > OCCLUDERS * total as f64
        });
        past.filter(|_| total * WORTH_CULLING >= samples.into()).map_or(f64::INFINITY, |(depth, _)| depth)
    }

    /// Draws ids and depth, or depth alone, of all that is not blended. The view comes with its uniform.
    pub fn rasterise(
        &self,
        frame: &mut Frame,
        name: &'static str,
        stage: &Stage,
        (view, uniform): (&View, &Bindings),
        targets: Targets,
    ) -> Result<()> {
        self.draw(frame, name, stage, view, self.bins.iter().map(|bin| (bin, uniform.clone())).collect(), targets)
    }

    /// Draws some bins, each with bindings of its own.
    pub fn draw(
        &self,
        frame: &mut Frame,
        name: &'static str,
        stage: &Stage,
        view: &View,
        bins: Vec<(&Bin, Bindings)>,
        targets: Targets,
    ) -> Result<()> {
        let (layout, multisampled) = (&stage.world.layout, targets.depth.desc.samples > 1);
        let samples = |item: &Item| {
            item.rect.size().iter().fold(targets.depth.desc.samples, |all, side| all.saturating_mul(*side))
        };
        let mut room = MAX_SIEVED_TRIANGLES;
        let mut suits = |item: &Item| {
            let (mesh, plain) = (item.mesh(stage), layout.instances[item.instance].feature.is_none());
            let fits = room > 0 && plain && sieve::suits_within(frame.gpu, mesh, samples(item));
            // Few of a dense mesh's triangles are left.
            room -= i64::from(fits) * i64::from(mesh.faces().min(2 * samples(item).min(1 << 30)));
            fits
        };
        let chosen = bins.iter().flat_map(|(bin, _)| bin.items.clone()).filter(|index| suits(&self.items[*index]));
        let inputs: Vec<_> = chosen.map(|index| (index, &self.items[index])).collect();
        let sift = |(index, item): (usize, &Item)| {
            let (geometry, instance) = (&layout.models[item.mesh.model].geometry, &layout.instances[item.instance]);
            (index, sieve(geometry, item.mesh.mesh, instance, view, item.cull, multisampled))
        };
        let (mut kept, mut sieved) = (Vec::new(), vec![None; self.items.len()]);
        for (index, indices) in Vec::from_par_iter(inputs.into_par_iter().map(sift)) {
            sieved[index] = Some(kept.len() as u32..(kept.len() + indices.len()) as u32);
            if kept.is_empty() { kept = indices } else { kept.extend(indices) }
        }
        let kept = sieved.iter().any(Option::is_some).then(|| frame.upload(&kept));
        let second_phase =
            self.second_phase(stage, targets.scissor[2] * targets.scissor[3] * targets.depth.desc.samples);
        let (mut draws, mut calls) = (Vec::new(), Vec::new());
        for (bin, own) in bins {
            let (batch, mut next) = (&stage.batches[bin.batch], bin.items.start as u32);
            let strokes = batch.look.features.contains(Features::STROKES);
            for run in self.items[bin.items.clone()]
                .chunk_by(|a, b| (a.coverage, a.cull, a.clipped) == (b.coverage, b.cull, b.clipped))
            {
                let (coverage, cull, first_call) = (run[0].coverage, run[0].cull, calls.len());
                let nearest =
                    run.iter().filter(|item| !item.unseen).map(|item| item.depth).fold(f64::INFINITY, f64::min);
                let maps = if coverage == Coverage::Blended { &batch.bindings } else { &batch.cutout_bindings };
                let draw = |indices| Draw {
                    variant: batch.look.raster(
                        (coverage, run[0].clipped),
                        self.purpose,
                        targets.color.is_none(),
                        multisampled,
                    ),
                    cull,
                    bindings: maps.clone().and(&own).and(&self.bindings).bind("batch", &bin.uniform),
                    indices,
                };
                // The draws of whole meshes, and of sieved ones.
                let (mut numbers, mut rest) = ([None; 2], run);
                while let Some(item) = rest.first() {
                    let (own, mesh) = (&sieved[next as usize], item.mesh(stage));
                    let alike = |(other, sieved): &(&Item, &Option<_>)| {
                        other.mesh == item.mesh && sieved.is_none() && !is_clump(stage, item)
                    };
                    let copies;
                    (copies, rest) =
                        rest.split_at(rest.iter().zip(&sieved[next as usize..]).take_while(alike).count().max(1));
                    let number = *numbers[usize::from(own.is_some())].get_or_insert_with(|| {
                        draws.push(draw(if own.is_some() {
                            kept.clone()
                        } else {
                            (!strokes).then(|| batch.model.indices(frame.gpu))
                        }));
                        draws.len() - 1
                    });
                    let corners = 3 * mesh.first_triangle()..3 * (mesh.first_triangle() + mesh.triangles());
                    let elements = own.clone().unwrap_or(if strokes { corners } else { mesh.indices.clone() });
                    let (instance, first) = (&layout.instances[item.instance], next << CLUMP_BITS);
                    let drawn = if is_clump(stage, item) {
                        first..first + instance.copies()
                    } else {
                        next..next + copies.len() as u32
                    };
                    next += copies.len() as u32;
                    let is_late = is_clump(stage, item) && coverage != Coverage::Blended && item.depth > second_phase;
                    calls.push((
                        (is_late, coverage, nearest, first_call, item.depth),
                        ((number, elements, drawn), instance.bounds),
                    ));
                }
            }
        }
        calls.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        let culls = layout.scene.render.culling.occlusion
            && frame.gpu.draws_indirectly()
            && targets.scissor[2] * targets.scissor[3] > 0;
        let early = calls.partition_point(|((is_late, ..), _)| !(culls && *is_late));
        let (boxed, calls): (Vec<_>, Vec<Call>) = calls.into_iter().map(|(_, boxed)| (boxed.clone(), boxed.0)).unzip();
        frame.raster(name, targets, &draws, &calls[..early])?;
        if early == calls.len() {
            return Ok(());
        }
        let [arguments, culled] = culling::sift(frame, view, &targets, &boxed[early..])?;
        stage.culled.borrow_mut().push(culled);
        frame.raster(
            name,
            Targets { cleared: false, depth_use: DepthUse::Keep, arguments: Some(&arguments), ..targets },
            &draws,
            &calls[early..],
        )
    }
}

fn is_clump(stage: &Stage, item: &Item) -> bool {
    matches!(stage.world.layout.instances[item.instance].feature, Some(Feature::Clump { .. }))
}
