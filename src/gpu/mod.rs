//! The device, and a small layer for writing passes. Only this module and `render` know wgpu.

mod device;
mod frame;
mod pipeline;
mod pool;
mod resources;
mod shader;

pub use device::{AdapterInfo, DeviceChoice, adapters};
pub use frame::{Call, Draw, Frame, PassTime, Readback, Targets, Work, table_size};
pub use pipeline::{Cull, DEPTH, DepthUse};
pub use resources::{Bindings, Buffer, Resource, Texture, TextureDesc};
pub use shader::Variant;

use crate::error::{Error, Result};
use pipeline::{Pipeline, RasterState};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Uploads pass through this much memory, again and again. Fresh pages cost more than the copy does.
const STAGING_BYTES: usize = 6 << 20;

type Ticket = Rc<std::cell::OnceCell<wgpu::SubmissionIndex>>;
type PipelineKey = (Variant, Option<RasterState>);

pub struct Gpu {
    pub adapter: AdapterInfo,
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// The first thing that went wrong on the device.
    failure: Arc<OnceLock<String>>,
    pipelines: RefCell<HashMap<PipelineKey, Rc<Pipeline>>>,
    pool: RefCell<pool::Pool>,
    /// Whole frames that wait for the next submission, and where that will be noted.
    held: RefCell<(Vec<wgpu::CommandBuffer>, Ticket)>,
    frames_held: Cell<usize>,
    /// How many frames go into one submission.
    pub frames_at_once: Cell<usize>,
    /// Bytes written since the last submission.
    staged: Cell<usize>,
    /// Spent on linking shaders and creating pipelines.
    pub shader_time: Cell<Duration>,
}

