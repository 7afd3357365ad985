//! Recording one frame: timed passes, transient resources and readbacks.

use super::pipeline::{Cull, DepthUse, RasterState, Raw};
use super::{Bindings, Buffer, Gpu, Texture, TextureDesc, Variant};
use crate::error::{Error, Result};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use wgpu::BufferUsages as Usage;

/// Timestamps in one query set.
const STAMPS: u32 = 128;

/// The size of a texture that holds a table of so many texels.
pub fn table_size(texels: usize) -> [u32; 2] {
    const WIDTH: u32 = 4096;
    [WIDTH, (texels as u32).div_ceil(WIDTH).max(1)]
}

/// How many threads a compute pass runs.
pub enum Work<'a> {
    Over([u32; 2]),
    Layers([u32; 2], u32),
    /// Workgroup counts that an earlier pass wrote.
    Indirect(&'a Buffer),
}

#[derive(Clone, Copy)]
pub struct Targets<'a> {
    pub color: Option<&'a Texture>,
    /// Whether `color` starts at zero, or as it is.
    pub cleared: bool,
    pub depth: &'a Texture,
    pub depth_use: DepthUse,
    /// The view's corner and size; the textures may be larger.
    pub corner: [u32; 2],
    pub size: [u32; 2],
    /// Only these pixels need drawing: x, y, width and height.
    pub scissor: [u32; 4],
    /// Has the arguments of each call, all of which are indexed, in place of their own.
    pub arguments: Option<&'a Buffer>,
}

impl<'a> Targets<'a> {
    pub fn new(color: Option<&'a Texture>, depth: &'a Texture, size: [u32; 2]) -> Self {
        Self {
            color,
            cleared: true,
            depth,
            depth_use: DepthUse::Clear,
            corner: [0; 2],
            size,
            scissor: [0, 0, size[0], size[1]],
            arguments: None,
        }
    }
}

pub struct Draw {
    pub variant: Variant,
    pub cull: Cull,
    pub bindings: Bindings,
    pub indices: Option<Buffer>,
}

/// One draw call: which [`Draw`] it uses, its indices (or vertices) and its instances.
pub type Call = (usize, Range<u32>, Range<u32>);

pub struct Frame<'a> {
    pub gpu: &'a Gpu,
    pub pass_count: u64,
    encoder: wgpu::CommandEncoder,
    queries: Vec<wgpu::QuerySet>,
    /// The passes of this submission. Stamp 1 is their start, and stamp 2n + 3 the end of pass n.
    passes: Vec<&'static str>,
    timers: Timers,
    previous: Option<wgpu::SubmissionIndex>,
}

/// Bytes on their way to the host.
pub struct Readback(Buffer);

