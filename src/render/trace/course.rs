//! The instances that paths can meet, as a tree with the tables that go with it.

use super::Traits;
use super::emitters::Emitters;
use super::swatches::Swatches;
use super::veils::Veils;
use crate::assets::{Kind, StencilUse};
use crate::error::Result;
use crate::gpu::{Bindings, Frame};
use crate::render::bvh::{self, Leaf, Marks, Trees};
use crate::render::coverage::{Coverage, Purpose};
use crate::render::materials::Features;
use crate::render::residency::Samplers;
use crate::render::stage::Stage;
use crate::render::visibility::{self, DrawList};
use crate::scene::ShadowMode;
use crate::world::lineage;
use std::collections::HashSet;

/// As in `trace/media.wesl`.
const PRIORITY_SHIFT: u32 = 27;

pub struct Course {
    pub list: DrawList,
    pub traits: Traits,
    pub bindings: Bindings,
    /// The glowing triangles that shadow rays aim at.
    pub emitters: u32,
}

/// What exists only in the camera's picture is left out.
pub fn members(stage: &Stage) -> Vec<usize> {
    let layout = &stage.world.layout;
    let is_member = |index: &usize| {
        let (instance, role) = (&layout.instances[*index], stage.dressed[*index].role);
        let material = &layout.materials[instance.material];
        let is_drawn_over = material.helper || material.overlay || material.shadow_catcher;
        layout.mesh(instance).faces() > 0
            && !is_drawn_over
            && material.kind != Kind::Murk
            && material.stencil.is_none_or(|how| how == StencilUse::Write)
            && [Purpose::Color, Purpose::Shadow].iter().any(|purpose| role.coverage(*purpose) != Coverage::Absent)
    };
    (0..layout.instances.len()).filter(is_member).collect()
}

/// See `trace/media.wesl`.
pub fn media_of_the_camera(stage: &Stage) -> [u32; 4] {
    let (layout, mut media) = (&stage.world.layout, [0; 4]);
    for (medium, index) in media.iter_mut().zip(&stage.world.immersed_in) {
        let priority = layout.materials[layout.instances[*index].material].factors.priority.round() + 8.0;
        *medium = (priority as u32) << PRIORITY_SHIFT | (stage.dressed[*index].record.start as u32 + 1);
    }
    media
}

pub fn lay_out(
    frame: &mut Frame,
    stage: &Stage,
    members: &[usize],
    (trees, swatches): (&mut Trees, &mut Swatches),
    samplers: &Samplers,
) -> Result<Course> {
    let (world, layout) = (stage.world, &stage.world.layout);
    let items = visibility::everywhere(stage, world.view.size, members, false);
    let list = DrawList::new(frame, stage, &world.view, Purpose::Color, items)?;
    let housings: HashSet<_> = world.lights.iter().filter_map(|light| light.housing).collect();
    let (mut veils, mut table, mut leaves, mut glowing) = (Veils::default(), Vec::new(), Vec::new(), Vec::new());
    swatches.begin();
    for (bin, place) in list.bins.iter().zip(0..).flat_map(|(own, bin)| own.items.clone().map(move |it| (bin, it))) {
        let item = &list.items[place];
        let (instance, role) = (&layout.instances[item.instance], stage.dressed[item.instance].role);
        let (material, look) = (&layout.materials[instance.material], &stage.batches[item.batch].look);
        let veil = veils.of(stage, item, swatches);
        let switches = [
            (Marks::HOUSES_A_LAMP, instance.bulb),
            (Marks::NO_SHADOW, role.coverage(Purpose::Shadow) == Coverage::Absent),
            (Marks::ONLY_SHADOW, role.coverage(Purpose::Color) == Coverage::Absent),
            (Marks::FRONT_SHADOW, material.shadow == ShadowMode::Front),
            (Marks::TOP_ONLY, material.kind == Kind::Water),
        ];
        let marks = switches.into_iter().filter(|(_, on)| *on).fold(veil.marks, |all, (mark, _)| all | mark);
        let housing = lineage(&layout.scene, instance).find(|object| housings.contains(object));
        let flags = marks.in_group(housing.map_or(0, |object| object as u32 + 1));
        let leaf = |(transform, copy)| Leaf {
            mesh: item.mesh,
            uv_set: veil.uv_set,
            transform,
            words: [place as u32, copy, flags],
        };
        leaves.extend(bvh::placements(world, instance).zip(0..).map(leaf));
        table.push([bin, veil.address, 0, u32::from(material.double_sided) << 1]);
        // The glow of the rest is left for paths to come upon, since only shading knows it.
        let unknown = Features::UNLIT | Features::CUSTOM | Features::CLEARCOAT | Features::COPIES;
        let is_plain = !marks.intersects(Marks::HOUSES_A_LAMP | Marks::ONLY_SHADOW | Marks::CUT_OUT);
        if look.features & (unknown | Features::EMISSIVE) == Features::EMISSIVE && is_plain && !look.covers_itself() {
            glowing.extend(Emitters::swatch_of(stage, item, swatches).map(|swatch| (place, swatch)));
        }
    }
    let mut bindings = swatches.fill(frame, stage, samplers)?;
    let emitters = Emitters::new(frame, stage, (&list, &glowing), swatches)?;
    for (place, offset) in &emitters.offsets {
        (table[*place][2], table[*place][3]) = (*offset, table[*place][3] | 1);
    }
    bindings = (bindings.and(&list.bindings).and(&emitters.bindings(frame)?))
        .bind("bvh", &trees.upload(frame, layout, &leaves, world.view.position)?)
        .bind("items", &frame.table(&table)?)
        .bind("veils", &frame.table(&veils.records)?);
    let traits = veils.traits | if swatches.is_empty() { Traits::empty() } else { Traits::SWATCHES };
    Ok(Course { list, traits, bindings, emitters: emitters.count() })
}
