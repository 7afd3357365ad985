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
    /// The smallest idle texture that is at least as large as `desc` says.
    pub fn texture(&mut self, device: &wgpu::Device, desc: TextureDesc) -> Texture {
        let (host_written, submission) = (desc.usage.contains(wgpu::TextureUsages::COPY_DST), self.submission);
        let idle_alike = |pooled: &Pooled<Texture>| {
            let idle =
                Rc::strong_count(&pooled.resource.view) == 1 && !(host_written && pooled.submission == submission);
            idle && TextureDesc { size: desc.size, ..pooled.resource.desc } == desc
        };
        let fits = |size: [u32; 2]| {
            if desc.exact { size == desc.size } else { size[0] >= desc.size[0] && size[1] >= desc.size[1] }
        };
        let candidates = self
            .textures
            .iter()
            .enumerate()
            .filter(|(_, pooled)| idle_alike(pooled) && fits(pooled.resource.desc.size));
        let best = candidates.min_by_key(|(_, pooled)| pooled.resource.desc.size).map(|(index, _)| index);
        let index = best.unwrap_or_else(|| {
            // The new texture replaces one that is too small, with room to grow through a zoom or a turn.
            let outgrown = self
                .textures
                .iter()
                .position(|pooled| !desc.exact && idle_alike(pooled))
                .map(|index| self.textures.remove(index).resource.desc.size);
            let kept = outgrown.filter(|old| (0..2).all(|axis| old[axis] < 2 * desc.size[axis])).unwrap_or_default();
            let grown = [0, 1].map(|axis| {
                desc.size[axis].next_multiple_of((desc.size[axis].next_power_of_two() / 16).max(1)).max(kept[axis])
            });
            let size = if desc.exact { desc.size } else { grown };
            self.textures.push(Pooled {
                resource: Texture::new(device, TextureDesc { size, ..desc }),
                frame: 0,
                submission: 0,
            });
            self.textures.len() - 1
        });
        (self.textures[index].frame, self.textures[index].submission) = (self.frame, self.submission);
        self.textures[index].resource.clone()
    }

    /// Host writes land before a whole submission, so a buffer that takes them serves once in each.
    pub fn buffer(&mut self, device: &wgpu::Device, size: u64, usage: BufferUsages, host_written: bool) -> Buffer {
        let capacity = size.next_multiple_of((size.next_power_of_two() / 16).max(1024));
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

    /// Such a texture serves once in each submission, if the host writes it.
    pub fn holds(&self, texture: &Texture) -> bool {
        self.textures.iter().any(|pooled| Rc::ptr_eq(&pooled.resource.view, &texture.view))
    }

    pub fn end_submission(&mut self) {
        self.submission += 1;
        // What is still held may serve in the new submission too, however soon it is then dropped.
        let textures = self
            .textures
            .iter_mut()
            .filter(|pooled| Rc::strong_count(&pooled.resource.view) > 1)
            .map(|pooled| &mut pooled.submission);
        let buffers = self
            .buffers
            .values_mut()
            .flatten()
            .filter(|pooled| Rc::strong_count(&pooled.resource) > 1)
            .map(|pooled| &mut pooled.submission);
        textures.chain(buffers).for_each(|submission| *submission = self.submission);
    }

    pub fn end_frame(&mut self) {
        // What is held, such as an earlier frame's film, is in use.
        let held = self.textures.iter_mut().filter(|pooled| Rc::strong_count(&pooled.resource.view) > 1);
        held.for_each(|pooled| pooled.frame = self.frame);
        self.frame += 1;
        self.textures.retain(|pooled| pooled.frame + PATIENCE >= self.frame);
        self.buffers.values_mut().for_each(|shelf| shelf.retain(|pooled| pooled.frame + PATIENCE >= self.frame));
        self.buffers.retain(|_, shelf| !shelf.is_empty());
    }
}
