//! Everything that differs between operating systems.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

/// Makes a folder, and its parents, that only this user can enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Why files cannot be made in this folder, as far as that is known without making one.
pub fn write_obstacle(folder: &Path) -> Option<io::Error> {
    #[cfg(unix)]
    return rustix::fs::access(folder.join("."), rustix::fs::Access::WRITE_OK)
        .err()
        .map(Into::into);
    #[cfg(windows)]
    return fs::read_dir(folder).err();
}

/// Takes a child out of the terminal's reach, so that Ctrl-C there does not end it.
pub fn detach(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const NEW_PROCESS_GROUP: u32 = 0x0000_0200;
        const NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(
            command,
            NEW_PROCESS_GROUP | NO_WINDOW,
        );
    }
}

/// Has the kernel signal the child when the thread that starts it is gone, however that came about.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn end_with_parent(command: &mut Command, politely: bool) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    let signal = if politely { Signal::TERM } else { Signal::KILL };
    let arm = move || Ok(set_parent_process_death_signal(Some(signal))?);
    // SAFETY: `arm` makes one system call and neither allocates nor locks.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, arm) };
}

/// Windows has [`end_children_with_this_process`]. On macOS the bridge ends its own process when
/// the socket closes.
#[cfg(not(target_os = "linux"))]
pub fn end_with_parent(_: &mut Command, _politely: bool) {}

/// Puts this process, and so all that it will start, in a job that ends when this process does.
#[cfg(windows)]
pub fn end_children_with_this_process() -> io::Result<()> {
    let mut limits = win32job::ExtendedLimitInfo::new();
    let job = win32job::Job::create_with_limit_info(limits.limit_kill_on_job_close())?;
    job.assign_current_process()?;
    // The system closes this, the job's only handle, however the process ends.
    job.into_handle();
    Ok(())
}

/// Here it is arranged child by child.
#[cfg(not(windows))]
pub fn end_children_with_this_process() -> io::Result<()> {
    Ok(())
}

/// A socket that is still sound after a read has timed out. Windows does not promise that of its
/// own timeout, so there the wait comes before the read.
pub struct Socket(pub TcpStream);

impl Socket {
    /// Whether neither data nor the end arrives in this time, which is spent without sleeping.
    pub fn stays_quiet(&self, time: Duration) -> bool {
        let is_quiet =
            || self.0.peek(&mut [0]).is_err_and(|e| e.kind() == io::ErrorKind::WouldBlock);
        let until = Instant::now() + time;
        let mut has_stayed = self.0.set_nonblocking(true).is_ok() && is_quiet();
        while has_stayed && Instant::now() < until {
            thread::yield_now();
            has_stayed = is_quiet();
        }
        self.0.set_nonblocking(false).is_ok() && has_stayed
    }
}

impl io::Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(windows)]
        if let Some(patience) = self.0.read_timeout()? {
            use rustix::event::{PollFd, PollFlags, poll};
            let patience = patience.try_into().map_err(io::Error::other)?;
            if poll(&mut [PollFd::new(&self.0, PollFlags::RDNORM)], Some(&patience))? == 0 {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
        self.0.read(buffer)
    }
}

/// Signals a detached child that has not been waited for, and whatever it started.
#[cfg(unix)]
pub fn end(child: &mut Child, politely: bool) {
    use rustix::process::{Pid, Signal, kill_process_group};
    let signal = if politely { Signal::TERM } else { Signal::KILL };
    let _ = kill_process_group(Pid::from_child(child), signal);
}

#[cfg(not(unix))]
pub fn end(child: &mut Child, _politely: bool) {
    let _ = child.kill();
}

/// Points Godot's settings and `user://` at `data`, and its caches at `cache`.
pub fn redirect_user_dirs(command: &mut Command, data: &Path, cache: &Path) {
    if cfg!(windows) {
        command.env("APPDATA", data).env("LOCALAPPDATA", cache);
    } else if cfg!(target_os = "macos") {
        command.env("HOME", data);
    } else {
        command
            .env("XDG_CONFIG_HOME", data)
            .env("XDG_DATA_HOME", data)
            .env("XDG_CACHE_HOME", cache);
    }
}

/// With glibc's defaults, half of an editor's time goes into searching its fragmented heap.
pub fn tune_allocator(command: &mut Command) {
    const VARIABLE: &str = "GLIBC_TUNABLES";
    if cfg!(target_os = "linux") && env::var_os(VARIABLE).is_none() {
        command.env(VARIABLE, "glibc.malloc.tcache_count=256:glibc.malloc.hugetlb=1");
    }
}

/// Where a person's editor keeps its data, by the engine's own rules.
pub fn godot_data_dir() -> PathBuf {
    let home = env::home_dir().unwrap_or_default();
    let named = |variable| env::var_os(variable).map(PathBuf::from).filter(|dir| dir.is_absolute());
    if cfg!(windows) {
        named("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming")).join("Godot")
    } else if cfg!(target_os = "macos") {
        home.join("Library/Application Support/Godot")
    } else {
        named("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share")).join("godot")
    }
}

/// Folders that people unpack or install Godot into, best first.
pub fn install_dirs() -> Vec<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let from = |variable, rest| env::var_os(variable).map(|dir| PathBuf::from(dir).join(rest));
    if cfg!(windows) {
        let steam = "Steam/steamapps/common/Godot Engine";
        let dirs = [
            from("LOCALAPPDATA", "Microsoft/WinGet/Links"),
            from("LOCALAPPDATA", "Programs/Godot"),
            from("ProgramFiles", "Godot"),
            from("ProgramFiles(x86)", steam),
            Some(home.join("scoop/apps/godot/current")),
        ];
        dirs.into_iter().flatten().collect()
    } else if cfg!(target_os = "macos") {
        let steam = home.join("Library/Application Support/Steam/steamapps/common/Godot Engine");
        let parents = ["/Applications".into(), home.join("Applications"), steam];
        let bundles = ["Godot.app/Contents/MacOS", "Godot_mono.app/Contents/MacOS"];
        let bundles = parents.iter().flat_map(|parent| bundles.map(|bundle| parent.join(bundle)));
        // An app that starts us has none of these on its PATH.
        bundles.chain(["/opt/homebrew/bin", "/usr/local/bin"].map(PathBuf::from)).collect()
    } else {
        let cache = from("XDG_CACHE_HOME", "").unwrap_or_else(|| home.join(".cache"));
        vec![
            home.join(".local/bin"),
            home.join("bin"),
            home.join("Applications"),
            "/usr/local/bin".into(),
            "/usr/bin".into(),
            "/opt/godot".into(),
            home.join(".local/share/Steam/steamapps/common/Godot Engine"),
            cache.join("godot-debian/bin"),
        ]
    }
}
