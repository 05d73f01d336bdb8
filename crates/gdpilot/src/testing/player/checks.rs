//! The steps that wait for something, or compare the game with what is expected of it.

use super::Player;
use crate::codes::{ASSERTION_FAILED, SCREENSHOT_DIFFERS};
use crate::error::{Error, Result};
use crate::game::{Play, Until};
use crate::testing::baseline::{self, Tolerance};

const DEFAULT_WITHIN: u32 = 600;
const UPDATE_ADVICE: &str = "If this is how it should be, run gdpilot test --update.";

/// Fails, with the values that it saw, unless the expression holds now.
pub fn expect(play: &mut Play, expression: &str) -> Result<()> {
    play.unmet(expression)?.map_or(Ok(()), |why| Err(Error::new(ASSERTION_FAILED, why + ".")))
}

impl Player<'_> {
    pub(super) fn wait_for(&mut self, until: &Until, within: Option<u32>) -> Result<()> {
        let frames = within.unwrap_or(DEFAULT_WITHIN);
        self.play()?.wait(frames.into(), until).map(drop)
    }

    pub(super) fn hash(&mut self, expected: &str) -> Result<()> {
        let actual = self.play()?.snapshot()?.hash();
        if actual != expected && !self.update {
            let message = format!("The game's state has the hash {actual}, not {expected:?}.");
            let advice =
                format!("{UPDATE_ADVICE} If it changes from run to run, --verify finds why.");
            return Err(Error::new(ASSERTION_FAILED, message).suggest(advice));
        }
        self.new_hashes.extend((actual != expected).then_some((self.trace.steps.len(), actual)));
        Ok(())
    }

    pub(super) fn screenshot(
        &mut self,
        name: &str,
        region: Option<[u32; 4]>,
        tolerance: Tolerance,
    ) -> Result<()> {
        let folder = self.case.source.as_ref().expect("only files have screenshots").baselines()?;
        let path = folder.join(&format!("{name}.png"))?;
        let actual = baseline::crop(self.play()?.picture()?, region)?;
        let stored = self.project.read_bytes(&path)?;
        let mismatch = match stored.as_ref().map(|png| baseline::decode(&path, png)) {
            Some(Ok(expected)) => match tolerance.compare(&expected, &actual) {
                None => return Ok(()),
                mismatch => mismatch,
            },
            Some(Err(error)) if !self.update => return Err(error),
            _ => None,
        };
        let png = baseline::encode(&actual);
        if self.update {
            // This keeps the engine from importing the baselines, and from exporting them.
            let ignore = folder.join(".gdignore")?;
            if !self.project.exists(&ignore) && self.trace.writes.is_empty() {
                self.write(ignore, None, Vec::new());
            }
            self.write(path, stored, png);
            return Ok(());
        }
        let pictures = &mut self.trace.pictures;
        pictures.extend(stored.map(|stored| ("expected", stored)));
        pictures.push(("actual", png));
        let message = match mismatch {
            None => format!("There is no baseline {path} yet."),
            Some(mismatch) => {
                pictures.extend(
                    mismatch.difference.map(|marks| ("difference", baseline::encode(&marks))),
                );
                format!("The picture does not match {path}: {}.", mismatch.message)
            }
        };
        Err(Error::new(SCREENSHOT_DIFFERS, message).suggest(UPDATE_ADVICE))
    }
}
