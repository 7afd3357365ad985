use super::place::System;
use super::*;
use glam::dvec2;

fn slope() -> Heights {
    let values = (0..35 * 20).map(|at| (at % 35 * 2 + at / 35) as f32 - 7.0).collect();
    Heights { size: [35, 20], values, in_metres: true, place: None }
}

#[test]
fn projections_agree_with_proj() {
    for (code, degrees, metres) in [
        (32632, dvec2(6.1, 43.5), dvec2(265_546.061, 4_820_427.459)),
        (32756, dvec2(151.2, -33.9), dvec2(333_568.941, 6_247_473.337)),
        (26913, dvec2(-105.7, 40.3), dvec2(440_510.273, 4_461_290.200)),
        (3857, dvec2(6.1, 43.5), dvec2(679_048.894, 5_388_389.273)),
    ] {
        let system = System::projected(Some(code));
        assert!(system.project(degrees).distance(metres) < 0.005, "{code}");
        assert!(system.unproject(metres).distance(degrees) < 5e-8, "{code}");
    }
}

#[test]
fn a_hole_in_a_slope_follows_it() {
    let mut values = slope().values;
    (5..14).for_each(|row| values[row * 35..][9..22].fill(f32::NAN));
    holes::fill(&mut values, 35);
    assert!(values.iter().zip(slope().values).all(|(filled, whole)| (filled - whole).abs() < 0.5));
}

#[test]
fn heights_read_back_unless_truncated() {
    for extension in ["exr", "TIF", "png"] {
        let (path, spacing) = (Path::new("a").with_extension(extension), dvec2(2.5, 30.0));
        let bytes = slope().encode(extension, spacing).unwrap();
        let read = Heights::read(&path, &bytes).unwrap();
        let metres = |value: f32| if read.in_metres { value } else { (value * 87.0 - 7.0).round() };
        assert!(read.values.iter().copied().map(metres).eq(slope().values), "{extension}");
        assert_eq!(read.place.map(|place| place.spacing(read.size)), (extension == "TIF").then_some(spacing));
        assert!((0..bytes.len() - 16).step_by(13).all(|end| Heights::read(&path, &bytes[..end]).is_err()));
    }
}

#[test]
fn a_tile_is_placed_by_its_name() {
    let tile = Heights::read(Path::new("x_s01w072.HGT"), &[0, 9, 128, 0, 0, 9, 0, 9]).unwrap();
    assert_eq!(tile.values, [9.0; 4]);
    let to_neighbour = tile.place.unwrap().mapping_to(&Place::of_tile("N00W073", 11).unwrap()).unwrap();
    assert!(to_neighbour(DVec2::ZERO).distance(dvec2(10.0, 10.0)) < 1e-9);
}

#[test]
fn errors_name_the_cause() {
    for (name, bytes, cause) in [
        ("alps.hgt", &[0; 8][..], "gives its place"),
        ("N43E006.hgt", &[0; 10], "truncated"),
        ("N43E006.hgt", &[0; 2], "1 x 1"),
        ("N43E006.hgt", &[128, 0].repeat(4), "no data"),
        ("a.tif", b"garbage", "not a TIFF"),
    ] {
        assert!(Heights::read(Path::new(name), bytes).err().unwrap().contains(cause), "{cause}");
    }
    let tile = Place::of_tile("N46E007", 2).unwrap();
    let swiss = Place { system: System::projected(Some(2056)), name: "LV95".into(), ..tile.clone() };
    assert!(swiss.mapping_to(&swiss).is_ok());
    assert!(swiss.mapping_to(&tile).err().unwrap().contains("LV95 cannot be converted to WGS 84"));
}
