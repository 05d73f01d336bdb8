//! Drawing a frame on request.

use gdpilot_engine::{Call, Object, Variant, args};
use image::RgbImage;

use super::{Display, Play};
use crate::codes::{EMPTY_CONTENT, HEADLESS_UNSUPPORTED};
use crate::error::{Error, Result};
use crate::live::LiveTree;

const FORMAT_RGB8: i32 = 4;

impl Play<'_> {
    pub fn picture(&mut self) -> Result<RgbImage> {
        if self.game.display == Display::None {
            return Err(Error::new(
                HEADLESS_UNSUPPORTED,
                "This game has no display, so nothing is drawn.",
            )
            .suggest(
                "Start it with display=virtual, or picture a scene with scene_screenshot. \
                     To verify without a picture, use runtime_get_tree or script_check.",
            ));
        }
        self.catch_up_particles()?;
        let root = self.game.root;
        self.tree().draw(root)
    }
}

impl LiveTree<'_> {
    /// Draws the present state, with no time passing, and returns what the viewport shows.
    pub fn draw(&mut self, viewport: Object) -> Result<RgbImage> {
        let empty = || {
            Error::new(EMPTY_CONTENT, "The engine drew no picture.")
                .suggest("Read the log for the cause.")
        };
        let [_, texture, is_linear] = self.engine.call_each([
            Call::new("RenderingServer", "force_draw", args![false]),
            Call::new(viewport, "get_texture", args![]),
            Call::new(viewport, "is_using_hdr_2d", args![]),
        ])?;
        let image: Option<Object> =
            self.engine.call(texture.to::<Object>()?, "get_image", args![])?.to()?;
        let image = image.ok_or_else(empty)?;
        self.engine.call(image, "convert", args![FORMAT_RGB8])?;
        if is_linear.to()? {
            self.engine.call(image, "linear_to_srgb", args![])?;
        }
        let [size, pixels] = self.engine.call_each([
            Call::new(image, "get_size", args![]),
            Call::new(image, "get_data", args![]),
        ])?;
        let ([width, height], Variant::Bytes(pixels)) = (size.to::<[f64; 2]>()?, pixels) else {
            return Err(empty());
        };
        RgbImage::from_raw(width as u32, height as u32, pixels)
            .filter(|image| !image.is_empty())
            .ok_or_else(empty)
    }
}
