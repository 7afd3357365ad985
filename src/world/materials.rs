//! What a scene's settings make of a material.

use super::Layout;
use crate::assets::{Assets, ImageUse, Map, Material, Placement, Reading, Sampling, StencilUse};
use crate::error::{Error, Result};
use crate::graph::{Compiled, IMAGES, Input, Paint, Reader, Site, Writer, painted};
use crate::scene::{self, AlphaMode, Coordinates, Green, Mapping, Repeats, Slot, SlotKind};
use glam::{Affine2, Vec2, Vec3};

/// These stay on their own UVs, whatever the mapping of the material.
const BAKED: [Slot; 4] = [Slot::Light, Slot::BentNormal, Slot::Weather, Slot::LayerMask];

fn mapped(placement: Placement, mapping: Mapping) -> Placement {
    let scale = match mapping.scale {
        Repeats::Both(scale) => Vec2::splat(scale),
        Repeats::Each(scale) => scale.into(),
    };
    let moved = Affine2::from_scale_angle_translation(scale, -mapping.rotation.to_radians(), mapping.offset.into());
    Placement {
        source: mapping.source.unwrap_or(placement.source),
        transform: placement.transform * moved,
        ..placement
    }
}

/// From texture coordinates to the cell of a sheet that shows at a time. Given the sheet's size, it stops at the
/// middle of the outer texels, which keeps the next cell out.
fn cell(sprite: scene::Sprite, time: f64, size: Option<[u32; 2]>) -> Affine2 {
    let [columns, rows] = sprite.grid;
    let count = sprite.count.unwrap_or(columns * rows);
    let index = (sprite.frame + sprite.fps * time + 1e-6).floor().rem_euclid(count.into()) as u32;
    let corner = glam::uvec2(index % columns, index / columns).as_vec2();
    let side = glam::UVec2::from(sprite.grid).as_vec2().recip();
    let texel = size.map_or(Vec2::ZERO, |size| glam::UVec2::from(size).as_vec2().recip().min(side));
    Affine2::from_scale_angle_translation(side - texel, 0.0, corner * side + texel / 2.0)
}

/// A new map shows as it is, unless its factor is given too.
fn make_neutral(material: &mut Material, slot: Slot) {
    let factors = &mut material.factors;
    match slot {
        Slot::Color => factors.color = Vec3::ONE,
        Slot::Roughness => factors.roughness = 1.0,
        Slot::Glossiness => factors.roughness = 0.0,
        Slot::Metallic => factors.metallic = 1.0,
        Slot::Emissive => factors.emissive = Vec3::ONE,
        Slot::Clearcoat => factors.clearcoat = 1.0,
        Slot::ClearcoatRoughness => factors.clearcoat_roughness = 1.0,
        Slot::SheenColor => factors.sheen_color = Vec3::ONE,
        Slot::SheenRoughness => factors.sheen_roughness = 1.0,
        Slot::Anisotropy => factors.anisotropy = 1.0,
        Slot::Iridescence => factors.iridescence = 1.0,
        Slot::Transmission => factors.transmission = 1.0,
        Slot::DiffuseTransmission => factors.diffuse_transmission = 1.0,
        Slot::LayerMask | Slot::LayerColor | Slot::LayerNormal => factors.layer_amount = 1.0,
        Slot::Opacity if material.alpha == AlphaMode::Opaque => {
            (material.alpha, factors.alpha) = (AlphaMode::Blend, 1.0)
        }
        _ => {}
    }
    let rival = [(Slot::Roughness, Slot::Glossiness), (Slot::Glossiness, Slot::Roughness)]
        .into_iter()
        .find(|(own, _)| *own == slot);
    rival.and_then(|(_, rival)| material.maps.remove(&rival));
}

