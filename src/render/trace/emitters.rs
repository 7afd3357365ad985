//! The glowing triangles that shadow rays aim at, each as often as its power asks. See `trace/lights.wesl`.

use super::swatches::{Swatch, Swatches};
use crate::color::LUMINANCE;
use crate::error::Result;
use crate::gpu::{Bindings, Frame};
use crate::render::bvh::packed_uvs;
use crate::render::stage::Stage;
use crate::render::visibility::{DrawList, Item};
use crate::scene::Slot;
use glam::{Vec2, Vec4};

/// Paths still find the light of further ones, with more noise.
const MOST_TRIANGLES: usize = 1 << 20;
/// Taps that tell how brightly a triangle's part of a map glows.
const TAPS: u32 = 32;

#[derive(Default)]
pub struct Emitters {
    /// A corner with the density; two edges, the first with the side that glows; the radiance; the swatch; and its
    /// coordinates.
    records: Vec<[Vec4; 6]>,
    /// The share of the power that comes before each.
    sums: Vec<f32>,
    /// Of every triangle of the items in `offsets`.
    densities: Vec<f32>,
    /// Items, each with what leads from a triangle's address to its density.
    pub offsets: Vec<(usize, u32)>,
}

impl Emitters {
    /// None if its glow has a map that cannot be a swatch.
    pub fn swatch_of(stage: &Stage, item: &Item, swatches: &mut Swatches) -> Option<Option<Swatch>> {
        match stage.batches[item.batch].look.taps.get(Slot::Emissive) {
            Some(_) => swatches.of(stage, item, Slot::Emissive).map(Some),
            None => Some(None),
        }
    }

    pub fn new(
        frame: &mut Frame,
        stage: &Stage,
        (list, glowing): (&DrawList, &[(usize, Option<Swatch>)]),
        swatches: &mut Swatches,
    ) -> Result<Self> {
        if glowing.iter().any(|(_, swatch)| swatch.is_some()) {
            swatches.fetch(frame)?;
        }
        let (mut all, mut powers) = (Self::default(), Vec::new());
        for (place, swatch) in glowing {
            let item = &list.items[*place];
            if all.densities.len() + item.mesh(stage).faces() as usize <= MOST_TRIANGLES {
                let first = all.densities.len() as u32;
                all.offsets.push((*place, first.wrapping_sub(item.mesh(stage).first_triangle())));
                all.add(stage, item, swatch.map(|own| (own, &*swatches)), &mut powers);
            }
        }
        let total: f64 = powers.iter().sum();
        let before = |sum: &mut f64, power: &f64| Some((std::mem::replace(sum, *sum + power) / total) as f32);
        all.sums = powers.iter().scan(0.0, before).collect();
        let densities = all.densities.iter_mut().chain(all.records.iter_mut().map(|record| &mut record[0].w));
        densities.for_each(|density| *density = (f64::from(*density) / total.max(1e-300)) as f32);
        Ok(all)
    }

    fn add(&mut self, stage: &Stage, item: &Item, map: Option<(Swatch, &Swatches)>, powers: &mut Vec<f64>) {
        let (world, instance) = (stage.world, &stage.world.layout.instances[item.instance]);
        let (material, geometry) =
            (&world.layout.materials[instance.material], &world.layout.models[item.mesh.model].geometry);
        let radiance = material.factors.emissive * material.factors.emissive_strength * world.exposure();
        let side = if material.double_sided { 0.0 } else { instance.transform.matrix3.determinant().signum() as f32 };
        for triangle in 0..item.mesh(stage).faces() {
            let corners = geometry.corners(item.mesh.mesh, triangle);
            let [a, b, c] = corners.map(|at| instance.transform.transform_point3(at.into()) - world.view.position);
            let (mut uvs, mut mean) = ([Vec2::ZERO; 3], radiance);
            if let Some((swatch, swatches)) = map {
                let given = geometry.corner_uvs(item.mesh.mesh, triangle, swatch.uv_set).0;
                uvs = given.map(|uv| swatch.placement.transform.transform_point2(uv));
                let tap = |index: u32| {
                    let (out, along) =
                        (((index as f32 + 0.5) / TAPS as f32).sqrt(), (index as f32 * 0.618_034).fract());
                    swatches.color_at(swatch, uvs[0].lerp(uvs[1].lerp(uvs[2], along), out))
                };
                mean *= (0..TAPS).map(tap).sum::<glam::Vec3>() / TAPS as f32;
            }
            let (density, area) = (mean.dot(LUMINANCE).max(0.0), (b - a).cross(c - a).length() / 2.0);
            self.densities.push(density);
            if f64::from(density) * area > 0.0 {
                powers.push(f64::from(density) * area);
                self.records.push([
                    a.as_vec3().extend(density),
                    (b - a).as_vec3().extend(side),
                    (c - a).as_vec3().extend(0.0),
                    radiance.extend(0.0),
                    Swatch::chosen(map.map(|(swatch, _)| swatch)).extend(0.0),
                    bytemuck::cast(packed_uvs(uvs)),
                ]);
            }
        }
    }

    pub fn count(&self) -> u32 {
        self.records.len() as u32
    }

    pub fn bindings(&self, frame: &Frame) -> Result<Bindings> {
        Ok((Bindings::default().bind("emitters", &frame.table(&self.records)?))
            .bind("emitter_sums", &frame.table(&self.sums)?)
            .bind("glow_densities", &frame.table(&self.densities)?))
    }
}