#[derive(Default)]
struct Timers {
    unread: Vec<(Vec<&'static str>, Readback)>,
    ticks: IndexMap<&'static str, u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassTime {
    pub name: String,
    pub ms: f64,
}

impl<'a> Frame<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        let encoder = gpu.device.create_command_encoder(&Default::default());
        Self {
            gpu,
            pass_count: 0,
            encoder,
            queries: Vec::new(),
            passes: Vec::new(),
            timers: Timers::default(),
            previous: None,
        }
    }

    /// A texture of at least this size, with undefined contents, reused once dropped.
    pub fn texture(&self, desc: TextureDesc) -> Texture {
        self.gpu.pool.borrow_mut().texture(&self.gpu.device, desc)
    }

    fn pooled(&self, size: u64, usage: Usage, host_written: bool) -> Buffer {
        self.gpu.pool.borrow_mut().buffer(&self.gpu.device, size, usage, host_written)
    }

    /// A storage buffer with undefined contents, reused once dropped.
    pub fn buffer(&self, size: u64) -> Buffer {
        self.pooled(size, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST, false)
    }

    pub fn zeroed_buffer(&mut self, size: u64) -> Buffer {
        let buffer = self.buffer(size);
        self.encoder.clear_buffer(&buffer.raw, 0, None);
        buffer
    }

    /// A buffer that holds `items`, for any use.
    pub fn upload<T: bytemuck::Pod>(&self, items: &[T]) -> Buffer {
        let usage =
            Usage::STORAGE | Usage::UNIFORM | Usage::INDEX | Usage::INDIRECT | Usage::COPY_SRC | Usage::COPY_DST;
        let buffer = self.pooled(size_of_val(items).max(size_of::<T>()) as u64, usage, true);
        self.gpu.queue.write_buffer(&buffer.raw, 0, bytemuck::cast_slice(items));
        buffer
    }

    /// `items` as a table (see `lib/table.wesl`), in texels of one, two or four words.
    pub fn table<T: bytemuck::Pod>(&self, items: &[T]) -> Result<Texture> {
        use wgpu::TextureFormat::{R32Uint, Rg32Uint, Rgba32Uint};
        let (format, texel_size) = match size_of::<T>() {
            4 => (R32Uint, 4),
            8 => (Rg32Uint, 8),
            _ => (Rgba32Uint, 16),
        };
        let texture = self.texture(TextureDesc::uploaded(table_size(size_of_val(items) / texel_size), format, 1));
        self.gpu.write(&texture, 0, bytemuck::cast_slice(items)).map(|()| texture)
    }

    pub fn has_passes(&self) -> bool {
        !self.passes.is_empty()
    }

    /// Where the next pass writes the timestamp of its end. Mesa's CPU driver takes a stamp only when the one after
    /// it is asked for, so an empty pass asks for one first.
    fn stamp(&mut self, name: &'static str) -> Option<(wgpu::QuerySet, u32)> {
        self.passes.push(name);
        self.pass_count += 1;
        let start = 2 * self.passes.len() as u32;
        if !self.gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return None;
        }
        if self.queries.len() as u32 == start / STAMPS {
            let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: STAMPS };
            self.queries.push(self.gpu.device.create_query_set(&descriptor));
        }
        let query_set = self.queries.last()?;
        for index in if self.passes.len() == 1 { 0 } else { start }..=start {
            let (beginning_of_pass_write_index, end_of_pass_write_index) = (None, Some(index % STAMPS));
            let stamp =
                wgpu::ComputePassTimestampWrites { query_set, beginning_of_pass_write_index, end_of_pass_write_index };
            self.encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes: Some(stamp) });
        }
        Some((query_set.clone(), start % STAMPS + 1))
    }

    pub fn compute(&mut self, name: &'static str, variant: &Variant, bindings: &Bindings, work: Work) -> Result<()> {
        let pipeline = self.gpu.pipeline(variant, None)?;
        let (Raw::Compute(raw), group) = (&pipeline.raw, pipeline.bind(&self.gpu.device, bindings)?) else {
            unreachable!("a pipeline with no raster state computes");
        };
        let stamp = self.stamp(name);
        let timestamp_writes = stamp.as_ref().map(|(query_set, end)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(*end),
        });
        let descriptor = wgpu::ComputePassDescriptor { label: Some(name), timestamp_writes };
        let mut pass = self.encoder.begin_compute_pass(&descriptor);
        pass.set_pipeline(raw);
        pass.set_bind_group(0, &group, &[]);
        let groups = |size: [u32; 2], axis: usize| size[axis].div_ceil(pipeline.workgroup_size[axis]);
        match work {
            Work::Over(size) => pass.dispatch_workgroups(groups(size, 0), groups(size, 1), 1),
            Work::Layers(size, layers) => pass.dispatch_workgroups(groups(size, 0), groups(size, 1), layers),
            Work::Indirect(counts) => pass.dispatch_workgroups_indirect(&counts.raw, 0),
        }
        Ok(())
    }

    pub fn raster(&mut self, name: &'static str, targets: Targets, draws: &[Draw], calls: &[Call]) -> Result<()> {
        let (color, samples) = (targets.color.map(|color| color.desc.format), targets.depth.desc.samples);
        let stamp = self.stamp(name);
        let timestamp_writes = stamp.as_ref().map(|(query_set, end)| wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(*end),
        });
        let (tested, written) =
            (matches!(targets.depth_use, DepthUse::Clear | DepthUse::Keep), targets.depth_use != DepthUse::Read);
        let load = if targets.cleared { wgpu::LoadOp::default() } else { wgpu::LoadOp::Load };
        let attachment = targets.color.map(|color| {
            Some(wgpu::RenderPassColorAttachment {
                view: &color.view,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load, store: wgpu::StoreOp::Store },
            })
        });
        let mut pass = self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(name),
            color_attachments: attachment.as_slice(),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &targets.depth.view,
                depth_ops: written.then_some(wgpu::Operations {
                    load: if targets.depth_use == DepthUse::Clear {
                        wgpu::LoadOp::Clear(0.0)
                    } else {
                        wgpu::LoadOp::Load
                    },
                    store: wgpu::StoreOp::Store,
                }),
                stencil_ops: None,
            }),
            timestamp_writes,
            ..Default::default()
        });
        let [[x, y], [width, height]] = [targets.corner, targets.size].map(|pair| pair.map(|pixels| pixels as f32));
        pass.set_viewport(x, y, width, height, 0.0, 1.0);
        pass.set_scissor_rect(targets.scissor[0], targets.scissor[1], targets.scissor[2], targets.scissor[3]);
        let prepare = |draw: &Draw| {
            let pipeline = self
                .gpu
                .pipeline(&draw.variant, Some(RasterState { color, samples, cull: draw.cull, tested, written }))?;
            pipeline.bind(&self.gpu.device, &draw.bindings).map(|group| (pipeline, group))
        };
        let prepared = draws.iter().map(prepare).collect::<Result<Vec<_>>>()?;
        let mut offset = 0;
        for run in calls.chunk_by(|a, b| a.0 == b.0) {
            let ((pipeline, group), indices) = (&prepared[run[0].0], draws[run[0].0].indices.as_ref());
            let Raw::Raster(raw) = &pipeline.raw else { unreachable!("a pipeline with raster state draws") };
            pass.set_pipeline(raw);
            pass.set_bind_group(0, group, &[]);
            indices.inspect(|indices| pass.set_index_buffer(indices.raw.slice(..), wgpu::IndexFormat::Uint32));
            if let Some(arguments) = targets.arguments {
                pass.multi_draw_indexed_indirect(&arguments.raw, offset, run.len() as u32);
                offset += (run.len() * size_of::<wgpu::util::DrawIndexedIndirectArgs>()) as u64;
                continue;
            }
            for (_, elements, instances) in run.iter().cloned() {
                match indices {
                    Some(_) => pass.draw_indexed(elements, 0, instances),
                    None => pass.draw(elements, instances),
                }
            }
        }
        Ok(())
    }

    /// Copies a buffer as it is at this point of the frame.
    pub fn read(&mut self, buffer: &Buffer) -> Readback {
        let staging = self.pooled(buffer.size, Usage::MAP_READ | Usage::COPY_DST, false);
        self.encoder.copy_buffer_to_buffer(&buffer.raw, 0, &staging.raw, 0, buffer.size);
        self.mapped(staging)
    }

    fn mapped(&mut self, staging: Buffer) -> Readback {
        // A failure shows when the range is asked for.
        self.encoder.map_buffer_on_submit(&staging.raw, wgpu::MapMode::Read, .., drop);
        Readback(staging)
    }

    /// Submits what is recorded, and waits for it.
    pub fn wait(&mut self) -> Result<()> {
        self.submit()?;
        self.previous.clone().map_or(Ok(()), |submission| self.gpu.wait(submission))?;
        self.timers.take_in()
    }

    pub fn read_now(&mut self, buffer: &Buffer) -> Result<Readback> {
        let readback = self.read(buffer);
        self.wait().map(|()| readback)
    }

    /// Copies each level of a texture with all its layers. Each comes with its bytes in a row, and those that pad it.
    pub fn read_levels(&mut self, texture: &Texture) -> Vec<(Readback, usize, usize)> {
        let (raw, desc) = (texture.view.texture(), texture.desc);
        let level = |(mip_level, [width, height]): (u32, [u32; 2])| {
            let row = width * desc.format.block_copy_size(None).expect("a colour format");
            let padded = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
            let staging = self.pooled((padded * height * desc.layers).into(), Usage::MAP_READ | Usage::COPY_DST, false);
            let layout =
                wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(padded), rows_per_image: Some(height) };
            self.encoder.copy_texture_to_buffer(
                wgpu::TexelCopyTextureInfo { mip_level, ..raw.as_image_copy() },
                wgpu::TexelCopyBufferInfo { buffer: &staging.raw, layout },
                wgpu::Extent3d { width, height, depth_or_array_layers: desc.layers },
            );
            (self.mapped(staging), row as usize, padded as usize)
        };
        (0..desc.levels).zip(crate::assets::mipmaps::sizes(desc.size)).map(level).collect()
    }

    fn recorded(&mut self) -> wgpu::CommandBuffer {
        if !self.queries.is_empty() {
            let (count, set_bytes) = (2 * self.passes.len() as u32 + 2, u64::from(STAMPS) * 8);
            let stamps =
                self.pooled(self.queries.len() as u64 * set_bytes, Usage::QUERY_RESOLVE | Usage::COPY_SRC, false);
            for (queries, index) in self.queries.drain(..).zip(0..) {
                self.encoder.resolve_query_set(
                    &queries,
                    0..(count - index * STAMPS).min(STAMPS),
                    &stamps.raw,
                    u64::from(index) * set_bytes,
                );
            }
            let readback = self.read(&stamps);
            self.timers.unread.push((self.passes.clone(), readback));
        }
        self.passes.clear();
        let encoder = std::mem::replace(&mut self.encoder, self.gpu.device.create_command_encoder(&Default::default()));
        encoder.finish()
    }

    /// Starts the device on what is recorded. The host stays at most one submission ahead within a frame.
    pub fn submit(&mut self) -> Result<()> {
        let submission = self.gpu.submit(Some(self.recorded()))?;
        self.gpu.pool.borrow_mut().end_submission();
        self.previous.replace(submission).map_or(Ok(()), |previous| self.gpu.wait(previous))
    }

    /// Submits the rest, perhaps along with later frames. The function that it returns waits for the frame.
    /// What is not a whole frame starts at once.
    pub fn finish(mut self, is_whole: bool) -> Result<impl FnOnce(&Gpu) -> Result<Vec<PassTime>> + use<>> {
        let ticket = self.gpu.hold(self.recorded(), is_whole)?;
        if let Some(previous) = self.previous {
            self.gpu.submit_held().and_then(|()| self.gpu.wait(previous))?;
        }
        let timers = self.timers;
        Ok(move |gpu: &Gpu| {
            if ticket.get().is_none() {
                gpu.release()?;
            }
            gpu.wait(ticket.get().ok_or_else(|| Error::system("the device refused its work"))?.clone())?;
            timers.read(gpu)
        })
    }
}

