//! `cavok init`.

use crate::error::{Error, Result, shown};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to fill; it is made if need be
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let schema = serde_json::to_string_pretty(&crate::scene::schema()).map_err(Error::system)?;
    let scene =
        include_str!("../../scenes/starter/scene.json").replacen('{', "{\n  \"$schema\": \".cavok/schema.json\",", 1);
    let users_files =
        [("scene.json", scene.as_str()), ("timeline.lua", include_str!("../../scenes/starter/timeline.lua"))];
    if let Some(taken) =
        users_files.iter().map(|(name, _)| arguments.dir.join(name)).find(|path| path.symlink_metadata().is_ok())
    {
        return Err(Error::in_file(&taken, "already exists; nothing was written"));
    }
    let editor = [(".luarc.json", "{ \"runtime.version\": \"Lua 5.4\", \"workspace.library\": [\".cavok\"] }\n")];
    let editor = editor.into_iter().filter(|(name, _)| !arguments.dir.join(name).exists());
    let generated = [(".cavok/schema.json", schema.as_str()), (".cavok/cavok.lua", crate::script::ANNOTATIONS)];
    for (name, text) in users_files.into_iter().chain(editor).chain(generated) {
        crate::output::write(&arguments.dir.join(name), text.as_bytes())?;
    }
    crate::terminal::line(&format!("next: cavok render {}", shown(&arguments.dir.join("scene.json"))));
    Ok(())
}
