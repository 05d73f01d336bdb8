//! The real binary, against the real engine.

mod agents_page;
mod assets;
mod bad_input;
mod batch;
mod caches;
mod catalogue;
mod checking;
mod classes;
mod content;
mod contract;
#[cfg(target_os = "linux")]
mod engine_install;
mod every_tool;
#[cfg(target_os = "linux")]
mod export;
mod extensions;
mod guards;
mod hard_set_ups;
mod headless;
mod hosts;
mod hot_reload;
mod inspecting;
mod kills;
mod language_server;
mod lossless;
mod main_job;
mod manual;
mod person;
mod playing;
mod playtests;
mod project_files;
mod resources;
mod restructuring;
mod saves;
mod scenes;
mod scripts;
mod settings;
mod setup;
mod support;
mod test_suites;
mod values;
