use crate::harness::*;
use glam::{DVec3, dvec3};
use serde_json::{Value, json};

#[derive(Debug, PartialEq)]
struct Point {
    position: DVec3,
    intensity: f64,
    time: f64,
    id: u32,
    class: u32,
    ring: u32,
}

/// Of a PLY or a PCD file.
fn points(folder: &Folder, name: &str) -> Vec<Point> {
    let bytes = folder.read(name);
    let start = [&b"end_header\n"[..], b"DATA binary\n"]
        .iter()
        .find_map(|end| Some(bytes.windows(end.len()).position(|it| it == *end)? + end.len()));
    let point = |record: &[u8; 28]| {
        let words: [u32; 7] = bytemuck::pod_read_unaligned(record);
        let [x, y, z, intensity, time, ..] = words.map(|word| f64::from(f32::from_bits(word)));
        Point { position: dvec3(x, y, z), intensity, time, id: words[5], class: words[6] & 65535, ring: words[6] >> 16 }
    };
    bytes[start.unwrap()..].as_chunks().0.iter().map(point).collect()
}

fn scanned(more: Value) -> Value {
    merged(&room(json!({ "camera": null, "fps": 10, "lidars": { "scan": { "channels": 8, "columns": 90 } } })), more)
}

fn sweep(scene: &Value, flags: &str) -> Vec<Point> {
    let folder = Folder::with(scene);
    folder.render(flags);
    points(&folder, "out/scan.ply")
}

#[test]
fn a_sweep_has_the_ranges_rings_and_times_of_its_pattern() {
    let all = sweep(&scanned(json!({})), "");
    assert_eq!(all.len(), 720);
    for (index, point) in all.iter().enumerate() {
        let (azimuth, slope) =
            ((180.0 - 4.0 * (index / 8) as f64).to_radians(), ((index % 8) as f64 * 45.0 / 7.0 - 22.5).to_radians());
        let way = dvec3(azimuth.cos() * slope.cos(), azimuth.sin() * slope.cos(), slope.sin());
        assert!(point.position.normalize().distance(way) < 1e-6 && point.ring == index as u32 % 8);
        assert_near(point.time, (index / 8) as f64 / 900.0, 1e-7);
        // Its left is the scene's -Z, where the ball is.
        if point.id == 2 {
            assert_near(point.position.distance(dvec3(0.0, 3.0, 0.0)), 0.5, 4e-4);
        } else {
            let range = to_walls(dvec3(way.x, way.z, way.y));
            assert_near(point.position.length() / range, 1.0, 1e-5);
            let squareness = (way * range / dvec3(4.0, 5.0, 3.0)).abs().max_position();
            assert_near(point.intensity, 0.5 * way[squareness].abs(), 1e-4);
        }
        assert_eq!(point.class, point.id - 1);
    }
    assert!(all.iter().any(|point| point.id == 2));
    let near = sweep(&scanned(json!({})), "--set lidars.scan.range=[3,4.5]");
    assert_eq!(near.len(), all.iter().filter(|point| (3.0..4.5).contains(&point.position.length())).count());
}

#[test]
fn fixed_patterns_fire_a_grid_or_a_list() {
    let listed = json!({ "lidars": { "scan": { "pattern": "fixed", "directions": [[0, 0], [-90, 0], [0, 90]], "instant": true, "channels": null, "columns": null } } });
    let found: Vec<_> = sweep(&scanned(listed), "").iter().map(|point| (point.position.round(), point.time)).collect();
    assert_eq!(found, [(4.0 * DVec3::X, 0.0), (-5.0 * DVec3::Y, 0.0), (3.0 * DVec3::Z, 0.0)]);
    let grid = sweep(&scanned(json!({})), "--set lidars.scan.pattern=fixed --set lidars.scan.azimuth=[45,-45]");
    assert_near(grid[0].position.y / grid[0].position.x, 1.0, 1e-6);
    assert_near(grid[719].position.y / grid[719].position.x, -1.0, 1e-6);
}

