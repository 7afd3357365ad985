#[cfg(target_os = "linux")]
mod memory;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: memory::HugePages = memory::HugePages;

fn main() -> std::process::ExitCode {
    // Mesa's device-selection layer looks for a display, and complains on stderr when there is none.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    // Its Intel and AMD drivers are slow to load, and can find nothing on a machine with no render nodes.
    const DISABLED: &str = "VK_LOADER_DRIVERS_DISABLE";
    if cfg!(target_os = "linux") && !std::path::Path::new("/dev/dri").exists() && std::env::var_os(DISABLED).is_none() {
        // SAFETY: as above.
        unsafe { std::env::set_var(DISABLED, "intel_icd*,intel_hasvk_icd*,radeon_icd*") };
    }
    #[cfg(target_os = "linux")]
    memory::prepare_heap();
    cavok::cli::main()
}
