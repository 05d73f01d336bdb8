//! Whether the engine's `.godot` folder is up to date, judged from the files alone.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use gdpilot_text::{Document, Literal};
use md5::{Digest, Md5};
use rayon::prelude::*;

use crate::facts::{Facts, Reader};
use crate::{Index, Project, ResPath, uid};

/// What Godot's own importers take.
const IMPORTED: &[&str] = &[
    "blend", "bmp", "csv", "dae", "escn", "exr", "fbx", "fnt", "glb", "glsl", "gltf", "hdr",
    "jpeg", "jpg", "mp3", "obj", "ogg", "otc", "otf", "pfb", "pfm", "png", "svg", "tga", "ttc",
    "ttf", "wav", "webp", "woff", "woff2",
];

fn md5(bytes: &[u8]) -> String {
    format!("{:x}", Md5::digest(bytes))
}

/// How the names of the files that the engine makes from an asset start.
pub(crate) fn product_stem(asset: &ResPath) -> String {
    format!("{}-{}", asset.file_name(), md5(asset.as_str().as_bytes()))
}

impl Index {
    /// Whether an engine with no editor would find every class, uid and imported asset.
    pub fn is_imported(&self, project: &Project) -> bool {
        let known_options = LazyLock::new(|| known_options(project));
        self.classes_are_listed(project).unwrap_or(false)
            && self.uids_are_listed(project).unwrap_or(false)
            && self.files.par_iter().all(|(path, _)| {
                match self.files.get(&path.sidecar("import")) {
                    Some(import) => {
                        is_current(project, path, import, |sum| known_options.contains(sum))
                            .unwrap_or(false)
                    }
                    None => !path.has_extension(IMPORTED),
                }
            })
    }

    fn classes_are_listed(&self, project: &Project) -> Option<bool> {
        let cache = project.root().join(".godot");
        let text = fs::read_to_string(cache.join("global_script_class_cache.cfg")).ok()?;
        let list = Document::parse_config(&text).ok()?.get("", "list")?;
        let field = |entry: &Literal, key| Some(entry.get(key)?.as_str()?.to_owned());
        let entries = list.as_list()?.iter().map(|e| [field(e, "class"), field(e, "path")]);
        let is_gdscript = |[_, path]: &[Option<String>; 2]| path.iter().any(|p| p.ends_with(".gd"));
        let listed: BTreeSet<_> = entries.filter(is_gdscript).collect();
        let declared =
            self.classes().map(|(name, path)| [Some(name.into()), Some(path.to_string())]);
        let extensions = fs::read_to_string(cache.join("extension_list.cfg")).unwrap_or_default();
        let present = self.files.keys().filter(|path| path.has_extension(&["gdextension"]));
        let present: BTreeSet<_> = present.map(ResPath::as_str).collect();
        Some(listed == declared.collect() && present == extensions.lines().collect())
    }

    fn uids_are_listed(&self, project: &Project) -> Option<bool> {
        let mut listed = HashMap::new();
        if let Ok(file) = File::open(project.root().join(".godot/uid_cache.bin")) {
            let mut reader = Reader::new(BufReader::new(file));
            for _ in 0..reader.word()? {
                listed.insert(reader.long()?, reader.text()?);
            }
        }
        // The engine would follow the uid of a file that is gone, and not fall back on the path.
        let misleads = |link: &String| {
            self.path_of_uid(link).is_none()
                && uid::number(link).is_some_and(|n| listed.contains_key(&n))
        };
        let is_listed = |(path, facts): (&ResPath, &Facts)| {
            let own = self.uid_of(path).and_then(uid::number);
            own.is_none_or(|own| listed.get(&own).is_some_and(|listed| listed == path.as_str()))
                && !facts.links.iter().filter_map(|link| link.uid.as_ref()).any(misleads)
        };
        Some(self.files.par_iter().all(is_listed))
    }
}

fn is_current(
    project: &Project,
    asset: &ResPath,
    import: &Facts,
    are_known_options: impl Fn(&str) -> bool,
) -> Option<bool> {
    if import.import_failed || !import.faults.is_empty() {
        return Some(false);
    } else if import.products.is_empty() && import.uid.is_none() {
        // It is kept as it is, or skipped.
        return Some(true);
    }
    let record = record_of(project, asset);
    let imported_at = modified(&record)?;
    // A checkout gives every file a new time, so a newer one may still be the same.
    let is_same = |path: &ResPath, is_known: &dyn Fn(&str) -> bool| {
        let file = project.os_path(path);
        Some(modified(&file)? < imported_at || is_known(&md5(&fs::read(file).ok()?)))
    };
    let is_recorded = |sum: &str| fs::read_to_string(&record).is_ok_and(|text| text.contains(sum));
    let options = asset.sidecar("import");
    // The engine writes the options just before the record, often within one tick of the clock.
    let has_same_options = modified(&project.os_path(&options))? == imported_at
        || is_same(&options, &are_known_options)?;
    Some(
        has_same_options
            && is_same(asset, &is_recorded)?
            && import.products.iter().all(|product| project.exists(product)),
    )
}

/// The checksums of the `.import` files in which the editor would see no reason to import again.
fn known_options(project: &Project) -> HashSet<String> {
    let cache = fs::read_to_string(project.root().join(".godot/editor/filesystem_cache10"));
    let sum = |line: &str| Some(line.split("<>").nth(5)?.to_owned());
    cache.unwrap_or_default().lines().filter_map(sum).collect()
}

/// The engine writes it last of all that it makes from an asset.
fn record_of(project: &Project, asset: &ResPath) -> PathBuf {
    project.root().join(".godot/imported").join(product_stem(asset) + ".md5")
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}
