//! Small, fast numbers that are just precise enough to decide what to keep.

/// A non-negative number with about two significant digits: the upper half of an `f32`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Rough(u16);

impl Rough {
    /// Rounds `number` up.
    #[inline(always)]
    pub fn new(number: f32) -> Self {
        Self(number.to_bits().div_ceil(1 << 16) as u16)
    }

    /// Rounds up further, to about one significant digit.
    pub fn coarsened(self) -> Self {
        Self(self.0.next_multiple_of(1 << 5))
    }

    #[inline(always)]
    pub fn get(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }

    /// See [`rough_log`].
    #[inline(always)]
    pub fn log(self) -> i16 {
        self.0 as i16
    }
}

/// What [`rough_log`] gives for 1.
pub const LOG_ONE: i16 = 127 << 7;

/// [`LOG_ONE`] plus the logarithm of a non-negative number, in 128ths of a bit and at most 0.1 bits
/// too low. It is the number's exponent and leading mantissa bits, read as an integer.
#[inline(always)]
pub fn rough_log(number: f32) -> i16 {
    (number.to_bits() >> 16) as i16
}
