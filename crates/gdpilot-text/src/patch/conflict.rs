//! Why a change cannot be carried over.

use serde::{Serialize, Serializer};

/// A change that has no certain place. Each subject is a phrase such as "node `A/B`".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Conflict {
    #[error("The two sides changed {0} in different ways.")]
    ChangedTwice(String),
    #[error("Both sides added {0}, with different content.")]
    AddedTwice(String),
    #[error(
        "One side changed or added {0}, and the other deleted, renamed or moved it or the node it \
         belongs to."
    )]
    ChangedAndDeleted(String),
    #[error(
        "The file has no lines that {0} belongs to: the engine made or renamed that node while \
         loading, as it does when a parent is missing, a name is repeated or a tool script adds one."
    )]
    NotInFile(String),
    #[error("The file would have two nodes at `{0}`.")]
    PathTaken(String),
    #[error("One version has two nodes at `{0}`, which cannot be told apart.")]
    Repeated(String),
    #[error("The change would make {0} a part of itself.")]
    Cycle(String),
    #[error("A changed value refers to the resource id `{0}`, which its file does not declare.")]
    UndeclaredResource(String),
    #[error("The files are not of one kind: scenes, resources or config files.")]
    DifferentKinds,
}

impl Serialize for Conflict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
