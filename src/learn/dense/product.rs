//! Products of small matrices that never meet a subnormal number.
//!
//! EM drives most weights towards zero, and on many processors a subnormal result costs a hundred
//! times a normal one. So weights are stored times [`ONE`], and those under 1 / `ONE`² (1e-289) as
//! zero. The product of two stored weights is then always normal. A library's product cannot drop
//! the small sums as it writes them, nor follow `PCFGRS_SIMD`.
#![allow(unsafe_code)]

use pulp::{Simd, WithSimd};

use crate::simd::InstructionSet;

/// How the weight 1 is stored: 2^480.
pub const ONE: f64 = f64::from_bits((1023 + 480) << 52);

/// The most rows that are summed in registers at once.
const TILE_ROWS: usize = 6;

/// A weight as it is stored.
#[inline]
pub fn stored(weight: f64) -> f64 {
    if weight < 1.0 / (ONE * ONE) { 0.0 } else { weight * ONE }
}

/// Rounds a number of columns up to a multiple of the widest SIMD vector.
pub const fn padded(columns: usize) -> usize {
    columns.next_multiple_of(8)
}

/// A matrix in a slice, with its strides from row to row and from column to column.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    items: &'a [f64],
    row: usize,
    column: usize,
}

impl<'a> Operand<'a> {
    /// Rows that begin `stride` apart.
    pub fn rows(items: &'a [f64], stride: usize) -> Self {
        Self { items, row: stride, column: 1 }
    }

    /// Columns that begin `stride` apart.
    pub fn columns(items: &'a [f64], stride: usize) -> Self {
        Self { items, row: 1, column: stride }
    }
}

/// Multiplies matrices of stored weights.
#[derive(Clone, Copy)]
pub struct Multiplier {
    simd: InstructionSet,
    scale: f64,
}

/// The size of a product: its rows, the terms in each of its sums, and its columns. The number of
/// columns must be [`padded`].
pub type Size = [usize; 3];

impl Multiplier {
    /// A multiplier whose results are stored weights again.
    pub fn new(simd: InstructionSet) -> Self {
        Self { simd, scale: 1.0 / ONE }
    }

    /// A multiplier whose results are plain numbers, divided by `total`. With the sentence's total,
    /// that turns products into expected counts.
    pub fn dividing(self, total: f64) -> Self {
        Self { scale: 1.0 / (ONE * ONE) / total, ..self }
    }

    /// The product of two stored weights.
    pub fn times(self, left: f64, right: f64) -> f64 {
        let product = left * right;
        if product < 1.0 { 0.0 } else { product * self.scale }
    }

    /// Adds the matrix product of `left` and `right` to `out`. `right` and `out` are stored by
    /// rows, and each comes with its stride.
    pub fn add(self, size: Size, left: Operand, right: (&[f64], usize), out: (&mut [f64], usize)) {
        self.simd.run(Product::new(size, left, right, out, self.scale, true));
    }

    /// Like [`Multiplier::add`], but overwrites `out`.
    pub fn set(self, size: Size, left: Operand, right: (&[f64], usize), out: (&mut [f64], usize)) {
        self.simd.run(Product::new(size, left, right, out, self.scale, false));
    }
}

/// Writes the columns of a matrix as rows.
pub fn transpose([rows, columns]: [usize; 2], from: (&[f64], usize), to: (&mut [f64], usize)) {
    let row = |at: usize| &from.0[at * from.1..][..columns];
    let whole = rows - rows % 4;
    for first in (0..whole).step_by(4) {
        let (a, b, c, d) = (row(first), row(first + 1), row(first + 2), row(first + 3));
        for at in 0..columns {
            let place = &mut to.0[at * to.1 + first..][..4];
            (place[0], place[1], place[2], place[3]) = (a[at], b[at], c[at], d[at]);
        }
    }
    for last in whole..rows {
        let items = row(last);
        for at in 0..columns {
            to.0[at * to.1 + last] = items[at];
        }
    }
}

