//! Terrain, copies and water as shaders read them.

use super::residency::{Residency, Samplers};
use crate::assets::Sampling;
use crate::error::{Error, Result};
use crate::gpu::{Bindings, Frame, Texture, TextureDesc};
use crate::land::{TEXELS, Tile};
use crate::scene::Wrap;
use crate::world::{Feature, Instance, View, World};
use std::collections::HashMap;
use std::sync::Arc;

const SIDE: u32 = TEXELS as u32 + 1;

/// The terrain's tiles on the device. Shaders load texels and filter them themselves, so where a tile lies plays no part.
#[derive(Default)]
pub struct Atlas {
    texture: Option<Texture>,
    /// By the address of each tile, which holding it keeps from being reused.
    held: HashMap<usize, (Arc<Tile>, u32)>,
}

/// What a frame's scenery binds.
#[derive(Default)]
pub struct Staged {
    pub bindings: Bindings,
    /// Of each patch's two tiles in the atlas.
    corners: Vec<[u32; 2]>,
    /// Of the copies.
    pub digest: u128,
}

impl Atlas {
    fn hold(&mut self, frame: &mut Frame, world: &World) -> Result<Vec<[u32; 2]>> {
        let address = |tile: &Arc<Tile>| Arc::as_ptr(tile).addr();
        let wanted: HashMap<_, _> =
            world.scenery.patches.iter().flat_map(|patch| &patch.tiles).map(|tile| (address(tile), tile)).collect();
        let across = |texture: &Texture| texture.desc.size[0] / SIDE;
        if self.texture.as_ref().is_none_or(|texture| (across(texture).pow(2) as usize) < wanted.len()) {
            let most = frame.gpu.limits().max_texture_dimension_2d.min(11_000) / SIDE;
            let count = ((wanted.len() * 5 / 4).isqrt() as u32 + 1).min(most);
            if (count.pow(2) as usize) < wanted.len() {
                return Err(Error::input(
                    "the terrain needs more detail than the device holds; raise `render.lod.error`",
                ));
            }
            self.texture =
                Some(frame.gpu.texture(TextureDesc::uploaded([count * SIDE; 2], wgpu::TextureFormat::Rgba32Uint, 1)));
            self.held.clear();
        }
        let texture = self.texture.as_ref().expect("just made");
        self.held.retain(|own, _| wanted.contains_key(own));
        let taken: std::collections::HashSet<_> = self.held.values().map(|(_, slot)| *slot).collect();
        let corner = |slot: u32| [slot % across(texture) * SIDE, slot / across(texture) * SIDE];
        let missing: Vec<_> = wanted.into_iter().filter(|(own, _)| !self.held.contains_key(own)).collect();
        for ((own, tile), slot) in missing.into_iter().zip((0..).filter(|slot| !taken.contains(slot))) {
            let [x, y] = corner(slot);
            frame.gpu.write_rows(
                texture,
                0,
                wgpu::Origin3d { x, y, z: 0 },
                [SIDE; 2],
                bytemuck::cast_slice(&tile.0),
            )?;
            self.held.insert(own, (tile.clone(), slot));
        }
        let packed =
            |tile: &Arc<Tile>| corner(self.held[&address(tile)].1).into_iter().rfold(0, |word, part| word << 16 | part);
        Ok(world.scenery.patches.iter().map(|patch| patch.tiles.each_ref().map(packed)).collect())
    }

    pub fn stage(
        &mut self,
        frame: &mut Frame,
        world: &World,
        residency: &mut Residency,
        samplers: &Samplers,
    ) -> Result<Staged> {
        let (scenery, mut staged) = (&world.scenery, Staged::default());
        for (name, wrap) in [("repeating_sampler", Wrap::Repeat), ("clamping_sampler", Wrap::Clamp)] {
            staged.bindings = staged
                .bindings
                .bind(name, &samplers.get(frame.gpu, Sampling { wrap: [wrap; 2], nearest: false }, true));
        }
        if !scenery.patches.is_empty() {
            staged.corners = self.hold(frame, world)?;
            let tiles = self.texture.as_ref().expect("it holds some");
            staged.bindings = staged.bindings.bind("tiles", tiles).bind("soils", &frame.table(&scenery.soils)?);
        }
        if !scenery.copies.is_empty() {
            staged.digest = twox_hash::XxHash3_128::oneshot(bytemuck::cast_slice(&scenery.copies));
            staged.bindings = staged.bindings.bind("copies", &frame.table(&scenery.copies)?);
        }
        if let Some((data, waves)) = &scenery.waters {
            let waves = residency.model(frame.gpu, waves)?;
            staged.bindings =
                staged.bindings.bind("waters", &frame.upload(&[*data])).bind("wave_map", &waves.arrays[0]);
        }
        Ok(staged)
    }
}

impl Staged {
    /// An instance's texels in the table `features`. See `lib/terrain.wesl` and `lib/copies.wesl`.
    pub fn describe(&self, world: &World, instance: &Instance, view: &View) -> [[u32; 4]; 3] {
        let bits = |values: glam::Vec3, last: u32| [values.x.to_bits(), values.y.to_bits(), values.z.to_bits(), last];
        match instance.feature {
            Some(Feature::Patch(number)) if number < self.corners.len() => {
                let (patch, [own, parent]) = (&world.scenery.patches[number], self.corners[number]);
                [bytemuck::cast(patch.frame), bits(patch.easing, own), bits(patch.within, parent)]
            }
            Some(Feature::Clump { first, .. }) => {
                let mesh = world.layout.mesh(instance);
                [
                    bits((world.view.position - view.position).as_vec3(), first),
                    [mesh.triangles(), mesh.first_triangle(), 0, 0],
                    [0; 4],
                ]
            }
            _ => Default::default(),
        }
    }
}