impl Gpu {
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        let adapter = device::choose(choice)?;
        let (device, queue) = device::open(&adapter)?;
        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| drop(on_error.set(error.to_string()))));
        device.set_device_lost_callback(move |_, message| drop(on_loss.set(format!("it was lost: {message}"))));
        let (pipelines, pool, held, frames_held, frames_at_once, staged, shader_time) = Default::default();
        Ok(Self {
            adapter: device::describe(&adapter),
            device,
            queue,
            failure,
            pipelines,
            pool,
            held,
            frames_held,
            frames_at_once,
            staged,
            shader_time,
        })
    }

    pub fn limits(&self) -> wgpu::Limits {
        self.device.limits()
    }

    /// Whether a pass can take its calls from a buffer.
    pub fn draws_indirectly(&self) -> bool {
        self.device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE)
    }

    fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(Error::system(format!("the device failed: {cause}"))))
    }

    fn submit(&self, commands: Option<wgpu::CommandBuffer>) -> Result<wgpu::SubmissionIndex> {
        self.check()?;
        let (held, ticket) = self.held.take();
        let submission = self.queue.submit(held.into_iter().chain(commands));
        self.staged.set(0);
        self.check()?;
        let submission = submission.ok_or_else(|| Error::system("the device refused its work"))?;
        Ok(ticket.get_or_init(|| submission).clone())
    }

    /// Takes the last commands of a frame.
    fn hold(&self, commands: wgpu::CommandBuffer, is_whole: bool) -> Result<Ticket> {
        self.held.borrow_mut().0.push(commands);
        self.frames_held.set(self.frames_held.get() + usize::from(is_whole));
        let ticket = self.held.borrow().1.clone();
        if !is_whole {
            self.submit_held()?;
            self.pool.borrow_mut().end_submission();
        } else if self.frames_held.get() >= self.frames_at_once.get() {
            self.release()?;
        }
        Ok(ticket)
    }

    /// A write lands before a whole submission, so this must come before any to what the held frames may read.
    fn submit_held(&self) -> Result<()> {
        if self.held.borrow().0.is_empty() { Ok(()) } else { self.submit(None).map(drop) }
    }

    /// Between frames: submits those that are held, and lets the pool reuse what they wrote.
    fn release(&self) -> Result<()> {
        self.submit_held()?;
        self.frames_held.set(0);
        self.pool.borrow_mut().end_submission();
        self.pool.borrow_mut().end_frame();
        Ok(())
    }

    fn wait(&self, submission: wgpu::SubmissionIndex) -> Result<()> {
        let waited = self.device.poll(wgpu::PollType::Wait { submission_index: Some(submission), timeout: None });
        self.check()?;
        waited.map(drop).map_err(|cause| Error::system(format!("the device failed: {cause}")))
    }

    fn pipeline(&self, variant: &Variant, raster: Option<RasterState>) -> Result<Rc<Pipeline>> {
        let key = (variant.clone(), raster);
        if let Some(pipeline) = self.pipelines.borrow().get(&key) {
            return Ok(pipeline.clone());
        }
        let started = Instant::now();
        let pipeline = Rc::new(Pipeline::new(&self.device, variant, raster)?);
        self.shader_time.set(self.shader_time.get() + started.elapsed());
        self.pipelines.borrow_mut().insert(key, pipeline.clone());
        self.check().map(|()| pipeline)
    }

    /// A texture that outlives the frame.
    pub fn texture(&self, desc: TextureDesc) -> Texture {
        Texture::new(&self.device, desc)
    }

    pub fn sampler(&self, descriptor: &wgpu::SamplerDescriptor) -> wgpu::Sampler {
        self.device.create_sampler(descriptor)
    }

    pub fn index_buffer(&self, indices: &[u32]) -> Buffer {
        use wgpu::util::{BufferInitDescriptor, DeviceExt};
        let contents: &[u8] = bytemuck::cast_slice(indices);
        let raw = self.device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents,
            usage: wgpu::BufferUsages::INDEX,
        });
        Buffer { size: contents.len() as u64, raw: Rc::new(raw) }
    }

    /// Fills a small 3D texture from tightly packed texels.
    pub fn write_volume(&self, texture: &Texture, bytes: &[u8]) {
        // A failure shows at the next check.
        let _ = self.submit_held();
        let (raw, rows) = (texture.view.texture(), texture.desc.size[1]);
        let bytes_per_row = Some(bytes.len() as u32 / (rows * texture.desc.layers));
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: Some(rows) };
        self.staged.set(self.staged.get() + bytes.len());
        self.queue.write_texture(raw.as_image_copy(), bytes, layout, raw.size());
    }

    /// Fills a part of one level from tightly packed texels.
    pub fn write_rows(
        &self,
        texture: &Texture,
        mip_level: u32,
        origin: wgpu::Origin3d,
        [width, height]: [u32; 2],
        bytes: &[u8],
    ) -> Result<()> {
        if !self.pool.borrow().holds(texture) {
            self.submit_held()?;
        }
        if self.staged.get() + bytes.len() > STAGING_BYTES {
            self.wait(self.submit(None)?)?;
        }
        self.staged.set(self.staged.get() + bytes.len());
        self.queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level, origin, ..texture.view.texture().as_image_copy() },
            bytes,
            wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(bytes.len() as u32 / height),
                rows_per_image: None,
            },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
        Ok(())
    }

    /// Fills the levels of one layer from tightly packed texels, largest level first, as far as they reach.
    pub fn write(&self, texture: &Texture, layer: u32, mut bytes: &[u8]) -> Result<()> {
        let texel_size = texture.desc.format.block_copy_size(None).expect("a colour format") as usize;
        for (mip_level, [width, height]) in
            (0..texture.desc.levels).zip(crate::assets::mipmaps::sizes(texture.desc.size))
        {
            let mut y = 0;
            while y < height && !bytes.is_empty() {
                let width = width.min((bytes.len() / texel_size) as u32);
                let row_size = width as usize * texel_size;
                let rows = (height - y).min((bytes.len().min(STAGING_BYTES / 2) / row_size) as u32);
                let band;
                (band, bytes) = bytes.split_at(rows as usize * row_size);
                self.write_rows(texture, mip_level, wgpu::Origin3d { x: 0, y, z: layer }, [width, rows], band)?;
                y += rows;
            }
        }
        Ok(())
    }
}
