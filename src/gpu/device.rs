//! Choosing and opening a device.

use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use wgpu::{DeviceType, Features};

const DRIVER_ADVICE: &str = "install Mesa's CPU driver with `sudo apt-get install mesa-vulkan-drivers libvulkan1` \
    (Fedora: `sudo dnf install mesa-vulkan-drivers`; Arch: `sudo pacman -S vulkan-swrast`)";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DeviceChoice {
    /// A GPU if there is one, or else the CPU driver.
    #[default]
    Auto,
    Cpu,
    Gpu,
    /// As `cavok doctor` numbers them.
    Index(usize),
}

impl std::str::FromStr for DeviceChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu),
            _ => text.parse().map(Self::Index).map_err(|_| "expected auto, cpu, gpu or an adapter's index".into()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AdapterInfo {
    pub name: String,
    pub r#type: String,
    pub backend: String,
    pub driver: String,
}

pub fn describe(adapter: &wgpu::Adapter) -> AdapterInfo {
    let info = adapter.get_info();
    let kind = match info.device_type {
        DeviceType::Cpu => "cpu",
        DeviceType::DiscreteGpu => "discrete",
        DeviceType::IntegratedGpu => "integrated",
        DeviceType::VirtualGpu => "virtual",
        DeviceType::Other => "other",
    };
    let driver = format!("{} {}", info.driver, info.driver_info).trim().into();
    AdapterInfo { name: info.name, r#type: kind.into(), backend: info.backend.to_string(), driver }
}

fn enumerate() -> Vec<wgpu::Adapter> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    (descriptor.backends, descriptor.flags) = (wgpu::Backends::PRIMARY, wgpu::InstanceFlags::empty().with_env());
    pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::PRIMARY))
}

pub fn adapters() -> Vec<AdapterInfo> {
    enumerate().iter().map(describe).collect()
}

pub fn choose(choice: DeviceChoice) -> Result<wgpu::Adapter> {
    let adapters = enumerate();
    let count = adapters.len();
    let kind = |adapter: &wgpu::Adapter| adapter.get_info().device_type;
    let fits = |(index, adapter): &(usize, wgpu::Adapter)| match choice {
        DeviceChoice::Auto => true,
        DeviceChoice::Cpu => kind(adapter) == DeviceType::Cpu,
        DeviceChoice::Gpu => kind(adapter) != DeviceType::Cpu,
        DeviceChoice::Index(wanted) => *index == wanted,
    };
    let fastest_first = [DeviceType::DiscreteGpu, DeviceType::IntegratedGpu, DeviceType::VirtualGpu, DeviceType::Other];
    let rank =
        |adapter: &wgpu::Adapter| fastest_first.iter().position(|each| *each == kind(adapter)).unwrap_or(usize::MAX);
    let best = adapters.into_iter().enumerate().filter(fits).map(|(_, adapter)| adapter).min_by_key(rank);
    best.ok_or_else(|| {
        Error::system(match choice {
            DeviceChoice::Gpu if count > 0 => {
                "there is no GPU with a working driver; pass `--device cpu`, or install the \
                GPU's Vulkan driver and check it with `cavok doctor`"
                    .into()
            }
            DeviceChoice::Index(index) if count > 0 => {
                format!("there is no adapter {index}; `cavok doctor` lists them")
            }
            _ => format!("there is no graphics adapter to render with; {DRIVER_ADVICE}"),
        })
    })
}

pub fn open(adapter: &wgpu::Adapter) -> Result<(wgpu::Device, wgpu::Queue)> {
    let wanted = Features::TIMESTAMP_QUERY
        | Features::INDIRECT_FIRST_INSTANCE
        | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
    let descriptor = wgpu::DeviceDescriptor {
        required_features: adapter.features() & wanted,
        required_limits: adapter.limits(),
        // Small blocks, so that a large texture has its own and gives it back.
        memory_hints: wgpu::MemoryHints::Manual { suballocated_device_memory_block_size: 8 << 20..8 << 20 },
        ..Default::default()
    };
    let opened = pollster::block_on(adapter.request_device(&descriptor));
    opened.map_err(|cause| Error::system(format!("cannot open {}: {cause}", adapter.get_info().name)))
}
