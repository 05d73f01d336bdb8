//! Drawing a frame on request.

use gdpilot_engine::{Call, Object, Variant, args};
use image::RgbImage;

use super::{Display, Play};
use crate::codes::{EMPTY_CONTENT, HEADLESS_UNSUPPORTED};
use crate::error::{Error, Result};
use crate::live::LiveTree;

const FORMAT_RGB8: i32 = 4;
const UPDATE_WHEN_VISIBLE: Variant = Variant::Int(2);
/// Of sub-viewports that show one another. Each level costs a draw.
const MAX_NESTING: usize = 3;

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
        let mut shader_time = 0.0;
        if !self.game.engine.call("RenderingServer", "is_render_loop_enabled", args![])?.to()? {
            shader_time = self.take_undrawn_time()?;
            self.catch_up_particles(&mut shader_time)?;
            self.reveal_sub_viewports()?;
        }
        let root = self.game.root;
        self.tree().draw(root, shader_time)
    }

    /// The seconds since the last picture. A shader's `TIME` only moves with a draw.
    fn take_undrawn_time(&mut self) -> Result<f64> {
        let game = &mut *self.game;
        let scale: f64 = game.engine.call("Engine", "get_time_scale", args![])?.to()?;
        let frames = game.frame - std::mem::replace(&mut game.drawn_frame, game.frame);
        Ok(scale * frames as f64 / f64::from(game.frames_per_second))
    }

    /// By default a sub-viewport is drawn only if its texture was seen in the draw before.
    fn reveal_sub_viewports(&mut self) -> Result<()> {
        let viewports = self.descendants(self.game.root, "*", "SubViewport")?;
        let modes = self.for_each("node.render_target_update_mode", &viewports)?;
        let waiting = modes.into_iter().filter(|mode| *mode == UPDATE_WHEN_VISIBLE);
        Ok(self
            .game
            .engine
            .call_all(waiting.take(MAX_NESTING).map(|_| force_draw(0.0)))
            .map(drop)?)
    }
}

pub(super) fn force_draw(shader_time: f64) -> Call {
    Call::new("RenderingServer", "force_draw", args![false, shader_time])
}

impl LiveTree<'_> {
    /// Draws the present state, with only shaders moved on in time, and returns what the viewport shows.
    pub fn draw(&mut self, viewport: Object, shader_time: f64) -> Result<RgbImage> {
        let empty = || {
            Error::new(EMPTY_CONTENT, "The engine drew no picture.")
                .suggest("Read the log for the cause.")
        };
        let [_, texture, is_linear] = self.engine.call_each([
            force_draw(shader_time),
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
