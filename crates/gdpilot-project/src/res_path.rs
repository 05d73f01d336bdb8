use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub(crate) const SCHEME: &str = "res://";
pub(crate) const UID_SCHEME: &str = "uid://";

/// The extensions of the files that the editor keeps beside another.
pub(crate) const SIDECARS: [&str; 2] = ["import", "uid"];

/// A `res://` path in its plain form: forward slashes, and no `.`, `..` or empty part.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
#[schemars(inline, description = "")]
pub struct ResPath(Arc<str>);

impl ResPath {
    pub fn root() -> Self {
        Self(SCHEME.into())
    }

    pub fn project_file() -> Self {
        Self(format!("{SCHEME}project.godot").into())
    }

    /// Reads a `res://` path, or one relative to the project's root.
    pub fn parse(text: &str) -> Result<Self> {
        Self::root().join(text)
    }

    /// Reads a `res://` path, or one relative to this folder.
    pub fn join(&self, text: &str) -> Result<Self> {
        let invalid = |cause| Error::InvalidPath { path: text.to_owned(), cause };
        let (mut parts, rest): (Vec<_>, _) = match text.strip_prefix(SCHEME) {
            Some(rest) => (Vec::new(), rest),
            None => (self.parts().collect(), text),
        };
        if rest.contains(char::is_control) {
            return Err(invalid("it holds a control character"));
        }
        if rest.contains("::") {
            return Err(invalid(
                "what is built into a file is reached by its holder's property, such as script:source_code",
            ));
        }
        if rest.contains(':') {
            return Err(invalid("a project file's path starts with res:// and has no other colon"));
        }
        for part in rest.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
            if part != ".." {
                parts.push(part);
            } else if parts.pop().is_none() {
                return Err(Error::Denied {
                    path: text.to_owned(),
                    cause: "it leaves the project",
                });
            }
        }
        Ok(Self(format!("{SCHEME}{}", parts.join("/")).into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Without `res://`.
    pub fn relative(&self) -> &str {
        &self.0[SCHEME.len()..]
    }

    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.relative().split('/').filter(|part| !part.is_empty())
    }

    /// The root is its own parent.
    pub fn parent(&self) -> Self {
        let folder = self.relative().rsplit_once('/').map_or("", |(folder, _)| folder);
        Self(format!("{SCHEME}{folder}").into())
    }

    pub fn file_name(&self) -> &str {
        self.parts().last().unwrap_or("")
    }

    pub fn stem(&self) -> &str {
        self.file_name().rsplit_once('.').map_or(self.file_name(), |(stem, _)| stem)
    }

    /// Whether it ends in one of these extensions, in any letter case, as the engine decides.
    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        let own = self.file_name().rsplit_once('.').map_or("", |(_, extension)| extension);
        extensions.iter().any(|extension| extension.eq_ignore_ascii_case(own))
    }

    /// The file beside this one with a further extension, such as `uid` or `import`.
    pub fn sidecar(&self, extension: &str) -> Self {
        Self(format!("{}.{extension}", self.0).into())
    }

    /// Where the editor would keep its `.import` and `.uid` files.
    pub fn sidecars(&self) -> [Self; 2] {
        SIDECARS.map(|extension| self.sidecar(extension))
    }

    /// The file that this `.uid` or `.import` file describes.
    pub fn sidecar_owner(&self) -> Option<Self> {
        let (owner, _) = self.0.rsplit_once('.').filter(|_| self.has_extension(&SIDECARS))?;
        Some(Self(owner.into())).filter(|_| !self.stem().is_empty())
    }

    /// Whether this is `folder` itself or anything below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        let rest = self.0.strip_prefix(folder.as_str());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || folder.0.ends_with('/'))
    }

    /// The way to it from a folder, such as `../art/a.png`.
    pub fn relative_to(&self, folder: &Self) -> String {
        let shared = self.parts().zip(folder.parts()).take_while(|(a, b)| a == b).count();
        let up = folder.parts().skip(shared).map(|_| "..");
        up.chain(self.parts().skip(shared)).collect::<Vec<_>>().join("/")
    }

    /// Whether code is likely to fill parts of it in, as in `level_%d.tscn`.
    pub(crate) fn is_pattern(&self) -> bool {
        self.0.contains(['%', '{', '*'])
    }

    pub(crate) fn is_engine_cache(&self) -> bool {
        self.relative().starts_with(".godot/")
    }

    /// Where it ends up when the file or folder `from` moves to `to`. `None` if it stays.
    pub fn moved(&self, from: &Self, to: &Self) -> Option<Self> {
        let rest = self.is_within(from).then(|| &self.0[from.0.len()..])?;
        to.join(rest).ok()
    }
}

impl TryFrom<String> for ResPath {
    type Error = Error;
    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl fmt::Display for ResPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_path_are_equal() {
        for text in ["res://a b/é.gd", "a b/é.gd", "./a b//x/../é.gd", "a b\\é.gd"] {
            assert_eq!(ResPath::parse(text).unwrap().as_str(), "res://a b/é.gd");
        }
    }

    #[test]
    fn paths_that_lead_elsewhere_are_refused() {
        for text in ["../a.gd", "res://a/../../b.gd", "user://save", "a\n.gd", "C:\\a.gd"] {
            assert!(ResPath::parse(text).is_err(), "{text}");
        }
    }
}
