//! `cavok test` and `cavok approve`.

use crate::harness::*;
use serde_json::json;

const ODD_NAME: &str = "<img src=x onerror=alert(1)>&\"'|*b*@all";

/// Two scenes in `scenes/`, with parts that are no scenes.
fn project() -> Folder {
    let folder = Folder::new();
    folder.write("scenes/base.json", tiny_scene().to_string());
    folder.write("scenes/data.json", "[1, 2]");
    folder.write("scenes/one.json", r#"{ "include": "base.json", "script": "one.lua" }"#);
    folder.write(
        "scenes/one.lua",
        format!("read_json('data.json') capture {{ name = 'front' }} capture {{ name = [[{ODD_NAME}]] }}"),
    );
    folder.write("scenes/more/two.json", r#"{ "include": "../base.json", "duration": 0.5 }"#);
    folder
}

fn approved_project() -> Folder {
    let folder = project();
    folder.run("test scenes").expect(1, &["4 missing", "cavok approve"]);
    folder.run("approve").expect(0, &["4 approved"]);
    folder
}

const RED: &str = "test scenes -o result --set objects.box.material.color=#ff0000";

#[test]
fn a_change_fails_until_it_is_approved() {
    let folder = approved_project();
    assert_eq!(folder.list("scenes/more/baselines/two"), ["main_0000.png", "main_0001.png"]);
    folder.run("test scenes").expect(0, &["4 passed"]);
    folder.run("test scenes/one.json --capture fr*").expect(0, &["1 passed"]);

    folder.run(RED).expect(1, &["4 failed"]);
    assert!(folder.path("result/diff/scenes/one/front.png").exists());
    folder.run("approve frnot").expect(2, &["did you mean `front`"]);
    folder.run("approve front").expect(0, &["1 approved"]);
    assert_eq!(folder.read("scenes/baselines/one/front.png"), folder.read("result/actual/scenes/one/front.png"));
    folder.run(RED).expect(1, &["1 passed, 3 failed"]);
    folder.run(&format!("{RED} --set compare.ignore=[[4,4,8,8]]")).expect(0, &[]);
}

#[test]
fn prune_deletes_only_what_nothing_can_produce() {
    let folder = project();
    folder.run("test scenes --baseline kept").expect(1, &[]);
    folder.run("approve").expect(0, &[]);
    folder.write("kept/scenes/notes.txt", "mine");
    folder.write("scenes/one.lua", "read_json('data.json') capture { name = 'front' }");
    folder.write("scenes/more/two.json", r#"{ "include": "../base.json", "duratoin": 1 }"#);

    folder.run("test scenes/one.json --baseline kept --capture front").expect(0, &[]);
    folder.run("approve --prune").expect(2, &["left captures out"]);
    folder.run("test scenes --baseline kept").expect(2, &["did you mean `duration`", "1 passed, 1 error"]);
    folder.run("approve --prune").expect(0, &["1 deleted"]);
    assert_eq!(
        (folder.list("kept/scenes/one"), folder.list("kept/scenes/more/two").len()),
        (vec!["front.png".into()], 2)
    );

    std::fs::remove_file(folder.path("scenes/more/two.json")).unwrap();
    folder.run("test scenes --baseline kept").expect(0, &[]);
    folder.run("approve --prune").expect(0, &["2 deleted"]);
    assert_eq!(folder.read("kept/scenes/notes.txt"), b"mine");
}

#[test]
fn a_failed_check_cannot_be_approved() {
    let folder = Folder::with(&merged(&tiny_scene(), json!({ "budgets": { "triangles": 5 } })));
    folder.run("test scene.json").expect(1, &[]);
    folder.run("approve").expect(0, &["1 approved"]);
    folder.run("test scene.json").expect(1, &["triangles is 12, over the budget of 5", "1 passed, 1 failed"]);
}

#[test]
fn names_stay_text_in_every_report() {
    let folder = approved_project();
    folder.run(RED).expect(1, &[]);
    let [junit, markdown, html] = ["junit.xml", "summary.md", "report.html"]
        .map(|name| String::from_utf8(folder.read(&format!("result/{name}"))).unwrap());
    let xml = roxmltree::Document::parse(&junit).unwrap();
    let failed: Vec<_> = xml
        .descendants()
        .filter(|node| node.has_tag_name("failure"))
        .map(|node| node.parent().unwrap().attribute("name").unwrap())
        .collect();
    assert!(
        xml.root_element().attribute("failures") == Some("4")
            && failed.contains(&format!("scenes/one/{ODD_NAME}.png").as_str())
    );
    let rows: Vec<_> = markdown.lines().filter(|line| line.starts_with("| failed")).collect();
    assert!(rows.len() == 4 && rows.iter().all(|row| row.matches('|').count() == 6 && !row.contains(['*', '@', '"'])));
    assert!(!markdown.contains("<img") && !html.contains("<img src=x"));
}

/// Uses each view as a reader would, and leaves what it saw in the title.
const READER: &str = r#"<script>addEventListener("load", () => {
  const item = document.querySelector(".case"), style = role => getComputedStyle(item.querySelector("." + role));
  const box = role => item.querySelector("." + role).getBoundingClientRect(), seen = {};
  const click = mode => item.querySelector(`button[value=${mode}]`).click();
  seen.images = [...document.images].filter(image => image.naturalWidth == 16).length;
  seen.side = box("expected").right <= box("actual").left;
  click("slider");
  const range = item.querySelector("input");
  range.value = 25;
  range.dispatchEvent(new Event("input"));
  seen.slider = box("expected").left == box("actual").left && style("actual").clipPath;
  click("flicker");
  const [blink] = item.querySelector(".actual").getAnimations();
  seen.flicker = [250, 750].map(time => { blink.currentTime = time; return style("actual").opacity; });
  click("heat");
  seen.heat = [style("heat").display, style("actual").display];
  seen.passes = item.querySelector("th").textContent;
  seen.named = [...document.querySelectorAll("summary")].some(each => each.textContent.includes("<img src=x"));
  document.title = JSON.stringify(seen);
})</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn the_html_report_works_alone_in_a_browser() {
    let (folder, elsewhere) = (approved_project(), Folder::new());
    folder.run(RED).expect(1, &[]);
    elsewhere.write("page.html", [&folder.read("result/report.html"), READER.as_bytes()].concat());
    drop(folder);
    let flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --no-first-run --dump-dom";
    let mut chromium = std::process::Command::new("chromium");
    chromium
        .args(flags.split(' '))
        .arg(format!("--user-data-dir={}", elsewhere.path("profile").display()))
        .arg(elsewhere.path("page.html"));
    let page = Ran::of(&mut chromium).expect(0, &[]).stdout;
    let title = page.split_once("<title>").unwrap().1.split_once("</title>").unwrap().0;
    let expected = json!({
        "images": 12, "side": true, "slider": "inset(0px 0px 0px 25%)", "flicker": ["1", "0"],
        "heat": ["block", "none"], "passes": "visibility", "named": true,
    });
    assert_eq!(serde_json::from_str::<serde_json::Value>(title).unwrap(), expected);
}

#[test]
fn prune_spares_the_baselines_of_what_was_not_tested() {
    let folder = crate::models::quad(json!({}));
    folder.write("more.jsonc", tiny_scene().to_string());
    folder.write("more/inner.json", tiny_scene().to_string());
    folder.run("test . quad.gltf --baseline kept").expect(1, &["4 missing"]);
    folder.run("approve").expect(0, &[]);
    for scenes in [".", "more"] {
        folder.run(&format!("test {scenes} --baseline kept")).expect(0, &[]);
        folder.run("approve --prune").expect(0, &["0 deleted"]);
    }
}
