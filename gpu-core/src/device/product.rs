//! Matrix products, which each device leaves to a library.

use super::{Access, Buffer, Class, Device, Flow, cpu};
use crate::element::ElementType;
use crate::error::Result;

/// `out = scale * left * right + keep * out`, for each of `batch` triples. No size is 0.
#[derive(Clone, Copy)]
pub(crate) struct Product {
    /// A real or a complex float.
    pub element: &'static ElementType,
    pub batch: usize,
    pub rows: usize,
    pub columns: usize,
    /// The columns of `left` and the rows of `right`.
    pub inner: usize,
    pub left: Matrix,
    pub right: Matrix,
    /// It is never transposed.
    pub out: Matrix,
    pub scale: f64,
    /// If this is 0, `out` is not read.
    pub keep: f64,
    pub allows_tf32: bool,
    /// Whether this and the products that follow it replace all that `out`'s buffer holds.
    pub starts_afresh: bool,
}

/// Where the matrices of one operand lie. Distances are in elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Matrix {
    pub address: u64,
    /// Whether the elements of a column are adjacent, and not those of a row.
    pub is_transposed: bool,
    /// From one row to the next, or from one column to the next if it is transposed.
    pub pitch: usize,
    /// From one matrix of the batch to the next.
    pub step: usize,
}

impl Device {
    /// Queues a product whose matrices lie in the buffers `left`, `right` and `out`.
    ///
    /// # Safety
    /// They must lie there, and `out` must be the caller's to change and overlap neither input.
    pub(crate) unsafe fn multiply(
        &self,
        product: Product,
        [left, right, out]: [&Buffer; 3],
    ) -> Result<()> {
        let flow = Flow::plain(product.starts_afresh);
        let uses = [(left, Access::Read), (right, Access::Read), (out, Access::Write)];
        let Some(gpu) = self.gpu() else {
            let is_checked = self.properties().class == Class::Checked;
            return self.queue(uses, flow, move || {
                // SAFETY: the caller's promise; and a graph holds the buffers.
                unsafe { cpu::product::multiply(&product, is_checked) }
            });
        };
        // cuBLAS's own workspace would be shared by all streams and graphs. The sizes are those
        // that NVIDIA recommends.
        let bytes = if self.compute_capability() >= Some((9, 0)) { 32 << 20 } else { 4 << 20 };
        let (blas, workspace) = (self.with_room(|| gpu.blas())?, Buffer::new(self, bytes, 1)?);
        let room = workspace.address()..workspace.address() + bytes as u64;
        // SAFETY: the caller's promise; and a graph holds the buffers.
        let work = move || unsafe { blas.multiply(&product, &room) };
        self.queue(uses.into_iter().chain([(&workspace, Access::Write)]), flow, work)
    }
}