#[test]
fn motion_skews_a_sweep_and_its_carrier_is_not_in_it() {
    let objects = json!({ "ball": null, "car": { "shape": "box" }, "mirror": { "shape": "sphere", "parent": "car", "position": [1, 0, 0] } });
    let scene = scanned(json!({ "objects": objects, "lidars": { "scan": { "mount": "car", "rate": 5 } } }));
    let folder = Folder::scripted(&scene, r#"animate("objects.car.position", {{0, {-2, 0, 0}}, {0.5, {3, 0, 0}}})"#);
    let sweep = |flags: &str| {
        folder.render(flags);
        points(&folder, "out/scan_0002.ply")
    };
    let raw = sweep("");
    assert_eq!(folder.list("out"), ["report.json", "scan_0000.ply", "scan_0002.ply", "scan_0004.ply"]);
    // It drives from x = -2 to 0 as it turns.
    for point in &raw {
        let place = point.position + DVec3::X * (10.0 * point.time - 2.0);
        assert_near((place / dvec3(4.0, 5.0, 3.0)).abs().max_element(), 1.0, 1e-5);
    }
    for (frame, half) in [("deskewed", dvec3(4.0, 5.0, 3.0)), ("world", dvec3(4.0, 3.0, 5.0))] {
        let steady = sweep(&format!("--set lidars.scan.frame={frame}"));
        steady.iter().for_each(|point| assert_near((point.position / half).abs().max_element(), 1.0, 1e-5));
    }
    assert_eq!(sweep("--frames 2"), raw);
    assert!(sweep("--set lidars.scan.ignore_carrier=false").iter().any(|point| point.id > 1));
}

#[test]
fn rays_pass_through_the_holes_of_cut_outs_and_read_decals() {
    let fence = json!({ "shape": "plane", "size": [4, 4], "position": [2, 0, 0], "rotation": [0, 0, 90],
        "material": { "alpha": "mask", "textures": { "color": { "file": "half.png", "nearest": true } } } });
    let decals =
        json!({ "paint": { "position": [-4, 0, 0], "rotation": [0, 0, -90], "size": [9, 9], "color": [1, 1, 1] } });
    let folder = Folder::with(&scanned(json!({ "objects": { "fence": fence }, "decals": decals })));
    folder.write(
        "half.png",
        png(16, &Vec::from_iter((0..256).map(|index| [255, 255, 255, if index < 128 { 255 } else { 0 }]))),
    );
    folder.render("");
    let all = points(&folder, "out/scan.ply");
    let ahead = all
        .iter()
        .filter(|point| point.position.x > 0.0 && (0.15..0.8).contains(&(point.position.y / point.position.x).abs()));
    let (left, right): (Vec<_>, Vec<_>) = ahead.partition(|point| point.position.y > 0.0);
    assert!(left.len() > 40 && left.iter().all(|point| point.id == 3) && right.iter().all(|point| point.id == 1));
    right.iter().for_each(|point| assert_near(point.position.x, 4.0, 1e-4));
    assert_near(all[3].intensity, 1.0, 0.01);
}

#[test]
fn it_meets_the_terrain_and_every_copy_of_a_scatter() {
    let scene = json!({
        "terrain": { "shape": { "node": "multiply", "a": "x", "b": 0.1 }, "size": [400, 400], "detail": 0 },
        "scatter": { "posts": { "model": "post.obj", "list": [[10, 0], [-90, 0]], "class": "post" } },
        "lidars": { "scan": { "position": [0, 3, 0], "channels": 100, "columns": 8, "elevation": [-40, -0.4], "frame": "world" } },
    });
    let folder = Folder::with(&scene);
    folder.write("post.obj", "v 0 0 -1\nv 0 0 1\nv 0 9 0\nf 1 2 3\n");
    folder.render("");
    let (posts, ground): (Vec<_>, Vec<_>) =
        points(&folder, "out/scan.ply").into_iter().partition(|point| point.class == 2);
    assert!(ground.len() > 500);
    ground.iter().for_each(|point| assert_near(point.position.y, 0.1 * point.position.x, 1e-3));
    for x in [10.0, -90.0] {
        assert!(posts.iter().filter(|point| (point.position.x - x).abs() < 1e-3).count() > 8, "{posts:?}");
    }
}

#[test]
fn fog_dims_and_drops_returns_and_what_falls_adds_false_ones() {
    let wall = |distance: f64| json!({ "shape": "box", "size": [2, 400, 400], "position": [distance + 1.0, 0, 0], "material": { "color": [0.5, 0.5, 0.5] } });
    let lidar =
        json!({ "pattern": "fixed", "position": [0, 2, 0], "azimuth": [1, -1], "elevation": [-1, 1], "columns": 64 });
    let scan = |weather: Value, distance: f64, flags: &str| {
        let all = sweep(
            &json!({ "weather": weather, "objects": { "wall": wall(distance) }, "lidars": { "scan": lidar } }),
            flags,
        );
        all.into_iter().partition::<Vec<_>, _>(|point| point.id > 0)
    };
    let fog = json!({ "visibility": 100 });
    // Contrast falls to 5% in 100 m, and the pulse goes there and back.
    let (returns, echoes) = scan(fog.clone(), 20.0, "");
    returns.iter().for_each(|point| assert_near(point.intensity / 0.5, 0.05_f64.powf(0.4), 0.006));
    assert!(returns.len() + echoes.len() == 4096 && (50..400).contains(&echoes.len()));
    assert!(scan(fog.clone(), 100.0, "").0.is_empty());
    for (weather, flags) in [(json!("clear"), ""), (fog, "--set lidars.scan.weather=false")] {
        assert_eq!(scan(weather, 119.0, flags).0.len(), 4096);
    }
    let drops =
        [json!({ "rain": 3 }), json!({ "rain": 30 }), json!({ "snow": 2 })].map(|weather| scan(weather, 20.0, "").1);
    assert!(!drops[0].is_empty() && drops[1].len() > 3 * drops[0].len() && drops[2].len() > drops[1].len());
    assert!(drops.iter().flatten().all(|point| point.position.length() < 20.0 && point.intensity < 0.05));
}

#[test]
fn formats_hold_the_same_points() {
    let folder = Folder::with(&scanned(json!({ "lidars": { "scan": { "noise": 0.02, "dropout": 0.2 } } })));
    for flags in ["-o a.ply", "-o a.pcd", "--set lidars.scan.format=kitti"] {
        folder.render(flags);
    }
    let all = points(&folder, "a.ply");
    assert!((540..610).contains(&all.len()) && all == points(&folder, "a.pcd"));
    assert!(String::from_utf8_lossy(&folder.read("a.pcd")).contains(&format!("POINTS {}\n", all.len())));
    let (bin, labels): (Vec<[f32; 4]>, Vec<u32>) = (
        bytemuck::pod_collect_to_vec(&folder.read("out/scan.bin")),
        bytemuck::pod_collect_to_vec(&folder.read("out/scan.label")),
    );
    assert_eq!(
        bin,
        Vec::from_iter(all.iter().map(|point| point.position.extend(point.intensity).as_vec4().to_array()))
    );
    assert_eq!(labels, Vec::from_iter(all.iter().map(|point| point.id << 16 | point.class)));
    folder.refuses("--set lidars.scan.columns=65536 --set lidars.scan.channels=4096", &["at most 16777216 rays"]);
    folder.run("render scene.json -o a.ply --set sensor=camera").expect(2, &["cannot hold a camera's picture"]);
}
