//! From renders to a frame's pictures: highlights, overlays, cropping and sheets.

use super::truth::{self, Labels};
use crate::error::{Result, Warning};
use crate::imaging::{self, Picture, Supplies, sheet};
use crate::scene::{Aov, Background, Overlay};
use crate::world::{Rect, World};
use std::collections::HashMap;

/// A cell of the debug sheet fits in this.
const DEBUG_CELL: [u32; 2] = [480, 360];

/// The renders of one world: a whole frame, or one cell of its contact sheet.
pub struct Take<T> {
    pub world: World,
    pub label: String,
    pub color: T,
    /// To crop by, where the environment fills the picture.
    pub matte: Option<T>,
    pub highlights: Vec<(Overlay, T)>,
    pub views: Vec<(Aov, T)>,
}

impl<T> Take<T> {
    pub fn try_map<U>(self, mut convert: impl FnMut(T) -> Result<U>) -> Result<Take<U>> {
        let (color, matte) = (convert(self.color)?, self.matte.map(&mut convert).transpose()?);
        let highlights =
            self.highlights.into_iter().map(|(overlay, each)| Ok((overlay, convert(each)?))).collect::<Result<_>>()?;
        let views = self.views.into_iter().map(|(aov, each)| Ok((aov, convert(each)?))).collect::<Result<_>>()?;
        Ok(Take { world: self.world, label: self.label, color, matte, highlights, views })
    }
}

pub struct Developed {
    /// With depth, normals and ids.
    pub color: Picture,
    pub views: HashMap<Aov, Picture>,
    pub crop: Option<Rect>,
    pub warnings: Vec<Warning>,
}

/// Draws on a take's picture. Returns the box around its content, if it is to be cropped.
fn finish(take: &mut Take<Picture>, supplies: &Supplies, warnings: &mut Vec<Warning>) -> Rect {
    let (scene, picture) = (take.world.scene(), &mut take.color);
    let bare = take.matte.as_ref().map(|matte| (matte, picture.clone()));
    take.highlights.drain(..).for_each(|(overlay, alone)| imaging::highlight(picture, &alone, &overlay));
    warnings.extend(imaging::draw_overlays(picture, &take.world, supplies));
    // Under two steps is the far tail of a caught shadow.
    let differs = |a: glam::Vec4, b: glam::Vec4| (a - b).abs().max_element() > 1.5 / 255.0;
    match (scene.background, &bare) {
        _ if !scene.output.crop.enabled => Rect::whole(picture.size),
        (_, Some((matte, bare))) => picture
            .extent(|index| matte.shown(index).w > 1.5 / 255.0 || differs(picture.shown(index), bare.shown(index))),
        (Background::Color(color), _) => {
            let paper = color.displayed().extend(1.0);
            picture.extent(|index| differs(picture.shown(index), paper))
        }
        _ => picture.extent(|index| picture.shown(index).w > 1.5 / 255.0),
    }
}

fn debug_sheet(color: &Picture, views: &HashMap<Aov, Picture>) -> Picture {
    let nearness =
        |depth: f32| glam::Vec3::splat(if depth > 0.0 { depth.powi(-2) } else { 0.0 }).extend(1.0).to_array();
    let truth = [
        (
            Aov::Depth,
            Picture::of_values(color.size, color.surfaces.iter().map(|&[.., depth]| nearness(depth)).collect(), true),
        ),
        (
            Aov::Normal,
            Picture::of_bytes(
                color.size,
                color.surfaces.iter().map(|&[x, y, z, _]| [x, y, z, 1.0].map(|value| (value * 127.5 + 127.5) as u8)),
            ),
        ),
        (Aov::Id, Picture::of_labels(color.size, color.objects.clone())),
    ];
    let ordered = Aov::views();
    let all = [(&Aov::Color, color)]
        .into_iter()
        .chain(truth.iter().map(|(aov, picture)| (aov, picture)))
        .chain(ordered.iter().map(|aov| (aov, &views[aov])));
    let cell = sheet::thumbnail(color, DEBUG_CELL).size;
    let cells: Vec<_> = all.map(|(aov, picture)| (aov.name(), sheet::thumbnail(picture, cell))).collect();
    sheet::Grid::new(cell, cells.len(), None)
        .compose(&cells.iter().map(|(name, cell)| (name.clone(), cell)).collect::<Vec<_>>())
}

pub fn develop(mut takes: Vec<Take<Picture>>, supplies: &Supplies, labels: &Labels) -> Developed {
    let (scene, mut warnings) = (takes[0].world.scene().clone(), Vec::new());
    for Take { world, color, .. } in &mut takes {
        truth::complete(world, color, labels);
        imaging::add_noise(color, world.scene().camera.noise, world.scene().chance());
    }
    let content = takes.iter_mut().map(|take| finish(take, supplies, &mut warnings)).fold(Rect::EMPTY, Rect::union);
    let (padding, whole) = (scene.output.crop.padding, Rect::whole(scene.size.0));
    let crop = (scene.output.crop.enabled && !content.is_empty()).then(|| content.grown(padding).within(whole));
    for take in &mut takes {
        // Textures have sizes of their own.
        let screen_views = take.views.iter_mut().filter(|(aov, _)| *aov < Aov::TextureIds).map(|(_, picture)| picture);
        for picture in screen_views.chain([&mut take.color]) {
            crop.inspect(|rect| *picture = picture.cropped(*rect));
        }
    }

    let (color, mut views): (_, HashMap<_, _>) = match &scene.output.sheet {
        None => takes.pop().map(|take| (take.color, take.views.into_iter().collect())).expect("a frame has a take"),
        Some(settings) => {
            let compose = |pick: &dyn Fn(&Take<Picture>) -> &Picture| {
                let cell = [0, 1].map(|axis| takes.iter().map(|take| pick(take).size[axis]).max().unwrap_or(1));
                let cells: Vec<_> = takes.iter().map(|take| (take.label.clone(), pick(take))).collect();
                // The shape of the grid comes from the uncropped size, so that it can be checked ahead.
                let columns = sheet::Grid::new(scene.size.0, cells.len(), settings.columns).columns;
                sheet::Grid::new(cell, cells.len(), Some(columns)).compose(&cells)
            };
            let views = takes[0]
                .views
                .iter()
                .enumerate()
                .map(|(index, (aov, _))| (*aov, compose(&|take| &take.views[index].1)));
            (compose(&|take| &take.color), views.collect())
        }
    };
    if scene.output.aovs.contains(&Aov::Debug) {
        views.insert(Aov::Debug, debug_sheet(&color, &views));
    }
    Developed { color, views, crop, warnings }
}
