//! Kernelsmith.
