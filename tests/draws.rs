//! Seeded test data that owes nothing to the library.

/// The SplitMix64 generator.
pub struct Draws(pub u64);

impl Draws {
    pub fn mix(bits: u64) -> u64 {
        let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ bits >> 31
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        Self::mix(self.0)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    /// In `0..1`.
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Below `limit`, and mostly small.
    pub fn skewed(&mut self, limit: usize) -> usize {
        (self.fraction().powi(4) * limit as f64) as usize
    }
}
