//! Several frames in one picture, each with its number.

use image::{DynamicImage, Rgb, RgbImage, imageops};

use super::shot::MAX_INLINE_SIDE;

const GAP: u32 = 4;
/// Each digit is five rows of three dots, read from the top left.
const DIGITS: [u16; 10] =
    [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717];
const DOT: u32 = 3;

pub struct ContactSheet {
    pub picture: RgbImage,
    pub columns: u32,
    cell: [u32; 2],
}

impl ContactSheet {
    /// With room for `count` frames of this size, shrunk as far as need be.
    pub fn new(count: u32, (width, height): (u32, u32)) -> Self {
        let columns = f64::from(count).sqrt().ceil() as u32;
        let grid = [columns, count.div_ceil(columns)];
        let room =
            |cells: u32, side| f64::from((MAX_INLINE_SIDE - GAP) / cells - GAP) / f64::from(side);
        let scale = room(grid[0], width).min(room(grid[1], height)).min(1.0);
        let cell = [width, height].map(|side| ((f64::from(side) * scale) as u32).max(1));
        let [width, height] = [0, 1].map(|axis| grid[axis] * (cell[axis] + GAP) + GAP);
        Self { picture: RgbImage::from_pixel(width, height, Rgb([32; 3])), columns, cell }
    }

    pub fn put(&mut self, place: u32, frame: u64, picture: RgbImage) {
        let [width, height] = self.cell;
        let mut cell = DynamicImage::from(picture).thumbnail_exact(width, height).into_rgb8();
        imageops::replace(&mut cell, &label(frame), 0, 0);
        let corner = |index: u32, side| i64::from(GAP + index * (side + GAP));
        let (x, y) = (
            corner(place % self.columns, self.cell[0]),
            corner(place / self.columns, self.cell[1]),
        );
        imageops::replace(&mut self.picture, &cell, x, y);
    }
}

fn label(number: u64) -> RgbImage {
    let digits = number.to_string().into_bytes();
    RgbImage::from_fn((digits.len() as u32 * 4 + 1) * DOT, 7 * DOT, |x, y| {
        let (place, column, row) = (x / DOT / 4, x / DOT % 4, y / DOT);
        let is_lit = column > 0
            && (1..=5).contains(&row)
            && DIGITS[usize::from(digits[place as usize] - b'0')] >> ((5 - row) * 3 + 3 - column)
                & 1
                == 1;
        Rgb([if is_lit { 255 } else { 0 }; 3])
    })
}
