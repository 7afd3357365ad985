//! Animations, video and raw frames.

use crate::farm::{Running, turning};
use crate::harness::*;

/// The RGBA of each frame of an APNG.
fn apng_frames(folder: &Folder, name: &str) -> Vec<Vec<u8>> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(folder.read(name))).read_info().unwrap();
    let count = reader.info().animation_control.unwrap().num_frames;
    let frame = |_| {
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut bytes).unwrap();
        bytes
    };
    (0..count).map(frame).collect()
}

#[test]
fn every_stream_holds_the_frames_of_the_sequence() {
    let folder = turning(2.0);
    folder.render("");
    let bytes = |frame: u32| {
        folder
            .image(&format!("out/main_000{frame}.png"))
            .pixels
            .as_flattened()
            .iter()
            .map(|value| *value as u8)
            .collect()
    };
    let frames: Vec<Vec<u8>> = (0..8).map(bytes).collect();
    assert!(folder.command("render scene.json -o -").output().unwrap().stdout == frames.concat());

    folder.render("-o a.apng");
    assert!(apng_frames(&folder, "a.apng") == frames);

    folder.render("-o a.webp --set output.video_quality=100");
    let webp: Vec<_> = webp_animation::Decoder::new(&folder.read("a.webp"))
        .unwrap()
        .into_iter()
        .map(|frame| (frame.timestamp(), frame.data().to_vec()))
        .collect();
    assert!(webp.last() == Some(&(2000, frames[7].clone())));

    folder.render("-o a.gif --set fps=24 --set duration=1");
    let (mut options, gif) = (gif::DecodeOptions::new(), folder.read("a.gif"));
    options.set_color_output(gif::ColorOutput::RGBA);
    let gif: Vec<_> = options.read_info(&gif[..]).unwrap().into_iter().map(Result::unwrap).collect();
    assert!(gif.iter().map(|frame| frame.delay).sum::<u16>() == 100 && gif[6].buffer[..] == frames[1]);
}

#[test]
fn a_stream_is_resumed_whole_or_not_at_all() {
    let folder = turning(1.0);
    folder.render("-o a.gif --frames 0-1");
    folder.render("-o a.gif --resume").expect(0, &["wrote 4 frames in"]);
    folder.render("-o a.gif --resume").expect(0, &["kept 4"]);
    folder.run("render scene.json -o a.gif --shard 1/2").expect(2, &["shards"]);
    folder.run("render scene.json -o a.gif --set fps=60").expect(2, &["at most 50"]);
    folder.write("sizes.lua", "capture { name = 'a' } capture { name = 'b', size = {8, 8} }");
    folder.run("render scene.json --script sizes.lua -o -").expect(2, &["cannot change"]);
    Ran::of(folder.command("render scene.json -o a.mp4").env("PATH", "")).expect(2, &["need ffmpeg"]);
}

/// Stops a long run, and returns how many frames its report has.
fn interrupted(folder: &Folder, name: &str) -> usize {
    let mut running = Running::start(folder, &format!("-o {name} --set duration=500 --report r.json"));
    running.until("frame");
    assert_eq!(running.signal("TERM"), Some(143));
    folder.json("r.json")["frames"].as_array().unwrap().len()
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_a_playable_animation() {
    let folder = turning(1.0);
    assert_eq!(interrupted(&folder, "a.apng"), apng_frames(&folder, "a.apng").len());
}

#[test]
#[ignore = "needs ffmpeg"]
fn videos_keep_their_colour_their_length_and_their_name() {
    let folder = turning(1.0);
    let decode = |name: &str| {
        let mut ffmpeg = std::process::Command::new("ffmpeg");
        ffmpeg.arg("-i").arg(folder.path(name)).args("-f rawvideo -pix_fmt rgb24 -".split(' ')).output().unwrap().stdout
    };
    for name in ["$(x);a.mp4", "b.webm"] {
        folder.render(&format!("-o {name} --size 63x64 --set objects.box.material.color=#c04020"));
        let frames = decode(name);
        assert_eq!(frames.len(), 4 * 64 * 64 * 3);
        assert_numbers(&frames[(32 * 64 + 32) * 3..][..3].into(), &[192.0, 64.0, 32.0], 5.0);
        assert_eq!(interrupted(&folder, name), decode(name).len() / (16 * 16 * 3));
    }
}
