//! Texture objects over the driver's opaque arrays.

use super::Cuda;
use super::driver::{check, query};
use super::sys::{self, CUaddress_mode::*, CUarray_format::*, CUfilter_mode::*};
use crate::device::texture::{Edge, Form};
use crate::element::Kind;
use crate::error::Result;

const CREATE: &str = "create the texture";

pub(crate) struct TextureObject {
    device: &'static Cuda,
    array: u64,
    handle: Option<u64>,
}

impl TextureObject {
    pub fn new(device: &'static Cuda, form: &Form) -> Result<Self> {
        let layout = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: form.size[0],
            Height: if form.rank > 1 { form.size[1] } else { 0 },
            Depth: if form.rank > 2 { form.size[2] } else { 0 },
            Format: match (&form.stored.kind, form.stored.size) {
                (Kind::Unsigned, 1) => CU_AD_FORMAT_UNSIGNED_INT8,
                (Kind::Unsigned, 2) => CU_AD_FORMAT_UNSIGNED_INT16,
                (Kind::Unsigned, _) => CU_AD_FORMAT_UNSIGNED_INT32,
                (Kind::Signed, 1) => CU_AD_FORMAT_SIGNED_INT8,
                (Kind::Signed, 2) => CU_AD_FORMAT_SIGNED_INT16,
                (Kind::Signed, _) => CU_AD_FORMAT_SIGNED_INT32,
                (_, 2) => CU_AD_FORMAT_HALF,
                _ => CU_AD_FORMAT_FLOAT,
            },
            NumChannels: form.channels as u32,
            Flags: 0,
        };
        let _current = device.enter()?;
        // SAFETY: the context is bound, and the driver fills each answer. Zero is a valid value of
        // each field of the two descriptions, and the one that the driver wants in those unused.
        unsafe {
            let array = query(CREATE, |array| sys::cuArray3DCreate_v2(array, &layout))?;
            let mut object = Self { device, array: array as u64, handle: None };
            let mut resource: sys::CUDA_RESOURCE_DESC = std::mem::zeroed();
            resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_ARRAY;
            resource.res.array.hArray = array;
            let sampling = sys::CUDA_TEXTURE_DESC {
                // The filter treats a line as a plane one texel high, and would blend it with a border.
                addressMode: std::array::from_fn(|axis| {
                    address_mode(if axis < form.rank { form.sampling.edge } else { Edge::Clamp })
                }),
                filterMode: match form.sampling.is_linear {
                    true => CU_TR_FILTER_MODE_LINEAR,
                    false => CU_TR_FILTER_MODE_POINT,
                },
                flags: (u32::from(!form.gives_floats) * sys::CU_TRSF_READ_AS_INTEGER)
                    | (u32::from(form.sampling.is_normalized)
                        * sys::CU_TRSF_NORMALIZED_COORDINATES),
                ..std::mem::zeroed()
            };
            let no_view = std::ptr::null();
            let create = |handle| sys::cuTexObjectCreate(handle, &resource, &sampling, no_view);
            object.handle = Some(query(CREATE, create)?);
            Ok(object)
        }
    }

    pub fn handle(&self) -> u64 {
        self.handle.unwrap_or_default()
    }

    /// The driver's handle for the texels.
    pub fn array(&self) -> u64 {
        self.array
    }
}

fn address_mode(edge: Edge) -> sys::CUaddress_mode {
    match edge {
        Edge::Wrap => CU_TR_ADDRESS_MODE_WRAP,
        Edge::Clamp => CU_TR_ADDRESS_MODE_CLAMP,
        Edge::Mirror => CU_TR_ADDRESS_MODE_MIRROR,
        Edge::Border => CU_TR_ADDRESS_MODE_BORDER,
    }
}

impl Drop for TextureObject {
    fn drop(&mut self) {
        if let Ok(_current) = self.device.enter() {
            // SAFETY: the handles are live, and the buffer that owned `self` has waited for its work.
            unsafe {
                let _ = self.handle.map(|handle| sys::cuTexObjectDestroy(handle));
                let _ = sys::cuArrayDestroy(self.array as sys::CUarray);
            }
        }
    }
}

impl Cuda {
    /// # Safety
    /// `array` must be that of a live texture of this form, and `from` must start all its texels.
    pub unsafe fn fill_texture(&self, from: u64, array: u64, form: &Form) -> Result<()> {
        let copy = sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_DEVICE,
            srcHost: std::ptr::null(),
            srcDevice: from,
            srcArray: std::ptr::null_mut(),
            reserved0: std::ptr::null_mut(),
            srcPitch: form.row_bytes(),
            srcHeight: form.size[1],
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_ARRAY,
            dstHost: std::ptr::null_mut(),
            dstDevice: 0,
            dstArray: array as sys::CUarray,
            reserved1: std::ptr::null_mut(),
            dstPitch: 0,
            dstHeight: 0,
            WidthInBytes: form.row_bytes(),
            Height: form.size[1],
            Depth: form.size[2],
        };
        let _current = self.enter()?;
        // SAFETY: the caller's promise.
        check(unsafe { sys::cuMemcpy3DAsync_v2(&copy, self.stream()) }, "fill the texture")
    }
}