fn set_numbers(material: &mut Material, given: &scene::Material) {
    let factors = &mut material.factors;
    macro_rules! copy {
        ($convert:expr => $($name:ident),*) => { $(factors.$name = given.$name.map_or(factors.$name, $convert);)* };
    }
    copy!(scene::Color::rgb => color, emissive, specular_color, sheen_color, attenuation_color);
    copy!(scene::Color::rgb => diffuse_transmission_color, subsurface, backlight, rim);
    copy!(|share| share.0 => metallic, roughness, occlusion_strength, specular, clearcoat, clearcoat_roughness, cutoff);
    copy!(|share| share.0 => sheen_roughness, anisotropy, iridescence, transmission, diffuse_transmission);
    copy!(|share| share.0 => rim_width, detail_strength);
    copy!(|number| number => normal_scale, ior, iridescence_ior, iridescence_thickness, thickness, dispersion);
    copy!(|number| number => parallax, displacement, light_intensity, depth_offset, stroke_width);
    copy!(|length| length.0 as f32 => attenuation_distance, subsurface_radius, proximity_fade);
    copy!(|count| count as f32 => toon_steps, displacement_triangles, priority);
    copy!(f32::to_radians => anisotropy_rotation);
    copy!(Vec2::from => distance_fade);
    factors.color *= given.tint.map_or(Vec3::ONE, scene::Color::rgb);
    factors.emissive_strength =
        given.emissive.map_or(factors.emissive_strength, |_| 1.0) * given.emissive_strength.unwrap_or(1.0);
    factors.parameters.iter_mut().zip(given.parameters.iter().flatten()).for_each(|(own, given)| *own = *given);
    if let Some(opacity) = given.opacity {
        factors.opacity = opacity.0;
        factors.alpha = if material.alpha == AlphaMode::Blend { 1.0 } else { factors.alpha };
    }
    if let Some(checker) = &given.checker {
        let [across, down] = checker.squares.map(|count| count.0 as f32);
        (factors.checker_color, factors.checker) = (checker.color.rgb(), [across, down, 0.0, 0.0]);
    }
    if let Some(layer) = given.layer {
        (factors.layer_color, material.layer_guide) = (layer.color.rgb(), layer.by);
        [factors.layer_metallic, factors.layer_roughness, factors.layer_amount, factors.layer_sharpness] =
            [layer.metallic.0, layer.roughness.0, layer.amount.0, layer.sharpness.0];
    }
    if let Some(sdf) = given.sdf.filter(|sdf| sdf.enabled) {
        (factors.sdf_range, factors.sdf_outline, factors.sdf_outline_color) =
            (sdf.range.0 as f32, sdf.outline, sdf.outline_color.rgb());
    }
    if let Some(stencil) = given.stencil {
        let writes = if stencil.hidden { StencilUse::WriteOnly } else { StencilUse::Write };
        let uses =
            [(stencil.write, writes), (stencil.inside, StencilUse::Inside), (stencil.outside, StencilUse::Outside)];
        let found = uses.into_iter().find_map(|(mark, how)| Some((mark? as f32, Some(how))));
        (factors.stencil, material.stencil) = found.unwrap_or_default();
    }
}

fn set_modes(material: &mut Material, given: &scene::Material) {
    macro_rules! copy {
        ($($name:ident),*) => { $(material.$name = given.$name.unwrap_or(material.$name);)* };
    }
    copy!(alpha, blend, shading, shadow, double_sided, unlit, flat, shadow_catcher);
    material.reflection = given.reflection.or(material.reflection);
    material.refuses_decals = given.decals.map_or(material.refuses_decals, |takes| !takes);
    material.on_top = given.depth_test.map_or(material.on_top, |tested| !tested);
    material.unshadowed = given.receive_shadows.map_or(material.unshadowed, |receives| !receives);
}

impl Layout {
    /// Gives a material the maps that an image file makes in a slot.
    fn load_map(
        &mut self,
        material: &mut Material,
        slot: Slot,
        texture: &scene::Texture,
        given: &scene::Material,
        assets: &Assets,
    ) -> Result<()> {
        let (file, channel) =
            (texture.file.clone().expect("textures are checked").0, texture.channel.map(|channel| channel as u8));
        let sdf = given.sdf.filter(|sdf| sdf.enabled && slot == Slot::Opacity);
        // Slots that read an image alike share its texture.
        let stored = match slot.kind() {
            _ if sdf.is_none() && slot <= Slot::Opacity => slot,
            SlotKind::Color => Slot::Emissive,
            SlotKind::Normal => Slot::Normal,
            _ => Slot::Custom,
        };
        let masked = stored <= Slot::Opacity && given.alpha.unwrap_or(material.alpha) == AlphaMode::Mask;
        let image = assets.image(ImageUse {
            file: file.clone(),
            slot: stored,
            channel: channel.filter(|_| stored == slot),
            masked,
        })?;
        let (model, loaded) = (Some(self.model_index(&image)), &image.looks.materials[0]);
        let source = if slot == Slot::Light { Coordinates::Uv1 } else { Coordinates::Uv0 };
        let plain = Placement {
            source,
            sampling: Sampling { wrap: [texture.wrap; 2], nearest: texture.nearest },
            ..Placement::default()
        };
        let placement = texture
            .mapping
            .or(given.mapping.filter(|_| !BAKED.contains(&slot)))
            .map_or(plain, |mapping| mapped(plain, mapping));
        for (own, map) in &loaded.maps {
            let reading = match (map.reading, sdf) {
                (_, Some(sdf)) if sdf.multichannel => Reading::Median,
                (_, Some(_)) => Reading::Channel(channel.unwrap_or(3 * loaded.factors.alpha as u8)),
                (Reading::Normal { spread, .. }, _) => {
                    Reading::Normal { spread, green_down: texture.green == Some(Green::Down) }
                }
                (Reading::Whole, _) if slot.kind() == SlotKind::Number => Reading::Channel(channel.unwrap_or(0)),
                (reading, _) => reading,
            };
            let slot = if *own == stored { slot } else { *own };
            make_neutral(material, slot);
            material.maps.insert(slot, Map { model, placement, reading, ..*map });
        }
        if slot == Slot::Height && !loaded.maps.is_empty() {
            material.heights = Some((file, channel.unwrap_or(0)));
        }
        Ok(())
    }