impl Readback {
    /// Call it once the frame has been waited for.
    pub fn with<T>(self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let bytes = self
            .0
            .raw
            .get_mapped_range(..self.0.size)
            .map_err(|cause| Error::system(format!("readback failed: {cause}")))?;
        let result = read(&bytes);
        drop(bytes);
        self.0.raw.unmap();
        Ok(result)
    }
}

impl Timers {
    /// Each pass is charged from the end of the one before, so that the passes add up to the frame.
    fn take_in(&mut self) -> Result<()> {
        for (names, readback) in self.unread.drain(..) {
            let stamps: Vec<u64> = readback.with(bytemuck::pod_collect_to_vec)?;
            let mut reached = stamps[1];
            for (name, end) in names.into_iter().zip(stamps.iter().skip(3).step_by(2)) {
                *self.ticks.entry(name).or_default() += end.saturating_sub(reached);
                reached = reached.max(*end);
            }
        }
        Ok(())
    }

    fn read(mut self, gpu: &Gpu) -> Result<Vec<PassTime>> {
        self.take_in()?;
        let ms = |ticks: u64| (ticks as f64 * f64::from(gpu.queue.get_timestamp_period()) / 1e3).round() / 1e3;
        Ok(self.ticks.into_iter().map(|(name, ticks)| PassTime { name: name.into(), ms: ms(ticks) }).collect())
    }
}
