//! Numbers that are only good enough to decide what to keep, and so are small and quick.

/// A number from 0 up, to two digits, as the upper half of an `f32`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Rough(u16);

impl Rough {
    /// The nearest one that is not under `number`.
    #[inline(always)]
    pub fn new(number: f32) -> Self {
        Self(number.to_bits().div_ceil(1 << 16) as u16)
    }

    /// The same to one digit.
    pub fn coarsened(self) -> Self {
        Self(self.0.next_multiple_of(1 << 5))
    }

    #[inline(always)]
    pub fn get(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }

    /// See [`rough_log`].
    #[inline(always)]
    pub fn log(self) -> i32 {
        i32::from(self.0) - (127 << 7)
    }
}

/// The logarithm of a number from 0 up, in 128ths of a bit and at most 0.1 bits too low. It is just
/// the number's exponent and first digits, read as an integer.
#[inline(always)]
pub fn rough_log(number: f32) -> i32 {
    Rough((number.to_bits() >> 16) as u16).log()
}