    /// `named` finds another material of the same model.
    pub(super) fn changed(
        &mut self,
        own: Material,
        given: &scene::Material,
        named: &dyn Fn(&str) -> Option<Material>,
        assets: &Assets,
    ) -> Result<Material> {
        let mut material = match &given.base {
            Some(name) => named(name).unwrap_or(own),
            None if given.replace == Some(true) => Material { double_sided: own.double_sided, ..Material::default() },
            None => own,
        };
        for (_, map) in material.maps.iter_mut().filter(|(slot, _)| !BAKED.contains(slot)) {
            map.placement = given.mapping.map_or(map.placement, |mapping| mapped(map.placement, mapping));
        }
        for slot in Slot::ALL.iter().take_while(|_| !given.textures.is_empty()) {
            let texture = given.textures.get(slot.name());
            texture.map_or(Ok(()), |texture| self.load_map(&mut material, *slot, texture, given, assets))?;
        }
        let sheets = material.maps.iter_mut().filter(|(slot, _)| !BAKED.contains(slot));
        for (sprite, (_, map)) in std::iter::repeat(given.sprite).map_while(|sprite| sprite).zip(sheets) {
            let size = map
                .model
                .filter(|_| !map.placement.sampling.nearest)
                .map(|model| self.models[model].textures[map.texture].size);
            map.placement.transform = cell(sprite, self.scene.time, size) * map.placement.transform;
        }
        if given.weathering != scene::Weathering::default() {
            self.weather(&mut material, &given.weathering, Affine2::IDENTITY, assets)?;
        }
        material.shader = given.shader.as_ref().map(|file| assets.shader(&file.0)).transpose()?.or(material.shader);
        if let Some(graphs) = &given.graphs {
            let (writer, none) = (Writer::for_shader(), |_: &str, _| None);
            let site = Site { at: Input::Local.terms(&writer), solid: true, ..Site::on_land(&writer) };
            let paint = painted(&Reader::new(&self.scene, &writer, &none), graphs, site, Paint::of_inputs(&writer));
            let compiled = paint.and_then(|paint| Compiled::new(&writer.finish(&paint.outputs())));
            self.attach(&mut material, compiled.map_err(|cause| Error::input(format!("a material's graph {cause}")))?);
        }
        set_modes(&mut material, given);
        set_numbers(&mut material, given);
        Ok(material)
    }

    pub(super) fn attach(&mut self, material: &mut Material, Compiled { source, numbers, images }: Compiled) {
        (material.extras.graph, material.extras.numbers) = (Some(source), numbers);
        material
            .extras
            .images
            .extend(IMAGES.into_iter().zip(images).map(|(name, image)| (name, self.model_index(&image), 0)));
    }

    /// `transform` takes texture coordinates to the mask's.
    pub fn weather(
        &mut self,
        material: &mut Material,
        given: &scene::Weathering,
        transform: Affine2,
        assets: &Assets,
    ) -> Result<()> {
        material.factors.weathering = Vec3::new(given.wetness.0, given.puddles.0, given.snow.0);
        material.factors.porosity = given.porosity.map_or(-1.0, |porosity| porosity.0);
        let Some(mask) = &given.mask else { return Ok(()) };
        let texture = scene::Texture { file: Some(mask.clone()), ..Default::default() };
        self.load_map(material, Slot::Weather, &texture, &scene::Material::default(), assets)?;
        let map =
            material.maps.get_mut(&Slot::Weather).ok_or_else(|| Error::in_file(&mask.0, "the mask is missing"))?;
        map.placement.transform = transform;
        Ok(())
    }
}
