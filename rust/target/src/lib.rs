//! Device targets: SoCs, kernel tables and storage layouts.
//!
//! A [`Target`] is a device together with the kernel tables that an [`Inventory`] has for it, or
//! else the built-in ones. Its [`Offer`] for an op type is looked up once, and then judges each op
//! without allocating.
//!
//! ```
//! use opwright_ir::{DataType, Format, TensorDesc};
//! use opwright_target::{Inventory, Target};
//!
//! let target = Target::open("Ascend310P3", &Inventory::default())?;
//! let image = TensorDesc::new(&[1, 3, 224, 224], DataType::FLOAT16, Format::NCHW);
//! let stored = target.storage_shape(&image, Format::NC1HWC0, 1)?;
//! assert_eq!(stored[..], [1, 1, 224, 224, 16]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod built_in;
mod chips;
mod declared;
mod entry;
mod fit;
mod floats;
mod inventory;
mod kernel;
mod kernelless;
mod layout;
mod listing;
mod nearest;
mod offer;
mod precision;
mod rewrites;
mod soc;
mod soc_file;
mod table;
mod target;

pub use fit::{Obstacle, PortTensor, Query};
pub use floats::{Float32, Floats};
pub use inventory::{Inventory, MAX_FILE_BYTES, Resource, TableFile};
pub use kernel::{AttrLimit, Kernel, KernelPort};
pub use kernelless::needs_no_kernel;
pub use layout::{Blocking, LayoutError, byte_size, in_binary_units};
pub use offer::{Judgement, Offer, Verdict};
pub use opwright_registry::Engine;
pub use precision::PrecisionMode;
pub use rewrites::{is_foldable, replacements_of};
pub use soc::{BlockSizes, Soc};
pub use target::{Kind, OpenError, Target};