/// One matrix product to compute. `new` checks that every matrix lies within its slice, and the
/// unchecked reads rely on that.
struct Product<'a> {
    size: Size,
    left: Operand<'a>,
    right: (&'a [f64], usize),
    out: (&'a mut [f64], usize),
    scale: f64,
    accumulate: bool,
}

impl<'a> Product<'a> {
    #[inline]
    fn new(
        size @ [rows, terms, columns]: Size,
        left: Operand<'a>,
        right: (&'a [f64], usize),
        out: (&'a mut [f64], usize),
        scale: f64,
        accumulate: bool,
    ) -> Self {
        assert!(rows > 0 && columns == padded(columns));
        assert!((rows - 1) * out.1 + columns <= out.0.len());
        if terms > 0 {
            assert!((rows - 1) * left.row + (terms - 1) * left.column < left.items.len());
            assert!((terms - 1) * right.1 + columns <= right.0.len());
        }
        Self { size, left, right, out, scale, accumulate }
    }

    /// Computes a strip of the result that is `VECTORS` vectors wide, in tiles of nearly equal
    /// height. Returns the strip's width in columns.
    #[inline(always)]
    fn strip<S: Simd, const VECTORS: usize>(&mut self, simd: S, column: usize) -> usize {
        let mut row = 0;
        while row < self.size[0] {
            row += match self.size[0] - row {
                1 => self.tile::<S, 1, VECTORS>(simd, row, column),
                2 => self.tile::<S, 2, VECTORS>(simd, row, column),
                3 => self.tile::<S, 3, VECTORS>(simd, row, column),
                4 | 7 | 8 => self.tile::<S, 4, VECTORS>(simd, row, column),
                5 | 9 | 13 => self.tile::<S, 5, VECTORS>(simd, row, column),
                _ => self.tile::<S, TILE_ROWS, VECTORS>(simd, row, column),
            };
        }
        VECTORS * S::F64_LANES
    }

    /// Computes `ROWS` rows of a strip, with all their sums in registers. Returns `ROWS`.
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
    ) -> usize {
        let [rows, terms, columns] = self.size;
        assert!(row + ROWS <= rows && column + VECTORS * S::F64_LANES <= columns);
        let zero = simd.splat_f64s(0.0);
        let mut sums = [[zero; VECTORS]; ROWS];
        let (left, right) = (self.left, self.right);
        for term in 0..terms {
            let mut factors = [zero; VECTORS];
            for v in 0..VECTORS {
                let at = term * right.1 + column + v * S::F64_LANES;
                // SAFETY: the tile lies within the matrices, and they within their slices.
                factors[v] = unsafe { right.0.as_ptr().add(at).cast::<S::f64s>().read_unaligned() };
            }
            for r in 0..ROWS {
                let at = (row + r) * left.row + term * left.column;
                // SAFETY: as above.
                let weight = simd.splat_f64s(unsafe { *left.items.get_unchecked(at) });
                for v in 0..VECTORS {
                    sums[r][v] = simd.mul_add_e_f64s(weight, factors[v], sums[r][v]);
                }
            }
        }
        let (least, scale) = (simd.splat_f64s(1.0), simd.splat_f64s(self.scale));
        let (out, stride, accumulate) = (self.out.0.as_mut_ptr(), self.out.1, self.accumulate);
        for r in 0..ROWS {
            for v in 0..VECTORS {
                let matters = simd.less_than_or_equal_f64s(least, sums[r][v]);
                let sum = simd.select_f64s(matters, sums[r][v], zero);
                // SAFETY: as above.
                unsafe {
                    let place = out.add((row + r) * stride + column + v * S::F64_LANES);
                    let place = place.cast::<S::f64s>();
                    let old = if accumulate { place.read_unaligned() } else { zero };
                    place.write_unaligned(simd.mul_add_e_f64s(sum, scale, old));
                }
            }
        }
        ROWS
    }
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let mut column = 0;
        while column < self.size[2] {
            let vectors = (self.size[2] - column) / S::F64_LANES;
            column += if const { S::REGISTER_COUNT >= 32 } && vectors >= 4 {
                self.strip::<S, 4>(simd, column)
            } else if const { S::F64_LANES < 8 } || vectors >= 2 {
                self.strip::<S, 2>(simd, column)
            } else {
                self.strip::<S, 1>(simd, column)
            };
        }
    }
}
