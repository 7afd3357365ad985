//! Memory tuning for Linux.

use std::alloc::{GlobalAlloc, Layout, System};

const HUGE_PAGE: usize = 2 << 20;

/// Tunes glibc's allocator. Call it first thing on the main thread.
pub fn prepare_heap() {
    // SAFETY: this sets the allocator's thresholds, and frees the one block that it allocates.
    #[cfg(target_env = "gnu")]
    unsafe {
        // The CPU driver takes device memory from this thread's heap, so the heap starts with room in huge pages.
        const ROOM: usize = 320 << 20;
        libc::mallopt(libc::M_TRIM_THRESHOLD, (ROOM + 8 * HUGE_PAGE) as i32);
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::free(advised(std::hint::black_box(libc::malloc(ROOM)).cast(), ROOM).cast());
        // Other large blocks go back to the system when freed. Left alone, glibc would hoard them.
        libc::mallopt(libc::M_MMAP_MAX, 65536);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 * HUGE_PAGE as i32);
    }
}

/// Asks for huge pages under large allocations. Faulting images in 4 KiB at a time slows start-up.
pub struct HugePages;

fn advised(memory: *mut u8, size: usize) -> *mut u8 {
    if let Some(words) = memory.is_null().then(cavok::cli::last_words).flatten() {
        // SAFETY: the bytes are valid, and neither call allocates or returns to Rust.
        unsafe {
            libc::write(libc::STDERR_FILENO, words.as_ptr().cast(), words.len());
            libc::_exit(2);
        }
    }
    if size >= 2 * HUGE_PAGE && !memory.is_null() {
        let skipped = memory.align_offset(HUGE_PAGE);
        // SAFETY: the range lies within the allocation, and the advice does not change its contents.
        unsafe {
            libc::madvise(memory.add(skipped).cast(), (size - skipped) / HUGE_PAGE * HUGE_PAGE, libc::MADV_HUGEPAGE)
        };
    }
    memory
}

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        advised(unsafe { System.realloc(memory, layout, size) }, 0)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
