#[cfg(target_os = "linux")]
mod memory;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: memory::HugePages = memory::HugePages;

fn main() -> std::process::ExitCode {
    // Mesa's device-selection layer looks for a display, and complains on stderr when there is none.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    #[cfg(target_os = "linux")]
    memory::prepare_heap();
    cavok::cli::main()
}
