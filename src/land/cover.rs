//! What covers the ground: the share of each layer, and its colour.

use super::Land;
use super::soils::Look;
use crate::graph::noise::Fractal;
use crate::graph::{Input, Paint, Reader, Site, Term, Value, Writer, painted};
use crate::scene::{Class, Fault, KeyPath, Rules, Scene, Soil, Terrain};

/// 1 within a range, and 0 at its ends and beyond them.
fn band(value: Term, [from, to]: [f64; 2], soft: f64) -> Term {
    let soft = soft.min((to - from) / 3.0).max(1e-9);
    value.smoothstep(from, from + soft) * value.smoothstep(to, to - soft)
}

/// A point of the land, with all that rules and graphs can ask about it.
pub struct Ground<'r, 'a, 'w> {
    pub land: &'r Land,
    pub reader: &'r Reader<'a, 'w>,
    pub site: Site<'w>,
}

impl<'w> Ground<'_, '_, 'w> {
    pub fn input(&self, name: &str) -> Term<'w> {
        (self.reader.inputs)(name, self.site).expect("the land has this input").parts()[0]
    }

    /// 0 where the picture has nothing.
    fn class(&self, class: Class) -> Option<[Term<'w>; 2]> {
        let [red, green, blue, alpha] = self.land.shaping.sources.aerial(self.reader, self.site)?;
        let brightness = (red + green + blue) / 3.0;
        let (snow, dark) = (red.min(green).min(blue).smoothstep(0.45, 0.65), brightness.smoothstep(0.085, 0.055));
        let plants = ((green - red * 0.75 - blue * 0.25) / (brightness + 0.01)).smoothstep(0.04, 0.16);
        let share = match class {
            Class::Forest => plants * dark,
            Class::Grass => plants * (1.0 - dark),
            Class::Bare => (1.0 - plants) * (1.0 - snow),
            Class::Snow => snow,
        };
        Some([share * alpha, alpha])
    }

    /// `path` is the setting that has the rules.
    pub fn allowed(&self, rules: &Rules, path: &[&str]) -> Result<Term<'w>, Fault> {
        let open = |[from, to]: [f64; 2]| [if from > 0.0 { from } else { -9.0 }, if to < 90.0 { to } else { 99.0 }];
        let facing = |[from, to]: [f64; 2]| {
            let (turns, span) = ((self.input("aspect") - from) / 360.0, (to - from).rem_euclid(360.0));
            if span == 0.0 { turns * 0.0 + 1.0 } else { band((turns - turns.floor()) * 360.0, [0.0, span], 20.0) }
        };
        let mask = rules.mask.as_ref().map(|mask| self.reader.number(&mask.0, self.site)).transpose();
        let shares = [
            rules.slope.map(|range| band(self.input("slope"), open(range), 4.0)),
            rules.altitude.map(|range| band(self.input("altitude"), range, 0.03 * self.land.relief().max(1.0))),
            rules.aspect.map(facing),
            rules.shore.map(|range| band(self.input("shore"), range, 0.4)),
            rules.aerial.and_then(|class| Some(self.class(class)?[0])),
            mask.map_err(|cause| Fault::new(KeyPath::of(&[path, &["mask"]].concat()), cause))?.map(Term::saturate),
        ];
        Ok(shares.into_iter().flatten().fold(self.reader.writer.number(1.0), |all, share| all * share))
    }

    pub fn tree_line(&self) -> f64 {
        let given = self.reader.scene.terrain.as_ref().and_then(|terrain| terrain.tree_line);
        given
            .or(self.land.shaping.sources.snow_line().map(|snow| 0.7 * snow))
            .unwrap_or(self.land.datum + (0.42 * self.land.relief()).max(450.0))
    }

    fn natural(&self, terrain: &Terrain, soil: Soil) -> Term<'w> {
        let [slope, altitude, hollow, shore] = ["slope", "altitude", "hollow", "shore"].map(|name| self.input(name));
        let noise = |size, octaves, stream| self.reader.noise(self.site, size, octaves, stream);
        let (broad, fine) = (noise(520.0, 6, 30.0), noise(19.0, 5, 31.0));
        let alpine = broad.affine(110.0, altitude - self.tree_line());
        let seen = |class: Class, otherwise: Term<'w>| match self
            .class(class)
            .filter(|_| terrain.aerial.as_ref().is_some_and(|it| it.classes))
        {
            Some([share, alpha]) => (1.0 - alpha).affine(otherwise, share),
            None => otherwise,
        };
        match soil {
            Soil::Grass => slope * 0.0 + 1.0,
            Soil::Forest => {
                // Level land is cleared for meadows.
                let wooded = fine
                    .affine(
                        0.06,
                        noise(380.0, 5, 32.0) + Input::Lie.term(self.reader.writer).min(0.4).affine(2.3, -0.36),
                    )
                    .smoothstep(-0.06, 0.06);
                seen(Class::Forest, wooded * hollow.affine(2.5, alpine).smoothstep(30.0, -50.0))
                    * shore.smoothstep(0.7, 1.3)
            }
            Soil::Scree => seen(
                Class::Bare,
                slope.affine(9.0, hollow.affine(9.0, fine.affine(60.0, alpine))).smoothstep(380.0, 520.0),
            ),
            Soil::Rock => hollow
                .max(-12.0)
                .min(12.0)
                .affine(-0.3, fine.affine(4.0, slope) + alpine.smoothstep(-100.0, 300.0) * 11.0)
                .smoothstep(44.0, 58.0),
            Soil::Snow => {
                let line = terrain
                    .snow_line
                    .or(self.land.shaping.sources.snow_line())
                    .unwrap_or(self.land.datum + (0.66 * self.land.relief()).max(900.0));
                let shaded = Input::Normal.terms::<3>(self.reader.writer)[2]
                    .affine(-120.0, hollow.affine(11.0, altitude - line));
                seen(Class::Snow, broad.affine(90.0, fine.affine(25.0, shaded)).smoothstep(-30.0, 30.0))
                    * fine.affine(4.0, slope).smoothstep(60.0, 42.0)
            }
            Soil::Shore => {
                let beach = self.land.shaping.beach_height(self.reader, self.site);
                fine.affine(0.45 * beach, shore).smoothstep(1.3 * beach, 0.5 * beach)
            }
            Soil::Path => slope * 0.0,
        }
    }

    /// How much a path's bed covers, with this many metres more on each side.
    pub fn on_path(&self, number: usize, width: f64, margin: f64) -> Term<'w> {
        let (edge, blur) = (width / 2.0 + margin, self.site.footprint.max(0.2 * width).min(width / 2.0 + 2.0));
        ((edge - self.land.shaping.off_path(number, self.site)) / blur + 0.5).saturate()
            * (width / self.site.footprint).min(1.0)
    }

    /// The shares of the layers, which add up to 1.
    pub fn layers(&self) -> Result<Vec<Term<'w>>, Fault> {
        let (one, mut shares) = (self.reader.writer.number(1.0), Vec::<Term>::new());
        let Some(terrain) = &self.reader.scene.terrain else { return Ok(shares) };
        let names = terrain.layer_names();
        let lay = |shares: &mut Vec<Term<'w>>, index: usize, share: Term<'w>| {
            shares.resize(shares.len().max(index + 1), one * 0.0);
            shares.iter_mut().for_each(|under| *under = *under * (1.0 - share));
            shares[index] = shares[index] + share;
        };
        for (index, name) in names.iter().enumerate() {
            let rules = terrain.layers.get(*name).map(|layer| &layer.rules).filter(|rules| **rules != Rules::default());
            let share = match (rules, Soil::named(name)) {
                _ if index == 0 => one,
                (Some(rules), _) => self.allowed(rules, &["terrain", "layers", name])?,
                (None, Some(soil)) => self.natural(terrain, soil),
                // A layer that is made for a path lies only there.
                (None, None) => one * f64::from(terrain.paths.values().all(|track| track.layer != *name)),
            };
            lay(&mut shares, index, share);
        }
        for (number, track) in terrain.paths.values().enumerate() {
            names
                .get_index_of(track.layer.as_str())
                .inspect(|index| lay(&mut shares, *index, self.on_path(number, track.width.0, 0.0)));
        }
        Ok(shares)
    }

    /// The layers' mean colour.
    pub fn mean_paint(&self, shares: &[Term<'w>]) -> Paint<'w> {
        let looks = self.reader.scene.terrain.iter().flat_map(Look::all).collect::<Vec<_>>();
        let bare = self.reader.writer.number(shares.is_empty().into());
        let mean = |pick: &dyn Fn(&Look) -> f32| {
            let grass = bare * f64::from(pick(&Look::of(Soil::Grass)));
            shares.iter().zip(&looks).fold(grass, |sum, (share, look)| share.affine(f64::from(pick(look)), sum))
        };
        Paint {
            color: [0, 1, 2].map(|channel| mean(&|look| look.color[channel])),
            roughness: mean(&|look| look.roughness),
            metallic: bare * 0.0,
        }
    }

    /// With the regional tint, the aerial picture and the terrain's graphs. `grain` is `under` over its mean.
    pub fn paint(&self, under: Paint<'w>, grain: [Term<'w>; 3]) -> Result<Paint<'w>, Fault> {
        let (writer, mut color) = (self.reader.writer, under.color);
        let Some(terrain) = &self.reader.scene.terrain else { return Ok(under) };
        let variation = terrain.variation.map_or(0.5, |variation| f64::from(variation.0));
        if variation > 0.0 {
            let mottled = Fractal {
                gain: writer.number(0.72),
                lacunarity: writer.number(3.1),
                ..Fractal::plain(writer.number(420.0), 6, self.reader.seed(40.0))
            };
            let dryness = mottled.at(&self.site.plan(), self.site.footprint) * writer.given(2.0 * variation);
            // Plants vary most, and snow hardly at all.
            let vivid = ((color[1] - color[2]) / (color[1] + 1e-3)).saturate();
            let shifts = [[0.42, 0.12], [0.14, 0.11], [0.3, 0.1]];
            color = [0, 1, 2].map(|at| {
                color[at] * (vivid.affine(shifts[at][0], shifts[at][1] * (1.0 - under.color[2])) * dryness + 1.0)
            });
        }
        if let Some((pixel, settings)) =
            self.land.shaping.sources.aerial(self.reader, self.site).zip(terrain.aerial.as_ref())
        {
            let share = pixel[3] * writer.given(settings.strength.0.into());
            // Where the picture has detail of its own, it needs none.
            let close = self.site.footprint.smoothstep(4.0, 0.5);
            color = [0, 1, 2].map(|at| share.blend(color[at], pixel[at] * close.blend(1.0, grain[at])));
        }
        let paint = painted(self.reader, &terrain.graphs, self.site, Paint { color, ..under });
        paint.map_err(|cause| Fault::new(KeyPath::of(&["terrain", "graphs"]), cause))
    }
}

impl Land {
    /// Writes a tape over the inputs of a point of the land.
    pub fn write<'w, T>(&self, scene: &Scene, writer: &'w Writer, body: impl FnOnce(&Ground<'_, '_, 'w>) -> T) -> T {
        let none = |_: &str, _| None;
        let inputs = |name: &str, site: Site<'w>| match name {
            "hollow" => Some(Value::Number(Input::Hollow.term(writer))),
            "shore" => Some(Value::Number(self.shaping.shore(site))),
            "aerial" => {
                let [red, green, blue, _] = self.shaping.sources.aerial(&Reader::new(scene, writer, &none), site)?;
                Some(Value::Color([red, green, blue]))
            }
            _ => site.of_surface(name),
        };
        body(&Ground { land: self, reader: &Reader::new(scene, writer, &inputs), site: Site::on_land(writer) })
    }
}
