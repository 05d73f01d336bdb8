#[cfg(unix)]
mod confinement;
mod imports;
mod knowledge;
mod lint;
mod members;
mod moves;
mod node_paths;
mod support;
mod transactions;
