//! Reuse of textures and buffers within and across frames.

use super::{Buffer, Texture, TextureDesc};
use std::collections::HashMap;
use std::rc::Rc;
use wgpu::BufferUsages;

/// Frames that an idle resource is kept for. A frame's readbacks are held until the next is under way.
const PATIENCE: u64 = 2;

struct Pooled<T> {
    resource: T,
    frame: u64,
    submission: u64,
}

/// Hands out what nothing else holds. Contents are whatever the last user left.
#[derive(Default)]
pub struct Pool {
    textures: Vec<Pooled<Texture>>,
    buffers: HashMap<(u64, BufferUsages), Vec<Pooled<Rc<wgpu::Buffer>>>>,
    frame: u64,
    submission: u64,
}

impl Pool {
    pub fn texture(&mut self, device: &wgpu::Device, desc: TextureDesc) -> Texture {
        let idle =
            |pooled: &Pooled<Texture>| pooled.resource.desc == desc && Rc::strong_count(&pooled.resource.view) == 1;
        let index = self.textures.iter().position(idle).unwrap_or_else(|| {
            self.textures.push(Pooled { resource: Texture::new(device, desc), frame: 0, submission: 0 });
            self.textures.len() - 1
        });
        self.textures[index].frame = self.frame;
        self.textures[index].resource.clone()
    }

    /// Host writes land before a whole submission, so a buffer that takes them serves once in each.
    pub fn buffer(&mut self, device: &wgpu::Device, size: u64, usage: BufferUsages, host_written: bool) -> Buffer {
        let capacity = if host_written { size.next_power_of_two().max(1024) } else { size };
        let shelf = self.buffers.entry((capacity, usage)).or_default();
        let idle = |pooled: &Pooled<Rc<wgpu::Buffer>>| {
            Rc::strong_count(&pooled.resource) == 1 && !(host_written && pooled.submission == self.submission)
        };
        let index = shelf.iter().position(idle).unwrap_or_else(|| {
            let descriptor = wgpu::BufferDescriptor { label: None, size: capacity, usage, mapped_at_creation: false };
            shelf.push(Pooled { resource: Rc::new(device.create_buffer(&descriptor)), frame: 0, submission: 0 });
            shelf.len() - 1
        });
        (shelf[index].frame, shelf[index].submission) = (self.frame, self.submission);
        Buffer { size, raw: shelf[index].resource.clone() }
    }

    pub fn end_submission(&mut self) {
        self.submission += 1;
    }

    pub fn end_frame(&mut self) {
        self.frame += 1;
        self.textures.retain(|pooled| pooled.frame + PATIENCE >= self.frame);
        self.buffers.values_mut().for_each(|shelf| shelf.retain(|pooled| pooled.frame + PATIENCE >= self.frame));
        self.buffers.retain(|_, shelf| !shelf.is_empty());
    }
}
